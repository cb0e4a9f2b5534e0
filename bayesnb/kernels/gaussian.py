"""Kernels for Gaussian columns."""

from typing import Any

import numpy as np

from bayesnb import limits
from bayesnb.kernels import kernel
from bayesnb.numerics import Array
from bayesnb.target import Target

TILE = 256  # rows; a tile of 50 columns stays in the second-level cache


def moments(x: Array, target: Target) -> tuple[Array, ...] | None:
    """The fields of `Moments`."""
    n, mean, scatter, low, high = np.zeros((5, len(target.classes), x.shape[1]))
    low += np.inf
    high -= np.inf
    # In class order, each class's rows form one run, which the loops can add up in registers.
    order = np.argsort(target.codes.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(target.codes, minlength=len(n)))
    loop = _moments_by_column if x.strides[0] < x.strides[1] else _moments_by_row
    loop(x, target.codes, order, ends, target.weights, n, mean, scatter, low, high)
    if low.min() < -limits.MAGNITUDE or high.max() > limits.MAGNITUDE:
        return None
    constant = low == high
    return n, np.where(constant, low, mean), np.where(constant, 0, scatter), low, high


@kernel
def _moments_by_row(
    x: Array, y: Array, order: Array, ends: Array, weights: Array,
    n: Array, mean: Array, scatter: Array, low: Array, high: Array,
) -> None:  # fmt: skip
    """Two passes: a rough mean, then the sums about it, which also correct it."""
    for i in range(len(x)):
        k, w, row = y[i], weights[i], x[i]
        n_k, mean_k, low_k, high_k = n[k], mean[k], low[k], high[k]
        for j in range(len(row)):
            v = np.float64(row[j])
            n_k[j] += w if v == v else 0.0
            mean_k[j] += w * v if v == v else 0.0
        for j in range(len(row)):
            v = np.float64(row[j])
            low_k[j] = v if v < low_k[j] else low_k[j]
            high_k[j] = v if v > high_k[j] else high_k[j]
    shift = np.zeros(n.shape)
    for k in range(len(n)):
        for j in range(n.shape[1]):
            mean[k, j] /= max(n[k, j], 1e-300)
    for i in range(len(x)):
        k, w, row = y[i], weights[i], x[i]
        mean_k, shift_k, scatter_k = mean[k], shift[k], scatter[k]
        for j in range(len(row)):
            gap = row[j] - mean_k[j]
            gap = gap if gap == gap else 0.0
            shift_k[j] += w * gap
            scatter_k[j] += w * gap * gap
    for k in range(len(n)):
        for j in range(n.shape[1]):
            step = shift[k, j] / max(n[k, j], 1e-300)
            mean[k, j] += step
            scatter[k, j] = max(scatter[k, j] - step * shift[k, j], 0.0)


@kernel
def _moments_by_column(
    x: Array, y: Array, order: Array, ends: Array, weights: Array,
    n: Array, mean: Array, scatter: Array, low: Array, high: Array,
) -> None:  # fmt: skip
    """For column-major input: gather each class's rows, eight columns at a time."""
    tile = np.zeros((len(x), 8))
    classes, sorted_weights = y[order], weights[order]
    for first in range(0, x.shape[1], 8):
        width = min(8, x.shape[1] - first)
        for i in range(len(x)):
            for j in range(width):
                tile[i, j] = x[i, first + j]
        fields = np.zeros((5, len(n), 8))
        fields[3], fields[4] = np.inf, -np.inf
        _moments_by_row(
            tile, y, order, ends, weights, fields[0], fields[1], fields[2], fields[3], fields[4]
        )
        for k in range(len(n)):
            for j in range(width):
                n[k, first + j] = fields[0, k, j]
                mean[k, first + j] = fields[1, k, j]
                scatter[k, first + j] = fields[2, k, j]
                low[k, first + j] = fields[3, k, j]
                high[k, first + j] = fields[4, k, j]


def sum_log_density(x: Array, curve: Any) -> Array | None:
    """(n, K): a `Curve`'s log density, summed over the cells that are not blank."""
    total = np.zeros((len(curve.centre), len(x)))
    # With this much room, r² cannot overflow.
    room = min(limits.MAGNITUDE, 1e140 / curve.scale.max())
    if np.abs(curve.centre).max() > room:
        return None
    arrays = (np.ascontiguousarray(each) for each in curve[:4])
    return total.T if _sum_log_density(x, *arrays, curve.student, room, total) else None


@kernel
def _log1p(t: float) -> float:
    """log(1 + t) for t ≥ 0, to the last digit or two. Unlike the library's, it vectorises.

    Write 1 + t as 2ᵉ·m with m near 1. Then log m = 2·atanh(s) with s = (m − 1)/(m + 1).
    """
    bits = np.float64(1.0 + t).view(np.int64)
    e = (bits - 0x3FE6A09E667F3BCD) >> 52  # the bits of √½
    m = np.int64(bits - (e << 52)).view(np.float64)
    f = t if e == 0 else m - 1.0
    s = f / (2.0 + f)
    z = s * s
    z2 = z * z
    odd = 2 / 3 + z2 * (2 / 7 + z2 * (2 / 11 + z2 * (2 / 15 + z2 * (2 / 19))))
    even = 2.0 + z2 * (2 / 5 + z2 * (2 / 9 + z2 * (2 / 13 + z2 * (2 / 17))))
    return np.int32(e) * 0.6931471805599453 + s * (even + z * odd)


@kernel
def _sum_log_density(
    x: Array, centre: Array, scale: Array, power: Array, constant: Array,
    student: bool, room: float, total: Array,
) -> bool:  # fmt: skip
    column = np.empty(TILE)
    for start in range(0, len(x), TILE):
        rows = min(TILE, len(x) - start)
        for j in range(x.shape[1]):
            outside = False
            for i in range(rows):
                column[i] = x[start + i, j]
            for i in range(rows):
                outside |= abs(column[i]) > room
            if outside:
                return False
            for k in range(len(centre)):
                out = total[k, start : start + rows]
                m, s, p, c = centre[k, j], scale[k, j], power[k, j], constant[k, j]
                for i in range(rows):
                    r = (column[i] - m) * s
                    term = c - p * (_log1p(r * r) if student else r * r)
                    out[i] += term if r == r else 0.0
    return True
