"""Probabilities of exactly zero, as the MLE, the MAP and α = 0 give.

If a row rules out every class, Bayes' rule is 0/0. The answer is its limit as a pseudo-count ε goes
to zero. Each likelihood is then c·εᵐ, and the classes with the least m survive. So a block never
meets a zero: it is asked twice, with two tiny floors for ε, which gives m and c.
"""

from copy import copy

import numpy as np

from bayesnb import _speed
from bayesnb._data import Recount, Table
from bayesnb._util.arrays import Array, Values
from bayesnb.families.block import Block

EPSILON = 1e-50
ROUNDING = 1e-9  # in m


class Vanishing:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.has_zero: dict[str, bool] = {}
        self.floored = [_with_floor(block, EPSILON), _with_floor(block, EPSILON**2)]
        self.fast = [_speed.paths_for(floored) for floored in self.floored]

    def applies(self, estimate: str, recounted: bool) -> bool:
        """Taking a row out can leave a zero where there was none."""
        if self.block.floor is None or (self.block.proper and estimate not in ("mle", "map")):
            return False
        if estimate not in self.has_zero:
            point = self.block.point(estimate.replace("predictive", "mean"))
            self.has_zero[estimate] = not all(np.all(values > 0) for values in point.values())
        return recounted or self.has_zero[estimate]

    def split(self, table: Table, estimate: str, recount: Recount | None) -> tuple[Array, Array]:
        """(n, K) each: log c and m."""
        first = second = None
        if recount is None:
            first, second = (fast.log_likelihood(table, estimate) for fast in self.fast)
        if first is None or second is None:
            x = self.block.encode(table)
            first, second = (block.log_likelihood(x, estimate, recount) for block in self.floored)
        with np.errstate(invalid="ignore"):  # −inf in both is no limit, but an impossible class
            order = (second - first) / np.log(EPSILON)
        order = np.where(order > ROUNDING, order, 0)
        return first - order * np.log(EPSILON), order


def _with_floor(block: Block, floor: float) -> Block:
    floored = copy(block)
    floored.floor = floor
    return floored


def limit(logs: Array, order: Values) -> Array:
    """(n, K): log c for the classes with the least m, and −inf for the others."""
    order = np.where(np.isneginf(logs), np.inf, order)
    return np.where(order <= order.min(axis=1, keepdims=True) + ROUNDING, logs, -np.inf)
