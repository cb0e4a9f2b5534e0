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
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, NullFormatter
from rich.cells import cell_len, set_cell_size

from bayesnb._util.arrays import Array
from bayesnb._util.errors import printable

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
type Sheet = Figure | SubFigure
type Canvas = Sheet | Axes  # all that a plot may draw on

_CJK = re.compile("cjk|sourcehan|wqy|simhei|msyh|pingfang|hiragino|heiti|arial.?unicode", re.I)


def panels(figure: Sheet | None, figsize: Size, height: float, width: float = WIDTH) -> Sheet:
    """The user's figure or subfigure, or else a new one, which by default grows with the font."""
    if figure is None:
        scale = plt.rcParams["font.size"] / 10
        size = (width * scale, height * scale) if figsize is None else figsize
        return plt.figure(figsize=size, layout="constrained")
    if not isinstance(figure, Figure | SubFigure):
        raise TypeError(f"figure must be a Figure or a SubFigure, not a {type(figure).__name__}.")
    if figsize is not None:
        raise ValueError("figsize is for a new figure. Give figure or figsize, not both.")
    return figure


def one_panel(ax: Axes | None, figsize: Size, height: float) -> tuple[Canvas, Axes]:
    """The user's axes twice over, or else a new figure and its axes."""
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
    for path in sorted(font_manager.findSystemFonts(), key=lambda p: ("Bold" in p, p)):
        if _CJK.search(path):
            with suppress(Exception):  # as Matplotlib does: a bad font can fail in many ways
                font_manager.fontManager.addfont(path)
                return [font_manager.get_font(path).family_name]
    return []


def styled[**P](draw: Callable[P, Canvas]) -> Callable[P, Figure]:
    """Return the whole figure, with the plot's own text made plain: a $ in a label is a dollar."""

    def texts(canvas: Any) -> set[tuple[Text, str]]:
        found = canvas.findobj(Text) if isinstance(canvas, Axes | Figure | SubFigure) else []
        return {(text, text.get_text()) for text in found}

    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        theirs = texts(kwargs.get("ax")) | texts(kwargs.get("figure"))
        canvas = draw(*args, **kwargs)
        for text, words in texts(canvas) - theirs:
            if words and "\\mathdefault" not in words:  # that is how Matplotlib writes a number
                text.set(usetex=False, fontfamily=[*text.get_fontfamily(), *_cjk_font()])
                text.set_parse_math(text.get_parse_math() and "$" not in words)
        figure = cast(Figure, canvas.get_figure(root=True))
        if figure.get_layout_engine() is None and not isinstance(canvas, Axes):
            figure.set_layout_engine("constrained")  # which makes room for the legend
        return figure

    return wrapper


def ink(strength: float = 1) -> tuple[float, float, float, float]:
    """The style's colour for text, which shows on its background."""
    return to_rgba(plt.rcParams["text.color"], strength)


def short(value: Any, most: int = 24) -> str:
    text = printable(value)
    return text if cell_len(text) <= most else set_cell_size(text, most - 1).rstrip() + "…"


def legend(canvas: Canvas, *axes: Any, columns: int = 4) -> None:
    """One legend below the axes, where it can cover nothing; or inside a user's own axes."""
    # Matplotlib hides labels that start with _, so users' labels come through the gid.
    drawn = [artist for ax in axes for artist in ax.get_children() if artist.get_gid()]
    drawn += [each for ax in axes for each in ax.get_legend_handles_labels()[0]]
    entries = {getattr(a, "get_gid", str)() or a.get_label(): a for a in drawn}
    if isinstance(canvas, Axes):
        canvas.legend(entries.values(), list(entries), loc="best", fontsize="small")
        return
    points = font_manager.FontProperties(size=plt.rcParams["legend.fontsize"]).get_size_in_points()
    room = 125 * canvas.bbox.width / canvas.dpi / points  # in characters
    widths = np.cumsum(sorted((cell_len(name) + 7 for name in entries), reverse=True))
    columns = min(columns, max(int(np.sum(widths <= room)), 1))
    canvas.legend(entries.values(), list(entries), loc="outside lower center", ncols=columns)


def remark(ax: Axes, words: str) -> None:
    """A line in the legend, with no mark beside it."""
    ax.plot([], [], " ", label=words)


def log_x(ax: Any) -> None:
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())


def shown_classes(model: Any) -> tuple[Array, str]:
    """The places of the classes to draw, and a remark for the title if those are not all."""
    most, total = len(CLASS_COLOURS), len(model.classes_)
    places = np.sort(np.argsort(-model.class_count_, kind="stable")[:most])
    return places, f"\nThe {most} largest of {total:,} classes" if total > most else ""
