"""Findings, as one HTML file that needs no network."""

from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesnb import __version__
from bayesnb.plots.slider import explorer
from bayesnb.report import figures, tables
from bayesnb.report.findings import Batch, Findings, least_certain
from bayesnb.results.wording import clipped

CALLS, WORKED = 8, 3
MOST_CHARACTERS = 600
TEMPLATES = Environment(
    loader=PackageLoader("bayesnb.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=StrictUndefined,
)


TEMPLATES.filters["clip"] = lambda value, most=MOST_CHARACTERS: clipped(value, most)


def render(findings: Findings, batches: Iterable[Batch], numbering: str) -> str:
    """`batches` are all the file's rows, and `numbering` says how they are numbered."""
    rows, slider, no_slider = least_certain(findings.model, batches, 10 * CALLS), "", ""
    try:
        slider = explorer(findings.naive, rows.X[:1]).html
    except ValueError as error:  # some models have nothing that λ smooths
        no_slider = str(error)
    return TEMPLATES.get_template("report.html").render(
        findings=findings,
        result=findings.evaluation,
        inside=findings.naive is not findings.model,
        tables=tables,
        figures=figures,
        calls=figures.calls(findings.model, rows, CALLS, WORKED),
        numbering=numbering,
        explorer=slider,
        no_explorer=no_slider,
        version=__version__,
    )
