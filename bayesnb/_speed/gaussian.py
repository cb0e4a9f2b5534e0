"""The fast paths of Gaussian and log-normal columns."""

from functools import cached_property

import numpy as np

from bayesnb._data import Table
from bayesnb._speed import FastPaths
from bayesnb._speed.density import DensityCoefficients
from bayesnb._speed.draws import quadratic
from bayesnb._speed.draws.cumulants import OfGaussians
from bayesnb._speed.tuned import gaussian as tuned
from bayesnb._util.arrays import Array
from bayesnb.families.block import Conditioner, Draws
from bayesnb.families.gaussian import GaussianBlock


class GaussianPaths(FastPaths):
    block: GaussianBlock

    def _log_likelihood(self, table: Table, estimate: str) -> Array | None:
        block = self.block
        if estimate == "predictive":
            density = DensityCoefficients.of_student_t(block.posterior.student_t)
        else:
            density = DensityCoefficients.of_normal(*block.point(estimate).values())
        x = block.family.read(table, block.positions, checked=False)
        if table.large:
            from bayesnb._speed.kernels import gaussian as compiled

            found = compiled.sum_log_density(x, density, block.plausible)
        else:
            found = tuned.sum_log_density(x, density, block.plausible)
        if found is None:
            return None
        total, suspect = found
        block.plausible.select(suspect).check(table, block.positions[suspect], x[:, suspect])
        return total

    def log_likelihood_at(self, x: Array, draws: Draws) -> Array:
        posterior = self.block.posterior
        form = quadratic.Quadratic(*quadratic.standardise(posterior, draws))
        logs = form(x[:, None] - posterior.m, posterior.b)
        logs -= np.log(2 * np.pi) / 2 * np.count_nonzero(~np.isnan(x), axis=1)[:, None, None]
        return logs

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        return quadratic.conditioner(self.block.posterior, rng, draws or self.block.draw(rng, size))

    @cached_property
    def cumulants(self) -> OfGaussians:
        return OfGaussians(self.block.posterior)


class LogNormalPaths(GaussianPaths):
    """A value's density is its logarithm's, divided by the value."""

    def _log_likelihood(self, table: Table, estimate: str) -> Array | None:
        total = super()._log_likelihood(table, estimate)
        if total is None:
            return None
        x = self.block.family.read(table, self.block.positions)
        return total - np.nansum(x, axis=1)[:, None]

    def log_likelihood_at(self, x: Array, draws: Draws) -> Array:
        return super().log_likelihood_at(x, draws) - np.nansum(x, axis=1)[:, None, None]
