"""The Normal-InverseGamma's mathematics, elementwise.

    σ² ~ InverseGamma(a, b),   μ | σ² ~ Normal(mu, σ²/kappa)

Read it as kappa rows' worth of belief about the mean, and 2a rows' worth about the variance.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from bayesnb.families.moments import Moments
from bayesnb.numerics import Array, divide, log_rising

DEFAULT_A0 = 2.0


class Curve(NamedTuple):
    """A log density, constant − power · f(r²) with r = (x − centre) · scale.

    f(t) is t for a Normal, and log(1 + t) for a Student t.
    """

    centre: Array
    scale: Array
    power: Array
    constant: Array
    student: bool

    @classmethod
    def normal(cls, mu: Array, sigma2: Array) -> "Curve":
        return cls(
            mu, sigma2**-0.5, np.full_like(mu, 0.5), -0.5 * np.log(2 * np.pi * sigma2), False
        )

    def log_density(self, x: Array) -> Array:
        r2 = np.minimum(np.abs(x - self.centre) * self.scale, 1e150) ** 2
        return self.constant - self.power * (np.log1p(r2) if self.student else r2)


class NormalInverseGamma(NamedTuple):
    mu: Array
    kappa: Array
    a: Array
    b: Array

    def update(self, n: Any, mean: Array, scatter: Any) -> "NormalInverseGamma":
        """The posterior after n values with this mean and scatter."""
        kappa, gap = self.kappa + n, mean - self.mu
        return NormalInverseGamma(
            mu=np.where(n > 0, mean - self.kappa / kappa * gap, self.mu),
            kappa=kappa,
            a=self.a + n / 2,
            b=self.b + scatter / 2 + self.kappa * n / kappa * gap**2 / 2,
        )

    def variance(self, estimate: str) -> Array:
        """σ² at the joint mode, or its mean, which is infinite until a > 1."""
        return self.b / (self.a + 1.5) if estimate == "map" else divide(self.b, self.a - 1)

    def predictive(self) -> Curve:
        """Student t with 2a degrees of freedom, centre mu and squared scale b(κ + 1)/(aκ)."""
        width2 = 2 * self.b * (self.kappa + 1) / self.kappa
        constant = log_rising(self.a, 0.5) - 0.5 * np.log(np.pi * width2)
        return Curve(self.mu, width2**-0.5, self.a + 0.5, constant, True)

    def marginals(self) -> dict[str, Any]:
        return {
            "mu": stats.t(2 * self.a, self.mu, np.sqrt(self.b / (self.a * self.kappa))),
            "sigma2": stats.invgamma(self.a, scale=self.b),
        }

    def log_evidence(self, posterior: "NormalInverseGamma", n: Array) -> Array:
        return (
            log_rising(self.a, n / 2)
            + self.a * np.log(self.b)
            - posterior.a * np.log(posterior.b)
            + 0.5 * np.log(self.kappa / posterior.kappa)
            - n / 2 * np.log(2 * np.pi)
        )


def default_b0(moments: Moments, a0: float) -> Array:
    """The scale that the evidence favours for each column, pulled lightly to the pooled variance.

    a0 times the pooled variance would be simpler, but it inflates a tight class beside a wide one.
    """
    spread = (moments.n > 1) & (moments.maximum > moments.minimum)
    pooled = divide(moments.scatter.sum(axis=0), np.maximum(moments.n - 1, 0).sum(axis=0))
    _, variance, varies = moments.overall()
    start = a0 * np.where(spread.any(axis=0), pooled, np.where(varies, variance, 1.0))
    shape = np.where(spread, a0 + (moments.n - 1) / 2, 0)
    top, half_scatter = a0 * spread.sum(axis=0) + 1, moments.scatter / 2
    b0 = start
    for _ in range(10_000):
        previous, b0 = b0, top / ((shape / (b0 + half_scatter)).sum(axis=0) + 1 / start)
        if np.all(np.abs(b0 - previous) <= 1e-14 * b0):
            break
    return b0


class Quadratic:
    """Σ over columns of ½ log(g/b) − ½ (√g·r − s)², for every row and draw, with r = gap/√b.

    Expanded in powers of r, that is one matrix product for each class.
    """

    def __init__(self, g: Array, s: Array) -> None:
        constant = (np.log(g) - s**2) / 2
        ones = np.ones((*g.shape[:2], 1))
        terms = [-g / 2, np.sqrt(g) * s, ones, constant.sum(axis=2, keepdims=True), -constant]
        self.coefficients = np.concatenate(terms, axis=2).transpose(1, 2, 0).copy()

    def __call__(self, gap: Array, b: Array) -> Array:
        """(n, K, d) to (n, K, S)."""
        blank = np.isnan(gap)
        r = np.where(blank, 0, np.clip(gap / np.sqrt(b), -1e140, 1e140))
        scales = -0.5 * np.where(blank, 0, np.log(b)).sum(axis=2, keepdims=True)
        # The last terms take back the constants of blank cells, so complete rows can skip them.
        powers = [r**2, r, scales, np.ones_like(scales), *([blank] if blank.any() else [])]
        left = np.concatenate(powers, axis=2).transpose(1, 0, 2)
        result = np.empty((*gap.shape[:2], self.coefficients.shape[2]))
        np.matmul(left, self.coefficients[:, : left.shape[2]], out=result.transpose(1, 0, 2))
        return result
