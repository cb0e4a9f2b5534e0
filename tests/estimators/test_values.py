"""Awkward values, types and numbers, each with its right result."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from bayesnb import (
    BayesianNB,
    BayesNBWarning,
    Bernoulli,
    Categorical,
    Gaussian,
    Multinomial,
    MultinomialNB,
    Text,
    datasets,
)
from bayesnb._data import table
from tests.support import ESTIMATES, assert_same_model

Y = [0, 0, 1, 1]


def families(model):
    return model.resolved_priors()["family"][1:].tolist()


def test_an_unseen_level_is_a_blank():
    model = BayesianNB().fit(*datasets.li_hang())
    assert_allclose(model.predict_proba([[2, "XL"]]), model.predict_proba([[2, None]]))
    assert model.count_unseen([[2, "XL"], [2, None]]).tolist() == [0, 1]


def test_an_unseen_number_among_codes_counts_as_the_nearest():
    late = np.repeat([0, 1, 2, 5], 10)[:, None]
    y = np.random.default_rng(0).random(40) < late[:, 0] / 6
    model = BayesianNB().fit(late, y)
    seen, unseen = np.c_[[0, 2, 2, 5, 5]], np.c_[[-1, 2.4, 3.5, 4, 6]]
    assert_allclose(model.predict_interval(unseen), model.predict_interval(seen))
    assert model.count_unseen(unseen).tolist() == [5]
    assert "0 = 6, taken as 5" in str(model.explain([6]))
    with patch.object(table, "LARGE_CELLS", 0):
        assert_allclose(model.predict_proba(unseen), model.predict_proba(seen))
    declared = BayesianNB(Categorical()).fit(late, y)
    assert_allclose(*declared.predict_proba([[6], [None]]))


def test_renamed_and_floating_codes_are_the_same_levels():
    X, y = datasets.li_hang()
    model = BayesianNB().fit(X.replace({"X1": {1: 100}}), y)
    assert_allclose(model.predict_proba([[2.0, "S"]])[0, 0], 28 / 43)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.convert_dtypes(),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.astype(object),
        lambda X: X.astype({"island": "category", "sex": "category", "year": "category"}),
        pa.Table.from_pandas,
    ],
)
def test_dtypes_do_not_matter(convert):
    X, y = datasets.penguins()
    assert_same_model(BayesianNB().fit(convert(X), y), BayesianNB().fit(X, y), convert(X))


@pytest.mark.parametrize(
    ("values", "family"),
    [
        ([1, 2] * 4, "Categorical"),
        ([1, 2, 3, 1, 2, 3, 1, 2], "Gaussian"),
        ([1.5, 2] * 4, "Gaussian"),
        (list(range(7)) * 4, "Categorical"),
        (list(range(8)) * 4, "Gaussian"),
        ([True, False], "Categorical"),
    ],
)
def test_the_choice_of_family(values, family):
    model = BayesianNB().fit(pd.DataFrame({"x": values}), np.arange(len(values)) % 2)
    assert families(model) == [family]


def test_constant_columns_leave_the_class_probability():
    X = pd.DataFrame({"x": [1.5] * 8, "s": ["a"] * 8})
    assert_allclose(BayesianNB().fit(X, [0] * 6 + [1] * 2).predict_proba(X[:1]), [[0.7, 0.3]])


def test_columns_are_matched_by_name():
    X, y = datasets.watermelon()
    model = BayesianNB().fit(X, y)
    assert_allclose(model.predict_proba(X[X.columns[::-1]]), model.predict_proba(X))
    with pytest.raises(ValueError, match=r"lacks the column.*'sugar'"):
        model.predict(X.rename(columns={"sugar": "suger"}))


@pytest.mark.parametrize("value", ["a", 1.5])
def test_one_of_everything(value):
    model = BayesianNB(draws=10).fit([[value]], ["only"])
    assert model.predict_interval([[value]]).to_numpy().tolist() == [[1, 1, 1]]
    assert model.predict_draws([[value]]).shape == (4, 10, 1, 1)


def test_one_class_order_everywhere():
    X, y = [["a"], ["a"], ["b"], ["b"]], ["yes", "yes", "no", "no"]
    model = BayesianNB(class_prior={"yes": 0.9, "no": 0.1}).fit(X, y)
    assert model.classes_.tolist() == ["no", "yes"]
    assert_allclose(model.predict_proba([[None]]), [[0.1, 0.9]])
    assert model.predict_interval(X)["lower"].columns.tolist() == ["no", "yes"]
    assert model.predict_risk(X)["risk"].columns.tolist() == ["no", "yes"]


@pytest.mark.parametrize("change", [lambda x: x * 1e6, lambda x: x + 1e9])
def test_scale_and_offset(change):
    X = pd.DataFrame([(0, 1), (1, 3), (10, 1), (11, 3)], columns=["a", "b"])
    other = X.assign(b=change(X.b))
    assert_allclose(*(BayesianNB().fit(t, Y).predict_proba(t) for t in (X, other)), rtol=1e-9)


def test_a_column_constant_within_a_class():
    model = BayesianNB().fit([[1], [1], [0], [2]], Y)
    assert_allclose(*model.predict_proba([[1], [1.001]]), rtol=1e-4)
    with pytest.raises(ValueError, match=r"Column 0 has no spread in class 0"):
        model.predict([[1]], "mle")
    assert "Undefined" in model.compare_estimates([[1], [1], [0], [2]], Y).loc["mle", "note"]


@pytest.mark.parametrize("estimate", ESTIMATES)
def test_a_constant_column_ignores_an_outlier(estimate):
    model = BayesianNB(Gaussian()).fit([(0, 5), (1, 5), (2, 5), (3, 5)], Y)
    assert_allclose(*model.predict_proba([(3, 1e5), (3, 5)], estimate))


def test_rounding_does_not_decide_the_prior():
    X, y = np.c_[[0.1] * 20 + np.linspace(-1, 1, 20).tolist()], np.repeat([0, 1], 20)
    whole, stream = BayesianNB().fit(X, y), BayesianNB()
    for i in range(40):
        stream.partial_fit(X[i : i + 1], y[i : i + 1])
    assert_same_model(stream, whole, [[0.101]])
    assert whole.predict_proba([[0.101]])[0, 0] > 0.5


def test_two_thousand_columns_do_not_underflow():
    model = BayesianNB(draws=100).fit(np.tile(np.c_[[0, 2, 1, 3]], 2000), Y)
    result = model.predict_interval(np.full((1, 2000), 1.5))
    assert_allclose(result["probability"], 0.5)
    assert np.isfinite(result).all(axis=None)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("estimate", ESTIMATES)
def test_zero_times_log_zero_is_zero(form, estimate):
    model = BayesianNB(Multinomial(), alpha=0, class_alpha=1).fit(form([[2, 0], [0, 2]]), [0, 1])
    assert model.predict_proba(form([[0, 1]]), estimate).tolist() == [[0, 1]]


def test_when_every_class_is_vetoed_the_result_is_a_limit():
    X, query = [["a", "c"], ["a", "c"], ["a", "c"], ["b", "d"]], [["a", "d"]]
    model = BayesianNB(alpha=0).fit(X, [0, 0, 0, 1])
    assert np.isneginf(model.predict_joint_log_proba(query)).all()
    with pytest.warns(BayesNBWarning, match="every class has probability zero") as caught:
        proba = model.predict_proba(query)
    assert caught[0].message.rows == 1
    assert_allclose(proba, model.with_params(alpha=1e-10).predict_proba(query))
    with pytest.raises(ValueError, match="improper"):
        model.predict_interval(query)
    assert "prior" not in model.to_datatree()
    assert not hasattr(model, "log_evidence_")


def test_a_tiny_alpha_has_finite_intervals():
    X, y = datasets.watermelon()
    assert np.isfinite(BayesianNB(alpha=1e-4).fit(X, y).predict_interval(X)).all(axis=None)


def test_an_unseen_word_is_no_evidence():
    model = BayesianNB(Text()).fit([["aa bb cc dd aa"], ["aa bb"], ["cc"]], [0, 0, 1])
    assert_allclose(*model.predict_proba([["aa zebra"], ["aa"]]))


def test_declared_levels_count_in_the_denominator():
    X = pd.DataFrame({"x": pd.Categorical(["a", "a", "b", "b"], ["a", "b", "c"])})
    for model in (BayesianNB().fit(X, Y), BayesianNB(Categorical(levels=list("abc"))).fit(X, Y)):
        assert model.estimates().query("level == 'a'")["mean"].tolist() == [3 / 5, 1 / 5]


def test_a_row_without_weight_contributes_nothing():
    X, y = datasets.watermelon()
    extra = pd.concat([X, X[:1].assign(color="pink", density=1e6)])
    weighted = BayesianNB().fit(extra, [*y, "maybe"], [1] * 17 + [0])
    assert_same_model(weighted, BayesianNB().fit(X, y), X)


def test_arrows_string_views_are_strings():
    def view(values):
        return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, pa.string_view())))

    cells, labels = ["a", "b", None, "b"], list("ppqq")
    X = pd.DataFrame({"s": view(cells), "n": [1.5, 2, 3, 4]})
    expected = BayesianNB().fit(X.assign(s=cells), labels)
    assert_same_model(BayesianNB().fit(X, view(labels)), expected, X)


@pytest.mark.parametrize("family", [Multinomial(), Bernoulli()])
def test_true_stored_twice_is_true(family):
    X = sparse.csr_array(([True] * 4, [0, 0, 1, 1], [0, 3, 4]), shape=(2, 2))
    model = BayesianNB(family)
    assert_same_model(clone(model).fit(X, [0, 1]), model.fit(X.toarray(), [0, 1]), X)
    assert_allclose(model.predict_proba(X), model.predict_proba(X.toarray()))
    assert X.nnz == 4


@pytest.mark.parametrize("single", ["float32", "Float32", "float32[pyarrow]"])
def test_a_fraction_is_one_level_in_both_precisions(single):
    X = pd.DataFrame({"x": [0.1, 0.1, 1 / 3, 1 / 3]})
    for fitted, asked in [(X, X.astype(single)), (X.astype(single), X)]:
        model = BayesianNB(Categorical()).fit(fitted, Y)
        assert_allclose(model.predict_proba(asked)[:, 0], [0.75, 0.75, 0.25, 0.25])
        assert model.partial_fit(asked[:1], [0]).estimates()["level"].nunique() == 2
        ones = BayesianNB(Bernoulli(binarize=0.1)).fit(fitted, Y).estimates().query("level == 1")
        assert ones["count"].tolist() == [0, 2]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_count_column_that_training_never_used_is_no_evidence(form):
    X, query = form([[50, 0, 50], [1, 0, 1]]), form([[0, 1, 0], [2, 5, 1]])
    model = BayesianNB(Multinomial(), class_prior="uniform").fit(X, [0, 1])
    without = clone(model).fit(X[:, [0, 2]], [0, 1])
    assert_allclose(model.predict_proba(query), [[0.5, 0.5], *without.predict_proba([[2, 1]])])
    assert model.count_unseen(query).tolist() == [0, 2, 0]
    assert "1 was not seen in training" in str(model.explain(query[[1]]))
    assert (np.asarray(model.sample(20)[0].sum(axis=0)) > 0).tolist() == [True, False, True]
    listed = [Multinomial([1, 1, 1]), Multinomial({1: 1})]
    for model in (*map(BayesianNB, listed), MultinomialNB()):
        proba = model.set_params(class_prior=[0.5, 0.5]).fit(X, [0, 1]).predict_proba(query)
        assert proba[0, 1] == pytest.approx(103 / 108)


def test_alpha_adds_words_to_the_vocabulary():
    model = BayesianNB(Text(alpha={"rare": 2})).fit([["a b"], ["a"]], [0, 1])
    assert model.estimates().query("level == 'rare'")["mean"].tolist() == [2 / 6, 2 / 5]
    with pytest.raises(ValueError, match="'Rare', which is never"):
        BayesianNB(Text(alpha={"Rare": 2})).fit([["a b"], ["a"]], [0, 1])
