"""The family behind `CategoricalNB`, whose levels are scikit-learn's."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np

from bayesnb._data import Level, Table, Target
from bayesnb._util import limits
from bayesnb._util.arguments import is_sequence, whole_number
from bayesnb._util.arrays import Array
from bayesnb._util.errors import show
from bayesnb._util.tags import saved
from bayesnb.families.block import Context
from bayesnb.families.categorical import Categorical, CategoricalBlock
from bayesnb.families.shared.level_counts import ColumnCounts, LevelCounts, spread_over


@saved("Codes")
@dataclass(frozen=True, eq=False, repr=False)
class Codes(Categorical):
    """Categorical, with the levels 0 up to each column's largest code, or `min_categories`."""

    min_categories: int | Sequence[int] | None = None
    truncates: ClassVar[bool] = True  # as scikit-learn does

    def collect(self, table: Table, positions: Array, target: Target) -> LevelCounts:
        counts = super().collect(table, positions, target)
        if all(type(level) is int and level >= 0 for level in chain(*counts.levels)):
            return counts
        columns = zip(positions, counts.columns(), strict=True)
        whole = [_truncate(table.name(position), column) for position, column in columns]
        return LevelCounts.join(whole, len(target.classes))

    def declares(self, levels: Sequence[Level], j: int) -> Array:
        least = np.ravel(1 if self.min_categories is None else self.min_categories)
        return np.arange(len(levels)) < max(len(levels) - 1, least[j % len(least)])

    def blocks(
        self, statistics: LevelCounts, context: Context, ordered: Array | bool = False
    ) -> list[CategoricalBlock]:
        given = 1 if self.min_categories is None else self.min_categories
        least = list(given) if is_sequence(given) else [given] * len(context.columns)
        if len(least) != len(context.columns):
            raise ValueError(f"min_categories needs {len(context.columns)} entries, one a column.")
        columns, total = [], 0
        for name, column, size in zip(context.columns, statistics.columns(), least, strict=True):
            size = max(whole_number("min_categories", size, 1), max(column[0], default=0) + 1)
            limits.check_levels([size], [name])
            limits.check_parameters(len(context.classes), total := total + size)
            levels = tuple(range(size))
            columns.append((levels, spread_over(column, levels)))
        return super().blocks(LevelCounts.join(columns, len(context.classes)), context)


def _truncate(what: str, column: ColumnCounts) -> ColumnCounts:
    levels, counts = column
    for level in levels:
        if isinstance(level, str):
            raise ValueError(
                f"{what} holds {show(level)}, but CategoricalNB takes the codes 0, 1, 2 and so "
                "on. BayesianNB(Categorical()) takes any levels."
            )
        if level < 0:
            raise ValueError(f"Negative values in data cannot be codes. {what} holds {level}.")
    codes, code = np.unique([int(level) for level in levels], return_inverse=True)
    merged = np.zeros((len(counts), len(codes)))
    np.add.at(merged.T, code, counts.T)
    return tuple(codes.tolist()), merged
