"""`bayesnb predict`: one row out for each row in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._util.arguments import probability
from bayesnb._util.errors import show
from bayesnb._util.wording import counted
from bayesnb.app.cli import say, workbook
from bayesnb.app.cli.deciding import open_model
from bayesnb.app.cli.new_rows import NewRows
from bayesnb.app.cli.output import check_outputs, write_table
from bayesnb.app.report.batch import Batch
from bayesnb.estimators.base import Classifier


def run(
    model: Path,
    data: Path,
    ci_prob: float,
    output: Path | None = None,
    carry: Sequence[str] = (),
    exact_text: bool = False,
    **given: Any,
) -> None:
    check_outputs({"--output": output}, [model, data, given.get("loss")])
    probability("--ci-prob", ci_prob)
    fitted = open_model(model, given)
    new = NewRows(fitted, data, given)
    new.survey(carry)
    wanted = {*new.identifiers, *carry}
    carried = [name for name in new.reader.file.names if name in wanted]
    suffix = output.suffix.lower() if output else ".csv"
    if suffix == ".xlsx":
        _check_sheet(new, carried)

    def predict(batch: Batch) -> pd.DataFrame:
        result = _table(fitted, batch, ci_prob)
        renamed = {name: f"input_{name}" for name in result}
        return pd.concat([batch.verbatim.rename(columns=renamed), result], axis=1)

    typed = suffix in (".parquet", ".xlsx")
    write_table(new.map_batches("Predicting", predict, carried, typed), output, exact_text)
    destination = f" into {output}" if output else ""
    say(f"Predicted {counted(new.reader.rows, 'row')}{destination}.")


def _check_sheet(new: NewRows, carried: list[str]) -> None:
    """Refuse what a sheet cannot hold, before the time is spent on predicting."""
    labels = new.model.classes_.tolist()
    workbook.check_size(new.reader.rows, len(carried) + 1 + 3 * len(labels))
    workbook.check_texts([*carried, *(f"probability_{label}" for label in labels)], "The header")
    if not carried:
        return
    for _, copies in new.reader.frames(carried):
        for name, values in copies.items():
            workbook.check_texts(values.dropna().unique(), f"Column {show(name)}")


def _table(model: Classifier, batch: Batch, ci_prob: float) -> pd.DataFrame:
    rows = batch.inputs
    intervals = model.predict_interval(rows, ci_prob)
    # The decision comes from the probabilities beside it, unless a plug-in was asked for.
    proba = intervals["probability"].to_numpy()
    decided = model.loss_.decide(proba) if model.estimate == "predictive" else model.predict(rows)
    table = {"decision": decided.astype(str) if decided.dtype == object else decided}
    values = intervals.to_numpy().reshape(len(batch.X), 3, len(model.classes_))
    for k, label in enumerate(model.classes_.tolist()):
        for part, name in enumerate(("probability", "lower", "upper")):
            table[f"{name}_{label}"] = np.ascontiguousarray(values[:, part, k])
    return pd.DataFrame(table, batch.X.index)
