"""How often each class has each level: the statistics of categorical and text columns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from bayesnb import _speed
from bayesnb._data import Level, Table, Target, cells
from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import show
from bayesnb._util.tags import saved
from bayesnb.families.family import Sufficient

type ColumnCounts = tuple[tuple[Level, ...], Array]  # its levels, and their (K, S) counts


@saved("LevelCounts", "levels counts")
@dataclass(frozen=True, eq=False)
class LevelCounts(Sufficient):
    levels: tuple[tuple[Level, ...], ...]  # of each column
    counts: Array  # (K, L), the columns end to end

    @classmethod
    def join(cls, columns: list[ColumnCounts], n_classes: int) -> Self:
        limits.check_parameters(n_classes, sum(len(levels) for levels, _ in columns))
        counts = np.hstack([np.zeros((n_classes, 0)), *(counts for _, counts in columns)])
        return cls(tuple(levels for levels, _ in columns), counts)

    @cached_property
    def sizes(self) -> Array:
        return np.array([len(levels) for levels in self.levels], dtype=np.intp)

    def column(self, j: int) -> ColumnCounts:
        start = self.sizes[:j].sum()
        return self.levels[j], self.counts[:, start : start + self.sizes[j]]

    def columns(self) -> list[ColumnCounts]:
        counts = np.split(self.counts, np.cumsum(self.sizes)[:-1], axis=1)
        return list(zip(self.levels, counts, strict=False))

    def select(self, kept: Array) -> Self:
        counts = self.counts[:, np.repeat(kept, self.sizes)]
        return type(self)(tuple(compress(self.levels, kept)), counts)

    def clear(self, cleared: Array) -> Self:
        """The same columns, with no levels where `cleared` is true."""
        levels = tuple(() if gone else own for own, gone in zip(self.levels, cleared, strict=True))
        return type(self)(levels, self.select(~cleared).counts)

    def merge(self, other: Self, columns: pd.Index) -> Self:
        if self.levels == other.levels:
            return super().merge(other, columns)
        pairs = zip(columns, self.columns(), other.columns(), strict=True)
        return self.join([_merge_column(*pair) for pair in pairs], len(self.counts))

    def matches(self, other: Self) -> bool:
        return self.levels == other.levels and super().matches(other)


def _merge_column(name: object, first: ColumnCounts, second: ColumnCounts) -> ColumnCounts:
    if first[0] == second[0]:
        return first[0], first[1] + second[1]
    if not (first[0] and second[0]):
        return first if first[0] else second
    cells.check_one_type(f"Column {show(name)}", [first[0][0], second[0][0]])
    levels = tuple(sorted({*first[0], *second[0]}))
    limits.check_parameters(len(first[1]), len(levels))
    return levels, spread_over(first, levels) + spread_over(second, levels)


def spread_over(column: ColumnCounts, levels: tuple[Level, ...]) -> Array:
    """The column's counts for these levels. Its other levels are dropped."""
    own, counts = column
    places = cells.recode(np.arange(len(own)), list(own), {v: i for i, v in enumerate(levels)})
    result = np.zeros((len(counts), len(levels)))
    result[:, places[places >= 0]] = counts[:, places >= 0]
    return result


def tally(codes: Array, n_levels: int, target: Target) -> Array:
    """(K, S) weighted counts of codes, where −1 is a blank."""
    n_classes = len(target.classes)
    limits.check_parameters(n_classes, n_levels)
    cell = target.codes * (n_levels + 1) + codes + 1
    counts = np.bincount(cell, target.weights, n_classes * (n_levels + 1))
    return counts.reshape(n_classes, n_levels + 1)[:, 1:].astype(np.float64)


def count_levels(
    table: Table, positions: Array, target: Target, most_numbers: int | None = None
) -> list[ColumnCounts | None]:
    """Each column's counts, or None for a numeric column with over `most_numbers` levels."""
    numeric = table.kinds[positions] == cells.NUMBER
    found = _speed.count_codes(table, positions, target)
    columns: list[ColumnCounts | None] = []
    for position, is_numeric in zip(positions.tolist(), numeric, strict=True):
        column = found.get(position)
        if column is None:
            values = table.values(position)
            if most_numbers and is_numeric and len(pd.unique(values)) > most_numbers + 3:
                columns.append(None)  # the margin is for None, NaN and NA
                continue
            codes, levels = table.levels(position)
            column = tuple(levels), tally(codes, len(levels), target)
        too_many = most_numbers and is_numeric and len(column[0]) > most_numbers
        columns.append(None if too_many else column)
    return columns
