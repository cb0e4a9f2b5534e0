"""What every kind of term provides. `bins.py` is the example to copy, or `blanks.py` for a kind
that selects its columns.

A kind of term has three stages:

1. `TermKind.choose` looks at a sample of the rows, and settles what to count.
2. `TermKind.collect(table, positions, target)` counts it in all the rows, a piece at a time.
3. `TermKind.terms` turns the counts into a `TermSet`, which gives the terms' values for any row.

In `choose`, settle ties and random choices by `sample.column_order`, so that the order of a table's
columns does not matter.

Shapes are written with n rows, K classes and T terms.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import Array, starts_of
from bayesnb.families.block import Encoded
from bayesnb.families.factor import Factor
from bayesnb.families.family import Collector, Sufficient
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.terms.codes import MISSING, look_up
from bayesnb.seminaive.terms.sample import TrainingSample

USUAL_WEIGHT = 0.3  # what the prior expects of a term that is likely to be of use
UNTESTED = "untested"  # the group of terms that training had no cells for, which count in full
STATED = "stated"  # the group of terms whose prior the user gave for each class

# From a table, and its rows' places in the sample, to (n, K, T) values.
type HeldOutValues = Callable[[Table, Array], Array]


class Term(NamedTuple):
    """The description of one term, which has one weight.

    `feature` names its line in `explain` and its place in the plot, so a description should be
    short and true of any row: "(the order of a and b)". Only a term whose `feature` is a column
    counts towards a row's number of observed columns, which `masking.py` uses.
    """

    kind: str  # its name in `KINDS`
    group: str  # the weights of a group are expected to be alike
    feature: Hashable  # the column that it is about, or else a description in brackets
    parent: Hashable = None  # the column that it is conditioned on, if any
    expected_weight: float = 0.0  # the prior's mean: 0 if other terms mostly tell the same

    @property
    def is_untested(self) -> bool:
        """Whether training had no cells for it, so that its weight was not learned."""
        return self.group == UNTESTED

    @property
    def is_stated(self) -> bool:
        """Whether it is expected to count in full, since it rests on the user's own prior."""
        return self.group in (STATED, UNTESTED)


class TermSet(ABC):
    """Some terms of one kind, ready to predict."""

    terms: list[Term]
    row_weight = 1.0  # of the row that `variance` counts once more

    @abstractmethod
    def encode(self, table: Table) -> Encoded:
        """The cells that the terms need, in whatever form suits `values`."""

    @abstractmethod
    def values(self, x: Encoded, recount: Recount | None = None) -> Array:
        """(n, K, T): each term's log predictive of the row, given each class.

        It must be 0 where the term's cells are missing. With `recount`, each row is predicted as if
        the counts held it more or fewer times: that is how a training row is left out.
        """

    def variance(self, x: Encoded, values: Array, once_more: Recount) -> Array:
        """(n, K, T): about the variance of each term's log likelihood under its posterior.

        That is what `values` would gain from having seen the row once more in that class.
        """
        return self.values(x, once_more) - values

    def credits(self, table: Table, weights: Array) -> Iterator[tuple[Hashable, Array]]:
        """For `explain`: one row's weighted terms, as columns' names and (K,) logs."""
        values = self.values(self.encode(table))[0]
        for term, weight, logs in zip(self.terms, weights, values.T, strict=True):
            yield term.feature, weight * logs

    def word_credits(self, table: Table, weights: Array) -> Iterator[Factor]:
        """The same for terms of a text, which `explain` lists word by word."""
        return iter(())


class CountedTerms(TermSet):
    """Terms that are each a categorical: (n + α) / (N + Sα).

    Their (K, places) counts lie side by side, and `sizes` says how many places each term has. A
    subclass's `encode` gives each row's (n, T) places, or `MISSING`.
    """

    def __init__(self, counts: Array, sizes: Array, alpha: float) -> None:
        # Both are (places, K).
        self.numerators = counts.T + alpha
        totals = np.add.reduceat(self.numerators, starts_of(sizes))
        self.denominators = np.repeat(totals, sizes, axis=0)

    def values(self, places: Array, recount: Recount | None = None) -> Array:
        if recount is None:
            return look_up(np.log(self.numerators / self.denominators), places)
        present = (places != MISSING)[..., None]
        added = recount.by_class(self.numerators.shape[1])[:, None] * present
        logs = np.log((self.numerators[places] + added) / (self.denominators[places] + added))
        return (logs * present).mT  # from (n, T, K)

    def variance(self, places: Array, values: Array, once_more: Recount) -> Array:
        """It depends only on the place, so it can be looked up too."""
        return look_up(np.log1p(1 / self.numerators) - np.log1p(1 / self.denominators), places)


@dataclass(frozen=True, eq=False, repr=False)
class TermKind[S: Sufficient](Collector[S]):
    """What a sample of the rows chose for one kind of term, such as where the bins are cut.

    Its fields are saved with the model, so a subclass needs a `@saved` tag. S is the type of its
    statistics, and `positions` are always those that `choose` returned.
    """

    counts_rows: ClassVar[bool] = True  # false if it has no statistics, and so needs no pass
    memorises_rows: ClassVar[bool] = False  # whether it can recall the label of a single row

    @classmethod
    @abstractmethod
    def choose(cls, sample: TrainingSample) -> tuple[Self, Array] | None:
        """The choice, and the positions of the columns that it reads. None if it has no terms."""

    @abstractmethod
    def terms(self, statistics: S, positions: Array, naive: NaiveModel) -> list[TermSet]:
        """The terms, given the statistics that `collect` gave."""

    def held_out_values(self, sample: TrainingSample, class_count: Array) -> HeldOutValues | None:
        """How to leave out a row of the sample, if taking it out of the counts is not enough.

        It is not enough when `choose` fits the labels closely. `class_count` is that of the rows
        in the statistics.
        """
        return None


def smoothing(naive: NaiveModel) -> float:
    """The model's λ, as the user gave it or as the marginal likelihood chose it."""
    return float(naive.solution.alphas.get("alpha") or naive.settings.alpha)
