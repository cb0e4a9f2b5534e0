"""Array routines that several families need."""

import hashlib
import math
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

type Array = NDArray[Any]
type Values = Array | float  # an array, or one number that stands for a whole one

WORKING_CELLS = 1 << 20  # the size of a temporary array
KEPT_DRAWS = 8 * WORKING_CELLS  # the most drawn values that are kept between chunks of rows


class Cached:
    """Copies and pickles leave out what `cached_property` has filled in.

    So a subclass overrides such a property with another, and never assigns to its name.
    """

    def __getstate__(self) -> dict[str, object]:
        state = {}
        for name, value in vars(self).items():
            if not isinstance(getattr(type(self), name, None), cached_property):
                state[name] = value
        return state


def log(values: Any) -> Array:
    """The logarithm, where log 0 = −inf is an answer and not an accident."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def divide(top: Any, bottom: Any, otherwise: float = np.nan) -> Array:
    """top / bottom, or `otherwise` where bottom is not positive."""
    defined = np.asarray(bottom) > 0
    return np.where(defined, top / np.where(defined, bottom, 1), otherwise)


def subtract_counts(total: Array, removed: Any) -> Array:
    """total − removed, where a count that is zero but for rounding becomes zero."""
    rest = total - removed
    return np.where(rest > 1e-12 * total, rest, 0.0)


def all_within(values: Array, low: float, high: float) -> bool:
    """Whether all lie from low to high, which NaN does not. It needs no temporary array."""
    if values.size == 0:
        return True
    return bool(low <= values.min() and values.max() <= high)


def to_sparse(dense: Array) -> sparse.csr_array:
    """The cells that are not 0. SciPy's constructor takes several times as long."""
    n, d = dense.shape
    stored = np.flatnonzero(dense != 0)  # places in the flattened array
    values = dense.ravel()[stored]
    columns = np.tile(np.arange(d), n)[stored]
    row_starts = np.searchsorted(stored, np.arange(n + 1) * d)
    x = sparse.csr_array((values, columns, row_starts), shape=(n, d))
    x.has_canonical_format = True
    return x


def count_pairs(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each (row, column) occurs. SciPy's constructor takes several times as long."""
    n_rows, n_columns = shape
    cells, counts = np.unique(rows.astype(np.int64) * n_columns + columns, return_counts=True)
    row_starts = np.searchsorted(cells, np.arange(n_rows + 1) * n_columns)
    index_type = sparse.get_index_dtype(maxval=max(n_columns, len(cells)))
    indices = cells % max(n_columns, 1)
    x = sparse.csr_array((counts, indices.astype(index_type), row_starts.astype(index_type)), shape)
    x.has_canonical_format = True
    return x


def with_values(x: sparse.csr_array, values: Array) -> sparse.csr_array:
    """A matrix with other values in x's stored cells, less any that are 0."""
    has_zeros = not values.all()
    # Removing zeros changes the indices in place, so they must then be a copy of x's.
    other = sparse.csr_array((values, x.indices, x.indptr), shape=x.shape, copy=has_zeros)
    if has_zeros:
        other.eliminate_zeros()
    return other


def log_rising(a: Values, x: Values) -> Array:
    """The log of the rising factorial a (a + 1) … (a + x − 1), which is log Γ(a + x) − log Γ(a).

    For a large a, that subtraction would lose digits. So it then uses the difference of the two
    Stirling series, in which the large parts have been cancelled algebraically.
    """
    with np.errstate(all="ignore"):
        result = special.gammaln(a + x) - special.gammaln(a)
        large = np.greater(a, 1000)
        if np.any(large):
            series = (a - 0.5) * np.log1p(x / a) + x * (np.log(a + x) - 1) - x / (a + x) / (12 * a)
            result = np.where(large, series, result)
    return np.where(np.greater(x, 0), result, 0.0)


def equal_tails(ci_prob: float) -> Array:
    """The two quantiles that end an interval of this probability."""
    return np.array([(1 - ci_prob) / 2, (1 + ci_prob) / 2])


def log_sum_exp(values: Array, axis: int) -> Array:
    """log Σ exp(values), without overflow and with the axis kept. SciPy's costs more per call."""
    peak = values.max(axis=axis, keepdims=True)
    peak[np.isinf(peak)] = 0
    shifted = values - peak
    return log(np.exp(shifted, out=shifted).sum(axis=axis, keepdims=True)) + peak


def log_add(first: Array, second: Array) -> Array:
    """`np.logaddexp` from vectorised parts, which is several times faster. One must be finite."""
    gap = np.minimum(np.abs(first - second), 700)  # past this, exp underflows
    return np.maximum(first, second) + np.log1p(np.exp(-gap))


def softmax(log_joint: Array) -> Array:
    """Bayes' rule, with the classes on axis 1: from log p(y, x) to p(y, x) / Σₖ p(k, x)."""
    # Subtracting the largest changes no ratio, and keeps exp from underflowing in every class.
    joint = log_joint - log_joint.max(axis=1, keepdims=True)
    np.exp(joint, out=joint)
    joint /= joint.sum(axis=1, keepdims=True)
    return joint


def running_totals(proba: Array) -> Array:
    """`np.cumsum` over the classes on axis 1, where NumPy's own is many times slower."""
    totals = proba.copy()
    for k in range(1, proba.shape[1]):
        totals[:, k] += totals[:, k - 1]
    return totals


def log_softmax(log_joint: Array) -> Array:
    """The log of `softmax`, which stays accurate where a probability would underflow."""
    return special.log_softmax(log_joint, axis=1)


def log_gamma_draws(rng: np.random.Generator, shape: Any, size: tuple[int, ...]) -> Array:
    """Logs of Gamma(shape) draws, which underflow as plain numbers when the shape is small.

    log Gamma(a) = log Gamma(a + 1) + log(U) / a, and −log U is Exponential.
    """
    boosted = np.log(rng.standard_gamma(shape + 1.0, size))
    with np.errstate(divide="ignore"):
        return boosted - rng.standard_exponential(size) / shape


def row_generator(seed: int, *row: Array) -> np.random.Generator:
    """Random numbers fixed by a row's content, so that its batch cannot change them."""
    # Adding zero turns −0 into 0, whose bytes differ.
    content = b"".join((values + 0.0).astype("<f8").tobytes() for values in row)
    digest = hashlib.sha256(content).digest()
    return np.random.default_rng([seed, int.from_bytes(digest[:16])])


def average_draws(log_values: Array) -> tuple[Array, Array]:
    """From (…, S) logs of values v: the log of their mean, and its effective sample size.

    That size is (Σ v)² / Σ v². It is S if the values are equal, and 1 if one outweighs the rest.
    """
    peak = log_values.max(axis=-1, keepdims=True)
    values = np.exp(log_values - peak)
    total = values.sum(axis=-1)
    effective = total**2 / np.einsum("...s,...s->...", values, values)
    return np.log(total / values.shape[-1]) + peak[..., 0], effective


def resample(values: Array, log_weights: Array) -> Array:
    """Systematic resampling along the last axis: each draw repeats in step with its weight."""
    n_draws = values.shape[-1]
    cumulative = np.cumsum(np.exp(log_weights - log_weights.max(axis=-1, keepdims=True)), axis=-1)
    repeats_so_far = np.rint(cumulative / cumulative[..., -1:] * n_draws).astype(np.intp)
    repeats = np.broadcast_to(np.diff(repeats_so_far, axis=-1, prepend=0), values.shape)
    return np.repeat(values.ravel(), repeats.ravel()).reshape(values.shape)


def row_sums(x: sparse.csr_array, values: Array, weights: Array | None = None) -> Array:
    """Add up, row by row, `values` given for each stored cell of x, times the cells' `weights`."""
    if weights is None:
        weights = np.ones(x.nnz)
    entries = (weights, np.arange(x.nnz), x.indptr)
    row_has_cell = sparse.csr_array(entries, shape=(x.shape[0], x.nnz))
    return row_has_cell @ values


def starts_of(sizes: Array | list[int]) -> Array:
    """Where each piece starts, if pieces of these sizes are laid end to end."""
    return np.cumsum(sizes) - sizes


def spans(length: int, most: int) -> list[slice]:
    """Cut range(length) into near-equal slices of at most `most` items. There is always one."""
    count = max(math.ceil(length / max(most, 1)), 1)
    edges = [length * i // count for i in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def by_rows(function: Callable[..., Array], cells_per_row: int, x: Array, *others: Any) -> Array:
    """Call `function` on a few rows of x and the `others` at a time, to bound its memory."""
    if x.shape[0] * cells_per_row <= WORKING_CELLS:
        return function(x, *others)
    results = []
    for rows in spans(x.shape[0], WORKING_CELLS // cells_per_row):
        other_rows = [None if other is None else other[rows] for other in others]
        results.append(function(x[rows], *other_rows))
    return np.concatenate(results)


def draw_levels(rng: np.random.Generator, probabilities: Array, draw: Array, y: Array) -> Array:
    """For each i, a level picked with probabilities[draw[i], y[i]]."""
    _, n_classes, n_levels = probabilities.shape
    # Inverse-CDF sampling, in one search: distribution g takes up (g, g + 1] of a single long CDF.
    cumulative = np.cumsum(probabilities, axis=2).reshape(-1, n_levels)
    cumulative = np.minimum(cumulative, 1) + np.arange(len(cumulative))[:, None]
    which = draw * n_classes + y
    found = np.searchsorted(cumulative.ravel(), which + rng.random(len(which)), side="right")
    return np.clip(found - which * n_levels, 0, n_levels - 1)


def first_of_each(codes: Array) -> Array:
    """The place of each code's first occurrence, in rising order."""
    return np.flatnonzero(~pd.Index(codes).duplicated())


def combine_codes(first: Array, second: Array) -> Array:
    """Codes from 0 for the different pairs, in the order of their first occurrence."""
    second, distinct = pd.factorize(second)
    return pd.factorize(first * len(distinct) + second)[0]
