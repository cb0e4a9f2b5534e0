"""Columns that are mostly zero, ordered, blank or rearranged."""

import numpy as np
from numpy.testing import assert_allclose

from bayesnb import SemiNaiveNB
from tests.support import Z


def test_bins_are_spent_on_the_values_that_are_not_zero():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(6000) < 0.92, 0, rng.uniform(1, 4, 6000))
    rates = np.array([0.5, 0.95, 0.05, 0.95])
    y = rng.random(6000) < rates[x.astype(int)]
    model = SemiNaiveNB(terms=["bins"], weights=1).fit(x[:, None], y)
    rows_in_a_bin = 6000 * 0.08 / 11
    error = np.sqrt(0.95 * 0.05 / rows_in_a_bin)
    assert_allclose(model.predict_proba([[1.5], [2.5], [3.5]])[:, 1], rates[1:], atol=Z * error)
