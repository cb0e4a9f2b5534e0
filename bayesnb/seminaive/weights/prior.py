"""The prior over θ, the weights and the biases."""

from typing import NamedTuple

import numpy as np
import scipy

from bayesnb._util.arrays import Array
from bayesnb.seminaive.terms.kind import UNTESTED, Term

GROUP_SD = 0.5  # how far a group's typical weight may be from the expected one
TERM_SD = 0.06  # how far one weight strays from its group's
BIAS_SD = 0.5
CERTAIN_SD = 1e-4  # for a weight that is not to be learned
SHRINKAGE = 0.15  # the size of the doubtful prior, as a share of the usual one's


class GaussianPrior(NamedTuple):
    mean: Array
    precision: Array

    def cost(self, theta: Array) -> float:
        """Minus the log density, up to a constant."""
        gap = theta - self.mean
        return gap @ self.precision @ gap / 2


def prior_of(terms: list[Term], n_classes: int, size: float = 1.0) -> GaussianPrior:
    """The weights of a group move together, so that a few rows can teach all of them at once.

    `size` multiplies the weights' means and standard deviations.
    """
    groups = np.array([term.group for term in terms], dtype=str)
    same_group = groups[:, None] == groups
    covariance = size**2 * (GROUP_SD**2 * same_group + TERM_SD**2 * np.eye(len(terms)))
    expected_weights = np.array([term.expected_weight for term in terms])
    untested = groups == UNTESTED
    expected_weights[~untested] *= size
    covariance[untested, untested] = CERTAIN_SD**2
    precision = scipy.linalg.block_diag(np.linalg.inv(covariance), np.eye(n_classes) / BIAS_SD**2)
    return GaussianPrior(np.append(expected_weights, np.zeros(n_classes)), precision)
