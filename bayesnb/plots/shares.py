"""The class shares of unlabelled rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from bayesnb._util.arguments import whole_number
from bayesnb._util.wording import counted, in_words, short
from bayesnb.plots.style import COLOURS, Canvas, Size, ink, legend, one_panel, styled
from bayesnb.population import Shares


@styled
def shares(
    result: Shares, most: int = 30, *, ax: Axes | None = None, figsize: Size = None
) -> Canvas:
    """Each class's share of some unlabelled rows, with its interval, beside its training share.

    The title names any columns that have drifted.

    Parameters
    ----------
    result
        What `predict_shares` returned.
    most
        How many classes to show. They are the largest.
    ax, figsize
        Your own axes to draw into, or the size of a new figure in inches.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from bayesnb import BayesianNB, datasets
    >>> X, y = datasets.iris()
    >>> figure = shares(BayesianNB().fit(X, y).predict_shares(X[30:100]))
    """
    if not isinstance(result, Shares):
        raise TypeError(f"Pass the result of predict_shares, not a {type(result).__name__}.")
    table = result.assign(training=result.training_share)
    table = table.sort_values("share", ascending=False, kind="stable")
    table = table.head(whole_number("most", most, 1))
    places = np.arange(len(table))

    canvas, ax = one_panel(ax, figsize, 2 + 0.25 * len(table))
    colour = COLOURS["predictive"]
    ax.hlines(places, table["lower"], table["upper"], color=colour, lw=3, alpha=0.5)
    ax.plot(table["share"], places, "o", color=colour, label="these rows", clip_on=False)
    ax.plot(table["training"], places, "|", color=ink(0.7), ms=12, mew=2, label="in training")
    ax.set_yticks(places, [short(label) for label in table.index])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(title=_title(result, len(table)), xlabel="share of the rows")
    ax.set(xlim=(0, min(ax.get_xlim()[1], 1.01)), ylim=(len(table) - 0.4, -0.6))
    legend(canvas, ax)
    return canvas


def _title(result: Shares, n_shown: int) -> str:
    rows = counted(result.n_rows, "row")
    lines = [f"The classes of {rows}, with {100 * result.ci_prob:g}% intervals"]
    if n_shown < len(result):
        lines.append(f"The {n_shown} largest of {len(result):,} classes")
    drifted = result.drift["feature"][result.drift["drifted"]]
    if len(drifted):
        lines.append(f"Drifted since training: {in_words([short(name, 14) for name in drifted])}")
    return "\n".join(lines)
