"""Rows' predictions: with their intervals, and column by column."""

import numpy as np
from matplotlib.axes import Axes

from bayesnb._data import Rows
from bayesnb._util.arguments import whole_number
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.inspection.explanation import factor_name
from bayesnb.model.base import fit_of
from bayesnb.plots.style import CLASS_COLOURS, Canvas, Size, ink, one_panel, shown_classes, styled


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
    """Draw the probabilities of each row's two likeliest classes, with their credible intervals.

    If there are only two classes, the second is drawn, since the first is 1 minus it.

    Parameters
    ----------
    model : BayesianNB or SemiNaiveNB
        A fitted model.
    X : table
        The rows to predict.
    ci_prob : float, default 0.95
        The probability that each credible interval holds.
    most : int, default 8
        The most rows to draw. If there are more, the least certain are drawn.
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
    >>> figure = plots.predictions(model, X[:2])
    >>> [name.get_text() for name in figure.axes[0].get_yticklabels()]
    ['yes | row 0', 'yes | row 1']
    """
    table = fit_of(model).read(X)
    title = f"Class probabilities, with {ci_prob:.0%} credible intervals"
    proba = model.predict_proba(X, "predictive")
    least_certain_first = np.argsort(proba.max(axis=1), kind="stable")
    rows = least_certain_first[: whole_number("most", most, 1)]
    if len(table) > most:
        title += f"\nThe {most} least certain of {len(table):,} rows"
    else:
        rows = np.sort(rows)
    if len(model.classes_) == 2:
        classes = np.ones((len(rows), 1), dtype=int)
    else:
        classes = np.argsort(-proba[rows], axis=1, kind="stable")[:, :2]
    result = model.predict_interval(table.rows(rows).data, ci_prob)
    numbers = result.to_numpy().reshape(len(rows), 3, -1)
    coloured_classes, _ = shown_classes(model)
    colours = dict(zip(coloured_classes, CLASS_COLOURS, strict=False))
    canvas, ax = one_panel(ax, figsize, 1.3 + 0.24 * classes.size)
    names: list[str] = []
    for i, row in enumerate(rows):
        for k in classes[i]:
            probability, lower, upper = numbers[i, :, k]
            colour = colours.get(k, ink(0.6))
            line = len(names)
            # Not error bars: near 0 or 1 the probability, a mean, can lie outside its interval.
            ax.hlines(line, lower, upper, color=colour, lw=2, alpha=0.6)
            ax.plot(probability, line, "o", color=colour, ms=5)
            names.append(f"{short(model.classes_[k], 18)} | row {short(table.index[row], 14)}")
    _shade_alternate_rows(ax, *classes.shape)
    ax.set_yticks(range(len(names)), names)
    ax.set(title=title, xlabel="probability", xlim=(-0.02, 1.02), ylim=(len(names) - 0.5, -0.5))
    return canvas


def _shade_alternate_rows(ax: Axes, n_rows: int, lines_per_row: int) -> None:
    for row in range(0, n_rows, 2):
        start = row * lines_per_row - 0.5
        ax.axhspan(start, start + lines_per_row, color=ink(0.06), zorder=0, lw=0)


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
    """Draw how far each column moves one row between its two likeliest classes.

    A bar marked ×10 multiplies the odds by 10, in favour of the class to which it points. A
    "veto" is a factor of zero, which rules the other class out.

    Parameters
    ----------
    model : BayesianNB or SemiNaiveNB
        A fitted model.
    x : dict, Series, list or table of one row
        The row to predict.
    estimate : {"predictive", "mean", "map", "mle"}, optional
        The default is the model's own.
    most : int, default 15
        The most columns or words to draw by themselves. The strongest are chosen.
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
    >>> figure = plots.evidence(model, X.iloc[0])
    >>> figure.axes[0].get_yticklabels()[-1].get_text()
    'all together'
    """
    working = model.explain(x, estimate)
    if len(model.classes_) < 2:
        raise ValueError("A likelihood ratio needs two classes, and the model has one.")
    first, second = np.argsort(-working.probability, kind="stable")[:2]
    factors = working.strongest(whole_number("most", most, 1))
    logs = np.array([*(factor.log_values for factor in factors), working.log_joint])
    with np.errstate(invalid="ignore"):  # a factor may be zero in both classes
        log_ratios = (logs[:, first] - logs[:, second]) / np.log(10)
    longest = np.abs(log_ratios[np.isfinite(log_ratios)]).max(initial=0)
    half_width = 1.15 * max(longest, 0.5)
    lengths = np.nan_to_num(log_ratios, posinf=half_width, neginf=-half_width)
    if len(model.classes_) <= len(CLASS_COLOURS):
        colours = np.where(lengths > 0, CLASS_COLOURS[first], CLASS_COLOURS[second])
    else:
        colours = np.where(lengths > 0, CLASS_COLOURS[0], CLASS_COLOURS[1])

    canvas, ax = one_panel(ax, figsize, 1.6 + 0.28 * len(lengths))
    ax.barh(range(len(lengths)), lengths, color=colours)
    for i, length in enumerate(lengths):
        is_skipped = i < len(factors) and factors[i].skipped
        text = "skipped" if is_skipped else _multiplier(log_ratios[i])
        side = "left" if length >= 0 else "right"
        ax.text(length, i, f" {text} ", ha=side, va="center", size="small")
    names = [short(factor_name(factor), 32) for factor in factors]
    ax.set_yticks(range(len(lengths)), [*names, "all together"])
    ax.axhline(len(factors) - 0.5, color=ink(0.3), lw=0.8)
    ax.axvline(0, color=ink(0.7), lw=0.8)
    ax.set(xlim=(-1.3 * half_width, 1.3 * half_width), ylim=(len(lengths) - 0.4, -0.6))
    left = short(model.classes_[second], 18)
    right = short(model.classes_[first], 18)
    ax.set(title=f"← {left}    against    {right} →", xlabel="log₁₀ of the factors' ratio")
    return canvas


def _multiplier(log_ratio: float) -> str:
    """A ratio in words, from its logarithm to base 10. The bar's side shows the direction."""
    size = abs(log_ratio)
    if not np.isfinite(size):
        return "veto"
    if size > 5:
        return f"×10^{size:.0f}"
    if size >= 2:
        return f"×{10**size:,.0f}"
    return f"×{10**size:.1f}"
