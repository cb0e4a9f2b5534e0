"""Array routines that several families need."""

import hashlib
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import betaln, gammaln

type Array = NDArray[Any]
type Values = Array | float  # an array, or one number that stands for a whole one

WORKING_CELLS = 1 << 20  # the size of a temporary array


def log(values: Any) -> Array:
    """The logarithm, where log 0 = −inf is an answer and not an accident."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def divide(top: Any, bottom: Any, otherwise: float = np.nan) -> Array:
    """top / bottom, or `otherwise` where bottom is not positive."""
    defined = np.asarray(bottom) > 0
    return np.where(defined, top / np.where(defined, bottom, 1), otherwise)


def remove(total: Array, part: Any) -> Array:
    """total − part, where a count that is zero but for rounding becomes zero."""
    rest = total - part
    return np.where(rest > 1e-12 * total, rest, 0.0)


def log_rising(a: Any, x: Any) -> Array:
    """log Γ(a + x) − log Γ(a). Going by the Beta function keeps the digits when a is huge."""
    step = np.where(x > 0, x, 1.0)
    return np.where(x > 0, gammaln(step) - betaln(a, step), 0.0)


def log_sum_exp(values: Array, axis: int) -> Array:
    """As SciPy's, with the axis kept, at a fraction of the cost per call."""
    peak = values.max(axis=axis, keepdims=True)
    peak[np.isinf(peak)] = 0
    return log(np.exp(values - peak).sum(axis=axis, keepdims=True)) + peak


def log_add(first: Array, second: Array) -> Array:
    """`np.logaddexp` from vectorised parts, which is several times faster. One must be finite."""
    return np.maximum(first, second) + np.log1p(np.exp(-np.minimum(np.abs(first - second), 700)))


def softmax(log_joint: Array) -> Array:
    """Bayes' rule over axis 1."""
    joint = log_joint - log_joint.max(axis=1, keepdims=True)
    np.exp(joint, out=joint)
    joint /= joint.sum(axis=1, keepdims=True)
    return joint


def log_softmax(log_joint: Array) -> Array:
    shifted = log_joint - log_joint.max(axis=1, keepdims=True)
    return shifted - log_sum_exp(shifted, axis=1)


def overwrite(values: Array, where: Array, others: Array) -> Array:
    """`np.where(where, others, values)` for floats, which reuses and spoils both.

    Choosing the bits needs no branch, so it is three times as fast on a random mask.
    """
    bits, difference = values.view(np.int64), others.view(np.int64)
    difference ^= bits
    difference *= where
    bits ^= difference
    return values


def log_gamma_draws(rng: np.random.Generator, shape: Any, size: tuple[int, ...]) -> Array:
    """Logs of Gamma(shape) draws, which underflow as plain numbers when the shape is small.

    log Gamma(a) = log Gamma(a + 1) + log(U) / a, and −log U is Exponential.
    """
    boosted = np.log(rng.standard_gamma(shape + 1.0, size))
    with np.errstate(divide="ignore"):
        return boosted - rng.standard_exponential(size) / shape


def row_generator(seed: int, *row: Array) -> np.random.Generator:
    """Random numbers fixed by a row's content, so that its batch cannot change them."""
    content = b"".join((part + 0.0).astype("<f8").tobytes() for part in row)
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(content).digest()[:16])])


def average_draws(log_values: Array) -> tuple[Array, Array]:
    """The log of the mean over the last axis, and that mean's effective sample size."""
    peak = log_values.max(axis=-1, keepdims=True)
    values = np.exp(log_values - peak)
    total = values.sum(axis=-1)
    effective = total**2 / np.einsum("...s,...s->...", values, values)
    return np.log(total / values.shape[-1]) + peak[..., 0], effective


def resample(values: Array, log_weights: Array) -> Array:
    """Systematic resampling along the last axis: each draw repeats in step with its weight."""
    share = np.cumsum(np.exp(log_weights - log_weights.max(axis=-1, keepdims=True)), axis=-1)
    reached = np.rint(share / share[..., -1:] * values.shape[-1]).astype(np.intp)
    repeats = np.broadcast_to(np.diff(reached, axis=-1, prepend=0), values.shape)
    return np.repeat(values.ravel(), repeats.ravel()).reshape(values.shape)


def row_sums(x: sparse.csr_array, values: Array) -> Array:
    """Add up, row by row, `values` given for each stored cell of x."""
    cell = np.arange(x.nnz)
    return sparse.csr_array((np.ones(x.nnz), cell, x.indptr), shape=(x.shape[0], x.nnz)) @ values


def spans(length: int, most: int) -> list[slice]:
    """Cut range(length) into near-equal slices of at most `most`, and at least one item."""
    count = max(1, -(-length // max(most, 1)))
    edges = [length * i // count for i in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def by_rows(function: Callable[[Any], Array], x: Any, cells_per_row: int) -> Array:
    """Apply `function` to a few rows at a time, to bound its temporary arrays."""
    if x.shape[0] * cells_per_row <= WORKING_CELLS:
        return function(x)
    pieces = spans(x.shape[0], WORKING_CELLS // cells_per_row)
    return np.concatenate([function(x[rows]) for rows in pieces])
