"""What is particular to `MultivariateGaussian`, against SciPy and scikit-learn."""

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from bayesnb import BayesianNB, Gaussian, MultivariateGaussian, UndefinedError, datasets
from bayesnb.distributions.normal_inverse_wishart import NormalInverseWishart
from tests.support import CASES, assert_same_model, assert_share

CASE = CASES["multivariate"]


@pytest.mark.parametrize("priors", [((), ()), ((1, 0.5, 6, 4), (1, 0.5, 3, 2))])
def test_one_column_is_a_gaussian(priors):
    X, y = CASE.table()
    joint, alone = (
        BayesianNB(kind(*prior)).fit(X[["r"]], y)
        for kind, prior in zip((MultivariateGaussian, Gaussian), priors, strict=True)
    )
    assert_same_model(joint, alone, X)


def test_the_distribution_of_one_column_is_the_normal_inverse_gamma():
    belief = NormalInverseWishart(np.ones((1, 1)), np.r_[0.5], np.r_[6.0], np.full((1, 1, 1), 4.0))
    x = np.array([[-3], [0.2]])
    assert_allclose(belief.log_predictive(x), belief.each_column().log_predictive(x))


def test_the_predictive_is_scipys_t_with_blanks_summed_out():
    X, y = CASE.table(blanks=0.1)
    model = CASE.model().fit(X, y)
    assert f"from the {len(X.dropna())} of 30 rows with no blank" in str(model)
    rows = np.array([[0.5, 1, 3], [np.nan, 1, 3], [np.nan, np.nan, -2]])
    for k, label in enumerate(model.classes_):
        own = X[y == label].dropna().to_numpy()
        kappa, freedom = 0.5 + len(own), 7 + len(own) - 2
        m = (0.5 + own.sum(axis=0)) / kappa
        psi = np.eye(3) * 3 + 1 + own.T @ own + 0.5 - kappa * np.outer(m, m)
        for row, found in zip(rows, model.predict_joint_log_proba(rows)[:, k], strict=True):
            seen = ~np.isnan(row)
            shape = psi[np.ix_(seen, seen)] * (kappa + 1) / kappa / freedom
            expected = stats.multivariate_t.logpdf(row[seen], m[seen], shape, freedom)
            assert found == pytest.approx(expected + np.log(1 / 3))


def test_the_mle_is_quadratic_discriminant_analysis():
    X, y = datasets.iris()
    model = BayesianNB(MultivariateGaussian()).fit(X, y)
    theirs = np.column_stack(
        [
            stats.multivariate_normal.logpdf(X, own.mean(), own.cov(ddof=0)) + np.log(1 / 3)
            for _, own in X.groupby(y)
        ]
    )
    assert_allclose(model.predict_joint_log_proba(X, "mle"), theirs)
    assert (model.predict(X, "mle") == QuadraticDiscriminantAnalysis().fit(X, y).predict(X)).all()


def test_a_covariances_interval_holds_scipys_draws():
    X, y = CASE.table(9, blanks=0)
    model = CASE.model().fit(X, y)
    belief, table = model.fit_.blocks[1].posterior, model.estimates(0.9)
    draws = stats.invwishart.rvs(belief.nu[0], belief.psi[0], size=100_000, random_state=0)
    ((lower, upper),) = table.query("feature == 'r × t' and label == 'a'")[
        ["lower", "upper"]
    ].values
    assert_share([np.mean(draws[:, 0, 2] < lower), np.mean(draws[:, 0, 2] > upper)], 0.05, 100_000)


def test_a_copied_column_leaves_only_the_mle_undefined():
    X, y = CASE.table(blanks=0)
    X = X.assign(copy=X.r, constant=1.5)
    model = BayesianNB(MultivariateGaussian(), random_state=0).fit(X, y)
    assert np.isfinite(model.predict_interval(X)).all(axis=None)
    with pytest.raises(UndefinedError, match="no spread in some direction"):
        model.predict(X, "mle")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nu0": 2}, "nu0 must be above 2"),
        ({"psi0": np.ones((3, 3))}, "positive definite"),
        ({"psi0": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "positive definite"),
        ({"mu0": [1, 2]}, r"shape \(3,\)"),
        ({"kappa0": 0}, "kappa0"),
    ],
)
def test_a_bad_prior_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        BayesianNB(MultivariateGaussian(**arguments)).fit(*CASE.table())


def test_the_pymc_models_prior_is_scipys():
    X, y = CASE.table(12, blanks=0.1)
    model = CASE.model().fit(X, y)
    built = model.pymc_model(X, y)
    draws = pm.draw(
        [built["mu"], built["sigma2"], built["covariance"]],
        1000,
        random_seed=0,
        mode="FAST_COMPILE",
    )
    theirs = stats.invwishart.rvs(7, np.eye(3) * 3 + 1, size=3000, random_state=1)
    assert stats.ks_2samp(draws[1][:, 0, 2], theirs[:, 2, 2]).pvalue > 0.001
    assert stats.ks_2samp(draws[2][:, 1, 1], theirs[:, 0, 2]).pvalue > 0.001
    assert stats.kstest(((draws[0] - 1) / np.sqrt(2 * draws[1]))[:, 2, 1], "norm").pvalue > 0.001
    assert built.rvs_to_values[built["x_joint"]].data.shape == X.dropna().shape
