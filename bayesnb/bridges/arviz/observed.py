"""The rows' part of the DataTree: what was observed, its replicates and its likelihood."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Table
from bayesnb._util.arrays import Array, draw_levels, log_softmax, log_sum_exp, starts_of
from bayesnb.bridges.coordinates import Dims, row_names, unique_names
from bayesnb.evaluation.loo import untied
from bayesnb.families.block import Block, Draws, Encoded, Selection
from bayesnb.model.naive import NaiveModel

MISSING = -1  # in `x_code`, which holds whole numbers so that ArviZ takes it for discrete


class BlockColumns(NamedTuple):
    """The columns of one block that go into `x` or `x_code`."""

    number: int  # of the block, among the model's
    block: Block
    cells: Array  # (n, d) all the block's cells, as numbers
    columns: Array  # which of the d are exported


class Observed:
    """Labelled rows, and replicates of them: a label given each row, and a row given each label.

    `x` holds the numeric columns and `x_code` the categorical ones, as places among their levels.
    Words are not replicated.
    """

    def __init__(
        self, fit: NaiveModel, keeps: list[Selection], table: Table, y: Array, joint: bool
    ) -> None:
        self.fit = fit
        self.y = y
        self.joint = joint
        self.encoded = [block.encode(table.quiet()) for block in fit.blocks]
        self.replicated = {} if table.sparse else self._columns_to_replicate(keeps)
        self.coords = {"row": row_names(table)}
        self.data: dict[str, tuple[Dims, Array]] = {"y": (("row",), y)}
        for name, parts in self.replicated.items():
            labels = [label for part in parts for label in part.block.context.columns[part.columns]]
            self.coords[f"{name}_feature"] = unique_names(map(str, labels))
            values = np.hstack([part.cells[:, part.columns] for part in parts])
            self.data[name] = (("row", f"{name}_feature"), values)
        # At each draw, a value has two replicates and a log likelihood.
        self.size = 3 * sum(values.size for _, values in self.data.values())

    def _columns_to_replicate(self, keeps: list[Selection]) -> dict[str, list[BlockColumns]]:
        """The columns that have an exported parameter, under the name "x" or "x_code"."""
        replicated = defaultdict(list)
        for number, (block, keep) in enumerate(zip(self.fit.blocks, keeps, strict=True)):
            parameter = block.main_parameter
            kept_features = parameter.features[keep[parameter.name]]
            columns = np.flatnonzero(block.context.columns.isin(kept_features))
            if len(columns) and block.kind != "words":
                name = "x" if block.kind == "number" else "x_code"
                cells = _as_numbers(block, self.encoded[number])
                replicated[name].append(BlockColumns(number, block, cells, columns))
        return replicated

    def replicate(
        self, rng: np.random.Generator, draws: list[Draws], likelihood: bool
    ) -> tuple[Draws, Draws]:
        """The replicates at one batch of draws, and the log likelihoods if they are wanted."""
        log_joint = self.fit.log_joint_at(self.encoded, draws)
        log_proba = log_softmax(log_joint).transpose(2, 0, 1)
        replicates = self._replicates(rng, draws, log_proba)
        if not likelihood:
            return replicates, {}
        logs = {"y": log_proba[:, np.arange(len(self.y)), self.y]}
        if self.joint:
            logs["x_row"] = log_sum_exp(log_joint, axis=1)[:, 0].T
        for name, parts in self.replicated.items():
            by_block = [
                self._cell_logs(part, draws[part.number])[..., part.columns] for part in parts
            ]
            logs[name] = np.dstack(by_block)
        return replicates, {name: untied(values, rng) for name, values in logs.items()}

    def _replicates(self, rng: np.random.Generator, draws: list[Draws], log_proba: Array) -> Draws:
        """One for every pair of a draw and a row. `log_proba` is the (S, n, K) log P(y | x, θ)."""
        n_draws, n_rows, _ = log_proba.shape
        draw, row = np.divmod(np.arange(n_draws * n_rows), n_rows)
        labels = draw_levels(rng, np.exp(log_proba), draw, row)
        replicates: Draws = {"y": labels.reshape(n_draws, n_rows)}
        for name, parts in self.replicated.items():
            by_block = []
            for part in parts:
                x = part.block.simulate(rng, draws[part.number], draw, self.y[row])
                by_block.append(_as_numbers(part.block, x)[:, part.columns])
            replicates[name] = np.hstack(by_block).reshape(n_draws, n_rows, -1)
        if "x_code" in replicates:
            # They are missing where the data are, so that their counts can be compared.
            _, observed_codes = self.data["x_code"]
            replicates["x_code"][:, observed_codes == MISSING] = MISSING
        return replicates

    def _cell_logs(self, part: BlockColumns, draws: Draws) -> Array:
        """(S, n, d): log p(cell | its row's class, θ). Inseparable columns share their term."""
        block = part.block
        if block.kind != "number":
            n_levels = [len(column.levels) for column in block.columns()]
            column_starts = starts_of(n_levels)
            logs = draws[block.names[0]][:, self.y[:, None], column_starts + part.cells]
            return np.where(part.cells == MISSING, 0, logs)
        in_every_class = block.log_terms_at(self.encoded[part.number], draws)
        logs = in_every_class[np.arange(len(self.y)), self.y].transpose(2, 0, 1)
        return np.broadcast_to(logs, (len(logs), *part.cells.shape))


def _as_numbers(block: Block, x: Encoded) -> Array:
    """(n, d): the cells, with each level as its place among the column's levels."""
    if sparse.issparse(x):
        return np.nan_to_num(x.toarray(), nan=MISSING).astype(int)
    return np.column_stack([_column_as_numbers(column) for _, column in block.decode(x).items()])


def _column_as_numbers(column: pd.Series) -> pd.Series:
    return column.cat.codes.astype(int) if column.dtype == "category" else column
