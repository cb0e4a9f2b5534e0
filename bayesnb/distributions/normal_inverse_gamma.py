"""The Normal-InverseGamma prior for a Gaussian's mean and variance.

    σ² ~ InverseGamma(a, b),   μ | σ² ~ Normal(m, σ²/κ),   x ~ Normal(μ, σ²)

Read the prior as κ rows' worth of belief about the mean, and 2a rows' worth about the variance.
The data are n values, their mean, and their scatter Σ(x − mean)².
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import stats
from scipy.stats.distributions import rv_frozen

from bayesnb._util.arrays import Array, divide, log_rising
from bayesnb.distributions.base import Elementwise

FAR = 1e150  # a standardised distance past which its square would overflow


@dataclass(frozen=True, eq=False)
class StudentT:
    """Student's t with ν degrees of freedom, moved and scaled."""

    freedom: Array
    centre: Array
    scale: Array

    @cached_property
    def width(self) -> Array:
        return self.scale * np.sqrt(self.freedom)

    @cached_property
    def log_peak(self) -> Array:
        """The density at the centre: Γ((ν + 1)/2) / (Γ(ν/2) · √π · width)."""
        return log_rising(self.freedom / 2, 1 / 2) - np.log(np.sqrt(np.pi) * self.width)

    def log_pdf(self, x: Array) -> Array:
        """peak · (1 + r²)^(−(ν + 1)/2), where r = (x − centre) / width."""
        r = np.minimum(np.abs(x - self.centre) / self.width, FAR)
        return self.log_peak - (self.freedom + 1) / 2 * np.log1p(r**2)


@dataclass(frozen=True, eq=False)
class NormalInverseGamma(Elementwise):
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
        kappa, gap = self.kappa + n, mean - self.m
        return NormalInverseGamma(
            m=np.where(n > 0, mean - self.kappa / kappa * gap, self.m),  # (κm + n·mean) / (κ + n)
            kappa=kappa,
            a=self.a + n / 2,
            b=self.b + scatter / 2 + self.kappa * n / kappa * gap**2 / 2,
        )

    def mle(self, n: Array, mean: Array, scatter: Array) -> tuple[Array, Array]:
        return np.where(n > 0, mean, np.nan), divide(scatter, n)

    def mode(self) -> tuple[Array, Array]:
        """The joint mode of μ and σ², whose σ² is below the peak of σ²'s own marginal."""
        return self.m, self.b / (self.a + 3 / 2)

    def mean(self) -> tuple[Array, Array]:
        """σ² has no mean until a > 1."""
        return self.m, divide(self.b, self.a - 1)

    def log_pdf(self, mu: Array, sigma2: Array) -> tuple[Array, Array]:
        """log p(μ | σ²) and log p(σ²)."""
        given = stats.norm.logpdf(mu, self.m, np.sqrt(sigma2 / self.kappa))
        return given, stats.invgamma.logpdf(sigma2, self.a, scale=self.b)

    @staticmethod
    def log_likelihood(x: Array, mu: Array, sigma2: Array) -> Array:
        """The Normal. A variance of zero gives no density, and so NaN."""
        sigma2 = np.where(sigma2 > 0, sigma2, np.nan)
        z = np.minimum(np.abs(x - mu) / np.sqrt(sigma2), FAR)
        return -np.log(2 * np.pi * sigma2) / 2 - z**2 / 2

    @cached_property
    def student_t(self) -> StudentT:
        """The predictive. It is wider than a Normal at the estimates, since those are uncertain."""
        scale = np.sqrt(self.b * (self.kappa + 1) / (self.a * self.kappa))
        return StudentT(freedom=2 * self.a, centre=self.m, scale=scale)

    def log_predictive(self, x: Array) -> Array:
        return self.student_t.log_pdf(x)

    def log_evidence(self, n: Array, mean: Array, scatter: Array) -> Array:
        after = self.update(n, mean, scatter)
        variance = log_rising(self.a, n / 2) + self.a * np.log(self.b) - after.a * np.log(after.b)
        return variance + np.log(self.kappa / after.kappa) / 2 - n / 2 * np.log(2 * np.pi)

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        gamma = rng.standard_gamma(self.a, (size, *self.a.shape))
        sigma2 = self.b / np.maximum(gamma, 1e-90)  # a very vague prior's draws must stay finite
        return rng.normal(self.m, np.sqrt(sigma2 / self.kappa)), sigma2

    def marginals(self) -> tuple[rv_frozen, rv_frozen]:
        spread = np.sqrt(self.b / (self.a * self.kappa))
        return stats.t(2 * self.a, self.m, spread), stats.invgamma(self.a, scale=self.b)
