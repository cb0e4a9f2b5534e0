"""Everything that λ moves, against λ."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes

from bayesnb._data import Rows
from bayesnb._util.arrays import Array, equal_tails
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import require_naive
from bayesnb.inspection.explanation import TITLES
from bayesnb.model.intervals import summarise
from bayesnb.plots.style import (
    COLOURS,
    DASHES,
    Canvas,
    Sheet,
    Size,
    ink,
    legend,
    log_x,
    panels,
    short,
    styled,
)
from bayesnb.plots.sweep import sweep


@styled
def smoothing_path(
    model: BayesianNB,
    x: Rows,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    ci_prob: float = 0.95,
    *,
    figure: Sheet | None = None,
    figsize: Size = None,
) -> Canvas:
    """Against λ: a probability's three estimates, the prediction for x, and the evidence."""
    require_naive(model, "The smoothing path")
    row, grid, current, scalars = sweep(model, x, feature, level, label)
    own = scalars[0]
    figure = panels(figure, figsize, 7.5)
    first, second, third = figure.subplots(3, sharex=True)
    band = {"alpha": 0.2, "lw": 0, "label": f"{ci_prob:.0%} credible band"}

    results = [summarise(each.fit, row, ci_prob)[0] for each in scalars]
    probability, lower, upper = np.array(results)[:, :, own.k].T
    second.fill_between(grid, lower, upper, color=COLOURS["posterior"], **band)
    second.plot(grid, probability, color=COLOURS["predictive"], lw=2, label=TITLES["predictive"])
    second.set(title=f"P({short(model.classes_[own.k])} | the row)", ylim=(-0.03, 1.03))

    ends = np.array([each.marginal().ppf(equal_tails(ci_prob)) for each in scalars])
    first.fill_between(grid, *ends.T, color=COLOURS["posterior"], **band)
    for estimate in ("mle", "map", "mean"):
        points = [each.point(estimate) for each in scalars]
        name = TITLES[estimate] + " undefined" * bool(np.isnan(points).all())
        first.plot(grid, points, DASHES[estimate], color=COLOURS[estimate], lw=2, label=name)
    first.set_title(own.title)

    # A block that ignores λ adds a constant, and may have no evidence of its own.
    evidence = [each.fit.priors("The evidence").log_evidence(proper_only=True) for each in scalars]
    _draw_evidence(third, grid, np.array(evidence))
    for ax in (first, second, third):
        ax.axvline(current, color=ink(0.4), ls=":", label=f"the model's λ, {current:.3g}")
        log_x(ax)
    legend(figure, first, second, columns=3)
    return figure


def _draw_evidence(ax: Axes, grid: Array, evidence: Array) -> None:
    """The log evidence less its highest value, which is a peak only if both ends are lower."""
    rounding = 1e-7 + 1e-14 * np.abs(evidence).max()
    relative = evidence - evidence.max()
    level_with_best = relative > -rounding
    if level_with_best.all():
        relative, title = (
            np.zeros(len(grid)),
            "Log evidence has no peak: it is the same for every λ",
        )
    elif level_with_best[0] or level_with_best[-1]:
        edge = grid[-1] if level_with_best[-1] else grid[0]
        title = f"Log evidence has no peak in this range: it is highest at the edge, λ = {edge:.3g}"
    else:
        best = grid[relative.argmax()]
        title = f"Log evidence, relative to its peak near λ = {best:.3g}"
        ax.plot(best, 0, "o", color=ink(0.75))
    ax.plot(grid, relative, color=ink(0.75), lw=2)
    ax.set(title=title, xlabel="λ")
