"""`bayesnb fit`: read, fit, check, describe, and write what was asked for."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._util.atomic import replacing
from bayesnb._util.errors import listing
from bayesnb.cli import leaks, recipe, say, terminal
from bayesnb.cli.output import check_outputs
from bayesnb.cli.progress import progress
from bayesnb.estimators import BayesianNB
from bayesnb.families.text import Text
from bayesnb.reading.columns import NUMBERS, TEXT
from bayesnb.reading.reader import Reader
from bayesnb.report.findings import Findings

# Up to this size, every row is kept for leave-one-out. Past it, a sample is held out instead.
CHECKED_ROWS, CHECKED_CELLS = 50_000, 2_000_000
REMEMBERED = ("encoding", "header", "quotes", "missing", "not_missing", "merge_case", "keep_case")


def run(
    data: Path,
    save: Path | None = None,
    report: Path | None = None,
    plot: Path | None = None,
    **given: Any,
) -> None:
    job = recipe.load(data, given)
    check_outputs({"--save": save, "--report": report, "--plot": plot}, [data, job.path])
    reader = job.reader
    with progress("Reading") as advance:
        reader.survey(advance)
    if len(reader.columns) == 1:
        reasons = [note for note in reader.notes if note.startswith("Left out")] or reader.notes
        raise ValueError(" ".join(["No column is left to predict from.", *reasons[:3]]))
    declared = job.model.get_params()["families"] or {}
    texts = [n for n, c in reader.columns.items() if c.kind == TEXT and n not in reader.wanted]
    job.model.set_params(families=declared | {(name,): Text() for name in texts} or None)
    if job.model.inference == "mcmc":
        say("Compiling and sampling. The first run of a model takes about half a minute.")
    model, checked_model, X, y = _fit(job.model, reader)
    notes = [*reader.notes, *_family_notes(model, reader), *leaks.notes(X, y)]
    for note in notes:
        say(note)
    model.metadata_ = _record(reader)
    findings = Findings(job.title, model, checked_model, X, y, notes, job.examples)
    if save:
        model.save(save)
        say(f"Wrote {save}.")
    if plot:
        from bayesnb import plots

        picture = io.BytesIO()  # matplotlib's PDF writer crashes if a write fails
        plots.forest(model).savefig(picture, format=plot.suffix[1:].lower(), dpi=150)
        with replacing(plot) as draft:
            draft.write_bytes(picture.getvalue())
        say(f"Wrote {plot}.")
    if report:
        from bayesnb.report.page import render

        with replacing(report) as draft:
            draft.write_text(render(findings), encoding="utf-8")
        say(f"Wrote {report}.")
    terminal.describe(findings)


def _fit(
    model: BayesianNB, reader: Reader
) -> tuple[BayesianNB, BayesianNB, pd.DataFrame, pd.Series]:
    """The model of all the rows; the model to check; and the rows to check it on."""
    text = reader.characters // reader.rows // 50
    per_row = max(len(reader.columns), len(reader.labels) // 5, text)
    most = max(min(CHECKED_ROWS, CHECKED_CELLS // per_row), 10)

    def split(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        return frame.drop(columns=reader.target), frame[reader.target]

    if reader.rows <= most:
        X, y = split(pd.concat([frame for frame, _ in reader.frames()]))
        return model.fit(X, y), model, X, y
    rng, share, held = np.random.default_rng(0), min(0.1, most / reader.rows), []

    def batches() -> Iterator[tuple[pd.DataFrame, pd.Series]]:
        with progress("Fitting", reader.rows) as advance:
            for frame, _ in reader.frames():
                aside = rng.random(len(frame)) < share
                held.append(frame[aside])
                yield split(frame[~aside])
                advance(len(frame))

    partial = model.fit_batches(batches())
    X, y = split(pd.concat(held))
    known = y.isin(partial.classes_)
    return partial.with_params().partial_fit(X, y), partial, X[known], y[known]


def _family_notes(model: BayesianNB, reader: Reader) -> list[str]:
    """The families that were chosen for columns of numbers, and how to choose otherwise."""
    priors = model.resolved_priors()
    numeric = [n for n, c in reader.columns.items() if c.kind == NUMBERS and n not in reader.wanted]
    notes = []
    for family, why, other in [
        ("Categorical", "a few whole numbers look like codes", "gaussian"),
        ("Gaussian", "the numbers look like measurements", "categorical"),
    ]:
        names = priors["column"][(priors["family"] == family) & priors["column"].isin(numeric)]
        if len(names):
            notes.append(
                f"Chose {family} for {listing(names)}, because {why}. --family COLUMN={other} "
                "changes that."
            )
    return notes


def _record(reader: Reader) -> dict[str, Any]:
    """What `predict` needs to read another file as this one was read."""
    options = {name: getattr(reader.options, name) for name in REMEMBERED}
    return {
        "file": vars(reader.record()),
        "identifiers": tuple(reader.identifiers),
        "dropped": reader.options.drop,
        "reading": {name: value for name, value in options.items() if value is not None},
    }
