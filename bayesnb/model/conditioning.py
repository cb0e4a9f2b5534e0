"""Draws of a row's class probabilities.

The draws are of P(y | x, θ) with θ ~ p(θ | D, x): the query row is data too. That posterior is a
mixture over the row's unknown class, so each draw takes three steps:

1. pick a class c from the row's posterior predictive;
2. draw c's parameters, and π, from the posterior updated with (x, c), and the rest as usual;
3. apply Bayes' rule.

Skipping the update is the usual recipe. With 200 columns its 90% intervals cover 15%.
"""

import numpy as np

from bayesnb._util.arrays import Array, softmax


def stratified(rng: np.random.Generator, size: int) -> Array:
    """Uniform numbers spread evenly, so that classes are picked in proportion.

    Every row meets the same ones, so its batch cannot change its interval.
    """
    return (rng.permutation(size) + rng.random(size)) / size


def pick_class(joint: Array, uniform: Array) -> Array:
    """Step 1. From an (n, K, S or 1) log joint to (n, K, S), true for one class in each draw."""
    upper = np.cumsum(softmax(joint), axis=1)
    upper[:, -1] = np.inf
    picked = uniform < upper
    picked[:, 1:] &= uniform >= upper[:, :-1]
    return picked


def probabilities(picked: Array, plain: Array, updated: Array) -> Array:
    """Steps 2 and 3, from the log joints at plain draws and at draws updated with the row."""
    return softmax(np.where(picked, updated, plain))
