"""Batches, copies, and what a fitted model holds."""

import copy
import pickle
import subprocess
import sys
from functools import reduce
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone

from bayesnb import BayesianNB, BayesNBWarning, Gaussian, Text, datasets
from bayesnb._data import table
from bayesnb._speed.jit_threshold import JitThreshold
from bayesnb._util.jit import can_use_numba
from tests.support import CASES, assert_same_model, every_family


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
    with pytest.warns(BayesNBWarning, match="unseen"):
        model.predict_interval(X.assign(color="pink"))
    assert pickle.dumps(model) == state
    assert model.predict_interval(X).equals(first)
    assert pickle.loads(state).predict_interval(X).equals(first)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_what_a_copy_leaves_out_is_worked_out_again(case):
    for block in case.model().fit(*case.table()).fit_.blocks:
        duplicate = copy.copy(block)
        for name in vars(block).keys() - vars(duplicate).keys():
            assert pickle.dumps(getattr(duplicate, name)) == pickle.dumps(getattr(block, name))


def test_a_model_keeps_no_rows():
    X, y = datasets.iris()
    small, large = (BayesianNB(random_state=0).fit(pd.concat([X] * n), [*y] * n) for n in (1, 100))
    assert len(pickle.dumps(large)) == len(pickle.dumps(small))


def test_printing_shows_families_and_priors():
    text = str(BayesianNB(alpha=0.5).fit(*datasets.watermelon()))
    assert all(part in text for part in ("color", "Categorical", "Dirichlet(0.5)", "InvGamma(2,"))


@pytest.mark.slow
def test_a_small_fit_imports_nothing_heavy():
    program = """
import sys, bayesnb
X, y = bayesnb.datasets.watermelon()
bayesnb.BayesianNB().fit(X, y).predict_interval(X)
bayesnb.SemiNaiveNB({("density", "sugar"): bayesnb.MultivariateGaussian()}).fit(X, y).predict(X)
print({"pymc", "pytensor", "arviz", "matplotlib", "numba", "xarray", "dask"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.slow
def test_a_small_fit_and_prediction_load_no_slow_module(tmp_path):
    X, y = datasets.penguins()
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    program = """
import sys, scipy.special, sklearn.base
needed_anyway = set(sys.modules)
from bayesnb.app.cli import main
assert main(["fit", "rows.csv", "--target=y", "--save=model.nc", "--report=r.html"]) == 0
assert main(["predict", "model.nc", "rows.csv", "--output", "out.csv"]) == 0
slow = {"scipy.stats", "sklearn.tree", "sklearn.metrics", "numba", "matplotlib", "dask"}
print(slow & set(sys.modules) - needed_anyway)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=tmp_path)
    assert printed.splitlines()[-1] == "set()"


@pytest.mark.parametrize("error", ["ImportError", "OSError"])
def test_large_input_needs_no_numba_that_works(monkeypatch, tmp_path, request, error):
    model, X, y = every_family(n=60)
    expected = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr(table, "LARGE_CELLS", 0)
    assert table.Table.of(X).large == (find_spec("numba") is not None)

    (tmp_path / "numba.py").write_text(f"raise {error}('It is installed, but broken.')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    can_use_numba.cache_clear()
    request.addfinalizer(can_use_numba.cache_clear)
    assert not table.Table.of(X).large
    assert not JitThreshold(0).is_reached_by(1)
    assert_allclose(model.fit(X, y).predict_proba(X), expected)


def reviews(n, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    vocabulary = np.array([f"word{letter}" for letter in "abcdefghijklmnopqrst"])
    texts = [" ".join(vocabulary[rng.integers(15, size=8) + 5 * k]) for k in y]
    return pd.DataFrame({"review": texts, "stars": rng.normal(y)}).mask(
        y[:, None] > rng.random((n, 2)) * 9
    ), y


@given(n=st.sampled_from([30, 130, 400]), cuts=st.sets(st.floats(0.05, 0.95), max_size=4))
@pytest.mark.slow
def test_sentences_are_text_however_they_are_batched(n, cuts):
    X, y = reviews(n)
    expected = BayesianNB({"review": Text()}).fit(X, y)
    pieces = np.split(np.arange(n), sorted({int(cut * n) for cut in cuts}))
    models = [BayesianNB().fit(X.iloc[rows], y[rows]) for rows in pieces]
    stream = BayesianNB().fit_batches((X.iloc[rows], y[rows]) for rows in pieces)
    for model in (stream, reduce(BayesianNB.merge, models)):
        assert_same_model(model, expected, reviews(9, seed=1)[0])
        assert_allclose(
            model.compare_estimates(X, y)["brier"], expected.compare_estimates(X, y)["brier"]
        )
    assert (X.review[0].encode() in pickle.dumps(stream)) == (n < 100)


def test_long_levels_stay_levels_when_a_later_batch_has_each_once():
    X, y = reviews(150)
    model = BayesianNB().fit(pd.concat([X] * 5), [*y] * 5).partial_fit(X, y)
    assert model.resolved_priors()["family"][1] == "Categorical"


def test_numbers_after_sentences_are_refused():
    X, y = reviews(150)
    with pytest.raises(ValueError, match=r"'review' has strings .* then numbers"):
        BayesianNB().fit(X, y).partial_fit(X.assign(review=y), y)
