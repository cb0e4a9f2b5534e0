"""`bayesnb predict`: one row out for each row in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._util.arguments import probability
from bayesnb.cli import output as writing
from bayesnb.cli import say
from bayesnb.cli.deciding import open_model
from bayesnb.cli.new_rows import NewRows
from bayesnb.estimators.base import Classifier
from bayesnb.report.findings import Batch
from bayesnb.results.wording import counted


def run(
    model: Path,
    data: Path,
    ci_prob: float,
    output: Path | None = None,
    carry: Sequence[str] = (),
    exact_text: bool = False,
    **given: Any,
) -> None:
    writing.check_outputs({"--output": output}, [model, data, given.get("loss")])
    probability("--ci-prob", ci_prob)
    fitted = open_model(model, given)
    new = NewRows(fitted, data, given)
    new.survey(carry)
    rows, wanted = new.reader.rows, {*new.identifiers, *carry}
    if output and output.suffix.lower() == ".xlsx" and rows > writing.SHEET_ROWS:
        raise ValueError(f"{rows:,} rows are too many for a sheet. Use a .csv output.")

    def predict(batch: Batch) -> pd.DataFrame:
        result = _table(fitted, batch.X, ci_prob)
        renamed = {name: f"input_{name}" for name in result}
        return pd.concat([batch.verbatim.rename(columns=renamed), result], axis=1)

    carried = [name for name in new.reader.file.names if name in wanted]
    writing.write(new.each("Predicting", predict, carried), output, exact_text)
    say(f"Predicted {counted(rows, 'row')}" + (f" into {output}." if output else "."))


def _table(model: Classifier, rows: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    intervals = model.predict_interval(rows, ci_prob)
    # The decision comes from the probabilities beside it, unless a plug-in was asked for.
    proba = intervals["probability"].to_numpy()
    decided = model.loss_.decide(proba) if model.estimate == "predictive" else model.predict(rows)
    table = {"decision": decided.astype(str) if decided.dtype == object else decided}
    values = intervals.to_numpy().reshape(len(rows), 3, len(model.classes_))
    for k, label in enumerate(model.classes_.tolist()):
        for part, name in enumerate(("probability", "lower", "upper")):
            table[f"{name}_{label}"] = np.ascontiguousarray(values[:, part, k])
    return pd.DataFrame(table, rows.index)
