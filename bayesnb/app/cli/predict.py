"""`bayesnb predict`: one row out for each row in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesnb import population
from bayesnb._data.tokeniser import caching_tokens
from bayesnb._util.arguments import probability, whole_number
from bayesnb._util.arrays import Array
from bayesnb._util.errors import show, warn
from bayesnb._util.wording import counted
from bayesnb.app.cli import say, workbook
from bayesnb.app.cli.deciding import open_model
from bayesnb.app.cli.new_rows import NewFile
from bayesnb.app.cli.output import as_column, check_outputs, write_table
from bayesnb.app.cli.unusual import UnusualRows, novelty_of
from bayesnb.app.report.batch import Batch
from bayesnb.estimators.base import Classifier


def run(
    model: Path,
    data: Path,
    ci_prob: float,
    output: Path | None = None,
    carry: Sequence[str] = (),
    exact_text: bool = False,
    top: int | None = None,
    **given: Any,
) -> None:
    check_outputs({"--output": output}, [model, data, given.get("loss")])
    probability("--ci-prob", ci_prob)
    if top is not None:
        whole_number("--top", top, 1)
    fitted = open_model(model, given)
    new = NewFile(fitted, data, given)
    new.survey(carry)
    wanted = {*new.identifiers, *carry}
    carried = [name for name in new.reader.file.names if name in wanted]
    suffix = output.suffix.lower() if output else ".csv"
    if suffix == ".xlsx":
        _check_sheet(new, carried, top)

    gathered = population.NewRows(new.fit)
    unusual = UnusualRows(fitted)

    @caching_tokens
    def predict(batch: Batch) -> pd.DataFrame:
        gathered.add(batch.inputs, new.reader.weights(batch.X.index))
        result = _table(fitted, batch, ci_prob, top)
        novelty = novelty_of(fitted, batch)
        unusual.add(novelty)
        result["novelty_p"] = novelty["p_value"].to_numpy()
        renamed = {name: f"input_{name}" for name in result}
        return pd.concat([batch.verbatim.rename(columns=renamed), result], axis=1)

    typed = suffix in (".parquet", ".xlsx")
    write_table(new.map_batches("Predicting", predict, carried, typed), output, exact_text)
    _warn_of_drift(new, gathered)
    unusual.report()
    destination = f" into {output}" if output else ""
    say(f"Predicted {counted(new.reader.rows, 'row')}{destination}.")


def _warn_of_drift(new: NewFile, gathered: population.NewRows) -> None:
    if not gathered.total_weight:
        return
    drift = gathered.drift()
    unknown = new.fit.statistics.columns[new.is_unknown]
    sentence = population.describe_drift(drift[~drift["feature"].isin(unknown)])
    if sentence:
        warn(f"{sentence} The predictions may be off. `bayesnb shares` says what has changed.")


def _check_sheet(new: NewFile, carried: list[str], top: int | None) -> None:
    """Refuse what a sheet cannot hold, before the time is spent on predicting."""
    labels = new.model.classes_.tolist()
    for_classes = 3 * len(labels) if top is None else 4 * min(top, len(labels))
    workbook.check_size(new.reader.rows, len(carried) + 2 + for_classes)  # decision, novelty_p
    workbook.check_texts([*carried, *(f"probability_{label}" for label in labels)], "The header")
    if not carried:
        return
    for _, copies in new.reader.frames(carried):
        for name, values in copies.items():
            workbook.check_texts(values.dropna().unique(), f"Column {show(name)}")


def _table(model: Classifier, batch: Batch, ci_prob: float, top: int | None) -> pd.DataFrame:
    intervals = model.predict_interval(batch.inputs, ci_prob)
    parts = {name: intervals[name].to_numpy() for name in ("probability", "lower", "upper")}
    # The decision comes from the probabilities beside it, unless a plug-in was asked for.
    if model.estimate == "predictive":
        decisions = model.loss_.decide(parts["probability"])
    else:
        decisions = model.predict(batch.inputs)
    table = {"decision": as_column(decisions)}
    if top is None:
        table |= _every_class(model.classes_, parts)
    else:
        table |= _likeliest_classes(model.classes_, parts, top)
    return pd.DataFrame(table, batch.X.index)


def _every_class(classes: Array, parts: dict[str, Array]) -> dict[str, Array]:
    """Columns such as `lower_yes`, from `parts` that are each (n, K)."""
    columns = {}
    for k, label in enumerate(classes.tolist()):
        for name, values in parts.items():
            columns[f"{name}_{label}"] = values[:, k]
    return columns


def _likeliest_classes(classes: Array, parts: dict[str, Array], top: int) -> dict[str, Array]:
    """Columns such as `class_1` and `lower_1`, which are for each row's likeliest class."""
    ranked = np.argsort(-parts["probability"], axis=1, kind="stable")[:, :top]
    rows = np.arange(len(ranked))
    columns = {}
    for rank, places in enumerate(ranked.T, start=1):
        columns[f"class_{rank}"] = as_column(classes[places])
        for name, values in parts.items():
            columns[f"{name}_{rank}"] = values[rows, places]
    return columns
