"""The look that every figure shares. Nothing here changes Matplotlib's or ArviZ's own settings."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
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
WIDTH = 8  # inches

_CJK = re.compile("cjk|sourcehan|wqy|simhei|msyh|pingfang|hiragino|heiti|arial.?unicode", re.I)


@cache
def _fonts() -> list[str]:
    """Matplotlib's font, and then one for Chinese. Its own list misses fonts installed since."""
    for path in sorted(font_manager.findSystemFonts(), key=lambda p: ("Bold" in p, p)):
        if _CJK.search(path):
            with suppress(Exception):  # as Matplotlib does: a bad font can fail in many ways
                font_manager.fontManager.addfont(path)
                return ["DejaVu Sans", font_manager.get_font(path).family_name]
    return ["DejaVu Sans"]


def styled[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        sizes = ("axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
        own: dict[Any, Any] = dict.fromkeys(sizes, 10) | {
            "font.size": 10,
            "axes.titlesize": 11,
            "axes.titleweight": "normal",
            "figure.titlesize": 12,
            "figure.titleweight": "normal",
            "font.family": _fonts(),
            "text.parse_math": False,  # a $ in a label is a dollar
            "text.usetex": False,
            "axes.formatter.use_mathtext": False,
        }
        # Start the backend first. Inside the context, a notebook's inline display would be undone.
        plt.close(plt.figure())
        with plt.rc_context(dict(az.style.get("arviz-variat", "matplotlib")) | own):
            figure = draw(*args, **kwargs)
            figure.draw_without_rendering()  # ticks are made lazily, and take the style of the day
        return figure

    return wrapper


def short(value: Any, most: int = 24) -> str:
    text = printable(value)
    return text if cell_len(text) <= most else set_cell_size(text, most - 1).rstrip() + "…"


def legend(figure: Figure, *axes: Any, columns: int = 4) -> None:
    """One legend below the axes, where it can cover nothing."""
    # Matplotlib hides labels that start with _, so users' labels come through the gid.
    drawn = [artist for ax in axes for artist in ax.get_children() if artist.get_gid()]
    drawn += [each for ax in axes for each in ax.get_legend_handles_labels()[0]]
    entries = {getattr(a, "get_gid", str)() or a.get_label(): a for a in drawn}
    widths = np.cumsum(sorted((cell_len(name) + 7 for name in entries), reverse=True))
    columns = min(columns, max(int(np.sum(widths <= 100)), 1))
    figure.legend(entries.values(), list(entries), loc="outside lower center", ncols=columns)


def log_x(ax: Any) -> None:
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())


def shown_classes(model: Any) -> tuple[Array, str]:
    """The places of the classes to draw, and a remark for the title if those are not all."""
    most, total = len(CLASS_COLOURS), len(model.classes_)
    places = np.sort(np.argsort(-model.class_count_, kind="stable")[:most])
    return places, f"\nThe {most} largest of {total:,} classes" if total > most else ""
