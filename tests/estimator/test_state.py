"""Batches, copies, and what a fitted model holds."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone

from bayesnb import BayesianNB, Gaussian, Text, datasets
from tests.support import assert_same_model


def test_one_row_at_a_time():
    X, y, model = [[0], [1], [2], [5]], [0, 0, 0, 1], BayesianNB()
    for row, label in zip(X, y, strict=True):
        model.partial_fit([row], [label])
    assert_same_model(model, BayesianNB().fit(X, y), X)


def test_classes_levels_words_and_families_may_arrive_late():
    early = pd.DataFrame({"level": "a", "late": np.nan, "n": [1, 2] * 4, "text": "old words"})
    later = pd.DataFrame({"level": "b", "late": ["u", "v"] * 4, "n": range(8), "text": "new words"})
    X, y = pd.concat([early, later]), ["p"] * 8 + ["o", "p"] * 4
    model = BayesianNB({"text": Text()})
    whole = clone(model).fit(X, y)
    assert_same_model(
        clone(model).fit(early, y[:8]).merge(clone(model).fit(later, y[8:])), whole, X
    )
    assert_same_model(clone(model).fit_batches([(early, y[:8]), (later, y[8:])]), whole, X)
    assert_same_model(model.partial_fit(early, y[:8]).partial_fit(later, y[8:]), whole, X)


def test_declared_classes_are_closed():
    model = BayesianNB().partial_fit([[1.0], [2.0]], [0, 1], classes=[0, 1])
    with pytest.raises(ValueError, match="label 9"):
        model.partial_fit([[3.0]], [9])
    assert model.class_count_.tolist() == [1, 1]


def test_a_class_without_rows_uses_its_prior_predictive():
    model = BayesianNB(Gaussian(0, 1, 2, 3)).partial_fit([[1.0], [2.0]], [0, 1], classes=[0, 1, 2])
    assert_allclose(model.predict_proba([[None]]), [[0.4, 0.4, 0.2]])
    joint = np.exp(model.predict_joint_log_proba([[1.0]]))[0, 2]
    assert joint == pytest.approx(0.2 * stats.t.pdf(1, 4, 0, np.sqrt(3)))


def test_merging_different_priors_is_refused():
    X, y = datasets.li_hang()
    with pytest.raises(ValueError, match="differ in alpha"):
        BayesianNB().fit(X, y).merge(BayesianNB(alpha=2).fit(X, y))


def test_prediction_changes_nothing():
    X, y = datasets.watermelon()
    model = BayesianNB().fit(X, y)
    state, first = pickle.dumps(model), model.predict_interval(X)
    model.predict_interval(X.assign(color="pink"))
    assert pickle.dumps(model) == state
    assert model.predict_interval(X).equals(first)
    assert pickle.loads(state).predict_interval(X).equals(first)


def test_a_model_keeps_no_rows():
    X, y = datasets.iris()
    small, large = (BayesianNB(random_state=0).fit(pd.concat([X] * n), [*y] * n) for n in (1, 100))
    assert len(pickle.dumps(large)) == len(pickle.dumps(small))


def test_printing_shows_families_and_priors():
    text = str(BayesianNB(alpha=0.5).fit(*datasets.watermelon()))
    assert all(part in text for part in ("color", "Categorical", "Dirichlet(0.5)", "InvGamma(2,"))


def test_a_small_fit_imports_nothing_heavy():
    program = """
import sys, bayesnb
X, y = bayesnb.datasets.watermelon()
bayesnb.BayesianNB().fit(X, y).predict_interval(X)
print({"pymc", "arviz", "matplotlib", "numba", "xarray", "dask"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
