"""The rows' likelihood in PyMC: two `RowBuilder`s, for rows with a label and rows without."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesnb._util.arrays import Array
from bayesnb.bridges.coordinates import unique_names
from bayesnb.bridges.pymc.forms import form_of
from bayesnb.bridges.pymc.forms.base import Tensor
from bayesnb.bridges.pymc.naming import Naming
from bayesnb.bridges.pymc.textbook_priors import BlockParameters
from bayesnb.families.block import Block, Encoded


class RowWriter(ABC):
    math = pm.math
    parameters: BlockParameters  # of the block whose cells are being added

    def add_block(self, parameters: BlockParameters, x: Encoded, y: Array, groups: Array) -> None:
        """Add the likelihood of the cells x, whose rows are of these classes and groups."""
        self.parameters = parameters
        form_of(parameters.block).rows(self, parameters.theta, x, parameters.rows_for(y, groups))

    @property
    def is_grouped(self) -> bool:
        return self.parameters.is_grouped

    def probabilities(self, block: Block, places: Array) -> Tensor:
        piece, values = next(
            (piece, values)
            for piece, values in self.parameters.pieces
            if places[0, 0] in piece.places
        )
        if piece.places.ndim == 1:  # the piece is a single column
            return values[:, None]
        columns = np.searchsorted(piece.places[:, 0], places[:, 0])
        return values if len(columns) == len(piece.places) else values[:, columns]

    @abstractmethod
    def observe(
        self,
        name: str,
        distribution: str,
        observed: Array,
        rows: Array,
        columns: Array | None = None,
        **parameters: Tensor,
    ) -> None: ...

    @abstractmethod
    def potential(self, name: str, log_density: Tensor, rows: Array) -> None: ...


class Observation(NamedTuple):
    """An observed variable or a potential, whose final name is not known yet."""

    name: str
    distribution: str
    block: Block
    rows: Array
    columns: Array | None
    arguments: dict[str, Any]


class LabelledWriter(RowWriter):
    """Each observed variable is a table of rows by columns, with both as its coordinates."""

    def __init__(self, model: pm.Model, naming: Naming, row_names: Array) -> None:
        self.model = model
        self.naming = naming
        self.row_names = row_names
        self.observations: list[Observation] = []

    def observe(
        self,
        name: str,
        distribution: str,
        observed: Array,
        rows: Array,
        columns: Array | None = None,
        **parameters: Tensor,
    ) -> None:
        if observed.size:
            block = self.parameters.block
            arguments = parameters | {"observed": observed}
            self.observations.append(
                Observation(name, distribution, block, rows, columns, arguments)
            )

    def potential(self, name: str, log_density: Tensor, rows: Array) -> None:
        block = self.parameters.block
        every_row = np.arange(len(self.row_names))
        arguments = {"var": pt.zeros(len(every_row))[rows].inc(log_density)}
        self.observations.append(Observation(name, "Potential", block, every_row, None, arguments))

    def finish(self) -> None:
        """Add the variables. Those that would share a name add their first column's position."""
        uses = Counter(observation.name for observation in self.observations)
        for observation in self.observations:
            name = observation.name
            if uses[name] > 1:
                first_column = 0 if observation.columns is None else observation.columns[0]
                name += f"_{observation.block.positions[first_column]}"
            if name in self.model:  # the same columns, in other rows
                name += f"_from_row_{observation.rows[0]}"
            coords = self._row_coords(name, observation) | self._column_coords(name, observation)
            self.model.add_coords(coords)
            getattr(pm, observation.distribution)(name, **observation.arguments, dims=tuple(coords))

    def _row_coords(self, name: str, observation: Observation) -> dict[str, Any]:
        has_every_row = len(observation.rows) == len(self.row_names)
        dim = "row" if has_every_row else f"{name}_row"
        return {dim: self.row_names[observation.rows]}

    def _column_coords(self, name: str, observation: Observation) -> dict[str, Any]:
        """The second dimension, if there is one. It is a parameter's if their labels agree."""
        block = observation.block
        if observation.columns is not None:
            labels = unique_names(map(str, block.context.columns[observation.columns])).tolist()
            for dim, existing_labels in self.model.coords.items():
                if "feature" in dim and existing_labels == tuple(labels):
                    return {dim: labels}
            return {f"{name}_feature": labels}
        if np.ndim(observation.arguments.get("observed", ())) == 2:  # a count for each word
            (piece,) = self.naming.of(block, block.names[0])
            dim = piece.dims[1]
            labels = self.naming.coords[dim]
            if self.model.coords[dim] == tuple(labels):
                return {dim: labels}
            return {f"{name}_term": labels}
        return {}


class SummedWriter(RowWriter):
    """Adds up each row's log likelihood, where `LabelledWriter` would observe it."""

    def __init__(self, n_rows: int) -> None:
        self.total = pt.zeros(n_rows)

    def observe(
        self,
        name: str,
        distribution: str,
        observed: Array,
        rows: Array,
        columns: Array | None = None,
        **parameters: Tensor,
    ) -> None:
        logs = pm.logp(getattr(pm, distribution).dist(**parameters), observed)
        by_row = logs.sum(axis=1) if logs.ndim == 2 else logs
        self.potential(name, by_row, rows)

    def potential(self, name: str, log_density: Tensor, rows: Array) -> None:
        self.total = self.total[rows].inc(log_density)


def sum_out_class(
    parameters: Sequence[BlockParameters], encoded: Sequence[Encoded], groups: Array
) -> Tensor:
    """(n,): log Σₖ πₖ p(x | θₖ), from each block's parameters and cells, the classes' first."""
    of_classes = parameters[0]
    n_rows = len(groups)
    n_classes = len(of_classes.block.classes)
    # Each row is repeated, once in every class.
    row, k = np.divmod(np.arange(n_rows * n_classes), n_classes)
    writer = SummedWriter(len(row))
    for of_columns, x in zip(parameters[1:], encoded[1:], strict=True):
        writer.add_block(of_columns, x[row], k, groups[row])
    log_class_prob = of_classes.theta["class_prob"][of_classes.rows_for(k, groups[row]), 0]
    log_joint = writer.total + log_class_prob
    return pt.logsumexp(log_joint.reshape((n_rows, n_classes)), axis=1)
