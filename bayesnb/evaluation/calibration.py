"""Whether things happen as often as the model says. `rows` always comes from `score_rows`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from bayesnb._util.arrays import Array

FALSE_ALARM = 1e-3
CONFIDENT = 0.75  # near a tie, leaving a row out tips the balance against its own class
EXCESS_ERRORS = 1.5
CONFIDENCE_BANDS = (0, 0.5, 0.75, 0.9, 0.99, 1)
RISK_BANDS = (-np.inf, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1)


def lump(rows: pd.DataFrame) -> float:
    """An emphasised row makes its errors in lumps, so they are counted in lumps of this size."""
    return float((rows.weight / rows.repeats).max())


class Errors(NamedTuple):
    """Among the rows on which the model is confident."""

    rows: float
    expected: float
    made: float
    surprise: float  # the chance of so many, if the probabilities are right

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Errors":
        weight, size = rows.weight * (rows.confidence >= CONFIDENT), lump(rows)
        expected, made = float(weight @ (1 - rows.confidence)), float(weight @ ~rows.right)
        surprise = stats.poisson.sf(round(made / size) - 1, expected / size)
        return cls(float(weight.sum()), expected, made, float(surprise))

    @property
    def overconfident(self) -> bool:
        return self.surprise < FALSE_ALARM and self.made > EXCESS_ERRORS * self.expected


def _bands(weight: pd.Series, edges: Sequence[float], **values: pd.Series) -> pd.DataFrame:
    """The rows and the mean of the `values`, in bands of the first of them."""
    sums = pd.DataFrame({"rows": weight} | {name: weight * v for name, v in values.items()})
    band = pd.cut(next(iter(values.values())).to_numpy(), list(edges))
    sums = sums.groupby(band, observed=True).sum().rename_axis("band").query("rows > 0")
    return sums.assign(**{name: sums[name] / sums.rows for name in values})


def by_confidence(rows: pd.DataFrame) -> pd.DataFrame:
    """For bands of confidence in the likeliest class, how often that class was right."""
    return _bands(rows.weight, CONFIDENCE_BANDS, confidence=rows.confidence, accuracy=rows.right)


def by_risk(rows: pd.DataFrame) -> pd.DataFrame:
    """For two classes, and bands of the second's probability, how often it was the label."""
    return _bands(rows.weight, RISK_BANDS, predicted=rows.risk, observed=rows.label == 1)


def plausible(share: pd.Series, rows: pd.Series) -> Array:
    """(2, bands): a 90% interval for the true share, given that observed among so many rows."""
    ends = stats.beta.ppf([[0.05], [0.95]], share * rows + 0.5, (1 - share) * rows + 0.5)
    return np.array([np.fmin(ends[0], share), np.fmax(ends[1], share)])
