"""Kernels for categorical columns that hold whole numbers.

Each column gets a window of consecutive numbers, so that a value finds its place by subtraction.
"""

from typing import Any

import numpy as np

from bayesnb.kernels import kernel
from bayesnb.numerics import WORKING_CELLS, Array
from bayesnb.target import Target

WIDEST = 4096
LARGEST = 2**31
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
    _count(x, target.codes, target.weights, low, widths, starts, counts, strays)
    columns: list[Any] = []
    for j, window in enumerate(np.split(counts, starts[1:], axis=1)):
        seen = np.flatnonzero(window.any(axis=0))
        columns.append(None if strays[j] else (tuple((seen + low[j]).tolist()), window[:, seen]))
    return columns


@kernel
def _place(value: Any, low: int, width: int) -> int:
    """A whole number's place in its window, or −1."""
    if low <= value < low + width and int(value) == value:
        return int(value) - low
    return -1


@kernel
def _count(
    x: Array, y: Array, weights: Array, low: Array, widths: Array, starts: Array,
    counts: Array, strays: Array,
) -> None:  # fmt: skip
    for first in range(0, len(x), 128):  # tiles suit both memory orders
        for j in range(x.shape[1]):
            least, width, start = low[j], widths[j], starts[j]
            for i in range(first, min(first + 128, len(x))):
                value = x[np.uint64(i), j]
                place = _place(value, least, width)
                if place >= 0:
                    counts[np.uint64(y[i]), np.uint64(start + place)] += weights[i]
                elif value == value:
                    strays[j] += 1


def sum_codes(x: Array, levels: Any, logs: Array) -> tuple[Array, Array] | None:
    """(n, K) sums of the (L, K) `logs` over each row's levels, and each column's unseen cells."""
    if any(isinstance(v, str | float) or abs(v) > LARGEST for own in levels for v in own):
        return None
    low = np.array([min(own) for own in levels], dtype=np.int64)
    widths = np.array([max(own) for own in levels]) + 1 - low
    if widths.max() > WIDEST:
        return None
    starts = np.cumsum(widths) - widths
    lookup = np.full(widths.sum(), -1)
    slots = [np.array(own) + shift for own, shift in zip(levels, starts - low, strict=True)]
    lookup[np.concatenate(slots)] = np.arange(len(logs))
    total, unseen = np.zeros((logs.shape[1], len(x))), np.zeros(len(low), np.int64)
    padded = np.vstack([logs, np.zeros(logs.shape[1])]).T.copy()  # the last level is no evidence
    return (
        (total.T, unseen) if _sum(x, low, widths, starts, lookup, padded, total, unseen) else None
    )


@kernel
def _sum(
    x: Array, low: Array, widths: Array, starts: Array, lookup: Array, logs: Array,
    total: Array, unseen: Array,
) -> bool:  # fmt: skip
    found = np.empty(256, np.uint32)
    for first in range(0, len(x), 256):
        rows = min(256, len(x) - first)
        for j in range(x.shape[1]):
            least, width, start = low[j], widths[j], starts[j]
            for i in range(rows):
                value = x[np.uint64(first + i), j]
                place = _place(value, least, width)
                level = lookup[np.uint64(start + place)] if place >= 0 else -1
                if level < 0:
                    if abs(value) == np.inf:
                        return False
                    unseen[j] += value == value
                    level = logs.shape[1] - 1
                found[i] = level
            for k in range(len(logs)):
                out, logs_k = total[k, first : first + rows], logs[k]
                for i in range(rows):
                    out[i] += logs_k[found[i]]
    return True
