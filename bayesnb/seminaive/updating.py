"""`partial_fit`: add rows to a fitted model, and learn again when they have changed enough.

New rows always join the terms' counts. A bounded sample of them is kept in memory as well, and
whenever it has grown by about a tenth, one of two things happens:

- If it stands for nearly all that the model has seen, the terms are chosen afresh from it.
- Otherwise the terms stay, and the weights learn from it, with their old posterior as the prior.
  Its rows join the reference for `novelty` too.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bayesnb._data import Target
from bayesnb._data.fingerprints import as_uniform, occurrence_numbers, scramble
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.priority import ranks_past_quota
from bayesnb._data.sample import Sample
from bayesnb._util.arrays import Array, divide
from bayesnb.evaluation.held_out import are_training_rows
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.learning import (
    TermSettings,
    learn_from_rows,
    log_loss_of,
    rows_for_weights,
    rows_that_fit,
    training_sample,
)
from bayesnb.seminaive.model import Learned, WeightedModel
from bayesnb.seminaive.novelty import renewed_reference

RESERVOIR_ROWS = 50_000  # in memory: five times the sample that learns the weights
USUAL_GROWTH = 0.1  # the classes' mean proportion of new rows, at which it learns again
MAX_GROWTH = 1 / 3  # the same for any one class, or one column's cells
MIN_NEW_PER_OLD = 2  # choosing afresh loses the earlier rows' counts, so they must be few


@dataclass(frozen=True)
class Reservoir:
    """A balanced sample of the rows so far, each of which has a random priority."""

    rows: LabelledRows
    priorities: Array
    neighbours_are_alike: bool  # in any batch

    @classmethod
    def of(cls, rows: LabelledRows) -> Self:
        """Of one batch. The priorities go by where it starts, but not by its rows' order."""
        # Identical rows are numbered as they stand, since it cannot matter which comes first.
        identities = rows.identities()
        draws = identities + scramble(rows.positions[:1].sum() + occurrence_numbers(identities))
        rows = replace(rows, table=rows.table.without_kernels())
        return cls(rows, as_uniform(draws), rows.neighbours_are_alike).bounded()

    def merge(self, later: Self) -> Self:
        rows = self.rows.followed_by(later.rows)
        priorities = np.append(self.priorities, later.priorities)
        are_alike = self.neighbours_are_alike or later.neighbours_are_alike
        return type(self)(rows, priorities, are_alike).bounded()

    def bounded(self) -> Self:
        """This also copies the rows, since the caller may fill their array with the next batch."""
        max_rows = rows_that_fit(self.rows.table, RESERVOIR_ROWS)
        is_kept = ranks_past_quota(self.priorities, self.rows.target.codes, max_rows) < 0
        places = np.flatnonzero(is_kept)
        rows = self.rows[places]
        rows = replace(rows, table=replace(rows.table, data=rows.table.data.copy()))
        return replace(self, rows=rows, priorities=self.priorities[places])


@dataclass(frozen=True)
class Memory:
    """What `partial_fit` holds between calls. It is never saved or pickled, since it has rows."""

    sample: Reservoir
    next_position: int  # of the next batch's first row
    earlier: WeightedModel | None  # the model of the rows before the sample's, if they still count
    filled: Array  # how many cells each column has had
    # The same two, as they were when it last learned.
    class_count_then: pd.Series
    filled_then: Array

    @classmethod
    def start(cls, sample: Reservoir, next_position: int, earlier: WeightedModel | None) -> Self:
        filled = _count_filled(sample)
        class_count = pd.Series(dtype=float) if earlier is None else _class_count(earlier.naive)
        return cls(sample, next_position, earlier, filled, class_count, np.zeros_like(filled))

    def add(self, sample: Reservoir, next_position: int) -> Self:
        filled = self.filled + _count_filled(sample)
        merged = self.sample.merge(sample)
        return replace(self, sample=merged, next_position=next_position, filled=filled)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(None), ()  # a pickle has None in its place

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self  # it never changes, so copies can share it

    def is_due(self, naive: NaiveModel) -> bool:
        now = _class_count(naive)
        then = self.class_count_then.reindex(now.index, fill_value=0)
        new_rows = divide((now - then).to_numpy(), now.to_numpy(), 0)
        new_cells = divide(self.filled - self.filled_then, self.filled, 0)
        return bool(new_rows.mean() > USUAL_GROWTH or max(*new_rows, *new_cells) > MAX_GROWTH)

    def learn(
        self, naive: NaiveModel, so_far: Learned | None, settings: TermSettings
    ) -> tuple[Learned, Self]:
        """`naive` and the counts of `so_far` include every row."""
        rows = self.sample.rows.among(naive.classes)
        memory = replace(self, class_count_then=_class_count(naive), filled_then=self.filled)
        if so_far is None or self.earlier is None or _outnumbers(naive, self.earlier.naive):
            return learn_from_rows(naive, rows, settings), replace(memory, earlier=None)
        # Rows from the same subjects would not be new to the earlier model.
        are_grouped = rows.kind != "rows" or self.earlier.learned.group_kind != "rows"
        if are_grouped or _are_training_rows(self.earlier, self.sample.rows):
            return so_far, memory
        if settings.fixed_weight is None:
            so_far = _with_updated_weights(so_far, self.earlier, self.sample.rows, settings)
        sample = training_sample(naive, Sample.of_all(rows), settings)
        return replace(so_far, reference=renewed_reference(so_far, self.earlier, sample)), memory


def _class_count(naive: NaiveModel) -> pd.Series:
    return pd.Series(naive.statistics.class_count, naive.classes)


def _count_filled(sample: Reservoir) -> Array:
    table = sample.rows.table
    if table.sparse:
        return np.zeros(len(table.columns))
    return (~table.is_missing()).sum(axis=0)


def _outnumbers(naive: NaiveModel, earlier: NaiveModel) -> bool:
    """Whether the new rows can stand in for the earlier ones, in every class."""
    old = _class_count(earlier)
    new = _class_count(naive).sub(old, fill_value=0)
    return new.sum() >= MIN_NEW_PER_OLD * old.sum() and (new[old.index] >= old / 2).all()


def _of_earlier_classes(earlier: WeightedModel, rows: LabelledRows) -> LabelledRows:
    codes = pd.Index(earlier.classes).get_indexer(rows.target.classes)[rows.target.codes]
    return replace(rows, target=Target(earlier.classes, codes, rows.target.weights))[codes >= 0]


def _are_training_rows(earlier: WeightedModel, rows: LabelledRows) -> bool:
    rows = _of_earlier_classes(earlier, rows)
    return len(rows) > 0 and are_training_rows(earlier.statistics, rows.table, rows.target)


def _with_updated_weights(
    so_far: Learned, earlier: WeightedModel, rows: LabelledRows, settings: TermSettings
) -> Learned:
    """The earlier model has not seen the new rows, so its terms' values for them are held out."""
    rows = _of_earlier_classes(earlier, rows)
    if len(np.unique(rows.target.codes)) < 2:  # one class says nothing of how to tell them apart
        return so_far

    sample = training_sample(earlier.naive, Sample.of_all(rows), settings)
    terms = earlier.terms
    places, grouping = rows_for_weights(sample, len(terms))
    chunks = sample.table.rows(places).chunks(terms.chunk_rows)
    values = np.concatenate([terms.values(chunk) for _, chunk in chunks])
    loss = log_loss_of(terms, values, grouping)
    # Some rows may be known all the same, and a term must not be rewarded for recalling them.
    usual = earlier.weights.updated(loss, terms.descriptions, frozen=terms.memorise_rows())
    by_missingness = earlier.weights_by_missingness
    posteriors = (*by_missingness.posteriors[:-1], usual)
    return replace(so_far, weights=replace(by_missingness, posteriors=posteriors))
