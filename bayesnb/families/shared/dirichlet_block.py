"""The block for the families with a Dirichlet prior: levels, words, and the classes themselves.

A prediction for a categorical column takes these steps:

1. The subclass's `encode` finds which levels each row holds.
2. `log_probabilities` takes the log of the posterior's `mean`, (n + α) / (N + Sα), which is in
   `distributions/dirichlet.py`. That makes a table of each level's term in each class.
3. `log_likelihood` adds up the entries for the row's levels, with the subclass's `sum_over_levels`.

λ, as in Laplace smoothing, is the name for an α that is the same for every level.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from bayesnb._data import Recount
from bayesnb._speed.draws import cumulants
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence
from bayesnb._util.arrays import Array, Values, divide, log, subtract_counts
from bayesnb._util.errors import listing, show
from bayesnb.distributions.conditioners import Conditioner
from bayesnb.distributions.dirichlet import Dirichlet, numerator
from bayesnb.families.block import (
    Block,
    Context,
    Draws,
    Encoded,
    LearnedAlpha,
    Selection,
)
from bayesnb.families.parameter import Parameter
from bayesnb.families.predictive import DirichletPredictive, LevelPredictive
from bayesnb.families.prior import Prior
from bayesnb.families.shared.alpha import check_alpha


class DirichletBlock(Block):
    """Probabilities of L levels, where a row's log likelihood is a sum of their logs."""

    prior: Dirichlet
    posterior: Dirichlet
    predictive_is_mean = True
    floor: float | None = 0.0

    def __init__(self, family: Any, context: Context, counted: Dirichlet, name: str = "") -> None:
        """`counted` has the training counts and the groups, and its α is ignored.

        `name` is what to call the family's `alpha`, if it has one, in messages and in MCMC.
        """
        super().__init__(family, context, counted, counted.counts)
        alpha, self.learned_alpha = self._resolve_alpha(name)
        no_counts = np.broadcast_to(0.0, counted.counts.shape)
        self.prior = replace(counted, alpha=alpha, counts=no_counts)
        self.proper = bool(np.all(alpha > 0))
        if not self.proper:
            self.improper_posterior = self._why_improper()

    def _resolve_alpha(self, name: str) -> tuple[Values, LearnedAlpha | None]:
        """α as numbers, from the family's `alpha` or else the model's; and how it is learned."""
        alpha = self.context.alpha if self.family.alpha is None else self.family.alpha
        if is_keyed(alpha) or is_sequence(alpha):
            return self.alpha_by_level(alpha), None
        rule = check_alpha(name or "alpha", alpha)
        if isinstance(rule, float):
            return rule, None
        if self.family.alpha is None:
            name = "alpha"
        elif not name:
            name = f"alpha_{self.positions[0]}"
        return 1.0, LearnedAlpha(name, rule)  # `with_alpha` replaces the 1 once λ has been learned

    def _why_improper(self) -> str:
        """Name the first level with n + α = 0, if there is one."""
        empty = np.argwhere(self.data[0] + self.prior.alpha == 0)
        if not len(empty):
            return ""
        k, place = empty[0]
        columns, levels = self.labels()
        reason = f"Class {show(self.classes[k])} has no rows"
        if columns[place] is None:
            return reason
        return f"{reason} with {show(levels[place])} in column {show(columns[place])}"

    # What a subclass writes

    @abstractmethod
    def labels(self) -> tuple[Array, Array]:
        """(L,) each: every probability's column and level."""

    @abstractmethod
    def alpha_by_level(self, alpha: Alpha) -> Array:
        """A listed or keyed `alpha`, as an array that broadcasts to (K, L)."""

    @abstractmethod
    def sum_over_levels(self, x: Encoded, values: Array) -> Array:
        """(n, m): for each row, the sum of the (L, m) `values` over the levels that it holds."""

    # Predicting

    def log_likelihood(self, x: Encoded, estimate: str, recount: Recount | None = None) -> Array:
        if recount is None:
            return self.sum_over_levels(x, self.log_probabilities(estimate))
        return super().log_likelihood(x, estimate, recount)  # sums the subclass's `log_terms`

    def log_terms(self, x: Encoded, estimate: str, recount: Recount | None = None) -> Array:
        """(n, K, 1): the block as one term. A subclass with separate columns overrides this."""
        return self.log_likelihood(x, estimate, recount)[..., None]

    def log_probabilities(self, estimate: str) -> Array:
        """(L, K): each level's log probability in each class. It is worked out once."""
        if estimate not in self._log_probabilities:
            self._log_probabilities[estimate] = self._find_log_probabilities(estimate)
        return self._log_probabilities[estimate]

    def _find_log_probabilities(self, estimate: str) -> Array:
        if estimate == "predictive":
            probabilities = self.posterior.mean()  # (n + α) / (N + Sα)
        else:
            probabilities = self.prior.estimate(estimate, *self.data)
        if probabilities.min() > 0:
            return np.log(probabilities).T.copy()
        # Some are zero, or 0/0, and need the rules of `log_fraction`.
        tops, bottoms = self.fraction(estimate)
        return log_fraction(tops, bottoms, self.prior.group_sizes().T, self.floor).copy()

    def fraction(self, estimate: str) -> tuple[Array, Array]:
        """(L, K) each: every probability's top and bottom, such as n + α and N + Sα."""
        if estimate not in self._fractions:
            tops = numerator(self.data[0], self.prior.alpha, estimate)
            bottoms = self.prior.total(tops)
            self._fractions[estimate] = (np.ascontiguousarray(tops.T), bottoms.T)
        return self._fractions[estimate]

    # Two caches, by estimate. As cached properties, they start empty in a copy of the block.

    @cached_property
    def _log_probabilities(self) -> dict[str, Array]:
        return {}

    @cached_property
    def _fractions(self) -> dict[str, tuple[Array, Array]]:
        return {}

    def recounted(self, level: Array, change: Array, estimate: str) -> tuple[Array, Array]:
        """The (…, K) tops of these levels' fractions, after adding `change` to their counts.

        The second result, (…, 1), is whether any class still holds the level.
        """
        alpha = np.broadcast_to(self.prior.alpha, self.data[0].shape).T[level]
        counts = subtract_counts(self.data[0].T[level], -change)
        still_held = counts.any(axis=-1, keepdims=True)
        return numerator(counts, alpha, estimate), still_held

    # Draws and intervals

    def draw(
        self,
        rng: np.random.Generator,
        size: int,
        prior: bool = False,
        keep: Selection | None = None,
    ) -> Draws:
        """Draws of log θ."""
        belief = self.prior if prior else self.posterior
        name = self.unknowns[0].name
        if keep is None or len(keep[name]) == belief.counts.shape[1]:
            return {name: belief.draw(rng, size)}
        smaller, places = belief.aggregate(keep[name])
        return {name: smaller.draw(rng, size)[..., places]}

    def log_likelihood_at(self, x: Encoded, draws: Draws) -> Array:
        log_theta = draws[self.unknowns[0].name]
        return self.log_likelihood_function(log_theta)(x)

    def log_likelihood_function(self, logs: Array) -> Callable[[Encoded], Array]:
        """A function from x to its (n, K, draws) log likelihood, given (draws, K, L) log θ."""
        n_draws, n_classes, n_levels = logs.shape
        by_level = np.ascontiguousarray(logs.T).reshape(n_levels, -1)  # (L, K × draws)

        def log_likelihood(x: Encoded) -> Array:
            return self.sum_over_levels(x, by_level).reshape(-1, n_classes, n_draws)

        return log_likelihood

    def log_terms_at(self, x: Encoded, draws: Draws) -> Array:
        return self.log_likelihood_at(x, draws)[:, :, None]

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """A row holds one level of each column, so seeing it adds 1 to that level's count.

        A level's updated draws therefore serve every row that holds it.
        """
        (log_theta,) = (draws or self.draw(rng, size)).values()
        plain = self.log_likelihood_function(log_theta)
        updated = self.log_likelihood_function(self.posterior.seen_again(rng, log_theta))
        return lambda x: (plain(x), updated(x))

    @cached_property
    def cumulants(self) -> Callable[[Encoded], Array]:
        tops, bottoms = self.fraction("mean")
        by_level = cumulants.of_levels(tops, bottoms).reshape(len(tops), -1)
        return lambda x: self.sum_over_levels(x, by_level).reshape(x.shape[0], -1, 2, 4)

    def level_counts(self, x: Encoded) -> Array:
        """(n, L): how many times each row holds each level."""
        return self._one_hot(x).toarray()

    def _one_hot(self, x: Encoded) -> sparse.csr_array:
        identity = sparse.eye_array(self.data[0].shape[1], format="csr")
        return sparse.csr_array(self.sum_over_levels(x, identity))

    # The posterior predictive

    def predictive(self) -> DirichletPredictive:
        _, levels = self.labels()
        by_column = np.split(levels, np.cumsum(self.prior.sizes)[:-1])
        return LevelPredictive(
            **self._predictive_fields(),
            levels=[tuple(of_column) for of_column in by_column],
            one_hot=self._one_hot,
            levels_are_declared=getattr(self.family, "levels", None) is not None,
        )

    def _predictive_fields(self) -> dict[str, Any]:
        """Those that every `DirichletPredictive` has."""
        return {
            "positions": self.positions,
            "encode": self.encode,
            "log_terms": partial(self.log_terms, estimate="predictive"),
            "probabilities": np.exp(self.log_probabilities("predictive")).T,
            "counts": self.data[0],
        }

    # Describing and changing the prior

    def with_alpha(self, lam: Values) -> Self:
        """The block under another λ, or under (draws, 1, 1) of them."""
        other = copy(self)
        other.prior = replace(self.prior, alpha=lam)
        return other

    @cached_property
    def parameters(self) -> list[Parameter]:
        features, levels = self.labels()
        counts = self.data[0]
        probabilities = replace(
            self.unknowns[0],
            features=features,
            levels=levels,
            count=counts,
            n=self.prior.total(counts),
            certain=self.prior.group_sizes() == 1,
        )
        return [probabilities]


def log_fraction(top: Array, bottom: Array, n_levels: Values, floor: float | None) -> Array:
    """log(top / bottom), where a top is at least `floor`.

    A class with neither cells nor a prior has 0/0. It favours no level, so all are equally likely.
    """
    fraction = divide(np.maximum(top, floor or 0), bottom)
    return log(np.where(bottom > 0, fraction, 1 / n_levels))


def describe_prior(block: DirichletBlock, levels: slice = slice(None)) -> str:
    """Such as "Dirichlet(1)". Levels are parted by commas, and classes by semicolons."""
    if block.learned_alpha and isinstance(block.learned_alpha.rule, Prior):
        return f"Dirichlet({block.learned_alpha.name})"
    alpha = np.broadcast_to(block.prior.alpha, block.data[0].shape)[:, levels]
    if np.ptp(alpha) == 0:
        return f"Dirichlet({alpha[0, 0]:.4g})"
    same_in_every_class = np.ptp(alpha, axis=0).max() == 0
    shown = alpha[:1] if same_in_every_class else alpha[:8]
    by_class = [listing(row.tolist()) for row in shown]
    return f"Dirichlet({'; '.join(by_class)})"


def dirichlet_blocks(blocks: Iterable[Block]) -> list[DirichletBlock]:
    """Those of the blocks that have a Dirichlet prior, and so a λ."""
    return [block for block in blocks if isinstance(block, DirichletBlock)]
