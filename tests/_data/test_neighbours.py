"""The check on the order of the rows, and the stretches that can stand in for subjects."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesnb import datasets
from bayesnb._data import neighbours
from tests.support import labelled, subjects


def fires(X, y, groups=None):
    return labelled(X, y, groups=groups).neighbours_are_alike


@pytest.mark.parametrize(("n_subjects", "visits"), [(300, 2), (30, 20), (12, 300), (9000, 5)])
def test_it_finds_repeated_subjects_at_any_size(n_subjects, visits):
    X, y, ids = subjects(0, n_subjects, visits)
    assert fires(X, y)
    assert not fires(X, y, groups=False)
    assert not fires(X, y, groups=ids)
    shuffled = np.random.default_rng(0).permutation(len(y))
    assert not fires(X[shuffled], y[shuffled])


def test_it_finds_subjects_that_are_sorted_by_a_column():
    X, y, ids = subjects(0)
    assert fires(np.column_stack([ids, X]), y)


def survey(rng, n=800):
    X = pd.DataFrame({"age": rng.integers(18, 90, n), "income": rng.lognormal(size=n)})
    X["region"] = rng.choice(list("nsew"), n)
    X["job"] = rng.choice([f"job {i}" for i in range(40)], n)
    return X.mask(rng.random(X.shape) < 0.05), rng.integers(2, size=n)


@given(st.integers(0, 2**32), st.integers(1, 3), st.booleans())
def test_sorting_independent_rows_does_not_fire_it(seed, n_keys, ascending):
    rng = np.random.default_rng(seed)
    X, y = survey(rng)
    X = X.sort_values(list(rng.permutation(X.columns)[:n_keys]), ascending=ascending)
    assert not fires(X, y[X.index])


def test_it_would_fire_on_sorted_rows_if_their_keys_were_compared(monkeypatch):
    X, y = survey(np.random.default_rng(0))
    X = X.sort_values(["job", "age"])
    monkeypatch.setattr(neighbours, "_is_sorted", lambda *_: False)
    assert fires(X, y[X.index])


def test_small_tables_do_not_fire_it_by_chance():
    rng = np.random.default_rng(0)
    tables = ((rng.integers(3, size=(34, 10)), np.arange(34) % 2) for _ in range(200))
    assert not any(fires(X, y) for X, y in tables)


def test_every_combination_in_turn_does_not_fire_it():
    X = pd.MultiIndex.from_product([["low", "medium", "high"]] * 6).to_frame(index=False)
    assert not fires(X, (X == "high").sum(axis=1) > 2)


def test_sorting_by_class_or_putting_duplicates_side_by_side_does_not_fire_it():
    X, y = datasets.iris()
    rows = np.repeat(np.arange(150), 4)
    assert not fires(X.iloc[rows], y.iloc[rows])


@pytest.mark.parametrize("seed", range(5))
def test_stretches_are_cut_between_subjects(seed):
    X, y, ids = subjects(seed)
    stretches = pd.factorize(labelled(X, y, groups="neighbours").groups)[0]
    assert np.mean(stretches != pd.Series(stretches).groupby(ids).transform("median")) < 0.01
    assert stretches.max() >= 12  # each class has about fifteen subjects
