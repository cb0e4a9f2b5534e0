"""`bayesnb predict`: one row out for each row in."""

import codecs
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from bayesnb._util.arguments import probability
from bayesnb._util.arrays import WORKING_CELLS, spans
from bayesnb._util.errors import BayesNBWarning, show, warn
from bayesnb.cli import output as writing
from bayesnb.cli import say
from bayesnb.cli.progress import progress
from bayesnb.estimators import BayesianNB, load
from bayesnb.reading.columns import LEVELS, NUMBERS, TEXT, TRUTHS, Wanted
from bayesnb.reading.options import Earlier, Options
from bayesnb.reading.reader import Reader

ROWS_AT_ONCE = 20_000


def run(
    model: Path,
    data: Path,
    ci_prob: float,
    output: Path | None = None,
    draws: int | None = None,
    carry: Sequence[str] = (),
    exact_text: bool = False,
    **given: Any,
) -> None:
    writing.check_outputs({"--output": output}, [model, data])
    probability("--ci-prob", ci_prob)
    fitted = load(model)
    if draws is not None:
        fitted = fitted.with_params(draws=draws)
    reader = _reader(fitted, data, given)
    reader.file.require(carry)
    with progress("Reading") as advance:
        reader.survey(advance)
    for note in reader.notes:
        say(note)
    if output and output.suffix.lower() == ".xlsx" and reader.rows > writing.SHEET_ROWS:
        raise ValueError(f"{reader.rows:,} rows are too many for a sheet. Use a .csv output.")
    carried = _carried(fitted, reader, carry)
    for name in set(carried) & reader.file.raw.unreadable.keys():
        raise ValueError(f"Column {show(name)} is not text or numbers, so it cannot be carried.")
    writing.write(_predictions(fitted, reader, carried, ci_prob), output, exact_text)
    say(f"Predicted {reader.rows:,} rows" + (f" into {output}." if output else "."))


def _carried(model: BayesianNB, reader: Reader, carry: Sequence[str]) -> list[str]:
    """The fit has judged its own columns: one that was dropped there may be private."""
    record = model.metadata_
    dropped = record.get("dropped", ())
    judged = {name.casefold() for name in (*record.get("file", {}).get("names", ()), *dropped)}
    new = [name for name in reader.identifiers if name.casefold() not in judged]
    names = {*new, *record.get("identifiers", ())} - set(dropped) | set(carry)
    return [name for name in reader.file.names if name in names]


def _reader(model: BayesianNB, data: Path, given: dict[str, Any]) -> Reader:
    """Read columns as the fit did. A model made in Python has no record, but has its levels."""
    wanted = {}
    for block in (part.block for part in model.fit_.column_parts):
        parameter = block.parameters[0]
        levels = pd.Series(parameter.levels).groupby(list(map(str, parameter.features))).agg(list)
        for name in map(str, block.context.columns):
            first = levels.get(name, [None])[0]
            kind = {str: LEVELS, bool: TRUTHS}.get(type(first), NUMBERS)
            kind = TEXT if block.family.takes == "text" else kind
            coded = parameter.dim == "level"
            known = levels[name] if kind == LEVELS else ()
            wanted[name] = Wanted(kind, known, True, coded and kind != LEVELS)
    earlier = model.metadata_.get("file", {"names": list(map(str, model.fit_.statistics.columns))})
    workbooks = not earlier.get("delimiter") and data.suffix.lower() in (".xlsx", ".xlsm")
    if workbooks and earlier.get("decimal") == ",":  # their text and their numbers must agree
        given = {"decimal": ","} | given
    options = _options(model.metadata_.get("reading", {}), given, data, wanted)
    return Reader(data, options, None, wanted, Earlier(**earlier))


def _options(
    remembered: dict[str, Any], given: dict[str, Any], data: Path, columns: Collection[str]
) -> Options:
    """The fit's options, where the command line and the file itself say nothing else."""
    options = dict(given)
    with data.open("rb") as file:
        states_encoding = file.read(4).startswith((codecs.BOM_UTF8, b"PK\3\4", b"PAR1"))
    for name, value in remembered.items():
        if isinstance(value, tuple):
            kept = [each for each in value if "case" not in name or each in columns]
            if name == "not_missing":
                kept = [each for each in kept if each not in given.get("missing", ())]
            options[name] = [*kept, *given.get(name, ())]
        elif name not in given and not (name == "encoding" and states_encoding):
            options[name] = value
            say(f"Reading with {name} = {show(value)}, as for the fit.")
    return Options(**options)


def _predictions(
    model: BayesianNB, reader: Reader, carried: list[str], ci_prob: float
) -> Iterator[pd.DataFrame]:
    """A piece at a time. What is unseen, and each warning, is said once for the whole file."""
    unseen = Counter({name: survey.strays.total() for name, survey in reader.surveys.items()})
    doubts, columns = Counter[str](), model.fit_.statistics.columns
    most = min(ROWS_AT_ONCE, WORKING_CELLS // len(model.classes_))
    nothing = [(pd.DataFrame(), pd.DataFrame(columns=carried))]
    with progress("Predicting", reader.rows) as advance:
        for frame, verbatim in reader.frames(carried) if reader.rows else nothing:
            # Columns that were no evidence in training need not be in the file.
            frame = frame.reindex(columns=list(map(str, columns))).set_axis(columns, axis=1)
            for rows in spans(len(frame), most):
                with catch_warnings(record=True, action="always", category=BayesNBWarning) as held:
                    unseen.update(model.count_unseen(frame[rows]).to_dict())
                    result = _table(model, frame[rows], ci_prob)
                # Several calls may warn of the same rows, so a cause is counted once.
                found = [each.message for each in held if isinstance(each.message, BayesNBWarning)]
                doubts.update({each.cause or str(each): each.rows for each in found})
                renamed = {name: f"input_{name}" for name in result}
                yield pd.concat([verbatim[rows].rename(columns=renamed), result], axis=1)
                advance(len(result))
    for name, count in (+unseen).items():
        text = f"Column {show(name)} has {count:,} unseen value(s) or word(s), taken as no evidence"
        if name in reader.wanted and reader.wanted[name].kind == NUMBERS:
            text += ". Where the fit chose the family, a number counts as the nearest seen"
        say(f"{text}.")
    for cause, count in doubts.items():
        warn(f"In {count:,} of {reader.rows:,} rows, {cause}" if count else cause)


def _table(model: BayesianNB, rows: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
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
