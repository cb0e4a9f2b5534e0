"""Labelled rows, with probabilities from a model that has not seen them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb.data import Table, Target
from bayesnb.inference.fit import Fit

WORST_LOSS = 36.0  # in a standard error, so that one wild row cannot drown all the others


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


def score_rows(held_out: HeldOut, log_proba: Array) -> pd.DataFrame:
    """What each row adds to the scores. Every check works from this table.

    `repeats` is the user's weight, and `weight` has the emphasis too. `right` and `confidence` are
    about the likeliest class, and `risk` is the last class's probability. The log loss is not
    clipped: a true class that was given probability zero makes it infinite.
    """
    label, proba = held_out.target.codes, np.minimum(np.exp(log_proba), 1)
    own = np.arange(len(label)), label
    brier = (proba**2).sum(axis=1) - 2 * proba[own] + 1
    scored = {
        "label": label,
        "repeats": held_out.target.weights,
        "weight": held_out.weights,
        "right": log_proba.argmax(axis=1) == label,
        "confidence": proba.max(axis=1),
        "risk": proba[:, -1],
        "log_loss": 0 - log_proba[own],
        "brier": brier / 2 if proba.shape[1] == 2 else brier,  # by convention, one of two counts
    }
    return pd.DataFrame(scored, held_out.table.index)


def average(rows: pd.DataFrame, values: Array | pd.Series) -> float:
    """The weighted mean of one value for each of the scored rows."""
    counted = rows.weight.to_numpy() > 0  # or a class that is ruled out would give 0 × ∞
    return float(np.average(np.asarray(values)[counted], weights=rows.weight[counted]))


def gain(rows: pd.DataFrame, rival: Array | pd.Series) -> tuple[float, float]:
    """How much lower the rows' log loss is than a rival's, and that figure's standard error."""
    each = np.minimum(np.asarray(rival), WORST_LOSS) - np.minimum(rows.log_loss, WORST_LOSS)
    mean = average(rows, each)
    spread = (rows.weight / rows.weight.sum() * (each - mean)) ** 2 / rows.repeats
    return mean, float(np.sqrt(spread.sum()))


def class_shares(fit: Fit) -> Array:
    """(K,): the best guess that uses no column."""
    rows = fit.statistics.class_count * fit.emphasis()
    return rows / rows.sum()
