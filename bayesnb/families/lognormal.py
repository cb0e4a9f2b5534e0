"""Skewed positive columns, whose logarithm is Gaussian."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import Array, log
from bayesnb._util.tags import saved
from bayesnb.families.block import Context, Draws
from bayesnb.families.checks.plausible import Extent, Plausible
from bayesnb.families.column import Column
from bayesnb.families.gaussian import Gaussian, GaussianBlock
from bayesnb.families.shared.moments import Moments


@saved("LogNormal")
@dataclass(frozen=True, eq=False, repr=False)
class LogNormal(Gaussian):
    """Positive values such as incomes. The priors and parameters are on the log scale, but
    `from_guess` takes the column's own units."""

    @staticmethod
    def _on_own_scale(mean: Array, variance: Array) -> tuple[Array, Array]:
        """The mean and variance of the logarithm."""
        if mean.min() <= 0:
            raise ValueError(f"A LogNormal's mean must be positive, not {mean.min():g}.")
        log_variance = np.log1p(variance / mean**2)
        return np.log(mean) - log_variance / 2, log_variance

    def read(self, table: Table, positions: Array, checked: bool = True) -> Array:
        x = table.numbers(positions)
        table.refuse(x <= 0, x, positions, "LogNormal takes positive values: try Gaussian.")
        return np.log(x)

    def extent(self, statistics: Moments) -> Extent:
        """The means are geometric ones."""
        _, centre, sd, least, most = statistics.summary()
        with np.errstate(over="ignore"):
            spread = np.exp(centre + sd**2 / 2) * np.sqrt(np.expm1(sd**2))
        means = np.exp(statistics.mean)
        ends = _undo(least), _undo(most)
        return Extent(statistics.n, means, np.exp(centre), spread, *ends, logged=True)

    def block(self, context: Context, statistics: Moments, epsilon: float) -> GaussianBlock:
        return LogNormalBlock(self, context, statistics, epsilon)


def _undo(logs: Array) -> Array:
    """The values as they were typed: exp(log 9999) is a hair over 9999."""
    values = np.exp(logs)
    return np.where(np.isclose(values, values.round(), rtol=1e-13, atol=0), values.round(), values)


class LogNormalBlock(GaussianBlock):
    """x holds the logarithms. A value's density is its logarithm's, divided by the value."""

    unknowns = (
        replace(GaussianBlock.unknowns[0], scale="log ", contrast="difference in mean logarithms"),
        replace(GaussianBlock.unknowns[1], scale="log "),
    )

    def columns(self) -> list[Column]:
        return [column._replace(scale="log") for column in super().columns()]

    @cached_property
    def plausible(self) -> Plausible:
        n, centre, sd, least, most = self.moments.summary()
        with np.errstate(over="ignore"):
            mean = np.exp(centre + sd**2 / 2)
            spread = mean * np.sqrt(np.expm1(sd**2))
        low, high, tiny = Plausible.around(n, mean, spread, np.exp(least), np.exp(most))
        return Plausible(log(np.maximum(low, tiny)), log(high), np.zeros_like(tiny))

    def decode(self, x: Array) -> pd.DataFrame:
        return pd.DataFrame(np.exp(x.clip(-700, 230)))  # a Student t's tails overflow

    def log_evidence(self) -> float:
        return super().log_evidence() - float((self.moments.n * self.moments.mean).sum())

    def log_terms(self, x: Array, estimate: str, recount: Recount | None = None) -> Array:
        return super().log_terms(x, estimate, recount) - np.nan_to_num(x)[:, None]

    def log_terms_at(self, x: Array, draws: Draws) -> Array:
        return super().log_terms_at(x, draws) - np.nan_to_num(x)[:, None, :, None]
