"""λ from the evidence or from its posterior, and priors that are not conjugate."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax

import bayesnb
from bayesnb import BayesianNB, BayesNBWarning, Gaussian, Poisson, Prior, datasets
from tests.support import Z, assert_mean, assert_share, every_family

pytestmark = pytest.mark.slow

MCMC = {"inference": "mcmc", "progress": False, "random_state": 0, "draws": 2500}


def test_the_evidence_chooses_its_maximum():
    model, X, y = every_family(alpha="evidence")
    model.partial_fit(X[:11], y[:11]).partial_fit(X[11:], y[11:])
    others = [*np.logspace(-3, 3, 25), model.alpha_ * 1.001, model.alpha_ / 1.001]
    assert all(model.with_params(alpha=lam).log_evidence_ < model.log_evidence_ for lam in others)
    assert_allclose(model.predict_proba(X), model.with_params(alpha=model.alpha_).predict_proba(X))


def test_an_optimum_at_the_edge_is_reported():
    with pytest.warns(BayesNBWarning, match="edge of the range"):
        model = BayesianNB(alpha="evidence").fit([["a"], ["b"]] * 4, [0] * 4 + [1] * 4)
    assert "edge of the range" in str(model)


@pytest.fixture(scope="module")
def learned():
    """A posterior over λ by MCMC, and the same by quadrature."""
    X, y = datasets.watermelon()
    X = X.iloc[:, :6]
    model = BayesianNB(alpha=Prior("LogNormal", mu=0, sigma=1), **MCMC).fit(X, y)
    grid = np.linspace(-4, 4, 81)
    fits = [BayesianNB(alpha=lam, random_state=i).fit(X, y) for i, lam in enumerate(np.exp(grid))]
    weights = softmax([fit.log_evidence_ for fit in fits] + stats.norm.logpdf(grid))
    draws = model.to_datatree()["posterior"]["alpha"]
    return model, X, y, fits, weights, draws.to_numpy().ravel(), az.ess(draws.to_numpy())


def test_the_posterior_over_alpha_by_quadrature(learned):
    model, _, _, fits, weights, draws, effective = learned
    grid = np.array([fit.alpha for fit in fits])
    assert_mean(draws, weights @ grid, effective)
    assert_mean(np.log(draws) ** 2, weights @ np.log(grid) ** 2, effective)
    assert model.alpha_ == pytest.approx(draws.mean())


def test_predictions_integrate_over_a_shared_alpha(learned):
    model, X, _, fits, weights, _, effective = learned
    joints = np.exp([fit.predict_joint_log_proba(X) for fit in fits]).T
    mean = joints @ weights
    error = np.sqrt((joints**2 @ weights - mean**2) / effective)
    assert (np.abs(np.exp(model.predict_joint_log_proba(X)).T - mean) < Z * error).all()


def test_intervals_integrate_over_alpha(learned):
    model, X, _, fits, weights, _, effective = learned
    row = X[9:10]
    given_row = weights * [np.exp(fit.predict_joint_log_proba(row)).sum() for fit in fits]
    draws = np.array([fit.predict_draws(row)[..., 0, 1].to_numpy().ravel() for fit in fits])
    result = model.predict_interval(row, 0.8)
    for name, share in (("lower", 0.1), ("upper", 0.9)):
        below = np.average((draws < result[name]["yes"].item()).mean(axis=1), weights=given_row)
        assert_share(below, share, effective)


def test_leave_one_out_integrates_over_alpha(learned):
    model, X, y, fits, weights, _, effective = learned
    inverse = np.exp([-fit.loo(X, y).elpd_i for fit in fits]).T  # 1/p(yᵢ | the rest) is its mean
    mean = inverse @ weights
    error = np.sqrt((inverse**2 @ weights - mean**2) / effective)
    assert (np.abs(np.exp(-model.loo(X, y).elpd_i) - mean) < Z * error).all()


HEIGHTS = pd.DataFrame(
    {"height": [138.0, 143, 141, 150, 147, 155, 149, 144], "calls": [0, 2, 1, 1, 4, 3, 6, 2]}
)
GROUPS = np.repeat(["a", "b"], 4)


@pytest.fixture(scope="module")
def free():
    families = {
        "height": Gaussian(
            mu=Prior("StudentT", nu=3, mu={"a": 140, "b": 150}, sigma=5),
            sigma=Prior("HalfNormal", sigma=6),
        ),
        "calls": Poisson(rate=Prior("LogNormal", mu=0.5, sigma=1)),
    }
    return BayesianNB(families, class_prior="uniform", **MCMC).fit(HEIGHTS, GROUPS)


def grids(label):
    """Each column's parameters on a grid, and their posterior weights."""
    rows = HEIGHTS[label == GROUPS]
    mu, sigma = (
        g.ravel() for g in np.meshgrid(np.linspace(110, 180, 400), np.linspace(0.1, 35, 400))
    )
    logs = stats.t.logpdf(mu, 3, {"a": 140, "b": 150}[label], 5) + stats.halfnorm.logpdf(
        sigma, 0, 6
    )
    logs += stats.norm.logpdf(np.c_[rows.height], mu, sigma).sum(axis=0)
    rate = np.linspace(0.005, 20, 2000)
    counts = stats.poisson.logpmf(np.c_[rows.calls], rate).sum(axis=0)
    return (
        mu,
        sigma,
        softmax(logs),
        rate,
        softmax(counts + stats.lognorm.logpdf(rate, 1, 0, np.exp(0.5))),
    )


@pytest.mark.parametrize("label", ["a", "b"])
def test_other_priors_against_a_grid(free, label):
    mu, sigma, weights, rate, rate_weights = grids(label)
    posterior = free.to_datatree()["posterior"].sel(class_label=label)
    draws = {name: values.to_numpy()[..., 0] for name, values in posterior.data_vars.items()}
    expected = {"mu": weights @ mu, "sigma2": weights @ sigma**2, "rate": rate_weights @ rate}
    for name, mean in expected.items():
        assert_mean(draws[name].ravel(), mean, az.ess(draws[name], method="mean"))
    density = stats.norm.pdf(146, draws["mu"], np.sqrt(draws["sigma2"]))
    assert_mean(
        density.ravel(), weights @ stats.norm.pdf(146, mu, sigma), az.ess(density, method="mean")
    )
    joint = np.exp(free.predict_joint_log_proba([[146, None]]))[0, "ab".index(label)]
    assert joint == pytest.approx(density.mean() / 2)


def test_other_priors_have_every_prediction_method(free, tmp_path):
    draws = free.predict_draws([[146, 2]]).to_numpy()[:, :, 0]
    assert_mean(draws.reshape(-1, 2), free.predict_proba([[146, 2]])[0], az.ess(draws[..., 0]))
    for estimate in ("mle", "map", "mean"):
        assert free.predict([[138, 0], [155, 6]], estimate).tolist() == ["a", "b"]
    assert_allclose(free.explain([146, 2]).probability, free.predict_proba([[146, 2]])[0])
    assert free.sample(5, prior=True)[0].shape == (5, 2)
    free.save(tmp_path / "model.nc")
    loaded = bayesnb.load(tmp_path / "model.nc")
    assert_array_equal(loaded.predict_risk(HEIGHTS), free.predict_risk(HEIGHTS))
    assert loaded.families == free.families


@pytest.mark.filterwarnings("ignore:Estimated shape parameter", "ignore:Leave-one-out is rough")
def test_other_priors_use_arvizs_leave_one_out(free):
    expected = az.loo(free.to_datatree(HEIGHTS, GROUPS), pointwise=True, reff=1.0)
    assert_allclose(free.loo(HEIGHTS, GROUPS).elpd_i, expected.elpd_i, atol=1e-6)


def test_an_average_over_few_draws_is_reported(free):
    with pytest.warns(BayesNBWarning, match="In 1 of 2 rows.*effective draws"):
        free.predict_proba([[146, 2], [400, 2]])


def test_a_class_prior_of_zero_is_scored_as_a_veto(learned):
    model, X, y, *_ = learned
    scores = model.with_class_prior([0, 1]).compare_estimates(X, y).loc["predictive"]
    assert scores[["accuracy", "log_loss", "zero_rows"]].tolist() == [1, 0, 9]
