"""The decision map: the likeliest class over the plane of two columns."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from bayesnb._data import Labels, Rows
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, nearest, show
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.model.base import Model, fit_of
from bayesnb.plots.style import (
    CLASS_COLOURS,
    Canvas,
    Size,
    legend,
    one_panel,
    shown_classes,
    styled,
)

STEPS = 70  # of the grid, along each axis
MAX_DOTS = 500  # in each class
MAX_OUTLINED_CLASSES = 30  # each outline is a separate, slow contour


@styled
def decision_map(
    model: BayesianNB,
    X: Rows,
    y: Labels | None = None,
    features: Sequence[Hashable] | None = None,
    ci_prob: float = 0.95,
    *,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw the likeliest class over two numeric columns, hatched where the model is uncertain.

    It is uncertain where no class's credible interval lies wholly above ½. The other columns are
    left missing.

    Parameters
    ----------
    model : BayesianNB or SemiNaiveNB
        A fitted model.
    X : table
        Rows, which give the range of the axes, and are drawn as dots.
    y : labels, optional
        The dots' classes. The default is the likeliest class of each row.
    features : pair of column names, optional
        The default is the two most informative measurements.
    ci_prob : float, default 0.95
        The probability that each credible interval holds.
    ax : matplotlib.axes.Axes, optional
        Axes of your own to draw in.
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
    >>> figure = plots.decision_map(model, X, y, ["density", "sugar"])
    >>> figure.axes[0].get_ylabel()
    'sugar'
    """
    fit = fit_of(model)
    table = fit.read(X)
    across, up = _two_measurements(fit, features)
    values = table.numbers(table.columns.get_indexer([across, up]))  # (n, 2)
    grid_x, grid_y = np.meshgrid(_axis(values[:, 0]), _axis(values[:, 1]))
    rows = pd.DataFrame({across: grid_x.ravel(), up: grid_y.ravel()})
    result = model.predict_interval(rows.reindex(columns=table.columns), ci_prob)
    proba = result["probability"].to_numpy().reshape(STEPS, STEPS, -1)
    lower = result["lower"].to_numpy().reshape(STEPS, STEPS, -1)

    classes, subtitle = shown_classes(model)
    palette = np.full((len(model.classes_), 3), 0.75)  # grey, for the classes not shown
    palette[classes] = [to_rgb(colour) for colour in CLASS_COLOURS[: len(classes)]]
    canvas, ax = one_panel(ax, figsize, 6)
    pale_mixture = (0.65 + 0.35 * proba @ palette).clip(0, 1)
    ax.pcolormesh(grid_x, grid_y, pale_mixture, shading="gouraud", rasterized=True)
    _hatch_uncertain(ax, grid_x, grid_y, lower, ci_prob)
    _draw_boundaries(ax, grid_x, grid_y, proba)

    labels = model.classes_[model.predict_proba(X).argmax(axis=1)] if y is None else np.asarray(y)
    for k in classes:
        dots = values[labels == model.classes_[k]][:MAX_DOTS]
        name = short(model.classes_[k])
        ax.plot(*dots.T, "o", gid=name, color=palette[k], mec="white", mew=0.5, ms=6)
    ax.set(xlabel=short(across, 50), ylabel=short(up, 50))
    ax.set_title(f"The likeliest class, from these two columns alone{subtitle}")
    legend(canvas, ax)
    return canvas


def _two_measurements(fit: Model, features: Sequence[Hashable] | None) -> Sequence[Hashable]:
    """The user's two columns, checked; or else the most informative two."""
    measurements = [
        column.name for column in fit.columns if column.kind == "number" and column.scale != "count"
    ]
    if features is None:
        best_first = fit.information()["feature"]
        features = [name for name in best_first if name in measurements][:2]
    if len(features) != 2 or features[0] == features[1]:
        raise ValueError(f"A decision map needs two numeric columns, not [{listing(features)}].")
    for name in features:
        if name not in measurements:
            hint = nearest(name, measurements)
            raise ValueError(f"{show(name)} is not a Gaussian column. {hint}")
    return features


def _axis(values: Array) -> Array:
    """Points over the values' range and a margin. Positive values stay so, for `LogNormal`."""
    low = np.nanmin(values)
    high = np.nanmax(values)
    margin = 0.15 * (high - low if high > low else 1)
    start = low - margin
    if low > 0:
        start = max(start, low / 2)
    return np.linspace(start, high + margin, STEPS)


def _hatch_uncertain(ax: Axes, x: Array, y: Array, lower: Array, ci_prob: float) -> None:
    hatching = ax.contourf(x, y, lower.max(axis=2), [-1, 0.5], colors="none", hatches=["///"])
    hatching.set_edgecolor("0.55")
    name = f"uncertain: no class's {ci_prob:.0%} interval is above ½"
    ax.fill([], [], fill=False, hatch="///", ec="0.55", label=name)  # only for the legend


def _draw_boundaries(ax: Axes, x: Array, y: Array, proba: Array) -> None:
    """Outline each class where its probability equals that of its best rival."""
    for k in range(min(proba.shape[2], MAX_OUTLINED_CLASSES)):
        best_rival = np.delete(proba, k, axis=2).max(axis=2, initial=0)
        lead = proba[..., k] - best_rival
        if lead.min() < 0 < lead.max():
            ax.contour(x, y, lead, [0], colors="0.2", linewidths=1)
