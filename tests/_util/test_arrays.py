import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from bayesnb._util.arrays import count_pairs


@given(n_rows=st.integers(1, 5), n_columns=st.integers(1, 5), n_pairs=st.integers(0, 40))
def test_pairs_are_counted_as_scipy_counts_them(n_rows, n_columns, n_pairs):
    shape = n_rows, n_columns
    rows, columns = np.random.default_rng(n_pairs).integers(shape, size=(n_pairs, 2)).T
    expected = sparse.coo_array((np.ones(n_pairs), (rows, columns)), shape).tocsr()
    found = count_pairs(rows, columns, shape)
    for part in ("data", "indices", "indptr"):
        assert getattr(found, part).tolist() == getattr(expected, part).tolist()
