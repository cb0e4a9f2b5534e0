"""Kernels for sparse counts. The matrices may be unsorted, and may store a cell twice."""

import math
from typing import Any

import numpy as np

from bayesnb._data import Target
from bayesnb._speed.kernels import kernel
from bayesnb._util import limits
from bayesnb._util.arrays import Array, log_rising

MAGNITUDE = limits.MAGNITUDE
MOST_FACTORS = 16  # past this count, two log-Gammas are cheaper than multiplying
STIRLING_FROM = 1000  # from here, the series' next term is below 3e-12


def _arrays(x: Any) -> tuple[Array, Array, Array]:
    return x.indptr, x.indices, x.data.view(np.uint8) if x.dtype == bool else x.data


def count_terms(x: Any, target: Target) -> Array | None:
    """(K, L): the weighted sum of each class's rows."""
    counts = np.zeros((len(target.classes), x.shape[1]))
    return counts if _count(*_arrays(x), target.codes, target.weights, counts) else None


@kernel
def _count(
    indptr: Array, indices: Array, data: Array, y: Array, weights: Array, counts: Array
) -> bool:
    for i in range(len(y)):
        own, weight = counts[y[i]], weights[i]
        for cell in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            value = data[cell]
            if 0 <= value <= MAGNITUDE:
                own[np.uint64(indices[cell])] += weight * value
            elif value == value:
                return False
    return True


def log_predictive(x: Any, a: Array) -> Array | None:
    """(n, K): the Dirichlet-multinomial, from the (L, K) concentrations."""
    total, lengths = np.zeros((x.shape[0], a.shape[1])), np.zeros(x.shape[0])
    # This many factors, each below a.max() + 1000, can be multiplied within a float's range.
    safe = int(690 / max(-np.log(a.min()), np.log(a.max() + 1000 + MOST_FACTORS)))
    if safe < 1 or not _sum_log_rising(*_arrays(x), a, safe, total, lengths):
        return None
    lengths, row = np.unique(lengths, return_inverse=True)
    return total - log_rising(a.sum(axis=0), lengths[:, None])[row]


@kernel
def _sum_log_rising(
    indptr: Array, indices: Array, data: Array, a: Array, safe: int, total: Array, lengths: Array
) -> bool:
    """Γ(a + x)/Γ(a) is a(a + 1)…(a + x − 1), so one logarithm can serve many words."""
    product, earlier = np.ones(a.shape[1]), np.zeros(len(a))
    # The factors a[word] + step that wait to be multiplied.
    words, steps = np.empty(safe, np.uint64), np.empty(safe)
    for i in range(len(lengths)):
        out, waiting, length = total[i], 0, 0.0
        stored = range(np.uint64(indptr[i]), np.uint64(indptr[i + 1]))
        for cell in stored:
            word, count = np.uint64(indices[cell]), np.float64(data[cell])
            if count != count:
                continue
            if not 0 <= count <= MAGNITUDE:
                return False
            before = earlier[word]
            earlier[word] = before + count
            length += count
            if count > MOST_FACTORS or before > 1000 or count != int(count):
                for k in range(len(out)):
                    out[k] += _log_rising(a[word, k] + before, count)
                continue
            for step in range(int(count)):
                words[np.uint64(waiting)], steps[np.uint64(waiting)] = word, before + step
                waiting += 1
                if waiting == safe:
                    _flush(a, words, steps, waiting, product, out)
                    waiting = 0
        _flush(a, words, steps, waiting, product, out)
        lengths[i] = length
        for cell in stored:
            earlier[np.uint64(indices[cell])] = 0.0
    return True


@kernel
def _log_rising(a: float, x: float) -> float:
    """log Γ(a + x) − log Γ(a).

    For a large a, the two terms share their leading digits, and subtracting would lose the rest.
    Stirling's series lets the shared part cancel on paper.
    """
    if a < STIRLING_FROM:
        return math.lgamma(a + x) - math.lgamma(a)
    return (a - 0.5) * math.log1p(x / a) + x * (math.log(a + x) - 1) - x / (a + x) / (12 * a)


@kernel
def _flush(a: Array, words: Array, steps: Array, count: int, product: Array, out: Array) -> None:
    for f in range(0, count - 3, 4):  # four at once, so that their cache misses overlap
        w0, w1, w2, w3 = words[f], words[f + 1], words[f + 2], words[f + 3]
        s0, s1, s2, s3 = steps[f], steps[f + 1], steps[f + 2], steps[f + 3]
        for k in range(len(out)):
            product[k] *= ((a[w0, k] + s0) * (a[w1, k] + s1)) * ((a[w2, k] + s2) * (a[w3, k] + s3))
    for f in range(count - count % 4, count):
        for k in range(len(out)):
            product[k] *= a[words[f], k] + steps[f]
    for k in range(len(out)):
        out[k] += math.log(product[k])
        product[k] = 1.0
