"""Everything that λ moves, against λ."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes

from bayesnb._data import Rows
from bayesnb._util.arrays import Array, equal_tails
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import require_naive
from bayesnb.explorer.sweep import Sweep, sweep
from bayesnb.inspection.explanation import TITLES
from bayesnb.model.intervals import summarise
from bayesnb.plots.style import (
    COLOURS,
    DASHES,
    AnyFigure,
    Canvas,
    Size,
    ink,
    legend,
    log_x,
    panels,
    styled,
)


@styled
def smoothing_path(
    model: BayesianNB,
    x: Rows,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    ci_prob: float = 0.95,
    *,
    figure: AnyFigure | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw against λ: a probability's three estimates, a prediction, and the marginal likelihood.

    By default the probability is the one through which λ changes the prediction most. The curves
    use the closed form at about 25 values of λ, with fewer draws for a wide model.

    Parameters
    ----------
    model : BayesianNB
        A fitted model.
    x : dict, Series, list or table of one row
        The row to predict.
    feature : column name, optional
        The column of the probability to follow.
    level : optional
        Its level or word.
    label : optional
        Its class.
    ci_prob : float, default 0.95
        The probability that each credible interval holds.
    figure : matplotlib.figure.Figure or SubFigure, optional
        A figure of your own to draw in.
    figsize : (float, float), optional
        The width and height of a new figure, in inches.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from bayesnb import BayesianNB, datasets, plots
    >>> X, y = datasets.watermelon()
    >>> model = BayesianNB(draws=100).fit(X, y)
    >>> figure = plots.smoothing_path(model, X.iloc[0], "sound", "crisp", "yes")
    >>> figure.axes[0].get_title()
    'P(sound = crisp | yes)'
    """
    require_naive(model, "The smoothing path")
    path = sweep(model, x, feature, level, label)
    figure = panels(figure, figsize, 7.5)
    top, middle, bottom = figure.subplots(3, sharex=True)
    _draw_prediction(middle, path, ci_prob)
    _draw_estimates(top, path, ci_prob)
    _draw_marginal_likelihood(bottom, path)
    for ax in (top, middle, bottom):
        ax.axvline(path.current, color=ink(0.4), ls=":", label=f"the model's λ, {path.current:.3g}")
        log_x(ax)
    legend(figure, top, middle, columns=3)
    return figure


def _draw_band(ax: Axes, grid: Array, lower: Array, upper: Array, ci_prob: float) -> None:
    name = f"{ci_prob:.0%} credible band"
    ax.fill_between(grid, lower, upper, color=COLOURS["posterior"], alpha=0.2, lw=0, label=name)


def _draw_prediction(ax: Axes, path: Sweep, ci_prob: float) -> None:
    k = path.scalars[0].k
    results = [summarise(scalar.fit, path.row, ci_prob)[0] for scalar in path.scalars]
    probability, lower, upper = np.array(results)[:, :, k].T
    _draw_band(ax, path.grid, lower, upper, ci_prob)
    ax.plot(path.grid, probability, color=COLOURS["predictive"], lw=2, label=TITLES["predictive"])
    label = short(path.scalars[0].fit.classes[k])
    ax.set(title=f"P({label} | the row)", ylim=(-0.03, 1.03))


def _draw_estimates(ax: Axes, path: Sweep, ci_prob: float) -> None:
    ends = [scalar.marginal().ppf(equal_tails(ci_prob)) for scalar in path.scalars]
    lower, upper = np.array(ends).T
    _draw_band(ax, path.grid, lower, upper, ci_prob)
    for estimate in ("mle", "map", "mean"):
        points = [scalar.point(estimate) for scalar in path.scalars]
        name = TITLES[estimate]
        if np.isnan(points).all():
            name += " undefined"
        ax.plot(path.grid, points, DASHES[estimate], color=COLOURS[estimate], lw=2, label=name)
    ax.set_title(path.scalars[0].title)


def _draw_marginal_likelihood(ax: Axes, path: Sweep) -> None:
    """The log marginal likelihood less its maximum, which is a peak only if both ends are lower."""
    grid = path.grid
    priors = [scalar.fit.priors("The marginal likelihood") for scalar in path.scalars]
    # A block that ignores λ adds a constant, and may have no marginal likelihood of its own.
    evidence = np.array([prior.log_evidence(proper_only=True) for prior in priors])
    rounding = 1e-7 + 1e-14 * np.abs(evidence).max()
    relative = evidence - evidence.max()
    is_highest = relative > -rounding
    if is_highest.all():
        relative = np.zeros(len(grid))
        title = "Log marginal likelihood has no peak: it is the same for every λ"
    elif is_highest[0] or is_highest[-1]:
        edge = grid[-1] if is_highest[-1] else grid[0]
        title = f"Log marginal likelihood has no peak: highest at the edge, λ = {edge:.3g}"
    else:
        best = grid[relative.argmax()]
        title = f"Log marginal likelihood, relative to its peak near λ = {best:.3g}"
        ax.plot(best, 0, "o", color=ink(0.75))
    ax.plot(grid, relative, color=ink(0.75), lw=2)
    ax.set(title=title, xlabel="λ")
