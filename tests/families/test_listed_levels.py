"""A level that `Categorical`'s alpha lists counts, whether or not a row has it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from bayesnb import BayesianNB, Categorical, SemiNaiveNB, load
from tests.support import assert_same_model

X = pd.DataFrame({"colour": ["red", "red", "red", "green"], "size": ["S", "L", "S", "L"]})
Y = ["apple", "apple", "apple", "pear"]


def levels_of(model, feature):
    table = model.estimates()
    return table["level"][table["feature"] == feature].unique().tolist()


def test_its_probability_is_its_share_of_the_prior():
    model = BayesianNB(Categorical({"red": 2, "blue": 5})).fit(X[["colour"]], Y)
    joint = np.exp(model.predict_joint_log_proba([["blue"]]))
    assert_allclose(joint, [[4 / 6 * 5 / (3 + 8), 2 / 6 * 5 / (1 + 8)]])
    assert model.count_unseen(X.assign(colour="blue")).sum() == 0


@pytest.mark.parametrize(
    ("values", "alpha", "levels"),
    [
        (["b", "b", "c", "c"], {"a": 3}, ["a", "b", "c"]),
        (["b", "b", "c", "c"], {"apple": {"a": 3}, "pear": {"d": 2}}, ["a", "b", "c", "d"]),
        (["b", "b", "c", "c"], pd.Series({"a": 3.0, "b": 2.0}), ["a", "b", "c"]),
        ([1.0, 1.0, 1.0, None], {5: 3}, [1, 5]),
        ([1, 1, 2, 2], {"1": 2, "5": 3}, [1, 2, 5]),
        ([True] * 4, {False: 3}, [False, True]),
        ([None] * 4, {"a": 3, "b": 1}, ["a", "b"]),
        (pd.Categorical(list("bbcc"), ["c", "b"]), {"a": 3}, ["c", "b", "a"]),
    ],
)
def test_it_is_the_same_as_declaring_the_levels(values, alpha, levels, tmp_path):
    rows = pd.DataFrame({"x": values})
    listed = BayesianNB(Categorical(alpha), random_state=0).fit(rows, Y)
    declared = BayesianNB(Categorical(alpha, levels), random_state=0).fit(rows, Y)
    listed.save(tmp_path / "model.nc")
    assert_same_model(load(tmp_path / "model.nc"), declared, pd.DataFrame({"x": levels}))
    assert listed.log_evidence_ == pytest.approx(declared.log_evidence_)
    assert_allclose(
        listed.compare_estimates(rows, Y)["brier"], declared.compare_estimates(rows, Y)["brier"]
    )


def test_the_level_may_come_in_a_later_batch():
    families = {"colour": Categorical({"green": 4})}
    stream = BayesianNB(families).partial_fit(X[:3], Y[:3]).partial_fit(X[3:], Y[3:])
    assert_same_model(stream, BayesianNB(families).fit(X, Y), X)


def test_columns_on_one_scale_all_have_it():
    answers = pd.DataFrame({"first": [1, 2, 3, 3], "second": [1, 1, 2, 2]})
    model = BayesianNB(Categorical({3: 2, 4: 2})).fit(answers, Y)
    assert levels_of(model, "first") == levels_of(model, "second") == [1, 2, 3, 4]


def test_a_column_does_not_gain_the_levels_of_an_unrelated_one():
    model = BayesianNB(Categorical({"red": 2, "S": 3})).fit(X, Y)
    assert levels_of(model, "colour") == ["green", "red"]
    assert levels_of(model, "size") == ["L", "S"]


def test_the_semi_naive_model_has_it_too():
    model = SemiNaiveNB({"colour": Categorical({"blue": 5})}).fit(pd.concat([X] * 10), Y * 10)
    assert levels_of(model.naive_, "colour") == ["blue", "green", "red"]
    assert np.isfinite(model.predict_interval(X.assign(colour="blue"))).all(axis=None)


@pytest.mark.parametrize(
    ("alpha", "message"),
    [
        ({7: 1}, "7, which cannot be a level of 'colour'"),
        ({None: 1}, "None, which cannot be a level"),
        ({"apple": 1, "pear": 2}, "keyed by class alone"),
    ],
)
def test_what_can_be_no_level_is_refused(alpha, message):
    with pytest.raises(ValueError, match=message):
        BayesianNB({"colour": Categorical(alpha)}).fit(X, Y)
