"""What `estimates` reports where there is no closed form, against quadrature."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

from bayesnb import BayesianNB, Categorical, Gaussian, Poisson, Prior
from tests.support import Z, assert_share

pytestmark = pytest.mark.slow

MCMC = {"inference": "mcmc", "progress": False, "random_state": 0, "draws": 2500}


def test_the_map_under_another_prior_is_at_the_top_of_the_posterior():
    X = pd.DataFrame(
        {"height": [138.0, 143, 141, 150, 147, 155, 149, 144], "calls": [0, 2, 1, 1, 4, 3, 6, 2]}
    )
    y = np.repeat(["a", "b"], 4)
    families = {
        "height": Gaussian(
            mu=Prior("StudentT", nu=3, mu={"a": 140, "b": 150}, sigma=5),
            sigma=Prior("HalfNormal", sigma=6),
        ),
        "calls": Poisson(rate=Prior("LogNormal", mu=0.5, sigma=1)),
    }
    model = BayesianNB(families, class_prior="uniform", **MCMC).fit(X, y)
    best = model.estimates().set_index(["label", "parameter"])["map"]
    effective = az.ess(model.to_datatree(), var_names=["mu", "sigma2", "rate"])
    effective = min(values.min().item() for values in effective.data_vars.values())
    # As rarely as a Z-sigma error, no draw falls in a region that holds this much.
    most = -np.log(2 * stats.norm.sf(Z)) / effective

    def height_density(mu, sigma, label):
        prior = stats.t.logpdf(mu, 3, {"a": 140, "b": 150}[label], 5)
        prior += stats.halfnorm.logpdf(sigma, 0, 6) - np.log(2 * sigma)  # over σ², as reported
        return prior + sum(stats.norm.logpdf(x, mu, sigma) for x in X.height[y == label])

    def calls_density(rate, label):
        prior = stats.lognorm.logpdf(rate, 1, 0, np.exp(0.5))
        return prior + sum(stats.poisson.logpmf(x, rate) for x in X.calls[y == label])

    for label in "ab":
        own = best[label]
        mu, sigma = np.mgrid[110:180:700j, 0.1:35:700j]
        grid = height_density(mu, sigma, label)
        higher = grid > height_density(own["mu"], np.sqrt(own["sigma2"]), label)
        assert softmax(grid + np.log(2 * sigma))[higher].sum() < most
        grid = calls_density(np.linspace(0.001, 20, 20_000), label)
        assert softmax(grid)[grid > calls_density(own["rate"], label)].sum() < most


def test_a_parameters_interval_allows_for_the_uncertainty_in_alpha():
    """Few rows and a wide prior, so that the mixture of Betas is far from any one of them."""
    X, y = pd.DataFrame({"colour": list("rrrgrg")}), list("aaabbb")
    counts = np.array([[0, 0, 3], [0, 2, 1]])
    family = Categorical(levels=["b", "g", "r"])
    alpha = Prior("LogNormal", mu=0, sigma=2)
    model = BayesianNB(family, alpha=alpha, class_prior="uniform", **MCMC).fit(X, y)
    effective = min(az.ess(model.to_datatree()["posterior"]["alpha"].to_numpy()), 10_000)

    logs = np.linspace(-10, 10, 401)
    lam = np.exp(logs)
    evidence = sum(
        stats.dirichlet_multinomial.logpmf(own, np.outer(lam, np.ones(3)), 3) for own in counts
    )
    weights = softmax(evidence + stats.norm.logpdf(logs, 0, 2))
    table = model.estimates(ci_prob=0.9).query("parameter == 'level_prob'")
    assert len(table) == 6
    for row in table.itertuples():
        count = counts["ab".index(row.label), "bgr".index(row.level)]
        given_lam = stats.beta(count + lam, 3 - count + 2 * lam)
        assert_share(weights @ given_lam.cdf(row.lower), 0.05, effective)
        assert_share(weights @ given_lam.cdf(row.upper), 0.95, effective)
