"""The rows' part of the DataTree: what was observed, its replicates and its likelihood."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from bayesnb._data import Table
from bayesnb._util.arrays import Array, draw_levels, log_softmax, log_sum_exp
from bayesnb.bridges.coordinates import row_names, unique_names
from bayesnb.evaluation.loo import untied
from bayesnb.families.block import Block, Draws, Encoded, Selection
from bayesnb.model.naive import NaiveModel

BLANK = -1  # in `x_code`, which holds whole numbers so that ArviZ takes it for discrete


class Observed:
    """Labelled rows, and replicates of them: a label given each row, and a row given each label.

    `x` holds the numeric columns and `x_code` the categorical ones, as places among their levels.
    Words are not replicated.
    """

    def __init__(
        self, fit: NaiveModel, keeps: list[Selection], table: Table, y: Array, joint: bool
    ) -> None:
        self.fit, self.y, self.joint = fit, y, joint
        self.encoded = [block.encode(table.quiet()) for block in fit.blocks]
        self.coords = {"row": row_names(table)}
        self.data: dict[str, tuple[tuple[str, ...], Array]] = {"y": (("row",), y)}
        self.replicated: dict[str, list[tuple[int, Array]]] = defaultdict(list)
        for number, (block, keep) in enumerate(zip(fit.blocks, keeps, strict=True)):
            first = block.main_parameter
            columns = np.flatnonzero(block.context.columns.isin(first.features[keep[first.name]]))
            if len(columns) and block.kind != "words" and not table.sparse:
                self.replicated["x" if block.kind == "number" else "x_code"].append(
                    (number, columns)
                )
        self.cells = {
            i: _as_numbers(fit.blocks[i], self.encoded[i])
            for members in self.replicated.values()
            for i, _ in members
        }
        for name, members in self.replicated.items():
            names = [c for i, own in members for c in fit.blocks[i].context.columns[own]]
            self.coords[f"{name}_feature"] = unique_names(map(str, names))
            values = np.hstack([self.cells[i][:, own] for i, own in members])
            self.data[name] = (("row", f"{name}_feature"), values)
        self.size = 3 * sum(values.size for _, values in self.data.values())

    def replicate(
        self, rng: np.random.Generator, draws: list[Draws], likelihood: bool
    ) -> tuple[Draws, Draws]:
        """The replicates for one slab of draws, and the log likelihoods if they are wanted."""
        joint = self.fit.log_joint_at(self.encoded, draws)
        log_proba = log_softmax(joint).transpose(2, 0, 1)
        size, n, _ = log_proba.shape
        draw, row = np.divmod(np.arange(size * n), n)
        replicates: Draws = {"y": draw_levels(rng, np.exp(log_proba), draw, row).reshape(size, n)}
        for name, members in self.replicated.items():
            pieces = []
            for i, columns in members:
                x = self.fit.blocks[i].simulate(rng, draws[i], draw, self.y[row])
                pieces.append(_as_numbers(self.fit.blocks[i], x)[:, columns])
            replicates[name] = np.hstack(pieces).reshape(size, n, -1)
        if "x_code" in replicates:  # blank where the data are, so that their counts compare
            replicates["x_code"][:, self.data["x_code"][1] == BLANK] = BLANK
        if not likelihood:
            return replicates, {}
        logs = {"y": log_proba[:, np.arange(n), self.y]}
        if self.joint:
            logs["x_row"] = log_sum_exp(joint, axis=1)[:, 0].T
        for name, members in self.replicated.items():
            logs[name] = np.dstack([self._cell_logs(i, draws[i])[..., own] for i, own in members])
        return replicates, {name: untied(values, rng) for name, values in logs.items()}

    def _cell_logs(self, number: int, draws: Draws) -> Array:
        """(S, n, d): log p(cell | its row's class, θ). Inseparable columns share their term."""
        block, cells = self.fit.blocks[number], self.cells[number]
        if block.kind != "number":
            sizes = [len(column.levels) for column in block.columns()]
            places = np.cumsum(sizes) - sizes + cells
            return np.where(cells == BLANK, 0, draws[block.names[0]][:, self.y[:, None], places])
        terms = block.log_terms_at(self.encoded[number], draws)[np.arange(len(self.y)), self.y]
        return np.broadcast_to(terms.transpose(2, 0, 1), (terms.shape[2], *cells.shape))


def _as_numbers(block: Block, x: Encoded) -> Array:
    """Levels become their places among the column's levels."""
    if sparse.issparse(x):
        return np.nan_to_num(x.toarray(), nan=BLANK).astype(int)
    columns = (column for _, column in block.decode(x).items())
    return np.column_stack(
        [c.cat.codes.astype(int) if c.dtype == "category" else c for c in columns]
    )
