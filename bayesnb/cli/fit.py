"""`bayesnb fit`: read, fit, check, describe, and write what was asked for."""

import io
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb._util.atomic import replacing
from bayesnb._util.errors import listing, show
from bayesnb.cli import leaks, recipe, say, terminal
from bayesnb.cli.choice import choose
from bayesnb.cli.output import check_outputs, write_text
from bayesnb.cli.progress import progress
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import naive_of
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.families.categorical import Categorical
from bayesnb.families.family import Family
from bayesnb.families.text import Text
from bayesnb.inference.fit import fit_of
from bayesnb.reading.columns import NUMBERS, TEXT
from bayesnb.reading.delimited import DELIMITERS
from bayesnb.reading.reader import Reader
from bayesnb.reading.survey import flag
from bayesnb.report.findings import Batch, Findings

# Up to this size, every row is kept for leave-one-out. Past it, a sample is held out instead.
CHECKED_ROWS, CHECKED_CELLS = 50_000, 2_000_000
REMEMBERED = ("encoding", "header", "quotes", "missing", "not_missing", "merge_case", "keep_case")


def run(
    data: Path,
    save: Path | None = None,
    report: Path | None = None,
    plot: Path | None = None,
    details: bool = False,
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
    job.model.set_params(families=declared | _families_found(reader) or None)
    if job.model.inference == "mcmc":
        say("Compiling and sampling. The first run of a model takes about half a minute.")
    findings = choose(job.kind, job.model, partial(_fit, job))
    model, leaked = findings.model, leaks.find(findings.X, findings.y)
    model.metadata_ = _record(reader)
    findings.notes = [*reader.notes, *_family_notes(naive_of(model), reader)]
    for name in leaked:
        leak = f"{show(name)} gives away the label by itself, so it is likely a leak."
        findings.warnings.append(f"{leak} If so, every score here flatters the model.")
        remedy = f"If it would not be known at prediction, use {flag('--drop', name)}."
        findings.notes.append(f"Warning: {leak} {remedy}")
    said = list(findings.notes)
    try:  # the verdict comes first, but the notes are given whatever happens
        if save:
            model.save(save)
            said.append(f"Wrote {save}.")
        if plot:
            from bayesnb import plots

            picture = io.BytesIO()  # matplotlib's PDF writer crashes if a write fails
            plots.forest(naive_of(model)).savefig(picture, format=plot.suffix[1:].lower(), dpi=150)
            with replacing(plot) as draft:
                draft.write_bytes(picture.getvalue())
            said.append(f"Wrote {plot}.")
        if report:
            from bayesnb.report.page import render

            rows = _batches(reader, reader.identifiers[:1])
            write_text(report, render(findings, rows, reader.file.numbering))
            said.append(f"Wrote {report}.")
        terminal.describe_fit(findings, reader.file.numbering, details)
    finally:
        for note in said:
            say(note)


def _families_found(reader: Reader) -> dict[tuple[str], Family]:
    """The families that the reader can tell, and the model could not from a batch of values."""
    found: dict[tuple[str], Family] = {}
    for name, column in reader.columns.items():
        if column.kind == TEXT and name not in reader.wanted:
            found[(name,)] = Text()
        elif name in reader.codes:
            found[(name,)] = Categorical()
    return found


def checked_rows(reader: Reader) -> int:
    """How many of a file's rows can be kept in memory."""
    text = reader.characters // reader.rows // 50
    per_row = max(len(reader.columns), len(reader.labels) // 5, text)
    return max(min(CHECKED_ROWS, CHECKED_CELLS // per_row), 10)


def _batches(reader: Reader, verbatim: Sequence[str] = ()) -> Iterator[Batch]:
    for frame, copied in reader.frames(verbatim):
        yield Batch(frame.drop(columns=reader.target), frame[reader.target], copied)


class Training:
    """A large file's batches, less the rows that are set `aside`. Every pass is the same."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.aside = reader, list[Batch]()

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, pd.Series, Array | None]]:
        rng, share = (
            np.random.default_rng(0),
            min(0.1, checked_rows(self.reader) / self.reader.rows),
        )
        self.aside = []
        with progress("Fitting", self.reader.rows) as advance:
            for batch in _batches(self.reader):
                aside = rng.random(len(batch.y)) < share
                self.aside.append(batch.rows(aside))
                yield batch.X[~aside], batch.y[~aside], self.reader.weights(batch.y.index[~aside])
                advance(len(aside))


def _fit(job: recipe.Recipe, model: Any) -> Findings:
    """Fit the model to all the rows, and check it on all or some of them."""
    reader = job.reader
    if reader.rows <= checked_rows(reader):
        X, y, _ = Batch.join(_batches(reader))
        model.fit(X, y, sample_weight=reader.weights(y.index))
        return _findings(job, model, model, X, y)
    training = Training(reader)
    model.fit_batches(training)
    X, y, _ = Batch.join(training.aside)
    whole = copy(model).partial_fit(X, y, sample_weight=reader.weights(y.index))
    known = y.isin(model.classes_)
    return _findings(job, whole, model, X[known], y[known])


def _findings(
    job: recipe.Recipe, model: Any, checked: Any, X: pd.DataFrame, y: pd.Series
) -> Findings:
    weights = job.reader.weights(y.index)
    if weights is None:
        return Findings(job.title, model, checked, X, y, examples=job.examples)
    return WeightedFindings(weights, job.title, model, checked, X, y, examples=job.examples)


class WeightedFindings(Findings):
    """The same checks, on rows to which the file gives `weights`."""

    def __init__(self, weights: Array, *arguments: Any, **keywords: Any) -> None:
        self.sample_weight = weights
        super().__init__(*arguments, **keywords)

    @cached_property
    def held_out(self) -> HeldOut:
        rows = self.checked.held_out(self.X, self.y, self.sample_weight, self.method)
        if self.method == "test":
            rows = replace(rows, emphasis=fit_of(self.checked).emphasis()[rows.target.codes])
        return replace(rows, log_proba=cache(rows.log_proba))

    @property
    def _weights(self) -> Array:
        return self.held_out.weights if self.method == "test" else self.sample_weight


def _family_notes(model: BayesianNB, reader: Reader) -> list[str]:
    """The families that were chosen for columns of numbers, and how to choose otherwise."""
    priors = model.resolved_priors()
    settled = {*reader.wanted, *reader.codes}
    numeric = [n for n, c in reader.columns.items() if c.kind == NUMBERS and n not in settled]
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
    if reader.options.delimiter not in (None, *DELIMITERS):  # the others are recognised
        options["delimiter"] = reader.options.delimiter
    return {
        "file": vars(reader.record()),
        "identifiers": tuple(reader.identifiers),
        "dropped": reader.options.drop,
        "reading": {name: value for name, value in options.items() if value is not None},
    }
