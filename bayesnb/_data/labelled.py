"""`LabelledRows`: rows with all that is known of where they came from."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesnb._data import cells
from bayesnb._data.fingerprints import fingerprints, hash_levels, scramble
from bayesnb._data.table import Table
from bayesnb._data.target import Target
from bayesnb._util.arrays import Array
from bayesnb._util.errors import show

type Groups = ArrayLike | pd.Series | Literal[False] | None  # as users give them


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows that have a label and a positive weight. They may be a part of the data."""

    table: Table
    target: Target
    positions: Array  # (n,) rising numbers that give the rows' order in all the data
    groups: Array | None  # (n,) a hash of each row's group, if the user gave groups
    independent: bool  # whether the user said that neighbouring rows are unrelated

    @classmethod
    def of(cls, table: Table, target: Target, groups: Groups = None, start: int = 0) -> Self:
        """The rows that have weight. `start` is the position of the table's first row."""
        positions = start + np.arange(len(table))
        independent = groups is False
        hashes = None
        if groups is not None and not independent:
            hashes = _hash_groups(groups, positions)
        every_row = cls(table, target, positions, hashes, independent)
        return every_row if target.weights.all() else every_row[target.weights > 0]

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: Array) -> Self:
        return replace(
            self,
            table=self.table.rows(which),
            target=self.target[which],
            positions=self.positions[which],
            groups=None if self.groups is None else self.groups[which],
        )

    def with_weights(self, weights: Array) -> Self:
        return replace(self, target=replace(self.target, weights=weights))

    def fingerprints(self) -> tuple[Array, Array]:
        """(n,) each: a number for the row's cells, and another for its cells and its label."""
        of_cells = fingerprints(self.table)
        return of_cells, of_cells + scramble(self.target.codes + 1)


def _hash_groups(groups: Groups, positions: Array) -> Array:
    if groups is True or np.isscalar(groups):
        raise TypeError(
            f"groups must have a value for each row, such as X['patient'], not be {show(groups)}. "
            "groups=False says that the rows are independent."
        )
    values = groups.array if isinstance(groups, pd.Series) else cells.as_array(groups, "groups")
    if values.shape != positions.shape:
        raise ValueError(f"groups has shape {values.shape}, but X has {len(positions):,} rows.")
    codes, names = pd.factorize(values)
    # As text, since identifiers can be dates, or numbers that are too long for a float.
    hashes = hash_levels(codes, [str(cells.as_level(name)) for name in names])
    return np.where(codes < 0, scramble(positions), hashes)  # a row with no group is its own
