"""Learn what a `SemiNaiveNB` adds to its naive fit.

1. A sample of the rows chooses the structure: the bins, the tree and the joint terms.
2. All the rows give those terms' statistics.
3. The sample's terms, each from statistics that lack the row's unit, give the weights.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Protocol, Self

import numpy as np
import pandas as pd

from bayesnb._data import Recount, Table
from bayesnb._data.folds import BETWEEN_FOLDS, Dealt, FoldFinder, deal_units
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import RowSample, choose_evenly, tally_alike
from bayesnb._data.units import Alike, Units, find_units, gather
from bayesnb._util.arrays import Array, divide
from bayesnb.evaluation.held_out import collect
from bayesnb.families.statistics import Statistics
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.choosing import choose
from bayesnb.seminaive.columns import Columns
from bayesnb.seminaive.fit import Learned, build_terms, rows_at_once, term_values
from bayesnb.seminaive.term import Terms
from bayesnb.seminaive.weights import Weights

MOST_ROWS = 10_000  # in the sample
MOST_CELLS = 20_000_000
MOST_TERM_VALUES = 10_000_000  # rows × classes × terms, for learning the weights


class Pass(Protocol):
    """A pass over all the training rows: it calls `work` on every piece, and merges the results."""

    def __call__[T](self, work: Callable[[LabelledRows], T], merge: Callable[[T, T], T]) -> T: ...


def pass_over(rows: LabelledRows) -> Pass:
    """A pass over rows that are all in memory."""

    def every_row[T](work: Callable[[LabelledRows], T], merge: Callable[[T, T], T]) -> T:
        return work(rows)

    return every_row


def sample_size(table: Table) -> int:
    return MOST_ROWS if table.sparse else min(MOST_CELLS // len(table.columns), MOST_ROWS)


def take_sample(rows: LabelledRows) -> RowSample:
    return RowSample.of(rows, sample_size(rows.table))


def units_of_sample(sample: LabelledRows, every_row: Pass) -> Units:
    """A pass counts the sampled rows' copies in the rest of the data."""
    places, distinct = pd.factorize(sample.fingerprints()[1])
    totals = every_row(partial(tally_alike, pd.Index(distinct)), add)
    return find_units(sample, Alike(*totals[:, places]))


def learn(
    naive: NaiveModel,
    sample: LabelledRows,
    units: Units,
    every_row: Pass,
    kinds: Collection[str],
    weight: float | None,
) -> Learned:
    """`weight` is a number for every term's weight, or None to learn them."""
    if units.count() < 2:  # one group cannot be held out, so its rows must be
        units = units.as_single_rows()
    sample, units = gather(replace(sample, table=sample.table.quiet()), units)
    evidence = sample.with_weights(units.evidence())
    columns, empty = choose(naive, evidence, kinds, weight is None)
    if weight is not None:
        statistics = add_rows(empty, every_row)
        n_terms = sum(len(terms.labels) for terms in build_terms(naive, columns, statistics))
        return Learned(
            columns, statistics, Weights.fixed(weight, n_terms, naive.classes), units.kind
        )

    folds = deal_units(units)
    if units.kind == "rows":
        statistics = add_rows(empty, every_row)
    else:
        finder = FoldFinder.of(Dealt(sample, units, folds))
        by_fold = every_row(partial(ByFold.of, finder, naive.statistics, empty), ByFold.merge)
        statistics = by_fold.terms_without(None)
    terms = build_terms(naive, columns, statistics)
    labels = [label for of_kind in terms for label in of_kind.labels]
    n_classes = len(naive.classes)
    most = max(MOST_TERM_VALUES // (n_classes * max(len(labels), 1)), n_classes)
    used = choose_evenly(units.labels, sample.positions, most)
    if units.kind == "rows":
        recount = Recount.leaving(sample.table, sample.target, units.observation_weight)
        values = _values(terms, n_classes, sample.table.rows(used), recount[used])
    else:
        values = by_fold.held_out_values(naive, columns, sample.table.rows(used), folds[used])

    target = evidence.target[used]
    # The sample takes more of small classes than their share, which the offset undoes.
    offset = np.log(target.class_count() + 1)
    target = replace(target, weights=target.weights * values.any(axis=(1, 2)))
    weights = Weights.learn(values, labels, target, offset, units[used])
    inflation = weights.inflation * _weight_of_an_observation(units, n_classes)
    return Learned(columns, statistics, replace(weights, inflation=inflation), units.kind)


def add_rows(statistics: Statistics, every_row: Pass) -> Statistics:
    if not statistics.layout:
        return statistics
    return statistics.merge(every_row(partial(collect, statistics), Statistics.merge))


def _weight_of_an_observation(units: Units, n_classes: int) -> Array:
    """(K,): copies swell a class's counts by this factor, without making them any surer."""
    weights = np.bincount(units.labels, units.observations * units.observation_weight, n_classes)
    return divide(weights, np.bincount(units.labels, units.observations, n_classes), 1.0)


def _values(
    terms: list[Terms], n_classes: int, table: Table, recount: Recount | None = None
) -> Array:
    """(n, K, T), a chunk of rows at a time."""
    n_terms = sum(len(of_kind.labels) for of_kind in terms)
    pieces = [
        term_values(terms, n_classes, chunk, recount and recount[rows])
        for rows, chunk in table.chunks(rows_at_once(n_classes, n_terms))
    ]
    return np.concatenate(pieces)


@dataclass(frozen=True)
class ByFold:
    """The statistics of each fold. They merge, so a fit without one fold needs no second pass."""

    naive: dict[int, Statistics]
    terms: dict[int, Statistics]

    @classmethod
    def of(
        cls, finder: FoldFinder, naive: Statistics, terms: Statistics, rows: LabelledRows
    ) -> Self:
        folds = finder.find(rows)
        pieces = {fold: rows[folds == fold] for fold in np.unique(folds).tolist()}
        return cls(
            {fold: collect(naive, piece) for fold, piece in pieces.items()},
            {fold: collect(terms, piece) for fold, piece in pieces.items()},
        )

    def merge(self, other: Self) -> Self:
        return type(self)(
            _merge_folds(self.naive, other.naive), _merge_folds(self.terms, other.terms)
        )

    def terms_without(self, fold: int | None) -> Statistics:
        return _without(self.terms, fold)

    def held_out_values(
        self, naive: NaiveModel, columns: Columns | None, table: Table, folds: Array
    ) -> Array:
        """(n, K, T): each row's terms, from the statistics of the other folds."""
        pieces = []
        for fold in np.unique(folds).tolist():
            others = naive.refit(_without(self.naive, fold))
            terms = build_terms(others, columns, self.terms_without(fold))
            pieces.append(_values(terms, len(naive.classes), table.rows(folds == fold)))
        return np.concatenate(pieces)[np.argsort(np.argsort(folds, kind="stable"))]


def _merge_folds(
    first: dict[int, Statistics], second: dict[int, Statistics]
) -> dict[int, Statistics]:
    in_both = {fold: first[fold].merge(second[fold]) for fold in first.keys() & second.keys()}
    return first | second | in_both


def _without(by_fold: dict[int, Statistics], left_out: int | None) -> Statistics:
    leaving = () if left_out is None else (left_out, BETWEEN_FOLDS)
    others = (by_fold[fold] for fold in sorted(by_fold) if fold not in leaving)
    return reduce(Statistics.merge, others)
