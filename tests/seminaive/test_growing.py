"""The growth of the trees, against plain counting."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from bayesnb.seminaive.decision_trees import LEAF
from bayesnb.seminaive.growing import grow_trees
from bayesnb.seminaive.splitting import NO_SPLIT, GrowingRows, split_leaves


def gini(labels, weights):
    proportions = np.bincount(labels, weights) / weights.sum()
    return weights.sum() * (1 - (proportions**2).sum())


@given(seed=st.integers(0, 1000), max_features=st.integers(1, 4))
def test_a_leaf_takes_the_cut_with_the_least_impurity(seed, max_features):
    rng = np.random.default_rng(seed)
    ranks = rng.integers([[1], [1], [2], [5], [50], [50]], size=(6, 30))
    labels = np.sort(rng.integers(3, size=30))
    weights = rng.integers(1, 1000, size=30)
    growing = GrowingRows(ranks, np.zeros(6, bool), labels, np.arange(30), weights.copy())
    bounds = np.array([[12, 30], [0, 2], [3, 12]])
    candidates = rng.integers(6, size=(3, 4))
    uniforms = rng.random((3, 4))
    splits = split_leaves(growing, bounds, candidates, uniforms, max_features)

    assert_array_equal(growing.weights, weights[growing.rows])
    for leaf, (start, stop) in enumerate(bounds):
        rows = np.arange(start, stop)
        impurities = []
        for x, uniform in zip(ranks[candidates[leaf]][:, rows], uniforms[leaf], strict=True):
            goes_left = x <= x.min() + uniform * np.ptp(x)
            if not goes_left.all():
                sides = rows[goes_left], rows[~goes_left]
                impurities.append(sum(gini(labels[side], weights[side]) for side in sides))
        if not impurities:
            assert splits.inputs[leaf] == NO_SPLIT
            continue
        assert splits.impurities[leaf].sum() == pytest.approx(min(impurities[:max_features]))
        goes_left = ranks[splits.inputs[leaf], rows] <= splits.cuts[leaf]
        assert_array_equal(growing.rows[start : splits.middles[leaf]], rows[goes_left])
        assert_array_equal(growing.rows[splits.middles[leaf] : stop], rows[~goes_left])


@given(seed=st.integers(0, 1000), max_leaves=st.integers(2, 30))
def test_each_tree_divides_its_own_rows_as_its_nodes_say(seed, max_leaves):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.lognormal(0, 3, 100), rng.integers(3, size=(100, 3))])
    weights = rng.choice([0, 0.5, 1, 7], (3, 100))
    trees = grow_trees(x, rng.integers(3, size=100), weights, max_leaves)

    ends = trees.walk_every_tree(x)
    of_paths = weights[trees.tree_of_node[ends.nodes], ends.rows]
    at_node = np.bincount(ends.nodes, of_paths, trees.n_nodes)
    for splits in reversed(trees.splits_by_depth):
        at_node[splits] = at_node[trees.left[splits]] + at_node[trees.left[splits] + 1]
        assert_allclose(
            trees.left_fraction[splits], at_node[trees.left[splits]] / at_node[splits], 1e-5
        )
    assert at_node.all()
    n_leaves = np.bincount(trees.tree_of_node[trees.left == LEAF])
    assert (n_leaves == max_leaves).all()


def test_a_pure_leaf_or_one_of_two_observations_is_not_split():
    x = np.repeat([0.0, 1.0], 20)[:, None] + [0, 0]
    assert grow_trees(x, np.repeat([0, 1], 20), np.ones((1, 40)), 100).n_nodes == 3
    pair = np.array([[0.0], [1.0]])
    trees = grow_trees(pair, np.array([0, 1]), np.array([[1, 1], [1, 2], [0, 0]]), 100)
    assert (trees.left[trees.roots] == LEAF).tolist() == [True, False, True]
