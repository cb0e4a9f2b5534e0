"""Some of a file's rows, and the ones among them that a model is least sure of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb.estimators.base import Classifier


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of a file's rows, indexed by their numbers in it."""

    X: pd.DataFrame
    y: pd.Series  # blank if there are no labels
    verbatim: pd.DataFrame  # columns such as identifiers, as they were written

    def rows(self, which: slice | Array | list[int]) -> "Batch":
        return Batch(self.X.iloc[which], self.y.iloc[which], self.verbatim.iloc[which])

    @staticmethod
    def join(batches: Sequence["Batch"]) -> "Batch":
        X = pd.concat([batch.X for batch in batches])
        y = pd.concat([batch.y for batch in batches])
        verbatim = pd.concat([batch.verbatim for batch in batches])
        return Batch(X, y, verbatim)

    def name(self, i: int) -> str:
        """Such as "Row 7 (id: P-0042)"."""
        name = f"Row {self.X.index[i]}"
        identifiers = self.verbatim.iloc[i].dropna()
        if identifiers.empty or identifiers.iloc[0] == "":
            return name
        return f"{name} ({identifiers.index[0]}: {identifiers.iloc[0]})"


def closest_calls(model: Classifier, batch: Batch, most: int) -> Batch:
    """The rows that are nearest to another decision, the nearest first."""
    margins = model.loss_.margin(model.predict_log_proba(batch.X, "predictive"))
    return batch.rows(np.argsort(margins, kind="stable")[:most])


def intervals(model: Classifier, X: pd.DataFrame) -> tuple[Array, Array]:
    """The lower and the upper ends of a few rows' 95% intervals, each (n, K)."""
    table = model.predict_interval(X)
    return table["lower"].to_numpy(), table["upper"].to_numpy()
