"""The Dirichlet of a column with three levels. Three probabilities are a point in a triangle."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes

from bayesnb._util.arrays import Array
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.explorer.choosing import choose
from bayesnb.families.block import Block
from bayesnb.model.naive import naive_of
from bayesnb.plots.class_panels import (
    REGIONS,
    block_draws,
    class_panels,
    draw_dots,
    mark_point,
    shades,
)
from bayesnb.plots.densities import POINTS
from bayesnb.plots.style import COLOURS, AnyFigure, Canvas, Size, ink, legend, styled

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])  # probabilities @ CORNERS is (x, y)
STEPS = 120  # of the grid, along each side


@styled
def simplex(
    model: BayesianNB,
    feature: Hashable = None,
    *,
    label: Hashable = None,
    ax: Axes | None = None,
    figure: AnyFigure | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw each class's Dirichlet posterior on a triangle, for a column with three levels.

    The nearer a point is to a corner, the likelier it makes that level. The shades hold 50%, 80%
    and 95% of the posterior. If it has no closed form, its draws are shown instead.

    Parameters
    ----------
    model : BayesianNB
        A fitted model.
    feature : column name, optional
        A column with three levels. The default is the most informative.
    label : optional
        The one class to draw. By default each has a panel, up to the six largest.
    ax : matplotlib.axes.Axes, optional
        Axes of your own, for the one class that `label` names.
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
    >>> figure = plots.simplex(model, "sound")
    >>> [ax.get_title() for ax in figure.axes]
    ['no', 'yes']
    """
    needs = "a column with three levels"
    scalar = choose(naive_of(model), feature, suits=_has_three_levels, needs=needs)
    scalar.posterior.check_proper()
    name = scalar.parameter.name
    places = np.flatnonzero([column == scalar.feature for column in scalar.parameter.features])
    posterior = scalar.belief()
    concentration = (posterior.counts + posterior.alpha)[:, places]
    title = f"The levels of {short(scalar.feature)}"
    if scalar.exact:
        title += ": 50%, 80% and 95% regions"
    canvas, by_class = class_panels(model, label, title, ax, figure, figsize)
    for k, panel in by_class.items():
        if scalar.exact:
            _draw_regions(panel, concentration[k])
        else:
            probabilities = np.exp(block_draws(scalar, places)[name][:, k])
            x, y = (probabilities @ CORNERS).T
            draw_dots(panel, x, y, COLOURS["posterior"])
        panel.fill(*CORNERS.T, fill=False, color=ink(0.7))
        for estimate in POINTS:
            probabilities = scalar.posterior.point(estimate)[name][k, places]
            mark_point(panel, scalar, estimate, probabilities @ CORNERS)
        _name_corners(panel, scalar.parameter.levels[places], len(by_class))
        panel.set(aspect=1, xlim=(-0.1, 1.1), ylim=(-0.15, 1.02))
        panel.axis("off")
    legend(canvas, *by_class.values())
    return canvas


def _has_three_levels(block: Block) -> Array | bool:
    """For each of the block's levels, whether its column has three."""
    if block.kind != "level" or not len(block.positions):
        return False
    sizes = np.array([len(column.levels) for column in block.columns()])
    return np.repeat(sizes == 3, sizes)


def _draw_regions(ax: Axes, concentration: Array) -> None:
    """Shade the highest-density regions of one Dirichlet."""
    # Every way to cut a side in three, moved off the edges, where the density may be infinite.
    first_cut, second_cut = np.triu_indices(STEPS)
    parts = np.stack([first_cut, second_cut - first_cut, STEPS - 1 - second_cut])
    probabilities = (parts + 1 / 3) / STEPS  # (3, points)
    logs = (concentration - 1) @ np.log(probabilities)
    density = np.exp(logs - logs.max())
    ascending = np.sort(density)
    mass_below = np.cumsum(ascending) / ascending.sum()
    heights = np.unique(ascending[np.searchsorted(mass_below, 1 - REGIONS)])
    edges = np.append(heights * (1 - 1e-9), 2)  # a little lower, so that a flat density is shaded
    x, y = CORNERS.T @ probabilities
    ax.tricontourf(x, y, density, edges, colors=shades(COLOURS["posterior"]))


def _name_corners(ax: Axes, levels: Array, n_panels: int) -> None:
    left, right, top = levels
    room = 30 // min(n_panels, 3)  # in letters
    ax.text(-0.1, -0.11, short(left, room), ha="left", size="small")
    ax.text(1.1, -0.11, short(right, room), ha="right", size="small")
    ax.text(0.5, 0.92, short(top, 16), ha="center", size="small")
