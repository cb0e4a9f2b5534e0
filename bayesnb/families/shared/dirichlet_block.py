"""What the families with a Dirichlet prior share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from bayesnb._data import Recount
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence
from bayesnb._util.arrays import Array, Values, divide, log, row_generator, subtract_counts
from bayesnb._util.errors import listing, show
from bayesnb.distributions.dirichlet import Dirichlet, numerator
from bayesnb.families.block import (
    Block,
    Conditioner,
    Context,
    Draws,
    Encoded,
    LearnedAlpha,
    Selection,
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

    def level_counts(self, x: Encoded) -> Array:
        """(n, L): how many times each row holds each level."""
        identity = sparse.eye_array(self.data[0].shape[1], format="csr")
        return sparse.csr_array(self.sum_over_levels(x, identity)).toarray()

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

    def log_probabilities(self, estimate: str) -> Array:
        """(L, K): each level's log probability in each class."""
        if estimate not in self._log_probabilities:
            self._log_probabilities[estimate] = self._find_log_probabilities(estimate)
        return self._log_probabilities[estimate]

    def _find_log_probabilities(self, estimate: str) -> Array:
        if estimate == "predictive":
            probabilities = self.posterior.mean()
        else:
            probabilities = self.prior.estimate(estimate, *self.data)
        if probabilities.min() > 0:
            return np.log(probabilities).T.copy()
        # Some are zero, or 0/0, and need the rules of `log_share`.
        return log_share(*self.fraction(estimate), self.prior.total(1.0).T, self.floor).copy()

    def fraction(self, estimate: str) -> tuple[Array, Array]:
        """(L, K) each: every probability's top and bottom, such as n + α and N + Sα."""
        if estimate not in self._fractions:
            top = numerator(self.data[0], self.prior.alpha, estimate)
            self._fractions[estimate] = top.T, self.prior.total(top).T
        return self._fractions[estimate]

    @cached_property
    def _log_probabilities(self) -> dict[str, Array]:
        return {}

    @cached_property
    def _fractions(self) -> dict[str, tuple[Array, Array]]:
        return {}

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
            return self.sum_over_levels(x, self.log_probabilities(estimate))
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
        return self.log_likelihood_function(draws[self.unknowns[0].name])(x)

    def log_likelihood_function(self, logs: Array) -> Callable[[Encoded], Array]:
        """A function from x to its (n, K, S) log likelihood, under (S, K, L) draws of log θ."""
        size, n_classes, width = logs.shape
        values = np.ascontiguousarray(logs.T).reshape(width, -1)
        return lambda x: self.sum_over_levels(x, values).reshape(-1, n_classes, size)

    def log_terms_at(self, x: Encoded, draws: Draws) -> Array:
        return self.log_likelihood_at(x, draws)[:, :, None]

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """Each row updates the posterior with its own counts, and has its own seed."""
        plain = draws or self.draw(rng, size)
        seed = int(rng.integers(2**63))

        def after_seeing(row: Encoded) -> Array:
            counts = self.level_counts(row)
            logs = self.posterior.update(counts).draw(row_generator(seed, counts), size)
            return self.log_likelihood_function(logs)(row)

        def condition(x: Encoded) -> tuple[Array, Array]:
            updated = np.concatenate([after_seeing(x[[i]]) for i in range(x.shape[0])])
            return self.log_likelihood_at(x, plain), updated

        return condition


def log_share(top: Array, bottom: Array, n_levels: Values, floor: float | None) -> Array:
    """log(top / bottom). A class with neither cells nor a prior has no preference, and gets 1/S."""
    return log(np.where(bottom > 0, divide(np.maximum(top, floor or 0), bottom), 1 / n_levels))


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
