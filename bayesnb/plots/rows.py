"""Predictions: with their intervals, column by column, and over a plane."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from bayesnb._data import Labels, Rows
from bayesnb._util.arguments import whole_number
from bayesnb._util.errors import listing, nearest, show
from bayesnb.estimators import BayesianNB
from bayesnb.inspection.explanation import factor_name
from bayesnb.model.base import fit_of
from bayesnb.plots.style import (
    CLASS_COLOURS,
    Canvas,
    Size,
    ink,
    legend,
    one_panel,
    short,
    shown_classes,
    styled,
)


@styled
def predictions(
    model: BayesianNB,
    X: Rows,
    ci_prob: float = 0.95,
    most: int = 8,
    *,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Each row's two likeliest classes, with their intervals. Past `most` rows, the least certain.

    Of two classes, only the second is drawn, since the first is 1 minus it.
    """
    table = fit_of(model).read(X)
    title = f"Class probabilities, with {ci_prob:.0%} credible intervals"
    proba = model.predict_proba(X, "predictive")
    rows = np.argsort(proba.max(axis=1), kind="stable")[: whole_number("most", most, 1)]
    if len(table) > most:
        title += f"\nThe {most} least certain of {len(table):,} rows"
    else:
        rows = np.sort(rows)
    likeliest = np.argsort(-proba[rows], axis=1, kind="stable")[:, :2]
    classes = np.ones((len(rows), 1), dtype=int) if proba.shape[1] == 2 else likeliest
    result = model.predict_interval(table.rows(rows).data, ci_prob).to_numpy()
    result, colours = (
        result.reshape(len(rows), 3, -1),
        dict(zip(shown_classes(model)[0], CLASS_COLOURS, strict=False)),
    )
    canvas, ax = one_panel(ax, figsize, 1.3 + 0.24 * classes.size)
    names = []
    for place, ((i, _), k) in enumerate(np.ndenumerate(classes)):
        # Not error bars: near 0 or 1 the probability, a mean, can lie outside its interval.
        (probability, lower, upper), colour = result[i, :, k], colours.get(k, ink(0.6))
        ax.hlines(place, lower, upper, color=colour, lw=2, alpha=0.6)
        ax.plot(probability, place, "o", color=colour, ms=5)
        names.append(f"{short(model.classes_[k], 18)} | row {short(table.index[rows[i]], 14)}")
    each = classes.shape[1]
    for start in range(0, classes.size, 2 * each):
        ax.axhspan(start - 0.5, start + each - 0.5, color=ink(0.06), zorder=0, lw=0)
    ax.set_yticks(range(classes.size), names)
    ax.set(title=title, xlabel="probability", xlim=(-0.02, 1.02), ylim=(classes.size - 0.5, -0.5))
    return canvas


@styled
def evidence(
    model: BayesianNB,
    x: Rows,
    estimate: str | None = None,
    most: int = 15,
    *,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """How far each column moves one row between its two likeliest classes."""
    working = model.explain(x, estimate)
    if len(model.classes_) < 2:
        raise ValueError("Evidence is between two classes, and the model has one.")
    first, second = np.argsort(-working.probability, kind="stable")[:2]
    factors = working.telling(whole_number("most", most, 1))
    logs = np.array([*(factor.log_values for factor in factors), working.log_joint])
    with np.errstate(invalid="ignore"):
        ratios = (logs[:, first] - logs[:, second]) / np.log(10)
    reach = 1.15 * max(np.abs(ratios[np.isfinite(ratios)]).max(initial=0), 0.5)
    canvas, ax = one_panel(ax, figsize, 1.6 + 0.28 * len(ratios))
    labels = [short(model.classes_[k], 18) for k in (first, second)]
    colours = [
        CLASS_COLOURS[k if len(model.classes_) <= 6 else i] for i, k in enumerate((first, second))
    ]
    lengths = np.nan_to_num(ratios, posinf=reach, neginf=-reach)
    ax.barh(range(len(ratios)), lengths, color=np.where(lengths > 0, *colours))
    for i, (ratio, length) in enumerate(zip(ratios, lengths, strict=True)):
        text = (
            f"×10^{abs(ratio):.0f}"
            if abs(ratio) > 5
            else f"×{10 ** abs(ratio):,.{int(abs(ratio) < 2)}f}"
        )
        text = text if np.isfinite(ratio) else "veto"
        text = "skipped" if i < len(factors) and factors[i].skipped else text
        side = "left" if length >= 0 else "right"
        ax.text(length, i, f" {text} ", ha=side, va="center", size="small")
    ax.set_yticks(
        range(len(ratios)), [*(short(factor_name(f), 32) for f in factors), "all together"]
    )
    ax.axhline(len(factors) - 0.5, color=ink(0.3), lw=0.8)
    ax.axvline(0, color=ink(0.7), lw=0.8)
    ax.set(xlim=(-1.3 * reach, 1.3 * reach), ylim=(len(ratios) - 0.4, -0.6))
    ax.set(title=f"← {labels[1]}    against    {labels[0]} →", xlabel="log₁₀ of the factors' ratio")
    return canvas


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
    """The likeliest class over two numeric columns, hatched where the interval leaves it in doubt.

    The other columns are left blank. X gives the range and the dots. By default, `features` are
    the two most informative measurements.
    """
    fit = fit_of(model)
    table = fit.read(X)
    numeric = [c.name for c in fit.columns if c.kind == "number" and c.scale != "count"]
    if features is None:
        features = [c for c in fit.naive.information()["feature"] if c in numeric][:2]
    if len(features) != 2 or features[0] == features[1]:
        raise ValueError(f"A decision map needs two numeric columns, not [{listing(features)}].")
    for name in features:
        if name not in numeric:
            raise ValueError(f"{show(name)} is not a Gaussian column. {nearest(name, numeric)}")
    values = [table.numbers(table.columns.get_indexer([name]))[:, 0] for name in features]
    axes = []
    for column in values:
        low, high = np.nanmin(column), np.nanmax(column)
        margin = 0.15 * (high - low or 1)
        axes.append(
            np.linspace(max(low - margin, low / 2) if low > 0 else low - margin, high + margin, 70)
        )
    grid = pd.DataFrame({n: g.ravel() for n, g in zip(features, np.meshgrid(*axes), strict=True)})
    result = model.predict_interval(grid.reindex(columns=table.columns), ci_prob)
    proba, lower = result["probability"].to_numpy(), result["lower"].to_numpy()
    classes, some = shown_classes(model)
    palette = np.full((proba.shape[1], 3), 0.75)
    palette[classes] = [to_rgb(colour) for colour in CLASS_COLOURS[: len(classes)]]
    canvas, ax = one_panel(ax, figsize, 6)
    image = (0.65 + 0.35 * proba @ palette).reshape(70, 70, 3).clip(0, 1)
    ax.pcolormesh(*axes, image, shading="gouraud", rasterized=True)
    sure = lower.max(axis=1).reshape(70, 70)
    ax.contourf(*axes, sure, [-1, 0.5], colors="none", hatches=["///"]).set_edgecolor("0.55")
    ax.fill(
        [],
        [],
        fill=False,
        hatch="///",
        ec="0.55",
        label=f"unsure: no class's {ci_prob:.0%} interval is above ½",
    )
    for k in range(min(proba.shape[1], 30)):
        lead = proba[:, k] - np.delete(proba, k, axis=1).max(axis=1, initial=0)
        if lead.min() < 0 < lead.max():
            ax.contour(*axes, lead.reshape(70, 70), [0], colors="0.2", linewidths=1)
    labels = model.classes_[model.predict_proba(X).argmax(axis=1)] if y is None else np.asarray(y)
    for k in classes:
        own = np.flatnonzero(labels == model.classes_[k])[:500]
        style = {"color": palette[k], "mec": "white", "mew": 0.5, "ms": 6}
        ax.plot(values[0][own], values[1][own], "o", gid=short(model.classes_[k]), **style)
    ax.set(xlabel=short(features[0], 50), ylabel=short(features[1], 50))
    ax.set_title(f"The likeliest class, from these two columns alone{some}")
    legend(canvas, ax)
    return canvas
