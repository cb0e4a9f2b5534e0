"""Findings, as one HTML file that needs no network."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesnb import __version__
from bayesnb._util.errors import warnings_ignored
from bayesnb._util.wording import clipped
from bayesnb.app.report import figures, tables
from bayesnb.app.report.calls import describe_calls
from bayesnb.app.report.findings import Findings
from bayesnb.explorer.slider import explorer
from bayesnb.explorer.sweep import smooths_a_column
from bayesnb.model.base import fit_of

CALLS = 8  # the close calls that are shown
WORKED = 3  # those of them that have their working too
MAX_CHARACTERS = 600  # of a user's text, so that one huge cell cannot fill the page
TEMPLATES = Environment(
    loader=PackageLoader("bayesnb.app.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=StrictUndefined,
)
TEMPLATES.filters["clip"] = lambda value, limit=MAX_CHARACTERS: clipped(value, limit)


class Slider(NamedTuple):
    html: str = ""
    row: str = ""  # which it shows
    why_not: str = ""


def _slider(findings: Findings) -> Slider:
    """On the recipe's first example, or else on the naive model's own closest call."""
    if not smooths_a_column(fit_of(findings.model).naive):
        return Slider(why_not="λ smooths counts of levels and words, and no column here uses it.")
    if findings.examples:
        rows = findings.example_rows()
        name = "the recipe's first example"
    else:
        log_proba = findings.naive.predict_log_proba(findings.named_rows.X, "predictive")
        rows = findings.named_rows.rows([int(findings.naive.loss_.margin(log_proba).argmin())])
        name = f"its closest call, {rows.name(0).replace('Row', 'row', 1)}"
    try:
        return Slider(explorer(findings.naive, rows.X[:1]).html, name)
    except ValueError as error:  # a `Prior` on a column has no closed form to vary
        return Slider(why_not=str(error))


def render(findings: Findings, numbering: str) -> str:
    """`numbering` is a sentence that says how the file's rows are numbered."""
    with warnings_ignored():  # of test rows, they have been given already
        slider = _slider(findings)
        calls = describe_calls(findings.model, findings.close_calls(CALLS), WORKED)
    return TEMPLATES.get_template("report.html").render(
        findings=findings,
        result=findings.evaluation,
        inside=not findings.is_naive,
        tables=tables,
        figures=figures,
        calls=calls,
        numbering=numbering,
        slider=slider,
        version=__version__,
    )
