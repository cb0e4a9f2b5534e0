import arviz as az
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn import metrics
from sklearn.datasets import load_breast_cancer

from bayesnb import BayesianNB, Gaussian, datasets
from tests.support import Z, assert_share, every_family


def test_arviz_ranks_models():
    X, y = datasets.watermelon()
    scores = {f"λ={lam}": BayesianNB(alpha=lam).fit(X, y).loo(X, y) for lam in (1e-4, 1)}
    assert az.compare(scores).index.tolist() == ["λ=1", "λ=0.0001"]


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.filterwarnings("ignore:In the training rows")
def test_leave_one_out_survives_an_outlier():
    X, y = np.c_[[1e9, 0.1, 0.3, 0.2, 1.0, 1.2, 0.7]], np.array([0, 0, 0, 0, 1, 1, 1])
    model = BayesianNB(Gaussian(0, 1, 2, 1))
    expected = model.fit(X[1:], y[1:]).predict_log_proba(X[:1])[0, 0]
    assert model.fit(X, y).loo(X, y).elpd_i[0] == pytest.approx(expected, abs=1e-8)


def test_other_rows_are_refused():
    X, y = datasets.watermelon()
    model = BayesianNB().fit(X, y)
    for rows, labels in [(X[1:], y[1:]), (X.assign(sugar=X.sugar + 1e-6), y), (X, y[::-1])]:
        with pytest.raises(ValueError, match="not the training rows"):
            model.loo(rows, labels)


@pytest.mark.parametrize("first", [0, 50], ids=["three classes", "two"])
def test_scores_on_a_test_set_are_scikit_learns(first):
    X, y = (part[first:] for part in datasets.iris())
    model, X, y = BayesianNB().fit(X[::10], y[::10]), X[1::2], y[1::2]
    proba = model.predict_proba(X)
    # Class by class, since brier_score_loss takes several at once only from scikit-learn 1.7.
    each = [metrics.brier_score_loss(y == k, proba[:, i]) for i, k in enumerate(model.classes_)]
    brier = each[1] if len(each) == 2 else sum(each)
    expected = [model.score(X, y), metrics.log_loss(y, proba), brier, 0]
    assert_allclose(model.compare_estimates(X, y, method="test").iloc[3, :4].tolist(), expected)


def test_vetoed_rows_are_counted():
    X, y = [["a"], ["a"], ["b"], ["b"], ["b"], ["b"]], [0, 0, 0, 1, 1, 1]
    table = BayesianNB().fit(X, y).compare_estimates(X, y)
    assert table["zero_rows"].tolist() == [1, 1, 0, 0]
    assert table.loc["mle", "log_loss"] == np.inf


def test_contrasts_by_quadrature():
    table = BayesianNB(random_state=0).fit(*datasets.watermelon()).contrasts("yes", "no")
    green = table.query("level == 'green'").iloc[0]
    for ratio, share in [(1, 1 - green.prob_greater), (green.lower, 0.025), (green["median"], 0.5)]:
        below = integrate.quad(
            lambda t, r=ratio: stats.beta.cdf(r * t, 4, 7) * stats.beta.pdf(t, 4, 8), 0, 1
        )
        assert_share(share, below[0], 4000)
    sugar = table.query("feature == 'sugar'").iloc[0]
    assert sugar.measure == "difference in means"
    assert 0 < sugar.lower < 0.279 - 0.154 < sugar.upper


def test_diagnosis_flags_breast_cancer():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    diagnosis = BayesianNB().fit(X, y).diagnose(X, y)
    assert diagnosis.overconfident
    assert "radius" in diagnosis.pairs["first"][0]
    assert "are overconfident" in str(diagnosis)


@pytest.mark.parametrize("seed", range(5))
def test_diagnosis_is_quiet_on_the_models_own_data_until_a_column_is_copied(seed):
    model, X, y = every_family()
    X, y = model.fit(X, y).sample(300, one_draw=True, random_state=seed)
    assert not model.fit(X, y).diagnose(X, y).flagged
    X = X.assign(copy=X.colour)
    pairs = model.fit(X, y).diagnose(X, y).pairs
    assert pairs.query("flagged")[["first", "second"]].to_numpy().tolist() == [["colour", "copy"]]


def test_diagnosis_of_wide_data_is_bounded():
    X, y = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2000))), np.arange(40) % 2
    diagnosis = BayesianNB().fit(X, y).diagnose(X, y)
    assert len(diagnosis.pairs) == 60 * 59 // 2
    assert "60 of the 2,000 columns" in str(diagnosis)


@pytest.mark.parametrize("share", [0.9, 0.99, 0.2])
def test_training_rows_are_weighted_to_the_models_prevalence(share):
    y = np.repeat([0, 1], 500)
    X = np.random.default_rng(0).normal(y)[:, None]
    model = BayesianNB().fit(X, y).with_class_prior([share, 1 - share])
    assert not model.diagnose(X, y).overconfident
    cut = 0.5 + np.log(share / (1 - share))  # the best rule for N(0, 1) against N(1, 1)
    recall, shares = stats.norm.cdf([cut, 1 - cut]), np.array([share, 1 - share])
    error = np.sqrt(shares**2 @ (recall * (1 - recall)) / 500)
    accuracy = model.compare_estimates(X, y)["accuracy"]["predictive"]
    assert abs(accuracy - shares @ recall) < Z * error
