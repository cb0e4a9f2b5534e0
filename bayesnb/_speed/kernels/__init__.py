"""Compiled loops for large inputs. Each repeats some plain code, and is tested against it.

A kernel that meets anything unusual returns None, and the plain formula takes over, errors
included. Nothing here is imported for a small problem, which would only wait for the compiler.

Indices are often cast to `np.uint64`, which spares numba's check for negative ones.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np

from bayesnb._speed.kernels.cache import cached
from bayesnb._util.arrays import Array, spans

TILE_CELLS = 100_000  # stays in the second-level cache


def kernel(function: Callable[..., Any]) -> Any:
    # "contract" allows fused multiply-adds. Full fastmath would delete the checks for NaN.
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    return cached(compiled)


def row_major(x: Array) -> Iterator[tuple[slice, Array]]:
    """x in pieces whose rows are contiguous. A DataFrame has to be turned, a tile at a time."""
    if x.flags.c_contiguous:
        yield slice(0, len(x)), x
        return
    pieces = spans(len(x), max(TILE_CELLS // x.shape[1], 16))
    tile = np.empty((len(x) // len(pieces) + 1, x.shape[1]), x.dtype)
    for rows in pieces:
        _copy(x[rows], tile)
        yield rows, tile[: rows.stop - rows.start]


@kernel
def _copy(source: Array, target: Array) -> None:
    """Eight columns at a time, which fill one cache line of the target."""
    for first in range(0, source.shape[1], 8):
        for i in range(len(source)):
            for j in range(np.uint64(first), np.uint64(min(first + 8, source.shape[1]))):
                target[i, j] = source[i, j]
