"""Categorical columns.

    θ ~ Dirichlet(α),   x ~ Categorical(θ)

In a column with S levels, one that was seen n times among a class's N cells has the predictive
probability

    P(x | class, data) = (n + α) / (N + Sα),

which is Laplace smoothing with λ = α.

`Categorical.collect` counts n. To predict, `CategoricalBlock.encode` finds a row's levels, and
`shared/dirichlet_block.py` adds up the logs of their probabilities. The formula itself is `mean` in
`distributions/dirichlet.py`, beside the other estimates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Level, Recount, Table, Target, cells
from bayesnb._speed.draws import level_draws
from bayesnb._speed.levels import NumericLevels
from bayesnb._util import limits
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, match_keys
from bayesnb._util.arrays import Array, draw_levels, subtract_counts
from bayesnb._util.errors import listing, show
from bayesnb._util.tags import saved
from bayesnb.distributions.conditioners import Conditioner
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.families.block import Context, Draws
from bayesnb.families.column import Column, Kind
from bayesnb.families.factor import Factor, ratios
from bayesnb.families.family import Family
from bayesnb.families.parameter import Parameter
from bayesnb.families.shared.alpha import by_level, listed_levels
from bayesnb.families.shared.dirichlet_block import DirichletBlock, describe_prior, log_fraction
from bayesnb.families.shared.level_counts import LevelCounts, count_levels, spread_over
from bayesnb.families.shared.level_lookup import Lookup
from bayesnb.families.shared.listed_levels import with_listed_levels

LEVEL_PROB = Parameter("level_prob", "level", "proportion", "likelihood ratio", probability=True)
# Past this many levels in the average column, most draws would be of levels that no new row holds.
FEW_LEVELS = 8


@saved("Categorical")
@dataclass(frozen=True, eq=False, repr=False)
class Categorical(Family[LevelCounts]):
    """One of a few levels, with a Dirichlet prior on their probabilities.

    A level seen n times among a class's N cells, in a column with S levels, has the predictive
    probability (n + α) / (N + Sα). A missing value, or a level that the column does not have, is
    ignored.

    Parameters
    ----------
    alpha : float, "evidence", Prior, sequence or mapping, optional
        The pseudo-count α, in place of the model's `alpha`. It may list one for each level, be
        keyed by level, or be keyed by class and then by level. A level that it names counts even
        if no row has it, and one that it leaves out gets the model's `alpha`.
    levels : sequence, optional
        The levels. A value outside them is ignored. By default they are those of a pandas
        `category`, or else those seen in training.

    Examples
    --------
    >>> from bayesnb import BayesianNB, Categorical
    >>> model = BayesianNB(Categorical(alpha={"red": 2, "blue": 1})).fit([["red"]], ["apple"])
    >>> model.estimates().query("level == 'blue'")["mean"].item()  # (0 + 1) / (1 + 3)
    0.25
    """

    alpha: Alpha | None = None
    levels: Sequence[Level] | None = None
    kind: ClassVar[Kind] = "level"
    truncates: ClassVar[bool] = False  # whether 2.7 is the level 2

    def collect(self, table: Table, positions: Array, target: Target) -> LevelCounts:
        """Count each level in each class."""
        columns = [column for column in count_levels(table, positions, target) if column]
        declared = self._declared_levels()
        if declared:
            for position, (seen, _) in zip(positions, columns, strict=True):
                cells.check_one_type(f"{table.name(position)}, with levels=,", declared + seen[:1])
            columns = [(declared, spread_over(column, declared)) for column in columns]
        return LevelCounts.join(columns, len(target.classes))

    def least_size(self, table: Table, positions: Array) -> int:
        declared = self._declared_levels()
        if declared:
            return len(declared) * len(positions)
        return sum(len(table.levels(position)[1]) for position in positions)

    def settle(self, statistics: LevelCounts, columns: pd.Index) -> LevelCounts:
        limits.check_levels(statistics.sizes, columns)
        return statistics

    def blocks(
        self, statistics: LevelCounts, context: Context, ordered: Array | bool = False
    ) -> list["CategoricalBlock"]:
        """`ordered` marks columns of numbers that were only guessed to be codes: see `Lookup`."""
        if is_keyed(self.alpha) and self.levels is None:
            statistics = with_listed_levels(statistics, listed_levels(self.alpha), context)
        kept = statistics.sizes > 0  # a column of missing values has no levels
        if not kept.any():
            return []
        is_ordered = np.broadcast_to(ordered, kept.shape)
        lookup = Lookup(statistics.select(kept), is_ordered[kept], self.truncates)
        return [CategoricalBlock(self, context.select(kept), lookup)]

    def declares(self, levels: Sequence[Level], j: int) -> Array:
        """Which of column j's levels would be there even if no row held them."""
        if self.levels is not None or is_sequence(self.alpha):
            return np.full(len(levels), True)
        listed = match_keys(dict.fromkeys(listed_levels(self.alpha)), levels)
        return np.array([level in listed for level in levels])

    def _declared_levels(self) -> tuple[Level, ...]:
        """The argument `levels`, checked; or () if it was not given."""
        given = self.levels
        if given is None:
            return ()
        if is_sequence(given) and not any(map(pd.isna, given)):
            levels = tuple(map(cells.as_level, given))
            cells.check_one_type("levels", levels)
            if levels and len(set(levels)) == len(levels):
                return levels
        raise ValueError(f"levels must list each level once, none missing: {show(given)}.")


class CategoricalBlock(DirichletBlock):
    """x is (n, d): each cell's place among the L levels, or −1 where it is ignored.

    The columns' levels lie end to end. With [blue, green, red] and then [large, small], the row
    (red, large) is [2, 3].
    """

    unknowns = (LEVEL_PROB,)

    def __init__(self, family: Categorical, context: Context, lookup: Lookup) -> None:
        self.lookup = lookup
        self.levels = lookup.seen.levels  # of each column
        self.starts = lookup.starts  # (d,): the place of each column's first level
        counted = Dirichlet(0.0, lookup.seen.counts, lookup.seen.sizes)
        super().__init__(family, context, counted)

    # Predicting

    def encode(self, table: Table) -> Array:
        return self.lookup.places(table, self.positions)

    def sum_over_levels(self, x: Array, values: Array) -> Array:
        """`values[x].sum(axis=1)` without the −1s, as a product with the rows' one-hot matrix."""
        n_rows, n_columns = x.shape
        n_levels = values.shape[0]
        ones = (x >= 0).ravel().astype(float)  # 0 for a cell that is ignored
        places = np.maximum(x, 0).ravel()
        row_starts = np.arange(n_rows + 1) * n_columns
        one_hot = sparse.csr_array((ones, places, row_starts), shape=(n_rows, n_levels))
        return one_hot @ values

    def log_terms(self, x: Array, estimate: str, recount: Recount | None = None) -> Array:
        if recount is None:
            logs = self.log_probabilities(estimate)[x]
        else:
            is_category = recount.table.are_categories()[self.positions]
            is_declared = self._declared | np.repeat(is_category, self.prior.sizes)
            recounted_logs = partial(self._recounted_logs, estimate, is_declared)
            logs = recount.at_levels(recounted_logs, x, self.data[0].T.shape)
        is_known = x[..., None] >= 0
        return np.where(is_known, logs, 0.0).transpose(0, 2, 1)  # from (n, d, K) to (n, K, d)

    def _recounted_logs(self, estimate: str, is_declared: Array, x: Array, change: Array) -> Array:
        """(n, d, K): the cells' log probabilities, as a refit with the recounted row would give.

        Usually the level's top and the column's bottom change by the same amount. But if no other
        row holds the level, and nothing declares it, a refit would never have seen it. The column
        then has one level fewer, and the cell is ignored, unless a nearby level stands in.
        """
        tops, bottoms = self.fraction(estimate)
        new_top, still_held = self.recounted(x, change, estimate)
        level_stays = still_held | is_declared[x, None]

        stand_in = self.lookup.stand_ins[x]
        top = np.where(level_stays, new_top, tops[stand_in])
        removed = tops[x] - np.where(level_stays, new_top, 0)
        bottom = subtract_counts(bottoms[x], removed)
        sizes = self.prior.by_level(self.prior.sizes)[x, None]
        n_levels = np.where(level_stays, sizes, np.maximum(sizes - 1, 1))

        logs = log_fraction(top, bottom, n_levels, self.floor)
        has_stand_in = stand_in[..., None] >= 0
        return np.where(level_stays | has_stand_in, logs, 0.0)

    @cached_property
    def _declared(self) -> Array:
        """(L,): whether the family's arguments name each level."""
        by_column = [self.family.declares(levels, j) for j, levels in enumerate(self.levels)]
        return np.concatenate(by_column)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        x = self.encode(table)
        terms = self.log_terms(x, estimate)[0].T  # (d, K)
        factors = []
        for j, column in enumerate(self.context.columns):
            codes, levels = table.levels(self.positions[j])
            value = levels[codes[0]] if codes[0] >= 0 else None
            place = x[0, j]
            if place < 0:
                reason = "missing" if value is None else "unseen"
                factors.append(Factor(column, value, terms[j], skipped=reason))
                continue
            level = self.levels[j][place - self.starts[j]]
            if self.lookup.ordered[j] and value != level:
                value = f"{value}, taken as {level}"
            factors.append(Factor(column, value, terms[j], ratios(self.posterior, place, estimate)))
        return factors

    # Describing the columns

    def columns(self) -> list[Column]:
        return [
            column._replace(levels=levels)
            for column, levels in zip(super().columns(), self.levels, strict=True)
        ]

    def labels(self) -> tuple[Array, Array]:
        columns = np.repeat(self.context.columns.to_numpy(dtype=object), self.prior.sizes)
        levels = np.fromiter(chain(*self.levels), dtype=object)
        return columns, levels

    def alpha_by_level(self, alpha: Alpha) -> Array:
        return by_level(alpha, list(chain(*self.levels)), self.context)

    def describe(self, j: int) -> str:
        prior = describe_prior(self, self.lookup.span(j))
        return f"{prior} over {listing(self.levels[j], most=5)}"

    # Simulating

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Array:
        codes = []
        for j in range(len(self.levels)):
            probabilities = np.exp(draws["level_prob"][..., self.lookup.span(j)])
            codes.append(draw_levels(rng, probabilities, draw, y))
        return np.column_stack(codes) + self.starts

    def decode(self, x: Array) -> pd.DataFrame:
        codes = np.where(x >= 0, x - self.starts, -1)
        columns = {
            j: pd.Categorical.from_codes(codes[:, j], pd.Index(levels))
            for j, levels in enumerate(self.levels)
        }
        return pd.DataFrame(columns)

    # Speed

    def fast_log_likelihood(self, table: Table, estimate: str) -> Array | None:
        if table.sparse or (table.kinds[self.positions] != cells.NUMBER).any():
            return None
        return self._numeric_levels.sum_logs(table, self.log_probabilities(estimate))

    @cached_property
    def _numeric_levels(self) -> NumericLevels:
        maps_unseen = self.lookup.ordered | self.family.truncates
        return NumericLevels(self.positions, self.levels, maps_unseen)

    @property
    def holds_draws(self) -> bool:
        return bool(self.prior.sizes.mean() <= FEW_LEVELS)

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """With many levels, only those that the rows hold are drawn."""
        alpha_is_drawn = np.ndim(self.prior.alpha) == 3
        if self.holds_draws or draws or alpha_is_drawn:
            return super().conditioner(rng, size, draws)
        return level_draws.conditioner(*self.fraction("mean"), int(rng.integers(2**63)), size)
