"""The names and dimensions of the PyMC model's variables.

A PyMC variable has one distribution. So a parameter comes in *pieces* if several families share it,
or if its columns differ in their levels. A piece adds the position of its first column to its name,
as in `level_prob_4`, and has coordinates of its own. The pieces are joined into the *whole*.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb.bridges.coordinates import Dims, coordinates, select_all, unique_names
from bayesnb.families.block import Block
from bayesnb.families.parameter import Parameter


class Piece(NamedTuple):
    """A PyMC variable that is all or part of the parameter `whole`."""

    name: str
    dims: Dims
    whole: str
    block: Block
    start: int  # where the block's values begin in the whole
    places: Array  # in the block, with an axis for each of the dims after the class


def unknown_parameters(block: Block) -> list[Parameter]:
    """The block's parameters, without class probabilities that the user has fixed."""
    return [parameter for parameter in block.parameters if parameter.name in block.names]


class Naming:
    """The variables and coordinates of the model of these blocks."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        coords = coordinates(blocks, select_all(blocks))
        self.coords = {
            name: labels.tolist() for name, (dim, labels) in coords.items() if name == dim
        }
        self.wholes: dict[str, Dims] = {}
        self.pieces: list[Piece] = []
        n_blocks_with = Counter(name for block in blocks for name in block.names)
        starts: Counter[str] = Counter()
        for block in blocks:
            for parameter in unknown_parameters(block):
                self.wholes[parameter.name] = parameter.dims
                is_shared = n_blocks_with[parameter.name] > 1
                self._add_pieces(block, parameter, starts[parameter.name], is_shared)
                starts[parameter.name] += parameter.width
        self.variables = self.wholes | {piece.name: piece.dims for piece in self.pieces}

    @property
    def whole_dims(self) -> set[str]:
        """The dimensions that the exported parameters have."""
        return {dim for dims in self.wholes.values() for dim in dims}

    def _add_pieces(self, block: Block, parameter: Parameter, start: int, is_shared: bool) -> None:
        """Add one block's part of a parameter. `is_shared` says that other blocks have a part."""

        def add(suffix: str, places: Array, labels_by_dim: dict[str, Iterable[object]]) -> None:
            for dim, labels in labels_by_dim.items():
                self.coords[dim + suffix] = unique_names(map(str, labels)).tolist()
            dims = ("class_label", *(dim + suffix for dim in labels_by_dim))
            piece = Piece(parameter.name + suffix, dims, parameter.name, block, start, places)
            self.pieces.append(piece)

        has_levels = block.kind in ("level", "binary")
        if parameter.dim is None:  # the class probabilities
            add("", np.array(0), {})
        elif has_levels and (is_shared or len(block.positions) != 1):
            for levels, places in _columns_by_levels(block, parameter).items():
                features = parameter.features[places[:, 0]]
                first_column = _column_of_each_place(block, parameter)[places[0, 0]]
                suffix = f"_{block.positions[first_column]}"
                add(suffix, places, {"feature": features, "level": levels})
        else:
            suffix = f"_{block.positions[0]}" if is_shared else ""
            labels = self.coords[parameter.dim][start : start + parameter.width]
            add(suffix, np.arange(parameter.width), {parameter.dim: labels})

    def of(self, block: Block, name: str) -> list[Piece]:
        """A block's pieces of the unknown `name`.

        An unknown that is not a parameter has the shape of the parameter that begins its name, as
        `mu_intercept` has that of `mu`. If none does, as with `sigma`, it has that of the first.
        """
        namesakes = [whole for whole in block.names if f"{name}_".startswith(f"{whole}_")]
        whole = namesakes[0] if namesakes else block.names[0]
        return [
            piece._replace(name=name + piece.name.removeprefix(whole))
            for piece in self.pieces
            if piece.block is block and piece.whole == whole
        ]


def _column_of_each_place(block: Block, parameter: Parameter) -> Array:
    """(L,): which of the block's columns each of the parameter's values belongs to."""
    return block.context.columns.get_indexer(pd.Index(parameter.features, tupleize_cols=False))


def _columns_by_levels(block: Block, parameter: Parameter) -> dict[tuple[str, ...], Array]:
    """For each list of levels, the (columns, levels) places of the columns that have it."""
    column_starts = np.flatnonzero(np.diff(_column_of_each_place(block, parameter))) + 1
    columns_with = defaultdict(list)
    for places in np.split(np.arange(parameter.width), column_starts):
        levels = tuple(map(str, parameter.levels[places]))
        columns_with[levels].append(places)
    return {levels: np.array(columns) for levels, columns in columns_with.items()}
