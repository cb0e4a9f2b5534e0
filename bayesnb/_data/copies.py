"""Tell copies of one observation from rows that are alike by chance.

Repeating, oversampling and whole weights all make copies. If one copy were held out, the others
would give its label away. Rows of a few levels are also alike, but by chance, and each is evidence.

Rows with the same cells and label form a *set*. There are three signs of copying:

1. The sizes of a class's sets all have a common factor.
2. Even a class's least likely rows are repeated, far more than chance would repeat them.
3. One row is repeated, although chance would hardly ever meet it again.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data.table import Table
from bayesnb._data.words import are_sentences
from bayesnb._util.arrays import Array, divide, log, subtract_counts

LEAST_SETS = 10  # a class with fewer different rows cannot show the first two signs
EXCESS = 1.75  # for the second sign: how many times larger than chance its sets must be
CHANCE = 0.1  # for the third: the most that chance would give, for each repeat seen
LARGEST_COUNT = 2**53  # past this, every float is a whole number


class Sets(NamedTuple):
    """One entry for each set of rows with the same cells and label."""

    table: Table  # one of its rows
    labels: Array
    cells: Array  # a number that it shares with any sets that differ from it only in their label
    sizes: Array  # how many rows it has, counting a whole weight as that many


def repeats_of(weights: Array) -> Array:
    """A whole weight stands for that many rows, and any other weight for one."""
    is_count = (weights % 1 == 0) & (weights < LARGEST_COUNT)
    return np.where(is_count, weights, 1.0)


def count_observations(sets: Sets) -> Array:
    """For each set, how many separate observations its rows are."""
    if sets.sizes.max() == 1:
        return sets.sizes
    sets = sets._replace(sizes=sets.sizes / _common_factors(sets))  # the first sign
    from_columns = _expected_from_columns(sets.table, sets.sizes)
    expected = np.maximum(from_columns, _expected_from_other_classes(sets))
    observations = sets.sizes.copy()
    for members in _large_classes(sets.labels):  # the second sign
        rarest = members[np.argsort(from_columns[members], kind="stable")]
        rarest = rarest[: max(len(members) // 4, LEAST_SETS)]
        if np.median(sets.sizes[rarest] / np.maximum(expected[rarest], 1)) >= EXCESS:
            copies_each = np.median(sets.sizes[rarest])
            class_share = sets.sizes[members].sum() / sets.sizes.sum()
            by_chance = np.minimum(class_share * expected[members], sets.sizes[members])
            observations[members] = np.maximum(np.rint(by_chance / copies_each), 1)
    no_coincidence = expected < np.minimum(CHANCE * (sets.sizes - 1), 1)  # the third sign
    return np.where(no_coincidence, 1.0, observations)


def _large_classes(labels: Array) -> list[Array]:
    """The places of each class's sets, for the classes that have enough."""
    members = pd.Series(labels).groupby(labels).indices.values()
    return [places for places in members if len(places) >= LEAST_SETS]


def _common_factors(sets: Sets) -> Array:
    factors = np.ones(len(sets.sizes))
    for members in _large_classes(sets.labels):
        factors[members] = np.gcd.reduce(np.minimum(sets.sizes[members], LARGEST_COUNT).astype(int))
    return factors


def _expected_from_other_classes(sets: Sets) -> Array:
    """How many rows would have these cells, if they are as common here as in the other classes.

    Copies always share their label, so rows that are alike across classes measure chance, however
    much the columns depend on each other.
    """
    total = sets.sizes.sum()
    alike = np.bincount(sets.cells, sets.sizes)[sets.cells] - sets.sizes
    others = total - np.bincount(sets.labels, sets.sizes)[sets.labels]
    return total * divide(alike, others, 0)


def _expected_from_columns(table: Table, sizes: Array) -> Array:
    """How many rows would have these cells, if each cell were drawn from the other rows' column."""
    total = sizes.sum()
    if table.sparse:
        return total * np.exp(_log_chance_of_stored_cells(table, sizes))
    log_chance = np.zeros(len(table))
    seen_patterns = set()
    for position in range(len(table.columns)):
        codes, values = pd.factorize(table.values(position), use_na_sentinel=False)
        pattern = hash(codes.tobytes())
        if pattern in seen_patterns:  # a column that repeats another makes no row rarer
            continue
        seen_patterns.add(pattern)
        share_of_others = subtract_counts(np.bincount(codes, sizes)[codes], sizes) / total
        # A level can turn up again even if no other row has it. A sentence cannot, and nor can a
        # measurement, unless it is the only column and so may be a dose with many rows at each.
        is_unique = holds_sentences(values) or (len(table.columns) > 1 and _holds_fractions(values))
        least_share = 0 if is_unique else 1 / len(values)
        log_chance += log(np.maximum(share_of_others, least_share))
        if total * np.exp(log_chance.max()) < CHANCE:
            break
    return total * np.exp(log_chance)


def _log_chance_of_stored_cells(table: Table, sizes: Array) -> Array:
    is_stored = sparse.csr_array(table.data != 0)
    row, column = is_stored.tocoo().coords
    others = subtract_counts((sizes @ is_stored)[column], sizes[row])
    share = np.maximum(others / sizes.sum(), 1 / len(table.columns))
    return np.bincount(row, np.log(share), len(table))


def _is_fraction(value: object) -> bool:
    return isinstance(value, float | np.floating) and bool(value % 1 > 0)


def _holds_fractions(distinct_values: Array) -> bool:
    fractions = [value for value in distinct_values[:100] if _is_fraction(value)]
    return len(fractions) >= LEAST_SETS


def holds_sentences(distinct_values: Array) -> bool:
    """Whether a column is free text, going by the first of its different values."""
    texts = [value for value in distinct_values[:100] if isinstance(value, str)]
    return len(texts) >= LEAST_SETS and are_sentences(texts, np.ones(len(texts)))
