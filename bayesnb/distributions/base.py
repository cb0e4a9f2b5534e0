"""What every conjugate pair provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np

from bayesnb._util.arrays import Array

type PerParameter = Any  # an array or a SciPy distribution, or a tuple of them for several unknowns

SYMBOLS = {"alpha": "α", "kappa": "κ", "mean": "x̄", "scatter": "SS", "counts": "count"}


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """A belief about a likelihood's parameters. It is a prior until `update` makes it a posterior.

    The fields are arrays, so one object holds the beliefs for every class and column.
    """

    # `update` in words for `explain_update`: each hyperparameter, from the prior's and the data.
    formulas: ClassVar[dict[str, str]] = {}

    @abstractmethod
    def update(self, *data: Any, **named: Any) -> Self:
        """The posterior, after data with these sufficient statistics."""

    @abstractmethod
    def mle(self, *data: Any, **named: Any) -> PerParameter:
        """The parameters that make the data most probable, or NaN. The prior plays no part."""

    @abstractmethod
    def mode(self) -> PerParameter:
        """The most probable parameters. A posterior's mode is the MAP."""

    @abstractmethod
    def mean(self) -> PerParameter:
        """The parameters' expected values."""

    @abstractmethod
    def log_pdf(self, *parameters: Any, **named: Any) -> PerParameter:
        """The log density at draws of the parameters, as a term for each that add up to it."""

    @abstractmethod
    def log_predictive(self, x: Array) -> Array:
        """The log probability of a new x, averaged over the parameters."""

    @abstractmethod
    def log_evidence(self, *data: Any, **named: Any) -> Array:
        """The log probability of the data, averaged over the parameters."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> PerParameter:
        """Random parameters, along a new first axis."""

    @abstractmethod
    def marginals(self) -> PerParameter:
        """Each parameter's own distribution, from `scipy.stats`."""

    def hyperparameters(self) -> dict[str, Array]:
        """The (K, L) numbers that define this belief."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def named_data(self, *data: Array) -> dict[str, Array]:
        """The (K, L) statistics, by their names in `update`."""
        return dict(zip(signature(self.update).parameters, data, strict=True))

    def estimate(self, name: str, *data: Array) -> PerParameter:
        """The "mle", the "map" or the posterior "mean", from this prior and the data."""
        if name == "mle":
            return self.mle(*data)
        posterior = self.update(*data)
        return posterior.mode() if name == "map" else posterior.mean()


@dataclass(frozen=True, eq=False)
class Elementwise(Distribution):
    """A pair for single numbers, whose fields all have one shape, such as (classes, columns)."""

    @staticmethod
    @abstractmethod
    def log_likelihood(x: Array, *parameters: Any, **named: Any) -> Array:
        """The log probability of x, given the parameters."""

    def __getitem__(self, key: Array | tuple[slice | Array, ...]) -> Self:
        """The beliefs for some of the classes or columns."""
        return replace(self, **{f.name: getattr(self, f.name)[key] for f in fields(self)})
