"""Any column as a few numbered values, and counts of those values in each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesnb._data import Level, Table, Target, cells
from bayesnb._util.arrays import Array, log_rising
from bayesnb._util.tags import saved
from bayesnb.families.family import Sufficient

MISSING = -1  # the code of a cell that is missing, or holds a level that training never saw
MIN_ROWS_IN_A_BIN = 5  # with fewer, its counts are mostly prior
PRIOR_ROWS = 5.0  # what a prior that is centred on a column's overall proportions is worth


@saved("OrderedCuts", "levels cuts")
@dataclass(frozen=True, eq=False)
class OrderedCuts:
    """Bins of neighbouring levels, such as grades. The cuts lie between the levels' ranks."""

    levels: tuple[Level, ...]
    cuts: Array


# The cuts between a number's bins, a column's levels, or bins of ordered levels.
type Coding = Array | tuple[Level, ...] | OrderedCuts


def quantile_cuts(values: Array, weights: Array, n_bins: int) -> Array:
    """Cuts at the quantiles, half way between values. A value that fills a bin gets its own."""
    present = ~np.isnan(values)
    distinct, which = np.unique(values[present], return_inverse=True)
    totals = np.bincount(which, weights[present])
    is_common = totals >= totals.sum() / n_bins * (1 - 1e-9)
    # The other bins go to the other values, however few rows hold them.
    others = np.where(is_common, 0, totals)
    n_other_bins = min(n_bins - is_common.sum(), others.sum() / MIN_ROWS_IN_A_BIN + 1e-9)
    n_other_bins = max(int(n_other_bins), 1 if is_common.any() else n_bins)
    quantiles = others.sum() * (np.arange(1, n_other_bins) / n_other_bins - 1e-9)
    # These are places in `distinct`. Each cut comes after one of them.
    at_quantiles = np.searchsorted(np.cumsum(others), quantiles)
    common = np.flatnonzero(is_common)
    places = np.unique(np.concatenate([at_quantiles, common, common - 1]))
    places = places[(places >= 0) & (places < len(distinct) - 1)]
    return (distinct[places] + distinct[places + 1]) / 2


def is_cut(coding: Coding) -> bool:
    return not isinstance(coding, tuple)


def n_codes(coding: Coding) -> int:
    if isinstance(coding, OrderedCuts):
        return len(coding.cuts) + 1
    return len(coding) + 1 if is_cut(coding) else len(coding)


def level_codes(table: Table, position: int, levels: Sequence[Level]) -> Array:
    """(n,): each cell's place among `levels`, or `MISSING`."""
    places = {level: place for place, level in enumerate(levels)}
    return cells.recode(*table.levels(position), places)


def level_ranks(table: Table, position: int, levels: Sequence[Level]) -> Array:
    """(n,): the same as numbers, with NaN if missing."""
    codes = level_codes(table, position, levels)
    return np.where(codes == MISSING, np.nan, codes)


def encode_columns(table: Table, positions: Array, codings: Sequence[Coding]) -> Array:
    """(n, d): each cell's bin or level, or `MISSING`."""
    is_number = np.array([isinstance(coding, np.ndarray) for coding in codings], dtype=bool)
    numbers = iter(table.numbers(positions[is_number]).T if is_number.any() else ())
    codes = np.empty((len(table), len(codings)), dtype=np.intp, order="F")
    for j, coding in enumerate(codings):
        if isinstance(coding, tuple):
            codes[:, j] = level_codes(table, positions[j], coding)
        elif isinstance(coding, OrderedCuts):
            codes[:, j] = _bins_of(level_ranks(table, positions[j], coding.levels), coding.cuts)
        else:
            codes[:, j] = _bins_of(next(numbers), coding)
    return codes


def _bins_of(numbers: Array, cuts: Array) -> Array:
    return np.where(np.isnan(numbers), MISSING, np.searchsorted(cuts, numbers))


@saved("Tally", "counts")
@dataclass(frozen=True, eq=False)
class Counts(Sufficient):
    """Statistics that are only counts."""

    counts: Array  # (K, places)


def count_places(places: Array, n_places: int, target: Target) -> Array:
    """(K, n_places): how often each class's rows have each place. `places` is (n, m)."""
    width = n_places + 1  # the first of each class's counts takes the missing values
    n_classes = len(target.classes)
    flat_places = target.codes[:, None] * width + places + 1
    weights = np.repeat(target.weights, places.shape[1])
    counts = np.bincount(flat_places.ravel(), weights, n_classes * width)
    return counts.reshape(n_classes, width)[:, 1:].astype(float)


def log_bayes_factors(counts: Array, proportions: Array, starts: Array) -> Array:
    """For each row of `counts` having probabilities of its own, rather than `proportions`.

    Its own probabilities have a Dirichlet prior that is centred on `proportions`. The codes of
    several columns may lie side by side, beginning at `starts`, and each column gets its own
    factor.
    """
    is_observed = counts > 0
    n = counts[is_observed]
    proportion = np.broadcast_to(proportions, counts.shape)[is_observed]
    by_code = np.zeros(counts.shape)
    by_code[is_observed] = log_rising(PRIOR_ROWS * proportion, n) - n * np.log(proportion)
    totals = np.add.reduceat(counts, starts, axis=1)
    return np.add.reduceat(by_code, starts, axis=1) - log_rising(PRIOR_ROWS, totals)


def log_bayes_factor_of_class(codes: Array, size: int, target: Target) -> float:
    """The log Bayes factor for one column's codes differing between the classes."""
    counts = count_places(codes[:, None], size, target)
    smoothed = counts.sum(axis=0) + 1
    return log_bayes_factors(counts, smoothed / smoothed.sum(), np.array([0])).sum()


def look_up(by_place: Array, places: Array) -> Array:
    """(n, K, T): the rows of a (places, K) table, at (n, T) places. `MISSING` gets 0."""
    for_missing = np.zeros((1, by_place.shape[1]))  # `MISSING` is −1, which picks the last row
    return np.vstack([by_place, for_missing]).take(places, axis=0).mT
