import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

from bayesnb import BayesianNB, datasets

X, y = datasets.watermelon()
REFER = pd.DataFrame({"refer": [1, 1], "yes": [0, 10], "no": [5, 0]}, index=["yes", "no"])


def test_zero_one_loss_picks_the_most_probable_class():
    X, y = datasets.iris()
    model = BayesianNB(loss=1 - np.eye(3)).fit(X, y)
    assert_array_equal(model.predict(X), model.classes_[model.predict_proba(X).argmax(axis=1)])
    assert_allclose(model.bayes_risk(X), 1 - model.predict_proba(X).max(axis=1).mean())


def test_a_labelled_loss_can_abstain():
    model = BayesianNB(loss=REFER).fit(X, y)
    ripe = model.predict_proba(X)[:, 1]
    expected = np.select([ripe > 0.9, ripe < 0.2], ["yes", "no"], "refer")
    assert set(expected) == {"yes", "no", "refer"}
    assert_array_equal(model.predict(X), expected)
    risk, probability = model.predict_risk(X), model.predict_interval(X)
    assert_allclose(risk["risk"]["no"], 5 * ripe)
    assert_allclose(risk["upper"]["yes"], 10 * probability["upper"]["no"])
    assert_allclose(risk["lower"]["refer"], 1)


def test_another_prevalence_is_bayes_rule():
    model = BayesianNB().fit(X, y)
    odds = np.divide(*model.predict_proba(X).T) * (9 / 10) * (97 / 3)
    fixed = model.with_class_prior({"yes": 0.03, "no": 0.97})
    counted = model.with_class_prior(counts={"yes": 3, "no": 97})
    for moved in (fixed, counted):
        assert_allclose(np.divide(*moved.predict_proba(X).T), odds)
    blank = [[None] * 8]
    assert_allclose(fixed.predict_interval(blank)["upper"]["yes"], 0.03)
    assert counted.predict_interval(blank)["upper"]["yes"].item() > 0.06
    assert_allclose(model.predict_proba(blank), [[10 / 19, 9 / 19]])


def test_another_loss_leaves_the_probabilities():
    moved = BayesianNB(alpha="evidence").fit(X, y).with_class_prior([0.97, 0.03])
    assert moved.with_params(loss=REFER).predict_interval(X).equals(moved.predict_interval(X))


def test_integer_decisions_stay_integers():
    loss = pd.DataFrame([[0, 5, 1], [5, 0, 1]], columns=[0, 1, -1])
    assert BayesianNB(loss=loss).fit(X, (y == "yes") * 1).predict(X).dtype == int
