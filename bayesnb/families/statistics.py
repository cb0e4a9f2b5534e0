"""All that a model keeps of its training rows. Statistics never change; they merge."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._data import Table, Target
from bayesnb._data.target import class_places, class_union
from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, nearest, show
from bayesnb._util.tags import saved
from bayesnb._util.threads import map_chunks
from bayesnb.families.chosen import Chosen
from bayesnb.families.family import Family, Sufficient
from bayesnb.families.multinomial import Multinomial

FEW_CLASSES = 50  # with so few, no chunk of rows has counts enough to pass the limit

type Families = Family | Mapping[Any, Family] | None  # keyed by a column or a tuple of them
type Layout = tuple[tuple[Any, Array], ...]  # each `Collector`, and the positions of its columns


def lay_out(families: Families, columns: pd.Index, sparse: bool) -> Layout:
    """Give every column a family. Separable columns with equal families share one block."""
    if families is None or isinstance(families, Family):
        declared = [(families, np.arange(len(columns)))] if families else []
    elif isinstance(families, Mapping):
        declared = [(family, _positions(key, columns)) for key, family in families.items()]
    else:
        raise TypeError(
            f"families must be a family such as Gaussian(), or a dict from columns to families, "
            f"not {show(families)}."
        )
    uses = np.zeros(len(columns), dtype=int)
    groups: list[tuple[Family, list[Array]]] = []
    for family, positions in declared:
        if not isinstance(family, Family):
            raise TypeError(
                f"The family of column {show(columns[positions[0]])} must be an instance such as "
                f"Gaussian() or Categorical(), not {show(family)}."
            )
        np.add.at(uses, positions, 1)
        for other, members in groups:
            if family.separable and family == other:
                members.append(positions)
                break
        else:
            groups.append((family, [positions]))
    if uses.max() > 1:
        raise ValueError(f"families names column {listing(columns[uses > 1])} more than once.")
    if not uses.all():
        groups.append((Multinomial() if sparse else Chosen(), [np.flatnonzero(uses == 0)]))
    layout = [
        (family, positions)
        for family, members in groups
        for positions in family.partition(np.sort(np.concatenate(members)))
    ]
    return tuple(sorted(layout, key=lambda group: group[1][0]))


def _positions(key: Hashable, columns: pd.Index) -> Array:
    names = list(key) if isinstance(key, tuple | range) and key not in columns else [key]
    if not names:
        raise ValueError("families has an empty tuple of columns.")
    positions = columns.get_indexer(pd.Index(names, dtype=object, tupleize_cols=False))
    if positions.min() < 0:
        name = names[positions.argmin()]
        raise ValueError(f"families names {show(name)}, which X lacks. {nearest(name, columns)}")
    return positions


@saved("Statistics", "columns sparse layout classes class_count parts")
@dataclass(frozen=True, eq=False)
class Statistics:
    columns: pd.Index
    sparse: bool
    layout: Layout
    classes: Array
    class_count: Array
    by_family: tuple[Sufficient, ...]  # one for each family in the layout; none before any row

    @classmethod
    def start(cls, table: Table, families: Families) -> "Statistics":
        """The statistics of no rows, for a table like this one."""
        layout = lay_out(families, table.columns, table.sparse)
        return cls(table.columns, table.sparse, layout, np.empty(0), np.empty(0), ())

    def names(self, positions: Array) -> pd.Index:
        """Of the columns at these positions, which are in order."""
        return self.columns if len(positions) == len(self.columns) else self.columns.take(positions)

    def emptied(self) -> "Statistics":
        return replace(self, classes=np.empty(0), class_count=np.empty(0), by_family=())

    def add(self, table: Table, target: Target) -> "Statistics":
        """The statistics of these rows and the earlier ones."""
        if len(target.classes) > FEW_CLASSES:
            rows = table if target.weights.all() else table.rows(target.weights > 0)
            sizes = (family.least_size(rows, positions) for family, positions in self.layout)
            limits.check_parameters(len(target.classes), sum(sizes))

        def of_chunk(piece: tuple[slice, Table]) -> Statistics:
            chunk, labels = piece[1], target[piece[0]]
            if not labels.weights.all():
                chunk, labels = chunk.rows(labels.weights > 0), labels[labels.weights > 0]
            layout = self.layout if len(chunk) else ()
            by_family = tuple(
                family.collect(chunk, positions, labels) for family, positions in layout
            )
            count = labels.class_count()
            return replace(self, classes=labels.classes, class_count=count, by_family=by_family)

        return reduce(Statistics.merge, map_chunks(of_chunk, table.chunks(), table.threads), self)

    def with_classes(self, classes: Array) -> "Statistics":
        """The same statistics among `classes`, which must include the present ones."""
        if classes is self.classes:
            return self
        places = class_places(self.classes, classes)
        count = np.zeros(len(classes))
        count[places] = self.class_count
        by_family = tuple(
            collected.place_classes(places, len(classes)) for collected in self.by_family
        )
        return replace(self, classes=classes, class_count=count, by_family=by_family)

    def merge(self, other: "Statistics") -> "Statistics":
        if other.layout is not self.layout:
            self.check_layout(other.columns, other.layout)
        same = other.classes is self.classes
        classes = self.classes if same else class_union(self.classes, other.classes)
        first, second = self.with_classes(classes), other.with_classes(classes)
        by_family = first.by_family or second.by_family
        if first.by_family and second.by_family:
            pairs = zip(self.layout, first.by_family, second.by_family, strict=True)
            by_family = tuple(a.merge(b, self.names(positions)) for (_, positions), a, b in pairs)
        settled = zip(self.layout, by_family, strict=False)
        by_family = tuple(
            family.settle(collected, self.names(own)) for (family, own), collected in settled
        )
        return replace(
            first, class_count=first.class_count + second.class_count, by_family=by_family
        )

    def check_layout(self, columns: pd.Index, layout: Layout) -> None:
        if not self.columns.equals(columns):
            raise ValueError(
                f"The columns differ: {listing(self.columns)} against {listing(columns)}. Fit "
                "both on the same columns, in the same order."
            )
        for (family, own), (other, positions) in zip(self.layout, layout, strict=False):
            if family != other or not np.array_equal(own, positions):
                raise ValueError(
                    f"The families differ: the statistics are for {family!r} on "
                    f"{listing(columns[own])}, not {other!r} on {listing(columns[positions])}. "
                    "Use the same families, or fit again."
                )

    def matches(self, other: "Statistics") -> bool:
        """Whether the same rows could have given both."""
        return np.allclose(self.class_count, other.class_count, rtol=1e-9, atol=0) and all(
            a.matches(b) for a, b in zip(self.by_family, other.by_family, strict=True)
        )
