"""The posterior of a conjugate prior, which the block's own formulas give exactly."""

from functools import cached_property

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import Array, equal_tails
from bayesnb.distributions.conditioners import Conditioner
from bayesnb.families.block import FEW_ROWS, Draws, Selection
from bayesnb.families.factor import Factor
from bayesnb.model.log_term import LogTerm
from bayesnb.model.posteriors.base import Posterior
from bayesnb.model.vanishing import Vanishing


class ClosedForm(Posterior):
    """The default posterior. Nothing is sampled to predict, and its draws are independent."""

    has_closed_form = True
    is_sampled = False

    def point(self, estimate: str) -> dict[str, Array]:
        return self.block.point(estimate)

    def interval(self, ci_prob: float) -> dict[str, Array]:
        tails = equal_tails(ci_prob)[:, None, None]
        quantiles = self.block.by_name(self.block.posterior.quantiles(tails))
        means = self.point("mean")
        intervals = {}
        for parameter in self.block.parameters:
            ends = quantiles[parameter.name]
            # The probability of a column's only level is certain, and has no Beta distribution.
            intervals[parameter.name] = np.where(parameter.certain, means[parameter.name], ends)
        return intervals

    def draws(self, rng: np.random.Generator, which: Array, keep: Selection | None = None) -> Draws:
        return self.block.draw(rng, len(which), keep=keep)

    def log_term(self, table: Table, estimate: str, recount: Recount | None = None) -> LogTerm:
        # Two special cases come first: probabilities of exactly zero, and a fast path.
        if self._vanishing.applies(estimate, recounted=recount is not None):
            logs, zeros = self._vanishing.split(table, estimate, recount)
            return LogTerm(logs, zeros)
        if recount is None and len(table) > FEW_ROWS:
            fast_logs = self.block.fast_log_likelihood(table, estimate)
            if fast_logs is not None:
                return LogTerm(fast_logs)

        x = self.block.encode(table)
        return LogTerm(self.block.log_likelihood(x, estimate, recount))

    @cached_property
    def _vanishing(self) -> Vanishing:
        return Vanishing(self.block)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        return self.block.factors(table, estimate)

    def left_out(self, table: Table, recount: Recount) -> Array:
        return self.log_term(table, "predictive", recount).logs[..., None]

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        """Given no draws, the block makes its own."""
        return self.block.conditioner(rng, len(which), None)
