"""The first four cumulants of a row's log likelihood, as θ varies over its posterior.

E[p(x | θ)ᵗ] is the evidence for t copies of the row, so its log is the cumulant generating
function. The derivatives at t = 0 describe the posterior as it is, and those at t = 1 the posterior
that has seen the row. Each result ends in the axes (2, 4): those two cases, and the cumulants.
"""

import numpy as np
import pandas as pd
from scipy import sparse, special

from bayesnb._util.arrays import Array, row_sums
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma

ORDER = np.arange(1, 5)


def _of_gamma(a: Array, x: Array | float) -> Array:
    """(…, 4): the cumulants of x · log Gamma(a), which are xʳ ψ⁽ʳ⁻¹⁾(a). Few a's are distinct."""
    which, distinct = pd.factorize(a.ravel())
    slopes = special.polygamma(ORDER - 1, distinct[:, None])[which].reshape(*a.shape, 4)
    return slopes * np.power.outer(x, ORDER)


def _of_gammas(a: Array, x: Array | float) -> Array:
    return np.stack([_of_gamma(a, x), _of_gamma(a + x, x)], axis=-2)


def of_levels(a: Array, total: Array) -> Array:
    """log θ for a Beta(a, total − a), which is one Gamma's log less the log of the Gammas' sum."""
    return _of_gammas(a, 1.0) - _of_gammas(total, 1.0)


def of_words(x: sparse.csr_array, a: Array, total: Array) -> Array:
    """(n, K, 2, 4): Σ x log θ, for a Dirichlet with the (L, K) concentrations a, and their sum."""
    words = _of_gammas(a[x.indices], x.data[:, None]).reshape(x.nnz, a.shape[1] * 8)
    totals = np.broadcast_to(total, (x.shape[0], a.shape[1]))
    return row_sums(x, words).reshape(*totals.shape, 2, 4) - _of_gammas(totals, x.sum(1)[:, None])


class OfGaussians:
    """With u = (x − m)² / 2b, a column's generating function is, but for a constant,

        log Γ(a + t/2) − (t/2) log b − (a + t/2) h(t) − ½ log(κ + t),   h = log(1 + uκt / (κ + t))

    Each cumulant is a polynomial in u, so the columns add up in a matrix product.
    """

    def __init__(self, posterior: NormalInverseGamma) -> None:
        self.posterior, a, kappa = posterior, posterior.a, posterior.kappa
        self.plain, self.updated = _polynomials(a, kappa), _polynomials(a + 1 / 2, kappa + 1)

    def __call__(self, x: Array) -> Array:
        """(n, K, 2, 4)."""
        m, kappa, b = (getattr(self.posterior, name)[..., None] for name in ("m", "kappa", "b"))
        present, shrink = ~np.isnan(x.T), kappa / (kappa + 1)
        u = np.where(present, x.T - m, 0) ** 2 / (2 * b)  # (K, d, n)
        growth = 1 + shrink * u  # of b, on seeing the row
        plain, updated = (
            _evaluate(self.plain, present, u),
            _evaluate(self.updated, present, shrink**2 * u / growth),
        )
        log_b = np.log(b[..., 0]) @ present
        plain[:, 0] -= log_b / 2
        updated[:, 0] -= (log_b + np.log(growth).sum(axis=1)) / 2
        return np.stack([plain, updated], axis=1).transpose(3, 0, 1, 2)


def _polynomials(a: Array, kappa: Array) -> Array:
    """(5, K, 4, d): each power of u's coefficient in each cumulant."""
    q, h = 1 / kappa, np.zeros((5, 5, *a.shape))  # h's derivatives, by order and power of u
    h[1, 1], h[2, 2], h[3, 3], h[4, 4] = 1, -1, 2, -6
    h[2, 1], h[3, 1], h[4, 1] = -2 * q, 6 * q**2, -24 * q**3
    h[3, 2], h[4, 2], h[4, 3] = 6 * q, -36 * q**2, -24 * q
    terms = (-a * h[1:] - ORDER[:, None, None, None] / 2 * h[:-1]).transpose(1, 2, 0, 3).copy()
    terms[0] = (_of_gamma(a, 1 / 2) + np.power.outer(q, ORDER) * [-1, 1, -2, 6] / 2).mT
    return terms


def _evaluate(coefficients: Array, present: Array, u: Array) -> Array:
    total, power = coefficients[0] @ present + coefficients[1] @ u, u * u
    for each in coefficients[2:]:
        total += each @ power
        power *= u
    return total
