"""Count, mean, scatter and range: the statistics of Gaussian columns, apart or together.

The scatter Σ(x − mean)² is kept centred. Raw sums of squares lose every digit at an offset of 1e9.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from bayesnb._data import Recount, Table, Target
from bayesnb._util.arrays import Array, divide, subtract_counts
from bayesnb._util.tags import saved
from bayesnb.families.checks.plausible import Extent
from bayesnb.families.family import Sufficient


@saved("Moments", "n mean scatter minimum maximum")
@dataclass(frozen=True, eq=False)
class Moments(Sufficient):
    """Each field is (K, d). A class with no cells has a mean of 0."""

    n: Array
    mean: Array
    scatter: Array
    minimum: Array
    maximum: Array
    empty: ClassVar[dict[str, float]] = {"minimum": np.inf, "maximum": -np.inf}

    @classmethod
    def blank(cls, n_classes: int, n_columns: int) -> Self:
        values = (0.0, 0.0, 0.0, np.inf, -np.inf)
        return cls(*(np.full((n_classes, n_columns), value) for value in values))

    @classmethod
    def of(cls, x: Array, target: Target) -> Self:
        result = cls.blank(len(target.classes), x.shape[1])
        order = np.argsort(target.codes, kind="stable")
        classes, starts = np.unique(target.codes[order], return_index=True)
        for k, rows in zip(classes, np.split(order, starts[1:]), strict=False):
            values, weights = x[rows], target.weights[rows]
            present = ~np.isnan(values)
            n = result.n[k] = weights @ present
            low = result.minimum[k] = np.fmin.reduce(values, axis=0, initial=np.inf)
            high = result.maximum[k] = np.fmax.reduce(values, axis=0, initial=-np.inf)
            mean = np.zeros(x.shape[1])
            for _ in range(2):  # the second pass recovers what the first lost to rounding
                mean += divide(weights @ np.where(present, values - mean, 0), n, 0)
            # Equal values must have exactly their own mean, and so exactly no scatter.
            mean = result.mean[k] = np.where(low == high, low, mean)
            result.scatter[k] = weights @ np.where(present, values - mean, 0) ** 2
        return result

    def merge(self, other: Self, columns: pd.Index) -> Self:
        n = self.n + other.n
        share, gap = divide(other.n, n, 0), other.mean - self.mean
        return type(self)(
            n,
            # Step from the heavier side, so that a light outlier does not cost it digits.
            np.where(share < 0.5, self.mean + share * gap, other.mean - divide(self.n, n, 0) * gap),
            self.scatter + other.scatter + self.n * share * gap**2,
            np.minimum(self.minimum, other.minimum),
            np.maximum(self.maximum, other.maximum),
        )

    @cached_property
    def overall(self) -> tuple[Array, Array, Array]:
        """Each column's mean and variance over all classes, and whether it varies at all."""
        n = self.n.sum(axis=0)
        low = self.minimum.min(axis=0)
        varies = self.maximum.max(axis=0) > low
        mean = np.where(varies | (n == 0), divide((self.n * self.mean).sum(axis=0), n, 0), low)
        scatter = (self.scatter + self.n * (self.mean - mean) ** 2).sum(axis=0)
        return mean, divide(scatter, n, 0), varies

    def summary(self) -> tuple[Array, ...]:
        """Each column's count, mean, standard deviation, minimum and maximum, over all classes."""
        mean, variance, _ = self.overall
        return self.n.sum(0), mean, np.sqrt(variance), self.minimum.min(0), self.maximum.max(0)

    def extent(self) -> Extent:
        _, centre, sd, least, most = self.summary()
        return Extent(self.n, self.mean, centre, sd, least, most)

    def matches(self, other: Self) -> bool:
        spread = np.sqrt(divide(self.scatter, self.n, 0))
        rounding = 1e-9 * spread + 1e-14 * np.abs(self.mean)
        return bool(
            np.allclose(self.n, other.n, rtol=1e-9, atol=0)
            and np.allclose([self.minimum, self.maximum], [other.minimum, other.maximum], 1e-14, 0)
            and np.all(np.abs(self.mean - other.mean) <= rounding)
            and np.all(np.abs(self.scatter - other.scatter) <= 2 * self.n * spread * rounding)
        )

    def recounted(
        self, x: Array, recount: Recount, read: Callable[[Table], Array]
    ) -> tuple[Array, Array, Array]:
        """The count, mean and scatter of the classes `recount.k`, with each (n, 1, d) row counted
        again. `read` gives the values of other rows."""
        n, mean, scatter = self.n[recount.k], self.mean[recount.k], self.scatter[recount.k]
        times, gap = recount.times[..., None] * ~np.isnan(x), np.nan_to_num(x - mean)
        new_n = subtract_counts(n, -times)
        step = divide(times, new_n, 0) * gap
        new = np.stack([new_n, mean + step, np.where(new_n > 0, scatter + n * step * gap, 0)])
        # If the row was nearly all of the scatter or the weight, subtraction leaves only rounding.
        lost = (n > -times) & ((new[2] < 1e-4 * scatter) | (new_n < 1e-4 * n))
        for i in np.flatnonzero(lost.any(axis=(1, 2))):
            (table, target), k, columns = recount.others(i), recount.k[i, 0], lost[i, 0]
            exact = Moments.of(read(table)[:, columns], target)
            new[:, i, 0, columns] = exact.n[k], exact.mean[k], exact.scatter[k]
        return new[0], new[1], new[2]


@saved("JointMoments", "n mean scatter minimum maximum")
@dataclass(frozen=True, eq=False)
class MultivariateMoments(Sufficient):
    """Of columns that vary together, over the rows that have no blanks.

    `n` is (K,), `scatter` is (K, d, d), and the others are (K, d).
    """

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
