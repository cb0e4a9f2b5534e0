"""`LogTerm`: one term of the naive sum, or the sum of several.

Usually it is just an (n, K) array of logs. Three rarer things travel with it, so that the sum in
`naive.py` need not mention them: a probability of exactly zero, a λ that has a posterior, and an
average over too few draws.
"""

from dataclasses import dataclass, field

import numpy as np

from bayesnb._data import Table
from bayesnb._util.arrays import Array, Values, log_softmax
from bayesnb.model import vanishing
from bayesnb.model.alpha_draws import AlphaDraws

ENOUGH_DRAWS = 100  # an average that rests on fewer effective draws is not trusted
COULD_MATTER = 1e-4  # the probability from which a class is worth a warning

FEW_DRAWS = (
    f"a class's likelihood rests on fewer than {ENOUGH_DRAWS} effective draws, so the "
    "probabilities are rough. Such rows are far from the training data. Use more draws, or "
    "conjugate priors."
)
ALL_ZERO = (
    "every class has probability zero. These rows use the limit of a vanishing pseudo-count. "
    "estimate='predictive' with a positive alpha avoids this."
)


@dataclass(slots=True)
class LogTerm:
    logs: Array  # (n, K)
    zeros: Values = 0.0  # (n, K): how many of its factors are zero. See vanishing.py.
    rough: Array | bool = False  # (n, K): where it rests on too few draws
    by_alpha: dict[AlphaDraws, Array] = field(default_factory=dict)  # further (n, K, nodes) logs

    def __add__(self, other: "LogTerm") -> "LogTerm":
        # Blocks that share a λ are independent only given it, so they add before λ is averaged out.
        by_alpha = dict(self.by_alpha)
        for alpha, logs in other.by_alpha.items():
            by_alpha[alpha] = by_alpha.get(alpha, 0) + logs
        logs = np.add(self.logs, other.logs, order="F")  # in which Bayes' rule is quickest
        return LogTerm(logs, self.zeros + other.zeros, self.rough | other.rough, by_alpha)

    def value(self, table: Table) -> Array:
        """(n, K), with −inf where a factor is zero. The rows' `table` collects any warning."""
        logs = self._averaged_over_alpha(table)
        if not isinstance(self.zeros, np.ndarray):
            return logs
        return np.where(self.zeros > 0, -np.inf, logs)

    def value_or_limit(self, table: Table) -> Array:
        """The same, except that a row which rules out every class keeps the least ruled out."""
        logs = self._averaged_over_alpha(table)
        if not isinstance(self.zeros, np.ndarray):
            return logs
        ruled_out = (self.zeros > 0) | np.isinf(logs)
        table.note(ALL_ZERO, np.count_nonzero(ruled_out.all(axis=1)))
        return vanishing.limit(logs, self.zeros)

    def at_alpha_draws(self, rows: Array | slice) -> Array:
        """(n, K, S): some rows' logs given each draw of λ, or (n, K, 1) if no λ was drawn."""
        total = self.logs[rows, :, None]
        for alpha, logs in self.by_alpha.items():
            total = total + logs[rows][..., alpha.node]
        return total

    def _averaged_over_alpha(self, table: Table) -> Array:
        total = self.logs
        rough = self.rough
        for alpha, logs in self.by_alpha.items():
            average, effective_draws = alpha.average(logs)
            total = total + average
            rough = rough | (effective_draws < ENOUGH_DRAWS)
        if rough is not False:
            matters = log_softmax(total) > np.log(COULD_MATTER)
            table.note(FEW_DRAWS, np.count_nonzero((rough & matters).any(axis=1)))
        return total
