"""A multivariate Gaussian in PyMC, whose inverse-Wishart is written as d regressions.

Whiten the columns by Ψ = LLᵀ, and regress each on those before it. Under the prior, column i's
residual variance is InverseGamma((ν − d + i + 1)/2, ½). Given that, its slopes are Normal around 0
with the same variance, and its intercept with 1/κ of it. So every unknown has a scalar prior.
"""

import numpy as np

from bayesnb._util.arrays import Array
from bayesnb.bridges.pymc.forms.base import (
    Builder,
    Form,
    RowBuilder,
    Theta,
)
from bayesnb.families.multivariate_gaussian import MultivariateGaussianBlock
from bayesnb.families.prior import Prior


class MultivariateGaussianForm(Form[MultivariateGaussianBlock]):
    """Its matrix algebra takes minutes to compile, so it is no `SampledForm`."""

    def prior(self, build: Builder) -> Theta:
        import pytensor.tensor as pt

        belief = self.block.prior
        (n_classes, d), (i, j) = belief.m.shape, np.triu_indices(belief.m.shape[1], 1)
        each, pairs = np.ones((n_classes, d)), np.ones((n_classes, len(i)))
        shape = (belief.nu[:, None] - d + 1 + np.arange(d)) / 2
        residual = Prior("InverseGamma", alpha=shape, beta=each / 2)
        sd = pt.sqrt(build.variable("sigma2_residual", residual, each, each))
        slope = Prior("Normal", mu=0 * pairs, sigma=sd[:, j])
        intercept = Prior("Normal", mu=0 * each, sigma=sd / np.sqrt(belief.kappa[:, None]))
        slopes = build.variable("covariance_slope", slope, pairs, pairs)
        intercepts = build.variable("mu_intercept", intercept, each, each)
        triangle = pt.zeros((n_classes, d, d))[:, j, i].set(slopes) + np.eye(d)
        back = np.linalg.cholesky(belief.psi) @ pt.linalg.inv(triangle)
        sigma = (back * sd[:, None] ** 2) @ back.mT
        values = {
            "mu": belief.m + (back * intercepts[:, None]).sum(axis=2),
            "sigma2": sigma[:, np.arange(d), np.arange(d)],
            "covariance": sigma[:, i, j],
        }
        return {name: build.derive(name, value, 0) for name, value in values.items()}

    def rows(self, build: RowBuilder, theta: Theta, x: Array, y: Array) -> None:
        import pytensor.tensor as pt

        whole, columns = np.flatnonzero(~np.isnan(x).any(axis=1)), np.arange(x.shape[1])
        places, (i, j) = np.diag(columns), np.triu_indices(len(columns), 1)
        places[i, j] = places[j, i] = len(columns) + np.arange(len(i))
        sigma = pt.concatenate([theta["sigma2"], theta["covariance"]], axis=1)[:, places]
        mu, chol = theta["mu"][y[whole]], pt.linalg.cholesky(sigma, on_error="nan")[y[whole]]
        build.observe("x_joint", "MvNormal", x[whole], whole, columns, mu=mu, chol=chol)
