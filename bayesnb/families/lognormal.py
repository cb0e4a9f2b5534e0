"""Skewed positive columns, whose logarithm is Gaussian."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesnb.families.base import Block, Builder, Context, Draws
from bayesnb.families.gaussian import Gaussian, GaussianBlock
from bayesnb.families.moments import Moments
from bayesnb.families.plausible import Plausible
from bayesnb.numerics import Array, log
from bayesnb.table import Table
from bayesnb.tags import saved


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

    def read(self, table: Table, positions: Array) -> Array:
        x = table.numbers(positions)
        table.refuse(x <= 0, x, positions, "LogNormal takes positive values: try Gaussian.")
        return np.log(x)

    read_unchecked = read

    def block(self, context: Context, statistics: Moments, epsilon: float) -> Block:
        return LogNormalBlock(self, context, statistics, epsilon)


class LogNormalBlock(GaussianBlock):
    """x holds the logarithms."""

    scale = "log "
    contrast = "difference in mean logarithms"

    @cached_property
    def plausible(self) -> Plausible:
        n, centre, sd, least, most = self.statistics.summary()
        with np.errstate(over="ignore"):
            mean = np.exp(centre + sd**2 / 2)
            spread = mean * np.sqrt(np.expm1(sd**2))
        low, high, tiny = Plausible.around(n, mean, spread, np.exp(least), np.exp(most))
        return Plausible(log(np.maximum(low, tiny)), log(high), np.zeros_like(tiny))

    def log_jacobian(self, x: Array) -> Any:
        return -x

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        # A Student t's tails reach past what a float can hold, once exponentiated.
        return np.exp(super().simulate(rng, draws, draw, y).clip(-230, 230))

    def observe_values(self, build: Builder, x: Array, mu: Any, sigma: Any) -> None:
        build.observe("x", "LogNormal", np.exp(x), mu=mu, sigma=sigma)
