"""Kernels for Gaussian columns."""

import numpy as np

from bayesnb._data import Target
from bayesnb._speed.density import DensityCoefficients
from bayesnb._speed.kernels import kernel, row_major
from bayesnb._util import limits
from bayesnb._util.arrays import Array, divide

TILE = 256  # rows; a tile of 50 columns stays in the second-level cache
NEAR = 1 / 16  # up to this r, seven terms of the series for log(1 + r²) give every digit


def moments(x: Array, target: Target) -> tuple[Array, ...] | None:
    """The fields of `Moments`.

    Squares summed about a point near the mean lose nothing to cancellation. The first rows nearly
    always give such a point, so one pass is enough. Otherwise that pass gives a better one.
    """
    shape = (len(target.classes), x.shape[1])
    centre = np.zeros(shape)
    for attempt, rows in enumerate(
        [slice(0, 50 * shape[0]), slice(None), slice(None), slice(None)]
    ):
        n, total, squares, low, high = sums = np.zeros((5, *shape))
        low += np.inf
        high -= np.inf
        labels = target[rows]
        for some, tile in row_major(x[rows]):
            _sums(tile, labels.codes[some], labels.weights[some], centre, *sums)
        if low.min() < -limits.MAGNITUDE or high.max() > limits.MAGNITUDE:
            return None
        step = divide(total, n, 0)
        centre = np.where(low == high, low, centre + step)
        if attempt and np.all((low == high) | (step * total <= squares / 2)):
            return n, centre, np.where(low == high, 0, squares - step * total), low, high
    return None


@kernel
def _sums(
    x: Array, y: Array, weights: Array, centre: Array,
    n: Array, total: Array, squares: Array, low: Array, high: Array,
) -> None:  # fmt: skip
    for i in range(len(x)):
        k, w = np.uint64(y[i]), weights[i]
        for j in range(x.shape[1]):
            value = np.float64(x[i, j])
            gap = value - centre[k, j] if value == value else 0.0
            n[k, j] += w if value == value else 0.0
            total[k, j] += w * gap
            squares[k, j] += w * gap * gap
        for j in range(x.shape[1]):
            value = np.float64(x[i, j])
            low[k, j] = value if value < low[k, j] else low[k, j]
            high[k, j] = value if value > high[k, j] else high[k, j]


def sum_log_density(
    x: Array, density: DensityCoefficients, plausible: tuple[Array, ...]
) -> tuple[Array, Array] | None:
    """(n, K): the log density, summed over the cells that are not blank. Also (d,): which
    columns have a value that is not `Plausible`."""
    total, odd = np.zeros((len(density.centre), len(x))), np.zeros(x.shape[1], bool)
    # With this much room, r² cannot overflow.
    room = min(limits.MAGNITUDE, 1e140 / density.scale.max())
    if np.abs(density.centre).max() > room or np.isnan([density.centre, density.scale]).any():
        return None
    arrays = (np.ascontiguousarray(each) for each in density[:4])
    done = _sum_log_density(x, *arrays, density.student, room, np.stack(plausible, 1), total, odd)
    return (total.T, odd) if done else None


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
def _term(value: float, log_density: float) -> float:
    """Both sides are already worked out, so the choice needs no branch and the loop vectorises."""
    return log_density if value == value else 0.0


@kernel
def _series(t: float) -> float:
    return t * (
        1 - t * (1 / 2 - t * (1 / 3 - t * (1 / 4 - t * (1 / 5 - t * (1 / 6 - t * (1 / 7))))))
    )


@kernel
def _sum_log_density(
    x: Array, centre: Array, scale: Array, power: Array, constant: Array,
    student: bool, room: float, plausible: Array, total: Array, odd: Array,
) -> bool:  # fmt: skip
    column = np.empty(TILE)
    for start in range(0, len(x), TILE):
        rows = min(TILE, len(x) - start)
        for j in range(x.shape[1]):
            least, most, outside, far = -np.inf, np.inf, False, False
            for k in range(len(centre)):
                least = max(least, centre[k, j] - NEAR / scale[k, j])
                most = min(most, centre[k, j] + NEAR / scale[k, j])
            for i in range(rows):
                column[i] = x[np.uint64(start + i), j]
            low, high, tiny, strange = plausible[j, 0], plausible[j, 1], plausible[j, 2], False
            for i in range(rows):
                value = column[i]
                outside |= abs(value) > room
                far |= (value < least) | (value > most)
                strange |= (value < low) | (value > high) | ((value > 0) & (value < tiny))
            odd[j] |= strange
            if outside:
                return False
            for k in range(len(centre)):
                out = total[k, start : start + rows]
                m, s, p, c = centre[k, j], scale[k, j], power[k, j], constant[k, j]
                if not student:
                    for i in range(rows):
                        out[i] += _term(column[i], c - p * ((column[i] - m) * s) ** 2)
                elif far:
                    for i in range(rows):
                        out[i] += _term(column[i], c - p * _log1p(((column[i] - m) * s) ** 2))
                else:  # after thousands of rows, r is small for all but outliers
                    for i in range(rows):
                        out[i] += _term(column[i], c - p * _series(((column[i] - m) * s) ** 2))
    return True
