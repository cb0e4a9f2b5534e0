"""These tests really sample. Models share a structure where they can, to share a compilation."""

import pickle
from contextlib import suppress

import arviz as az
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import bayesnb
from bayesnb import BayesianNB, BayesNBWarning, ConvergenceError, datasets
from bayesnb.bridges.pymc import nuts
from tests.support import Z, assert_mean, assert_share, every_family

pytestmark = pytest.mark.slow


def melons(offset=0, **arguments):
    X, y = datasets.watermelon()
    model = BayesianNB(inference="mcmc", progress=False, random_state=0, **arguments)
    return model, X.assign(density=X.density / (100 if offset else 1) + offset), y


def every_sampled_family():
    model, X, y = every_family(inference="mcmc")
    joint = tuple("rst")
    del model.families[joint]
    return model, X.drop(columns=list(joint)), y


@pytest.fixture(
    scope="module",
    params=[melons(), melons(alpha=0.01), melons(offset=1e9), every_sampled_family()],
    ids=["default", "alpha 0.01", "offset 1e9", "every family"],
)
def fits(request):
    model, X, y = request.param
    model.fit(X, y)
    return model, model.with_params(inference="conjugate", draws=10_000), X


def least_effective(model):
    """The smallest effective sample size of any parameter, in its bulk or its tails."""
    draws = [v for sample in model.fit_.solution.block_draws for v in sample.values()]
    draws = np.hstack([v.reshape(4000, -1) for v in draws]).reshape(4, 1000, -1)
    sizes = [az.ess(draws, method="bulk"), az.ess(draws, method="quantile", prob=0.025)]
    return min(np.nanmin(sizes), 4000)


def test_parameters_match_the_closed_form(fits):
    model, exact, _ = fits
    tree, effective = model.to_datatree(), least_effective(model)
    assert effective > 400
    assert not tree["sample_stats"]["diverging"].any()
    for name, rows in exact.estimates().groupby("parameter"):
        draws = tree["posterior"][name].to_numpy().reshape(4000, len(model.classes_), -1)
        draws = draws.transpose(0, 2, 1).reshape(4000, -1)
        assert_mean(draws - rows["mean"].to_numpy(), 0, effective)
        assert_share((draws < rows["lower"].to_numpy()).mean(axis=0), 0.025, effective)
        assert_allclose(model.estimates().loc[rows.index, "mean"], draws.mean(axis=0))


def test_probabilities_match_the_closed_form(fits):
    model, exact, X = fits
    # Each column's average has a relative variance of (E[L²] / E[L]² − 1) / effective draws.
    table, variance = model.fit_.read(X), 0
    for posterior in model.fit_.posteriors:
        logs = posterior.block.log_terms_at(posterior.block.encode(table), posterior.stored.all)
        variance += np.minimum(4000 * (softmax(logs, axis=3) ** 2).sum(axis=3) - 1, 40).sum(axis=2)
    gap = np.abs(model.predict_joint_log_proba(X) - exact.predict_joint_log_proba(X))
    assert (gap < Z * np.sqrt(variance * X.shape[1] / least_effective(model))).all()
    assert gap.min() > 0  # the draws were used


def test_intervals_match_the_closed_form(fits):
    model, exact, X = fits
    reference = exact.predict_draws(X[:8]).to_numpy().reshape(40_000, 8, -1)
    result, rarer = model.predict_interval(X[:8], 0.8), exact.predict_proba(X[:8]).argmin(axis=1)
    for name, share in (("lower", 0.1), ("upper", 0.9)):
        shares = (reference < result[name].to_numpy()).mean(axis=0)[range(8), rarer]
        assert_share(shares, share, 1 / (1 / least_effective(model) + 1 / 40_000))


def test_copies_keep_the_draws(fits, tmp_path):
    model, _, X = fits
    model.save(tmp_path / "model.nc")
    for copy in (pickle.loads(pickle.dumps(model)), bayesnb.load(tmp_path / "model.nc")):
        assert_array_equal(copy.predict_interval(X), model.predict_interval(X))
        assert copy.to_datatree().equals(model.to_datatree())


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_a_far_outlier_is_integrated_exactly():
    model, X, y = melons()
    row = pd.DataFrame([{"sugar": 30.0}], columns=X.columns)
    exact = model.fit(X, y).with_params(inference="conjugate", class_prior="uniform")
    assert_allclose(model.with_class_prior("uniform").predict_proba(row), exact.predict_proba(row))


def test_other_data_and_alpha_reuse_the_compilation():
    model, X, y = melons()
    first = clone(model).fit(X, y)
    compiled = len(nuts._compiled)
    assert clone(model).fit(X, y).estimates().equals(first.estimates())
    model.set_params(alpha=3).fit(X[2:], y[2:])
    assert len(nuts._compiled) == compiled


@pytest.mark.filterwarnings("ignore:.*divergences")
def test_chains_that_disagree_are_an_error_that_carries_the_run():
    model, X, y = melons(draws=10, tune=1)
    with pytest.raises(ConvergenceError, match=r"R-hat.*Raise tune") as caught:
        model.fit(X, y)
    assert caught.value.datatree["posterior"].sizes["draw"] == 10
    assert not hasattr(model, "classes_")


def test_divergences_get_a_warning():
    model, X, y = melons(target_accept=0.05, draws=10_000, alpha=0.01)
    # Whether so poor a run also fails to converge depends on the sampler's version.
    with pytest.warns(BayesNBWarning, match="divergences"), suppress(ConvergenceError):
        model.fit(X, y)


def test_grid_search_in_processes():
    model, X, y = melons()
    search = GridSearchCV(
        model.fit(X, y), {"inference": ["conjugate"], "alpha": [1, 2]}, n_jobs=2, cv=2
    )
    assert np.isfinite(search.fit(X, y).cv_results_["mean_test_score"]).all()


def test_a_multivariate_gaussian_keeps_its_closed_form():
    X, y = datasets.iris()
    exact = BayesianNB(bayesnb.MultivariateGaussian(), class_prior="uniform").fit(X, y)
    assert_allclose(exact.with_params(inference="mcmc").predict_proba(X), exact.predict_proba(X))
