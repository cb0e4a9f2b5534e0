"""What every kind of term provides."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesnb._data import Recount, Table, Target
from bayesnb._util.arrays import Array
from bayesnb._util.tags import saved
from bayesnb.families.block import Encoded
from bayesnb.families.family import Collector, Sufficient
from bayesnb.model.naive import NaiveModel

KINDS = ("columns", "bins", "tree", "joint")


class Label(NamedTuple):
    """One term, which has one weight."""

    kind: str
    group: str  # the weights of a group are expected to be alike
    feature: Hashable
    parent: Hashable = None
    expected: float = 0.0  # the prior's mean for its weight


class Terms(ABC):
    """T terms of one kind. Each is a conjugate log predictive ℓ_tk(x), and is 0 for a blank."""

    labels: list[Label]

    @abstractmethod
    def encode(self, table: Table) -> Encoded: ...

    @abstractmethod
    def log_terms(self, x: Encoded, recount: Recount | None = None) -> Array:
        """(n, K, T)."""

    def spread(self, x: Encoded, values: Array, again: Recount) -> Array:
        """(n, K, T): how much `values` would gain from having seen the row once in each class.

        That is about the variance of the term's log likelihood under its posterior.
        """
        return self.log_terms(x, again) - values


@dataclass(frozen=True, eq=False, repr=False)
class Design[S: Sufficient](Collector[S]):
    """What a sample of the rows chose for one kind of term. It collects the terms' statistics."""

    @abstractmethod
    def terms(self, statistics: S, positions: Array, naive: NaiveModel) -> list[Terms]: ...


@saved("Tally", "counts")
@dataclass(frozen=True, eq=False)
class Tally(Sufficient):
    counts: Array  # (K, places)


def count_places(places: Array, size: int, target: Target) -> Array:
    """(K, size): the weighted counts of the (n, m) places in each class, where −1 is a blank."""
    cell = (target.codes[:, None] * (size + 1) + places + 1).ravel()
    weights, shape = np.repeat(target.weights, places.shape[1]), (len(target.classes), size + 1)
    return np.bincount(cell, weights, np.prod(shape)).reshape(shape)[:, 1:].astype(float)


def smoothing(naive: NaiveModel) -> float:
    """The model's λ, as given or as the evidence chose it."""
    alphas = naive.solution.alphas
    return float(alphas.get("alpha") or naive.settings.alpha)
