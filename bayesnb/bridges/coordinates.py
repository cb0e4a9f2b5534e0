"""Readable names for parameters, shared by the DataTree and the PyMC model.

Users' names appear only as coordinate values, so no column can clash with a variable.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnb._data import Table
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing
from bayesnb.families.block import Block, Selection
from bayesnb.families.parameter import Parameter

type Dims = tuple[str, ...]


def coordinate(feature: object, level: object) -> str:
    return str(feature) if level is None else f"{feature}={level}"


def as_coordinate(values: Array) -> Array:
    return values.astype(str) if values.dtype.kind in "OT" else values


def unique_names(names: Iterable[str]) -> Array:
    """Number the repeats: the columns 1 and "1" read the same."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return np.array(result, dtype=str)


def select_all(blocks: Sequence[Block]) -> list[Selection]:
    return [{each.name: np.arange(each.width) for each in block.parameters} for block in blocks]


def coordinates(
    blocks: Sequence[Block], keeps: Sequence[Selection]
) -> dict[str, tuple[str, Array]]:
    """Each coordinate's dimension and values, for the parameters `keeps` of each block."""
    labels: dict[str, list[tuple[object, object]]] = {}
    for block, keep in zip(blocks, keeps, strict=True):
        for dim, each in {each.dim: each for each in block.parameters if each.dim}.items():
            kept = zip(each.features[keep[each.name]], each.levels[keep[each.name]], strict=True)
            labels.setdefault(dim, []).extend(kept)
    coords = {"class_label": ("class_label", as_coordinate(blocks[0].classes))}
    for dim, pairs in labels.items():
        if pairs:
            coords[dim] = (dim, unique_names(coordinate(*pair) for pair in pairs))
    if pairs := labels.get("level", []):
        # Each level's column. `az.summary` fails on a coordinate that only some parameters have,
        # unless it has this name, which xarray overwrites when it stacks them.
        coords["variable"] = ("level", np.array([str(feature) for feature, _ in pairs]))
    return coords


def row_names(table: Table) -> Array:
    index = table.index
    simple = index.is_unique and not isinstance(index, pd.MultiIndex)
    return as_coordinate(index.to_numpy()) if simple else np.arange(len(index))


class Piece(NamedTuple):
    """A PyMC variable that is all or part of the parameter `whole`."""

    name: str
    dims: Dims
    whole: str
    block: Block
    start: int  # of the block, in the whole
    places: Array  # in the block, with an axis for each of the dims after the class


class Naming:
    """The PyMC model's variables and coordinates.

    One variable has one distribution, so a parameter comes in pieces if several families share it,
    or if columns differ in their levels. A piece adds the position of its first column to its name,
    as in `level_prob_4`, and has coordinates of its own.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        coords = coordinates(blocks, select_all(blocks))
        self.coords = {name: v.tolist() for name, (dim, v) in coords.items() if name == dim}
        self.wholes: dict[str, Dims] = {}
        self.pieces: list[Piece] = []
        owners = Counter(name for block in blocks for name in block.names)
        starts: Counter[str] = Counter()
        for block in blocks:
            for each in (each for each in block.parameters if each.name in block.names):
                self.wholes[each.name] = each.dims
                self._split(block, each, starts[each.name], owners[each.name] == 1)
                starts[each.name] += each.width
        self.variables = self.wholes | {piece.name: piece.dims for piece in self.pieces}

    def _split(self, block: Block, each: Parameter, start: int, alone: bool) -> None:
        def add(suffix: str, places: Array, labels: dict[str, Iterable[object]]) -> None:
            self.coords |= {
                k + suffix: unique_names(map(str, v)).tolist() for k, v in labels.items()
            }
            dims = ("class_label", *(dim + suffix for dim in labels))
            self.pieces.append(Piece(each.name + suffix, dims, each.name, block, start, places))

        if each.dim is None:
            return add("", np.array(0), {})
        if block.kind not in ("level", "binary") or (alone and len(block.positions) == 1):
            labels = self.coords[each.dim][start : start + each.width]
            suffix = "" if alone else f"_{block.positions[0]}"
            return add(suffix, np.arange(each.width), {each.dim: labels})
        column = block.context.columns.get_indexer(pd.Index(each.features, tupleize_cols=False))
        alike = defaultdict(list)  # columns with the same levels share a variable
        for places in np.split(np.arange(each.width), np.flatnonzero(np.diff(column)) + 1):
            alike[tuple(map(str, each.levels[places]))].append(places)
        for levels, members in alike.items():
            places = np.array(members)
            suffix = f"_{block.positions[column[places[0, 0]]]}"
            add(suffix, places, {"feature": each.features[places[:, 0]], "level": levels})

    def of(self, block: Block, name: str) -> list[Piece]:
        """A block's pieces of a parameter. Any other unknown, as σ is, has the shape of the
        parameter whose name begins its own, or else of the first."""
        whole = next(
            (own for own in block.names if f"{name}_".startswith(f"{own}_")), block.names[0]
        )
        own = (piece for piece in self.pieces if piece.block is block and piece.whole == whole)
        return [piece._replace(name=name + piece.name.removeprefix(whole)) for piece in own]


def check_dims(name: str, found: Sequence[object], needed: Dims) -> None:
    if Counter(found) != Counter(needed):
        raise ValueError(
            f"{name!r} has the wrong shape: its dims are {tuple(found)}, and must be {needed}. "
            "Give the pm.Model coords=model.coords(), and the variable its dims."
        )


def places_of(needed: Sequence[object], found: Iterable[object] | None, what: str) -> Array:
    """Where each needed label is among those found, which must be the same ones in any order."""
    names = [str(label) for label in (() if found is None else found)]
    ours, theirs = Counter(map(str, needed)), Counter(names)
    if ours != theirs:
        faults = {"lacks": ours - theirs, "has the extra": theirs - ours}
        said = " and ".join(f"{verb} {listing(own)}" for verb, own in faults.items() if own)
        raise ValueError(f"{what} {said}. Its labels must be those in model.coords().")
    return pd.Index(names).get_indexer(list(ours))
