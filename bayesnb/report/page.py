"""A fit's findings, as one HTML file that needs no network."""

import base64
import io
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from bayesnb import __version__, plots
from bayesnb.report.findings import Findings, Shown

MOST_CELL_CHARACTERS = 300
TEMPLATES = Environment(loader=PackageLoader("bayesnb.report"), autoescape=True, trim_blocks=True)


def _picture(drawn: Figure) -> str:
    buffer = io.BytesIO()
    drawn.savefig(buffer, format="png", dpi=130)
    plt.close(drawn)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _attempt(make: Callable[[], Any]) -> dict[str, Any]:
    """Some figures do not exist for some models. The report says why, and goes on."""
    try:
        made = make()
    except ValueError as error:
        return {"absent": str(error)}
    return {"picture": _picture(made)} if isinstance(made, Figure) else {"html": made.html}


def _working(findings: Findings, rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row's arithmetic, for its three likeliest classes."""
    shown = []
    for name in rows.index:
        working = findings.model.explain(rows.loc[[name]], "predictive")
        likeliest = sorted(1 + (-working.probability).argsort(kind="stable")[:3])
        header, *body = ([row[j] for j in (0, *likeliest)] for row in working.grid())
        table = pd.DataFrame(body, columns=header)
        shown.append({"name": name, "table": Shown(table, 1, " ".join(working.notes()))})
    return shown


def _pairs(findings: Findings) -> Shown:
    rows = [
        [str(pair.first), str(pair.second), f"{pair.strength:.2f}", "yes" if pair.flagged else "no"]
        for pair in findings.diagnosis.pairs[:8].itertuples()
    ]
    return Shown(pd.DataFrame(rows, columns=["Column", "Column", "Dependence", "Strong"]), 2)


def render(findings: Findings) -> str:
    model, X, y = findings.model, findings.X, findings.y
    shares = model.class_count_ * model.fit_.emphasis()
    uncertain = findings.least_certain(8)
    scores = findings.scores.loc["predictive"]
    return TEMPLATES.get_template("report.html").render(
        findings=findings,
        accuracy=f"{scores.accuracy:.1%}",
        baseline=f"{shares.max() / shares.sum():.1%}",
        priors=findings.priors(2500),
        estimates=findings.estimates,
        smoothing=findings.smoothing,
        comparison=findings.comparison(),
        predictions=findings.predictions(uncertain),
        working=_working(findings, uncertain[:3]),
        pairs=_pairs(findings),
        forest=_attempt(lambda: plots.forest(model)),
        density=_attempt(lambda: plots.prior_posterior(model)),
        intervals=_attempt(lambda: plots.predictions(model, uncertain)),
        evidence=_attempt(lambda: plots.evidence(model, uncertain[:1], "predictive")),
        explorer=_attempt(lambda: plots.explorer(model, uncertain[:1])),
        reliability=_attempt(
            lambda: plots.reliability(findings.checked, X, y, method=findings.method)
        ),
        longest=MOST_CELL_CHARACTERS,
        version=__version__,
    )
