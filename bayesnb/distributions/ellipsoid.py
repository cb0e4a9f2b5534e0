"""The Mahalanobis distance of rows from a centre, when some of their cells are missing.

A multivariate Normal or t has the same density all over an ellipsoid, which is set by a centre and
a symmetric matrix M, such as a covariance. So the density needs only a row's `Distance`.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesnb._util.arrays import Array, Cached, Values, divide

FLAT = 1e-13  # a correlation matrix with a smaller eigenvalue is singular, but for rounding


class Distance(NamedTuple):
    """All that a Gaussian or a t density needs to know of a row, over the cells that it has."""

    q: Array  # (n, K): (x − centre)ᵀ M⁻¹ (x − centre), the squared Mahalanobis distance
    log_det: Array  # (n, K): log |M|
    cells: Array  # (n, 1): how many are not missing

    def recounted(self, weight: Array, times: Values) -> "Distance":
        """The distance after the row is counted `times` more; −1 takes it out.

        The centre is a mean of `weight` rows, and M is their scatter. Counting the row moves the
        centre towards it, and adds an outer product to M. The Sherman-Morrison formula and the
        matrix determinant lemma then give the answer without a new inverse.
        """
        gap_ratio = divide(weight, weight + times)  # the new x − centre, over the old
        det_ratio = np.maximum(1 + times * gap_ratio * self.q, FLAT)  # the new |M|, over the old
        q = gap_ratio**2 * self.q / det_ratio
        return Distance(q, self.log_det + np.log(det_ratio), self.cells)


class Ellipsoid(Cached):
    """A centre (K, d) and a matrix M for each class, (K, d, d), or one for all, (1, d, d).

    Attributes
    ----------
    precision, log_det
        M⁻¹ and log |M|.
    root
        A matrix R with RRᵀ = M.
    flat
        Whether M is singular.
    """

    def __init__(self, centre: Array, matrix: Array) -> None:
        # M is decomposed as correlations, so that the columns' units cannot spoil the arithmetic.
        scale = np.sqrt(np.diagonal(matrix, axis1=1, axis2=2))
        scale = np.where(scale > 0, scale, 1)[..., None]
        eigenvalues, axes = np.linalg.eigh(matrix / scale / scale.mT)
        lengths = np.sqrt(np.maximum(eigenvalues, FLAT))[:, None]
        inverse_root = axes / lengths / scale

        self.centre = centre
        self.matrix = matrix
        self.flat = eigenvalues[:, 0] < FLAT
        self.root = scale * axes * lengths
        self.precision = inverse_root @ inverse_root.mT
        self.log_det = 2 * (np.log(lengths).sum(axis=(1, 2)) + np.log(scale).sum(axis=(1, 2)))

    def gaps(self, x: Array) -> tuple[Array, Array, Array]:
        """δ = x − centre and M⁻¹δ, each (K, n, d); and log |M| over the cells present, (n, K or 1).

        A missing value is set to its mean given the row's other cells. δᵀM⁻¹δ is then what it would
        be if the missing columns were left out of x and M.
        """
        missing = np.isnan(x)
        gap = np.where(missing, 0, x - self.centre[:, None])
        log_det = np.tile(self.log_det, (len(x), 1))
        # Factorise whichever part of a row's matrix is smaller: the missing cells', or the others'.
        is_sparse = missing.mean(axis=1) > 1 / 2
        for fill, is_its_row in ((self._fill_few, ~is_sparse), (self._fill_many, is_sparse)):
            rows = np.flatnonzero(is_its_row & missing.any(axis=1))
            if len(rows):
                gap[:, rows], log_det[rows] = fill(gap[:, rows], missing[rows])
        return gap, gap @ self.precision, log_det

    def _fill_few(self, gap: Array, missing: Array) -> tuple[Array, Array]:
        """With P the part of M⁻¹ for the missing columns, their conditional mean is −P⁻¹(M⁻¹δ).

        The determinant for the other columns is |M|·|P|.
        """
        solution, log_det = _solve_within(self.precision, gap @ self.precision, missing)
        return gap - solution, self.log_det + log_det

    def _fill_many(self, gap: Array, missing: Array) -> tuple[Array, Array]:
        """With Q the part of M for the known columns, the conditional mean is M(Q⁻¹δ)."""
        solution, log_det = _solve_within(self._invertible, gap, ~missing)
        return np.where(missing, solution @ self._invertible, gap), log_det

    @cached_property
    def _invertible(self) -> Array:
        """M itself, unless it is `flat`."""
        return self.root @ self.root.mT

    def distance(self, x: Array) -> Distance:
        """Of (n, d) rows, with NaN for missing values."""
        gap, solved_gap, log_det = self.gaps(x)
        q = np.clip(np.einsum("knd,knd->nk", gap, solved_gap), 0, 1e300)
        cells = np.count_nonzero(~np.isnan(x), axis=1, keepdims=True)
        return Distance(q, log_det, cells)

    def distance_by_column(self, x: Array) -> tuple[Array, Array]:
        """(K, p) each: one row's squared distance, and log |M|, shared among its p known cells.

        With R the correlation matrix, z = R^(−1/2) · (the standardised δ) has the squared length
        δᵀM⁻¹δ. Of all such vectors, it is the nearest to δ, cell by cell (Kessy, Lewin and
        Strimmer's ZCA-cor whitening). So a column that is independent of the others gets its own
        term, duplicates get equal parts, and the columns' order and units do not matter.
        """
        known = np.flatnonzero(~np.isnan(x))
        matrix = self.matrix[:, known[:, None], known]
        scale = np.sqrt(np.diagonal(matrix, axis1=1, axis2=2))
        eigenvalues, axes = np.linalg.eigh(matrix / scale[:, None] / scale[..., None])
        eigenvalues = np.maximum(eigenvalues, FLAT)[..., None]
        standardised = ((x - self.centre)[:, known] / scale)[..., None]
        z = axes @ (axes.mT @ standardised / np.sqrt(eigenvalues))
        log_det = (axes**2 @ np.log(eigenvalues))[..., 0] + 2 * np.log(scale)
        return np.minimum(z[..., 0] ** 2, 1e300), log_det


def _solve_within(matrix: Array, right_sides: Array, is_used: Array) -> tuple[Array, Array]:
    """Solve each row's equations in the columns that it uses, with the other unknowns at 0.

    The results are the (K, n, d) solutions, and the (n, K or 1) log determinants of those parts.
    """
    solution = np.zeros_like(right_sides)
    log_det = np.zeros((len(is_used), len(matrix)))
    for rows, columns in _by_pattern(is_used):
        part = matrix[:, columns[:, :, None], columns[:, None, :]]
        cells = slice(None), rows[:, None, :], columns[:, :, None]
        solution[cells] = np.linalg.solve(part, right_sides[cells])
        log_det[rows] = np.linalg.slogdet(part).logabsdet.T[:, None]
    return solution, log_det


def _by_pattern(is_used: Array) -> Iterator[tuple[Array, Array]]:
    """(p, r) rows and (p, m) columns, for p patterns that r rows each have, with m columns used.

    A pattern's matrix is then factorised once for all its rows, and those of one size together.
    """
    rows = np.flatnonzero(is_used.any(axis=1))
    if not len(rows):
        return
    packed = np.packbits(is_used[rows], axis=1)
    as_bytes = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}")[:, 0]
    _, patterns, n_rows = np.unique(as_bytes, return_inverse=True, return_counts=True)
    order = np.argsort(patterns, kind="stable")
    rows = rows[order]
    shapes = n_rows[patterns[order]] * (is_used.shape[1] + 1) + is_used[rows].sum(axis=1)
    for shape in np.unique(shapes):
        by_pattern = rows[shapes == shape].reshape(-1, shape // (is_used.shape[1] + 1))
        _, columns = np.nonzero(is_used[by_pattern[:, 0]])
        yield by_pattern, columns.reshape(len(by_pattern), -1)
