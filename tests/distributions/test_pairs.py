"""Each conjugate pair against SciPy, quadrature or numerical optimisation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, sparse, stats
from scipy.special import gammaln, softmax

from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.distributions.gamma import Gamma
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma
from tests.support import assert_mean, assert_share

ALPHA, COUNTS = np.array([0.5, 2, 3]), np.array([4.0, 0, 1])
DIRICHLET = Dirichlet(ALPHA, np.zeros((1, 3)), np.array([3]))
GAMMA, EVENTS = Gamma(np.array([2.0]), np.array([0.5])), np.array([3, 0, 4])
NORMAL, VALUES = NormalInverseGamma(*np.c_[[1, 0.5, 3, 2]]), np.array([1.2, 0.4, 2.9, 1.7])
MOMENTS = np.c_[[4, VALUES.mean(), 4 * VALUES.var()]]


def test_dirichlet():
    posterior, theirs = DIRICHLET.update(COUNTS), stats.dirichlet(ALPHA + COUNTS)
    best = optimize.minimize(lambda z: -theirs.logpdf(softmax(z)), np.zeros(3)).x
    assert_allclose(posterior.mode()[0], softmax(best), atol=1e-5)
    assert_allclose(posterior.mean()[0], theirs.mean())
    assert_allclose(posterior.marginals().var()[0], theirs.var())
    assert_allclose(DIRICHLET.mle(COUNTS[None]), [[0.8, 0, 0.2]])
    orders = gammaln(6) - gammaln(COUNTS + 1).sum()
    for own, alpha in [
        (DIRICHLET.log_evidence(COUNTS[None]), ALPHA),
        (posterior.log_predictive(sparse.csr_array(COUNTS[None])), ALPHA + COUNTS),
    ]:
        assert_allclose(own + orders, stats.dirichlet_multinomial.logpmf(COUNTS, alpha, 5))


def test_lumping_levels_keeps_the_others_marginals():
    whole = Dirichlet(np.arange(1.0, 6), np.arange(10.0).reshape(2, 5), np.array([2, 3]))
    small, places = whole.aggregate(np.array([0, 3]))
    assert_allclose(small.marginals().var()[:, places], whole.marginals().var()[:, [0, 3]])


def test_gamma():
    def joint(rate, values=EVENTS):
        return stats.gamma.pdf(rate, 2, scale=2) * stats.poisson.pmf(values, rate).prod()

    data = np.c_[[3, 7]]
    posterior, evidence = GAMMA.update(*data), integrate.quad(joint, 0, 50)[0]
    assert_allclose(np.exp(GAMMA.log_evidence(*data) - gammaln(EVENTS + 1).sum()), evidence)
    assert_allclose(posterior.mean(), integrate.quad(lambda r: r * joint(r), 0, 50)[0] / evidence)
    best = optimize.minimize_scalar(lambda rate: -joint(rate), (1, 2, 5)).x
    assert_allclose(posterior.mode(), best, rtol=1e-6)
    more = integrate.quad(joint, 0, 50, ([*EVENTS, 5],))[0]
    assert_allclose(np.exp(posterior.log_predictive(np.array([5]))), more / evidence)
    assert_allclose(GAMMA.log_likelihood(EVENTS, 1.5), stats.poisson.logpmf(EVENTS, 1.5))


def test_normal_inverse_gamma():
    def joint(mu, sigma2, values=VALUES):
        prior = stats.invgamma.pdf(sigma2, 3, scale=2) * stats.norm.pdf(mu, 1, np.sqrt(2 * sigma2))
        return prior * np.prod([stats.norm.pdf(x, mu, np.sqrt(sigma2)) for x in values], axis=0)

    def integrands(points):  # over μ and log σ²
        mu, sigma2 = points[:, 0], np.exp(points[:, 1])
        factors = np.c_[np.ones_like(mu), mu, sigma2, stats.norm.pdf(4, mu, np.sqrt(sigma2))]
        return factors * (joint(mu, sigma2) * sigma2)[:, None]

    evidence, *means = integrate.cubature(integrands, [-40, -5], [40, 8], rtol=1e-9).estimate
    posterior = NORMAL.update(*MOMENTS)
    own = [*posterior.mean(), np.exp(posterior.log_predictive(np.array([4.0])))]
    assert_allclose(np.ravel(own), np.array(means) / evidence, rtol=1e-7)
    assert_allclose(np.exp(NORMAL.log_evidence(*MOMENTS)), evidence, rtol=1e-7)
    best = optimize.minimize(lambda p: -np.log(joint(p[0], np.exp(p[1]))), [1, 0], tol=1e-9).x
    assert_allclose(np.ravel(posterior.mode()), [best[0], np.exp(best[1])], rtol=1e-6)
    assert_allclose(np.ravel(NORMAL.mle(*MOMENTS)), np.power(stats.norm.fit(VALUES), [1, 2]))


@given(st.lists(st.floats(1e-6, 1e9) | st.just(0.0), min_size=4, max_size=4))
def test_quantiles_are_those_of_the_marginals(numbers):
    p = np.array([0.001, 0.3, 0.95])[:, None, None]
    dirichlet = Dirichlet(np.zeros(4), np.array([numbers]), np.array([1, 3]))
    assert_allclose(dirichlet.quantiles(p), dirichlet.marginals().ppf(p), rtol=1e-9, atol=1e-300)
    normal = NormalInverseGamma(*np.reshape(numbers, (4, 1, 1)) + 1e-6)
    with np.errstate(all="ignore"):
        assert_allclose(
            normal.quantiles(p), [each.ppf(p) for each in normal.marginals()], rtol=1e-9
        )


@pytest.mark.parametrize("belief", [DIRICHLET.update(COUNTS), GAMMA, NORMAL.update(*MOMENTS)])
def test_draws_follow_the_marginals(belief):
    each = belief.draw(np.random.default_rng(0), 10_000), belief.marginals(), belief.mean()
    for draws, marginal, mean in zip(*each, strict=True) if isinstance(each[0], tuple) else [each]:
        draws = np.exp(draws) if isinstance(belief, Dirichlet) else draws
        assert_mean(draws, mean)
        assert_share((draws < marginal.ppf(0.1)).mean(axis=0), 0.1, len(draws))
