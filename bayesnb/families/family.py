"""`Family`, which a user declares, and the `Sufficient` statistics that it keeps of the rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from bayesnb._data import Table, Target
from bayesnb._util.arguments import as_builtin
from bayesnb._util.arrays import Array
from bayesnb.families.block import Block, Context
from bayesnb.families.checks.plausible import Extent
from bayesnb.families.column import Kind
from bayesnb.families.prior import Prior


@dataclass(frozen=True, eq=False)
class Sufficient:
    """All that a family needs to know of its rows. By default each field is a (K, d) sum."""

    empty: ClassVar[dict[str, float]] = {}  # a field's value for a class with no rows, if not 0

    def arrays(self) -> dict[str, Array]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def merge(self, other: Self, columns: pd.Index) -> Self:
        """The statistics of both sets of rows. `columns` names them in errors."""
        return replace(self, **{k: v + getattr(other, k) for k, v in self.arrays().items()})

    def place_classes(self, places: Array, n_classes: int) -> Self:
        """The same statistics among more classes."""
        placed = {}
        for name, values in self.arrays().items():
            placed[name] = np.full((n_classes, *values.shape[1:]), self.empty.get(name, 0.0))
            placed[name][places] = values
        return replace(self, **placed)

    def select(self, kept: Array) -> Self:
        """The statistics of the columns where `kept` is true."""
        if kept.all():
            return self
        return replace(self, **{name: v[:, kept] for name, v in self.arrays().items()})

    def matches(self, other: Self) -> bool:
        """Whether the same rows could have given both, allowing for rounding."""
        pairs = ((values, getattr(other, name)) for name, values in self.arrays().items())
        return all(np.allclose(*pair, rtol=1e-9, atol=0) for pair in pairs)


@dataclass(frozen=True, eq=False, repr=False)
class Collector[S: Sufficient](ABC):
    """Turns some columns of the rows into statistics of type S."""

    @abstractmethod
    def collect(self, table: Table, positions: Array, target: Target) -> S:
        """The statistics of some rows, in the table's columns at `positions`."""

    def least_size(self, table: Table, positions: Array) -> int:
        """How many parameters each class is sure to need, found before any is stored."""
        return len(positions)

    def settle(self, statistics: S, columns: pd.Index) -> S:
        """Act on the running statistics each time that they grow, as by refusing too many."""
        return statistics

    def __eq__(self, other: object) -> bool:
        names = [field.name for field in fields(self) if field.compare]
        return type(other) is type(self) and all(
            as_builtin(getattr(self, name)) == as_builtin(getattr(other, name)) for name in names
        )

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        shown = ((field, repr(getattr(self, field.name))) for field in fields(self) if field.repr)
        given = [f"{field.name}={text}" for field, text in shown if text != repr(field.default)]
        return f"{type(self).__name__}({', '.join(given)})"


@dataclass(frozen=True, eq=False, repr=False)
class Family[S: Sufficient](Collector[S]):
    """A likelihood and its prior. The fields are the user's arguments, and S is its statistics."""

    separable: ClassVar[bool] = True  # whether each column has parameters of its own
    kind: ClassVar[Kind] = "number"  # of its columns
    is_text: ClassVar[bool] = False  # whether their cells are raw text
    needs_whole_rows: ClassVar[bool] = False  # whether training drops a row with any blank
    measures: ClassVar[bool] = False  # whether one wild value distorts it, so that it has `extent`

    @abstractmethod
    def blocks(self, statistics: S, context: Context) -> Sequence[Block]:
        """The posterior, leaving out columns that can be no evidence."""

    def stated_priors(self) -> dict[str, Prior]:
        """Each `Prior` that replaces a conjugate prior, by its argument's name.

        The posterior then needs MCMC, and the block's closed form only guides the sampler. A prior
        on λ is not among them, since the probabilities stay conjugate given λ.
        """
        arguments = vars(self).items()
        return {name: v for name, v in arguments if isinstance(v, Prior) and name != "alpha"}

    def partition(self, positions: Array) -> list[Array]:
        """How the declared columns split into groups, each with statistics of its own."""
        return [positions]

    def extent(self, statistics: S) -> Extent:
        """Where the training values lie, for the check of wild ones."""
        raise NotImplementedError
