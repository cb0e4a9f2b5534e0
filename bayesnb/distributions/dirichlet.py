"""The Dirichlet prior for the probabilities of S levels.

    θ ~ Dirichlet(α),   x ~ Categorical(θ)

Read the prior as α imaginary sightings of each level. With a level seen n times in N:

    MLE   n / N
    MAP   (n + α − 1) / (N + Sα − S)
    mean  (n + α) / (N + Sα)            which is Laplace smoothing, with λ = α
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import sparse, stats
from scipy.special import gammaln
from scipy.stats.distributions import rv_frozen

from bayesnb._util.arrays import Array, Values, divide, log_gamma_draws, log_rising, row_sums
from bayesnb.distributions.base import Distribution


def numerator(count: Array, alpha: Values, estimate: str) -> Array:
    """The top of an estimate's fraction. The bottom is the sum of the tops."""
    if estimate == "mle":
        return count
    if estimate == "map":
        return np.maximum(count + (alpha - 1), 0)  # below zero, the mode is on the boundary
    return count + alpha


@dataclass(frozen=True, eq=False)
class Dirichlet(Distribution):
    """Dirichlet(α + counts), for each class and each group of levels. The groups lie end to end."""

    alpha: Values  # (K, L), or anything that broadcasts with it
    counts: Array  # (K, L): zeros in a prior
    sizes: Array  # S, for each group
    formulas: ClassVar = {"alpha": "{alpha} + {counts}"}

    def hyperparameters(self) -> dict[str, Array]:
        return {"alpha": self.counts + self.alpha}

    def update(self, counts: Array) -> Self:
        return replace(self, counts=self.counts + counts)

    def mle(self, counts: Array) -> Array:
        return self._shares(counts)

    def mode(self) -> Array:
        return self._shares(numerator(self.counts, self.alpha, "map"))

    def mean(self) -> Array:
        """(n + α) / (N + Sα). It is also the predictive probability of each level."""
        return self._shares(self.counts + self.alpha)

    def log_pdf(self, logs: Array) -> Array:
        """∏ θᵃ⁻¹ · Γ(Σa) / ∏ Γ(a), at log θ. A group's levels share its Γ(Σa) equally."""
        a = self.counts + self.alpha
        shared = self.by_level(gammaln(self.concentration())) / self.total(1.0)
        return (a - 1) * logs - gammaln(a) + shared

    def log_predictive(self, x: sparse.csr_array) -> Array:
        """(n, K) for rows that hold x of each of one group's levels: the Dirichlet-multinomial.

        With a = n + α, A = Σa and m = Σx, it is Γ(A) / Γ(A + m) · ∏ Γ(a + x) / Γ(a), without the
        multinomial coefficient. For one sighting of one level, that is just the mean.
        """
        # Most cells repeat a level and a count, so each pair is worked out once.
        pairs, cell = np.unique(x.indices + 1j * x.data, return_inverse=True)
        level = pairs.real.astype(np.intp)
        a = self.counts.T[level] + np.broadcast_to(self.alpha, self.counts.shape).T[level]
        levels = row_sums(x, log_rising(a, pairs.imag[:, None])[cell])
        return levels - log_rising(self.concentration().T, x.sum(axis=1)[:, None])

    def log_evidence(self, counts: Array) -> Array:
        """B(α + n) / B(α) for each group, where B is the multivariate Beta function."""
        levels = self.by_group(log_rising(self.counts + self.alpha, counts))
        return levels - log_rising(self.concentration(), self.by_group(counts))

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        """Independent Gammas over their sum. These are logs, since a small α would underflow."""
        shape = (size, *self.counts.shape)
        return self.normalise(log_gamma_draws(rng, self.counts + self.alpha, shape))

    def marginals(self) -> rv_frozen:
        """One level against the rest is a Beta."""
        own = self.counts + self.alpha
        return stats.beta(own, self.total(own) - own)

    def aggregate(self, keep: Array) -> tuple[Self, Array]:
        """Merge each group's levels outside `keep` into one, which leaves the same marginals.

        The result is a small Dirichlet, and the places of the kept levels in it.
        """
        group_of_level = np.repeat(np.arange(len(self.sizes)), self.sizes)[keep]
        groups, group, n_kept = np.unique(group_of_level, return_inverse=True, return_counts=True)

        def aggregated(values: Values) -> Array:
            others = np.array(np.broadcast_to(values, self.counts.shape))
            kept = others[:, keep]
            others[:, keep] = 0
            return np.insert(kept, np.cumsum(n_kept), self.by_group(others)[:, groups], axis=1)

        same_for_every_level = np.shape(self.alpha)[-1:] in ((), (1,))  # it may vary by draw
        alpha = self.alpha * aggregated(1.0) if same_for_every_level else aggregated(self.alpha)
        small = type(self)(alpha, aggregated(self.counts), n_kept + 1)
        return small, np.arange(len(keep)) + group

    # Working on many groups at once

    def by_group(self, values: Array, operation: np.ufunc = np.add) -> Array:
        """Each group's sum."""
        return operation.reduceat(values, np.cumsum(self.sizes) - self.sizes, axis=-1)

    def by_level(self, values: Array) -> Array:
        """Each group's value, repeated for its levels."""
        return np.repeat(values, self.sizes, axis=-1)

    def total(self, values: Values) -> Array:
        """For each level, its group's sum."""
        return self.by_level(self.by_group(np.broadcast_to(values, self.counts.shape)))

    def concentration(self) -> Array:
        """N + Sα, for each group."""
        return self.by_group(self.counts + self.alpha)

    def normalise(self, log_weights: Array) -> Array:
        with np.errstate(invalid="ignore"):  # a group with no concentration gives NaN
            shifted = log_weights - self.by_level(self.by_group(log_weights, np.maximum))
        return shifted - self.by_level(np.log(self.by_group(np.exp(shifted))))

    def _shares(self, tops: Array) -> Array:
        """A group's only level is certain, whatever was seen."""
        return np.where(self.total(1.0) == 1, 1.0, divide(tops, self.total(tops)))
