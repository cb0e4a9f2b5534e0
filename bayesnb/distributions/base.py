"""What every conjugate pair provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np

from bayesnb._util.arrays import Array

# An array or a SciPy distribution. With several parameters, such as μ and σ², a tuple of them.
type PerParameter = Any

# How `explain_update` prints the names in a distribution's `formulas`.
SYMBOLS = {"alpha": "α", "kappa": "κ", "mean": "x̄", "scatter": "SS", "counts": "count"}


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """A distribution over a likelihood's parameters. `update` turns a prior into a posterior.

    The fields are its hyperparameters. They are arrays, so one object holds the distributions for
    every class and column.

    The methods that take `data` are called on the prior, with the rows' sufficient statistics, such
    as a count and a sum. To predict a new x, either average over the parameters,

        prior.update(*data).log_predictive(x)

    or pick one value of them with `estimate`, and plug it into the likelihood.
    """

    # `update` as text, which `explain_update` fills in with the prior's numbers and the data.
    formulas: ClassVar[dict[str, str]] = {}

    @abstractmethod
    def update(self, *data: Any, **named: Any) -> Self:
        """The posterior, after data with these sufficient statistics."""

    @abstractmethod
    def mle(self, *data: Any, **named: Any) -> PerParameter:
        """The maximum likelihood estimate, or NaN if there is none. The prior plays no part."""

    @abstractmethod
    def mode(self) -> PerParameter:
        """The most probable parameters. A posterior's mode is the MAP estimate."""

    @abstractmethod
    def mean(self) -> PerParameter:
        """The parameters' expected values."""

    @abstractmethod
    def log_pdf(self, *parameters: Any, **named: Any) -> PerParameter:
        """The log density at draws of the parameters, split into one term for each parameter."""

    @abstractmethod
    def log_predictive(self, x: Array) -> Array:
        """The log probability of a new x, averaged over the parameters."""

    @abstractmethod
    def log_evidence(self, *data: Any, **named: Any) -> Array:
        """The log marginal likelihood: the data's probability, averaged over the parameters."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> PerParameter:
        """Random parameters, along a new first axis."""

    @abstractmethod
    def marginals(self) -> PerParameter:
        """Each parameter's marginal distribution, from `scipy.stats`."""

    def quantiles(self, p: Array) -> PerParameter:
        """(m, K, L) of each marginal, at (m, 1, 1) probabilities.

        The common pairs override it, since `scipy.stats` is slow to import.
        """
        marginals = self.marginals()
        if isinstance(marginals, tuple):
            return tuple(marginal.ppf(p) for marginal in marginals)
        return marginals.ppf(p)

    def hyperparameters(self) -> dict[str, Array]:
        """The (K, L) numbers that define this distribution."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def named_data(self, *data: Array) -> dict[str, Array]:
        """The (K, L) statistics, by their names in `update`."""
        names = signature(self.update).parameters
        return dict(zip(names, data, strict=True))

    def estimate(self, name: str, *data: Array) -> PerParameter:
        """The "mle", the "map" or the posterior "mean", from this prior and the data."""
        if name == "mle":
            return self.mle(*data)
        posterior = self.update(*data)
        if name == "map":
            return posterior.mode()
        return posterior.mean()


@dataclass(frozen=True, eq=False)
class Elementwise(Distribution):
    """A pair for single numbers. Its fields all have one shape, such as (K, d), and each element
    is a separate distribution."""

    @staticmethod
    @abstractmethod
    def log_likelihood(x: Array, *parameters: Any, **named: Any) -> Array:
        """The log probability of x, given the parameters."""

    def __getitem__(self, key: Array | tuple[slice | Array, ...]) -> Self:
        """The distributions for some of the classes or columns."""
        selected = {field.name: getattr(self, field.name)[key] for field in fields(self)}
        return replace(self, **selected)
