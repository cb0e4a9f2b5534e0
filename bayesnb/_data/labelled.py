"""`LabelledRows`: rows with their labels, their weights and whatever the user said of groups."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesnb._data import cells
from bayesnb._data.duplicates import frequencies_of
from bayesnb._data.fingerprints import (
    column_contents,
    column_keys,
    fingerprints,
    hash_levels,
    hash_numbers,
    occurrence_numbers,
    scramble,
)
from bayesnb._data.neighbours import cut_into_stretches, neighbours_are_alike
from bayesnb._data.table import Table
from bayesnb._data.target import Target, class_places, class_union
from bayesnb._util.arrays import Array, Cached, combine_codes, first_of_each
from bayesnb._util.errors import show

type Groups = ArrayLike | pd.Series | Literal[False, "neighbours"] | None  # as users give them
type GroupKind = Literal["rows", "groups", "neighbours"]  # what is held out together

LAST_NUMBER = re.compile(r"(\d{1,18})\D{0,20}$")


@dataclass(frozen=True, eq=False)
class LabelledRows(Cached):
    """Rows that have a label and a positive weight. They may be a part of the data.

    Attributes
    ----------
    positions : (n,)
        Where each row stands in all the data. For merged rows, where the first does.
    frequencies : (n,)
        How many identical rows each stands for, through a whole weight or through merging.
    kind, groups
        What is held out together, and unless that is single rows, an (n,) hash of each row's group.
    groups_are_serial
        Whether the groups' identifiers look like a running number, which another file may reuse.
    checks_order
        Whether the user has left it open if neighbouring rows are related.
    periods : (n,) or None
        For the forward method, the period of time that each row is in.
    """

    table: Table
    target: Target
    positions: Array
    frequencies: Array
    kind: GroupKind = "rows"
    groups: Array | None = None
    checks_order: bool = False
    periods: Array | None = None
    groups_are_serial: bool = False

    @classmethod
    def of(cls, table: Table, target: Target, groups: Groups = None, start: int = 0) -> Self:
        """The rows that have weight. `start` is the position of the table's first row."""
        positions = start + np.arange(len(table))
        rows = cls(table, target, positions, frequencies_of(target.weights))
        wants_stretches = isinstance(groups, str) and groups == "neighbours"
        if groups is None:
            rows = replace(rows, checks_order=True)
        elif groups is not False and not wants_stretches:
            hashes, identifiers = _hash_groups(groups, table, target)
            are_serial = _are_serial(identifiers)
            rows = replace(rows, kind="groups", groups=hashes, groups_are_serial=are_serial)
        if not target.weights.all():
            rows = rows[target.weights > 0]
        return rows.in_stretches() if wants_stretches else rows

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: Array | slice) -> Self:
        return replace(
            self,
            table=self.table.rows(which),
            target=self.target[which],
            positions=self.positions[which],
            frequencies=self.frequencies[which],
            groups=None if self.groups is None else self.groups[which],
            periods=None if self.periods is None else self.periods[which],
        )

    def followed_by(self, later: Self) -> Self:
        """The rows of two batches, which may have different classes."""
        if len(self) == 0:
            return later
        if len(later) == 0:
            return self
        self.check_same_kind(later)
        classes = class_union(self.target.classes, later.target.classes)
        targets = self.target, later.target
        codes = [class_places(target.classes, classes)[target.codes] for target in targets]
        weights = np.append(self.target.weights, later.target.weights)
        groups = None
        if self.groups is not None and later.groups is not None:
            groups = np.append(self.groups, later.groups)
        return replace(
            self,
            table=self.table.followed_by(later.table),
            target=Target(classes, np.concatenate(codes), weights),
            positions=np.append(self.positions, later.positions),
            frequencies=np.append(self.frequencies, later.frequencies),
            groups=groups,
        )

    def check_same_kind(self, other: Self) -> None:
        if self.kind != other.kind:
            raise ValueError("Some batches have groups and others do not. Give them alike to all.")

    def among(self, classes: Array) -> Self:
        """The same rows, with their labels coded by a fitted model's classes."""
        return replace(self, target=self.target.recoded(classes))

    def with_weights(self, weights: Array) -> Self:
        """A part of each row, or all of it. A part stands for fewer identical rows."""
        fractions = weights / self.target.weights
        frequencies = np.maximum(np.rint(self.frequencies * fractions), 1)
        return replace(self, target=replace(self.target, weights=weights), frequencies=frequencies)

    @property
    def has_several_groups(self) -> bool:
        return self.groups is not None and len(np.unique(self.groups)) > 1

    def without_groups(self) -> Self:
        return replace(self, kind="rows", groups=None)

    # These two are all that goes by the order of the rows.

    @cached_property
    def neighbours_are_alike(self) -> bool:
        """Whether the order suggests groups that the user has said nothing of."""
        return self.checks_order and neighbours_are_alike(self.table, self.target.codes)

    def in_stretches(self) -> Self:
        """With stretches of neighbouring rows as the groups."""
        groups = np.empty(0, dtype=np.uint64)
        if len(self):
            stretches = cut_into_stretches(self.table, self.target.codes, self.frequencies)
            groups = scramble(self.positions[0] + stretches)  # each batch has its own
        return replace(self, kind="neighbours", groups=groups, checks_order=False)

    # Identical rows

    def identities(self) -> Array:
        """(n,): a hash that rows share, in any batch, only if nothing tells them apart."""
        labels = hash_levels(self.target.codes, self.target.classes.tolist())
        return fingerprints(self.table) + scramble(labels + self.other_hashes())

    def other_hashes(self) -> Array:
        """(n,): a hash of all but the cells and the label: the weight, group and period."""
        # Without its last bits, which dividing the weight of merged rows may have changed.
        bits = (self.target.weights / self.frequencies).view(np.uint64)
        hashes = scramble((bits + np.uint64(1 << 15)) >> np.uint64(16))
        for values in (self.groups, self.periods):
            if values is not None:
                hashes = scramble(hashes + values.astype(np.uint64))
        return hashes

    def merged(self) -> Self:
        """One row for each set of identical ones, with the weight of them all."""
        codes = pd.factorize(self.identities())[0]
        firsts = first_of_each(codes)
        if len(firsts) == len(self):
            return self
        rows = self[firsts]
        target = replace(rows.target, weights=np.bincount(codes, self.target.weights))
        return replace(rows, target=target, frequencies=np.bincount(codes, self.frequencies))

    @cached_property
    def canonical(self) -> Self:
        """The merged rows, in an order that looks random and depends only on what they hold.

        Samples and folds go by this order, so the order that the rows came in changes nothing. Nor
        do the names of the classes, the order of the columns, or the dtypes.
        """
        rows = self.merged()
        table = rows.table
        contents = column_contents(table, np.ones(len(table)))
        of_cells = scramble(fingerprints(table, column_keys(table.columns, contents)))
        # A class is known by its rows, and not by its name.
        of_classes = np.zeros(len(rows.target.classes), dtype=np.uint64)
        np.add.at(of_classes, rows.target.codes, of_cells * rows.frequencies.astype(np.uint64))
        tie_breaks = rows.target.codes, rows.other_hashes(), of_classes[rows.target.codes]
        return rows[np.lexsort((*tie_breaks, of_cells))]


def without_order_check(groups: Groups) -> Groups:
    """For a fit whose caller checks the order of the rows itself."""
    return False if groups is None else groups


def _hash_groups(groups: Groups, table: Table, target: Target) -> tuple[Array, list[str]]:
    """(n,) hashes, and the different identifiers."""
    if groups is True or np.isscalar(groups):
        raise TypeError(
            f"groups must have a value for each row, such as X['patient'], not be {show(groups)}. "
            'groups="neighbours" takes stretches of neighbouring rows as the groups, and '
            "groups=False says that neighbouring rows are unrelated."
        )
    values = groups.array if isinstance(groups, pd.Series) else cells.as_array(groups, "groups")
    if values.shape != (len(table),):
        raise ValueError(f"groups has shape {values.shape}, but X has {len(table):,} rows.")
    codes, names = pd.factorize(values)
    # As text, since identifiers can be dates, or numbers that are too long for a float.
    identifiers = [str(cells.as_level(name)) for name in names]
    hashes = hash_levels(codes, identifiers)
    has_no_group = codes < 0
    if has_no_group.any():  # such a row is a group of its own
        of_rows = fingerprints(table.rows(has_no_group), column_keys(table.columns))
        of_rows += hash_numbers(target.weights[has_no_group])
        # Only rows that nothing tells apart are numbered by their order.
        occurrences = occurrence_numbers(combine_codes(target.codes[has_no_group], of_rows))
        hashes[has_no_group] = of_rows + scramble(occurrences)
    return hashes, identifiers


def _are_serial(identifiers: list[str]) -> bool:
    """Whether they are letters, or each holds a number and those fill a tenth of their range."""
    if all(len(identifier) == 1 for identifier in identifiers):
        return True
    found = [LAST_NUMBER.search(identifier) for identifier in identifiers]
    numbers = [int(match[1]) for match in found if match]
    return len(numbers) == len(found) and max(numbers) - min(numbers) < 10 * len(numbers)
