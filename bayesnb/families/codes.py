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
        truncated = [
            _truncate(table.name(position), column)
            for position, column in zip(positions, counts.columns(), strict=True)
        ]
        return LevelCounts.join(truncated, len(target.classes))

    def declares(self, levels: Sequence[Level], j: int) -> Array:
        """Every code below the largest, and that too if `min_categories` reaches it."""
        minimums = np.ravel(1 if self.min_categories is None else self.min_categories)
        minimum = minimums[0] if len(minimums) == 1 else minimums[j]
        return np.arange(len(levels)) < max(len(levels) - 1, minimum)

    def blocks(
        self, statistics: LevelCounts, context: Context, ordered: Array | bool = False
    ) -> list[CategoricalBlock]:
        minimums = self._minimums(len(context.columns))
        columns = []
        total_size = 0
        for j, column in enumerate(statistics.columns()):
            seen_codes, _ = column
            minimum = whole_number("min_categories", minimums[j], 1)
            size = max(minimum, max(seen_codes, default=0) + 1)
            # One huge code would ask for a huge array, so the limits come first.
            total_size += size
            limits.check_levels([size], [context.columns[j]])
            limits.check_parameters(len(context.classes), total_size)
            levels = tuple(range(size))
            columns.append((levels, spread_over(column, levels)))
        return super().blocks(LevelCounts.join(columns, len(context.classes)), context)

    def _minimums(self, n_columns: int) -> list[object]:
        """`min_categories` for each column."""
        given = 1 if self.min_categories is None else self.min_categories
        if not is_sequence(given):
            return [given] * n_columns
        if len(given) != n_columns:
            raise ValueError(f"min_categories needs {n_columns} entries, one a column.")
        return list(given)


def _truncate(what: str, column: ColumnCounts) -> ColumnCounts:
    """Round the levels down to codes, and add up those that meet. `what` names the column."""
    levels, counts = column
    for level in levels:
        if isinstance(level, str):
            raise ValueError(
                f"{what} holds {show(level)}, but CategoricalNB takes the codes 0, 1, 2 and so "
                "on. BayesianNB(Categorical()) takes any levels."
            )
        if level < 0:
            raise ValueError(f"Negative values in data cannot be codes. {what} holds {level}.")
    codes, code_of_level = np.unique([int(level) for level in levels], return_inverse=True)
    merged = np.zeros((len(counts), len(codes)))
    np.add.at(merged.T, code_of_level, counts.T)
    return tuple(codes.tolist()), merged
