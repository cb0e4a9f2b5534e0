"""The terms' values for the sample's rows, each from statistics that lack the row's group.

A single row and its duplicates are simply subtracted. Groups leave a fold at a time.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Self

import numpy as np
import pandas as pd

from bayesnb._data import Recount, Table
from bayesnb._data.folds import fold_fractions
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import Pass
from bayesnb._util.arrays import Array
from bayesnb._util.threads import map_chunks, threads_instead_of_blas
from bayesnb.evaluation.held_out import collect
from bayesnb.families.statistics import Statistics
from bayesnb.seminaive.all_terms import AllTerms
from bayesnb.seminaive.terms.kind import HeldOutValues, TermKind
from bayesnb.seminaive.terms.sample import TrainingSample

NO_FOLD = -1  # for the groups that the sample lacks, which are never held out


class HeldOutTerms(ABC):
    """`statistics` are those of all the rows, and `terms` are what they give."""

    def __init__(self, sample: TrainingSample, statistics: Statistics) -> None:
        self.sample = sample
        self.statistics = statistics
        self.terms = AllTerms(sample.naive, statistics)
        self.custom_held_out = self._custom_held_out()
        self._kept_rows = pd.Index([], dtype=np.intp)
        self._kept_values = np.empty((0, self.terms.n_classes, len(self.terms)))

    def _custom_held_out(self) -> dict[type[TermKind], HeldOutValues]:
        """For the kinds of term from which a row cannot simply be subtracted."""
        by_kind = {}
        class_count = self.statistics.with_classes(self.sample.naive.classes).class_count
        for kind, _ in self.statistics.layout:
            if held_out_values := kind.held_out_values(self.sample, class_count):
                by_kind[type(kind)] = held_out_values
        return by_kind

    def of_rows(self, rows: Array) -> Array:
        """(n, K, T), for the sample's own rows at these places.

        The first result is kept, since the novelty reference wants many of the weights' rows again.
        So a caller must not change it.
        """
        if self._kept_rows.empty:
            self._kept_rows = pd.Index(rows)
            self._kept_values = self.values(self.sample.table.rows(rows), rows)
            return self._kept_values
        places = self._kept_rows.get_indexer(rows)
        values = self._kept_values[places]
        others = rows[places < 0]
        if len(others):
            values[places < 0] = self.values(self.sample.table.rows(others), others)
        return values

    def values(self, table: Table, rows: Array) -> Array:
        """(n, K, T), for a table whose rows are the sample's at the places `rows`."""
        values = np.empty((len(table), self.terms.n_classes, len(self.terms)))

        def fill(piece: tuple[slice, Table]) -> None:
            span, chunk = piece
            values[span] = self._of_chunk(chunk, rows[span])

        with threads_instead_of_blas(len(table) > self.terms.chunk_rows) as threads:
            list(map_chunks(fill, table.chunks(self.terms.chunk_rows), threads))
        for kind, held_out_values in self.custom_held_out.items():
            values[..., self.terms.are_of(kind)] = held_out_values(table, rows)
        return values

    @abstractmethod
    def _of_chunk(self, table: Table, rows: Array) -> Array: ...

    @abstractmethod
    def without(self, rows: Array) -> Iterator[tuple[AllTerms, Array, Recount | None]]:
        """To hold these rows out: terms, the places in `rows` that they serve, and a recount."""


class LeaveOneOut(HeldOutTerms):
    def _of_chunk(self, table: Table, rows: Array) -> Array:
        return self.terms.values(table, self._leaving(rows), skip=self.custom_held_out)

    def without(self, rows: Array) -> Iterator[tuple[AllTerms, Array, Recount | None]]:
        yield self.terms, np.arange(len(rows)), self._leaving(rows)

    def _leaving(self, rows: Array) -> Recount:
        sample = self.sample
        weights = sample.grouping.observation_weight
        return Recount.leaving(sample.table, sample.rows.target, weights)[rows]


class LeaveLaterRowOut(LeaveOneOut):
    """For rows that were added to a fitted model, and so had no part in choosing its terms."""

    def __init__(self, sample: TrainingSample, statistics: Statistics, earlier: Statistics) -> None:
        self.earlier = AllTerms(sample.naive, earlier)
        super().__init__(sample, statistics)

    def _custom_held_out(self) -> dict[type[TermKind], HeldOutValues]:
        """They keep their earlier counts, which never held these rows."""

        def values(kind: type[TermKind], table: Table, rows: Array) -> Array:
            return self.earlier.values(table)[..., self.earlier.are_of(kind)]

        kinds = [type(kind) for kind, _ in self.statistics.layout]
        custom = [kind for kind in kinds if kind.held_out_values is not TermKind.held_out_values]
        return {kind: partial(values, kind) for kind in custom}


class LeaveFoldOut(HeldOutTerms):
    def __init__(self, sample: TrainingSample, empty: Statistics, every_row: Pass) -> None:
        """`empty` has the kinds of term, but has counted no rows yet."""
        self.folds = fold_fractions(sample.grouping).argmax(axis=1)
        fold_of_group = pd.Series(self.folds).groupby(sample.rows.groups).first()
        count = partial(ByFold.of, fold_of_group, sample.naive.statistics, empty)
        by_fold = every_row(count, ByFold.merge)
        super().__init__(sample, reduce(Statistics.merge, _in_order(by_fold.terms)))
        self.terms_without = {}
        for fold in np.unique(self.folds).tolist():
            naive = sample.naive.refit(_without(by_fold.naive, fold))
            self.terms_without[fold] = AllTerms(naive, _without(by_fold.terms, fold))

    def _of_chunk(self, table: Table, rows: Array) -> Array:
        values = np.empty((len(table), self.terms.n_classes, len(self.terms)))
        for terms, in_fold, _ in self.without(rows):
            values[in_fold] = terms.values(table.rows(in_fold), skip=self.custom_held_out)
        return values

    def without(self, rows: Array) -> Iterator[tuple[AllTerms, Array, Recount | None]]:
        for fold in np.unique(self.folds[rows]).tolist():
            yield self.terms_without[fold], np.flatnonzero(self.folds[rows] == fold), None


@dataclass(frozen=True)
class ByFold:
    """The statistics of each fold. They merge, so a fit without one fold needs no second pass."""

    naive: dict[int, Statistics]
    terms: dict[int, Statistics]

    @classmethod
    def of(
        cls, fold_of_group: pd.Series, naive: Statistics, terms: Statistics, rows: LabelledRows
    ) -> Self:
        """A group leaves wholly, with those of its rows that the sample lacks."""
        folds = fold_of_group.reindex(rows.groups, fill_value=NO_FOLD).to_numpy()
        pieces = {fold: rows[folds == fold] for fold in np.unique(folds).tolist()}
        return cls(
            {fold: collect(naive, piece) for fold, piece in pieces.items()},
            {fold: collect(terms, piece) for fold, piece in pieces.items()},
        )

    def merge(self, other: Self) -> Self:
        naive = _merge_folds(self.naive, other.naive)
        return type(self)(naive, _merge_folds(self.terms, other.terms))


def _merge_folds(
    first: dict[int, Statistics], second: dict[int, Statistics]
) -> dict[int, Statistics]:
    in_both = {fold: first[fold].merge(second[fold]) for fold in first.keys() & second.keys()}
    return first | second | in_both


def _in_order(by_fold: dict[int, Statistics]) -> list[Statistics]:
    return [by_fold[fold] for fold in sorted(by_fold)]


def _without(by_fold: dict[int, Statistics], left_out: int) -> Statistics:
    others = {fold: by_fold[fold] for fold in by_fold.keys() - {left_out}}
    return reduce(Statistics.merge, _in_order(others))
