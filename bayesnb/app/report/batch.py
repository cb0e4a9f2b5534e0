"""Some of a file's rows, and the ones among them that a model is least sure of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesnb._util.arrays import WORKING_CELLS, Array, spans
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


def closest_calls(models: Sequence[Classifier], batches: Iterable[Batch], most: int) -> list[Batch]:
    """For each model, the rows that are nearest to another decision. It takes one pass."""
    kept: list[list[Batch]] = [[] for _ in models]
    margins: list[list[Array]] = [[] for _ in models]
    for batch in batches:
        for span in spans(len(batch.X), WORKING_CELLS // len(models[0].classes_)):
            for i, model in enumerate(models):
                log_proba = model.predict_log_proba(batch.X.iloc[span], "predictive")
                margin = model.loss_.margin(log_proba)
                closest = np.argsort(margin, kind="stable")[:most]
                kept[i].append(batch.rows(span.start + closest))
                margins[i].append(margin[closest])
    orders = [np.argsort(np.concatenate(of_model), kind="stable")[:most] for of_model in margins]
    return [Batch.join(rows).rows(order) for rows, order in zip(kept, orders, strict=True)]


def intervals(model: Classifier, X: pd.DataFrame) -> tuple[Array, Array]:
    """The lower and the upper ends of a few rows' 95% intervals, each (n, K)."""
    table = model.predict_interval(X)
    return table["lower"].to_numpy(), table["upper"].to_numpy()
