"""`bayesnb evaluate`: score a saved model on labelled rows."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb.cli import say, terminal
from bayesnb.cli.deciding import open_model
from bayesnb.cli.fit import checked_rows
from bayesnb.cli.new_rows import NewRows
from bayesnb.cli.output import check_outputs, write_text
from bayesnb.estimators.base import naive_of
from bayesnb.evaluation.evaluation import Evaluation, area_under_curve, decide_rows
from bayesnb.evaluation.held_out import class_shares
from bayesnb.report.findings import Batch, Findings

AUC_CELLS = 10_000_000  # past so many probabilities, the AUC is that of a sample


def run(
    model: Path,
    data: Path,
    report: Path | None = None,
    json_path: Path | None = None,
    details: bool = False,
    **given: Any,
) -> None:
    check_outputs({"--report": report, "--json": json_path}, [model, data, given.get("loss")])
    shifted = "prevalence" in given
    fitted = open_model(model, given)
    new = NewRows(fitted, data, given, labelled=True)
    new.survey()
    evaluation, sample = _evaluate(new)
    findings = Findings(data.name, fitted, fitted, sample.X, sample.y, evaluation)
    findings.notes = new.reader.notes
    if new.are_training_rows():
        findings.warnings.append(
            "These are the rows that the model was fitted to, so they are not held out, and every "
            "score here flatters it. Score other rows, or see the fit's own scores."
        )
    if shifted:
        findings.warnings.append(
            "The model assumes the prevalence that was given, but the scores are for the mix of "
            "classes in this file. Recall, sensitivity and specificity hold for any mix."
        )
    page = None
    if report:
        from bayesnb.report.page import render

        page = render(findings, new.batches(new.identifiers[:1]), new.reader.file.numbering)
    written = {report: page, json_path: json_path and _as_json(findings)}
    for path, text in written.items():
        if path and text:
            write_text(path, text)
    try:
        terminal.describe_scores(findings, details)
    finally:
        for path in filter(None, written):
            say(f"Wrote {path}.")


def _evaluate(new: NewRows) -> tuple[Evaluation, Batch]:
    """The scores of every row, and a sample of the rows for the slower checks."""
    model, total, rng = new.model, new.reader.rows, np.random.default_rng(0)
    for_auc, for_checks = AUC_CELLS / len(model.classes_) / total, checked_rows(new.reader) / total

    def score(batch: Batch) -> tuple[pd.DataFrame, Array, Array, Batch]:
        held_out = model.held_out(batch.X, batch.y, None, "test", model.estimate)
        rows, proba = decide_rows(held_out, model.estimate, model.loss_)
        lot = rng.random(len(rows))
        return rows, lot < for_auc, proba[lot < for_auc], batch.rows(lot < for_checks)

    scored, sampled, proba, batches = zip(*new.each("Scoring", score), strict=True)
    rows = pd.concat(scored)
    auc = area_under_curve(rows[np.concatenate(sampled)], np.concatenate(proba))
    shares, naive = class_shares(new.fit), naive_of(model) is model
    evaluation = Evaluation("test", model.classes_, shares, model.loss_, naive, rows, auc)
    return evaluation, Batch.join(batches)


def _as_json(findings: Findings) -> str:
    """JSON has no NaN or infinity, so pandas writes those as null."""
    result = findings.evaluation

    def plain(table: pd.DataFrame | pd.Series, orient: str = "records") -> object:
        return json.loads(table.to_json(orient=orient, double_precision=15))

    content = {
        "rows": len(result.rows),
        "classes": result.classes.tolist(),
        "verdict": asdict(result.verdict),
        "warnings": findings.warnings,
        "scores": plain(result.scores, "index"),
        "confusion": plain(result.confusion.rename(index=str, columns=str), "index"),
        "by_class": plain(result.by_class.reset_index()),
        "thresholds": None if result.thresholds is None else plain(result.thresholds.reset_index()),
        "calibration": plain(result.calibration),
        "columns": plain(findings.ranking),
    }
    return json.dumps(content, ensure_ascii=False, indent=2) + "\n"
