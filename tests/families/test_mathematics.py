"""Each family's formulas against SciPy, quadrature or numerical optimisation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, sparse, stats
from scipy.special import gammaln, softmax

from bayesnb import (
    BayesianNB,
    Bernoulli,
    Categorical,
    Gaussian,
    LogNormal,
    Multinomial,
    Poisson,
    Text,
    datasets,
    smoothing_table,
)
from tests.support import ESTIMATES, assert_same_model

count_lists = st.lists(st.integers(0, 30), min_size=2, max_size=6).filter(any)
VALUES = np.array([1.2, 0.4, 2.9, 1.7])


def one_class(family, values, **arguments):
    """With one class, the joint is the column's likelihood."""
    return BayesianNB(family, **arguments).fit(np.c_[values], np.zeros(len(values), int))


def counted(counts, alpha):
    family = Categorical(levels=range(len(counts)))
    model = one_class(family, np.repeat(range(len(counts)), counts), alpha=alpha)
    return model.estimates().query("parameter == 'level_prob'")


@given(counts=count_lists, lam=st.floats(0.01, 20))
def test_smoothing_is_a_mean_and_a_map(counts, lam):
    smoothed = (np.array(counts) + lam) / (sum(counts) + len(counts) * lam)
    assert_allclose(counted(counts, lam)["mean"], smoothed)
    assert_allclose(counted(counts, lam + 1)["map"], smoothed)
    assert_allclose(smoothing_table(counts, lam)[["smoothed", "mean", "map"]].T, [smoothed] * 3)
    assert_allclose(stats.dirichlet(np.array(counts) + lam).mean(), smoothed)


@given(counts=count_lists, alpha=st.floats(1.5, 5))
def test_dirichlet_map_is_the_optimum(counts, alpha):
    density = stats.dirichlet(np.array(counts) + alpha).logpdf
    best = optimize.minimize(lambda z: -density(softmax(z)), np.zeros(len(counts)))
    assert_allclose(counted(counts, alpha)["map"], softmax(best.x), atol=1e-5)


def test_dirichlet_map_on_the_boundary_is_clipped():
    assert_allclose(counted([0, 1, 3], 0.5)["map"], [0, 0.5 / 3, 2.5 / 3])


def normal_joint(mu, sigma2, values):
    """The density of the parameters and the values under Gaussian(1, 0.5, 3, 2)."""
    prior = stats.invgamma.pdf(sigma2, 3, scale=2) * stats.norm.pdf(mu, 1, np.sqrt(sigma2 / 0.5))
    return prior * np.prod([stats.norm.pdf(x, mu, np.sqrt(sigma2)) for x in values], axis=0)


def test_gaussian_evidence_and_predictive_by_quadrature():
    def evidence(values):
        def integrand(points):  # over μ and log σ²
            sigma2 = np.exp(points[:, 1])
            return normal_joint(points[:, 0], sigma2, values) * sigma2

        return integrate.cubature(integrand, [-40, -5], [40, 8], rtol=1e-9).estimate

    model = one_class(Gaussian(1, 0.5, 3, 2), VALUES)
    assert np.exp(model.log_evidence_) == pytest.approx(evidence(VALUES), rel=1e-7)
    predictive = np.exp(model.predict_joint_log_proba([[4.0]]))
    assert_allclose(predictive, evidence([*VALUES, 4.0]) / evidence(VALUES), rtol=1e-7)


def test_gaussian_map_is_the_optimum_and_the_mle_is_scipys():
    best = optimize.minimize(
        lambda p: -np.log(normal_joint(p[0], np.exp(p[1]), VALUES)), [1, 0], tol=1e-9
    ).x
    table = one_class(Gaussian(1, 0.5, 3, 2), VALUES).estimates()[1:]
    assert_allclose(table["map"], [best[0], np.exp(best[1])], rtol=1e-6)
    assert_allclose(table["mle"], np.power(stats.norm.fit(VALUES), [1, 2]))


def test_lognormal_is_a_density_of_the_values_themselves():
    model = one_class(LogNormal(), VALUES)
    expected = stats.lognorm(*stats.lognorm.fit(VALUES, floc=0)).logpdf(3.0)
    assert_allclose(model.predict_joint_log_proba([[3.0]], "mle"), expected)


def test_poisson_predictive_is_negative_binomial():
    model, x = one_class(Poisson(2, 0.5), [3, 0, 4]), np.arange(9)
    assert_allclose(
        model.predict_joint_log_proba(np.c_[x])[:, 0], stats.nbinom.logpmf(x, 9, 3.5 / 4.5)
    )
    best = optimize.minimize_scalar(lambda r: -stats.gamma.pdf(r, 9, scale=1 / 3.5), (1, 2, 5)).x
    assert_allclose(model.estimates().iloc[1][["mle", "map"]].tolist(), [7 / 3, best], rtol=1e-6)


def test_multinomial_predictive_is_dirichlet_multinomial():
    model = BayesianNB(Multinomial([0.3] * 3)).fit([[2, 0, 5], [1, 0, 1]], [0, 0])
    x = np.array([4, 2, 0])
    coefficient = gammaln(7) - gammaln(x + 1).sum()
    expected = stats.dirichlet_multinomial.logpmf(x, [3.3, 0.3, 6.3], 6) - coefficient
    assert_allclose(model.predict_joint_log_proba([x]), expected)


@pytest.mark.parametrize("estimate", ESTIMATES)
def test_bernoulli_is_a_two_level_categorical(estimate):
    rng = np.random.default_rng(0)
    X, y = rng.choice([0, 1, np.nan], (60, 4)), rng.integers(2, size=60)
    expected = BayesianNB(Categorical(), alpha=2).fit(X, y).predict_proba(X, estimate)
    for rows in (X, sparse.csr_array(X)):
        model = BayesianNB(Bernoulli(), alpha=2).fit(rows, y)
        assert_allclose(model.predict_proba(rows, estimate), expected)


@pytest.mark.parametrize("family", [Multinomial(), Bernoulli(binarize=0)])
def test_sparse_fractional_counts_are_never_made_dense(family):
    X = sparse.random_array((100_000, 200_000), density=1e-5, rng=0, format="csr")  # 160 GB dense
    model = BayesianNB(family, draws=5).fit(X, np.arange(100_000) % 2)
    assert np.isfinite(model.predict_proba(X)).all()
    assert np.isfinite(model.predict_interval(X[:3])).all(axis=None)


def test_character_ngrams_read_chinese():
    family = Text(analyzer="char", ngram_range=(1, 2))
    model = BayesianNB(family).fit([["今天天气很好"], ["免费领取大奖"]], ["ham", "spam"])
    assert model.predict([["领取免费礼品"], ["天气不错"]]).tolist() == ["spam", "ham"]
    assert "免费" in set(model.estimates()["level"])


@given(scale=st.floats(1e-6, 1e6), shift=st.floats(-1e3, 1e3))
def test_units_and_level_names_change_nothing(scale, shift):
    X, y = datasets.watermelon()
    other = X.assign(density=(X.density + shift) * scale, color=X.color.str[::-1])
    for estimate in ("map", "mean", "predictive"):
        first, second = (
            BayesianNB(alpha=2).fit(t, y).predict_proba(t, estimate) for t in (X, other)
        )
        assert_allclose(first, second, rtol=1e-8)


def test_the_default_prior_solves_its_equation():
    x = np.random.default_rng(0).normal(0, [[1], [100]], (2, 20))
    scatter = 20 * x.var(axis=1)

    def excess(b0):
        return b0 - 5 / ((11.5 / (b0 + scatter / 2)).sum() + 1 / (2 * scatter.sum() / 38))

    b0 = optimize.brentq(excess, 1e-6, 1e6)
    stated = Gaussian(x.mean(), min(1, b0 / (2 * x.var())), 2, b0)
    X, y = x.reshape(-1, 1), np.repeat([0, 1], 20)
    assert_same_model(BayesianNB().fit(X, y), BayesianNB(stated).fit(X, y), X)


def test_a_guess_counts_as_its_rows():
    table = one_class(Gaussian.from_guess(mean=140, sd=4, n=5), [150.0] * 5).estimates()
    assert table["mean"][1] == 145
    assert Gaussian.from_guess(140, 4, 5) == Gaussian(140, 5, 2.5, 40)


def test_priors_may_differ_by_class_and_level():
    X, y = pd.DataFrame({"x": [1.0, 1.0], "c": ["u", "v"]}), ["a", "b"]
    families = {
        "x": Gaussian.from_guess(mean={"a": 3, "b": 5}, sd=1, n=1),
        "c": Categorical(alpha={"u": 3, "v": 1}),
    }
    table = BayesianNB(families).fit(X, y).estimates()
    assert table.query("parameter == 'mu'")["mean"].tolist() == [2, 3]
    assert table.query("level == 'u'")["mean"].tolist() == [4 / 5, 3 / 5]


def test_a_lognormal_guess_is_in_the_columns_units():
    prior = LogNormal.from_guess(mean=240, sd=50, n=20)
    guess = stats.lognorm(np.sqrt(prior.b0 / prior.a0), scale=np.exp(prior.mu0))
    assert_allclose([guess.mean(), guess.std(), prior.kappa0], [240, 50, 20])
