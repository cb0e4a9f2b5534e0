"""`ScoredRows`: what each held-out row adds to the scores, and how uncertain their means are."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesnb._data.grouping import Grouping
from bayesnb._util.arrays import Array
from bayesnb._util.tails import t_quantile, t_upper_tail
from bayesnb.evaluation.held_out import HeldOut

MAX_TESTED_ROWS = 100_000  # they find any material error, and more would only take longer
MAX_TESTED_CELLS = 5_000_000  # rows × classes
MAX_LOG_LOSS = 36.0  # −log of a float's epsilon; it caps an outlier's say in a comparison


def score_rows(labels: Array, weights: Array, log_proba: Array) -> pd.DataFrame:
    """A row for each row. `right` and `confidence` are about its likeliest class.

    The log loss is not clipped: a true class that was given probability zero makes it infinite.
    """
    proba = np.minimum(np.exp(log_proba), 1)
    true_class = np.arange(len(labels)), labels
    brier = (proba**2).sum(axis=1) - 2 * proba[true_class] + 1
    scored = {
        "label": labels,
        "weight": weights,
        "right": log_proba.argmax(axis=1) == labels,
        "confidence": proba.max(axis=1),
        "first_class": proba[:, 0],
        "last_class": proba[:, -1],
        "log_loss": 0 - log_proba[true_class],  # which is 0, and never −0
        "brier": brier / 2 if proba.shape[1] == 2 else brier,  # by convention, one of two counts
    }
    return pd.DataFrame(scored)


def average(rows: pd.DataFrame, values: Array | pd.Series) -> float:
    """The weighted mean of one value for each of the scored rows."""
    counted = rows.weight.to_numpy() > 0  # or a class that is ruled out would give 0 × ∞
    return float(np.average(np.asarray(values)[counted], weights=rows.weight[counted]))


class Mean(NamedTuple):
    """A mean over rows, with a standard error that counts groups."""

    value: float
    error: float
    n_groups: float

    def p_value(self) -> float:
        """Of the one-sided t test that the true mean is above zero."""
        if self.n_groups < 2 or not self.error > 0:
            return 1.0
        return float(t_upper_tail(self.value / self.error, self.n_groups - 1))

    def half_width(self, ci_prob: float) -> float:
        """Half the width of an interval."""
        return float(t_quantile((1 + ci_prob) / 2, self.n_groups - 1) * self.error)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Held-out rows under one estimate. Every row has a positive weight."""

    rows: pd.DataFrame  # from `score_rows`
    proba: Array  # (n, K)
    grouping: Grouping

    @classmethod
    def of(cls, held_out: HeldOut, estimate: str) -> Self:
        log_proba = held_out.log_proba(estimate)
        rows = score_rows(held_out.rows.target.codes, held_out.weights, log_proba)
        every_row = cls(rows, np.minimum(np.exp(log_proba), 1), held_out.grouping)
        return every_row if held_out.weights.all() else every_row[held_out.weights > 0]

    def __getitem__(self, which: Array) -> Self:
        return type(self)(self.rows.iloc[which], self.proba[which], self.grouping[which])

    def sample_for_tests(self) -> tuple[Array, Self]:
        """The rows that tests go by, and their places: all, unless there are very many."""
        max_rows = min(MAX_TESTED_ROWS, MAX_TESTED_CELLS // self.proba.shape[1])
        places, grouping = self.grouping.sample(max_rows)
        weights = self.weights[places] * (
            grouping.observations / self.grouping.observations[places]
        )
        rows = self.rows.iloc[places].assign(weight=weights)
        return places, type(self)(rows, self.proba[places], grouping)

    def bounded(self) -> Self:
        return self.sample_for_tests()[1]

    @property
    def labels(self) -> Array:
        return self.rows.label.to_numpy()

    @property
    def weights(self) -> Array:
        return self.rows.weight.to_numpy()

    @cached_property
    def prevalences(self) -> Array:
        """(K,): each class's proportion of these rows."""
        return np.bincount(self.labels, self.weights, self.proba.shape[1]) / self.weights.sum()

    def mean(self, values: Array | pd.Series) -> Mean:
        values = np.asarray(values, dtype=float)
        mean = average(self.rows, values)
        if not np.isfinite(mean):
            return Mean(mean, np.nan, self.grouping.count())
        variance = self.grouping.variance(
            (values - mean)[:, None], self.weights / self.weights.sum()
        )
        return Mean(mean, float(np.sqrt(variance[0])), self.grouping.count())

    def gain_over(self, rival_log_loss: Array | pd.Series) -> Mean:
        """How much lower the rows' log loss is than a rival's."""
        rival = np.minimum(np.asarray(rival_log_loss), MAX_LOG_LOSS)
        return self.mean(rival - np.minimum(self.rows.log_loss, MAX_LOG_LOSS))

    def reweighted(self, factors: Array) -> Self:
        """The same rows, with each class's odds multiplied by its factor."""
        proba = np.maximum(self.proba * factors, 1e-300)
        proba /= proba.sum(axis=1, keepdims=True)
        return type(self)(
            score_rows(self.labels, self.weights, np.log(proba)), proba, self.grouping
        )
