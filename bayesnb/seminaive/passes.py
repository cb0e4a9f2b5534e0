"""Passes over all the training rows, which may be in batches or in Dask, and the sample of them."""

from collections.abc import Callable
from functools import partial
from operator import add
from typing import Protocol

import pandas as pd

from bayesnb._data import Table
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import RowSample, tally_alike
from bayesnb._data.units import Alike, Units, find_units
from bayesnb.evaluation.held_out import collect
from bayesnb.families.statistics import Statistics

MOST_ROWS = 10_000  # in the sample
MOST_CELLS = 20_000_000


class Pass(Protocol):
    """It calls `work` on every piece of the rows, and merges the results."""

    def __call__[T](self, work: Callable[[LabelledRows], T], merge: Callable[[T, T], T]) -> T: ...


def pass_over(rows: LabelledRows) -> Pass:
    """A pass over rows that are all in memory."""

    def every_row[T](work: Callable[[LabelledRows], T], merge: Callable[[T, T], T]) -> T:
        return work(rows)

    return every_row


def add_rows(statistics: Statistics, every_row: Pass) -> Statistics:
    """The terms' statistics, with those of the pass's rows added."""
    return statistics.merge(every_row(partial(collect, statistics), Statistics.merge))


def sample_size(table: Table, most_rows: int | None = None) -> int:
    """By default, that of the sample that chooses the terms."""
    most_rows = most_rows or MOST_ROWS
    if table.sparse:
        return most_rows
    return min(MOST_CELLS // len(table.columns), most_rows)


def take_sample(rows: LabelledRows) -> RowSample:
    return RowSample.of(rows, sample_size(rows.table))


def units_of_sample(sample: LabelledRows, every_row: Pass) -> Units:
    """A pass counts the sampled rows' copies in the rest of the data."""
    places, distinct = pd.factorize(sample.fingerprints()[1])
    totals = every_row(partial(tally_alike, pd.Index(distinct)), add)
    return find_units(sample, Alike(*totals[:, places]))
