"""Categorical columns.

    θ ~ Dirichlet(α),   x ~ Categorical(θ)

A level seen n times among a class's N cells has the predictive probability

    P(x | class, D) = (n + α) / (N + Sα),

which is Laplace smoothing with λ = α. `distributions/dirichlet.py` has the other estimates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Level, Recount, Table, Target, cells
from bayesnb._util import limits
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, match_keys
from bayesnb._util.arrays import Array, draw_levels, subtract_counts
from bayesnb._util.errors import listing, show
from bayesnb._util.tags import saved
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.families.block import Context, Draws
from bayesnb.families.column import Column, Kind
from bayesnb.families.factor import Factor, ratios
from bayesnb.families.family import Family
from bayesnb.families.parameter import Parameter
from bayesnb.families.shared.alpha import by_level, listed_levels
from bayesnb.families.shared.dirichlet_block import DirichletBlock, describe_prior, log_share
from bayesnb.families.shared.level_counts import LevelCounts, count_levels, spread_over
from bayesnb.families.shared.level_lookup import Lookup
from bayesnb.families.shared.listed_levels import with_listed_levels

LEVEL_PROB = Parameter("level_prob", "level", "share", "likelihood ratio", probability=True)
FEW_LEVELS = 8  # in the average column


@saved("Categorical")
@dataclass(frozen=True, eq=False, repr=False)
class Categorical(Family[LevelCounts]):
    """One of a few levels, with a Dirichlet prior on their probabilities.

    Parameters
    ----------
    alpha
        Overrides the model's. It may be keyed by level, or by class and then by level. A level
        that it lists counts even if no row has it.
    levels
        Declares the levels. Otherwise they are a `category`'s, or those seen in training.

    Examples
    --------
    >>> from bayesnb import BayesianNB, Categorical
    >>> model = BayesianNB(Categorical(alpha={"red": 2, "blue": 1})).fit([["red"]], ["apple"])
    >>> model.estimates().query("level == 'blue'")["mean"].item()
    0.25
    """

    alpha: Alpha | None = None
    levels: Sequence[Level] | None = None
    kind: ClassVar[Kind] = "level"
    truncates: ClassVar[bool] = False  # whether 2.7 is the level 2

    def collect(self, table: Table, positions: Array, target: Target) -> LevelCounts:
        columns = [column for column in count_levels(table, positions, target) if column]
        if declared := self._declared_levels():
            for position, (seen, _) in zip(positions, columns, strict=True):
                cells.check_one_type(f"{table.name(position)}, with levels=,", declared + seen[:1])
            columns = [(declared, spread_over(column, declared)) for column in columns]
        return LevelCounts.join(columns, len(target.classes))

    def least_size(self, table: Table, positions: Array) -> int:
        return sum(len(self._declared_levels() or table.levels(each)[1]) for each in positions)

    def settle(self, statistics: LevelCounts, columns: pd.Index) -> LevelCounts:
        limits.check_levels(statistics.sizes, columns)
        return statistics

    def blocks(
        self, statistics: LevelCounts, context: Context, ordered: Array | bool = False
    ) -> list["CategoricalBlock"]:
        """`ordered` marks columns of numbers that were only taken for codes."""
        if is_keyed(self.alpha) and self.levels is None:
            statistics = with_listed_levels(statistics, listed_levels(self.alpha), context)
        kept = statistics.sizes > 0
        lookup = Lookup(statistics.select(kept), (kept & ordered)[kept], self.truncates)
        return [CategoricalBlock(self, context.select(kept), lookup)] if kept.any() else []

    def declares(self, levels: Sequence[Level], j: int) -> Array:
        """Which of column j's levels would be there even if no row held them."""
        listed = match_keys(dict.fromkeys(listed_levels(self.alpha)), levels)
        every = self.levels is not None or is_sequence(self.alpha)
        return np.array([every or level in listed for level in levels])

    def _declared_levels(self) -> tuple[Level, ...]:
        if (given := self.levels) is None:
            return ()
        clean = is_sequence(given) and not any(map(pd.isna, given))
        levels = tuple(map(cells.as_level, given)) if clean else ()
        cells.check_one_type("levels", levels)
        if not levels or len(set(levels)) < len(levels):
            raise ValueError(f"levels must list each level once, with no blank: {show(given)}.")
        return levels


class CategoricalBlock(DirichletBlock):
    """x is (n, d): each cell's place among the L levels, or −1 where it is no evidence."""

    unknowns = (LEVEL_PROB,)

    def __init__(self, family: Categorical, context: Context, lookup: Lookup) -> None:
        self.lookup, self.levels, self.starts = lookup, lookup.seen.levels, lookup.starts
        super().__init__(family, context, Dirichlet(0.0, lookup.seen.counts, lookup.seen.sizes))

    def columns(self) -> list[Column]:
        pairs = zip(super().columns(), self.levels, strict=True)
        return [column._replace(levels=levels) for column, levels in pairs]

    def labels(self) -> tuple[Array, Array]:
        columns = np.repeat(self.context.columns.to_numpy(dtype=object), self.prior.sizes)
        return columns, np.fromiter(chain(*self.levels), dtype=object)

    def alpha_by_level(self, alpha: Alpha) -> Array:
        return by_level(alpha, list(chain(*self.levels)), self.context)

    def describe(self, j: int) -> str:
        return f"{describe_prior(self, self.lookup.span(j))} over {listing(self.levels[j], most=5)}"

    def encode(self, table: Table) -> Array:
        return self.lookup.places(table, self.positions)

    def decode(self, x: Array) -> pd.DataFrame:
        codes = np.where(x >= 0, x - self.starts, -1).T
        return pd.DataFrame(
            {
                j: pd.Categorical.from_codes(codes[j], pd.Index(own))
                for j, own in enumerate(self.levels)
            }
        )

    def sum_over_levels(self, x: Array, values: Array) -> Array:
        (n, d), (width, wanted) = x.shape, values.shape
        stored = (x >= 0).ravel() * 1.0, np.maximum(x, 0).ravel(), np.arange(n + 1) * d
        one_hot = sparse.csr_array(stored, shape=(n, width))
        # With few levels and many draws, a dense product is several times faster.
        dense = width <= FEW_LEVELS * d and wanted > width
        return (one_hot.toarray() if dense else one_hot) @ values

    def log_terms(self, x: Array, estimate: str, recount: Recount | None = None) -> Array:
        if recount is None:
            logs = self.log_probabilities(estimate)[x]
            return np.where(x[..., None] >= 0, logs, 0.0).transpose(0, 2, 1)
        tops, bottoms = self.fraction(estimate)
        top, held = self.recounted(x, recount.by_class(len(self.classes))[:, None], estimate)
        # An undeclared level that no other row holds leaves with the row, which meets it as unseen.
        stays = held | self._declared[x, None] | recount.categories(self.positions)[:, None]
        bottom, stand_in = (
            subtract_counts(bottoms[x], tops[x] - top * stays),
            self.lookup.stand_ins[x],
        )
        top, size = np.where(stays, top, tops[stand_in]), self.prior.sizes[:, None] - ~stays
        terms = log_share(top, bottom, np.maximum(size, 1), self.floor)
        known = (x[..., None] >= 0) & (stays | (stand_in[..., None] >= 0))
        return np.where(known, terms, 0.0).transpose(0, 2, 1)

    @cached_property
    def _declared(self) -> Array:
        return np.concatenate([self.family.declares(own, j) for j, own in enumerate(self.levels)])

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        x, factors = self.encode(table), []
        for j, logs in enumerate(self.log_terms(x, estimate)[0].T):
            column, place = self.context.columns[j], x[0, j]
            codes, levels = table.levels(self.positions[j])
            value = levels[codes[0]] if codes[0] >= 0 else None
            if place < 0:
                factors.append(
                    Factor(column, value, logs, None, "blank" if value is None else "unseen")
                )
                continue
            if self.lookup.ordered[j] and value != (
                level := self.levels[j][place - self.starts[j]]
            ):
                value = f"{value}, taken as {level}"
            factors.append(Factor(column, value, logs, ratios(self.posterior, place, estimate)))
        return factors

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Array:
        chances = (
            np.exp(draws["level_prob"][..., self.lookup.span(j)]) for j in range(len(self.levels))
        )
        return np.column_stack([draw_levels(rng, each, draw, y) for each in chances]) + self.starts
