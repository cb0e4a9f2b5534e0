"""`Grouping`: which rows must be held out together, and how many observations they are.

The groups are the user's, if there are any. Otherwise each row is a group of its own, along with
its duplicates (`duplicates.py`).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data.duplicates import find_patterns
from bayesnb._data.fingerprints import as_uniform
from bayesnb._data.labelled import GroupKind, LabelledRows
from bayesnb._data.priority import priority_sample
from bayesnb._util.arrays import Array, divide


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each array has an entry for each row.

    Take a row with a weight of 90. In a table of counts it is 90 observations, each of weight 1.
    Among measurements, where no two subjects could be identical, it is one of weight 90.
    """

    kind: GroupKind
    labels: Array
    numbers: Array  # of the row's group
    observations: Array  # how many independent observations the row is
    observation_weight: Array  # the weight of each
    is_duplicated: Array  # whether the row is one observation that the data holds more than once

    def __getitem__(self, which: Array) -> Self:
        arrays = {name: getattr(self, name)[which] for name in _ARRAYS}
        return replace(self, **arrays)

    @property
    def weights(self) -> Array:
        """(n,): the weight of each row."""
        return self.observations * self.observation_weight

    def count(self, among: Array | None = None) -> float:
        """How many groups there are, or how many have a row for which `among` is true."""
        chosen = self if among is None else self[among]
        return float(chosen.clusters.sizes.sum())

    def effective_counts(self) -> Array:
        """(n,): how much each row should count towards a test or a posterior.

        An observation counts once however heavy it is, and less if it is light for its class.
        """
        usual = pd.Series(self.observation_weight).groupby(self.labels).transform("median")
        return self.observations * np.minimum(self.observation_weight / usual.to_numpy(), 1)

    @cached_property
    def strata(self) -> Array:
        """For each group, its rarest class. Classes are numbered by size, not by their names."""
        classes = pd.factorize(self.labels)[0]
        rarity_ranks = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
        strata = np.full(len(self.clusters.sizes), len(rarity_ranks))
        np.minimum.at(strata, self.clusters.numbers, rarity_ranks[classes])
        return strata.astype(np.min_scalar_type(len(rarity_ranks)))  # which sorts quickest

    # Samples

    def sample(self, max_rows: int, balanced: bool = False) -> tuple[Array, Self]:
        """The places of a random sample of the observations, and its grouping.

        A `balanced` sample has all of each small class, and equally many rows from each large one.
        """
        places = np.arange(len(self.labels))
        if len(places) <= max_rows:
            return places, self
        sizes = np.maximum(self.observations, 1)
        strata = self.labels if balanced else np.zeros_like(self.labels)
        places, fractions = priority_sample(as_uniform(places) / sizes, sizes, strata, max_rows)
        return places, self[places].thinned(fractions)

    def thinned(self, fractions: Array) -> Self:
        """With these fractions of the rows' observations. One observation cannot be divided."""
        kept = np.maximum(fractions * self.observations, 1)
        return replace(self, observations=np.minimum(kept, self.observations))

    # Standard errors

    def variance(self, terms: Array, weights: Array) -> Array:
        """(m,): the sampling variance of `weights @ terms`, for (n, m) terms that sum to zero.

        This is the cluster-robust, or sandwich, estimate: each group's total is one observation.
        """
        if_independent = self._rows.sum_of_squares(weights[:, None] * terms)
        if self.kind == "rows":
            return if_independent
        n_groups = len(self.clusters.sizes)
        clustered = self.clusters.sum_of_squares(weights[:, None] * terms)
        return np.maximum(clustered * n_groups / max(n_groups - 1, 1), if_independent)

    def design_effect(self, terms: Array, weights: Array) -> Array:
        """(m,): how many times a group's rows, by resembling each other, raise the variance."""
        classes = Clusters.of(self.labels)
        class_weights = classes.totals(weights[:, None])
        means = divide(classes.totals(weights[:, None] * terms), class_weights, 0)
        within = weights[:, None] * (terms - means[classes.numbers])
        rounding = 1e-20 * (weights**2 @ terms**2)
        clustered = self.clusters.sum_of_squares(within) + rounding
        return np.maximum(divide(clustered, self._rows.sum_of_squares(within) + rounding, 1), 1)

    @cached_property
    def clusters(self) -> "Clusters":
        """The rows, by group."""
        return Clusters.of(self.numbers, self.observations if self.kind == "rows" else None)

    @cached_property
    def _rows(self) -> "Clusters":
        """The rows, as if the user had given no groups."""
        if self.kind == "rows":
            return self.clusters
        return Clusters.of(np.arange(len(self.labels)), self.observations)


_ARRAYS = ("labels", "numbers", "observations", "observation_weight", "is_duplicated")


class Clusters(NamedTuple):
    """Rows gathered by a number that they share."""

    numbers: Array  # (n,) from 0, in the order of their first rows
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


def find_grouping(rows: LabelledRows) -> Grouping:
    """Of rows in their canonical order.

    Rows with the same cells and label are still apart there if their groups, periods or fractional
    weights differ, and they then share their pattern's observations.
    """
    labels = rows.target.codes
    weights = rows.target.weights
    patterns = find_patterns(rows.table, labels, rows.frequencies)
    pattern_frequency = patterns.frequencies[patterns.of_row]
    pattern_observations = patterns.observations[patterns.of_row]
    observations = pattern_observations * rows.frequencies / pattern_frequency

    if rows.groups is not None:  # the user says that rows of different groups are independent
        numbers = pd.factorize(rows.groups)[0]
        observations = np.maximum(observations, 1)
        is_duplicated = (pattern_observations == 1) & (rows.frequencies > 1)
    else:
        is_duplicated = (pattern_observations == 1) & (pattern_frequency > 1)
        numbers = pd.factorize(np.where(is_duplicated, -1 - patterns.of_row, np.arange(len(rows))))[
            0
        ]
        pattern_weight = np.bincount(patterns.of_row, weights)[patterns.of_row]
        observations = np.where(is_duplicated, weights / pattern_weight, observations)
    return Grouping(rows.kind, labels, numbers, observations, weights / observations, is_duplicated)
