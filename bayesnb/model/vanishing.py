"""Probabilities of exactly zero, as the MLE, the MAP and α = 0 give.

If a row rules out every class, Bayes' rule is 0/0. The answer is its limit as a pseudo-count ε goes
to zero. Each likelihood is then c·εᵐ, and the classes with the least m survive. So a block never
meets a zero: it is asked twice, with two tiny floors for ε, which gives m and c.
"""

from collections.abc import Callable
from copy import copy

import numpy as np

from bayesnb._util.arrays import Array, Values
from bayesnb.families.block import Block

EPSILON = 1e-50
ROUNDING = 1e-9  # in m


class Vanishing:
    def __init__(self, block: Block) -> None:
        self.block, self.has_zero = block, dict[str, bool]()
        self.floored = copy(block), copy(block)
        self.floored[0].floor, self.floored[1].floor = EPSILON, EPSILON**2

    def applies(self, estimate: str, recounted: bool) -> bool:
        """Taking a row out can leave a zero where there was none."""
        if self.block.floor is None or (self.block.proper and estimate not in ("mle", "map")):
            return False
        if estimate not in self.has_zero:
            point = self.block.point(estimate.replace("predictive", "mean"))
            self.has_zero[estimate] = not all(np.all(values > 0) for values in point.values())
        return recounted or self.has_zero[estimate]

    def split(self, log_likelihood: Callable[[Block], Array]) -> tuple[Array, Array]:
        """log c and m."""
        first, second = map(log_likelihood, self.floored)
        with np.errstate(invalid="ignore"):  # −inf in both is no limit, but an impossible class
            order = (second - first) / np.log(EPSILON)
        order = np.where(order > ROUNDING, order, 0)
        return first - order * np.log(EPSILON), order


def limit(logs: Array, order: Values) -> Array:
    """(n, K): log c for the classes with the least m, and −inf for the others."""
    order = np.where(np.isneginf(logs), np.inf, order)
    return np.where(order <= order.min(axis=1, keepdims=True) + ROUNDING, logs, -np.inf)
