"""Categorical columns.

    θ ~ Dirichlet(α),   x ~ Categorical(θ)

A level seen n times among a class's N cells has the predictive probability

    P(x | class, D) = (n + α) / (N + Sα),

which is Laplace smoothing with λ = α. `dirichlet.py` has the other estimates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb import cells, limits
from bayesnb.arguments import is_sequence, rekey
from bayesnb.errors import listing, show
from bayesnb.families.base import Block, Builder, Context, Draws, Factor, Family
from bayesnb.families.dirichlet import Dirichlet, vanishing_ratio
from bayesnb.families.dirichlet_block import DirichletBlock, listed_levels
from bayesnb.families.level_counts import LevelCounts, count_levels, spread_over
from bayesnb.families.plausible import Plausible
from bayesnb.numerics import Array, remove
from bayesnb.table import Table
from bayesnb.tags import saved
from bayesnb.target import Target


@saved("Categorical")
@dataclass(frozen=True, eq=False, repr=False)
class Categorical(Family):
    """One of a few levels, with a Dirichlet prior on their probabilities.

    `alpha` overrides the model's. It may be keyed by level, or by class and then by level.
    `levels` declares the levels; otherwise they are a `category`'s, or those seen in training.
    """

    alpha: Any = None
    levels: Sequence[Any] | None = None
    takes: ClassVar[str] = "levels"
    truncates: ClassVar[bool] = False  # whether 2.7 is the level 2

    def collect(self, table: Table, positions: Array, target: Target) -> LevelCounts:
        columns = [column for column in count_levels(table, positions, target) if column]
        if self.levels is not None:
            declared = self._declared_levels()
            for position, (seen, _) in zip(positions, columns, strict=True):
                cells.check_one_type(f"{table.name(position)}, with levels=,", declared + seen[:1])
            columns = [(declared, spread_over(column, declared)) for column in columns]
        return LevelCounts.join(columns, len(target.classes))

    def least_size(self, table: Table, positions: Array) -> int:
        if self.levels is not None:
            return len(self._declared_levels()) * len(positions)
        return sum(len(table.levels(position)[1]) for position in positions)

    def settle(self, statistics: LevelCounts, columns: pd.Index) -> LevelCounts:
        limits.check_levels(statistics.sizes, columns)
        return statistics

    def blocks(self, statistics: LevelCounts, context: Context) -> list[Block]:
        return categorical_blocks(self, statistics, context, np.zeros(len(context.columns), bool))

    def declares(self, table: Table, position: int, levels: Sequence[Any]) -> Array:
        """Which of a column's levels would be there even if no row held them."""
        category = isinstance(table.values(position).dtype, pd.CategoricalDtype)
        every = category or self.levels is not None or is_sequence(self.alpha)
        listed = rekey(dict.fromkeys(listed_levels(self.alpha)), levels)
        return np.array([every or level in listed for level in levels])

    def _declared_levels(self) -> tuple[Any, ...]:
        given: Any = self.levels
        levels = tuple(map(cells.as_level, given)) if is_sequence(given) else ()
        if levels and not any(map(pd.isna, given)):
            cells.check_one_type("levels", levels)
        if not levels or len(set(levels)) < len(levels) or any(map(pd.isna, given)):
            raise ValueError(f"levels must list each level once, with no blank: {show(given)}.")
        return levels


def categorical_blocks(
    family: Categorical, statistics: LevelCounts, context: Context, guessed: Array
) -> list[Block]:
    """`guessed` marks columns of numbers that were taken for codes."""
    kept = statistics.sizes > 0
    if not kept.any():
        return []
    return [CategoricalBlock(family, context.select(kept), statistics.select(kept), guessed[kept])]


class CategoricalBlock(DirichletBlock):
    """x is (n, d): each cell's place among the L levels, or −1 where it is no evidence."""

    names = ("level_prob",)
    dim = "level"

    def __init__(
        self, family: Categorical, context: Context, statistics: LevelCounts, guessed: Array
    ) -> None:
        self.levels = statistics.levels
        self.starts = np.cumsum(statistics.sizes) - statistics.sizes
        self.guessed = guessed
        super().__init__(family, context, Dirichlet(statistics.counts, statistics.sizes))

    def labels(self) -> tuple[Array, Array]:
        columns = np.repeat(self.context.columns.to_numpy(dtype=object), self.dirichlet.sizes)
        return columns, np.fromiter(chain(*self.levels), dtype=object)

    def describe(self, column: int) -> str:
        prior = self.describe_alpha(self._span(column))
        return f"{prior} over {listing(self.levels[column], most=5)}"

    def _span(self, column: int) -> slice:
        return slice(self.starts[column], self.starts[column] + len(self.levels[column]))

    @cached_property
    def _places(self) -> list[dict[Any, int]]:
        return [
            {cells.single(level): start + i for i, level in enumerate(levels)}
            | {level: start + i for i, level in enumerate(levels)}
            for start, levels in zip(self.starts.tolist(), self.levels, strict=True)
        ]

    def _lookup(self, table: Table) -> tuple[Array, Array]:
        x = np.empty((len(table), len(self.positions)), dtype=np.intp)
        unseen = np.zeros(len(self.positions), dtype=int)
        for j, position in enumerate(self.positions):
            codes, levels = table.levels(position)
            cells.check_one_type(table.name(position), [self.levels[j][0], *levels[:1]])
            if self.family.truncates:
                levels = [level // 1 for level in levels]
            levels = [v if v in self._places[j] else cells.single(v) for v in levels]
            places = cells.recode(codes, levels, self._places[j])
            unseen[j] = np.count_nonzero(places < 0) - np.count_nonzero(codes < 0)
            if self.guessed[j] and unseen[j]:  # it may be a count or a grade, where 6 is like 5
                places = np.append(self.starts[j] + nearest_level(self.levels[j], levels), -1)[
                    codes
                ]
            x[:, j] = places
        return x, unseen

    def encode(self, table: Table) -> Array:
        x, unseen = self._lookup(table)
        for j in np.flatnonzero(self.guessed & (unseen > 0)).tolist():
            values, rows = (
                np.array(self.levels[j], dtype=float)[:, None],
                self.dirichlet.counts[:, self._span(j)].sum(axis=0),
            )
            mean = np.average(values, axis=0, weights=rows)
            sd = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=rows))
            plausible = Plausible.around(rows.sum(), mean, sd, values[0], values[-1])
            plausible.check(table, self.positions[[j]], table.numbers(self.positions[[j]]))
        return x

    def observed(self, table: Table) -> Array:
        x = self.encode(table)
        return np.where(x >= 0, x - self.starts, np.nan)

    def unseen(self, table: Table) -> Array:
        return self._lookup(table)[1]

    def total(self, x: Array, values: Array) -> Array:
        n, d = x.shape
        one_hot = sparse.csr_array(
            ((x >= 0).ravel() * 1.0, np.maximum(x, 0).ravel(), np.arange(n + 1) * d),
            shape=(n, self.width),
        )
        # With few levels and many draws, a dense product is several times faster.
        dense = self.width <= 8 * d and values.shape[1] > self.width
        return (one_hot.toarray() if dense else one_hot) @ values

    def column_log_likelihood(self, x: Array, estimate: str) -> Array:
        factors = np.where(x[..., None] >= 0, self.log_probabilities(estimate)[x], 0.0)
        return factors.transpose(0, 2, 1)

    @cached_property
    def _windows(self) -> tuple[Array, ...] | None:
        from bayesnb.kernels.codes import windows

        return windows(self.levels)

    def compiled_log_likelihood(self, table: Table, estimate: str) -> Array | None:
        if (table.kinds[self.positions] != cells.NUMBER).any() or self._windows is None:
            return None
        from bayesnb.kernels.codes import sum_codes

        x = table.unchecked_numbers(self.positions)
        result = sum_codes(x, self._windows, self.log_probabilities(estimate))
        if result is None or result[1][self.guessed | self.family.truncates].any():
            return None
        return result[0]

    def without_own_row(self, table: Table, target: Target, estimate: str) -> Array:
        """A level that no other row holds leaves with the row, which then meets it as unseen."""
        x, (tops, bottoms) = self.encode(table), self.dirichlet.fraction(estimate)
        result = np.zeros((2, len(x), len(self.classes)))
        for j, levels in enumerate(self.levels):
            rows = np.flatnonzero(x[:, j] >= 0)
            level, k, weight = x[rows, j], target.codes[rows], target.weights[rows]
            before, after, alone = self.tops_without(level, k, weight, estimate)
            declared = self.family.declares(table, self.positions[j], levels)
            leaves = (alone & ~declared[level - self.starts[j]])[:, None]
            bottom = remove(bottoms.T[level], before - after * ~leaves)
            ordered = self.guessed[j] and len(levels) > 1
            if ordered:
                after = np.where(
                    leaves,
                    tops[:, self._span(j)].T[neighbours(levels)][level - self.starts[j]],
                    after,
                )
            terms = np.stack(vanishing_ratio(after, bottom, np.maximum(len(levels) - leaves, 1)))
            result[:, rows] += np.where(leaves & (not ordered), 0, terms)
        return result

    def working(self, table: Table, estimate: str) -> list[Factor]:
        x, unseen = self._lookup(table)
        logs = self.column_log_likelihood(x, estimate)[0].T
        factors = []
        for j, (column, level) in enumerate(zip(self.context.columns, x[0], strict=True)):
            codes, levels = table.levels(self.positions[j])
            value = levels[codes[0]] if codes[0] >= 0 else None
            if level >= 0:
                if unseen[j]:
                    value = f"{value}, taken as {self.levels[j][level - self.starts[j]]}"
                factors.append(Factor(column, value, logs[j], self.ratios(level, estimate)))
            else:
                factors.append(
                    Factor(column, value, logs[j], None, "unseen" if unseen[j] else "blank")
                )
        return factors

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        columns = {}
        for j, levels in enumerate(self.levels):
            codes = pick(rng, np.exp(draws["level_prob"][..., self._span(j)]), draw, y)
            columns[j] = pd.Categorical.from_codes(codes, pd.Index(levels))
        return pd.DataFrame(columns)

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        x = self.encode(table)
        for size in np.unique(self.dirichlet.sizes):
            # Only observed cells: PyMC would make a blank a discrete unknown, which NUTS can't do.
            row, column = np.nonzero((x >= 0) & (self.dirichlet.sizes == size))
            start = self.starts[column]
            logits = theta["level_prob"][y[row, None], start[:, None] + np.arange(size)]
            if size > 1:
                observed = x[row, column] - start
                build.observe(f"x_of_{size}", "Categorical", observed, p=build.math.exp(logits))


def nearest_level(levels: Sequence[float], values: Sequence[float]) -> Array:
    """Each value's place among the sorted levels. Half way between two, the lower is taken."""
    known = np.array(levels, dtype=float)
    return np.searchsorted((known[1:] + known[:-1]) / 2, np.array(values, dtype=float))


def neighbours(levels: Sequence[float]) -> Array:
    """For each of the sorted levels, the place of the nearest other one."""
    gaps = np.diff(np.array(levels, dtype=float), prepend=-np.inf, append=np.inf)
    return np.arange(len(levels)) + np.where(gaps[:-1] <= gaps[1:], -1, 1)


def pick(rng: np.random.Generator, probabilities: Array, draw: Array, y: Array) -> Array:
    """For each i, a level picked with probabilities[draw[i], y[i]]."""
    _, n_classes, n_levels = probabilities.shape
    # Distribution number g occupies (g, g + 1] of one long cumulative sum.
    cumulative = np.cumsum(probabilities, axis=2).reshape(-1, n_levels)
    cumulative = np.minimum(cumulative, 1) + np.arange(len(cumulative))[:, None]
    which = draw * n_classes + y
    found = np.searchsorted(cumulative.ravel(), which + rng.random(len(which)), side="right")
    return np.clip(found - which * n_levels, 0, n_levels - 1)
