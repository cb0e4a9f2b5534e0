"""A bounded sample of the rows, which is built a piece at a time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bayesnb._data.copies import repeats_of
from bayesnb._data.fingerprints import scramble
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.target import Target, class_places, class_union
from bayesnb._util.arrays import Array


def sampling_keys(positions: Array) -> Array:
    """Numbers that look random. A sample is the rows with the least of them.

    They depend on a row's position alone, so the pieces' samples merge into that of the whole.
    """
    return scramble(positions + 1)


def is_sampled(positions: Array, share: float) -> Array:
    """True for about this share of the rows."""
    return sampling_keys(positions) / 2.0**64 <= share


def choose_at_random(positions: Array, size: int) -> Array:
    """The places, in order, of at most `size` rows."""
    if len(positions) <= size:
        return np.arange(len(positions))
    return np.sort(np.argpartition(sampling_keys(positions), size)[:size])


def choose_evenly(labels: Array, positions: Array, size: int) -> Array:
    """The same, but with all of each small class, and equally many from each large one."""
    if len(labels) <= size:
        return np.arange(len(labels))
    order = np.argsort(sampling_keys(positions))
    rank_in_class = pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy()
    return np.sort(order[np.argsort(rank_in_class, kind="stable")[:size]])


@dataclass(frozen=True)
class RowSample:
    """At most `size` rows, or two for each class if that is more, in the data's order."""

    rows: LabelledRows
    size: int
    is_whole: bool = True  # whether it has every row so far

    @classmethod
    def of(cls, rows: LabelledRows, size: int, is_whole: bool = True) -> Self:
        most = max(size, 2 * len(rows.target.classes))
        rows = replace(rows, table=rows.table.without_kernels())
        if len(rows) <= most:
            return cls(rows, size, is_whole)
        return cls(rows[choose_evenly(rows.target.codes, rows.positions, most)], size, False)

    def merge(self, later: Self) -> Self:
        if len(self.rows) == 0:
            return later
        if len(later.rows) == 0:
            return self
        return self.of(_join(self.rows, later.rows), self.size, self.is_whole and later.is_whole)


def _join(first: LabelledRows, second: LabelledRows) -> LabelledRows:
    if (first.groups is None, first.independent) != (second.groups is None, second.independent):
        raise ValueError("Some batches have groups and others do not. Give them alike to all.")
    classes = class_union(first.target.classes, second.target.classes)
    codes = [
        class_places(rows.target.classes, classes)[rows.target.codes] for rows in (first, second)
    ]
    weights = np.append(first.target.weights, second.target.weights)
    groups = None
    if first.groups is not None and second.groups is not None:
        groups = np.append(first.groups, second.groups)
    return LabelledRows(
        first.table.followed_by(second.table),
        Target(classes, np.concatenate(codes), weights),
        np.append(first.positions, second.positions),
        groups,
        first.independent,
    )


def tally_alike(wanted: pd.Index, rows: LabelledRows) -> Array:
    """(2, wanted): the repeats and the weight of the rows that have each of these fingerprints."""
    _, of_cells_and_label = rows.fingerprints()
    places = wanted.get_indexer(of_cells_and_label)
    found = places >= 0
    weights = rows.target.weights[found]
    total_repeats = np.bincount(places[found], repeats_of(weights), minlength=len(wanted))
    total_weights = np.bincount(places[found], weights, minlength=len(wanted))
    return np.array([total_repeats, total_weights], dtype=float)
