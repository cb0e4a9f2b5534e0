"""The Dirichlet prior for the probabilities of S levels, such as red, green and blue.

    θ ~ Dirichlet(α),   x ~ Categorical(θ)

    θ   each level's probability
    α   each level's pseudo-count. Read the prior as α imaginary observations of the level.
    n   how many times a level was seen
    N   how many times any of the S levels was seen

The posterior is Dirichlet(α + n). A level's probability has three estimates:

    MLE   n / N
    MAP   (n + α − 1) / (N + Sα − S)
    mean  (n + α) / (N + Sα)            which is Laplace smoothing, with λ = α

The mean is also the predictive: the probability that the next x is that level. If α differs from
level to level, read Sα as its sum.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd
import scipy
from scipy import sparse
from scipy.special import gammaln

from bayesnb._util.arrays import Array, Values, divide, log, log_gamma_draws, log_rising, row_sums
from bayesnb._util.tails import beta_quantile
from bayesnb.distributions.base import Distribution

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen


def numerator(count: Array, alpha: Values, estimate: str) -> Array:
    """Of an estimate's fraction. The denominator is the sum of these over the levels."""
    if estimate == "mle":
        return count
    if estimate == "map":
        return np.maximum(count + (alpha - 1), 0)  # below zero, the mode is on the boundary
    return count + alpha


@dataclass(frozen=True, eq=False)
class Dirichlet(Distribution):
    """Dirichlet(α + counts), for each class and each group of levels.

    A group is the levels whose probabilities sum to 1, which are usually those of one column. The
    groups lie end to end, L levels in all. So a colour and a size, with `sizes` [3, 2], are

        red  green  blue | small  large

    α and the counts are kept apart, so that a fitted model can try another α.

    Examples
    --------
    >>> prior = Dirichlet(alpha=1.0, counts=np.zeros((1, 3)), sizes=np.array([3]))
    >>> prior.update(np.array([[4, 3, 0]])).mean()
    array([[0.5, 0.4, 0.1]])
    """

    alpha: Values  # (K, L), or anything that broadcasts with it
    counts: Array  # (K, L): n, which is zero in a prior
    sizes: Array  # (groups,): S
    formulas: ClassVar = {"alpha": "{alpha} + {counts}"}

    def hyperparameters(self) -> dict[str, Array]:
        return {"alpha": self.counts + self.alpha}

    def update(self, counts: Array) -> Self:
        """Dirichlet(α + n)."""
        return replace(self, counts=self.counts + counts)

    def mle(self, counts: Array) -> Array:
        """(K, L): n / N."""
        return self._fraction(counts, self.total(counts))

    def mode(self) -> Array:
        """(K, L): (n + α − 1) / (N + Sα − S)."""
        numerators = numerator(self.counts, self.alpha, "map")
        return self._fraction(numerators, self.total(numerators))

    def mean(self) -> Array:
        """(K, L): (n + α) / (N + Sα). It is also the predictive probability of each level."""
        numerators = self.counts + self.alpha  # n + α
        denominators = self.total(numerators)  # N + Sα
        return self._fraction(numerators, denominators)

    def _fraction(self, numerators: Array, denominators: Array) -> Array:
        """With NaN for 0/0. A group's only level is certain, whatever was seen."""
        return np.where(self.group_sizes() == 1, 1.0, divide(numerators, denominators))

    def log_pdf(self, logs: Array) -> Array:
        """Γ(Σa) · ∏ θᵃ⁻¹ / Γ(a), with a = n + α, at (draws, K, L) values of log θ.

        The result has a term for each level. A group's levels share its Γ(Σa) equally.
        """
        a = self.counts + self.alpha
        constant_per_level = self.by_level(gammaln(self.concentration())) / self.group_sizes()
        return (a - 1) * logs - gammaln(a) + constant_per_level

    def log_predictive(self, x: sparse.csr_array) -> Array:
        """(rows, K): the Dirichlet-multinomial, for rows that hold x of each of one group's levels.

        With a = n + α, A = Σa and m = Σx, it is

            Γ(A) / Γ(A + m) · ∏ Γ(a + x) / Γ(a),

        without the multinomial coefficient. For one observation of one level it is a / A, the
        `mean`, which is why a categorical column never calls this.
        """
        # Most cells repeat a level and a count, so each distinct pair is worked out once.
        levels, times, pair_of_cell = _distinct_cells(x)
        alpha = np.broadcast_to(self.alpha, self.counts.shape)
        a = self.counts.T[levels] + alpha.T[levels]  # (pairs, K)
        pair_terms = log_rising(a, times[:, None])  # log Γ(a + x) − log Γ(a)
        log_product = row_sums(x, pair_terms[pair_of_cell])
        m = x.sum(axis=1)[:, None]
        return log_product - log_rising(self.concentration().T, m)

    def log_evidence(self, counts: Array) -> Array:
        """(K, groups): B(α + n) / B(α), where B is the multivariate Beta function."""
        log_product = self.by_group(log_rising(self.counts + self.alpha, counts))
        return log_product - log_rising(self.concentration(), self.by_group(counts))

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        """(size, K, L) draws of log θ, where θ is independent Gamma(n + α) draws over their sum.

        They are logs, since with a small α the probabilities would underflow.
        """
        shape = (size, *self.counts.shape)
        log_gammas = log_gamma_draws(rng, self.counts + self.alpha, shape)
        return self.normalise(log_gammas)

    def seen_again(self, rng: np.random.Generator, logs: Array) -> Array:
        """From (S, K, L) draws of log θ, each level's draws had that level been seen once more.

        θ is independent Gammas over their total T. One more observation turns the level's Gamma(a)
        into a Gamma(a + 1), which is the same as adding an Exponential E to it, and so to T. Then

            θ′ = (θ + E/T) / (1 + E/T).

        T is a Gamma, whose shape is the Dirichlet's concentration. It is independent of θ, so it
        can be drawn afresh.
        """
        concentration = self.concentration()
        shape = (len(logs), *concentration.shape[-2:])
        log_exponential = log(rng.standard_exponential(shape))
        log_gain = log_exponential - log_gamma_draws(rng, concentration, shape)  # log E/T
        numerators = np.logaddexp(logs, self.by_level(log_gain))
        denominators = self.by_level(np.logaddexp(0, log_gain))
        return numerators - denominators

    def marginals(self) -> "rv_frozen":
        return scipy.stats.beta(*self.beta_shapes())

    def quantiles(self, p: Array) -> Array:
        """Found once for each different Beta, since thousands of words share a few counts."""
        a, b = self.beta_shapes()
        places, distinct = pd.factorize((a + 1j * b).ravel(), use_na_sentinel=False)
        tails = np.reshape(p, (-1, 1))
        by_tail = beta_quantile(tails, distinct.real, distinct.imag)
        return by_tail[:, places].reshape(len(tails), *a.shape)

    def beta_shapes(self) -> tuple[Array, Array]:
        """One level against the rest of its group is a Beta."""
        this_level = self.counts + self.alpha
        other_levels = self.total(this_level) - this_level
        return this_level, other_levels

    def aggregate(self, keep: Array) -> tuple[Self, Array]:
        """Merge each group's levels outside `keep` into one, which follows those that are kept.

        By the Dirichlet's aggregation property, the kept levels have the same distribution as
        before. The result is a smaller Dirichlet, and the places of the kept levels in it.
        """
        group_of_level = np.repeat(np.arange(len(self.sizes)), self.sizes)
        groups, new_group_of_kept, n_kept = np.unique(
            group_of_level[keep], return_inverse=True, return_counts=True
        )

        def merge_others(values: Values) -> Array:
            others = np.array(np.broadcast_to(values, self.counts.shape))
            kept = others[:, keep]
            others[:, keep] = 0
            merged = self.by_group(others)[:, groups]
            return np.insert(kept, np.cumsum(n_kept), merged, axis=1)

        if np.shape(self.alpha)[-1:] in ((), (1,)):  # one α for all levels, which may vary by draw
            alpha = self.alpha * merge_others(1.0)
        else:
            alpha = merge_others(self.alpha)
        smaller = type(self)(alpha, merge_others(self.counts), n_kept + 1)
        # Each earlier group has gained one merged level, which moves the kept ones along.
        places = np.arange(len(keep)) + new_group_of_kept
        return smaller, places

    # Working on many groups at once

    def by_group(self, values: Array, operation: np.ufunc = np.add) -> Array:
        """From (…, L) to (…, groups): each group's sum, or another reduction."""
        starts = np.cumsum(self.sizes) - self.sizes
        return operation.reduceat(values, starts, axis=-1)

    def by_level(self, values: Array) -> Array:
        """From (…, groups) to (…, L): each group's value, repeated for its levels."""
        return np.repeat(values, self.sizes, axis=-1)

    def total(self, values: Values) -> Array:
        """(K, L): for each level, the sum of `values` over its group."""
        values = np.broadcast_to(values, self.counts.shape)
        return self.by_level(self.by_group(values))

    def group_sizes(self) -> Array:
        """(K, L): for each level, its group's S."""
        return self.total(1.0)

    def concentration(self) -> Array:
        """(K, groups): N + Sα."""
        return self.by_group(self.counts + self.alpha)

    def normalise(self, log_weights: Array) -> Array:
        """Log probabilities in proportion to the weights: a log softmax within each group."""
        largest = self.by_level(self.by_group(log_weights, np.maximum))
        with np.errstate(invalid="ignore"):  # a group with no concentration gives NaN
            shifted = log_weights - largest
        log_totals = np.log(self.by_group(np.exp(shifted)))
        return shifted - self.by_level(log_totals)


def _distinct_cells(x: sparse.csr_array) -> tuple[Array, Array, Array]:
    """The levels and the counts of x's distinct (level, count) pairs, and each cell's pair."""
    # A complex number holds a pair, and sorts much faster than the rows of an array.
    pairs, pair_of_cell = np.unique(x.indices + 1j * x.data, return_inverse=True)
    return pairs.real.astype(np.intp), pairs.imag, pair_of_cell
