"""The four estimates, scored on the same rows."""

import numpy as np
import pandas as pd

from bayesnb._util.arguments import ESTIMATES
from bayesnb._util.errors import UndefinedError
from bayesnb.results.held_out import HeldOut

SCORES = ["accuracy", "log_loss", "brier", "zero_rows"]


def scores(held_out: HeldOut, estimate: str) -> dict[str, float]:
    """The log loss is not clipped: one true class given probability zero makes it infinite."""
    log_proba, target = held_out.log_proba(estimate), held_out.target
    own = log_proba[np.arange(len(log_proba)), target.codes]
    brier = np.exp(2 * log_proba).sum(axis=1) - 2 * np.exp(own) + 1
    if log_proba.shape[1] == 2:  # by convention, only one of two classes counts
        brier /= 2
    means = [log_proba.argmax(axis=1) == target.codes, -own, brier]
    counted = held_out.weights > 0  # or a class that is ruled out would give 0 × ∞
    values = [np.average(each[counted], weights=held_out.weights[counted]) for each in means]
    zero_rows = np.ceil(target.weights) @ np.isneginf(own)
    return dict(zip(SCORES, map(float, [*values, zero_rows]), strict=True))


def compare(held_out: HeldOut) -> pd.DataFrame:
    rows: dict[str, dict[str, object]] = {}
    for estimate in ESTIMATES:
        try:
            rows[estimate] = {**scores(held_out, estimate), "note": ""}
        except UndefinedError as error:
            rows[estimate] = {"note": f"Undefined. {error}"}
    table = pd.DataFrame(rows.values(), pd.Index(ESTIMATES, name="estimate"), [*SCORES, "note"])
    return table.astype(dict.fromkeys(SCORES, float))
