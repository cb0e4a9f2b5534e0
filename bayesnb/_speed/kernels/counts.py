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
MOST_STEPS = 1000  # that a factor may lie above its a
STIRLING_FROM = 1000  # from here, the series' next term is below 3e-12


def _arrays(x: Any) -> tuple[Array, Array, Array]:
    data = x.data.view(np.uint8) if x.dtype == bool else x.data
    return x.indptr, x.indices, data


def count_terms(x: Any, target: Target) -> Array | None:
    """(K, L): the weighted sum of each class's rows."""
    counts = np.zeros((len(target.classes), x.shape[1]))
    return counts if _count(*_arrays(x), target.codes, target.weights, counts) else None


@kernel
def _count(
    indptr: Array, indices: Array, data: Array, y: Array, weights: Array, counts: Array
) -> bool:
    """False if a cell is negative or too large. A blank, which is NaN, is passed over."""
    for i in range(len(y)):
        of_class = counts[y[i]]
        weight = weights[i]
        for cell in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            value = data[cell]
            if 0 <= value <= MAGNITUDE:
                of_class[np.uint64(indices[cell])] += weight * value
            elif value == value:
                return False
    return True


def log_predictive(x: Any, a: Array) -> Array | None:
    """(n, K): the Dirichlet-multinomial, from the (L, K) concentrations."""
    total = np.zeros((x.shape[0], a.shape[1]))
    lengths = np.zeros(x.shape[0])
    # So many factors can be multiplied within a float's range, which ends near e to the ±700.
    widest_log = max(-np.log(a.min()), np.log(a.max() + MOST_STEPS + MOST_FACTORS))
    capacity = int(690 / widest_log)
    if capacity < 1 or not _sum_log_rising(*_arrays(x), a, capacity, total, lengths):
        return None
    distinct, which = np.unique(lengths, return_inverse=True)
    return total - log_rising(a.sum(axis=0), distinct[:, None])[which]


@kernel
def _sum_log_rising(
    indptr: Array, indices: Array, data: Array, a: Array, capacity: int,
    total: Array, lengths: Array,
) -> bool:  # fmt: skip
    """Γ(a + x)/Γ(a) is a(a + 1)…(a + x − 1), so one logarithm can serve many words."""
    product = np.ones(a.shape[1])
    count_so_far = np.zeros(len(a))  # in this row, which may store a word twice
    # The factors a[word] + step that wait to be multiplied.
    words = np.empty(capacity, np.uint64)
    steps = np.empty(capacity)
    for i in range(len(lengths)):
        row_total = total[i]
        n_waiting = 0
        length = 0.0
        stored = range(np.uint64(indptr[i]), np.uint64(indptr[i + 1]))
        for cell in stored:
            word = np.uint64(indices[cell])
            count = np.float64(data[cell])
            if count != count:  # a blank
                continue
            if not 0 <= count <= MAGNITUDE:
                return False
            before = count_so_far[word]
            count_so_far[word] = before + count
            length += count
            if count > MOST_FACTORS or before > MOST_STEPS or count != int(count):
                for k in range(len(row_total)):
                    row_total[k] += _log_rising(a[word, k] + before, count)
                continue
            for step in range(int(count)):
                words[np.uint64(n_waiting)] = word
                steps[np.uint64(n_waiting)] = before + step
                n_waiting += 1
                if n_waiting == capacity:
                    _add_log_product(a, words, steps, n_waiting, product, row_total)
                    n_waiting = 0
        _add_log_product(a, words, steps, n_waiting, product, row_total)
        lengths[i] = length
        for cell in stored:
            count_so_far[np.uint64(indices[cell])] = 0.0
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
def _add_log_product(
    a: Array, words: Array, steps: Array, n_factors: int, product: Array, total: Array
) -> None:
    """Add the log of the factors' product to the (K,) total. `product` starts and ends at 1."""
    for f in range(0, n_factors - 3, 4):  # four at once, so that their cache misses overlap
        w0, w1, w2, w3 = words[f], words[f + 1], words[f + 2], words[f + 3]
        s0, s1, s2, s3 = steps[f], steps[f + 1], steps[f + 2], steps[f + 3]
        for k in range(len(total)):
            product[k] *= ((a[w0, k] + s0) * (a[w1, k] + s1)) * ((a[w2, k] + s2) * (a[w3, k] + s3))
    for f in range(n_factors - n_factors % 4, n_factors):
        for k in range(len(total)):
            product[k] *= a[words[f], k] + steps[f]
    for k in range(len(total)):
        total[k] += math.log(product[k])
        product[k] = 1.0
