"""How far rows lie from a centre, measured by a covariance, when some of their cells are blank."""

from typing import NamedTuple

import numpy as np

from bayesnb._util.arrays import Array, Values, divide

FLAT = 1e-13  # a correlation matrix with a smaller eigenvalue is singular, but for rounding


class Distance(NamedTuple):
    """All that a Gaussian or a t density needs to know of a row, over the cells that it has."""

    q: Array  # (n, K): (x − centre)ᵀ M⁻¹ (x − centre)
    log_det: Array  # (n, K): log |M|
    cells: Array  # (n, 1)

    def recounted(self, weight: Array, times: Values) -> "Distance":
        """After the row joins `times` more, where the centre is a mean of `weight` rows and M is
        their scatter. M gains an outer product, so no new inverse is needed."""
        shrink = divide(weight, weight + times)
        growth = np.maximum(1 + times * shrink * self.q, FLAT)
        return Distance(shrink**2 * self.q / growth, self.log_det + np.log(growth), self.cells)


class Ellipsoid:
    """A centre (K, d) and a matrix M for each class, (K, d, d), or one for all, (1, d, d)."""

    def __init__(self, centre: Array, matrix: Array) -> None:
        # As correlations, so that the columns' units cannot spoil the arithmetic.
        scale = np.sqrt(np.diagonal(matrix, axis1=1, axis2=2))
        scale = np.where(scale > 0, scale, 1)[..., None]
        values, axes = np.linalg.eigh(matrix / scale / scale.mT)
        self.centre, self.flat = centre, values[:, 0] < FLAT
        lengths = np.sqrt(np.maximum(values, FLAT))[:, None]
        self.root, inverse = scale * axes * lengths, axes / lengths / scale
        self.precision = inverse @ inverse.mT
        self.log_det = 2 * (np.log(lengths).sum(axis=(1, 2)) + np.log(scale).sum(axis=(1, 2)))

    def gaps(self, x: Array) -> tuple[Array, Array, Array]:
        """δ = x − centre and M⁻¹δ, each (K, n, d); and log |M| over the cells present, (n, K or 1).

        A blank is set to its mean given the other cells, which leaves δᵀM⁻¹δ as the marginal's.
        """
        blank = np.isnan(x)
        gap = np.where(blank, 0, x - self.centre[:, None])
        pulled, log_det = gap @ self.precision, np.tile(self.log_det, (len(x), 1))
        blanks = blank.sum(axis=1)
        for count in np.unique(blanks[blanks > 0]):  # rows with equally many are solved together
            row = np.flatnonzero(blanks == count)[:, None]
            at = np.nonzero(blank[row[:, 0]])[1].reshape(-1, count)
            corner = self.precision[:, at[:, :, None], at[:, None, :]]
            gap[:, row, at] = -np.linalg.solve(corner, pulled[:, row, at][..., None])[..., 0]
            log_det[row[:, 0]] += np.linalg.slogdet(corner)[1].T
        log_det[blank.all(axis=1)] = 0
        return gap, gap @ self.precision if blanks.any() else pulled, log_det

    def distance(self, x: Array) -> Distance:
        gap, pulled, log_det = self.gaps(x)
        q = np.clip(np.einsum("knd,knd->nk", gap, pulled), 0, 1e300)
        return Distance(q, log_det, np.count_nonzero(~np.isnan(x), axis=1, keepdims=True))
