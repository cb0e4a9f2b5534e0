"""The books' worked numbers. `bayesnb.datasets` credits each table."""

import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from bayesnb import BayesianNB, Gaussian, Multinomial, Text, datasets, smoothing_table
from tests.support import assert_share


@pytest.mark.parametrize(
    ("estimate", "prior", "joint", "result"),
    [
        ("mle", [6 / 15, 9 / 15], [1 / 15, 1 / 45], 3 / 4),
        ("map", [6 / 15, 9 / 15], [1 / 15, 1 / 45], 3 / 4),
        ("mean", [7 / 17, 10 / 17], [28 / 459, 5 / 153], 28 / 43),
        ("predictive", [7 / 17, 10 / 17], [28 / 459, 5 / 153], 28 / 43),
    ],
)
def test_li_hang(estimate, prior, joint, result):
    X, y = datasets.li_hang()
    typed = pd.read_csv(io.StringIO(X.to_csv(index=False)))
    model = BayesianNB(estimate=estimate).fit(typed, y)
    assert_allclose(model.predict_proba([[None, None]]), [prior])
    assert_allclose(np.exp(model.predict_joint_log_proba([[2, "S"]])), [joint])
    assert_allclose(model.predict_proba([[2, "S"]]), [[result, 1 - result]])
    assert model.predict([[2, "S"]]).tolist() == [-1]


def test_li_hang_interval():
    model = BayesianNB(draws=10_000, random_state=0).fit(*datasets.li_hang())
    draws = model.predict_draws([[2, "S"]]).sel(class_label=-1).to_numpy().ravel()
    assert_share([(draws < 0.169).mean(), (draws > 0.966).mean()], 0.025, len(draws))
    ends = model.predict_interval([[2, "S"]]).xs(-1, axis=1, level=1).to_numpy()[0]
    assert_allclose(ends, [28 / 43, *np.quantile(draws, [0.025, 0.975])])


def test_li_hang_working_is_in_fractions():
    working = BayesianNB().fit(*datasets.li_hang()).explain([2, "S"])
    assert working.fractions == [Fraction(28, 459), Fraction(5, 153)]
    assert all(text in str(working) for text in ("(2+1)/(6+3) = 3/9", "28/459", "5/153", "28/43"))


def test_watermelon_estimates():
    table = BayesianNB().fit(*datasets.watermelon()).estimates().fillna({"level": "-"})
    rows = table.set_index(["level", "label"]).sort_index()
    for key, expected in {
        ("green", "yes"): [3 / 8, 4 / 11],
        ("green", "no"): [3 / 9, 4 / 12],
        ("crisp", "yes"): [0, 1 / 11],
        ("hollow", "yes"): [5 / 8, 6 / 11],
    }.items():
        assert_allclose(rows.loc[[key], ["mle", "mean"]], [expected])
    classes = table.query("parameter == 'class_prob' and label == 'yes'")
    assert_allclose(classes[["mle", "mean"]], [[8 / 17, 9 / 19]])


@pytest.mark.parametrize("chinese", [False, True])
def test_watermelon_prediction(chinese):
    X, y = datasets.watermelon(chinese)
    model = BayesianNB().fit(X, y)
    joint = np.exp(model.predict_joint_log_proba(X[:1], "mle"))
    assert_allclose(joint, [[4.36587668e-5, 4.45523103e-2]], rtol=1e-8)
    assert model.predict_proba(X[:1])[0, 1].round(5) == 0.99339


def test_watermelon_with_the_books_standard_deviations():
    X, y = datasets.watermelon()
    model = BayesianNB({("density", "sugar"): Gaussian(ddof=1)}, estimate="mle").fit(X, y)
    spreads = np.sqrt(model.estimates().query("parameter == 'sigma2'")["mle"])
    assert spreads.round(3).tolist() == [0.195, 0.129, 0.108, 0.101]
    joint = np.exp(model.predict_joint_log_proba(X[:1]))[0]
    assert [f"{value:.4e}" for value in joint] == ["6.8584e-05", "5.2379e-02"]


def test_urn():
    white = smoothing_table({"white": 7, "red": 3}).iloc[0]
    assert_allclose(white[["mle", "smoothed", "mean", "map"]].tolist(), [0.7, *[8 / 12] * 3])
    assert smoothing_table({"white": 7, "red": 3}, lam=0).iloc[0]["map"] == pytest.approx(0.7)


def test_iris():
    X, y = (part[:100] for part in datasets.iris())
    held_out = np.random.default_rng(0).permutation(100) < 30
    model = BayesianNB().fit(X[~held_out], y[~held_out])
    assert model.score(X[held_out], y[held_out]) == 1
    assert model.predict([[3.4, 6.2, 2.0, 0.3]], "mle").tolist() == ["setosa"]


@pytest.mark.parametrize(
    ("estimate", "china"),
    [("mle", 0), ("map", 0), ("mean", 0.68975861), ("predictive", 0.61198288)],
)
def test_china(estimate, china):
    X, y = datasets.china()
    counts = [[2, 1, 0, 0, 0, 0], [2, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0], [1, 0, 0, 0, 1, 1]]
    for family, rows, query in [
        (Multinomial(), counts, [3, 0, 0, 0, 1, 1]),
        (Text(), X, ["Chinese Chinese Chinese Tokyo Japan"]),
    ]:
        model = BayesianNB(family, class_prior=[0.75, 0.25]).fit(rows, y)
        assert model.predict_proba([query], estimate)[0, 0].round(8) == china
