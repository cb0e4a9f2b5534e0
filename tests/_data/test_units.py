"""Copies, groups and runs, on rows whose true units are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from bayesnb import datasets
from bayesnb._data import Table, Target
from bayesnb._data.fingerprints import fingerprints
from bayesnb._data.folds import BETWEEN_FOLDS, Dealt, FoldFinder, deal, deal_forward, deal_units
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import RowSample
from bayesnb._data.units import find_units, gather
from tests.support import subjects


def labelled(X, y, weights=None, groups=None, start=0):
    return LabelledRows.of(Table.of(X), Target.of(y, weights, len(y)), groups, start)


def units_of(*arguments, **keywords):
    return find_units(labelled(*arguments, **keywords))


def test_a_fingerprint_goes_by_the_cells_alone():
    x = np.random.default_rng(0).integers(3, size=(500, 6))
    prints = fingerprints(Table.of(x))
    assert len(set(prints)) == len(np.unique(x, axis=0))
    for other in (x * 1.0, -(-x * 1.0), sparse.csr_array(x), pd.DataFrame(x).astype("category")):
        assert_array_equal(fingerprints(Table.of(other)), prints)
    texts = pd.DataFrame({"a": ["u", "u\0v", None, "u"], "b": [1, 1, 1, 1]})
    assert pd.factorize(fingerprints(Table.of(texts)))[0].tolist() == [0, 1, 2, 0]


def noise(kind, n, rng):
    if kind == "numbers":
        return pd.DataFrame(rng.normal(size=(n, 6)))
    if kind == "levels":
        return pd.DataFrame(rng.choice(list("abcd"), (n, 6)))
    words = rng.choice([f"word{i}" for i in range(500)], (n, 8))
    return pd.DataFrame({"text": list(map(" ".join, words))})


@pytest.mark.parametrize("kind", ["numbers", "levels", "text"])
@pytest.mark.parametrize("how", ["repeated", "oversampled", "weighted"])
def test_copies_are_one_observation(kind, how):
    rng = np.random.default_rng(0)
    X = noise(kind, 600, rng)
    y = np.arange(600) < 60
    rows = np.arange(600)
    if how == "repeated":
        rows = np.tile(rows, 5)
    if how == "oversampled":
        rows = np.append(rows, rng.integers(60, size=480))
    weights = np.where(y, 9, 1) if how == "weighted" else None
    units = units_of(X.iloc[rows], y[rows], weights)
    assert units.count(y[rows]) == len(X[y].drop_duplicates())
    assert len(X[~y].drop_duplicates()) <= units.count(~y[rows]) <= 540


@pytest.mark.parametrize(("times", "pure"), [(1, True), (10, True), (10, False)])
def test_rows_of_a_few_levels_are_alike_by_chance(times, pure):
    X = np.random.default_rng(0).integers(2, size=(400, 3))
    y = X[:, 0] if pure else np.arange(400) % 2
    assert units_of(np.tile(X, times), y).count() == pytest.approx(400)


def test_counts_and_fractions():
    X, y = [["a"], ["b"], ["a"], ["b"]], [0, 0, 1, 1]
    assert units_of(X, y, [90, 10, 10, 90]).count() == 200
    assert units_of(X, y, [90.5, 10.5, 10.5, 90.5]).count() == 4
    assert units_of(*datasets.li_hang()).count() == 15


@given(st.integers(0, 2**32))
def test_a_whole_weight_is_so_many_repeats(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(rng.integers(2, 9), size=(60, rng.integers(1, 5)))
    y = rng.integers(2, size=60)
    weights = rng.integers(1, 5, 60)
    rows = np.repeat(np.arange(60), weights)
    weighted, repeated = (
        gather(each, find_units(each))
        for each in (labelled(X, y, weights), labelled(X[rows], y[rows]))
    )
    assert_allclose(weighted[0].target.weights, repeated[0].target.weights)
    assert_allclose(weighted[1].observations, repeated[1].observations)
    assert_allclose(weighted[1].observation_weight, repeated[1].observation_weight)


@pytest.mark.parametrize("seed", range(5))
def test_runs_are_found_and_cut_between_subjects(seed):
    X, y, ids = subjects(seed)
    units = units_of(X, y)
    assert units.kind == "runs"
    run_of_subject = pd.Series(units.numbers).groupby(ids).transform("median")
    assert np.mean(units.numbers != run_of_subject) < 0.01
    assert units.count() >= 20
    assert units_of(X, y, groups=False).kind == "rows"
    shuffled = np.random.default_rng(seed).permutation(len(y))
    assert units_of(X[shuffled], y[shuffled]).kind == "rows"


def test_sorting_by_class_or_putting_copies_side_by_side_makes_no_runs():
    X, y = datasets.iris()
    rows = np.repeat(np.arange(150), 4)
    assert units_of(X.iloc[rows], y.iloc[rows]).kind == "rows"


@pytest.mark.parametrize("named", [True, False])
def test_a_copy_stays_with_its_original_however_far_away(named):
    X, y, ids = subjects(0)
    groups = np.append(ids, ids + 100) if named else None
    units = units_of(np.vstack([X, X]), np.append(y, y), groups=groups)
    assert_array_equal(units.numbers[:600], units.numbers[600:])


def test_groups_may_be_of_any_type_and_blank():
    X, y = np.arange(6.0)[:, None], [0, 1] * 3
    assert units_of(X, y, groups=["a", "a", None, None, "b", "b"]).count() == 4
    assert units_of(X, y, groups=2**60 + np.array([0, 0, 1, 1, 2, 2])).count() == 3
    assert units_of(X, y, groups=pd.Series(pd.to_datetime(["2020", "2021"] * 3))).count() == 2
    with pytest.raises(ValueError, match="groups has shape"):
        units_of(X, y, groups=[1, 2])
    with pytest.raises(TypeError, match="a value for each row"):
        units_of(X, y, groups="patient")


@pytest.mark.parametrize("named", [True, False])
def test_rows_outside_a_sample_join_their_units_fold(named):
    X, y, ids = subjects(0)
    X, y, ids = np.vstack([X, X[:100]]), np.append(y, y[:100]), np.append(ids, ids[:100])
    rows = labelled(X, y, groups=ids if named else None)
    kept = np.flatnonzero(np.arange(700) % 20 % 2 == 0)
    sample, units = gather(rows[kept], find_units(rows[kept]))
    folds = FoldFinder.of(Dealt(sample, units, deal_units(units))).find(rows)
    placed = np.flatnonzero(folds[:600] != BETWEEN_FOLDS)
    assert (pd.Series(folds[placed]).groupby(ids[placed]).nunique() == 1).all()
    assert_array_equal(folds[600::2], folds[:100:2])


def test_a_count_is_shared_out_among_the_folds():
    rows = labelled([["a"], ["b"], ["a"], ["b"]], [0, 0, 1, 1], [90, 10, 10, 90])
    dealt = deal(rows, find_units(rows))
    weights = dealt.rows.target.weights
    assert_allclose(np.bincount(dealt.rows.positions, weights), [90, 10, 10, 90])
    # The 200 observations fall at random, so a fold's size is about Binomial(200, 1/5).
    fold_sizes = np.bincount(dealt.folds, weights, minlength=5)
    assert np.abs(fold_sizes - 40).max() < 4 * np.sqrt(200 * 0.2 * 0.8)
    assert np.ptp(fold_sizes) > 1


def test_forward_stretches_follow_the_rows_order():
    X = np.random.default_rng(0).normal(size=(60, 3))
    rows = labelled(np.vstack([X, X[:1]]), np.arange(61) % 2)
    folds = deal_forward(rows, find_units(rows)).folds
    assert folds.tolist() == [*np.repeat(range(6), 10), 0]


def test_a_sample_is_even_and_the_same_in_any_batches():
    X, y = np.arange(20_000.0)[:, None], np.arange(20_000) % 2
    whole = RowSample.of(labelled(X, y), 2000)
    pieces = [
        RowSample.of(labelled(X[i : i + 200], y[i : i + 200], start=i), 2000)
        for i in range(0, 20_000, 200)
    ]
    merged = pieces[0]
    for piece in pieces[1:]:
        merged = merged.merge(piece)
    assert_array_equal(merged.rows.table.data, whole.rows.table.data)
    assert len(np.unique(merged.rows.positions % 200)) > 195
