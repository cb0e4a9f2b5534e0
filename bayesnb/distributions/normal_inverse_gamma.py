"""The Normal-InverseGamma prior for a Gaussian's mean and variance.

    σ² ~ InverseGamma(a, b),   μ | σ² ~ Normal(m, σ²/κ),   x ~ Normal(μ, σ²)

    m, κ      the guess at the mean μ, and its prior sample size
    a, b      the shape and scale for the variance σ². Read them as 2a rows with a variance of b/a.
    n, x̄      how many values were seen, and their mean
    scatter   their sum of squares, Σ(x − x̄)²

The posterior is another Normal-InverseGamma, which `update` gives. Averaging the Normal over it
gives the predictive, which is the `student_t`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import scipy

from bayesnb._util.arrays import Array, divide, log_rising
from bayesnb._util.tails import inverse_gamma_quantile, t_quantile
from bayesnb.distributions.base import Elementwise

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen

MAX_DISTANCE = 1e150  # a standardised distance past which its square would overflow


@dataclass(frozen=True, eq=False)
class NormalInverseGamma(Elementwise):
    """A distribution over μ and σ², for each class and column.

    Examples
    --------
    >>> prior = NormalInverseGamma(m=0.0, kappa=1.0, a=2.0, b=2.0)
    >>> posterior = prior.update(n=3, mean=4.0, scatter=2.0)  # the values 3, 4 and 5
    >>> print(posterior.m, posterior.kappa, posterior.a, posterior.b)
    3.0 4.0 3.5 9.0
    """

    m: Array
    kappa: Array
    a: Array
    b: Array
    formulas: ClassVar = {
        "m": "({kappa}×{m} + {n}×{mean}) / ({kappa} + {n})",
        "kappa": "{kappa} + {n}",
        "a": "{a} + {n}/2",
        "b": "{b} + {scatter}/2 + {kappa}×{n}/({kappa} + {n}) × ({mean} − {m})²/2",
    }

    def update(self, n: Array, mean: Array, scatter: Array) -> "NormalInverseGamma":
        """The posterior, whose hyperparameters are marked ′.

        κ′ = κ + n
        m′ = (κm + n·x̄) / κ′
        a′ = a + n/2
        b′ = b + scatter/2 + (κn / κ′) · (x̄ − m)² / 2
        """
        kappa = self.kappa + n
        gap = mean - self.m
        # m′ as a step from x̄ towards m, which loses no digits when both are large.
        m = np.where(n > 0, mean - self.kappa / kappa * gap, self.m)
        a = self.a + n / 2
        b = self.b + scatter / 2 + self.kappa * n / kappa * gap**2 / 2
        return NormalInverseGamma(m, kappa, a, b)

    def mle(self, n: Array, mean: Array, scatter: Array) -> tuple[Array, Array]:
        """μ = x̄ and σ² = scatter / n."""
        mu = np.where(n > 0, mean, np.nan)
        sigma2 = divide(scatter, n)
        return mu, sigma2

    def mode(self) -> tuple[Array, Array]:
        """μ = m and σ² = b / (a + 3/2). This is the joint mode; σ² alone peaks at b / (a + 1)."""
        return self.m, self.b / (self.a + 3 / 2)

    def mean(self) -> tuple[Array, Array]:
        """μ = m and σ² = b / (a − 1), which is NaN until a > 1."""
        return self.m, divide(self.b, self.a - 1)

    def log_pdf(self, mu: Array, sigma2: Array) -> tuple[Array, Array]:
        """log p(μ | σ²) and log p(σ²)."""
        mu_term = scipy.stats.norm.logpdf(mu, self.m, np.sqrt(sigma2 / self.kappa))
        sigma2_term = scipy.stats.invgamma.logpdf(sigma2, self.a, scale=self.b)
        return mu_term, sigma2_term

    @staticmethod
    def log_likelihood(x: Array, mu: Array, sigma2: Array) -> Array:
        """The Normal: exp(−z²/2) / √(2πσ²), where z = (x − μ) / σ. It is NaN if σ² is zero."""
        sigma2 = np.where(sigma2 > 0, sigma2, np.nan)
        z = np.minimum(np.abs(x - mu) / np.sqrt(sigma2), MAX_DISTANCE)
        return -np.log(2 * np.pi * sigma2) / 2 - z**2 / 2

    @cached_property
    def student_t(self) -> "StudentT":
        """The predictive: a t with 2a degrees of freedom, centre m, and scale² = b(κ + 1) / (aκ).

        It is wider than a Normal at the estimates of μ and σ², since those are uncertain.
        """
        scale = np.sqrt(self.b * (self.kappa + 1) / (self.a * self.kappa))
        return StudentT(freedom=2 * self.a, centre=self.m, scale=scale)

    def log_predictive(self, x: Array) -> Array:
        return self.student_t.log_pdf(x)

    def log_evidence(self, n: Array, mean: Array, scatter: Array) -> Array:
        """Γ(a′) / Γ(a) · b^a / b′^a′ · √(κ / κ′) / (2π)^(n/2)."""
        after = self.update(n, mean, scatter)
        log_gamma_ratio = log_rising(self.a, n / 2)
        variance_term = log_gamma_ratio + self.a * np.log(self.b) - after.a * np.log(after.b)
        mean_term = np.log(self.kappa / after.kappa) / 2
        return variance_term + mean_term - n / 2 * np.log(2 * np.pi)

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        """Draws of μ and σ². σ² comes first, as b over a Gamma(a), and then μ given σ²."""
        gamma = rng.standard_gamma(self.a, (size, *self.a.shape))
        sigma2 = self.b / np.maximum(gamma, 1e-90)  # a very vague prior's draws must stay finite
        mu = rng.normal(self.m, np.sqrt(sigma2 / self.kappa))
        return mu, sigma2

    def marginals(self) -> "tuple[rv_frozen, rv_frozen]":
        """μ alone is a Student t, and σ² an InverseGamma."""
        mu = scipy.stats.t(2 * self.a, self.m, self._scale_of_mu)
        sigma2 = scipy.stats.invgamma(self.a, scale=self.b)
        return mu, sigma2

    def quantiles(self, p: Array) -> tuple[Array, Array]:
        mu = self.m + self._scale_of_mu * t_quantile(p, 2 * self.a)
        sigma2 = self.b * inverse_gamma_quantile(p, self.a)
        return mu, sigma2

    @property
    def _scale_of_mu(self) -> Array:
        return np.sqrt(self.b / (self.a * self.kappa))


@dataclass(frozen=True, eq=False)
class StudentT:
    """Student's t with ν degrees of freedom, moved and scaled. It nears the Normal as ν grows."""

    freedom: Array  # ν
    centre: Array
    scale: Array

    @cached_property
    def width(self) -> Array:
        """scale · √ν."""
        return self.scale * np.sqrt(self.freedom)

    @cached_property
    def log_peak(self) -> Array:
        """The density at the centre: Γ((ν + 1)/2) / (Γ(ν/2) · √π · width)."""
        log_gamma_ratio = log_rising(self.freedom / 2, 1 / 2)
        return log_gamma_ratio - np.log(np.sqrt(np.pi) * self.width)

    def log_pdf(self, x: Array) -> Array:
        """peak · (1 + r²)^(−(ν + 1)/2), where r = (x − centre) / width."""
        r = np.minimum(np.abs(x - self.centre) / self.width, MAX_DISTANCE)
        return self.log_peak - (self.freedom + 1) / 2 * np.log1p(r**2)

    def quantile(self, level: Array) -> Array:
        """The value below which the probability is `level`."""
        return self.centre + self.scale * scipy.special.stdtrit(self.freedom, level)
