"""All that a model keeps of its training rows.

Statistics never change. Adding rows collects theirs, and merges the two into a new object, so one
fit, many batches and several threads all give the same model.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from bayesnb._data import Table, Target
from bayesnb._data.target import class_places, class_union
from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing
from bayesnb._util.tags import saved
from bayesnb._util.threads import map_chunks
from bayesnb.families.family import Sufficient
from bayesnb.families.layout import Families, Layout, lay_out

FEW_CLASSES = 50  # with so few, no chunk of rows has counts enough to pass the limit

type ByFamily = tuple[Sufficient, ...]


@saved("Statistics", "columns sparse layout classes class_count parts")
@dataclass(frozen=True, eq=False)
class Statistics:
    """The count of each class, and every family's sufficient statistics."""

    columns: pd.Index  # the table's names
    sparse: bool  # whether it was a sparse matrix
    layout: Layout
    classes: Array  # (K,) the labels
    class_count: Array  # (K,) the rows of each, by weight
    by_family: ByFamily  # one for each family in the layout; none before any row

    @classmethod
    def start(cls, table: Table, families: Families) -> "Statistics":
        """The statistics of no rows, for a table like this one."""
        layout = lay_out(families, table.columns, table.sparse)
        return cls(table.columns, table.sparse, layout, np.empty(0), np.empty(0), ())

    def names(self, positions: Array) -> pd.Index:
        """Of the columns at these positions, which are in order."""
        return self.columns if len(positions) == len(self.columns) else self.columns.take(positions)

    def emptied(self) -> "Statistics":
        """The statistics of no rows, with the same columns and families."""
        return replace(self, classes=np.empty(0), class_count=np.empty(0), by_family=())

    def add(self, table: Table, target: Target) -> "Statistics":
        """The statistics of these rows and the earlier ones."""
        if len(target.classes) > FEW_CLASSES:
            self._check_size(table, target)

        def of_chunk(piece: tuple[slice, Table]) -> Statistics:
            rows, chunk = piece
            return self._collect(chunk, target[rows])

        by_chunk = map_chunks(of_chunk, table.chunks(), table.threads)
        return reduce(Statistics.merge, by_chunk, self)

    def _check_size(self, table: Table, target: Target) -> None:
        """Refuse too many parameters before any is stored."""
        if not target.weights.all():
            table = table.rows(target.weights > 0)
        size = sum(family.least_size(table, positions) for family, positions in self.layout)
        limits.check_parameters(len(target.classes), size)

    def _collect(self, table: Table, target: Target) -> "Statistics":
        """The statistics of these rows alone. A row of no weight does not even add its levels."""
        if not target.weights.all():
            counted = target.weights > 0
            table = table.rows(counted)
            target = target[counted]
        by_family: ByFamily = ()
        if len(table):
            by_family = tuple(
                family.collect(table, positions, target) for family, positions in self.layout
            )
        class_count = target.class_count()
        return replace(self, classes=target.classes, class_count=class_count, by_family=by_family)

    def with_classes(self, classes: Array) -> "Statistics":
        """The same statistics among `classes`, which must include the present ones."""
        if classes is self.classes:
            return self
        places = class_places(self.classes, classes)
        count = np.zeros(len(classes))
        count[places] = self.class_count
        by_family = tuple(
            statistics.place_classes(places, len(classes)) for statistics in self.by_family
        )
        return replace(self, classes=classes, class_count=count, by_family=by_family)

    def merge(self, other: "Statistics") -> "Statistics":
        """The statistics of both sets of rows, which may have different classes."""
        if other.layout is not self.layout:
            self.check_layout(other.columns, other.layout)
        classes = self.classes
        if other.classes is not classes:
            classes = class_union(classes, other.classes)
        first = self.with_classes(classes)
        second = other.with_classes(classes)
        class_count = first.class_count + second.class_count
        by_family = self._settled(self._merged(first.by_family, second.by_family))
        return replace(first, class_count=class_count, by_family=by_family)

    def _merged(self, first: ByFamily, second: ByFamily) -> ByFamily:
        if not first or not second:  # one of them has no rows
            return first or second
        return tuple(
            first[place].merge(second[place], self.names(positions))
            for place, (_, positions) in enumerate(self.layout)
        )

    def _settled(self, by_family: ByFamily) -> ByFamily:
        return tuple(
            family.settle(statistics, self.names(positions))
            for (family, positions), statistics in zip(self.layout, by_family, strict=False)
        )

    def check_layout(self, columns: pd.Index, layout: Layout) -> None:
        """Refuse columns or families other than those that these statistics are for."""
        if not self.columns.equals(columns):
            raise ValueError(
                f"The columns differ: {listing(self.columns)} against {listing(columns)}. Fit "
                "both on the same columns, in the same order."
            )
        for group, other_group in zip(self.layout, layout, strict=False):
            family, positions = group
            other_family, other_positions = other_group
            if family != other_family or not np.array_equal(positions, other_positions):
                raise ValueError(
                    f"The families differ: the statistics are for {family!r} on "
                    f"{listing(columns[positions])}, not {other_family!r} on "
                    f"{listing(columns[other_positions])}. Use the same families, or fit again."
                )

    def matches(self, other: "Statistics") -> bool:
        """Whether the same rows could have given both."""
        if not np.allclose(self.class_count, other.class_count, rtol=1e-9, atol=0):
            return False
        pairs = zip(self.by_family, other.by_family, strict=True)
        return all(first.matches(second) for first, second in pairs)
