"""Two Normal-inverse-Wishart predictives over the numeric columns: one with a covariance for each
class, and one whose classes share theirs.

The columns are scaled to a variance of 1 within classes. The prior has Ψ = r·I and ν = r + d + 1,
so it is centred on independence, and the evidence chooses how firmly.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesnb._data import Recount, Table, Target
from bayesnb._util.arrays import Array
from bayesnb._util.tags import saved
from bayesnb.distributions.ellipsoid import FLAT, Distance
from bayesnb.distributions.normal_inverse_wishart import NormalInverseWishart, log_student_t
from bayesnb.families.shared.moments import Moments, MultivariateMoments
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.term import Design, Label, Terms

LEAST_PRESENT = 0.7  # filling more of a column's blanks would let the label leak into it
RIDGES = np.logspace(-1, 4, 11)  # the choices of r


@saved("Joint", "logged centre scale classes fill kappa")
@dataclass(frozen=True, eq=False, repr=False)
class Joint(Design[MultivariateMoments]):
    """Training fills a blank with its class's mean, which keeps the rest of the row."""

    logged: Array  # (d,): which columns enter as logarithms
    centre: Array
    scale: Array
    classes: Array
    fill: Array  # (K, d), on the new scale
    kappa: float

    @classmethod
    def choose(cls, x: Array, logged: Array, target: Target) -> Self:
        moments = Moments.of(np.log(x, where=logged, out=x.copy()), target)
        centre, variance, _ = moments.overall
        within = moments.scatter.sum(axis=0) / np.maximum(
            np.maximum(moments.n - 1, 0).sum(axis=0), 1
        )
        scale = np.sqrt(np.where(within > 1e-12 * variance, within, variance))
        fill = np.where(moments.n > 0, moments.mean - centre, 0) / scale
        return cls(
            logged, centre, scale, target.classes, fill, min(1, 1 / np.mean(variance / scale**2))
        )

    def scaled(self, table: Table, positions: Array) -> Array:
        x = table.numbers(positions)
        return (np.log(x, where=self.logged, out=x.copy()) - self.centre) / self.scale

    def collect(self, table: Table, positions: Array, target: Target) -> MultivariateMoments:
        x, known = (
            self.scaled(table, positions),
            dict(zip(self.classes.tolist(), self.fill, strict=True)),
        )
        fill = np.array([known.get(label, 0 * self.centre) for label in target.classes.tolist()])
        return MultivariateMoments.of(np.where(np.isnan(x), fill[target.codes], x), target)

    def terms(
        self, statistics: MultivariateMoments, positions: Array, naive: NaiveModel
    ) -> list[Terms]:
        return [
            ClassCovariance(self, statistics, positions),
            SharedCovariance(self, statistics, positions),
        ]


def _with_prior(data: NormalInverseWishart) -> NormalInverseWishart:
    """Add the prior with the greatest evidence to what the rows alone gave ν and Ψ."""
    d = data.m.shape[1]
    nu, r = data.likeliest([(r + d + 1, r) for r in RIDGES])
    return replace(data, nu=data.nu + nu, psi=data.psi + r * np.eye(d))


class ClassCovariance(Terms):
    name = "(a covariance for each class)"

    def __init__(self, joint: Joint, moments: MultivariateMoments, positions: Array) -> None:
        self.joint, self.positions, self.labels = (
            joint,
            positions,
            [Label("joint", self.name, self.name)],
        )
        nothing = NormalInverseWishart(
            0 * moments.mean, 0 * moments.n + joint.kappa, 0 * moments.n, 0 * moments.scatter
        )
        self.posterior = _with_prior(
            self.pooled(nothing.update(moments.n, moments.mean, moments.scatter))
        )

    def pooled(self, data: NormalInverseWishart) -> NormalInverseWishart:
        return data

    def encode(self, table: Table) -> Array:
        return self.joint.scaled(table, self.positions)

    def log_terms(self, x: Array, recount: Recount | None = None) -> Array:
        times = 0.0 if recount is None else recount.by_class(len(self.posterior.m))
        return self.posterior.log_predictive(x, times)[..., None]


class SharedCovariance(ClassCovariance):
    name = "(one covariance for all classes)"

    def pooled(self, data: NormalInverseWishart) -> NormalInverseWishart:
        return replace(data, nu=data.nu.sum(keepdims=True), psi=data.psi.sum(axis=0, keepdims=True))

    def log_terms(self, x: Array, recount: Recount | None = None) -> Array:
        """A row that leaves its own class changes Ψ, and so its distance from every class."""
        if recount is None:
            return super().log_terms(x)
        belief, own = self.posterior, (np.arange(len(x)), recount.k[:, 0])
        gap, pulled, log_det = belief.ellipsoid.gaps(x)
        kappa = belief.kappa + recount.by_class(len(belief.m))
        q, cross = (
            np.einsum("knd,knd->nk", gap, pulled),
            np.einsum("knd,nd->nk", pulled, gap[own[::-1]]),
        )
        gain = recount.times * (belief.kappa / kappa)[own][:, None]  # Ψ gains this much δδᵀ
        growth = np.maximum(1 + gain * q[own][:, None], FLAT)
        q = (belief.kappa / kappa) ** 2 * np.maximum(q - gain * cross**2 / growth, 0)
        distance = Distance(q, log_det + np.log(growth), (~np.isnan(x)).sum(axis=1, keepdims=True))
        return log_student_t(distance, kappa, belief.nu + recount.times - x.shape[1] + 1)[..., None]

    def spread(self, x: Array, values: Array, again: Recount) -> Array:
        """Only the error in each class's mean counts: the covariance's mostly cancels."""
        belief, (q, _, cells) = self.posterior, self.posterior.ellipsoid.distance(x)
        return ((belief.nu - x.shape[1] + cells) * q / belief.kappa)[..., None]
