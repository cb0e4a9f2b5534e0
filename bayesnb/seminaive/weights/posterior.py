"""`WeightPosterior`: the learned weights and biases, as draws."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesnb._data.target import class_places
from bayesnb._data.units import Units
from bayesnb._util.arrays import Array
from bayesnb._util.tags import saved
from bayesnb.seminaive.weights.laplace import Laplace
from bayesnb.seminaive.weights.loss import LogLoss
from bayesnb.seminaive.weights.prior import GaussianPrior

DRAWS = 128


@saved("Weights", "mode draws classes inflation")
@dataclass(frozen=True, eq=False)
class WeightPosterior:
    mode: Array  # (T + K,)
    draws: Array  # (T + K, draws)
    classes: Array  # whose biases these are
    inflation: Array  # (K,) of the terms' spread, since the rows tell less than their counts say

    @classmethod
    def fixed(cls, weight: float, n_terms: int, classes: Array) -> Self:
        """Every weight is certain, and there are no biases."""
        mode = np.append(np.full(n_terms, weight), np.zeros(len(classes)))
        return cls(mode, mode[:, None], classes, np.ones(len(classes)))

    @classmethod
    def learn(cls, loss: LogLoss, prior: GaussianPrior, units: Units, classes: Array) -> Self:
        """`units` are those of the loss's rows."""
        laplace = Laplace.fit(loss, prior)
        design_effect = 1.0
        if units.kind != "rows":  # a unit's rows tell less than as many independent ones would
            design_effect = _design_effect(laplace, units)
            laplace = Laplace.fit(loss.divided(design_effect), prior, start=laplace.mode)
        draws = laplace.draws(_paired_noise(len(prior.mean)))
        # Akaike's correction: each fitted weight flatters the fit by about one row's worth.
        n_in_use = laplace.is_free[: loss.n_terms].sum()
        inflation = design_effect * (1 + n_in_use / max(laplace.loss.row_weights.sum(), 1))
        return cls(laplace.mode, draws.T, classes, np.full(len(classes), inflation))

    @property
    def n_terms(self) -> int:
        return len(self.mode) - len(self.classes)

    @property
    def n_draws(self) -> int:
        return self.draws.shape[1]

    @property
    def weight(self) -> Array:
        return self.mode[: self.n_terms]

    @property
    def weight_draws(self) -> Array:
        return self.draws[: self.n_terms]

    @property
    def bias(self) -> Array:
        return self.mode[self.n_terms :]

    @property
    def bias_draws(self) -> Array:
        return self.draws[self.n_terms :]

    @property
    def has_biases(self) -> bool:
        return bool(self.bias_draws.any())

    def among(self, classes: Array) -> Self:
        """The same, for more classes. One that came after the weights were learned has no bias."""
        places = class_places(self.classes, classes)

        def placed(by_class: Array, default: float) -> Array:
            values = np.full((len(classes), *by_class.shape[1:]), default)
            values[places] = by_class
            return values

        return replace(
            self,
            mode=np.concatenate([self.weight, placed(self.bias, 0.0)]),
            draws=np.concatenate([self.weight_draws, placed(self.bias_draws, 0.0)]),
            classes=classes,
            inflation=placed(self.inflation, 1.0),
        )


def _paired_noise(size: int) -> Array:
    """(DRAWS, size), in ± pairs. The draws are only a rule for averaging, so the seed is fixed."""
    noise = np.random.default_rng(0).normal(size=(size, DRAWS // 2))
    return np.kron(noise, [1, -1]).T


def _design_effect(laplace: Laplace, units: Units) -> float:
    """How many times more the weights would vary between samples than independent rows imply.

    It is the mean over the directions in which the Hessian is the identity (Rao and Scott, 1981).
    """
    loss = laplace.loss
    if not loss.n_terms:
        return 1.0
    root = np.linalg.cholesky(laplace.hessian[: loss.n_terms, : loss.n_terms])
    gradients = loss.row_gradients(laplace.mode) @ np.linalg.inv(root).T
    variances = loss.row_weights @ gradients**2
    if not variances.any():
        return 1.0
    return float(np.average(units.design_effect(gradients, loss.row_weights), weights=variances))
