"""The log loss's derivatives, against their definitions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import eigvalsh
from scipy.special import softmax

from bayesnb._data import Target
from bayesnb.seminaive.weights.loss import LogLoss


@given(seed=st.integers(0, 1000), rarity=st.sampled_from([1, 1e-3, 1e-7]))
def test_the_hessian_misses_nothing_that_matters_even_of_a_rare_class(seed, rarity):
    """The first term is only about the last class, so that class alone gives its curvature."""
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 2, (200, 6, 3))
    values[:, :-1, 0] = 0
    labels = rng.integers(6, size=200)
    weights = np.where(labels == 5, 1, 1 / rarity)
    log_proportions = np.log([1, 1, 1, 1, 1, rarity])
    theta = rng.random(9)
    loss = LogLoss(values, Target(np.arange(6), labels, weights), log_proportions)

    inputs = np.concatenate([values, np.tile(np.eye(6), (200, 1, 1))], axis=2)
    proba = softmax(inputs @ theta + log_proportions, axis=1)
    means = np.einsum("nk,nkt->nt", proba, inputs)
    centred = inputs - means[:, None]
    expected = np.einsum("n,nk,nks,nkt->st", weights, proba, centred, centred)

    loss.derivatives(theta + 1)  # which must not be remembered
    gradient, hessian = loss.derivatives(theta)
    assert_allclose(gradient, weights @ (means - inputs[np.arange(200), labels]), rtol=1e-6)
    # The prior's precision is about 4. In no direction is the sum out by more than 2%.
    assert_allclose(eigvalsh(hessian + 4 * np.eye(9), expected + 4 * np.eye(9)), 1, atol=0.02)
