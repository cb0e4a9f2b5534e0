"""The fast path of columns that vary together."""

import numpy as np

from bayesnb._speed import FastPaths
from bayesnb._util.arrays import Array
from bayesnb.distributions.ellipsoid import Distance
from bayesnb.distributions.normal_inverse_wishart import NormalInverseWishart
from bayesnb.families.block import Conditioner, Draws


class MultivariateGaussianPaths(FastPaths):
    holds_draws = False

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        return conditioner(self.block.posterior, rng, size)


def conditioner(
    posterior: NormalInverseWishart, rng: np.random.Generator, size: int
) -> Conditioner:
    """No matrix need be drawn. Turn the axes so that the first points at the row, and let the row
    have o cells. Then |Σ⁻¹||Ψ| is a product of o χ²s, and the row's squared distance from μ is

        (√(q·χ²) − z/√κ)² + (o − 1 more squared Normals)/κ,

    where χ² is the one with the most degrees of freedom. Seeing the row gives each χ² one more.
    """
    (n_classes, d), kappa = posterior.m.shape, posterior.kappa
    freedom = posterior.nu - d + np.arange(1, d + 2)[:, None]
    squares = np.maximum(rng.chisquare(freedom[..., None], (d + 1, n_classes, size)), 1e-90)
    zero, normals = np.zeros((1, n_classes, size)), rng.normal(size=(d, n_classes, size))
    logs = np.concatenate([zero, np.log(squares)]).cumsum(axis=0)
    others = np.concatenate([zero, zero, normals[1:] ** 2]).cumsum(axis=0)

    def at(distance: Distance, seen: int) -> Array:
        cells, weight = distance.cells[:, 0], (kappa + seen)[:, None]
        along = np.sqrt(distance.q[..., None] * squares[cells + seen - 1]) - normals[0] / np.sqrt(
            weight
        )
        volume = logs[cells + seen] - logs[seen] - distance.log_det[..., None]
        return np.where(
            cells[:, None, None] > 0, (volume - along**2 - others[cells] / weight) / 2, 0
        )

    def condition(x: Array) -> tuple[Array, Array]:
        distance = posterior.ellipsoid.distance(x)
        return at(distance, 0), at(distance.recounted(kappa, 1.0), 1)

    return condition
