"""Sparse counts, as one sparse product with a table of the logarithms that the rows need."""

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._util.arrays import Array, log_rising

MOST_CELLS = 20_000_000  # in the table


def log_predictive(x: sparse.csr_array, a: Array) -> Array | None:
    """(n, K): the Dirichlet-multinomial of whole counts, from the (L, K) concentrations."""
    most = x.data.max(initial=0) + 1
    if most * len(a) > MOST_CELLS or ((cell := x.data.astype(np.intp)) != x.data).any():
        return None
    cell *= len(a)
    cell += x.indices
    places = np.zeros(int(most) * len(a), dtype=x.indices.dtype)
    places[cell] = 1
    pairs = np.flatnonzero(places)
    if len(pairs) * a.shape[1] > MOST_CELLS:
        return None
    places[pairs] = np.arange(len(pairs))
    count, word = np.divmod(pairs, len(a))
    logs, repeated = np.log(a[word]), count > 1
    logs[repeated] = log_rising(a[word[repeated]], count[repeated, None])
    stored = np.ones(x.nnz), places.take(cell), x.indptr
    total = sparse.csr_array(stored, shape=(x.shape[0], len(pairs))) @ logs
    row, lengths = pd.factorize(x.sum(axis=1))
    return total - log_rising(a.sum(axis=0), lengths[:, None]).take(row, axis=0)
