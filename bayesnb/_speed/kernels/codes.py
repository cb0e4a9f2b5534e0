"""Kernels for categorical columns that hold whole numbers.

Each column gets a window of consecutive numbers, so that a value finds its place by subtraction.
"""

from itertools import chain, pairwise
from typing import Any

import numpy as np

from bayesnb._data import Target
from bayesnb._speed.kernels import kernel, row_major
from bayesnb._util.arrays import WORKING_CELLS, Array, starts_of

WIDEST = 4096  # a wider window would be mostly empty, and overflow the cache
LARGEST = 2**31  # so that the windows' arithmetic cannot overflow
OUTSIDE = 2**40  # outside every window, and safe to convert
MARGIN = 8  # for rare codes that the first rows lack


def count_codes(x: Array, target: Target) -> list[tuple[tuple[int, ...], Array] | None]:
    """Each column's levels and counts, or None where a value fell outside its window."""
    n_classes = len(target.classes)
    low, widths = _guess_windows(x[:256])
    if widths.sum() * n_classes > 8 * WORKING_CELLS:
        return [None] * x.shape[1]
    starts = starts_of(widths)
    counts = np.zeros((n_classes, widths.sum()))
    n_outside = np.zeros(len(low), np.int64)
    for rows, tile in row_major(x):
        y = target.codes[rows]
        _count(tile, y, target.weights[rows], low, widths, starts, counts, n_outside)

    seen = np.flatnonzero(counts.any(axis=0))
    counts = counts[:, seen]
    levels = (seen + np.repeat(low - starts, widths)[seen]).tolist()
    edges = [*np.searchsorted(seen, starts).tolist(), len(seen)]
    return [
        None if outside else (tuple(levels[start:stop]), counts[:, start:stop])
        for outside, (start, stop) in zip(n_outside.tolist(), pairwise(edges), strict=True)
    ]


def _guess_windows(first_rows: Array) -> tuple[Array, Array]:
    """Each column's lowest number and width. One that would be too wide gets a width of 0."""
    values = np.nan_to_num(first_rows.astype(np.float64)).clip(-LARGEST, LARGEST)
    low = values.min(axis=0).astype(np.int64) - MARGIN
    widths = values.max(axis=0).astype(np.int64) + MARGIN - low
    widths[widths > WIDEST] = 0
    return low, widths


@kernel
def _place(value: Any, low: int, width: int) -> Any:
    """A whole number's place in its window, or −1. Only NaN differs from itself."""
    whole = np.int64(min(max(value, -OUTSIDE), OUTSIDE) if value == value else OUTSIDE)
    # Without its sign, a place below the window is a huge one, so one comparison tests both ends.
    is_inside = np.uint64(whole - low) < np.uint64(width)
    return whole - low if is_inside & (whole == value) else -1


@kernel
def _count(
    x: Array, y: Array, weights: Array, low: Array, widths: Array, starts: Array,
    counts: Array, n_outside: Array,
) -> None:  # fmt: skip
    for i in range(len(x)):
        k = np.uint64(y[i])
        weight = weights[i]
        for j in range(x.shape[1]):
            place = _place(x[i, j], low[j], widths[j])
            if place >= 0:
                counts[k, np.uint64(starts[j] + place)] += weight
            elif x[i, j] == x[i, j]:
                n_outside[j] += 1


def windows(levels: Any) -> tuple[Array, ...] | None:
    """Each column's lowest level, width and start, and a lookup from the windows to the levels."""
    every_level = chain.from_iterable(levels)
    if any(isinstance(level, str | float) or abs(level) > LARGEST for level in every_level):
        return None
    low = np.array([min(of_column) for of_column in levels], dtype=np.int64)
    widths = np.array([max(of_column) for of_column in levels]) + 1 - low
    if widths.max() > WIDEST:
        return None
    starts = starts_of(widths)
    shifts = starts - low
    slots = np.concatenate([np.add(of_column, shifts[j]) for j, of_column in enumerate(levels)])
    lookup = np.full(widths.sum(), -1)
    lookup[slots] = np.arange(len(slots))
    return low, widths, starts, lookup


def sum_codes(x: Array, windows: tuple[Array, ...], logs: Array) -> tuple[Array, Array] | None:
    """(n, K) sums of the (L, K) `logs` over each row's levels, and each column's unseen cells."""
    n_classes = logs.shape[1]
    padded = np.pad(logs, ((0, 0), (0, -n_classes % 3)))  # the kernel takes three at a time
    total = np.empty((padded.shape[1], len(x)))
    unseen = np.zeros(x.shape[1], np.int64)
    for rows, tile in row_major(x):
        if not _sum(tile, *windows, padded, total, rows.start, unseen):
            return None
    return total[:n_classes].T, unseen


@kernel
def _sum(
    x: Array, low: Array, widths: Array, starts: Array, lookup: Array, logs: Array,
    total: Array, first_row: int, unseen: Array,
) -> bool:  # fmt: skip
    """False if a cell is infinite."""
    flat_logs = logs.ravel()
    offsets = np.empty(x.shape[1], np.uint64)  # of one row's levels, in `flat_logs`
    for i in range(len(x)):
        n_known = 0
        for j in range(x.shape[1]):
            place = _place(x[i, j], low[j], widths[j])
            level = lookup[np.uint64(starts[j] + place)] if place >= 0 else -1
            if level >= 0:
                offsets[np.uint64(n_known)] = level * logs.shape[1]
                n_known += 1
            elif abs(x[i, j]) == np.inf:
                return False
            elif x[i, j] == x[i, j]:
                unseen[j] += 1
        for k in range(0, logs.shape[1], 3):  # three sums at once, each in a register
            first = second = third = 0.0
            for j in range(n_known):
                cell = offsets[j] + np.uint64(k)
                first += flat_logs[cell]
                second += flat_logs[cell + np.uint64(1)]
                third += flat_logs[cell + np.uint64(2)]
            total[k, first_row + i] = first
            total[k + 1, first_row + i] = second
            total[k + 2, first_row + i] = third
    return True
