"""Credible intervals, from draws of each row's class probabilities."""

from collections.abc import Callable

import numpy as np

from bayesnb._data import Table
from bayesnb._util import limits
from bayesnb._util.arrays import KEPT_DRAWS, WORKING_CELLS, Array, equal_tails
from bayesnb._util.threads import map_chunks, threads_instead_of_blas
from bayesnb.model.base import Model


def visit_draws(fit: Model, table: Table, use: Callable[[Array, Array, Array], None]) -> None:
    """Call `use` on a few rows at a time, with their (n, K) predictive and (n, K, S) draws."""
    per_row = len(fit.classes) * fit.n_draws
    limits.check_drawn_values(6 * per_row, "One row's working", "Use fewer draws or chains.")
    # Few enough rows to stay in the cache, but enough to repay reading the parameters' draws.
    sample, most = fit.sampler(), max(KEPT_DRAWS // per_row, 1)
    if fit.keeps_draws:
        most = max(WORKING_CELLS // 4 // per_row, min(most // 4, 32), 1)

    def each_chunk(piece: tuple[slice, Table]) -> None:
        numbers = np.arange(piece[0].start, piece[0].stop)
        for rows, predictive, draws in sample(piece[1], most):
            use(numbers[rows], predictive, draws)

    pieces = np.clip(len(table) // (8 * most), 8, 64)  # in a chunk, which is encoded at once
    chunks = table.without_kernels().chunks(min(fit.chunk_rows, pieces * most))
    with threads_instead_of_blas(len(table) > 16 * most) as threads:
        list(map_chunks(each_chunk, chunks if len(table) else (), threads))


def interval(draws: Array, ci_prob: float, ci_kind: str = "eti") -> Array:
    """The lower and upper ends, stacked on axis 0, from draws on the last axis."""
    ordered, last = np.sort(draws, axis=-1), draws.shape[-1] - 1
    if ci_kind == "hdi":
        span = min(int(ci_prob * (last + 1)), last)
        start = (ordered[..., span:] - ordered[..., : last + 1 - span]).argmin(axis=-1)[..., None]
        ends = np.take_along_axis(ordered, start + np.array([0, span]), axis=-1)
    else:  # np.quantile, whose partition is slower than a vectorised sort
        share, below = np.modf(equal_tails(ci_prob) * last)
        low = ordered[..., below.astype(int)]
        ends = low + share * (ordered[..., np.minimum(below + 1, last).astype(int)] - low)
    return np.moveaxis(ends, -1, 0)


def summarise(
    fit: Model,
    table: Table,
    ci_prob: float,
    ci_kind: str = "eti",
    convert: Callable[[Array], Array] = np.asarray,
) -> Array:
    """(n, 3, ·): the predictive and its interval's ends, after `convert` along the class axis."""
    result = np.empty((len(table), 3, convert(np.ones((1, len(fit.classes)))).shape[1]))

    def store(rows: Array, predictive: Array, draws: Array) -> None:
        result[rows, 0] = convert(predictive)
        result[rows, 1], result[rows, 2] = interval(convert(draws), ci_prob, ci_kind)

    visit_draws(fit, table, store)
    return result
