"""Labelled rows, with probabilities from a model that has not seen them."""

from collections.abc import Callable
from dataclasses import dataclass

from bayesnb._util.arrays import Array
from bayesnb.data import Table, Target


@dataclass(frozen=True)
class HeldOut:
    method: str  # "loo" or "test"
    table: Table
    target: Target
    emphasis: Array  # for each row: what brings its class to the share that the model expects
    log_proba: Callable[[str], Array]  # from an estimate to (n, K) log P(y | x)

    @property
    def weights(self) -> Array:
        """How much each row counts in a score."""
        return self.target.weights * self.emphasis
