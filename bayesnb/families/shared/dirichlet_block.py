"""What the families with a Dirichlet prior share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from bayesnb._data import Recount
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence
from bayesnb._util.arrays import Array, Values, divide, log, subtract_counts
from bayesnb._util.errors import listing, show
from bayesnb.distributions.cumulants import of_levels
from bayesnb.distributions.dirichlet import Dirichlet, numerator
from bayesnb.families.block import (
    Block,
    Builder,
    Conditioner,
    Context,
    Cumulants,
    Draws,
    Encoded,
    LearnedAlpha,
    Selection,
    Tensor,
)
from bayesnb.families.parameter import Parameter
from bayesnb.families.prior import Prior
from bayesnb.families.shared.alpha import check_alpha


class DirichletBlock(Block):
    """Probabilities of L levels, where a row's log likelihood is a sum of their logs."""

    prior: Dirichlet
    posterior: Dirichlet
    predictive_is_mean = True
    floor: float | None = 0.0

    def __init__(self, family: Any, context: Context, counted: Dirichlet, name: str = "") -> None:
        """`counted` has the counts and the groups. `name` is for the family's own λ."""
        super().__init__(family, context, counted, counted.counts)
        alpha = context.alpha if family.alpha is None else family.alpha
        if is_keyed(alpha) or is_sequence(alpha):
            resolved: Values = self.alpha_by_level(alpha)
        elif isinstance(rule := check_alpha(name or "alpha", alpha), float):
            resolved = rule
        else:
            resolved = 1.0  # until it has been learned
            alpha_name = "alpha" if family.alpha is None else name or f"alpha_{self.positions[0]}"
            self.learned_alpha = LearnedAlpha(alpha_name, rule)
        self.prior = replace(
            counted, alpha=resolved, counts=np.broadcast_to(0.0, counted.counts.shape)
        )
        self.proper = bool(np.all(resolved > 0))
        for k, j in () if self.proper else np.argwhere(counted.counts + resolved == 0)[:1]:
            feature, level = (labels[j] for labels in self.labels())
            where = "" if feature is None else f" with {show(level)} in column {show(feature)}"
            self.improper_posterior = f"Class {show(self.classes[k])} has no rows{where}"

    @abstractmethod
    def labels(self) -> tuple[Array, Array]:
        """(L,): each probability's column and level."""

    @abstractmethod
    def alpha_by_level(self, alpha: Alpha) -> Array: ...

    @abstractmethod
    def sum_over_levels(self, x: Encoded, values: Array) -> Array:
        """(n, m): for each row, the sum of the (L, m) `values` over the levels that it holds."""

    def with_alpha(self, lam: Values) -> Self:
        """The block under another λ, or under (S, 1, 1) of them, one for each draw."""
        other = copy(self)
        other.prior = replace(self.prior, alpha=lam)
        return other

    @cached_property
    def parameters(self) -> list[Parameter]:
        (features, levels), count, total = self.labels(), self.data[0], self.prior.total
        labelled = replace(self.unknowns[0], features=features, levels=levels)
        return [replace(labelled, count=count, n=total(count), certain=total(1.0) == 1)]

    @cached_property
    def fraction(self) -> Callable[[str], tuple[Array, Array, Array]]:
        """From an estimate to each probability's top, its bottom and the log of their ratio, each
        (L, K). For the predictive, that is (n + α) / (N + Sα)."""

        @cache
        def worked_out(estimate: str) -> tuple[Array, Array, Array]:
            top = numerator(self.data[0], self.prior.alpha, estimate)
            bottom = self.prior.total(top)
            logs = log_share(top, bottom, self.prior.total(1.0), self.floor)
            return top.T, bottom.T, logs.T.copy()

        return worked_out

    def recounted(self, level: Array, change: Array, estimate: str) -> tuple[Array, Array]:
        """The tops (…, K) after adding `change` to these levels' counts; and, (…, 1), whether any
        class still holds the level."""
        alpha = np.broadcast_to(self.prior.alpha, self.data[0].shape).T[level]
        counts = subtract_counts(self.data[0].T[level], -change)
        return numerator(counts, alpha, estimate), counts.any(axis=-1, keepdims=True)

    def log_terms(self, x: Encoded, estimate: str, recount: Recount | None = None) -> Array:
        return self.log_likelihood(x, estimate, recount)[..., None]

    def log_likelihood(self, x: Encoded, estimate: str, recount: Recount | None = None) -> Array:
        if recount is None:
            return self.sum_over_levels(x, self.fraction(estimate)[2])
        return super().log_likelihood(x, estimate, recount)

    def draw(
        self,
        rng: np.random.Generator,
        size: int,
        prior: bool = False,
        keep: Selection | None = None,
    ) -> Draws:
        belief, name = self.prior if prior else self.posterior, self.unknowns[0].name
        if keep is None or len(keep[name]) == belief.counts.shape[1]:
            return {name: belief.draw(rng, size)}
        small, places = belief.aggregate(keep[name])
        return {name: small.draw(rng, size)[..., places]}

    def log_likelihood_at(self, x: Encoded, draws: Draws) -> Array:
        return log_likelihood_function(self, draws[self.unknowns[0].name])(x)

    def log_terms_at(self, x: Encoded, draws: Draws) -> Array:
        return self.log_likelihood_at(x, draws)[:, :, None]

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """A row holds one level of each group, so a level's updated draw serves every row."""
        logs = (draws or self.draw(rng, size))[self.unknowns[0].name]
        plain, updated = (
            log_likelihood_function(self, logs),
            log_likelihood_function(self, self.posterior.seen_again(rng, logs)),
        )
        return lambda x: (plain(x), updated(x))

    @cached_property
    def cumulants(self) -> Cumulants:
        each = of_levels(*self.fraction("mean")[:2]).reshape(self.data[0].shape[1], -1)
        return lambda x: self.sum_over_levels(x, each).reshape(x.shape[0], -1, 2, 4)

    def pymc_prior(self, build: Builder) -> dict[str, Tensor]:
        return {self.names[0]: build.dirichlet(self)}

    def pymc_statistics(self, build: Builder, theta: dict[str, Tensor]) -> Tensor:
        return build.data(self.data[0]) * theta[self.unknowns[0].name]


def log_share(top: Array, bottom: Array, n_levels: Values, floor: float | None) -> Array:
    """log(top / bottom). A class with neither cells nor a prior has no preference, and gets 1/S."""
    return log(np.where(bottom > 0, divide(np.maximum(top, floor or 0), bottom), 1 / n_levels))


def log_likelihood_function(block: DirichletBlock, logs: Array) -> Callable[[Encoded], Array]:
    """A function from rows to their (n, K, S) log likelihood under these (S, K, L) draws."""
    size, n_classes, width = logs.shape
    values = np.ascontiguousarray(logs.T).reshape(width, -1)
    return lambda x: block.sum_over_levels(x, values).reshape(-1, n_classes, size)


def describe_prior(block: DirichletBlock, levels: slice = slice(None)) -> str:
    if block.learned_alpha and isinstance(block.learned_alpha.rule, Prior):
        return f"Dirichlet({block.learned_alpha.name})"
    alpha = np.broadcast_to(block.prior.alpha, block.data[0].shape)[:, levels]
    if np.ptp(alpha) == 0:
        return f"Dirichlet({alpha[0, 0]:.4g})"
    rows = alpha[:1] if np.ptp(alpha, axis=0).max() == 0 else alpha
    return f"Dirichlet({'; '.join(listing(row.tolist()) for row in rows[:8])})"


def dirichlet_blocks(blocks: Iterable[Block]) -> list[DirichletBlock]:
    """Those of the blocks that have a Dirichlet prior, and so a λ."""
    return [block for block in blocks if isinstance(block, DirichletBlock)]
