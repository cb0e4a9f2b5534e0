"""What the figures with a panel for each class have in common."""

from collections.abc import Hashable
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesnb._data.target import class_places
from bayesnb._util.arrays import Array
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.explorer.choosing import Scalar
from bayesnb.inspection.explanation import TITLES
from bayesnb.model.base import Stream
from bayesnb.plots.style import (
    COLOURS,
    AnyFigure,
    Canvas,
    Size,
    one_panel,
    panels,
    remark,
    shown_classes,
)

MARKERS = {"mle": ("X", 12), "map": ("D", 6), "mean": ("o", 7)}  # shape and size
REGIONS = np.array([0.95, 0.8, 0.5])  # the probability inside each shade
MAX_DOTS = 1000  # more would hide one another


def class_panels(
    model: BayesianNB,
    label: Hashable,
    title: str,
    ax: Axes | None,
    figure: AnyFigure | None,
    figsize: Size,
    share_axes: bool = False,
) -> tuple[Canvas, dict[int, Axes]]:
    """The canvas, and the panel of each class shown, by the class's place."""
    if label is None:
        places, subtitle = shown_classes(model)
    else:
        places = class_places(np.array([label], dtype=object), model.classes_)
        subtitle = ""
    if ax is not None:
        if len(places) > 1 or figure is not None:
            raise ValueError("ax holds one class: name it with label=, or pass figure= instead.")
        canvas, _ = one_panel(ax, figsize, 0)
        axes = [ax]
    else:
        n_rows = ceil(len(places) / 3)
        n_columns = ceil(len(places) / n_rows)
        canvas = panels(figure, figsize, 2.8 * n_rows + 1)
        grid = canvas.subplots(
            n_rows, n_columns, squeeze=False, sharex=share_axes, sharey=share_axes
        )
        axes = list(grid.flat)
        canvas.suptitle(title + subtitle)
    for spare in axes[len(places) :]:
        spare.remove()
    by_class = dict(zip(places, axes, strict=False))
    for k, panel in by_class.items():
        panel.set_title(short(model.classes_[k], 22))
    return canvas, by_class


def mark_point(
    ax: Axes, scalar: Scalar, estimate: str, point: Any, name: str | None = None
) -> None:
    """Mark an estimate at its (x, y), or say in the legend why there is none."""
    name = name or TITLES[estimate]
    if not np.isfinite(point).all():
        remark(ax, f"{name} {scalar.why_missing(estimate)} for {ax.get_title()}")
        return
    marker, size = MARKERS[estimate]
    x, y = point
    ax.plot(x, y, marker, label=name, clip_on=False, color=COLOURS[estimate], mec="white", ms=size)


def shades(colour: str) -> list[tuple[str, float]]:
    """A colour and an opacity for each of `REGIONS`."""
    return [(colour, opacity) for opacity in (0.25, 0.5, 0.9)]


def draw_dots(ax: Axes, x: Array, y: Array, colour: str) -> None:
    step = ceil(len(x) / MAX_DOTS)
    ax.plot(x[::step], y[::step], ".", color=colour, ms=3, alpha=0.5, label="draws")


def block_draws(scalar: Scalar, places: Array) -> dict[str, Array]:
    """(S, K, places): the posterior draws of each parameter in the scalar's block."""
    keep = dict.fromkeys(scalar.block.names, places)
    rng = scalar.fit.rng(Stream.POSTERIOR)
    return scalar.posterior.draws(rng, np.arange(scalar.fit.n_draws), keep)
