"""Where a figure is drawn, and the few things that all figures share.

Figures follow the user's Matplotlib style and font size, and change no setting. A one-panel figure
takes `ax=` or `figsize=`, and starts with `one_panel`. Any other takes `figure=` or `figsize=`, and
starts with `panels`. Either returns what it got from those, and `styled` finishes it.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure, SubFigure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, NullFormatter
from rich.cells import cell_len

from bayesnb._util.arrays import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "mle": "#d55e00",
    "map": "#cc79a7",
    "mean": "#0072b2",
    "predictive": "#009e73",
    "prior": "#e69f00",
    "likelihood": "#777777",
    "posterior": "#56b4e9",
}
DASHES = {"mle": "-", "map": "--", "mean": "-.", "predictive": "-"}
CLASS_COLOURS = ["#7c2695", "#36acc6", "#a77e4f", "#f66d7f", "#228306", "#444444"]
WIDTH = 8  # inches, at a font size of 10

type Size = tuple[float, float] | None
type AnyFigure = Figure | SubFigure
type Canvas = AnyFigure | Axes  # all that a plot may draw on

_CJK = re.compile("cjk|sourcehan|wqy|simhei|msyh|pingfang|hiragino|heiti|arial.?unicode", re.I)


def panels(
    figure: AnyFigure | None, figsize: Size, height: float, width: float = WIDTH
) -> AnyFigure:
    """The user's figure or subfigure, or else a new one, which by default grows with the font."""
    if figure is None:
        if figsize is None:
            scale = plt.rcParams["font.size"] / 10
            figsize = (width * scale, height * scale)
        return plt.figure(figsize=figsize, layout="constrained")
    if not isinstance(figure, Figure | SubFigure):
        raise TypeError(f"figure must be a Figure or a SubFigure, not a {type(figure).__name__}.")
    if figsize is not None:
        raise ValueError("figsize is for a new figure. Give figure or figsize, not both.")
    return figure


def one_panel(ax: Axes | None, figsize: Size, height: float) -> tuple[Canvas, Axes]:
    """A new figure and its axes. If the user gave axes, they are the canvas as well."""
    if ax is None:
        figure = panels(None, figsize, height)
        return figure, figure.add_subplot()
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, not a {type(ax).__name__}.")
    if figsize is not None:
        raise ValueError("figsize is for a new figure. Give ax or figsize, not both.")
    return ax, ax


@cache
def _cjk_font() -> list[str]:
    """A font for Chinese, if there is one. Matplotlib's own list misses fonts installed since."""
    regular_first = sorted(font_manager.findSystemFonts(), key=lambda path: ("Bold" in path, path))
    for path in regular_first:
        if _CJK.search(path):
            with suppress(Exception):  # as Matplotlib does: a bad font can fail in many ways
                font_manager.fontManager.addfont(path)
                return [font_manager.get_font(path).family_name]
    return []


def _texts(canvas: object) -> set[tuple[Text, str]]:
    """Every piece of text on a canvas, with its present words."""
    if not isinstance(canvas, Axes | Figure | SubFigure):
        return set()
    return {(text, text.get_text()) for text in canvas.findobj(Text)}


def _legend_of(ax: object) -> Legend | None:
    return ax.get_legend() if isinstance(ax, Axes) else None


def _make_plain(text: Text) -> None:
    """Show a label as it was written: a $ is a dollar, and Chinese has a font."""
    words = text.get_text()
    is_number = "\\mathdefault" in words  # that is how Matplotlib writes a tick's number
    if not words or is_number:
        return
    text.set(usetex=False, fontfamily=[*text.get_fontfamily(), *_cjk_font()])
    if "$" in words:
        text.set_parse_math(False)


def styled[**P](draw: Callable[P, Canvas]) -> Callable[P, Figure]:
    """Make a plot return the whole figure, with the text that it added made plain."""

    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        users_texts = _texts(kwargs.get("ax")) | _texts(kwargs.get("figure"))
        users_legend = _legend_of(kwargs.get("ax"))
        canvas = draw(*args, **kwargs)
        for text, _ in _texts(canvas) - users_texts:
            _make_plain(text)
        figure = cast(Figure, canvas.get_figure(root=True))
        if isinstance(canvas, Axes):
            box = canvas.get_legend()
            if box is not None and box is not users_legend:
                _make_room_for_legend(canvas, box)
        elif figure.get_layout_engine() is None:
            figure.set_layout_engine("constrained")  # which makes room for the legend
        return figure

    return wrapper


def ink(strength: float = 1) -> tuple[float, float, float, float]:
    """The style's colour for text, which shows on its background."""
    return to_rgba(plt.rcParams["text.color"], strength)


def legend(canvas: Canvas, *axes: Any, columns: int = 4) -> None:
    """One legend that covers nothing: below the panels, or across the top of a user's own axes."""
    entries = {}
    # Matplotlib hides labels that start with _, so users' labels come through the gid.
    for ax in axes:
        for artist in ax.get_children():
            if artist.get_gid():
                entries[artist.get_gid()] = artist
    for ax in axes:
        for artist, name in zip(*ax.get_legend_handles_labels(), strict=True):
            entries[name] = artist
    names = list(entries)
    if isinstance(canvas, Axes):
        columns = min(columns, _columns_that_fit(canvas, names, "small"))
        canvas.legend(entries.values(), names, loc="upper center", ncols=columns, fontsize="small")
    else:
        columns = min(columns, _columns_that_fit(canvas, names, plt.rcParams["legend.fontsize"]))
        canvas.legend(entries.values(), names, loc="outside lower center", ncols=columns)


def _columns_that_fit(canvas: Canvas, names: list[str], font_size: str | float) -> int:
    """How many of the longest names fit side by side."""
    points = font_manager.FontProperties(size=font_size).get_size_in_points()
    inches = canvas.bbox.width / cast(Figure, canvas.get_figure(root=True)).dpi
    room = 125 * inches / points  # in letters, each a little over half as wide as it is tall
    mark_and_gaps = 7  # in letters
    widths = sorted((cell_len(name) + mark_and_gaps for name in names), reverse=True)
    return max(int(np.sum(np.cumsum(widths) <= room)), 1)


def _make_room_for_legend(ax: Axes, box: Legend) -> None:
    """Extend the y axis upwards, so that all that was in view lies below the plot's legend."""
    # A margin is added, since the layout may yet shrink the axes.
    fraction = min(1.15 * box.get_window_extent().height / ax.bbox.height + 0.03, 0.6)
    scale = ax.yaxis.get_transform()  # the axis may be logarithmic
    bottom, top = scale.transform(np.array(ax.get_ylim()))
    raised = bottom + (top - bottom) / (1 - fraction)
    ax.set_ylim(*scale.inverted().transform(np.array([bottom, raised])))


def remark(ax: Axes, words: str) -> None:
    """A line in the legend, with no mark beside it."""
    ax.plot([], [], " ", label=words)


def log_x(ax: Any) -> None:
    """A logarithmic x axis, with ticks written as 0.01 and 100."""
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())


def shown_classes(model: Any) -> tuple[Array, str]:
    """The places of the classes to draw, and a line for the title if those are not all."""
    most = len(CLASS_COLOURS)
    total = len(model.classes_)
    largest_first = np.argsort(-model.class_count_, kind="stable")
    places = np.sort(largest_first[:most])
    if total <= most:
        return places, ""
    return places, f"\nThe {most} largest of {total:,} classes"
