"""What a family provides: a `Family` to declare it, `Sufficient` statistics, and a `Block`.

Shapes are written with n rows, K classes, d columns, L parameters per class and S draws.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from bayesnb.arguments import plain
from bayesnb.numerics import Array, by_rows, log_sum_exp
from bayesnb.prior import Prior
from bayesnb.table import Table
from bayesnb.target import Target

type Draws = dict[str, Array]  # each (S, K, L)
type Conditioner = Callable[[Any], tuple[Array, Array]]

# An average over draws that rests on fewer than this many of them is not trusted.
ENOUGH_DRAWS = 100


@dataclass(frozen=True, eq=False)
class Sufficient:
    """Sufficient statistics. By default each field is a sum, with the classes on axis 0."""

    empty: ClassVar[dict[str, float]] = {}  # a field's value for a class with no rows, if not 0

    def arrays(self) -> dict[str, Array]:
        return {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}

    def merge(self, other: Self, columns: pd.Index) -> Self:
        return replace(self, **{k: v + getattr(other, k) for k, v in self.arrays().items()})

    def place_classes(self, places: Array, n_classes: int) -> Self:
        """The same statistics among more classes."""
        placed = {}
        for name, values in self.arrays().items():
            placed[name] = np.full((n_classes, values.shape[1]), self.empty.get(name, 0.0))
            placed[name][places] = values
        return replace(self, **placed)

    def select(self, kept: Array) -> Self:
        """The statistics of the columns where `kept` is true."""
        return replace(self, **{name: v[:, kept] for name, v in self.arrays().items()})

    def matches(self, other: Self) -> bool:
        """Whether the same rows could have given both, allowing for rounding."""
        return all(
            np.allclose(values, getattr(other, name), rtol=1e-9, atol=0)
            for name, values in self.arrays().items()
        )


@dataclass(frozen=True, eq=False)
class Context:
    """What a block knows of the model around it."""

    positions: Array
    columns: pd.Index
    classes: Array
    class_count: Array
    alpha: Any

    def select(self, kept: Array) -> "Context":
        return replace(self, positions=self.positions[kept], columns=self.columns[kept])


@dataclass(frozen=True, eq=False, repr=False)
class Family(ABC):
    """A likelihood and its prior, as the user declares them."""

    separable: ClassVar[bool] = True  # whether each column has parameters of its own
    takes: ClassVar[str] = "numbers"  # or "levels" or "text": how a file's cells are read for it

    def partition(self, positions: Array) -> list[Array]:
        """How the declared columns split into blocks."""
        return [positions]

    @abstractmethod
    def collect(self, table: Table, positions: Array, target: Target) -> Sufficient: ...

    def least_size(self, table: Table, positions: Array) -> int:
        """How many parameters each class is sure to need, found before any is stored."""
        return len(positions)

    def settle(self, statistics: Any, columns: pd.Index) -> Sufficient:
        """Act on the running statistics each time that they grow, as by refusing too many."""
        return statistics

    @abstractmethod
    def blocks(self, statistics: Any, context: Context) -> list["Block"]:
        """The posterior, leaving out columns that can be no evidence."""

    def __eq__(self, other: object) -> bool:
        names = [f.name for f in fields(self) if f.compare]
        return type(other) is type(self) and all(
            plain(getattr(self, name)) == plain(getattr(other, name)) for name in names
        )

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        given = [
            f for f in fields(self) if f.repr and repr(getattr(self, f.name)) != repr(f.default)
        ]
        arguments = ", ".join(f"{f.name}={getattr(self, f.name)!r}" for f in given)
        return f"{type(self).__name__}({arguments})"


class Builder(Protocol):
    """Turns a block's prior into PyMC variables, for a reader or for the sampler."""

    math: Any

    def data(self, values: Any) -> Any: ...

    def variable(self, name: str, prior: Prior, guess: Any, spread: Any) -> Any:
        """A (K, L) variable, whose posterior lies roughly within `guess` ± `spread`."""

    def derive(self, name: str, value: Any, log_jacobian: Any) -> Any: ...

    def dirichlet(self, block: Any) -> Any:
        """The logs of the block's (K, L) probabilities."""

    def observe(self, name: str, distribution: str, observed: Array, **parameters: Any) -> None: ...

    def potential(self, name: str, log_density: Any) -> None: ...


@dataclass(frozen=True)
class Factor:
    """One line of a prediction's working: for each class, a factor and how it came about."""

    feature: Any
    value: Any
    log_values: Array
    ratios: list[tuple[str, Any]] | None = None  # the arithmetic, and its Fraction
    skipped: str = ""  # why it is no evidence
    word: bool = False


class Block(ABC):
    """The posterior of one family's columns. `x` is always what `encode` returned."""

    names: tuple[str, ...]  # of the parameters, each (K, L)
    dim: str | None  # ArviZ's name for the L axis
    conjugate = True
    proper = True  # whether the prior can be drawn from
    linear = False  # whether the predictive is the likelihood at the posterior mean
    contrast = "difference in means"  # between two classes' draws of the first parameter
    scale = ""  # "log ", if the parameters are those of the column's logarithm
    learns: tuple[str, Any] | None = None  # the name and the rule of a λ that is not fixed

    def __init__(self, family: Any, context: Context) -> None:
        self.family = family
        self.context = context
        self.positions = context.positions
        self.classes = context.classes

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what `cached_property` has filled in."""
        cached = {k for k in vars(self) if isinstance(getattr(type(self), k, 0), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached}

    # Parameters

    @property
    def width(self) -> int:
        """L."""
        return len(self.positions)

    @property
    def size(self) -> int:
        return len(self.names) * len(self.classes) * self.width

    def labels(self) -> tuple[Array, Array]:
        """The column and the level, or None, of each of the L parameters."""
        return self.context.columns.to_numpy(dtype=object), np.full(self.width, None)

    @abstractmethod
    def describe(self, column: int) -> str:
        """The resolved prior of the block's `column`-th column."""

    @abstractmethod
    def counts(self) -> tuple[Array, Array]:
        """`count` and `n` of the table of estimates."""

    @abstractmethod
    def point(self, estimate: str) -> dict[str, Array]:
        """The MLE, MAP or posterior mean, with NaN where there is no unique one."""

    @abstractmethod
    def marginals(self, prior: bool = False) -> dict[str, Any]:
        """Each parameter's marginal, as a frozen SciPy distribution of shape (K, L)."""

    def interval(self, tails: Array) -> dict[str, Array]:
        """(2, K, L) quantiles of each parameter's posterior."""
        return {name: each.ppf(tails[:, None, None]) for name, each in self.marginals().items()}

    @abstractmethod
    def information(self) -> Array:
        """(L,): roughly how many nats each parameter's column or level tells of the class."""

    @abstractmethod
    def log_evidence(self) -> float: ...

    def check_priors(self) -> None:
        """Refuse a `Prior` that cannot be sampled. This imports PyMC."""
        for name, prior in vars(self.family).items():
            if isinstance(prior, Prior) and name != "alpha":
                prior.check(name, self.classes, positive=name != "mu")

    def check_posterior(self) -> None:  # noqa: B027 - most posteriors are always proper
        """Refuse a posterior that cannot be drawn from."""

    # Likelihoods of rows

    @abstractmethod
    def encode(self, table: Table) -> Any: ...

    @abstractmethod
    def column_log_likelihood(self, x: Any, estimate: str) -> Array:
        """(n, K, d), with 0 for a blank. Columns that are not separable count as one."""

    def log_likelihood(self, x: Any, estimate: str) -> Array:
        """(n, K)."""
        return by_rows(lambda x: self.column_log_likelihood(x, estimate).sum(axis=2), x, self.size)

    def compiled_log_likelihood(self, table: Table, estimate: str) -> Array | None:
        """The same from a kernel, or None to leave it, and any error, to the plain formula."""
        return None

    def vanishing(self, x: Any, estimate: str) -> tuple[Any, Array]:
        """The likelihood as c·εᵐ when a pseudo-count ε goes to zero: m and log c, each (n, K)."""
        return 0.0, self.log_likelihood(x, estimate)

    def left_out(self, x: Any, target: Target, estimate: str) -> tuple[Any, Array]:
        """As `vanishing`, but (n,): each row in its own class, with the row taken out."""
        raise NotImplementedError

    def without_own_row(self, table: Table, target: Target, estimate: str) -> Array:
        """The m and log c of `vanishing`, stacked, from a fit without the row."""
        x, shape = self.encode(table), (len(table), len(self.classes))
        terms = np.stack([np.broadcast_to(each, shape) for each in self.vanishing(x, estimate)])
        own = np.arange(shape[0]), target.codes
        terms[0][own], terms[1][own] = self.left_out(x, target, estimate)
        return terms

    def working(self, table: Table, estimate: str) -> list[Factor]:
        """The factors of the table's one row."""
        values = table.numbers(self.positions)[0]
        factors = self.column_log_likelihood(self.encode(table), estimate)[0].T
        return [
            Factor(column, value, factor, skipped="blank" if np.isnan(value) else "")
            for column, value, factor in zip(self.context.columns, values, factors, strict=True)
        ]

    def observed(self, table: Table) -> Array:
        """(n, d): the cells as numbers, to set beside simulated ones."""
        return table.numbers(self.positions)

    def unseen(self, table: Table) -> Array:
        """(d,): how many of each column's values the model has no parameter for."""
        return np.zeros(len(self.positions), dtype=int)

    # Draws

    @abstractmethod
    def draw(
        self, rng: np.random.Generator, size: int, prior: bool = False, keep: Array | None = None
    ) -> Draws:
        """Draws of the parameters at the places `keep`, or of all."""

    def from_sampler(self, draws: Draws) -> Draws:
        """What `draw` would give, from the sampler's variables."""
        return draws

    def public(self, draws: Draws) -> Draws:
        """The draws on the scale that users see."""
        return {name: draws[name] for name in self.names}

    def to_contrast(self, difference: Array) -> Array:
        return difference

    def mean_of(self, draws: Draws) -> Draws:
        """The posterior mean, as a single draw."""
        return {name: draws[name].mean(axis=0, keepdims=True) for name in self.names}

    @abstractmethod
    def draw_log_likelihood(self, x: Any, draws: Draws) -> Array:
        """(n, K, S), up to a term that is the same for every class and draw."""

    def column_draw_log_likelihood(self, x: Any, draws: Draws) -> Array:
        """(n, K, d, S), on the scale of `column_log_likelihood`."""
        return self.draw_log_likelihood(x, draws)[:, :, None]

    @abstractmethod
    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """A function from rows to two (n, K, S) log likelihoods: at posterior draws, and at
        draws from the posterior updated with the row. `draws` are the sampler's, if it ran."""

    @property
    def conditioner_size(self) -> int:
        """How many parameters a conditioner holds for each draw."""
        return self.size

    @abstractmethod
    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        """A DataFrame or sparse matrix whose row i comes from class y[i] under draw[i]."""

    def as_input(self, simulated: Any) -> Any:
        """Simulated rows as values that `encode` would read back."""
        return simulated

    # PyMC

    @abstractmethod
    def pymc_prior(self, build: Builder) -> dict[str, Any]: ...

    @abstractmethod
    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        """Add the likelihood as a textbook writes it, a term for each cell."""

    @abstractmethod
    def statistics_log_likelihood(self, build: Builder, theta: dict[str, Any]) -> Any:
        """(K, L): the same likelihood, up to a constant, from the sufficient statistics."""

    def class_share(self) -> Array:
        """(K, 1)."""
        return (self.context.class_count / self.context.class_count.sum())[:, None]


def log_mean(log_values: Array) -> Array:
    """The log of the mean over axis 0, which is kept."""
    return log_sum_exp(log_values, axis=0) - np.log(len(log_values))


def rate_information(share: Array, rates: Array) -> Array:
    """Σₖ πₖ θₖ log(θₖ / θ̄): a level's or a count's part in the mutual information."""
    rates = np.nan_to_num(rates)
    return (share * rel_entr(rates, (share * rates).sum(axis=0) + 1e-300)).sum(axis=0)


def per_class_text(values: Array) -> str:
    """One number if the classes share it."""
    if np.ptp(values) == 0:
        return f"{values[0]:.4g}"
    return "[" + ", ".join(f"{value:.4g}" for value in values[:8]) + "]"
