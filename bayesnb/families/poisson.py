"""Columns that count events.

    rate ~ Gamma(a0, b0),   x ~ Poisson(rate)

After n rows that total t, the posterior is Gamma(a0 + t, b0 + n), and the predictive is a negative
binomial. `distributions/gamma.py` has the formulas.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import gammaln

from bayesnb._data import Table, Target
from bayesnb._util.arguments import ByClass, by_class, per_class_text
from bayesnb._util.arrays import Array, divide
from bayesnb._util.tags import saved
from bayesnb.distributions.base import Elementwise
from bayesnb.distributions.gamma import Gamma
from bayesnb.families.block import (
    Context,
    Draws,
)
from bayesnb.families.checks.plausible import Extent, Plausible
from bayesnb.families.column import Column
from bayesnb.families.family import Family, Sufficient
from bayesnb.families.multinomial import NEGATIVE
from bayesnb.families.parameter import Parameter
from bayesnb.families.prior import Prior
from bayesnb.families.shared.numbers_block import NumbersBlock


@saved("EventCounts", "n total log_factorials maximum")
@dataclass(frozen=True, eq=False)
class EventCounts(Sufficient):
    n: Array
    total: Array
    log_factorials: Array  # only the evidence needs them
    maximum: Array  # only the check for implausible values needs it

    def merge(self, other: Self, columns: pd.Index) -> Self:
        maximum = np.maximum(self.maximum, other.maximum)
        return replace(super().merge(other, columns), maximum=maximum)

    def matches(self, other: Self) -> bool:
        return super().matches(replace(other, maximum=self.maximum))  # a format 1 file has none


@saved("Poisson")
@dataclass(frozen=True, eq=False, repr=False)
class Poisson(Family[EventCounts]):
    """Counts of events, with a Gamma(shape, rate) prior on each class's Poisson rate.

    Each is a number or a mapping from class label to number. By default the shape is 1 and the
    prior's mean is the column's. `rate=Prior(...)` replaces the Gamma, and needs MCMC.
    """

    shape: ByClass | None = None
    rate: ByClass | Prior | None = None
    measures: ClassVar[bool] = True

    def read(self, table: Table, positions: Array) -> Array:
        x = table.numbers(positions)
        table.refuse(x < 0, x, positions, NEGATIVE)
        return x

    def collect(self, table: Table, positions: Array, target: Target) -> EventCounts:
        x = self.read(table, positions)
        maximum = np.zeros((len(target.classes), len(positions)))
        np.fmax.at(maximum, target.codes, x)
        n, total, log_factorials = map(target.totals, (~np.isnan(x), x, gammaln(x + 1)))
        return EventCounts(n, total, log_factorials, maximum)

    def extent(self, statistics: EventCounts) -> Extent:
        """The least count is not kept, and no count is wildly low."""
        centre = divide(statistics.total.sum(axis=0), statistics.n.sum(axis=0), 0)
        means = divide(statistics.total, statistics.n, 0)
        least = np.full(len(centre), np.nan)
        most = statistics.maximum.max(axis=0)
        return Extent(statistics.n, means, centre, np.sqrt(centre), least, most)

    def blocks(self, statistics: EventCounts, context: Context) -> list["PoissonBlock"]:
        if isinstance(self.rate, Prior) and self.shape is not None:
            raise ValueError("rate=Prior(...) replaces the Gamma prior, so leave out shape.")
        # A column of zeros gives the default prior no mean.
        stated = isinstance(self.rate, Prior) or not (self.shape is None or self.rate is None)
        kept = statistics.total.any(axis=0) | stated
        block = PoissonBlock(self, context.select(kept), statistics.select(kept))
        return [block] if kept.any() else []

    def prior(self, mean: Array, classes: Array) -> Gamma:
        """Whatever is not given is set so that the prior's mean is the column's (K, d) `mean`."""
        shape = by_class("shape", 1 if self.shape is None else self.shape, classes, "positive")
        if self.rate is None or isinstance(self.rate, Prior):
            return Gamma(shape * np.ones_like(mean), shape / mean)
        rate = by_class("rate", self.rate, classes, "positive") * np.ones_like(mean)
        return Gamma(rate * mean if self.shape is None else shape * np.ones_like(mean), rate)


class PoissonBlock(NumbersBlock):
    unknowns = (
        Parameter("rate", "count_feature", "rate", contrast="difference in means", positive=True),
    )
    prior: Gamma
    posterior: Gamma
    floor: float = 0.0

    def __init__(self, family: Poisson, context: Context, statistics: EventCounts) -> None:
        n, total = statistics.n.sum(axis=0), statistics.total.sum(axis=0)
        mean = np.where(total > 0, divide(total, n), 1.0)
        prior = family.prior(mean * np.ones_like(statistics.n), context.classes)
        super().__init__(family, context, prior, statistics.n, statistics.total)
        self.count, self.log_factorials = statistics.total, statistics.log_factorials.sum()
        self.maximum = statistics.maximum.max(axis=0)

    def columns(self) -> list[Column]:
        return [column._replace(scale="count") for column in super().columns()]

    @cached_property
    def plausible(self) -> Plausible:
        n = self.data[0].sum(axis=0)
        mean = divide(self.data[1].sum(axis=0), n, 0)
        return Plausible.around(n, mean, np.sqrt(mean), np.zeros_like(n), self.maximum)

    def describe(self, j: int) -> str:
        gamma = f"Gamma({per_class_text(self.prior.a[:, j])}, {per_class_text(self.prior.b[:, j])})"
        return f"rate ~ {self.family.stated_priors().get('rate', gamma)}"

    def log_evidence(self) -> float:
        return super().log_evidence() - self.log_factorials

    def log_density(self, x: Array, estimate: str, prior: Elementwise, *data: Array) -> Array:
        if estimate in ("mle", "map"):  # a rate of zero is the limit of `floor` events
            rows = data[0] + (estimate == "map") * prior.b  # type: ignore[attr-defined]
            rate = np.maximum(prior.estimate(estimate, *data), divide(self.floor, rows))
            return Gamma.log_likelihood(x, rate)
        return super().log_density(x, estimate, prior, *data)

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Array:
        return rng.poisson(draws["rate"][draw, y])
