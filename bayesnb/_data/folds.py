"""Assign whole groups to folds for cross-validation, or rows to periods for the forward method."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnb._data.fingerprints import scramble
from bayesnb._data.grouping import Grouping
from bayesnb._data.labelled import LabelledRows
from bayesnb._util.arrays import Array

FOLDS = 5
MAX_COUNT = 2**53  # of observations in a row, so that it fits in an integer


class Split(NamedTuple):
    """Which rows to train on, and which to score."""

    train: Array
    test: Array


class Folds(NamedTuple):
    """Rows, each in one fold or period."""

    rows: LabelledRows
    grouping: Grouping
    numbers: Array

    @property
    def is_forward(self) -> bool:
        return self.rows.periods is not None

    def splits(self) -> list[Split]:
        """One for each fold that can be predicted."""
        folds = np.unique(self.numbers)
        if not self.is_forward:
            return [Split(self.numbers != fold, self.numbers == fold) for fold in folds]
        # A duplicate of an earlier row is not new, but a later row of a group is.
        is_new = np.ones(len(self.numbers), dtype=bool)
        if self.grouping.kind == "rows":
            first_period = pd.Series(self.numbers).groupby(self.grouping.numbers).transform("min")
            is_new = self.numbers == first_period.to_numpy()
        splits = [Split(self.numbers < fold, is_new & (self.numbers == fold)) for fold in folds[1:]]
        return [split for split in splits if split.test.any()]


def assign_folds(rows: LabelledRows, grouping: Grouping) -> Folds:
    """A row whose observations fall in several folds becomes a row in each."""
    if rows.periods is not None:
        return Folds(rows, grouping, rows.periods)
    fractions = fold_fractions(grouping)
    places, numbers = np.nonzero(fractions)
    if len(places) == len(rows):
        return Folds(rows, grouping, numbers)
    grouping = grouping[places]
    groups = pd.factorize(grouping.numbers * FOLDS + numbers)[0]
    observations = grouping.observations * fractions[places, numbers]
    grouping = replace(grouping, numbers=groups, observations=observations)
    return Folds(rows[places].with_weights(grouping.weights), grouping, numbers)


def fold_fractions(grouping: Grouping, seed: int = 0) -> Array:
    """(n, folds): how much of each row is in each fold. That is mostly all of it, or none.

    The groups are shuffled, and those of each class go round the folds in turn. A row that is
    several observations is spread over the folds: the first takes its turn, and the rest fall at
    random. Equal parts would make every fold a small copy of the others, and so reward a model for
    memorising them.
    """
    groups = grouping.clusters
    counts = np.minimum(np.rint(groups.sizes), MAX_COUNT).astype(np.int64)
    in_folds = np.random.default_rng(seed).multinomial(counts - 1, np.full(FOLDS, 1 / FOLDS))
    shuffling_keys = scramble(np.arange(len(counts)) + (seed << 32))
    shuffled = np.argsort(shuffling_keys)
    order = shuffled[np.argsort(grouping.strata[shuffled], kind="stable")]
    in_folds[order, np.arange(len(counts)) % FOLDS] += 1
    return (in_folds / counts[:, None])[groups.numbers]


def in_periods(rows: LabelledRows, times: Array) -> LabelledRows:
    """The rows cut into six periods of about equal size. Rows of one time stay together."""
    _, time_ranks = np.unique(times, return_inverse=True)
    sizes = np.bincount(time_ranks, rows.frequencies)
    midpoints = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    periods = ((FOLDS + 1) * midpoints).astype(np.intp)
    return replace(rows, periods=periods[time_ranks])
