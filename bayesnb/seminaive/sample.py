"""A bounded sample of the rows, which chooses the bins, the tree and the weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._util.arrays import Array
from bayesnb.data import Table, Target

MOST_ROWS = 10_000
MOST_CELLS = 20_000_000


def evenly(codes: Array, keys: Array, size: int) -> Array:
    """At most `size` rows: all of each small class, and from each large one those of least key."""
    if len(codes) <= size:
        return np.arange(len(codes))
    order = np.argsort(keys)
    rank = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    return np.sort(order[np.argsort(rank, kind="stable")[:size]])


@dataclass(frozen=True)
class Sample:
    """Every row has a random key, so samples of the pieces merge into a sample of the whole."""

    table: Table
    target: Target
    keys: Array

    @classmethod
    def of(cls, table: Table, target: Target) -> Self:
        """The seed is fixed, so that the same rows give the same model."""
        keys, counted = np.random.default_rng(len(table)).random(len(table)), target.weights > 0
        if not counted.all():
            table, target, keys = table.rows(counted), target[counted], keys[counted]
        return cls(table.plain(), target, keys).bounded()

    def bounded(self) -> Self:
        most = MOST_ROWS if self.table.sparse else MOST_CELLS // len(self.table.columns)
        size = max(min(most, MOST_ROWS), 2 * len(self.target.classes))
        if len(self.keys) <= size:
            return self
        rows = evenly(self.target.codes, self.keys, size)
        return type(self)(self.table.rows(rows), self.target[rows], self.keys[rows])

    def merge(self, other: Self) -> Self:
        if not (len(self.keys) and len(other.keys)):
            return self if len(self.keys) else other
        first, second, columns = self.table, other.table, self.table.columns
        if first.sparse and second.sparse:
            data = sparse.vstack([first.data, second.data], format="csr")
        else:
            frames = (each.data.toarray() if each.sparse else each.data for each in (first, second))
            data = pd.concat([pd.DataFrame(each).set_axis(columns, axis=1) for each in frames])
        codes = np.r_[self.target.codes, other.target.codes]
        target = Target(
            self.target.classes, codes, np.r_[self.target.weights, other.target.weights]
        )
        return type(self)(
            Table.of(data, columns).plain(), target, np.r_[self.keys, other.keys]
        ).bounded()
