"""Findings, as one HTML file that needs no network."""

from collections.abc import Iterable
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesnb import __version__
from bayesnb._util.errors import warnings_ignored
from bayesnb._util.wording import clipped
from bayesnb.app.report import figures, tables
from bayesnb.app.report.batch import Batch, closest_calls
from bayesnb.app.report.calls import describe_calls
from bayesnb.app.report.findings import Findings
from bayesnb.model.base import fit_of
from bayesnb.plots.slider import explorer
from bayesnb.plots.sweep import smooths_a_column

CALLS = 8  # the close calls that are shown
WORKED = 3  # those of them that have their working too
MOST_CHARACTERS = 600
TEMPLATES = Environment(
    loader=PackageLoader("bayesnb.app.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=StrictUndefined,
)
TEMPLATES.filters["clip"] = lambda value, most=MOST_CHARACTERS: clipped(value, most)


class Slider(NamedTuple):
    html: str = ""
    row: str = ""  # which it shows
    why_not: str = ""


def _slider(findings: Findings, closest: Batch) -> Slider:
    """On the recipe's first example, or else on the naive model's own closest call."""
    if not smooths_a_column(fit_of(findings.model).naive):
        return Slider(why_not="λ smooths counts of levels and words, and no column here uses it.")
    row = findings.example_rows().X[:1] if findings.examples else closest.X[:1]
    name = f"its closest call, {closest.name(0).replace('Row', 'row', 1)}"
    try:
        html = explorer(findings.naive, row).html
    except ValueError as error:  # a `Prior` on a column has no closed form to vary
        return Slider(why_not=str(error))
    return Slider(html, "the recipe's first example" if findings.examples else name)


def render(findings: Findings, batches: Iterable[Batch], numbering: str) -> str:
    """`batches` are all the file's rows, and `numbering` says how they are numbered."""
    inside = not findings.is_naive
    models = [findings.model, findings.naive] if inside else [findings.model]
    with warnings_ignored():  # of test rows, they have been given already
        closest = closest_calls(models, batches, 10 * CALLS)
        slider = _slider(findings, closest[-1])
        calls = describe_calls(findings.model, closest[0], CALLS, WORKED, findings.ranking.feature)
    return TEMPLATES.get_template("report.html").render(
        findings=findings,
        result=findings.evaluation,
        inside=inside,
        tables=tables,
        figures=figures,
        calls=calls,
        numbering=numbering,
        slider=slider,
        version=__version__,
    )
