"""Columns of 0 and 1, such as whether each word occurs.

    θ ~ Beta(α, α),   x ~ Bernoulli(θ)

This is a Categorical with two levels, arranged so that only the 1s are ever stored.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from bayesnb._data import Recount, Table, Target, cells
from bayesnb._util import limits
from bayesnb._util.arguments import Alpha, is_keyed, number
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    by_rows,
    row_sums,
    spans,
    subtract_counts,
    to_sparse,
    with_values,
)
from bayesnb._util.tags import saved
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.families.block import Context, Draws
from bayesnb.families.categorical import LEVEL_PROB
from bayesnb.families.column import Column, Kind
from bayesnb.families.factor import Factor, ratios
from bayesnb.families.family import Family, Sufficient
from bayesnb.families.shared.alpha import by_level
from bayesnb.families.shared.dirichlet_block import DirichletBlock, describe_prior, log_share

MOST_LISTED = 30  # past this many columns, the working lists only the 1s


@saved("BinaryCounts", "zeros ones")
@dataclass(frozen=True, eq=False)
class BinaryCounts(Sufficient):
    zeros: Array
    ones: Array


@saved("Bernoulli")
@dataclass(frozen=True, eq=False, repr=False)
class Bernoulli(Family[BinaryCounts]):
    """0 or 1 in each column, sparse or dense, with a Beta prior.

    `alpha` overrides the model's. It may be keyed by level, 0 and 1, or list one per column.
    With `binarize`, values above that threshold are 1 and the rest 0.
    """

    alpha: Alpha | None = None
    binarize: float | None = None

    kind: ClassVar[Kind] = "binary"

    def read(self, table: Table, positions: Array) -> sparse.csr_array:
        """The cells that are not 0: each is 1, or NaN for a blank."""
        if self.binarize is not None:
            number("binarize", self.binarize, "non-negative" if table.sparse else "")
            if self.binarize < 0:
                return to_sparse(_above(table.numbers(positions), self.binarize))
        x = table.sparse_numbers(positions)
        if self.binarize is not None:
            return with_values(x, _above(x.data, self.binarize))
        table.refuse(
            (x.data != 0) & (x.data != 1) & ~np.isnan(x.data),
            x,
            positions,
            "Bernoulli takes 0 and 1. Bernoulli(binarize=0) turns counts into presence.",
        )
        return with_values(x, x.data)

    def collect(self, table: Table, positions: Array, target: Target) -> BinaryCounts:
        limits.check_parameters(len(target.classes), 2 * len(positions))
        ones, blanks = (
            target.totals(indicators) for indicators in _split(self.read(table, positions))
        )
        return BinaryCounts(subtract_counts(target.class_count()[:, None], ones + blanks), ones)

    def blocks(self, statistics: BinaryCounts, context: Context) -> list["BernoulliBlock"]:
        counts = np.stack([statistics.zeros, statistics.ones], axis=2)
        counted = Dirichlet(0.0, counts.reshape(len(counts), -1), np.full(counts.shape[1], 2))
        return [BernoulliBlock(self, context, counted)]


def _above(values: Array, threshold: float) -> Array:
    """1, 0 or NaN. A float32 0.1 is not above 0.1, though it rounds upwards."""
    above = (values > threshold) & (values != cells.single(float(threshold)))
    return np.where(np.isnan(values), values, above)


def _split(x: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Indicators of the 1s, and of the blanks."""
    if not (blank := np.isnan(x.data)).any():
        return x, sparse.csr_array(x.shape)
    return with_values(x, ~blank * 1.0), with_values(x, blank * 1.0)


class BernoulliBlock(DirichletBlock):
    """x is sparse (n, d). Column j's levels 0 and 1 are at places 2j and 2j + 1."""

    unknowns = (LEVEL_PROB,)

    def columns(self) -> list[Column]:
        threshold = self.family.binarize or 0.0
        return [column._replace(levels=(0, 1), threshold=threshold) for column in super().columns()]

    def labels(self) -> tuple[Array, Array]:
        columns = self.context.columns.to_numpy(dtype=object)
        return np.repeat(columns, 2), np.array([0, 1] * len(columns), dtype=object)

    def alpha_by_level(self, alpha: Alpha) -> Array:
        given = alpha if is_keyed(alpha) else np.repeat(np.asarray(alpha), 2)
        return by_level(given, [0, 1] * len(self.positions), self.context)

    def describe(self, j: int) -> str:
        return f"{describe_prior(self, slice(2 * j, 2 * j + 2))} over 0, 1"

    def encode(self, table: Table) -> sparse.csr_array:
        return self.family.read(table, self.positions)

    def decode(self, x: sparse.csr_array) -> sparse.csr_array:
        threshold = self.family.binarize or 0
        if threshold < 0:
            return sparse.csr_array(x.toarray() + np.floor(threshold))
        return x * (int(threshold) + 1)

    def sum_over_levels(self, x: sparse.csr_array, values: Array) -> Array:
        """Start from a row of 0s, then correct for each 1 and each blank."""
        ones, blanks = _split(x)
        absent, present = values[0::2], values[1::2]
        total = absent.sum(axis=0) + ones @ (present - absent)
        return total - blanks @ absent if blanks.nnz else total

    def _log_share(self, level: Array, change: Array, estimate: str) -> Array:
        """(…, K): the levels' log probabilities, after adding `change` to their counts."""
        top = self.recounted(level, change, estimate)[0]
        return log_share(top, top + self.fraction(estimate)[0][level ^ 1], 2, self.floor)

    def log_terms(
        self, x: sparse.csr_array, estimate: str, recount: Recount | None = None
    ) -> Array:
        cells = x.toarray()
        level = 2 * np.arange(x.shape[1]) + (cells == 1)
        change = np.zeros(1) if recount is None else recount.by_class(len(self.classes))[:, None]
        terms = self._log_share(level, change, estimate)
        return np.where(np.isnan(cells)[..., None], 0, terms).transpose(0, 2, 1)

    def log_likelihood(
        self, x: sparse.csr_array, estimate: str, recount: Recount | None = None
    ) -> Array:
        if recount is None:
            return super().log_likelihood(x, estimate)
        # As in `sum_over_levels`. Rows that are recounted alike share their row of 0s.
        change, zeros = recount.by_class(len(self.classes)), 2 * np.arange(x.shape[1])
        kinds, kind = np.unique(change, axis=0, return_inverse=True)
        blank = by_rows(
            lambda own: self._log_share(zeros, own[:, None], estimate).sum(1),
            self.n_parameters,
            kinds,
        )
        row, column = x.tocoo().coords
        present, absent = (self._log_share(2 * column + i, change[row], estimate) for i in (1, 0))
        return blank[kind] + row_sums(x, np.nan_to_num(x.data)[:, None] * present - absent)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        x = self.encode(table)
        values, logs = x.toarray()[0], self.log_terms(x, estimate)[0].T
        few, factors = len(values) <= MOST_LISTED, []
        listed = np.arange(len(values)) if few else x.indices
        for j, column in zip(listed.tolist(), self.context.columns[listed], strict=True):
            if np.isnan(values[j]):
                factors.append(Factor(column, None, logs[j], skipped="blank"))
            else:
                exact = ratios(self.posterior, 2 * j + int(values[j]), estimate) if few else None
                factors.append(Factor(column, int(values[j]), logs[j], exact))
        if others := len(values) - len(listed):
            rest = np.delete(logs, listed, axis=0).sum(axis=0)
            factors.append(Factor(f"{others:,} other columns", 0, rest))
        return factors

    def simulate(
        self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array
    ) -> sparse.csr_array:
        present, pieces = np.exp(draws["level_prob"][..., 1::2]), []
        for rows in spans(len(y), WORKING_CELLS // (2 * len(self.positions))):
            chance = present[draw[rows], y[rows]]
            pieces.append(sparse.csr_array(rng.random(chance.shape) < chance, dtype=np.int64))
        return sparse.vstack(pieces, format="csr")
