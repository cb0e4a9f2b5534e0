"""The kernel grows the plain code's trees, to the last bit."""

from dataclasses import astuple
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

from bayesnb._speed import jit_threshold
from bayesnb._speed.kernels import splitting as compiled
from bayesnb.seminaive import growing


def grown_with_threshold(limit, *arguments):
    """The trees, and whether the kernel grew them."""
    with (
        patch.object(jit_threshold, "TREES", jit_threshold.JitThreshold(limit)),
        patch.object(compiled, "split_leaves", wraps=compiled.split_leaves) as kernel,
    ):
        return astuple(growing.grow_trees(*arguments)), kernel.called


@given(
    seed=st.integers(0, 1000),
    n_rows=st.integers(5, 200),
    n_columns=st.integers(1, 50),
    n_classes=st.integers(2, 6),
    max_leaves=st.integers(2, 60),
    piece_cells=st.sampled_from([500, 10**6]),
)
def test_the_trees_are_the_plain_ones(seed, n_rows, n_columns, n_classes, max_leaves, piece_cells):
    rng = np.random.default_rng(seed)
    x = rng.integers(rng.choice([1, 2, 3, 100], n_columns), size=(n_rows, n_columns)).astype(float)
    x[1:][rng.random((n_rows - 1, n_columns)) < 0.1] = np.nan
    weights = rng.choice([0, 1e-12, 0.3, 1, 1, 1, 40], (4, n_rows))
    weights[0] = 1
    arguments = x, rng.integers(n_classes, size=n_rows), weights, max_leaves

    plain, by_kernel = grown_with_threshold(10**12, *arguments)
    assert not by_kernel
    with patch.object(growing, "PIECE_CELLS", piece_cells):  # small pieces go to threads
        fast, by_kernel = grown_with_threshold(-1, *arguments)
    assert by_kernel
    assert_equal(fast, plain)
