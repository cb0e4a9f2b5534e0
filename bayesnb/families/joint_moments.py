"""Count, mean and scatter matrix: the statistics of columns that vary together."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from bayesnb._data import Target
from bayesnb._util.arrays import Array, divide
from bayesnb._util.tags import saved
from bayesnb.families.family import Sufficient
from bayesnb.families.moments import Moments


@saved("JointMoments", "n mean scatter minimum maximum")
@dataclass(frozen=True, eq=False)
class JointMoments(Sufficient):
    """Of rows with no blanks. `n` is (K,), `scatter` is (K, d, d), and the others are (K, d)."""

    n: Array
    mean: Array
    scatter: Array
    minimum: Array
    maximum: Array
    empty: ClassVar[dict[str, float]] = Moments.empty

    @classmethod
    def of(cls, x: Array, target: Target) -> Self:
        each, d = Moments.of(x, target), x.shape[1]
        scatter = np.zeros((len(target.classes), d, d))
        for k in np.unique(target.codes):
            gap = x[target.codes == k] - each.mean[k]
            scatter[k] = (target.weights[target.codes == k] * gap.T) @ gap
        return cls(each.n[:, 0], each.mean, scatter, each.minimum, each.maximum)

    def each_column(self) -> Moments:
        n, scatter = self.n[:, None] * np.ones_like(self.mean), np.diagonal(self.scatter, 0, 1, 2)
        return Moments(n, self.mean, scatter, self.minimum, self.maximum)

    def merge(self, other: Self, columns: pd.Index) -> Self:
        each, gap = self.each_column().merge(other.each_column(), columns), other.mean - self.mean
        weight = divide(self.n * other.n, self.n + other.n, 0)[:, None, None]
        scatter = self.scatter + other.scatter + weight * gap[:, :, None] * gap[:, None, :]
        return type(self)(each.n[:, 0], each.mean, scatter, each.minimum, each.maximum)

    def select(self, kept: Array) -> Self:
        mean, minimum, maximum = self.mean[:, kept], self.minimum[:, kept], self.maximum[:, kept]
        return type(self)(self.n, mean, self.scatter[:, kept][:, :, kept], minimum, maximum)

    def matches(self, other: Self) -> bool:
        return self.each_column().matches(other.each_column())
