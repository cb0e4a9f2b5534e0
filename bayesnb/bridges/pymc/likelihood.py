"""The rows' likelihood in PyMC: two `RowBuilder`s, for rows with a label and rows without."""

from collections import Counter
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesnb._util.arrays import Array
from bayesnb.bridges.coordinates import unique_names
from bayesnb.bridges.pymc.forms import form_of
from bayesnb.bridges.pymc.forms.base import Tensor, Theta
from bayesnb.bridges.pymc.naming import Naming, Piece
from bayesnb.families.block import Block, Encoded

type Written = list[tuple[Piece, Tensor]]  # each piece of a parameter, in the fit's order


class RowWriter:
    math = pm.math

    def __init__(self, written: Written) -> None:
        self.written = written

    def probabilities(self, block: Block, places: Array) -> Tensor:
        piece, values = next(
            (piece, values)
            for piece, values in self.written
            if piece.block is block and places[0, 0] in piece.places
        )
        if piece.places.ndim == 1:
            return values[:, None]
        columns = np.searchsorted(piece.places[:, 0], places[:, 0])
        return values if len(columns) == len(piece.places) else values[:, columns]


class LabelledWriter(RowWriter):
    """Each observed variable is a table of rows by columns, with both as its coordinates."""

    block: Block  # the one whose rows are being added

    def __init__(self, written: Written, model: pm.Model, rows: Array) -> None:
        super().__init__(written)
        self.model, self.rows = model, rows
        self.waiting: list[tuple[Any, ...]] = []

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
            parameters["observed"] = observed
            self.waiting.append((name, distribution, self.block, rows, columns, parameters))

    def potential(self, name: str, log_density: Tensor, rows: Array) -> None:
        parameters = {"var": pt.zeros(len(self.rows))[rows].inc(log_density)}
        every = np.arange(len(self.rows))
        self.waiting.append((name, "Potential", self.block, every, None, parameters))

    def finish(self, naming: Naming) -> None:
        """Variables that would share a name add the position of their first column."""
        uses = Counter(name for name, *_ in self.waiting)
        for name, distribution, block, rows, columns, parameters in self.waiting:
            if uses[name] > 1:
                name += f"_{block.positions[0 if columns is None else columns[0]]}"
            if name in self.model:  # the same columns, in other rows
                name += f"_from_row_{rows[0]}"
            dims = {"row" if len(rows) == len(self.rows) else f"{name}_row": self.rows[rows]}
            if columns is not None:
                labels = unique_names(map(str, block.context.columns[columns])).tolist()
                same = (k for k, own in self.model.coords.items() if own == tuple(labels))
                dims[next((k for k in same if "feature" in k), f"{name}_feature")] = labels
            elif np.ndim(parameters.get("observed")) == 2:
                (piece,) = naming.of(block, block.names[0])
                dim, labels = piece.dims[1], naming.coords[piece.dims[1]]
                dims[dim if self.model.coords[dim] == tuple(labels) else f"{name}_term"] = labels
            self.model.add_coords(dims)
            getattr(pm, distribution)(name, **parameters, dims=tuple(dims))


class SummedWriter(RowWriter):
    """Adds up each row's log likelihood, where `LabelledWriter` would observe it."""

    def __init__(self, written: Written, n: int) -> None:
        super().__init__(written)
        self.total = pt.zeros(n)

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
        self.potential(name, logs.sum(axis=1) if logs.ndim == 2 else logs, rows)

    def potential(self, name: str, log_density: Tensor, rows: Array) -> None:
        self.total = self.total[rows].inc(log_density)


def sum_out_class(
    class_block: Block,
    encoded: dict[Block, Encoded],
    n_rows: int,
    thetas: dict[Block, Theta],
    written: Written,
) -> Tensor:
    """(n,): log Σₖ πₖ p(x | θₖ), from each column block's x. Each row is tried in every class."""
    n_classes = len(class_block.classes)
    row, k = np.divmod(np.arange(n_rows * n_classes), n_classes)
    summed = SummedWriter(written, len(row))
    for block, x in encoded.items():
        form_of(block).rows(summed, thetas[block], x[row], k)
    log_likelihood = summed.total.reshape((n_rows, n_classes))
    return pt.logsumexp(log_likelihood + thetas[class_block]["class_prob"].T, axis=1)
