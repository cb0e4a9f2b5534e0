"""`Units`: which rows must be held out together, and how much evidence they are.

A unit is one of three things:

- a group, if the user gave groups;
- otherwise a run of neighbouring rows, if neighbours resemble each other (`runs.py`);
- otherwise one row.

Copies of a row (`copies.py`) always go with the first of them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import copies
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.runs import RUNS_IN_A_CLASS, find_runs
from bayesnb._data.table import Table
from bayesnb._util.arrays import Array, divide

type UnitKind = Literal["rows", "groups", "runs"]


class Alike(NamedTuple):
    """For each row of a sample, the totals over all the data's rows with its cells and label."""

    repeats: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Units:
    """Each array has an entry for each row."""

    kind: UnitKind
    labels: Array
    numbers: Array  # of the row's unit
    sets: Array  # a number that it shares with the alike rows of its unit
    observations: Array  # how many it is: ⅕ for one of five copies, 90 for a count of 90
    observation_weight: Array  # the weight of one observation of it, with all of its copies
    has_copies: Array  # whether it is one observation that the data holds more than once

    def __getitem__(self, which: Array) -> Self:
        arrays = {name: values[which] for name, values in vars(self).items() if name in _ARRAYS}
        return replace(self, **arrays)

    def as_single_rows(self) -> Self:
        """As if neighbouring rows were unrelated. Copies still stay together."""
        return replace(self, kind="rows", numbers=self.sets)

    def count(self, among: Array | None = None) -> float:
        """How many units there are, or how many have a row for which `among` is true."""
        chosen = self if among is None else self[among]
        if self.kind == "rows":
            return float(chosen._by_set.sizes.sum())
        return float(len(np.unique(chosen.numbers)))

    def evidence(self) -> Array:
        """(n,): how much each row should count towards a test or a posterior.

        An observation counts once however heavy it is, and less if it is light for its class.
        """
        usual = pd.Series(self.observation_weight).groupby(self.labels).transform("median")
        return self.observations * np.minimum(self.observation_weight / usual.to_numpy(), 1)

    def variance(self, terms: Array, weights: Array) -> Array:
        """(m,): the sampling variance of `weights @ terms`, for (n, m) terms that sum to zero.

        This is the cluster-robust, or sandwich, estimate: each unit's total is one observation.
        """
        as_single_rows = self._by_set.sum_of_squares(weights[:, None] * terms)
        if self.kind == "rows":
            return as_single_rows
        if self.kind == "groups":
            n_groups = len(self.clusters.sizes)
            clustered = self.clusters.sum_of_squares(weights[:, None] * terms)
            return np.maximum(clustered * n_groups / max(n_groups - 1, 1), as_single_rows)
        # Runs are cut within each class, so differences between classes say nothing of them.
        return as_single_rows * self.design_effect(terms, weights)

    def design_effect(self, terms: Array, weights: Array) -> Array:
        """(m,): how many times the units' rows, by resembling each other, raise the variance."""
        classes = Clusters.of(self.labels)
        class_weights = classes.totals(weights[:, None])
        means = divide(classes.totals(weights[:, None] * terms), class_weights, 0)
        within = weights[:, None] * (terms - means[classes.numbers])
        rounding = 1e-20 * (weights**2 @ terms**2)
        clustered = self.clusters.sum_of_squares(within) + rounding
        return np.maximum(divide(clustered, self._by_set.sum_of_squares(within) + rounding, 1), 1)

    @cached_property
    def _by_set(self) -> "Clusters":
        return Clusters.of(self.sets, self.observations)

    @cached_property
    def clusters(self) -> "Clusters":
        """The rows, by unit."""
        return self._by_set if self.kind == "rows" else Clusters.of(self.numbers)


_ARRAYS = ("labels", "numbers", "sets", "observations", "observation_weight", "has_copies")


class Clusters(NamedTuple):
    """Rows gathered by a number that they share."""

    numbers: Array  # (n,) from 0
    members: sparse.csc_array  # (clusters, n)
    sizes: Array  # how many independent and equal parts each cluster has

    @classmethod
    def of(cls, keys: Array, observations: Array | None = None) -> Self:
        numbers, distinct = pd.factorize(keys)
        n = len(numbers)
        members = sparse.csc_array((np.ones(n), numbers, np.arange(n + 1)), (len(distinct), n))
        sizes = np.zeros(len(distinct)) if observations is None else members @ observations
        return cls(numbers, members, np.maximum(sizes, 1))

    def totals(self, values: Array) -> Array:
        return self.members @ values

    def sum_of_squares(self, values: Array) -> Array:
        return (1 / self.sizes) @ self.totals(values) ** 2


def find_units(rows: LabelledRows, alike: Alike | None = None) -> Units:
    """The rows' units. If the rows are a sample, `alike` counts their copies in all the data."""
    labels = rows.target.codes
    weights = rows.target.weights
    of_cells, of_cells_and_label = rows.fingerprints()

    # Put alike rows into sets, and find how many separate observations each set is.
    sets = pd.factorize(of_cells_and_label)[0]
    firsts = first_of_each(sets)
    repeats = copies.repeats_of(weights)
    repeats_here = np.bincount(sets, repeats)
    if alike is None:
        alike = Alike(repeats_here[sets], np.bincount(sets, weights)[sets])
    distinct = rows.table if len(firsts) == len(rows) else rows.table.rows(firsts)
    cell_numbers = pd.factorize(of_cells[firsts])[0]
    found = copies.Sets(distinct, labels[firsts], cell_numbers, alike.repeats[firsts])
    observed = copies.count_observations(found)[sets]

    # Share each set's observations among its rows. A sample may hold only some of them.
    is_one_observation = observed == 1
    copies_each = alike.repeats / observed
    weight_of_copies = weights / repeats * copies_each
    observation_weight = np.where(is_one_observation, alike.weights, weight_of_copies)
    most_here = np.bincount(sets, np.ceil(repeats / copies_each))[sets]
    observed_here = np.minimum(observed, most_here)
    observations = observed_here * repeats / repeats_here[sets]

    # Copies of one observation join the unit of the first of them.
    kind, numbers = _groups_or_runs(rows, distinct, firsts)
    numbers = np.where(is_one_observation, numbers[firsts][sets], numbers)
    # Alike rows stay in one set only if they also have the same weight and the same unit.
    sets = _combine(_combine(sets, observation_weight), numbers)
    if kind == "rows":
        numbers = sets
    has_copies = is_one_observation & (alike.repeats > 1)
    return Units(kind, labels, numbers, sets, observations, observation_weight, has_copies)


def _groups_or_runs(rows: LabelledRows, distinct: Table, firsts: Array) -> tuple[UnitKind, Array]:
    """The kind of unit, and each row's group or run. Single rows all get 0."""
    if rows.groups is not None:
        return "groups", pd.factorize(rows.groups)[0]
    labels = rows.target.codes
    runs = None if rows.independent else find_runs(distinct, labels[firsts])
    if runs is None:
        return "rows", np.zeros(len(rows), dtype=np.intp)
    # A row that repeats an earlier one joins the run of the last distinct row in its class.
    run_of_row = pd.Series(runs, firsts).reindex(range(len(rows))).groupby(labels).ffill()
    return "runs", labels * RUNS_IN_A_CLASS + run_of_row.to_numpy(dtype=np.intp)


def _combine(first: Array, second: Array) -> Array:
    """Numbers from 0 for the different pairs, in the order of their first rows."""
    second, distinct = pd.factorize(second)
    return pd.factorize(first * len(distinct) + second)[0]


def first_of_each(numbers: Array) -> Array:
    """The first row with each number, in the rows' order."""
    return np.flatnonzero(~pd.Index(numbers).duplicated())


def gather(rows: LabelledRows, units: Units) -> tuple[LabelledRows, Units]:
    """One row for each set of alike rows in a unit, with the weight of them all."""
    sets = pd.factorize(units.sets)[0]
    firsts = first_of_each(sets)
    if len(firsts) == len(rows):
        return rows, units
    gathered = rows[firsts].with_weights(np.bincount(sets, rows.target.weights))
    return gathered, replace(units[firsts], observations=np.bincount(sets, units.observations))
