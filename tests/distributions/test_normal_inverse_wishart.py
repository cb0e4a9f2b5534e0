"""The Normal-inverse-Wishart against SciPy, and against Bayes' rule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayesnb.distributions.normal_inverse_wishart import NormalInverseWishart

M, PSI = np.array([1.0, -2, 0.5]), np.array([[2, 0.6, 0], [0.6, 1, -0.3], [0, -0.3, 0.5]])
PRIOR = NormalInverseWishart(M[None], np.array([0.7]), np.array([9.5]), PSI[None])
ROWS = np.random.default_rng(0).normal(size=(7, 3))
DATA = np.array([7.0]), ROWS.mean(axis=0)[None], 6 * np.cov(ROWS.T)[None]


def test_the_density_is_scipys():
    mu, sigma = PRIOR.draw(np.random.default_rng(0), 1)
    normal, wishart = PRIOR.log_pdf(mu, sigma)
    assert_allclose(normal, stats.multivariate_normal.logpdf(mu[0, 0], M, sigma[0, 0] / 0.7))
    assert_allclose(wishart, stats.invwishart.logpdf(sigma[0, 0], 9.5, PSI))


def test_the_posterior_is_prior_times_likelihood_over_evidence():
    mu, sigma = PRIOR.draw(np.random.default_rng(0), 5)
    likelihood = [
        stats.multivariate_normal.logpdf(ROWS, *theta).sum()
        for theta in zip(mu[:, 0], sigma[:, 0], strict=True)
    ]
    expected = sum(PRIOR.log_pdf(mu, sigma))[:, 0] + likelihood - PRIOR.log_evidence(*DATA)
    assert_allclose(sum(PRIOR.update(*DATA).log_pdf(mu, sigma))[:, 0], expected)


def test_the_predictive_is_a_ratio_of_evidences():
    first = np.array([6.0]), ROWS[:6].mean(axis=0)[None], 5 * np.cov(ROWS[:6].T)[None]
    ratio = PRIOR.log_evidence(*DATA) - PRIOR.log_evidence(*first)
    assert_allclose(PRIOR.update(*first).log_predictive(ROWS[6:])[0], ratio)


@pytest.mark.parametrize("direction", [[1, 0, 0], [1, -2, 1]])
def test_the_draws_follow_scipys_inverse_wishart(direction):
    mu, sigma = (each[:, 0] for each in PRIOR.draw(np.random.default_rng(0), 4000))
    theirs = stats.invwishart.rvs(9.5, PSI, size=4000, random_state=1)
    variances = [each @ direction @ direction for each in (sigma, theirs)]
    assert stats.ks_2samp(*variances).pvalue > 0.001
    assert stats.kstest((mu - M) @ direction / np.sqrt(variances[0] / 0.7), "norm").pvalue > 0.001
