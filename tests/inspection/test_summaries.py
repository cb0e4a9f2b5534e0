"""The figures that sum up many rows, worked out again from the rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayesnb import BayesianNB
from tests.support import CASES


def test_the_standard_error_of_loo_from_refits():
    case = CASES["gaussian"]
    X, y = case.table()
    logs = [
        case.model().fit(X.drop(i), np.delete(y, i)).predict_log_proba(X[i : i + 1])[0]
        for i in range(len(y))
    ]
    own = np.array(logs)[np.arange(len(y)), np.searchsorted(["a", "b", "c"], y)]
    result = case.model().fit(X, y).loo(X, y)
    assert result.elpd == pytest.approx(own.sum())
    assert result.se == pytest.approx(np.sqrt(len(y)) * own.std())  # ArviZ divides by n


@pytest.mark.parametrize("weighted", [False, True])
def test_the_calibration_table_by_hand(weighted):
    # With λ = 1, the level "sure" gives a 19/20, and "likely" gives b 12/17.
    train = {("sure", "a"): 18, ("likely", "a"): 4, ("likely", "b"): 11, ("other", "b"): 11}
    test = {("sure", "a"): 3, ("sure", "b"): 2, ("likely", "a"): 3, ("likely", "b"): 1}

    def rows(counts):
        X, y = np.array(list(counts), dtype=object).T
        times = list(counts.values())
        return (X[:, None], y, times) if weighted else (X.repeat(times)[:, None], y.repeat(times))

    table = BayesianNB().fit(*rows(train)).diagnose(*rows(test), method="test").calibration
    assert [band.right for band in table.index] == [0.75, 0.99]
    assert_allclose(table["rows"], [4, 5])
    assert_allclose(table["confidence"], [12 / 17, 19 / 20])
    assert_allclose(table["accuracy"], [1 / 4, 3 / 5])
