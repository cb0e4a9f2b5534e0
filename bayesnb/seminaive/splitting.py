"""Split many leaves at once, each by the best of some random cuts.

The arithmetic is in whole numbers, so that no result depends on the order of a sum.
"""

from typing import NamedTuple, Self

import numpy as np

from bayesnb._util.arrays import Array, divide, starts_of

NO_SPLIT = -1  # as an input, where every candidate is constant in the leaf


class GrowingRows(NamedTuple):
    """The rows that grow the trees. `rows` and `weights` list those of each tree in turn.

    A leaf is a stretch of that list, in order of class. A split rearranges the stretch in place.
    """

    ranks: Array  # (inputs, n)
    is_binary: Array  # (inputs,): whether it has only two values
    labels: Array  # (n,)
    rows: Array
    weights: Array


class Splits(NamedTuple):
    """One for each leaf. Where `inputs` is `NO_SPLIT`, the rest means nothing."""

    inputs: Array
    cuts: Array  # the greatest rank that goes left
    middles: Array  # where the right child's stretch starts
    weights: Array  # (leaves, 2), of the left and the right child
    impurities: Array  # (leaves, 2): Gini's impurity, times the weight

    @classmethod
    def join(cls, pieces: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))


def split_leaves(
    growing: GrowingRows, bounds: Array, candidates: Array, uniforms: Array, max_features: int
) -> Splits:
    """Cut each leaf's candidate inputs at random, and keep the cut with the least impurity.

    Each leaf's stretch of `growing` is rearranged, so that its left child's rows come first.

    Parameters
    ----------
    bounds
        (leaves, 2): where each leaf's stretch starts and stops.
    candidates, uniforms
        (leaves, m): inputs, and how far each is cut along its range in the leaf.
    max_features
        Only so many candidates compete: the first that are not constant in the leaf.
    """
    # Lay the leaves' rows end to end. `reduceat(…, firsts)` then reduces each leaf's rows.
    starts, stops = bounds.T
    leaves = np.arange(len(bounds))
    sizes = stops - starts
    firsts = starts_of(sizes)
    leaf_of_row = np.repeat(leaves, sizes)
    places = np.arange(sizes.sum()) + (starts - firsts)[leaf_of_row]
    rows = growing.rows[places]
    weights = growing.weights[places].astype(np.int64)

    # Cut every candidate.
    ranks = growing.ranks[np.repeat(candidates, sizes, axis=0), rows[:, None]]  # (rows, m)
    lows = np.minimum.reduceat(ranks, firsts)
    ranges = np.maximum.reduceat(ranks, firsts) - lows
    cuts = lows + (uniforms * ranges).astype(ranks.dtype)
    goes_left = ranks <= np.repeat(cuts, sizes, axis=0)

    # Score the cuts. A run is the rows of one class in one leaf, and gives that class's weight.
    starts_run = np.diff(growing.labels[rows], prepend=-1) != 0
    starts_run[firsts] = True
    runs = np.flatnonzero(starts_run)
    on_left = np.add.reduceat(goes_left * weights[:, None], runs)
    on_right = np.add.reduceat(weights, runs)[:, None] - on_left
    by_run = np.stack([on_left, on_right], axis=2)  # (runs, m, 2)
    first_runs = np.searchsorted(runs, firsts)
    totals = np.add.reduceat(by_run, first_runs)
    impurities = divide(totals**2 - np.add.reduceat(by_run**2, first_runs), totals)

    varies = ranges > 0
    competes = varies & (np.cumsum(varies, axis=1) <= max_features)
    best = np.where(competes, impurities.sum(axis=2), np.inf).argmin(axis=1)

    # Divide each leaf by its best cut.
    goes_right = ~goes_left[np.arange(len(rows)), best[leaf_of_row]]
    order = np.argsort(2 * leaf_of_row + goes_right, kind="stable")
    growing.rows[places] = rows[order]
    growing.weights[places] = weights[order]
    return Splits(
        np.where(varies[leaves, best], candidates[leaves, best], NO_SPLIT),
        cuts[leaves, best],
        stops - np.add.reduceat(goes_right, firsts),
        totals[leaves, best],
        impurities[leaves, best],
    )
