"""Huge statistics, where a difference of two large logarithms would lose every digit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax

from bayesnb import BayesianNB, Categorical, Gaussian, LogNormal, Multinomial
from tests._speed.kernels.test_kernels import compiled

WEIGHTS = [1, 1e3, 1e10, 1e12, 1e30, 1e100]


@pytest.mark.parametrize("weight", WEIGHTS)
def test_counts_against_the_urns_own_product(weight):
    X, y = sparse.csr_array([[30, 20, 10], [29, 21, 11]]), [0, 1]
    query = np.array([[40, 17, 3], [18, 60, 25], [1, 0, 2]])
    a = weight * X.toarray() + 1.0

    def log_rising(start, count):
        return np.log(start + np.arange(count)).sum()

    logs = [
        [sum(map(log_rising, own, row)) - log_rising(own.sum(), row.sum()) for own in a]
        for row in query
    ]
    with compiled():
        model = BayesianNB(Multinomial()).fit(X, y, np.full(2, weight))
        assert_allclose(model.predict_proba(sparse.csr_array(query)), softmax(logs, axis=1), 1e-9)


@pytest.mark.parametrize("weight", WEIGHTS)
@pytest.mark.parametrize(
    "family", [Gaussian(), LogNormal(), Categorical(), Multinomial()], ids=repr
)
@pytest.mark.slow
def test_every_kernel_gives_the_plain_paths_numbers(family, weight):
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    X = rng.poisson(3 + y[:, None], (60, 4)) + 1.0
    if not isinstance(family, Categorical):
        X *= rng.uniform(0.9, 1.1, X.shape)

    def predictions():
        return BayesianNB(family).fit(X, y, np.full(60, weight)).predict_proba(X)

    expected = predictions()
    with compiled():
        # SciPy's betaln, in the plain path, is itself off by 1e-9 near a = 1e6.
        assert_allclose(predictions(), expected, atol=1e-8, rtol=0)
