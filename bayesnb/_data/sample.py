"""A bounded sample of rows that may come in many batches. Their order does not change it.

It takes two passes. The first makes a `Census` of identical rows, and the second keeps the rows
that `priority.py` chooses, by a hash of their cells.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from bayesnb._data.fingerprints import (
    as_uniform,
    column_contents,
    column_keys,
    fingerprints,
)
from bayesnb._data.grouping import Grouping, find_grouping
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.priority import priority_sample, ranks_past_quota
from bayesnb._util.arrays import Array, first_of_each


class Pass(Protocol):
    """It calls `work` on every batch of the rows, and merges the results."""

    def __call__[T](self, work: Callable[[LabelledRows], T], merge: Callable[[T, T], T]) -> T: ...


def pass_over(rows: LabelledRows) -> Pass:
    """A pass over rows that are all in memory."""

    def every_row[T](work: Callable[[LabelledRows], T], merge: Callable[[T, T], T]) -> T:
        return work(rows)

    return every_row


class Sample(NamedTuple):
    """Rows in their canonical order, with their grouping."""

    rows: LabelledRows
    grouping: Grouping

    @classmethod
    def of_all(cls, rows: LabelledRows) -> Self:
        rows = rows.canonical
        return cls(rows, find_grouping(rows))

    def subsample(self, max_rows: int, balanced: bool = False) -> Self:
        """See `Grouping.sample`."""
        if len(self.rows) <= max_rows:
            return self
        places, grouping = self.grouping.sample(max_rows, balanced)
        return type(self)(self.rows[places].with_weights(grouping.weights), grouping)


@dataclass(frozen=True, eq=False)
class Census:
    """What a first pass finds. Beyond its first rows, it takes 16 bytes for each row."""

    max_rows: int  # of the sample
    head: LabelledRows  # the first `max_rows` rows
    n_rows: int
    identities: tuple[Array, ...]  # for each batch
    frequencies: tuple[Array, ...]
    column_contents: Array

    @classmethod
    def of(cls, rows: LabelledRows, max_rows: int) -> Self:
        rows = replace(rows, table=rows.table.without_kernels())
        head = rows if len(rows) <= max_rows else rows[np.arange(max_rows)]
        contents = column_contents(rows.table, rows.frequencies)
        return cls(max_rows, head, len(rows), (rows.identities(),), (rows.frequencies,), contents)

    def merge(self, later: Self) -> Self:
        self.head.check_same_kind(later.head)
        room = min(self.max_rows - len(self.head), len(later.head))
        return replace(
            self,
            head=self.head.followed_by(later.head[np.arange(room)]),
            n_rows=self.n_rows + later.n_rows,
            identities=self.identities + later.identities,
            frequencies=self.frequencies + later.frequencies,
            column_contents=self.column_contents + later.column_contents,
        )

    @property
    def has_every_row(self) -> bool:
        return self.n_rows == len(self.head)

    def repeated_rows(self) -> pd.Series:
        """By identity, the total frequency of each row that stands in more than one place."""
        identities = np.concatenate(self.identities)
        identities.sort()
        repeated = pd.Index(np.unique(identities[1:][identities[1:] == identities[:-1]]))
        totals = np.zeros(len(repeated))
        for of_batch, frequencies in zip(self.identities, self.frequencies, strict=True):
            places = repeated.get_indexer(of_batch)
            np.add.at(totals, places[places >= 0], frequencies[places >= 0])
        return pd.Series(totals, repeated)


def take_sample(census: Census, every_row: Pass) -> Sample:
    """A balanced sample: all of each small class, and equally many rows from each large one."""
    keys = column_keys(census.head.table.columns, census.column_contents)
    of_batch = partial(Candidates.of, census.max_rows, keys, census.repeated_rows())
    rows, _, priorities, max_rows = every_row(of_batch, Candidates.merge)
    places, fractions = priority_sample(priorities, rows.frequencies, rows.target.codes, max_rows)

    # Duplicates show only in the rows' full frequencies, so those are thinned last.
    rows = replace(rows[places], positions=np.arange(len(places)))
    rows, grouping = Sample.of_all(rows)
    grouping = grouping.thinned(fractions[rows.positions])
    return Sample(rows.with_weights(grouping.weights), grouping)


class Candidates(NamedTuple):
    """The rows with the least priorities so far. Each has the weight of all that are like it."""

    rows: LabelledRows
    identities: Array
    priorities: Array
    max_rows: int

    @classmethod
    def of(cls, max_rows: int, keys: Array, repeated: pd.Series, rows: LabelledRows) -> Self:
        identities = rows.identities()
        totals = repeated.reindex(identities).to_numpy()
        frequencies = np.where(np.isnan(totals), rows.frequencies, totals)
        weights = rows.target.weights / rows.frequencies * frequencies
        priorities = as_uniform(fingerprints(rows.table, keys) + rows.other_hashes()) / frequencies
        rows = replace(
            rows,
            table=rows.table.without_kernels(),
            target=replace(rows.target, weights=weights),
            frequencies=frequencies,
        )
        return cls(rows, identities, priorities, max_rows).pruned()

    def merge(self, other: Self) -> Self:
        rows = self.rows.followed_by(other.rows)
        identities = np.append(self.identities, other.identities)
        priorities = np.append(self.priorities, other.priorities)
        return type(self)(rows, identities, priorities, self.max_rows).pruned()

    def pruned(self) -> Self:
        """Each row once, and none that could be neither in the sample nor the first left out."""
        places = first_of_each(self.identities)
        labels = self.rows.target.codes[places]
        places = places[ranks_past_quota(self.priorities[places], labels, self.max_rows) <= 0]
        rows = self.rows[places]
        return type(self)(rows, self.identities[places], self.priorities[places], self.max_rows)
