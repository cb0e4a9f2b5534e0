"""Deal whole units into folds, for cross-validation."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesnb._data.fingerprints import scramble
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.runs import RUNS_IN_A_CLASS
from bayesnb._data.units import Units, first_of_each
from bayesnb._util.arrays import Array

FOLDS = 5
NO_FOLD = -1  # for rows that are never held out
BETWEEN_FOLDS = -2  # for rows where two runs meet, which could belong to either


class Dealt(NamedTuple):
    """Rows, each in one fold."""

    rows: LabelledRows
    units: Units
    folds: Array
    forward: bool = False  # whether a fold is predicted only from those with lower numbers

    def splits(self) -> list[tuple[Array, Array]]:
        """For each fold that can be predicted, which rows to train on and which to hold out."""
        numbers = np.unique(self.folds)
        if self.forward:
            return [(self.folds < fold, self.folds == fold) for fold in numbers[1:]]
        return [(self.folds != fold, self.folds == fold) for fold in numbers]


def deal(rows: LabelledRows, units: Units, seed: int = 0) -> Dealt:
    """Deal gathered rows, so that every fold has about the same mix of classes."""
    if units.kind == "rows":
        return _deal_observations(rows, units, seed)
    return Dealt(rows, units, deal_units(units, seed))


def deal_units(units: Units, seed: int = 0) -> Array:
    """(n,): each row's fold. The units of each class go round the folds in turn."""
    numbers, distinct = pd.factorize(units.numbers, sort=True)
    _, firsts = np.unique(numbers, return_index=True)
    if units.kind == "runs" and seed == 0:
        # In order, so that one stretch of the file is in about the same fold in every class.
        order = distinct % RUNS_IN_A_CLASS
    else:
        order = _shuffling_keys(len(distinct), seed)
    turn = np.argsort(np.lexsort((order, units.labels[firsts])))
    return turn[numbers] % FOLDS


def _shuffling_keys(n: int, seed: int) -> Array:
    """(n,): numbers that look random, and differ for each seed. Sorting by them is a shuffle."""
    return scramble(np.arange(n) + (seed << 32))


def shares_in_folds(units: Units, seed: int = 0) -> Array:
    """(n, folds): how much of each gathered row is in each fold. That is mostly all of it, or none.

    A row that stands for several observations is shared out, as they would be one by one. Its first
    takes a turn with the other rows', and the rest fall at random. Even shares would make every
    fold a small copy of the others, and so reward a model for memorising them.
    """
    if units.kind != "rows":
        return np.eye(FOLDS)[deal_units(units, seed)]
    counts = np.clip(np.rint(units.observations), 1, 2**53).astype(np.int64)
    order = np.lexsort((_shuffling_keys(len(counts), seed), units.labels))
    dealt = np.random.default_rng(seed).multinomial(counts - 1, np.full(FOLDS, 1 / FOLDS))
    dealt[order, np.arange(len(counts)) % FOLDS] += 1
    return dealt / counts[:, None]


def _deal_observations(rows: LabelledRows, units: Units, seed: int) -> Dealt:
    """A row that is shared among folds becomes a row in each."""
    shares = shares_in_folds(units, seed)
    row, folds = np.nonzero(shares)
    fraction = shares[row, folds]
    shared_rows = rows[row].with_weights(rows.target.weights[row] * fraction)
    apart = np.arange(len(row))
    observations = units.observations[row] * fraction
    shared_units = replace(units[row], numbers=apart, sets=apart, observations=observations)
    return Dealt(shared_rows, shared_units, folds)


def deal_forward(rows: LabelledRows, units: Units) -> Dealt:
    """Cut the rows, in order, into six stretches. A group or a copy goes with its first row."""
    if units.kind == "groups":
        together = units.numbers
    else:  # runs are cut within each class, so they are no stretches of time
        together = np.where(units.has_copies, -1 - units.sets, np.arange(len(rows)))
    numbers = pd.factorize(together)[0]
    sizes = np.bincount(numbers, units.observations)
    share_before = (np.cumsum(sizes) - sizes) / sizes.sum()
    stretches = ((FOLDS + 1) * share_before[numbers]).astype(np.intp)
    return Dealt(rows, units, stretches, forward=True)


@dataclass(frozen=True, eq=False)
class FoldFinder:
    """Finds the fold of any row of the data, from those that a sample's groups or runs were dealt.

    A unit must leave wholly, with those of its rows that the sample lacks.
    """

    by_copy: pd.Series  # keyed by the fingerprint of the cells and label
    by_group: pd.Series | None
    by_position: pd.DataFrame  # `position`, `label` and `fold`, in the data's order

    @classmethod
    def of(cls, dealt: Dealt) -> Self:
        """From a sample that has been gathered, and dealt."""
        rows, units, folds, _ = dealt
        by_copy = pd.Series(folds, rows.fingerprints()[1])[units.has_copies]
        by_group = None
        if rows.groups is not None:
            firsts = first_of_each(rows.groups)
            by_group = pd.Series(folds[firsts], rows.groups[firsts])
        places = pd.DataFrame({"position": rows.positions, "label": units.labels, "fold": folds})
        return cls(by_copy, by_group, places)

    def find(self, rows: LabelledRows) -> Array:
        """(n,): each row's fold, or `NO_FOLD` if none of its unit is in the sample."""
        if self.by_group is not None:
            folds = self.by_group.reindex(rows.groups).to_numpy()
        else:
            before = self._of_nearest(rows, "backward")
            after = self._of_nearest(rows, "forward")
            disagree = np.abs(before - after) > 0  # which is false if either is NaN
            folds = np.where(disagree, BETWEEN_FOLDS, np.fmax(before, after))
        if len(self.by_copy):
            of_copies = self.by_copy.reindex(rows.fingerprints()[1]).to_numpy()
            folds = np.where(np.isnan(of_copies), folds, of_copies)
        return np.nan_to_num(folds, nan=NO_FOLD).astype(np.intp)

    def _of_nearest(self, rows: LabelledRows, direction: str) -> Array:
        """The fold of the nearest sampled row of the same class in that direction, or NaN."""
        places = pd.DataFrame({"position": rows.positions, "label": rows.target.codes})
        found = pd.merge_asof(places, self.by_position, "position", by="label", direction=direction)
        return found.fold.to_numpy(dtype=float)
