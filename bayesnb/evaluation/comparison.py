"""The four estimates, scored on the same rows."""

import numpy as np
import pandas as pd

from bayesnb._util.arguments import ESTIMATES
from bayesnb._util.errors import UndefinedError
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.evaluation.scored import average, score_rows

SCORES = ["accuracy", "log_loss", "brier", "zero_rows"]


def scores(held_out: HeldOut, estimate: str) -> dict[str, float]:
    target = held_out.rows.target
    rows = score_rows(target.codes, held_out.weights, held_out.log_proba(estimate))
    values = [average(rows, rows[name]) for name in ("right", "log_loss", "brier")]
    zero_rows = np.ceil(target.weights) @ np.isinf(rows.log_loss)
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
