"""The Gamma prior for a Poisson rate.

    rate ~ Gamma(a, b),   x ~ Poisson(rate)

Read the prior as a events seen in b rows.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import stats
from scipy.special import gammaln, xlogy
from scipy.stats.distributions import rv_frozen

from bayesnb._util.arrays import Array, divide, log_rising
from bayesnb.distributions.base import Elementwise


@dataclass(frozen=True, eq=False)
class Gamma(Elementwise):
    a: Array
    b: Array
    formulas: ClassVar = {"shape": "{shape} + {total}", "rate": "{rate} + {n}"}

    def hyperparameters(self) -> dict[str, Array]:
        return {"shape": self.a, "rate": self.b}

    def update(self, n: Array, total: Array) -> "Gamma":
        """After n rows that hold `total` events."""
        return Gamma(self.a + total, self.b + n)

    def mle(self, n: Array, total: Array) -> Array:
        return divide(total, n)

    def mode(self) -> Array:
        return np.maximum(self.a - 1, 0) / self.b

    def mean(self) -> Array:
        return self.a / self.b

    def log_pdf(self, rate: Array) -> Array:
        return self.marginals().logpdf(rate)

    @staticmethod
    def log_likelihood(x: Array, rate: Array) -> Array:
        """The Poisson: rateˣ · exp(−rate) / x!."""
        return xlogy(x, rate) - rate - gammaln(x + 1)

    def log_predictive(self, x: Array) -> Array:
        """The negative binomial: Γ(a + x) / (Γ(a) x!) · pᵃ (1 − p)ˣ, with p = b / (b + 1)."""
        ways = log_rising(self.a, x) - gammaln(x + 1)
        return ways - self.a * np.log1p(1 / self.b) - x * np.log1p(self.b)

    def log_evidence(self, n: Array, total: Array) -> Array:
        """Without the rows' own 1/x!, which n and the total do not fix."""
        after = self.update(n, total)
        return log_rising(self.a, total) + self.a * np.log(self.b) - after.a * np.log(after.b)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        """Never quite zero, so that a draw has a logarithm."""
        return np.maximum(rng.standard_gamma(self.a, (size, *self.a.shape)) / self.b, 1e-300)

    def marginals(self) -> rv_frozen:
        return stats.gamma(self.a, scale=1 / self.b)
