"""Gaussian columns, in blocks that are turned on their side and stay in the cache.

NumPy pays for each pass of its inner loop, so that loop should run down the rows.
"""

import numpy as np

from bayesnb._data import Target
from bayesnb._speed.density import DensityCoefficients
from bayesnb._util import limits
from bayesnb._util.arrays import Array, spans

BLOCK_CELLS = 50_000
MOST_POWER = 1e5  # 1 + r² loses 10⁻¹⁶, which the power multiplies


def _blocks(x: Array, rows: int) -> list[slice]:
    return spans(rows, max(BLOCK_CELLS // x.shape[1], 256))


def moments(x: Array, target: Target) -> tuple[Array, ...] | None:
    """The fields of `Moments`, if no cell is blank. Sums are taken about a first mean."""
    n_classes, x = len(target.classes), np.ascontiguousarray(x)
    n, centre, total, squares, low, high = np.zeros((6, n_classes, x.shape[1]))
    low += np.inf
    high -= np.inf
    order = np.argsort(target.codes.astype(np.int16), kind="stable")
    for k, own in enumerate(np.split(order, np.cumsum(np.bincount(target.codes))[:-1])):
        for some in _blocks(x, len(own)) if len(own) else ():
            block = np.ascontiguousarray(x.take(own[some], axis=0).T, dtype=np.float64)
            np.minimum(low[k], block.min(axis=1), out=low[k])
            np.maximum(high[k], block.max(axis=1), out=high[k])
            if not max(-low[k].min(), high[k].max()) <= limits.MAGNITUDE:
                return None
            weights = target.weights.take(own[some])
            if not some.start:
                centre[k] = block @ (weights / weights.sum())
            block -= centre[k, :, None]
            n[k] += weights.sum()
            total[k] += block @ weights
            squares[k] += np.square(block, out=block) @ weights
    step, equal = total / np.where(n > 0, n, 1), low == high
    if np.any((step * total > 0.99 * squares) & ~equal):  # the first mean was too far out
        return None
    mean, scatter = np.where(equal, low, centre + step), np.where(equal, 0, squares - step * total)
    return n, mean, scatter, low, high


def sum_log_density(
    x: Array, density: DensityCoefficients, plausible: tuple[Array, ...]
) -> tuple[Array, Array] | None:
    """(n, K): the log density, summed over the columns, if no cell is blank. Also (d,):
    which columns may have a value that is not `Plausible`."""
    total, odd = np.empty((len(density.centre), len(x))), np.zeros(x.shape[1], bool)
    (low, high, tiny), squared = plausible, density.scale**2
    # Under one power, Σ log(1 + r²) is the log of a product.
    shared = (density.power == density.power[:, :1]).all() and density.power.max() < MOST_POWER
    for rows in _blocks(x, len(x)):
        block = np.ascontiguousarray(x[rows].T, dtype=np.float64)
        least, most, work = block.min(axis=1), block.max(axis=1), np.empty_like(block)
        if not max(-least.min(), most.max()) <= limits.MAGNITUDE:
            return None
        odd |= (least < low) | (most > high) | ((least < tiny) & (tiny > 0))
        with np.errstate(over="ignore"):
            for k, out in enumerate(total[:, rows]):
                np.square(np.subtract(block, density.centre[k, :, None], out=work), out=work)
                if not density.student:
                    out[:] = (density.power[k] * squared[k]) @ work
                    continue
                work *= squared[k, :, None]
                if shared:
                    work += 1
                    out[:] = density.power[k, 0] * np.log(work.prod(axis=0))
                else:
                    out[:] = density.power[k] @ np.log1p(work, out=work)
    total = density.constant.sum(axis=1, keepdims=True) - total
    return (total.T, odd) if total.min() > -1e290 else None
