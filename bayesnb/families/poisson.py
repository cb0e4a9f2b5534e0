"""Columns that count events.

    rate ~ Gamma(a0, b0),   x ~ Poisson(rate)

After n rows that total t, the posterior is Gamma(a, b) with a = a0 + t and b = b0 + n, and the
predictive is the negative binomial

    p(x | class, D) = Γ(a + x) / (Γ(a) x!) · bᵃ / (b + 1)ᵃ⁺ˣ.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import gammaln

from bayesnb.arguments import by_class
from bayesnb.errors import UndefinedError, show
from bayesnb.families.base import (
    Block,
    Builder,
    Conditioner,
    Context,
    Draws,
    Family,
    Sufficient,
    per_class_text,
    rate_information,
)
from bayesnb.families.multinomial import NEGATIVE
from bayesnb.families.plausible import Plausible
from bayesnb.numerics import Array, by_rows, divide, log, log_rising, remove, row_generator
from bayesnb.prior import Prior
from bayesnb.table import Table
from bayesnb.tags import saved
from bayesnb.target import Target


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
class Poisson(Family):
    """Counts of events, with a Gamma(shape, rate) prior on each class's Poisson rate.

    Each is a number or a mapping from class label to number. By default the shape is 1 and the
    prior's mean is the column's. `rate=Prior(...)` replaces the Gamma, and needs MCMC.
    """

    shape: Any = None
    rate: Any = None

    def read(self, table: Table, positions: Array) -> Array:
        x = table.numbers(positions)
        table.refuse(x < 0, x, positions, NEGATIVE)
        return x

    def collect(self, table: Table, positions: Array, target: Target) -> EventCounts:
        x = self.read(table, positions)
        sums = np.zeros((len(target.classes), 3, len(positions)))
        terms = np.nan_to_num(np.stack([~np.isnan(x), x, gammaln(x + 1)], axis=1))
        np.add.at(sums, target.codes, target.weights[:, None, None] * terms)
        maximum = np.zeros_like(sums[:, 0])
        np.maximum.at(maximum, target.codes, terms[:, 1])
        return EventCounts(sums[:, 0], sums[:, 1], sums[:, 2], maximum)

    def blocks(self, statistics: EventCounts, context: Context) -> list[Block]:
        if isinstance(self.rate, Prior) and self.shape is not None:
            raise ValueError("rate=Prior(...) replaces the Gamma prior, so leave out shape.")
        # A column of zeros gives the default prior no mean.
        stated = isinstance(self.rate, Prior) or not (self.shape is None or self.rate is None)
        kept = statistics.total.any(axis=0) | stated
        block = PoissonBlock(self, context.select(kept), statistics.select(kept))
        return [block] if kept.any() else []


def log_likelihood(x: Array, a: Array, b: Array, estimate: str) -> tuple[Array, Array]:
    """The likelihood of x as c·εᵐ, under the predictive or a plug-in. The MLE has a0 = b0 = 0."""
    if estimate == "predictive":
        logs = log_rising(a, x) - a * np.log1p(1 / b) - x * np.log1p(b)
        return np.zeros_like(logs), logs - gammaln(x + 1)
    top = np.maximum(a - 1, 0) if estimate == "map" else a
    logs = x * np.log(divide(np.where(top > 0, top, 1), b)) - divide(top, b) - gammaln(x + 1)
    return x * (top == 0), np.where(b > 0, logs, -np.inf)


class PoissonBlock(Block):
    """x is (n, d), with NaN for blanks."""

    names = ("rate",)
    dim = "count_feature"

    def __init__(self, family: Poisson, context: Context, statistics: EventCounts) -> None:
        super().__init__(family, context)
        self.statistics = statistics
        self.conjugate = not isinstance(family.rate, Prior)
        total = statistics.total.sum(axis=0)
        mean = np.where(total > 0, divide(total, statistics.n.sum(axis=0)), 1.0)
        a0 = by_class(
            "shape", 1 if family.shape is None else family.shape, self.classes, "positive"
        )
        b0 = a0 / mean
        if self.conjugate and family.rate is not None:
            b0 = by_class("rate", family.rate, self.classes, "positive")
            a0 = b0 * mean if family.shape is None else a0
        self.a0, self.b0, _ = (np.array(each) for each in np.broadcast_arrays(a0, b0, statistics.n))
        self.a, self.b = self.a0 + statistics.total, self.b0 + statistics.n
        n, most = statistics.n.sum(axis=0), statistics.maximum.max(axis=0)
        self.plausible = Plausible.around(n, mean, np.sqrt(mean), np.zeros_like(n), most)

    def describe(self, column: int) -> str:
        shape, rate = per_class_text(self.a0[:, column]), per_class_text(self.b0[:, column])
        return f"rate ~ {f'Gamma({shape}, {rate})' if self.conjugate else self.family.rate}"

    def counts(self) -> tuple[Array, Array]:
        return self.statistics.total, self.statistics.n

    def _gamma(self, estimate: str) -> tuple[Array, Array]:
        return self.counts() if estimate == "mle" else (self.a, self.b)

    def point(self, estimate: str) -> dict[str, Array]:
        a, b = self._gamma(estimate)
        return {"rate": divide(np.maximum(a - 1, 0) if estimate == "map" else a, b)}

    def marginals(self, prior: bool = False) -> dict[str, Any]:
        a, b = (self.a0, self.b0) if prior else (self.a, self.b)
        return {"rate": stats.gamma(a, scale=1 / b)}

    def information(self) -> Array:
        return rate_information(self.class_share(), self.a / self.b)

    def log_evidence(self) -> float:
        scales = self.a0 * np.log(self.b0) - self.a * np.log(self.b)
        shapes = log_rising(self.a0, self.statistics.total)
        return float((shapes + scales - self.statistics.log_factorials).sum())

    def encode(self, table: Table) -> Array:
        x = self.family.read(table, self.positions)
        self.plausible.check(table, self.positions, x)
        return x

    def _terms(self, x: Array, a: Array, b: Array, estimate: str) -> Array:
        return np.where(np.isnan(x), 0, log_likelihood(np.nan_to_num(x), a, b, estimate))

    def _check_defined(self, undefined: Array, k: Array) -> None:
        for i, j in np.argwhere(undefined)[:1]:
            raise UndefinedError(
                f"Column {show(self.context.columns[j])} has no values in class "
                f"{show(self.classes[k[i]])}, so it has no MLE. Use estimate='predictive'."
            )

    def _column_terms(self, x: Array, estimate: str) -> Array:
        a, b = self._gamma(estimate)
        self._check_defined((b == 0) & (self.context.class_count[:, None] > 0), np.arange(len(b)))
        return self._terms(x[:, None], a, b, estimate)

    def column_log_likelihood(self, x: Array, estimate: str) -> Array:
        order, logs = self._column_terms(x, estimate)
        return np.where(order > 0, -np.inf, logs)

    def vanishing(self, x: Array, estimate: str) -> tuple[Any, Array]:
        both = by_rows(
            lambda x: self._column_terms(x, estimate).sum(3).swapaxes(0, 1), x, self.size
        )
        return both[:, 0], both[:, 1]

    def left_out(self, x: Array, target: Target, estimate: str) -> tuple[Any, Array]:
        k, weight = target.codes, target.weights[:, None] * ~np.isnan(x)
        a = remove(self.statistics.total[k], weight * np.nan_to_num(x))
        b = remove(self.statistics.n[k], weight)
        if estimate != "mle":
            a, b = a + self.a0[k], b + self.b0[k]
        others = remove(self.context.class_count[k], target.weights)[:, None] > 0
        self._check_defined((b == 0) & (weight > 0) & others, k)
        order, logs = self._terms(x, a, b, estimate).sum(axis=2)
        return order, logs

    def draw(
        self, rng: np.random.Generator, size: int, prior: bool = False, keep: Array | None = None
    ) -> Draws:
        kept = slice(None) if keep is None else keep
        a, b = (values[:, kept] for values in ((self.a0, self.b0) if prior else (self.a, self.b)))
        if not self.conjugate:
            return {"rate": self.family.rate.draw(rng, size, self.classes, a.shape[1])}
        return {"rate": np.maximum(rng.standard_gamma(a, (size, *a.shape)) / b, 1e-300)}

    def column_draw_log_likelihood(self, x: Array, draws: Draws) -> Array:
        rate, x = np.moveaxis(draws["rate"], 0, -1), x[:, None, :, None]
        return np.where(np.isnan(x), 0, x * log(rate) - rate - gammaln(x + 1))

    def draw_log_likelihood(self, x: Array, draws: Draws) -> Array:
        rate = draws["rate"]
        weights = np.concatenate([log(rate), -rate], axis=2)
        return np.tensordot(np.c_[np.nan_to_num(x), ~np.isnan(x)], weights.T, axes=1)

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """A draw is Gamma(a) / b, and seeing x makes it (Gamma(a) + Gamma(x)) / (b + 1)."""
        draws, seed = draws or self.draw(rng, size), int(rng.integers(2**63))
        gamma = draws["rate"] * self.b

        def condition(x: Array) -> tuple[Array, Array]:
            updated = np.empty((len(x), len(self.classes), size))
            for i, (counts, present) in enumerate(zip(np.nan_to_num(x), ~np.isnan(x), strict=True)):
                extra = row_generator(seed, counts).standard_gamma(counts, (size, 1, len(counts)))
                rate = (gamma + extra) / (self.b + 1)
                updated[i] = (np.log(rate) @ counts - rate @ present).T
            return self.draw_log_likelihood(x, draws), updated

        return condition

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        return pd.DataFrame(rng.poisson(draws["rate"][draw, y]))

    def pymc_prior(self, build: Builder) -> dict[str, Any]:
        prior = Prior("Gamma", alpha=self.a0, beta=self.b0) if self.conjugate else self.family.rate
        return {"rate": build.variable("rate", prior, self.a / self.b, np.sqrt(self.a) / self.b)}

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        x = self.encode(table)
        row, column = np.nonzero(~np.isnan(x))
        counts, rate = x[row, column], theta["rate"][y[row], column]
        if np.all(counts % 1 == 0):
            build.observe("x_events", "Poisson", counts.astype(int), mu=rate)
        else:
            build.potential("x_events", counts * build.math.log(rate) - rate)

    def statistics_log_likelihood(self, build: Builder, theta: dict[str, Any]) -> Any:
        total, n = map(build.data, self.counts())
        return total * build.math.log(theta["rate"]) - n * theta["rate"]
