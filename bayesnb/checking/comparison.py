"""The four estimates, scored on the same rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bayesnb.arguments import ESTIMATES
from bayesnb.errors import UndefinedError
from bayesnb.numerics import Array
from bayesnb.target import Target

SCORES = ["accuracy", "log_loss", "brier", "zero_rows"]


def scores(log_proba: Array, target: Target) -> dict[str, float]:
    """The log loss is not clipped: one true class given probability zero makes it infinite."""
    own = log_proba[np.arange(len(log_proba)), target.codes]
    brier = np.exp(2 * log_proba).sum(axis=1) - 2 * np.exp(own) + 1
    if log_proba.shape[1] == 2:  # by convention, only one of two classes counts
        brier /= 2
    means = [log_proba.argmax(axis=1) == target.codes, -own, brier]
    values = [np.average(each, weights=target.weights) for each in means]
    return dict(
        zip(SCORES, map(float, [*values, np.ceil(target.weights) @ np.isneginf(own)]), strict=True)
    )


def compare(log_proba: Callable[[str], Array], target: Target) -> pd.DataFrame:
    rows: dict[str, dict[str, object]] = {}
    for estimate in ESTIMATES:
        try:
            rows[estimate] = {**scores(log_proba(estimate), target), "note": ""}
        except UndefinedError as error:
            rows[estimate] = {"note": f"Undefined. {error}"}
    table = pd.DataFrame(rows.values(), pd.Index(ESTIMATES, name="estimate"), [*SCORES, "note"])
    return table.astype(dict.fromkeys(SCORES, float))
