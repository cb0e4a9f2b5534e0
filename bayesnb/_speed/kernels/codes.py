"""Kernels for categorical columns that hold whole numbers.

Each column gets a window of consecutive numbers, so that a value finds its place by subtraction.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from bayesnb._data import Target
from bayesnb._speed.kernels import kernel, row_major
from bayesnb._util.arrays import WORKING_CELLS, Array

WIDEST = 4096
LARGEST = 2**31
FAR = 2**40  # outside every window, and safe to convert
MARGIN = 8  # for rare codes that the first rows lack


def count_codes(x: Array, target: Target) -> list[tuple[tuple[int, ...], Array] | None]:
    """Each column's levels and counts, or None where a value fell outside its window."""
    head = np.nan_to_num(x[:256].astype(np.float64)).clip(-LARGEST, LARGEST)
    low = head.min(axis=0).astype(np.int64) - MARGIN
    widths = head.max(axis=0).astype(np.int64) + MARGIN - low
    widths[widths > WIDEST] = 0
    if widths.sum() * len(target.classes) > 8 * WORKING_CELLS:
        return [None] * x.shape[1]
    starts = np.cumsum(widths) - widths
    counts, strays = np.zeros((len(target.classes), widths.sum())), np.zeros(len(low), np.int64)
    for rows, tile in row_major(x):
        _count(tile, target.codes[rows], target.weights[rows], low, widths, starts, counts, strays)
    seen = np.flatnonzero(counts.any(axis=0))
    levels, counts = (seen + np.repeat(low - starts, widths)[seen]).tolist(), counts[:, seen]
    edges = pairwise([*np.searchsorted(seen, starts).tolist(), len(seen)])
    return [
        None if stray else (tuple(levels[a:b]), counts[:, a:b])
        for stray, (a, b) in zip(strays.tolist(), edges, strict=True)
    ]


@kernel
def _place(value: Any, low: int, width: int) -> Any:
    """A whole number's place in its window, or −1."""
    place = np.int64(min(max(value, -FAR), FAR) if value == value else FAR)
    return place - low if (np.uint64(place - low) < np.uint64(width)) & (place == value) else -1


@kernel
def _count(
    x: Array, y: Array, weights: Array, low: Array, widths: Array, starts: Array,
    counts: Array, strays: Array,
) -> None:  # fmt: skip
    for i in range(len(x)):
        k, weight = np.uint64(y[i]), weights[i]
        for j in range(x.shape[1]):
            place = _place(x[i, j], low[j], widths[j])
            if place >= 0:
                counts[k, np.uint64(starts[j] + place)] += weight
            elif x[i, j] == x[i, j]:
                strays[j] += 1


def windows(levels: Any) -> tuple[Array, ...] | None:
    """Each column's lowest level, width and start, and a lookup from the windows to the levels."""
    if any(isinstance(v, str | float) or abs(v) > LARGEST for own in levels for v in own):
        return None
    low = np.array([min(own) for own in levels], dtype=np.int64)
    widths = np.array([max(own) for own in levels]) + 1 - low
    if widths.max() > WIDEST:
        return None
    starts = np.cumsum(widths) - widths
    slots = np.concatenate(
        [np.add(own, shift) for own, shift in zip(levels, starts - low, strict=True)]
    )
    lookup = np.full(widths.sum(), -1)
    lookup[slots] = np.arange(len(slots))
    return low, widths, starts, lookup


def sum_codes(x: Array, windows: tuple[Array, ...], logs: Array) -> tuple[Array, Array] | None:
    """(n, K) sums of the (L, K) `logs` over each row's levels, and each column's unseen cells."""
    padded = np.pad(logs, ((0, 0), (0, -logs.shape[1] % 3)))
    total, unseen = np.empty((padded.shape[1], len(x))), np.zeros(x.shape[1], np.int64)
    for rows, tile in row_major(x):
        if not _sum(tile, *windows, padded, total, rows.start, unseen):
            return None
    return total[: logs.shape[1]].T, unseen


@kernel
def _sum(
    x: Array, low: Array, widths: Array, starts: Array, lookup: Array, logs: Array,
    total: Array, first: int, unseen: Array,
) -> bool:  # fmt: skip
    found, flat = np.empty(x.shape[1], np.uint64), logs.ravel()
    for i in range(len(x)):
        known = 0
        for j in range(x.shape[1]):
            place = _place(x[i, j], low[j], widths[j])
            level = lookup[np.uint64(starts[j] + place)] if place >= 0 else -1
            if level >= 0:
                found[np.uint64(known)] = level * logs.shape[1]
                known += 1
            elif abs(x[i, j]) == np.inf:
                return False
            else:
                unseen[j] += x[i, j] == x[i, j]
        for k in range(0, logs.shape[1], 3):  # three sums at once, each in a register
            a = b = c = 0.0
            for j in range(known):
                cell = found[j] + np.uint64(k)
                a, b, c = (
                    a + flat[cell],
                    b + flat[cell + np.uint64(1)],
                    c + flat[cell + np.uint64(2)],
                )
            total[k, first + i], total[k + 1, first + i], total[k + 2, first + i] = a, b, c
    return True
