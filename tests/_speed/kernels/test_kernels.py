"""Each compiled path against the plain formula."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from bayesnb import BayesianNB, Categorical, Gaussian, LogNormal, Multinomial
from bayesnb._data import table
from bayesnb._util import threads
from tests.support import ESTIMATES

pytestmark = pytest.mark.slow

seeds = st.integers(0, 10**6)
shapes = st.sampled_from([(40, 1), (300, 7), (2500, 11), (30, 3000)])
blanks = st.sampled_from([0, 0.05, 0.3])
forms = st.sampled_from([np.ascontiguousarray, np.asfortranarray, pd.DataFrame])


def compiled():
    """Treat every table as large, and cut it into several chunks."""
    return patch.multiple(table, LARGE_CELLS=0, CHUNK_CELLS=1)


def assert_paths_agree(model, X, query, rng, estimates=ESTIMATES):
    y = np.arange(X.shape[0]) % 3
    weights = rng.uniform(0.1, 3, len(y)) if rng.integers(2) else None
    plain = clone(model).fit(X, y, weights)
    expected = [plain.predict_joint_log_proba(query, estimate) for estimate in estimates]
    with compiled():
        assert clone(model).fit(X, y, weights).fit_.statistics.matches(plain.fit_.statistics)
        for estimate, joint in zip(estimates, expected, strict=True):
            assert_allclose(plain.predict_joint_log_proba(query, estimate), joint, 1e-11, 1e-9)


def with_blanks(X, share, rng):
    blank = rng.random(X.shape) < share
    blank[:9] = False
    return np.where(blank, np.nan, X) if share else X


@pytest.mark.filterwarnings("ignore:.*far outside")
@given(seeds, shapes, blanks, forms, st.sampled_from([0, 1e9]))
def test_gaussian(seed, shape, share, form, offset):
    rng = np.random.default_rng(seed)
    X = with_blanks(rng.normal(offset, rng.lognormal(0, 2, shape[1]) + 0.1, shape), share, rng)
    query = X.copy()
    query[:5] *= 10.0 ** np.c_[[1, 5, 20, 50, 80]]
    assert_paths_agree(BayesianNB(Gaussian()), form(X), form(query), rng)


@pytest.mark.parametrize("family", [None, LogNormal()])
@pytest.mark.filterwarnings("ignore:In the training rows")
def test_float32_with_constant_and_outlying_columns(family):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(3000, 4)).astype(np.float32)
    X[:, 1], X[::3, 2], X[0, 3] = 0.1, 0.1, 1e12
    assert_paths_agree(BayesianNB(family), X, X, rng, ["predictive"])


@given(seeds, shapes, blanks, forms, st.sampled_from([0, -3, 10**9]))
@pytest.mark.filterwarnings("ignore:.*unseen in training")
def test_codes(seed, shape, share, form, offset):
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(shape[0], min(shape[1], 200))) + offset
    X[-1, 0] += rng.choice([0, 100, 10**6])  # far from the first rows' codes
    X = with_blanks(X, share, rng)
    assert_paths_agree(BayesianNB(Categorical()), form(X), form(X + 1), rng)


@given(seeds, st.sampled_from([1e-4, 1, 1e4]), st.sampled_from([1, 0.37, 40]))
def test_counts(seed, alpha, scale):
    rng = np.random.default_rng(seed)
    ends = np.r_[0, np.cumsum(rng.integers(0, 400, 30))]
    # Unsorted, and with cells stored twice.
    cells = rng.poisson(1, ends[-1]) * float(scale), rng.integers(2000, size=ends[-1]), ends
    X = sparse.csr_array(cells, shape=(30, 2000))
    assert_paths_agree(BayesianNB(Multinomial(), alpha=alpha), X, X, rng)


@pytest.mark.parametrize(
    ("family", "value"), [(Gaussian(), np.inf), (Categorical(), np.inf), (Multinomial(), -1)]
)
def test_errors_are_the_plain_paths(family, value):
    X, y = np.arange(12.0).reshape(6, 2), [0, 1] * 3
    bad, model = np.where(X == 7, value, X), BayesianNB(family).fit(X, y)
    with compiled():
        for call in (lambda: model.predict(bad), lambda: model.fit(bad, y)):
            with pytest.raises(ValueError, match="Column 1 holds"):
                call()


def test_threads_follow_the_limits_and_change_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 5)), rng.integers(3, size=5000)

    def job(_):
        return BayesianNB().fit(X, y).predict_proba(X)

    with compiled():
        with threadpool_limits(1):
            assert threads.thread_count() == 1
            expected = job(0)
        with ThreadPoolExecutor(4) as pool:
            for result in pool.map(job, range(8)):
                assert_array_equal(result, expected)
