"""What a `SemiNaiveNB` learned to count, and what to discount."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bayesnb._util.arguments import whole_number
from bayesnb._util.arrays import Array
from bayesnb._util.wording import short
from bayesnb.estimators import SemiNaiveNB
from bayesnb.plots.style import CLASS_COLOURS, Canvas, Size, ink, legend, one_panel, styled
from bayesnb.seminaive.terms import KINDS

KIND_ORDER = [*KINDS, "unlabelled"]


@styled
def term_weights(
    model: SemiNaiveNB,
    ci_prob: float = 0.95,
    most: int = 40,
    *,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw the weight that a `SemiNaiveNB` gives each term, with its credible interval.

    A weight of 1 counts a term in full, as naive Bayes does, and 0 ignores it. The terms are
    grouped by kind. "a | b" is the tree's term for column a, given column b.

    Parameters
    ----------
    model : SemiNaiveNB
        A fitted model.
    ci_prob : float, default 0.95
        The probability that each credible interval holds.
    most : int, default 40
        The most terms to draw. If there are more, the heaviest of each kind are drawn.
    ax : matplotlib.axes.Axes, optional
        Axes of your own to draw in.
    figsize : (float, float), optional
        The width and height of a new figure, in inches.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from bayesnb import SemiNaiveNB, datasets, plots
    >>> model = SemiNaiveNB(terms=["columns", "tree"], draws=100).fit(*datasets.iris())
    >>> figure = plots.term_weights(model)
    >>> figure.axes[0].get_xlabel()
    'weight'
    """
    if not hasattr(model, "term_weights"):
        raise TypeError(f"Only a SemiNaiveNB has weights, and this is a {type(model).__name__}.")
    all_terms = model.term_weights(ci_prob)
    table = _heaviest_of_each_kind(all_terms, whole_number("most", most, 1))
    canvas, ax = one_panel(ax, figsize, 1.8 + 0.22 * len(table))
    for kind, colour in zip(KIND_ORDER, cycle(CLASS_COLOURS)):
        places = np.flatnonzero(table.term == kind)
        if len(places):
            terms = table.iloc[places]
            ax.hlines(places, terms.lower, terms.upper, color=colour, lw=2, alpha=0.6)
            ax.plot(terms.weight, places, "o", color=colour, ms=5, clip_on=False)
            _name_group(ax, kind, places)
    ax.set_yticks(range(len(table)), [_name(term) for term in table.itertuples()])
    ax.axvline(1, color="0.5", ls=":", label="counted in full")
    title = f"The terms' weights, with {ci_prob:.0%} intervals"
    if len(table) < len(all_terms):
        title += f"\nThe heaviest {len(table)} of {len(all_terms):,}"
    ax.set(title=title, xlabel="weight", xlim=(0, None), ylim=(len(table) - 0.4, -0.6))
    legend(canvas, ax)
    return canvas


def _heaviest_of_each_kind(terms: pd.DataFrame, most: int) -> pd.DataFrame:
    """Take every kind's heaviest term, then every kind's second, and so on. Group them by kind."""
    rank = terms.groupby("term")["weight"].rank(method="first", ascending=False)
    table = terms.loc[rank.sort_values(kind="stable").index[:most]]
    table = table.assign(kind=table.term.map(KIND_ORDER.index))
    return table.sort_values(["kind", "weight"], ascending=[True, False])


def _name_group(ax: Axes, kind: str, places: Array) -> None:
    """Write a kind's name to the right of its terms, and rule them off from those above."""
    ax.text(1.015, places.mean(), kind, va="center", transform=ax.get_yaxis_transform())
    if places[0] > 0:
        ax.axhline(places[0] - 0.5, color=ink(0.25), lw=0.8)


def _name(term: Any) -> str:
    if term.term == "tree":
        return f"{short(term.feature, 17)} | {short(term.parent, 17)}"
    return short(term.feature, 36)
