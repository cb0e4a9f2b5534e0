"""Draws from the prior know nothing of the training rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayesnb import BayesianNB, Categorical, Gaussian, Poisson
from tests.support import assert_share, every_family

SHARES = [0.1, 0.5, 0.9]


def assert_distribution(draws, expected):
    """Each column of (S, …) independent draws has the quantiles of `expected`."""
    for share in SHARES:
        assert_share((draws < expected.ppf(share)).mean(axis=0), share, len(draws))


def prior_of(model, **options):
    group = model.to_datatree(**options)["prior"].to_dataset()
    return group.stack(sample=["chain", "draw"]).transpose("sample", ...)


def test_the_datatrees_prior_in_every_family():
    model, X, y = every_family(n=90, alpha=2)
    prior = prior_of(model.fit(X, y))
    expected = [
        (prior.class_prob, stats.beta(2, 4)),
        (prior.level_prob.sel(level=["colour=red", "shade=green"]), stats.beta(2, 4)),
        (prior.level_prob.sel(level=["has0=1", "has2=0"]), stats.beta(2, 2)),
        (prior.term_prob.sel(term=["w0", "w3"]), stats.beta(2, 6)),
        (prior.term_prob.sel(term=["note=ant", "note=fox"]), stats.beta(2, 10)),
        (prior.mu.sel(feature=list("uvpq")), stats.t(2 * 3, 1, np.sqrt(2 / 3 / 0.5))),
        (prior.sigma2.sel(feature=list("uvpq")), stats.invgamma(3, scale=2)),
        (prior.sigma2.sel(feature=["s"]), stats.invgamma(5 / 2, scale=2)),
        (prior.rate, stats.gamma(2)),
    ]
    for draws, distribution in expected:
        assert_distribution(draws.to_numpy(), distribution)
    one_word = prior_of(model, features=["note=ant"]).term_prob
    assert_distribution(one_word.to_numpy(), stats.beta(2, 10))


@pytest.fixture(scope="module")
def far_from_its_prior():
    X = pd.DataFrame({"colour": "red", "size": np.linspace(40, 50, 100), "calls": 30})
    families = {
        "colour": Categorical(levels=["blue", "red"]),
        "size": Gaussian(1, 0.5, 3, 2),
        "calls": Poisson(2, 1),
    }
    y = np.repeat(["a", "b"], [90, 10])
    return BayesianNB(families, random_state=0).fit(X, y), X, y


SIZE = stats.t(2 * 3, 1, np.sqrt(2 / 3 * (1 + 1 / 0.5)))
CALLS = stats.nbinom(2, 1 / 2)


def test_rows_from_the_prior(far_from_its_prior):
    X, y = far_from_its_prior[0].sample(4000, prior=True)
    assert_share([np.mean(y == "a"), np.mean(X["colour"] == "red")], 0.5, 4000)
    assert_distribution(X["size"].to_numpy(), SIZE)
    assert_share(np.mean(X["calls"] <= 1), CALLS.cdf(1), 4000)


def test_the_datatrees_prior_predictive(far_from_its_prior):
    model, X, y = far_from_its_prior
    rows = model.to_datatree(X[:1], y[:1])["prior_predictive"]
    size, calls = (rows["x"].sel(x_feature=c).to_numpy().ravel() for c in ("size", "calls"))
    assert_distribution(size, SIZE)
    assert_share(np.mean(calls <= 1), CALLS.cdf(1), 4000)
    assert_share(rows["x_code"].mean().item(), 0.5, 4000)


@pytest.mark.parametrize(
    ("family", "shape"),
    [(Poisson(), 1), (Poisson(shape=3), 3), (Poisson(rate=0.5), 0.5 * 5.2)],
    ids=["default", "shape given", "rate given"],
)
def test_the_default_poisson_prior_has_the_columns_mean(family, shape):
    X, y = [[2], [4], [None], [15], [3]], ["a", "a", "a", "b", "b"]
    model = BayesianNB(family, random_state=0).fit(X, y, sample_weight=[2, 1, 1, 1, 1.0])
    mean = (2 + 2 + 4 + 15 + 3) / 5
    assert_distribution(prior_of(model).rate.to_numpy(), stats.gamma(shape, scale=mean / shape))
    means = model.estimates().query("parameter == 'rate'")["mean"]
    assert_allclose(means, (shape + np.array([8, 18])) / (shape / mean + np.array([3, 2])))
