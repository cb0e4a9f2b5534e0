"""`Recount`: a prediction as if training had counted the row fewer times, or more."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesnb._data.table import Table
from bayesnb._data.target import Target
from bayesnb._util.arrays import Array, combine_codes, first_of_each


@dataclass(frozen=True)
class Recount:
    """Asks for a prediction as if training had counted each row `times` more in the classes `k`.

    Taking a row out of its own class is leave-one-out. Adding it to each class shows how far one
    sighting would move the prediction, which measures its uncertainty.
    """

    k: Array  # (n, 1) or (n, K): the places of the classes
    times: Array  # (n, 1): negative to take the row out
    rows: Array  # (n,) places in the table below
    table: Table
    target: Target | None = None
    is_once_more: bool = False  # whether every class counts every row exactly once more

    @classmethod
    def leaving(cls, table: Table, target: Target, weights: Array | None = None) -> "Recount":
        """Each training row is taken out, with all of its weight or else with `weights`."""
        if weights is None:
            weights = target.weights
        return cls(target.codes[:, None], -weights[:, None], np.arange(len(table)), table, target)

    @classmethod
    def once_more(cls, table: Table, n_classes: int) -> "Recount":
        """Each class counts each row once more."""
        n_rows = len(table)
        every_class = np.broadcast_to(np.arange(n_classes), (n_rows, n_classes))
        return cls(every_class, np.ones((n_rows, 1)), np.arange(n_rows), table, is_once_more=True)

    def __getitem__(self, rows: slice | Array) -> "Recount":
        return replace(self, k=self.k[rows], times=self.times[rows], rows=self.rows[rows])

    def by_class(self, n_classes: int) -> Array:
        """(n, K): `times`, with 0 for the other classes."""
        return self.times * (self.k == np.arange(n_classes))

    def at_levels(
        self, function: Callable[[Array, Array], Array], levels: Array, shape: tuple[int, int]
    ) -> Array:
        """(n, d, K): `function(levels, change)`, for (n, d) places among (L, K) counts.

        `change` is `by_class`, as (n, 1, K). Most rows share theirs with many others, and the
        function is then found only once for each level and each different change. A missing cell,
        whose place is −1, gets a value that means nothing.
        """
        n_levels, n_classes = shape
        changes = self.by_class(n_classes)[:, None]
        codes = combine_codes(self.k[:, 0], self.times[:, 0])
        distinct = changes[first_of_each(codes)]
        if len(distinct) * n_levels >= levels.size:
            return function(levels, changes)
        every_level = np.tile(np.arange(n_levels), (len(distinct), 1))
        with np.errstate(all="ignore"):  # most pairs never occur, and some are impossible
            results = function(every_level, distinct)
        places = codes[:, None] * n_levels + levels
        return results.reshape(-1, n_classes).take(places, axis=0)

    def others(self, i: int | np.integer) -> tuple[Table, Target]:
        """The rows that are left in row i's class, once it is taken out."""
        assert self.target is not None
        weights = self.target.weights * (self.target.codes == self.k[i, 0])
        weights[self.rows[i]] += self.times[i, 0]
        remain = weights > 0
        return self.table.rows(remain), replace(self.target, weights=weights)[remain]
