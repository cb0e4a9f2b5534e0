"""The λ explorer. The library works out every frame here, and the page only shows them."""

import os
from collections.abc import Hashable, Iterable
from colorsys import hls_to_rgb
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.colors import to_hex

from bayesnb._data import Rows, Table
from bayesnb._util.arrays import Array, softmax
from bayesnb._util.atomic import replacing
from bayesnb._util.errors import UndefinedError, printable
from bayesnb._util.wording import chance, counted
from bayesnb.distributions.dirichlet import numerator
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import Classifier
from bayesnb.inspection.explanation import factor_name
from bayesnb.model.intervals import summarise
from bayesnb.model.naive import NaiveModel
from bayesnb.plots.choosing import Scalar
from bayesnb.plots.sweep import sweep

CURVE_POINTS = 160
MOST_CLASSES, MOST_VALUES = 6, 8
# A page may be light or dark, so all these colours are of middling brightness.
COLOURS = {"mle": "#d55e00", "map": "#cc79a7", "mean": "#2b8fd6"}
COLOURS |= {"prior": "#e69f00", "posterior": "#56b4e9"}
CLASS_COLOURS = ["#9d5bd2", "#1fa0b8", "#b5833c", "#e8596f", "#4a9e3a", "#5b7fe8"]
LUMINANCE = 0.22  # which has a contrast of over 3 with both white and near black
TEMPLATES = Environment(loader=PackageLoader("bayesnb.plots"), autoescape=True, trim_blocks=True)


def class_colour(k: int) -> str:
    """Class k's colour on any page. Past the list, the golden angle keeps the hues apart."""
    if k < len(CLASS_COLOURS):
        return CLASS_COLOURS[k]
    hue = k * 137.508 % 360 / 360
    shades = np.array([hls_to_rgb(hue, light, 0.6) for light in np.linspace(0.2, 0.8, 121)])
    luminance = ((shades + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    return to_hex(tuple(shades[np.abs(luminance - LUMINANCE).argmin()]))


@dataclass(frozen=True, repr=False)
class Explorer:
    """A self-contained HTML fragment. It shows itself in a notebook, and `save` writes a page."""

    html: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return "<The λ explorer: show it in a notebook, or call .save('explorer.html')>"

    def save(self, path: str | os.PathLike[str]) -> None:
        page = TEMPLATES.get_template("explorer_page.html").render(explorer=self.html)
        with replacing(path) as draft:
            draft.write_text(page, encoding="utf-8")


def _formulas(own: Scalar, lam: float) -> dict[str, str]:
    posterior = own.belief()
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


def _curve(own: Scalar, edges: Array, prior: bool) -> list[float | None]:
    """The mean density between each pair of edges, so that no spike can slip between points."""
    return _finite((np.diff(own.marginal(prior).cdf(edges)) / np.diff(edges)).round(3))


def _prediction(fit: NaiveModel, row: Table, ci_prob: float) -> Array:
    """(3, K): the probabilities and their intervals. With λ = 0, a count of 0 leaves none."""
    try:
        return summarise(fit, row, ci_prob)[0]
    except UndefinedError:
        if fit.settings.alpha:
            raise
        return np.repeat(softmax(fit.log_scores(row, "predictive")), 3, axis=0)


def _title(own: Scalar) -> str:
    feature, level = own.parameter.features[own.j], own.parameter.levels[own.j]
    label, value = own.fit.classes[own.k], "" if level is None else f" = {level}"
    return printable(f"P({label})" if feature is None else f"P({feature}{value} | {label})")


def _values(naive: BayesianNB, row: Table) -> str:
    explained = naive.explain(row.data, "predictive")
    used = [each for each in explained.factors[1:] if each.value is not None and not each.skipped]
    telling = replace(explained, factors=[explained.factors[0], *used]).telling(MOST_VALUES)
    names = ", ".join(printable(factor_name(each)) for each in telling[1 : MOST_VALUES + 1])
    if len(used) > MOST_VALUES:
        return f"The {MOST_VALUES} most telling of the row's {len(used):,} values: {names}."
    return (
        f"The row has {counted(len(used), 'value')} that the model uses{': ' * bool(used)}{names}."
    )


def explorer(
    model: Classifier,
    x: Rows,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    ci_prob: float = 0.95,
) -> Explorer:
    """A slider for λ, which moves one probability's prior, posterior and three estimates, and the
    prediction for the row x. By default it is the probability through which λ changes that
    prediction most. For a `SemiNaiveNB`, it shows the naive model inside."""
    row, grid, current, scalars = sweep(model, x, feature, level, label, from_zero=True)
    naive = model.naive_estimator()
    order = np.argsort(-naive.predict_log_proba(row.data, "predictive")[0], kind="stable")
    classes = np.sort(order[:MOST_CLASSES])
    # The axis holds still, so it must suit every λ.
    ends = np.nan_to_num([own.marginal().ppf([0.001, 0.999]) for own in scalars[1:]], nan=1)
    low, high = ends.min(), ends.max()
    margin = 0.1 * (high - low) or 1
    low, high = (0, 1) if margin > 0.03 else (max(low - margin, 0), min(high + margin, 1))
    edges = np.linspace(low, high, CURVE_POINTS + 1)
    frames: list[dict[str, Any]] = []
    for lam, own in zip(grid, scalars, strict=True):
        result = _prediction(own.fit, row.quiet(), ci_prob)[:, classes]
        formulas = _formulas(own, lam)
        frames.append(
            {
                "lam": float(lam),
                "prior": _curve(own, edges, prior=True),
                "posterior": _curve(own, edges, prior=False),
                "formulas": formulas,
                "estimates": {e: _finite([own.point(e)])[0] for e in formulas},
                "classes": [_finite(each) for each in result.T],
                "texts": [list(map(chance, each)) for each in result.T],
            }
        )
    html = TEMPLATES.get_template("explorer.html").render(
        data={"frames": frames, "low": low, "high": high},
        start=int(np.searchsorted(grid, current)),
        parameter=_title(own),
        ticks=[f"{tick:.3g}" for tick in np.linspace(low, high, 5)],
        values=_values(naive, row),
        classes=[(printable(model.classes_[k]), class_colour(k)) for k in classes],
        every_class=len(model.classes_),
        colours=COLOURS,
        percent=f"{ci_prob:.0%}",
        draws=f"{own.fit.n_draws:,}",
    )
    return Explorer(html)
