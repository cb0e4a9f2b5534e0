"""Columns of 0 and 1, such as whether each word occurs.

    θ ~ Beta(α, α),   x ~ Bernoulli(θ)

This is a Categorical with two levels, arranged so that only the 1s are ever stored.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from bayesnb import cells, limits
from bayesnb.arguments import is_keyed, number
from bayesnb.families.base import Block, Builder, Context, Draws, Factor, Family, Sufficient
from bayesnb.families.dirichlet import Dirichlet
from bayesnb.families.dirichlet_block import DirichletBlock
from bayesnb.families.multinomial import class_totals, is_small
from bayesnb.numerics import WORKING_CELLS, Array, by_rows, remove, spans
from bayesnb.table import Table
from bayesnb.tags import saved
from bayesnb.target import Target


@saved("BinaryCounts", "zeros ones")
@dataclass(frozen=True, eq=False)
class BinaryCounts(Sufficient):
    zeros: Array
    ones: Array


@saved("Bernoulli")
@dataclass(frozen=True, eq=False, repr=False)
class Bernoulli(Family):
    """0 or 1 in each column, sparse or dense, with a Beta prior.

    `alpha` overrides the model's. It may be keyed by level, 0 and 1, or list one per column.
    With `binarize`, values above that threshold are 1 and the rest 0.
    """

    alpha: Any = None
    binarize: float | None = None

    def read(self, table: Table, positions: Array) -> sparse.csr_array:
        """The cells that are not 0: each is 1, or NaN for a blank."""
        if self.binarize is None:
            x = table.sparse_numbers(positions)
            table.refuse(
                (x.data != 0) & (x.data != 1) & ~np.isnan(x.data),
                x,
                positions,
                "Bernoulli takes 0 and 1. Bernoulli(binarize=0) turns counts into presence.",
            )
        elif number("binarize", self.binarize, "non-negative" if table.sparse else "") >= 0:
            x = table.sparse_numbers(positions)
            x.data = _above(x.data, self.binarize)
        else:
            x = sparse.csr_array(_above(table.numbers(positions), self.binarize))
        x.eliminate_zeros()
        return x

    def collect(self, table: Table, positions: Array, target: Target) -> BinaryCounts:
        limits.check_parameters(len(target.classes), 2 * len(positions))
        ones, blanks = (class_totals(part, target) for part in _split(self.read(table, positions)))
        return BinaryCounts(remove(target.class_count()[:, None], ones + blanks), ones)

    def blocks(self, statistics: BinaryCounts, context: Context) -> list[Block]:
        counts = np.stack([statistics.zeros, statistics.ones], axis=2)
        sizes = np.full(counts.shape[1], 2)
        return [BernoulliBlock(self, context, Dirichlet(counts.reshape(len(counts), -1), sizes))]


def _above(values: Array, threshold: float) -> Array:
    """1, 0 or NaN. A float32 0.1 is not above 0.1, though it rounds upwards."""
    return np.heaviside(values - threshold, 0) * (values != cells.single(float(threshold)))


def _split(x: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Indicators of the 1s, and of the blanks."""
    ones, blanks = x.copy(), x.copy()
    ones.data, blanks.data = np.nan_to_num(x.data), np.isnan(x.data) * 1.0
    blanks.eliminate_zeros()
    return ones, blanks


class BernoulliBlock(DirichletBlock):
    """x is sparse (n, d). Column j's levels 0 and 1 are at places 2j and 2j + 1."""

    names = ("level_prob",)
    dim = "level"

    def labels(self) -> tuple[Array, Array]:
        columns = self.context.columns.to_numpy(dtype=object)
        return np.repeat(columns, 2), np.array([0, 1] * len(columns), dtype=object)

    def uneven_alpha(self, alpha: Any) -> Array:
        return super().uneven_alpha(alpha if is_keyed(alpha) else np.repeat(alpha, 2))

    def describe(self, column: int) -> str:
        return f"{self.describe_alpha(slice(2 * column, 2 * column + 2))} over 0, 1"

    def encode(self, table: Table) -> sparse.csr_array:
        return self.family.read(table, self.positions)

    def observed(self, table: Table) -> Array:
        return self.encode(table).toarray()

    def total(self, x: sparse.csr_array, values: Array) -> Array:
        """Start from a row of 0s, then correct for each 1 and each blank."""
        ones, blanks = _split(x)
        absent, present = values[0::2], values[1::2]
        total = absent.sum(axis=0) + ones @ (present - absent)
        return total - blanks @ absent if blanks.nnz else total

    def column_log_likelihood(self, x: sparse.csr_array, estimate: str) -> Array:
        logs, cell = self.log_probabilities(estimate).T, x.toarray()[:, None]
        return np.where(np.isnan(cell), 0, np.where(cell == 1, logs[:, 1::2], logs[:, 0::2]))

    def left_out(self, x: sparse.csr_array, target: Target, estimate: str) -> tuple[Any, Array]:
        def row_of_zeros(kinds: Array) -> Array:
            k, weight = kinds[:, :1].astype(np.intp), kinds[:, 1:]
            return self.level_left_out(k, np.arange(0, self.width, 2), weight, estimate).sum(2).T

        kinds, kind = np.unique(np.c_[target.codes, target.weights], axis=0, return_inverse=True)
        result = by_rows(row_of_zeros, kinds, self.width)[kind]
        row, column = x.tocoo().coords
        k, weight = target.codes[row], target.weights[row]
        change = np.nan_to_num(x.data) * self.level_left_out(k, 2 * column + 1, weight, estimate)
        change -= self.level_left_out(k, 2 * column, weight, estimate)
        np.add.at(result, row, change.T)
        return result[:, 0], result[:, 1]

    def working(self, table: Table, estimate: str) -> list[Factor]:
        x = self.encode(table)
        values, logs = x.toarray()[0], self.column_log_likelihood(x, estimate)[0].T
        listed = np.arange(len(values)) if len(values) <= 30 else x.indices
        factors = []
        for j in listed.tolist():
            column = self.context.columns[j]
            if np.isnan(values[j]):
                factors.append(Factor(column, None, logs[j], skipped="blank"))
            else:
                value = int(values[j])
                ratios = self.ratios(2 * j + value, estimate) if len(values) <= 30 else None
                factors.append(Factor(column, value, logs[j], ratios))
        if others := len(values) - len(listed):
            rest = np.delete(logs, listed, axis=0).sum(axis=0)
            factors.append(Factor(f"{others:,} other columns", 0, rest))
        return factors

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        present = np.exp(draws["level_prob"][..., 1::2])
        pieces = []
        for rows in spans(len(y), WORKING_CELLS // self.width):
            chance = present[draw[rows], y[rows]]
            pieces.append(sparse.csr_array(rng.random(chance.shape) < chance, dtype=np.int64))
        return sparse.vstack(pieces, format="csr")

    def as_input(self, simulated: Any) -> Any:
        threshold = self.family.binarize or 0
        if threshold < 0:
            return sparse.csr_array(simulated.toarray() + np.floor(threshold))
        return simulated * (int(threshold) + 1)

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        x = self.encode(table)
        absent, present = theta["level_prob"][:, 0::2], theta["level_prob"][:, 1::2]
        if is_small(table, x):
            dense = x.toarray()
            row, column = np.nonzero(~np.isnan(dense))
            chance = build.math.exp(present[y[row], column])
            build.observe("x_binary", "Bernoulli", dense[row, column].astype(int), p=chance)
        else:
            row, column = x.tocoo().coords
            change = np.nan_to_num(x.data) * present[y[row], column] - absent[y[row], column]
            build.potential("x_binary", absent.sum(axis=1)[y].sum() + change.sum())
