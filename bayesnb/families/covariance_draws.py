"""A multivariate Gaussian at draws of its parameters."""

import numpy as np

from bayesnb._util.arrays import Array, by_rows
from bayesnb.distributions.ellipsoid import Distance, Ellipsoid
from bayesnb.distributions.normal_inverse_wishart import NormalInverseWishart
from bayesnb.families.block import Conditioner, Draws


def matrices(draws: Draws) -> Array:
    """(S, K, d, d): Σ."""
    d = draws["mu"].shape[2]
    sigma, (i, j) = draws["sigma2"][..., None] * np.eye(d), np.triu_indices(d, 1)
    sigma[..., i, j] = sigma[..., j, i] = draws["covariance"]
    return sigma


def _ellipsoids(draws: Draws) -> Ellipsoid:
    """One for each draw and class, end to end."""
    d = draws["mu"].shape[2]
    return Ellipsoid(draws["mu"].reshape(-1, d), matrices(draws).reshape(-1, d, d))


def log_likelihood(x: Array, draws: Draws) -> Array:
    """(n, K, S)."""
    ellipsoids, (size, n_classes, _) = _ellipsoids(draws), draws["mu"].shape

    def some_rows(x: Array) -> Array:
        q, log_det, cells = ellipsoids.distance(x)
        return -(cells * np.log(2 * np.pi) + log_det + q) / 2

    return by_rows(some_rows, ellipsoids.precision.size, x).reshape(-1, size, n_classes).mT


def simulate(rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Array:
    ellipsoids = _ellipsoids(draws)

    def some_rows(which: Array) -> Array:
        noise = rng.normal(size=(len(which), draws["mu"].shape[2], 1))
        return ellipsoids.centre[which] + (ellipsoids.root[which] @ noise)[..., 0]

    return by_rows(some_rows, ellipsoids.root[0].size, draw * draws["mu"].shape[1] + y)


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
