"""A fit's findings, in a terminal."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bayesnb._util.errors import printable
from bayesnb.report.findings import Findings, Shown


def _text(value: str, style: str = "") -> Text:
    """Never markup, and never a control sequence."""
    return Text(printable(value), style)


def describe(findings: Findings) -> None:
    console = Console(width=None if sys.stdout.isatty() else 120, highlight=False)

    def section(title: str, shown: Shown) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for j, name in enumerate(shown.table):
            justify = "left" if j < shown.labels else "right"
            table.add_column(_text(name), justify=justify, overflow="fold")  # type: ignore[arg-type]
        for row in shown.rows:
            table.add_row(*map(_text, row))
        console.print()
        console.print(_text(title, "bold"), table)
        if shown.caption:
            console.print(_text(shown.caption, "dim"))

    console.print(_text(findings.title, "bold"), _text(findings.headline), sep="\n")
    section("Families and priors", findings.priors(40))
    section("The MLE beside the Bayesian estimates", findings.estimates)
    section(f"Smoothing with λ = {findings.lam:.4g} is a prior", findings.smoothing)
    section("Predictions", findings.predictions(findings.example_rows()))
    for example in findings.examples[:1]:
        console.print(Text(f"\n{findings.model.explain(example)}"), soft_wrap=True)
    section("The four estimates compared", findings.comparison())
    console.print(Text("\nThe naive assumption", "bold"))
    for sentence in findings.diagnosis.sentences():
        console.print(_text(sentence))
