"""Draws of a row's class probabilities, and credible intervals from them.

The draws are of P(y | x, θ) with θ ~ p(θ | D, x): the query row is data too. That posterior is a
mixture over the row's unknown class, so each draw takes three steps:

1. pick a class c from the row's posterior predictive;
2. draw c's parameters, and π, from the posterior updated with (x, c), and the rest as usual;
3. apply Bayes' rule.

Skipping the update is the usual recipe. With 200 columns its 90% intervals cover 15%.
"""

from collections.abc import Callable, Iterator

import numpy as np

from bayesnb._util import limits
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    log_sum_exp,
    resample,
    softmax,
    spans,
    tails,
)
from bayesnb._util.threads import map_chunks, threads_instead_of_blas
from bayesnb.data import Table
from bayesnb.families.block import Encoded
from bayesnb.inference.fit import KEPT_DRAWS, Fit, Stream

CACHED_DRAWS = WORKING_CELLS // 4  # of class probabilities at once, so that they stay in the cache


class ProbabilityDraws:
    """Every row meets the same random numbers, so its batch cannot change its interval."""

    def __init__(self, fit: Fit) -> None:
        self.fit, size = fit, fit.size
        cells = 6 * size * len(fit.classes)  # a row needs about six such arrays
        limits.check_drawn_values(cells, "One row's draws", "Use fewer draws or chains.")
        rng = fit.rng(Stream.INTERVALS)
        # Stratified, so that each class is picked as nearly in proportion as can be.
        self.uniform = (rng.permutation(size) + rng.random(size)) / size
        self.keep, self.condition = fit.keeps_draws, fit.conditioner()

    def visit(self, table: Table, use: Callable[[slice, Array, Array], None]) -> None:
        """Call `use` on a few rows at a time, with their (n, K) predictive and (n, K, S) draws."""
        per_row = len(self.fit.classes) * self.fit.size
        # Few enough rows to stay in the cache, but enough to repay reading the parameters' draws.
        most = max(KEPT_DRAWS // per_row, 1)
        if self.keep:
            most = max(CACHED_DRAWS // per_row, min(most // 4, 32), 1)

        def each_chunk(piece: tuple[slice, Table]) -> None:
            for rows, predictive, draws in self._pieces(piece[1], most):
                start = piece[0].start
                use(slice(start + rows.start, start + rows.stop), predictive, draws)

        pieces = np.clip(len(table) // (8 * most), 8, 64)  # in a chunk, which is encoded at once
        chunks = table.plain().chunks(min(self.fit.chunk_rows, pieces * most))
        with threads_instead_of_blas(self.keep and len(table) > 16 * most) as threads:
            list(map_chunks(each_chunk, chunks if len(table) else (), threads))

    def _pieces(self, table: Table, most: int) -> Iterator[tuple[slice, Array, Array]]:
        logs, _, fixed, by_node = self.fit.joint(table, "predictive")
        predictive = softmax(logs)
        encoded = [block.encode(table.quiet()) for block in self.fit.blocks]
        for rows in spans(len(table), most):
            joint = fixed[rows, :, None]
            for alpha, logs in by_node.items():
                joint = joint + logs[rows][..., alpha.node]
            draws = self._draw([x[rows] for x in encoded], joint)
            if by_node:  # the row is evidence about λ too
                draws = resample(draws, log_sum_exp(joint, axis=1))
            yield rows, predictive[rows], draws

    def _draw(self, encoded: list[Encoded], joint: Array) -> Array:
        upper = np.cumsum(softmax(joint), axis=1)
        upper[:, -1] = np.inf
        picked = self.uniform < upper
        picked[:, 1:] &= self.uniform >= upper[:, :-1]
        plain, updated = self.condition(encoded)
        return softmax(np.where(picked, updated, plain))


def interval(draws: Array, ci_prob: float, ci_kind: str = "eti") -> Array:
    """The lower and upper ends, stacked on axis 0, from draws on the last axis."""
    ordered, last = np.sort(draws, axis=-1), draws.shape[-1] - 1
    if ci_kind == "hdi":
        span = min(int(ci_prob * (last + 1)), last)
        start = (ordered[..., span:] - ordered[..., : last + 1 - span]).argmin(axis=-1)[..., None]
        ends = np.take_along_axis(ordered, start + np.array([0, span]), axis=-1)
    else:  # np.quantile, whose partition is slower than a vectorised sort
        share, below = np.modf(tails(ci_prob) * last)
        low = ordered[..., below.astype(int)]
        ends = low + share * (ordered[..., np.minimum(below + 1, last).astype(int)] - low)
    return np.moveaxis(ends, -1, 0)


def summarise(
    fit: Fit,
    table: Table,
    ci_prob: float,
    ci_kind: str = "eti",
    convert: Callable[[Array], Array] = np.asarray,
) -> Array:
    """(n, 3, ·): the predictive and its interval's ends, after `convert` along the class axis."""
    result = np.empty((len(table), 3, convert(np.ones((1, len(fit.classes)))).shape[1]))

    def store(rows: slice, predictive: Array, draws: Array) -> None:
        result[rows, 0] = convert(predictive)
        result[rows, 1], result[rows, 2] = interval(convert(draws), ci_prob, ci_kind)

    ProbabilityDraws(fit).visit(table, store)
    return result
