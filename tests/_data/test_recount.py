import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bayesnb._data import Recount
from tests.support import labelled


@pytest.mark.parametrize(("n_weights", "n_rows_computed"), [(1, 3), (2, 6), (60, 60)])
def test_rows_with_one_class_and_weight_share_their_levels_values(n_weights, n_rows_computed):
    rng = np.random.default_rng(0)
    levels = rng.integers(5, size=(60, 2))
    counts = rng.random((5, 3))
    rows = labelled(levels, np.arange(60) % 3)
    recount = Recount.leaving(rows.table, rows.target, 1.0 + np.arange(60) % n_weights)
    sizes = []

    def recounted(places, change):
        sizes.append(len(places))
        return counts[places] + change

    expected = counts[levels] + recount.by_class(3)[:, None]
    assert_array_equal(recount.at_levels(recounted, levels, counts.shape), expected)
    assert sizes == [n_rows_computed]
