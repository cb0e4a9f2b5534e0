"""What a `SemiNaiveNB` learned to count, and what to discount."""

import numpy as np
from matplotlib.axes import Axes

from bayesnb._util.arguments import whole_number
from bayesnb.estimators import SemiNaiveNB
from bayesnb.plots.style import CLASS_COLOURS, Canvas, Size, legend, one_panel, short, styled
from bayesnb.seminaive.terms import KINDS


@styled
def term_weights(
    model: SemiNaiveNB,
    ci_prob: float = 0.95,
    most: int = 40,
    *,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Each term's weight, with its interval. Past `most` terms, the heaviest of each kind."""
    if not hasattr(model, "term_weights"):
        raise TypeError(f"Only a SemiNaiveNB has weights, and this is a {type(model).__name__}.")
    every = model.term_weights(ci_prob)
    rank = every.groupby("term")["weight"].rank(method="first", ascending=False)
    table = every.loc[rank.sort_values(kind="stable").index[: whole_number("most", most, 1)]]
    table = table.assign(kind=table.term.map(list(KINDS).index)).sort_values(
        ["kind", "weight"], ascending=[True, False]
    )
    canvas, ax = one_panel(ax, figsize, 1.8 + 0.22 * len(table))
    for kind, colour in zip(KINDS, CLASS_COLOURS, strict=False):
        if len(place := np.flatnonzero(table.term == kind)):
            own = table.iloc[place]
            ax.hlines(place, own.lower, own.upper, color=colour, lw=2, alpha=0.6)
            ax.plot(own.weight, place, "o", color=colour, ms=5, label=kind, clip_on=False)
    names = [
        short(row.feature, 36)
        if row.term != "tree"
        else f"{short(row.feature, 17)} | {short(row.parent, 17)}"
        for row in table.itertuples()
    ]
    ax.set_yticks(range(len(table)), names)
    ax.axvline(1, color="0.5", ls=":", label="counted in full")
    title = f"The terms' weights, with {ci_prob:.0%} intervals"
    if len(table) < len(every):
        title += f"\nThe heaviest {len(table)} of {len(every):,}"
    ax.set(title=title, xlabel="weight", xlim=(0, None), ylim=(len(table) - 0.4, -0.6))
    legend(canvas, ax, columns=5)
    return canvas
