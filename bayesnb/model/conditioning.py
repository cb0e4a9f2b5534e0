"""Draws of a row's class probabilities.

The draws are of P(y | x, θ) with θ ~ p(θ | D, x): the query row is data too. That posterior is a
mixture over the row's unknown class, so each draw takes three steps:

1. pick a class c from the row's posterior predictive;
2. draw c's parameters, and π, from the posterior updated with (x, c), and the rest as usual;
3. apply Bayes' rule.

Skipping the update is the usual recipe. With 200 columns its 90% intervals cover 15%.
"""

from collections.abc import Iterator

import numpy as np

from bayesnb._util.arrays import Array, softmax, spans
from bayesnb.families.block import Conditioner, Encoded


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


def log_joint_draws(
    conditioners: list[Conditioner], encoded: list[Encoded], most: int
) -> Iterator[tuple[slice, Array]]:
    """Step 2, for at most `most` rows at a time: the naive sum of each block's two terms.

    The result is (2, n, K, S): the log joint at plain draws, and at draws updated with the row.
    """
    for rows in spans(encoded[0].shape[0], most):
        terms = (condition(x[rows]) for condition, x in zip(conditioners, encoded, strict=True))
        both = np.array(next(terms))
        for plain, updated in terms:
            both[0] += plain
            both[1] += updated
        yield rows, both


def probabilities(picked: Array, plain: Array, updated: Array) -> Array:
    """Step 3. The picked class takes its updated draws, and the others their plain ones."""
    return softmax(np.where(picked, updated, plain))
