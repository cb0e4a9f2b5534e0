"""The Dirichlet's mathematics, for many distributions side by side.

With count n of N, S levels and a Dirichlet(α) prior:

    MLE   n / N
    MAP   (n + α − 1) / (N + Sα − S)
    mean  (n + α) / (N + Sα)            which is λ-smoothing, with λ = α
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from bayesnb.numerics import Array, divide, log_gamma_draws, log_rising


def pseudo_count(count: Any, alpha: Any, estimate: str) -> Array:
    """The top of the estimate's fraction. The bottom is its sum over the levels."""
    if estimate == "mle":
        return count
    if estimate == "map":
        return np.maximum(count + (alpha - 1), 0)  # below zero, the mode is on the boundary
    return count + alpha


def vanishing_ratio(top: Array, bottom: Array, n_levels: Any) -> tuple[Array, Array]:
    """(top + ε) / (bottom + Sε) as c·εᵐ when ε goes to zero: m, which is 0 or 1, and log c."""
    zero = (top == 0) & (bottom > 0)
    ratio = np.where(bottom > 0, divide(np.where(zero, 1, top), bottom), 1 / n_levels)
    return zero.astype(np.float64), np.log(ratio)


@dataclass(frozen=True, eq=False)
class Dirichlet:
    """For each class, a distribution over each group of levels. The groups lie end to end."""

    counts: Array  # (K, L)
    sizes: Array  # levels in each group
    base: Any = 1.0  # the prior is Dirichlet(λ · base)
    lam: Any = 1.0  # a number, or (S, 1, 1) when each draw has its own

    @property
    def alpha(self) -> Any:
        return self.lam * self.base

    @property
    def n_levels(self) -> Array:
        """S, for each level."""
        return np.repeat(self.sizes, self.sizes)

    def reduce(self, values: Array, operation: np.ufunc = np.add) -> Array:
        """One value for each distribution."""
        return operation.reduceat(values, np.cumsum(self.sizes) - self.sizes, axis=-1)

    def expand(self, values: Array) -> Array:
        """Each distribution's value, repeated for its levels."""
        return np.repeat(values, self.sizes, axis=-1)

    def total(self, values: Any) -> Array:
        return self.expand(self.reduce(np.broadcast_to(values, self.counts.shape)))

    def fraction(self, estimate: str) -> tuple[Array, Array]:
        top = pseudo_count(self.counts, self.alpha, estimate)
        return top, self.total(top)

    def point(self, estimate: str) -> Array:
        return np.where(self.n_levels == 1, 1.0, divide(*self.fraction(estimate)))

    def marginal(self, prior: bool = False) -> Any:
        """One level against the rest is a Beta."""
        own = self.alpha + self.counts * (not prior)
        return stats.beta(own, self.total(own) - own)

    def interval(self, tails: Array) -> Array:
        """(2, K, L) quantiles. A column's only level is certain, which no Beta can say."""
        return np.where(self.n_levels == 1, 1.0, self.marginal().ppf(tails[:, None, None]))

    def concentration(self) -> Array:
        """N + Sα for each distribution."""
        prior = self.reduce(np.broadcast_to(self.base, self.counts.shape))
        return self.reduce(self.counts) + self.lam * prior

    def normalise(self, log_weights: Array) -> Array:
        with np.errstate(invalid="ignore"):  # a distribution with no concentration gives NaN
            shifted = log_weights - self.expand(self.reduce(log_weights, np.maximum))
        return shifted - self.expand(np.log(self.reduce(np.exp(shifted))))

    def draw(self, rng: np.random.Generator, size: int, prior: bool = False) -> Array:
        """Log probabilities (S, K, L): independent Gammas, divided by their sum."""
        shape = self.alpha + self.counts * (not prior)
        return self.normalise(log_gamma_draws(rng, shape, (size, *self.counts.shape)))

    def lump(self, keep: Array) -> tuple["Dirichlet", Array]:
        """Add up the levels outside `keep`, which leaves the rest a Dirichlet with the same
        marginals. Also gives the places of the kept levels in it."""
        groups, group, kept = np.unique(
            np.repeat(np.arange(len(self.sizes)), self.sizes)[keep],
            return_inverse=True,
            return_counts=True,
        )
        places = np.arange(len(keep)) + group

        def lumped(values: Any) -> Array:
            others = np.array(np.broadcast_to(values, self.counts.shape))
            own, others[:, keep] = others[:, keep], 0
            return np.insert(own, np.cumsum(kept), self.reduce(others)[:, groups], axis=1)

        small = replace(self, counts=lumped(self.counts), sizes=kept + 1, base=lumped(self.base))
        return small, places

    def log_evidence(self) -> float:
        """log B(α + n) − log B(α), with B the multivariate Beta function."""
        prior = self.reduce(np.broadcast_to(self.alpha, self.counts.shape))
        levels = log_rising(self.alpha, self.counts).sum()
        return float(levels - log_rising(prior, self.reduce(self.counts)).sum())

    def evidence_terms(self) -> tuple[Array, Array, Array]:
        """The evidence of any λ as Σ times · log_rising(size · λ, count).

        Equal counts share a term, so a vocabulary of 50,000 words needs only a few hundred.
        """
        count, times = np.unique(self.counts[self.counts > 0], return_counts=True)
        totals = self.reduce(self.counts)
        pairs = np.stack([totals.ravel(), np.broadcast_to(self.sizes, totals.shape).ravel()])
        (total, size), repeats = np.unique(pairs, axis=1, return_counts=True)
        return np.r_[times, -repeats], np.r_[np.ones(len(count)), size], np.r_[count, total]
