"""The Laplace approximation: a Gaussian around the mode, whose precision is the Hessian there."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb._util.tails import chi2_quantile
from bayesnb.seminaive.weights.loss import LogLoss
from bayesnb.seminaive.weights.newton import find_mode
from bayesnb.seminaive.weights.prior import GaussianPrior


@dataclass(frozen=True, eq=False)
class Laplace:
    loss: LogLoss
    prior: GaussianPrior
    mode: Array
    hessian: Array

    @classmethod
    def fit(cls, loss: LogLoss, prior: GaussianPrior, start: Array | None = None) -> Self:
        return cls(loss, prior, *find_mode(loss, prior, start))

    @property
    def is_free(self) -> Array:
        """False for a weight whose mode is at zero. Its draws stay there."""
        is_bias = np.arange(len(self.mode)) >= self.loss.n_terms
        return is_bias | (self.mode > 1e-9)

    @property
    def log_marginal_likelihood(self) -> float:
        """The log probability of the labels under the prior, by the same approximation."""
        _, log_det_prior = np.linalg.slogdet(self.prior.precision)
        _, log_det_posterior = np.linalg.slogdet(self.hessian)
        at_mode = -self.loss(self.mode) - self.prior.cost(self.mode)
        return at_mode + (log_det_prior - log_det_posterior) / 2

    def draws(self, noise: Array) -> Array:
        """Draws of θ, from standard Normal noise of the same (draws, T + K) shape."""
        if not len(noise):
            return noise
        # In an order that depends neither on that of the columns, nor on the classes' names.
        n_terms = self.loss.n_terms
        term_order = np.argsort(self.hessian.diagonal()[:n_terms].round(6), kind="stable")
        class_order = pd.unique(np.append(self.loss.labels, np.arange(self.loss.n_classes)))
        order = np.append(term_order, n_terms + class_order)
        free = order[self.is_free[order]]
        root = np.linalg.cholesky(self.hessian[np.ix_(free, free)])
        offsets = np.zeros_like(noise)
        offsets[:, free] = np.linalg.solve(root.T, noise[:, : len(free)].T).T
        return self.mode + self._shrink_poor_draws(offsets)

    def _shrink_poor_draws(self, offsets: Array) -> Array:
        """Halve each draw's offset from the mode until it fits as well as a Gaussian draw should.

        When the classes separate, the loss rises far faster than the approximation assumes.
        """
        limit = self.loss(self.mode) + chi2_quantile(0.99, self.is_free.sum()) / 2
        poor = np.flatnonzero(self.loss.at_many(self.mode + offsets) > limit)
        while len(poor):
            offsets[poor] /= 2
            poor = poor[self.loss.at_many(self.mode + offsets[poor]) > limit]
        return offsets
