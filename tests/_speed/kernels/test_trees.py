"""The compiled walk down the trees is the plain one, to the last bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from bayesnb._speed import STEPS_PER_PATH, jit_threshold
from bayesnb._speed.kernels import trees as compiled
from bayesnb.seminaive.growing import grow_trees


def walk_with_threshold(trees, x, limit):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jit_threshold, "TREES", jit_threshold.JitThreshold(limit))
        return trees.walk_every_tree(x)


def grow(rng, n_columns, max_leaves):
    x = rng.integers(6, size=(80, n_columns)).astype(float)
    return grow_trees(x, rng.integers(3, size=80), np.ones((4, 80)), max_leaves)


@given(
    seed=st.integers(0, 1000),
    n_rows=st.integers(0, 200),
    n_columns=st.integers(1, 5),
    max_leaves=st.integers(2, 60),
    share_blank=st.sampled_from([0, 0.2, 1]),
    order=st.sampled_from("CF"),
)
def test_the_paths_are_the_plain_ones(seed, n_rows, n_columns, max_leaves, share_blank, order):
    rng = np.random.default_rng(seed)
    trees = grow(rng, n_columns, max_leaves)
    # Some cells lie exactly on a threshold.
    choices = np.append(trees.threshold[~np.isnan(trees.threshold)], np.arange(-1, 7))
    x = np.array(rng.choice(choices, (n_rows, n_columns)), order=order)
    x[rng.random(x.shape) < share_blank] = np.nan

    plain = walk_with_threshold(trees, x, limit=10**9)
    fast = walk_with_threshold(trees, x, limit=-1)
    assert_array_equal(fast, plain)


def test_the_kernel_takes_over_once_enough_small_pieces_have_come(monkeypatch):
    paths_done = []
    original = compiled.descend

    def spy(x, rows, *arguments):
        paths_done.append(len(rows))
        return original(x, rows, *arguments)

    monkeypatch.setattr(compiled, "descend", spy)
    trees = grow(np.random.default_rng(0), 2, 8)
    monkeypatch.setattr(jit_threshold, "TREES", jit_threshold.JitThreshold(100 * STEPS_PER_PATH))
    for _ in range(2):
        trees.walk_every_tree(np.zeros((10, 2)))
    assert paths_done == []
    trees.walk_every_tree(np.zeros((10, 2)))
    assert paths_done == [40]
