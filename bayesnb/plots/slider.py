"""The λ explorer. The library works out every frame here, and the page only shows them."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from jinja2 import Environment, PackageLoader

from bayesnb._util.atomic import replacing
from bayesnb._util.errors import printable
from bayesnb.data import Rows
from bayesnb.distributions.dirichlet import Dirichlet, numerator
from bayesnb.estimators import BayesianNB
from bayesnb.plots.choosing import Scalar
from bayesnb.plots.style import CLASS_COLOURS, COLOURS
from bayesnb.plots.sweep import sweep
from bayesnb.results.explanation import factor_name
from bayesnb.results.intervals import summarise

CURVE_POINTS = 160
TEMPLATES = Environment(loader=PackageLoader("bayesnb.plots"), autoescape=True, trim_blocks=True)


@dataclass(frozen=True, repr=False)
class Explorer:
    """A self-contained HTML fragment. It shows itself in a notebook, and `save` writes a page."""

    html: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return "<The λ explorer: show it in a notebook, or call .save('explorer.html')>"

    def save(self, path: str | os.PathLike[str]) -> None:
        head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>λ is a prior</title>'
        viewport = '<meta name="viewport" content="width=device-width, initial-scale=1">'
        with replacing(path) as draft:
            draft.write_text(f"{head}{viewport}{self.html}</html>", encoding="utf-8")


def _formulas(own: Scalar, lam: float) -> dict[str, str]:
    posterior = cast(Dirichlet, own.part.block.posterior)
    n, total, size = (
        own.of(own.parameter.count),
        own.of(own.parameter.n),
        int(own.of(posterior.total(1.0))),
    )
    tops = numerator(posterior.counts, lam, "map")
    top, bottom = own.of(tops), own.of(posterior.total(tops))
    mode = f"({n:.10g} + {lam:.4g} − 1) / ({total:.10g} + {size}×{lam:.4g} − {size})"
    if top != n + (lam - 1) or not np.isclose(bottom, total + size * (lam - 1)):
        mode = f"{top:.6g} / {bottom:.6g}, with negative terms raised to 0"
    return {
        "mle": f"{n:.10g} / {total:.10g}",
        "map": mode,
        "mean": f"({n:.10g} + {lam:.4g}) / ({total:.10g} + {size}×{lam:.4g})",
    }


def _finite(values: Iterable[float]) -> list[float | None]:
    """JSON has no NaN."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]


def explorer(
    model: BayesianNB,
    x: Rows,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    ci_prob: float = 0.95,
) -> Explorer:
    """A slider for λ, which moves one probability's prior, posterior and three estimates, and the
    prediction for the row x. By default the probability is the rarest that x uses."""
    row, grid, current, scalars = sweep(model, x, feature, level, label)
    classes = np.sort(
        np.argsort(-model.predict_proba(row.data, "predictive")[0])[: len(CLASS_COLOURS)]
    )
    # The axes hold still, so they must suit every λ.
    ends = np.nan_to_num([own.marginal().ppf([0.001, 0.999]) for own in scalars], nan=1)
    low, high = ends.min(), ends.max()
    low, high = (
        (0, 1)
        if not 0 < high - low < 0.3
        else (max(1.1 * low - 0.1 * high, 0), min(1.1 * high - 0.1 * low, 1))
    )
    points = low + (high - low) * (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS
    frames: list[dict[str, Any]] = []
    for lam, own in zip(grid, scalars, strict=True):
        result = summarise(own.fit, row, ci_prob)[0][:, classes]
        formulas = _formulas(own, lam)
        frames.append(
            {
                "lam": float(lam),
                "prior": _finite(own.marginal(prior=True).pdf(points).round(3)),
                "posterior": _finite(own.marginal().pdf(points).round(3)),
                "formulas": formulas,
                "estimates": {e: _finite([own.point(e)])[0] for e in formulas},
                "classes": [_finite(each) for each in result.T],
            }
        )
    peak = max(value or 0 for frame in frames for value in frame["posterior"][8:-8])
    factors = [
        f for f in model.explain(row.data, "predictive").telling(8)[1:] if f.value is not None
    ]
    html = TEMPLATES.get_template("explorer.html").render(
        data={"frames": frames, "low": low, "high": high, "top": 1.08 * peak or 1},
        start=int(np.searchsorted(grid, current)),
        parameter=own.title,
        ticks=[f"{tick:.3g}" for tick in np.linspace(low, high, 5)],
        row=", ".join(printable(factor_name(factor)) for factor in factors) or "(all blank)",
        classes=list(zip(map(printable, model.classes_[classes]), CLASS_COLOURS, strict=False)),
        colours=COLOURS,
        percent=f"{ci_prob:.0%}",
        draws=f"{own.fit.size:,}",
    )
    return Explorer(html)
