"""`Predictive`: the posterior predictive of each column of a block, whatever its family.

It describes p(x | class, training rows) for each column on its own. Code that asks about the
columns, as the drift check does, is written on the four kinds here, and so serves every family:

    NumberPredictive   measurements and counts of events; a `JointPredictive` if they covary
    LevelPredictive    categories
    BinaryPredictive   0 or 1, possibly in very many sparse columns
    WordPredictive     counts of words, which together count as one column

Each gives the log probability of observed values, lists the values that a column may take with
their probabilities, and summarises the training data. Shapes are written with n rows, K classes,
d columns and L levels or words.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import entr

from bayesnb._data import Level, Table
from bayesnb._util.arrays import Array, by_rows, log, softmax, starts_of
from bayesnb.distributions.normal_inverse_wishart import NormalInverseWishart
from bayesnb.distributions.quadrature import QUANTILE_LEVELS, quadrature_rule
from bayesnb.families.column import Scale

MISSING = -1  # in `LevelPredictive.codes`
UNSEEN = -2


class Outcomes(NamedTuple):
    """A discrete distribution for each class, over the values that one column may take.

    For levels it is exact. For numbers the values are quadrature nodes, so that an expectation is
    still `probabilities @ f(values)`.
    """

    position: int  # of the column in the table
    values: Array  # (m,), in the column's own units
    probabilities: Array  # (K, m): each row sums to 1


class StackedOutcomes(NamedTuple):
    """The `Outcomes` of d columns end to end, M in all, for sums over every column at once."""

    probabilities: Array  # (K, M)
    starts: Array  # (d,): the place of each column's first
    entropies: Array  # (K, d), in nats

    @classmethod
    def of(cls, by_column: list[Array]) -> Self:
        """From each column's (K, m) probabilities."""
        sizes = [probabilities.shape[1] for probabilities in by_column]
        starts = starts_of(sizes)
        probabilities = np.hstack(by_column)
        return cls(probabilities, starts, np.add.reduceat(entr(probabilities), starts, axis=1))


class SampleMoments(NamedTuple):
    """(K, d) each: numeric columns' training values in each class, on the model's scale."""

    mean: Array
    variance: Array
    # The minimum and the maximum. Without them, `variance` is taken to be only a rough guide.
    extremes: tuple[Array, Array] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictive(ABC):
    """Get one from `Block.predictive`, or those of a whole fit from `Model.predictives`."""

    positions: Array  # (d,): of the columns in the table
    encode: Callable[[Table], Any]  # reads the columns, as x
    log_terms: Callable[[Any], Array]  # from x to the result of `log_probability`

    def log_probability(self, table: Table) -> Array:
        """(n, K, d): each value's log density or mass, with 0 if it is missing or unseen."""
        return self.log_terms(self.encode(table))

    @abstractmethod
    def outcomes(self) -> list[Outcomes]:
        """The values that each column may take, and their probabilities in each class."""

    @cached_property
    def stacked_outcomes(self) -> StackedOutcomes:
        return StackedOutcomes.of([outcomes.probabilities for outcomes in self.outcomes()])

    def given(self, table: Table) -> Self:
        """The predictive of the columns that a table's one row lacks, given those that it has.

        That is this one, if the columns are conditionally independent given the class.
        """
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberPredictive(Predictive):
    """x is (n, d), with NaN for missing values. On the "log" scale it holds the logarithms."""

    scale: Scale
    quantiles: Callable[[Array], Array]  # from m probabilities to (m, K, d) values of x
    n_observed: Array  # (K, d): the training values
    sample_moments: SampleMoments | None  # None if the family's statistics do not give them
    complete_cases: bool = False  # whether training dropped the rows with any missing value

    def outcomes(self) -> list[Outcomes]:
        nodes, probabilities = self._discretised()
        values = np.exp(np.minimum(nodes, 700)) if self.scale == "log" else nodes
        outcomes = []
        for j, position in enumerate(self.positions.tolist()):
            # Counts repeat among the nodes.
            order = np.argsort(values[:, j])
            distinct, starts = np.unique(values[order, j], return_index=True)
            totals = np.add.reduceat(probabilities[:, order, j], starts, axis=1)
            outcomes.append(Outcomes(position, distinct, totals))
        return outcomes

    def moments(self) -> tuple[Array, Array]:
        """(K, d) each: the predictive mean and variance of x, by quadrature."""
        nodes, probabilities = self._discretised()
        mean = (probabilities * nodes).sum(axis=1)
        variance = (probabilities * (nodes - mean[:, None]) ** 2).sum(axis=1)
        return mean, variance

    def _discretised(self) -> tuple[Array, Array]:
        """(m, d) quadrature nodes for x, and their (K, m, d) probabilities."""
        quantiles = self.quantiles(QUANTILE_LEVELS)
        is_discrete = self.scale == "count" or np.array_equal(quantiles, quantiles.round())
        nodes, weights = quadrature_rule(quantiles, is_discrete)
        log_weights = log(weights)
        if self.scale == "log":  # the density is that of the value exp(x), and d exp(x) = exp(x) dx
            log_weights += nodes
        log_densities = by_rows(self.log_terms, self.n_observed.size, nodes).transpose(1, 0, 2)
        return nodes, softmax(log_densities + log_weights)  # which normalises over the nodes


@dataclass(frozen=True, eq=False, kw_only=True)
class JointPredictive(NumberPredictive):
    """Columns with a multivariate t. What it inherits describes each column's marginal."""

    posterior: NormalInverseWishart

    def given(self, table: Table) -> Self:
        x = self.encode(table)[0]
        if np.isnan(x).all():
            return self
        t = self.posterior.each_column_given(x).student_t
        return replace(
            self,
            log_terms=lambda x: t.log_pdf(x[:, None]),
            quantiles=lambda levels: t.quantile(levels[:, None, None]),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class DirichletPredictive(Predictive):
    """The columns' levels or words lie end to end, L in all."""

    probabilities: Array  # (K, L): that the next value is this level or word
    counts: Array  # (K, L): in training


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelPredictive(DirichletPredictive):
    """Columns that each hold one of their `levels`."""

    levels: list[tuple[Level, ...]]  # of each column
    one_hot: Callable[[Any], sparse.csr_array]  # from x to (n, L) indicators of the rows' levels
    levels_are_declared: bool  # if so, any other level is treated as missing, as it was in training

    def by_column(self, values: Array) -> list[Array]:
        """From (K, L) to each column's (K, levels)."""
        return np.split(values, self._starts()[1:], axis=1)

    def _starts(self) -> Array:
        sizes = [len(levels) for levels in self.levels]
        return starts_of(sizes)

    def codes(self, table: Table) -> Array:
        """(n, d): each value's index among its column's levels, or `MISSING` or `UNSEEN`."""
        codes = np.full((len(table), len(self.positions)), MISSING)
        if not self.levels_are_declared:
            for j, position in enumerate(self.positions):
                codes[table.levels(position)[0] >= 0, j] = UNSEEN
        rows, indices = self.one_hot(self.encode(table)).nonzero()
        starts = self._starts()
        columns = np.searchsorted(starts, indices, side="right") - 1
        codes[rows, columns] = indices - starts[columns]
        return codes

    def outcomes(self) -> list[Outcomes]:
        columns = zip(self.positions, self.levels, self.by_column(self.probabilities), strict=True)
        return [
            Outcomes(int(position), np.array(levels, dtype=object), probabilities)
            for position, levels, probabilities in columns
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryPredictive(DirichletPredictive):
    """x is sparse (n, d), and stores the 1s, with NaN for missing values."""

    def zeros_and_ones(self, values: Array) -> tuple[Array, Array]:
        """From (K, L) to two (K, d) arrays: the entries of the level 0, and those of 1."""
        return values[:, 0::2], values[:, 1::2]

    def outcomes(self) -> list[Outcomes]:
        both = np.stack(self.zeros_and_ones(self.probabilities), axis=2)
        return [
            Outcomes(position, np.arange(2), both[:, j])
            for j, position in enumerate(self.positions.tolist())
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class WordPredictive(DirichletPredictive):
    """x is sparse (n, L) counts. `log_probability` is (n, K, 1): one term for them all."""

    lengths: Callable[[Table], Array]  # (n,): how many words each row has, seen in training or not
    unseen_once: Callable[[Table], Array]  # (n,): how many are unseen, and once in their row

    def outcomes(self) -> list[Outcomes]:
        """There are none to list, since the model says nothing of a text's length."""
        return []
