"""The posterior as rows arrive. The posterior after one row is the prior for the next."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from bayesnb._data import Labels, Rows
from bayesnb._data.target import class_codes
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, whole_number
from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError, show
from bayesnb._util.wording import counted, short
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma
from bayesnb.explorer.choosing import Scalar, choose, urn
from bayesnb.families.shared.dirichlet_block import DirichletBlock
from bayesnb.model.naive import naive_of
from bayesnb.plots.densities import AWAY_FROM_ENDS, grid_for
from bayesnb.plots.gaussian import regions
from bayesnb.plots.style import COLOURS, Canvas, Size, legend, one_panel, styled

REGION_PROBABILITY = 0.8  # inside each outline of a mean and variance

type BeliefAfter = Callable[[int], Any]  # from a number of rows to the posterior after them
type LineStyle = dict[str, Any]  # Matplotlib's arguments for one line


@styled
def updating(
    source: object,
    X: Rows | None = None,
    y: Labels | None = None,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    *,
    parameter: str | None = None,
    alpha: Alpha | None = None,
    steps: int = 5,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw the prior, and the posterior after more and more rows, with the earlier ones fading.

    A Gaussian column shows its mean and variance together, unless `parameter` names one. Whatever
    you do not name is chosen as in `prior_posterior`. The prior must be proper and conjugate.

    Parameters
    ----------
    source : fitted model or list
        A model, which gives the prior. Or observations, such as ``["white", "red", "white"]``.
    X, y : table and labels, optional
        With a model: the rows, in their order of arrival.
    feature : column name, optional
        The column whose parameter to draw.
    level : optional
        The level or word whose probability to draw. For a list, the default is its first.
    label : optional
        The class.
    parameter : str, optional
        A name from the model's `estimates`, such as "mu" or "sigma2".
    alpha : float or dict, optional
        For a list only: the Dirichlet prior, as one number or one for each level. The default
        is 1.
    steps : int, default 5
        The most posteriors to draw.
    ax : matplotlib.axes.Axes, optional
        Axes of your own to draw in.
    figsize : (float, float), optional
        The width and height of a new figure, in inches.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from bayesnb import plots
    >>> figure = plots.updating(["white", "red", "white", "white"], steps=3)
    >>> [line.get_label() for line in figure.axes[0].lines]
    ['prior', 'after 1 row', 'after 2 rows', 'after 4 rows']
    """
    if hasattr(source, "fit"):
        if X is None or y is None or alpha is not None:
            raise ValueError("A model keeps no rows, so pass X and y. It has its own alpha.")
        scalar = choose(naive_of(source), feature, level, label, parameter)
        title = scalar.title
    elif is_sequence(source) and len(source) and X is None:
        scalar = _urn_of(source, alpha, level)
        X = [[value] for value in source]
        y = [0] * len(source)
        title = f"P({short(scalar.level)})"
    else:
        raise TypeError(f"Pass a model with X and y, or a list of levels, not {show(source)}.")
    block = scalar.fit.priors("Drawing the update").blocks[scalar.number]
    if not (scalar.exact and block.proper) or scalar.of(scalar.parameter.certain):
        raise UndefinedError(
            f"{title} has no update to draw. That needs a proper, conjugate prior, and for a "
            "probability two levels or more, which a keyed alpha can name."
        )
    n_rows, belief_after = _updates(scalar, X, y)
    sizes = _sizes(n_rows, whole_number("steps", steps, 1))
    beliefs = [belief_after(n) for n in sizes]
    canvas, ax = one_panel(ax, figsize, 4.4)
    if isinstance(beliefs[0], NormalInverseGamma) and parameter is None:
        _draw_outlines(ax, beliefs, _line_styles(sizes))
        ax.set_title(f"{REGION_PROBABILITY:.0%} regions for {title.removeprefix('Mean of ')}")
    else:
        if not scalar.parameter.probability:
            beliefs = [scalar.marginal_under(belief) for belief in beliefs]
        _draw_curves(ax, beliefs, _line_styles(sizes))
        ax.set(xlabel=title, ylabel="density")
    legend(canvas, ax, columns=3)
    return canvas


def _urn_of(observations: Any, alpha: Alpha | None, level: Hashable) -> Scalar:
    """A level's probability, among the levels that were seen or that `alpha` names."""
    counts = pd.Series(observations).value_counts(sort=False).to_dict()
    if is_keyed(alpha):
        for named in alpha.keys():  # noqa: SIM118, as a Series iterates over its values
            counts.setdefault(named, 0)
    return urn(list(counts), np.array(list(counts.values())), alpha, level)


def _updates(scalar: Scalar, X: Rows, y: Labels) -> tuple[int, BeliefAfter]:
    """How many rows bear on the value, and the posterior after each number of them."""
    table = scalar.fit.read(X)
    block = scalar.block
    in_class = class_codes(y, len(table), scalar.fit.classes) == scalar.k
    x = block.encode(table)[np.flatnonzero(in_class)]
    if block is scalar.fit.class_block:
        learned = block.data[0].any()  # a class prior from elsewhere ignores the labels
        return _beta_updates(scalar, in_class, np.full(len(table), float(learned)))
    if isinstance(block, DirichletBlock):
        this_level = (np.arange(scalar.parameter.width) == scalar.j).astype(float)
        its_column = block.prior.by_level(block.prior.by_group(this_level))
        successes, trials = block.sum_over_levels(x, np.column_stack([this_level, its_column])).T
        return _beta_updates(scalar, successes, trials)
    return _number_updates(scalar, x)


def _beta_updates(scalar: Scalar, successes: Array, trials: Array) -> tuple[int, BeliefAfter]:
    """A probability's Beta(a, b) gains each row's successes in a, and its failures in b."""
    a, b = scalar.marginal(prior=True).args
    failures = (trials - successes)[trials > 0]
    successes = successes[trials > 0]

    def belief_after(n: int) -> Any:
        return stats.beta(a + successes[:n].sum(), b + failures[:n].sum())

    return len(successes), belief_after


def _number_updates(scalar: Scalar, x: Any) -> tuple[int, BeliefAfter]:
    """The updates of a column of numbers, from the class's (n, d) values."""
    scalar.marginal()  # which refuses a value with no curve
    needed = x[:, [scalar.j]] if scalar.block.family.separable else x
    values = x[~np.isnan(needed).any(axis=1), scalar.j]
    prior = scalar.column_belief(prior=True)

    def belief_after(n: int) -> Any:
        if n == 0:
            return prior
        seen = values[:n]
        if isinstance(prior, NormalInverseGamma):
            return prior.update(np.array(n), seen.mean(), n * seen.var())
        return prior.update(n, seen.sum())

    return len(values), belief_after


def _sizes(n_rows: int, steps: int) -> Array:
    """0 for the prior, then numbers of rows up to all of them, evenly spaced in their logs."""
    sizes = np.geomspace(max(n_rows, 1), 1, steps).round().astype(int)
    return np.unique([0, *np.minimum(sizes, n_rows)])


def _line_styles(sizes: Array) -> list[LineStyle]:
    """The prior is dashed, and the posteriors grow stronger with the rows."""
    line_styles: list[LineStyle] = [{"color": COLOURS["prior"], "ls": "--", "label": "prior"}]
    strengths = np.linspace(1, 0.25, len(sizes) - 1)[::-1]
    for n, strength in zip(sizes[1:], strengths, strict=True):
        name = f"after {counted(int(n), 'row')}"
        width = 1 + 1.5 * strength
        line_styles.append(
            {"color": COLOURS["mean"], "alpha": strength, "lw": width, "label": name}
        )
    return line_styles


def _draw_curves(ax: Axes, beliefs: list[Any], line_styles: list[LineStyle]) -> None:
    """The view holds the last density, and most of the one halfway there."""
    last_grid, last_height = grid_for(beliefs[-1])
    halfway = beliefs[len(beliefs) // 2]
    x = np.union1d(last_grid, np.linspace(halfway.ppf(0.01), halfway.ppf(0.95), 300))
    heights = [last_height]
    for belief, line_style in zip(beliefs, line_styles, strict=True):
        ax.plot(x, belief.pdf(x), **line_style)
        heights.append(min(belief.pdf(x[AWAY_FROM_ENDS]).max(), 2 * last_height))
    ax.fill_between(x, beliefs[-1].pdf(x), color=COLOURS["posterior"], alpha=0.25, lw=0)
    ax.set_ylim(0, 1.1 * max(heights))


def _draw_outlines(
    ax: Axes, beliefs: list[NormalInverseGamma], line_styles: list[LineStyle]
) -> None:
    for belief, line_style in zip(beliefs, line_styles, strict=True):
        mu, sigma2, logs, heights = regions(belief, np.array([REGION_PROBABILITY]))
        contour = ax.contour(mu, sigma2, logs, heights)  # only to find the outline
        outline = np.asarray(contour.get_paths()[0].vertices)
        contour.remove()
        ax.plot(*outline.T, **line_style)
    ax.fill(*outline.T, color=COLOURS["posterior"], alpha=0.25, lw=0)
    ax.set(xlabel="mean μ", ylabel="variance σ²", yscale="log")
