"""Cross-validation of the whole fit, since a left-out term knows nothing of the fitted weights."""

from collections.abc import Callable

import numpy as np

from bayesnb._util.arrays import Array
from bayesnb.data import Table, Target
from bayesnb.seminaive import copies

FOLDS = 5
MOST_ROWS = 20_000


def deal(target: Target, single: Array) -> tuple[Array, Array, Array]:
    """Deal each class's rows round the folds: row numbers, their folds, and their weights.

    A whole weight is that many repeats, which go round the folds in the same way, unless they are
    copies of a `single` observation.
    """
    rows = np.random.default_rng(0).permutation(len(target.codes))[:MOST_ROWS]
    rows = rows[np.argsort(target.codes[rows], kind="stable")]
    apart = ~single & (target.weights % 1 == 0) & (target.weights < 1e10)
    repeats = np.where(apart, target.weights, 1)[rows]
    ends = np.cumsum(repeats)[:, None] - np.arange(FOLDS)
    shares = np.ceil(ends / FOLDS) - np.ceil((ends - repeats[:, None]) / FOLDS)
    place, fold = np.nonzero(shares)
    weights = shares[place, fold] * (target.weights[rows] / repeats)[place]
    order = np.argsort(rows[place], kind="stable")
    return rows[place][order], fold[order], weights[order]


def cross_validate(
    table: Table, target: Target, fit_and_predict: Callable[[Table, Target, Table], Array]
) -> tuple[Table, Target, Array]:
    """The rows that were scored, and their (n, K) log P(y | x) from fits to the other folds."""
    kept, target, single = copies.gather(table, target)
    rows, fold, weights = deal(target, single)
    if len(rows) < 2:
        raise ValueError("Cross-validation needs at least two rows.")
    table, target = table.rows(kept[rows]), Target(target.classes, target.codes[rows], weights)
    log_proba = np.empty((len(rows), len(target.classes)))
    for test in (fold == each for each in np.unique(fold)):
        log_proba[test] = fit_and_predict(
            table.rows(~test), target[~test], table.rows(test).quiet()
        )
    return table, target, log_proba
