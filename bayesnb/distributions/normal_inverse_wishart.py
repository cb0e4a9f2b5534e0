"""The Normal-inverse-Wishart prior for the mean and covariance of d Gaussian columns.

    Σ ~ InverseWishart(ν, Ψ),   μ | Σ ~ Normal(m, Σ/κ),   x ~ Normal(μ, Σ)

With one column it is the Normal-InverseGamma, with a = ν/2 and b = Ψ/2. The data are n rows, their
mean, and their scatter Σ(x − mean)(x − mean)ᵀ. Every array has the classes on its first axis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import stats
from scipy.special import multigammaln
from scipy.stats.distributions import rv_frozen

from bayesnb._util.arrays import Array, Values, by_rows, divide, log_rising
from bayesnb.distributions.base import Distribution
from bayesnb.distributions.ellipsoid import Distance, Ellipsoid
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma


@dataclass(frozen=True, eq=False)
class NormalInverseWishart(Distribution):
    m: Array  # (K, d)
    kappa: Array  # (K,)
    nu: Array  # (K,)
    psi: Array  # (K, d, d)
    formulas: ClassVar = NormalInverseGamma.formulas

    def update(self, n: Array, mean: Array, scatter: Array) -> "NormalInverseWishart":
        kappa, gap = self.kappa + n, mean - self.m
        surprise = (self.kappa * n / kappa)[:, None, None] * gap[:, :, None] * gap[:, None, :]
        m = np.where(n[:, None] > 0, mean - (self.kappa / kappa)[:, None] * gap, self.m)
        return NormalInverseWishart(m, kappa, self.nu + n, self.psi + scatter + surprise)

    def mle(self, n: Array, mean: Array, scatter: Array) -> tuple[Array, Array]:
        return np.where(n[:, None] > 0, mean, np.nan), divide(scatter, n[:, None, None])

    def divisor(self, estimate: str) -> Array:
        """Σ is Ψ over ν + d + 2 at the joint mode, and over ν − d − 1 on average."""
        d = self.m.shape[1]
        return self.nu + d + 2 if estimate == "map" else self.nu - d - 1

    def mode(self) -> tuple[Array, Array]:
        return self.m, self.psi / self.divisor("map")[:, None, None]

    def mean(self) -> tuple[Array, Array]:
        return self.m, divide(self.psi, self.divisor("mean")[:, None, None])

    def log_pdf(self, mu: Array, sigma: Array) -> tuple[Array, Array]:
        """(S, K) each: log p(μ | Σ) and log p(Σ)."""
        d, gap, log_det = self.m.shape[1], mu - self.m, np.linalg.slogdet(sigma)[1]
        q = np.vecdot(gap, np.linalg.solve(sigma, gap[..., None])[..., 0])
        trace = np.linalg.trace(np.linalg.solve(sigma, self.psi))
        volumes = self.nu * (self.ellipsoid.log_det - d * np.log(2)) - (self.nu + d + 1) * log_det
        normal = (d * np.log(self.kappa / (2 * np.pi)) - log_det - self.kappa * q) / 2
        return normal, (volumes - trace) / 2 - multigammaln(self.nu / 2, d)

    @cached_property
    def ellipsoid(self) -> Ellipsoid:
        return Ellipsoid(self.m, self.psi)

    def log_predictive(self, x: Array, times: Values = 0.0) -> Array:
        """(n, K), after counting each row `times` more in each class. Blanks are summed out."""
        distance = self.ellipsoid.distance(x).recounted(self.kappa, times)
        return log_student_t(distance, self.kappa + times, self.nu + times - self.m.shape[1] + 1)

    def log_evidence(self, n: Array, mean: Array, scatter: Array) -> Array:
        after, d = self.update(n, mean, scatter), self.m.shape[1]
        gammas = multigammaln(after.nu / 2, d) - multigammaln(self.nu / 2, d)
        volumes = self.nu * self.ellipsoid.log_det - after.nu * after.ellipsoid.log_det
        return gammas + (volumes + d * np.log(self.kappa / after.kappa) - n * d * np.log(np.pi)) / 2

    def likeliest(self, choices: list[tuple[float, float]]) -> tuple[float, float]:
        """Of priors with these ν and Ψ = r·I, the (ν, r) with the greatest evidence. This object
        holds what the rows alone would give ν and Ψ."""
        values, d = np.maximum(np.linalg.eigvalsh(self.psi), 0), self.m.shape[1]

        def log_evidence(choice: tuple[float, float]) -> float:
            nu, r = choice
            gammas = multigammaln((nu + self.nu) / 2, d) - multigammaln(nu / 2, d)
            volumes = nu * d * np.log(r) - (nu + self.nu) * np.log(r + values).sum(axis=1)
            return (gammas + volumes / 2).sum()

        return max(choices, key=log_evidence)

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        """Bartlett's way: a triangle A of Normals and χs gives Σ = RRᵀ, with R = chol(Ψ) A⁻ᵀ."""
        (n_classes, d), diagonal = self.m.shape, np.arange(self.m.shape[1])
        triangle = np.tril(rng.normal(size=(size, n_classes, d, d)), -1)
        squares = rng.chisquare(self.nu[:, None] - diagonal, (size, n_classes, d))
        triangle[..., diagonal, diagonal] = np.sqrt(np.maximum(squares, 1e-90))
        root = self.ellipsoid.root @ np.linalg.inv(triangle).mT
        noise = (root @ rng.normal(size=(size, n_classes, d, 1)))[..., 0]
        return self.m + noise / np.sqrt(self.kappa)[:, None], root @ root.mT

    def marginal(self, kept: Array) -> "NormalInverseWishart":
        """The belief about the columns where `kept` is true."""
        nu = self.nu - np.count_nonzero(~kept)
        return NormalInverseWishart(self.m[:, kept], self.kappa, nu, self.psi[:, kept][:, :, kept])

    def each_column(self) -> NormalInverseGamma:
        """The belief about each column alone."""
        ones, variances = np.ones_like(self.m), np.diagonal(self.psi, axis1=1, axis2=2)
        shape = (self.nu - self.m.shape[1] + 1)[:, None] / 2
        return NormalInverseGamma(self.m, self.kappa[:, None] * ones, shape * ones, variances / 2)

    def hyperparameters(self) -> dict[str, Array]:
        """Those of each column alone, which are updated as a Normal-InverseGamma's are."""
        return self.each_column().hyperparameters()

    def named_data(self, *data: Array) -> dict[str, Array]:
        n, mean, scatter = data
        n, scatter = n[:, None] * np.ones_like(mean), np.diagonal(scatter, axis1=1, axis2=2)
        return super().named_data(n, mean, scatter)

    def marginals(self) -> tuple[rv_frozen, rv_frozen, "Covariances"]:
        """Of the means, the variances, and the entries above Σ's diagonal."""
        return *self.each_column().marginals(), Covariances(self)

    def __getitem__(self, key: tuple[Array, Array]) -> NormalInverseGamma:
        return self.each_column()[key]


@dataclass(frozen=True)
class Covariances:
    """Σᵢⱼ is Σᵢᵢ times j's slope on i: an InverseGamma times an independent Student t.

    That has no closed form, so its quantiles come from an even lattice of the two.
    """

    belief: NormalInverseWishart

    def ppf(self, tails: Array) -> Array:
        """(tails, K, pairs)."""
        psi, (i, j) = self.belief.psi, np.triu_indices(self.belief.m.shape[1], 1)
        freedom = self.belief.nu[:, None] - self.belief.m.shape[1] + 2
        u, v = (np.arange(4181) * np.c_[[1, 2584]] % 4181 + 1 / 2) / 4181  # Fibonacci numbers
        scale, t = 1 / stats.chi2.ppf(u, freedom - 1), stats.t.ppf(v, freedom) / np.sqrt(freedom)
        spread = np.sqrt(np.maximum(psi[:, i, i] * psi[:, j, j] - psi[:, i, j] ** 2, 0))

        def ends(pairs: Array) -> Array:
            values = scale * (pairs[..., :1] + pairs[..., 1:] * t)
            return np.quantile(values, tails.ravel(), axis=2, method="hazen").transpose(1, 0, 2)

        return by_rows(ends, t.size, np.dstack([psi[:, i, j].T, spread.T])).transpose(1, 2, 0)


def log_student_t(distance: Distance, kappa: Array, freedom: Array) -> Array:
    """The predictive: a multivariate t with ν − d + 1 degrees of freedom, and the shape matrix
    Ψ(κ + 1) / (κ · freedom)."""
    (q, log_det, cells), width = distance, 1 + 1 / kappa
    constant = log_rising(freedom / 2, cells / 2) - (cells * np.log(np.pi * width) + log_det) / 2
    return constant - (freedom + cells) / 2 * np.log1p(q / width)
