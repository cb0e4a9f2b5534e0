"""Which rows are unlike the training rows, and which column to measure next."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bayesnb._data import Rows
from bayesnb._util.arguments import Keyed, probability, whole_number
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.plots.style import CLASS_COLOURS, Canvas, Size, ink, legend, log_x, one_panel, styled

MAX_BLAMED = 4  # columns with a colour of their own, which is as many as the legend has room for


@styled
def novelty(
    model: BayesianNB,
    X: Rows,
    level: float = 0.05,
    *,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw the rows' p-values for novelty, against those that ordinary rows would have.

    Each point is a row, at the proportion of the rows whose p-value is as small. Ordinary rows lie
    along the dotted line, and novel ones above it. Those under `level` are coloured by the column
    that is most to blame.

    Parameters
    ----------
    model : BayesianNB or SemiNaiveNB
        A fitted model.
    X : table
        New rows.
    level : float, default 0.05
        The p-value under which a row counts as unusual.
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
    >>> X, y = datasets.iris()
    >>> figure = plots.novelty(BayesianNB().fit(X[50:], y[50:]), X[:50])
    >>> figure.axes[0].get_title()
    '50 of 50 rows are unusual (2 by chance)'
    """
    level = probability("level", level)
    rows = model.novelty(X)
    # Tied rows are sorted by their column, so that one colour does not hide another.
    rows = rows.iloc[np.lexsort((pd.factorize(rows["feature"])[0], rows["p_value"]))]
    if rows.empty:
        raise ValueError("X has no rows to draw.")
    p_values = rows["p_value"].to_numpy()
    proportions = np.arange(1, len(rows) + 1) / len(rows)
    is_unusual = p_values < level

    canvas, ax = one_panel(ax, figsize, 4.5)
    lowest = min(p_values[0], level) / 1.5
    expected = np.geomspace(lowest, 1, 100)
    ax.plot(expected, expected, ":", color=ink(0.7), label="ordinary rows")
    ax.plot(p_values, proportions, ".", color=ink(0.3), ms=4)
    ax.axvline(level, color=ink(0.4), lw=0.8)
    blamed = rows["feature"][is_unusual].value_counts()[:MAX_BLAMED]
    for (name, count), colour in zip(blamed.items(), CLASS_COLOURS, strict=False):
        shown = is_unusual & rows["feature"].isin([name]).to_numpy()
        label = f"{short(name, 20)} ({count:,})"
        ax.plot(p_values[shown], proportions[shown], "o", color=colour, ms=4, gid=label)
    log_x(ax)
    by_chance = level * len(rows)
    title = f"{is_unusual.sum():,} of {len(rows):,} rows are unusual ({by_chance:,.0f} by chance)"
    ax.set(title=title, xlabel="p-value", ylabel="proportion of the rows", xlim=(lowest, 1.1))
    legend(canvas, ax, columns=3)
    return canvas


@styled
def value_of_information(
    model: BayesianNB,
    row: Rows,
    costs: Keyed | None = None,
    most: int = 15,
    *,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw what each of a row's unknown columns is expected to tell, with the best on top.

    Without `costs`, a bar is the column's information. With them it is the loss that the column
    would save, and a column is worth measuring if its bar passes the mark at its cost.

    Parameters
    ----------
    model : BayesianNB or SemiNaiveNB
        A fitted model.
    row : dict, Series, list or table of one row
        What is known so far.
    costs : mapping, optional
        What it costs to measure each column, in the units of the model's `loss`.
    most : int, default 15
        The most columns to draw.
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
    >>> model = BayesianNB().fit(*datasets.penguins())
    >>> plots.value_of_information(model, {"island": "Dream"}).axes[0].get_title()
    'Measure bill_length_mm next'
    """
    every_column = model.value_of_information(row, costs)
    if every_column.empty:
        raise ValueError("The row has no unknown column to draw. Leave some out of it.")
    table = every_column[: whole_number("most", most, 1)]
    canvas, ax = one_panel(ax, figsize, 1.6 + 0.28 * len(table))
    places = np.arange(len(table))
    gains = table["information" if costs is None else "net"]
    colours = [CLASS_COLOURS[1] if gain > 0 else ink(0.3) for gain in gains]
    if costs is None:
        ax.barh(places, gains, color=colours)
        ax.set_xlabel("expected information, in bits")
    else:
        ax.barh(places, table["loss_saved"], color=colours)
        marks = table["loss_saved"] - table["net"]
        ax.plot(marks, places, "|", color=ink(), ms=14, mew=2, label="cost", clip_on=False)
        ax.set_xlabel("expected loss saved")

    title = "Decide now: no column is worth measuring"
    if gains.iloc[0] > 0:
        title = f"Measure {short(table['feature'].iloc[0], 32)} next"
    if len(table) < len(every_column):
        title += f"\nThe best {len(table)} of {len(every_column):,} unknown columns"
    ax.set_yticks(places, [short(name, 32) for name in table["feature"]])
    ax.set(title=title, xlim=(0, None), ylim=(len(table) - 0.4, -0.6))
    if costs is not None:
        legend(canvas, ax)
    return canvas
