"""One parameter's prior and posterior, drawn as exact curves wherever they are known."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import minimize_scalar
from scipy.stats.distributions import rv_frozen

from bayesnb._util.arguments import Alpha
from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError
from bayesnb._util.wording import short
from bayesnb.explorer.choosing import Scalar, choose, urn
from bayesnb.inspection.explanation import TITLES
from bayesnb.inspection.smoothing import plain_counts
from bayesnb.model.naive import naive_of
from bayesnb.plots.style import (
    COLOURS,
    DASHES,
    Canvas,
    Size,
    ink,
    legend,
    one_panel,
    remark,
    styled,
)

POINTS = ("mle", "map", "mean")
AWAY_FROM_ENDS = slice(30, -30)  # of a grid. A density may be infinite at either end.
BIN_EDGES = 61  # so that a bin holds dozens of the default 4,000 draws


@styled
def prior_posterior(
    source: object,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    *,
    parameter: str | None = None,
    alpha: Alpha | None = None,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw a parameter's prior, likelihood and posterior, and mark the MLE, MAP and mean.

    The likelihood is scaled to an area of 1, so under a flat prior it lies on the posterior.
    After MCMC, the draws are laid over the curves. Whatever you do not name is chosen: the most
    informative parameter, in the class that has the fewest rows for it.

    The MAP is the peak of the joint posterior of all a column's parameters. The curve has the
    other parameters integrated out, so it may peak elsewhere, and then both peaks are marked.

    Parameters
    ----------
    source : fitted model or dict
        A model, or plain counts such as ``{"white": 7, "red": 3}``.
    feature : column name, optional
        The column whose parameter to draw.
    level : optional
        The level or word whose probability to draw. For counts, the default is the first.
    label : optional
        The class.
    parameter : str, optional
        A name from the model's `estimates`, such as "sigma2" or "class_prob".
    alpha : float or dict, optional
        For plain counts only: the Dirichlet prior, which is 1 by default. Give one number, or
        one for each level, such as ``{"white": 5, "red": 1}``.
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
    >>> figure = plots.prior_posterior({"white": 7, "red": 3}, alpha=2)
    >>> figure.axes[0].get_xlabel()
    'P(white)'
    """
    if hasattr(source, "fit"):
        if alpha is not None:
            raise ValueError("alpha is for plain counts. For a model, use with_params(alpha=...).")
        scalar = choose(naive_of(source), feature, level, label, parameter)
        title = scalar.title
    else:
        levels, counts = plain_counts(source)
        scalar = urn(levels, counts, alpha, feature if level is None else level)
        title = f"P({short(scalar.level)})"
    canvas, ax = one_panel(ax, figsize, 4)
    titles = dict(TITLES)
    if scalar.exact:
        x = _draw_exact_curves(ax, scalar)
        bins = np.linspace(x[0], x[-1], BIN_EDGES)
        if _mark_marginal_peak(ax, scalar, x):
            titles["map"] = "joint mode (MAP)"
    else:
        low, high = np.quantile(scalar.draws(), [0.001, 0.999])
        bins = np.linspace(low, high if high > low else low + 0.01, BIN_EDGES)
        if not scalar.fit.solution.given:
            _draw_histogram(ax, scalar.draws(prior=True), bins, COLOURS["prior"], "prior draws")
    if scalar.posterior.is_sampled:
        _draw_histogram(ax, scalar.draws(), bins, "#1b5e87", "MCMC draws")
    for estimate in POINTS:
        value = scalar.point(estimate)
        if np.isfinite(value):
            name = f"{titles[estimate]} {value:.4g}"
            ax.axvline(value, color=COLOURS[estimate], ls=DASHES[estimate], lw=2, label=name)
        else:
            remark(ax, f"{titles[estimate]} {scalar.why_missing(estimate)}")
    ax.set(xlabel=title, ylabel="density")
    legend(canvas, ax, columns=3)
    return canvas


def grid_for(posterior: rv_frozen) -> tuple[Array, float]:
    """Points across a density, and the height to show, even if it is infinite at an end."""
    low, high = posterior.ppf([0.001, 0.999])
    if not np.isfinite(low + high):
        raise UndefinedError(
            "There is no density to draw: a lone level, or a count and alpha of 0."
        )
    least, most = posterior.support()
    margin = (high - low) / 2
    low = max(low - margin, least)
    high = min(high + margin, most)
    is_probability = most == 1
    if is_probability and high - low > 0.3:
        low = 0
        high = 1
    x = np.linspace(low, high, 601)[1:-1]
    density = posterior.pdf(x)
    height = density.max()
    if density.argmax() in (0, len(x) - 1):
        height = min(height, 8 / (high - low) + density[AWAY_FROM_ENDS].max())
    return x, height


def _draw_exact_curves(ax: Axes, scalar: Scalar) -> Array:
    """Draw the prior, the likelihood and the posterior. Return the posterior's grid."""
    prior = scalar.marginal(prior=True)
    posterior = scalar.marginal()
    x, height = grid_for(posterior)
    heights = [height]
    if scalar.block.proper:
        wide, likelihood, name = _likelihood(prior, posterior, x)
        ax.fill_between(wide, prior.pdf(wide), color=COLOURS["prior"], alpha=0.3, lw=0)
        ax.plot(wide, prior.pdf(wide), color=COLOURS["prior"], label="prior")
        # Dots on top of a thick line, so that both show where they coincide.
        ax.plot(wide, likelihood, ":", color=ink(0.85), lw=1.8, zorder=3, label=name)
        heights.append(min(prior.pdf(x[AWAY_FROM_ENDS]).max(), 3 * height))
        heights.append(min(likelihood.max(), 3 * height))
    ax.fill_between(x, posterior.pdf(x), color=COLOURS["posterior"], alpha=0.3, lw=0)
    ax.plot(x, posterior.pdf(x), color=COLOURS["posterior"], lw=3, label="posterior")
    ax.set_ylim(0, 1.1 * max(heights))
    return x


def _likelihood(prior: rv_frozen, posterior: rv_frozen, x: Array) -> tuple[Array, Array, str]:
    """The grid x, widened to reach the likelihood's peak; the likelihood on it; and its name.

    By Bayes' rule, the likelihood is proportional to posterior / prior. Any other parameter is
    thereby integrated out.
    """
    everywhere = _grid_over_support(posterior, x)
    logs = posterior.logpdf(everywhere) - prior.logpdf(everywhere)
    values = np.exp(logs - logs.max())
    area = np.trapezoid(values, everywhere)
    is_near = np.abs(everywhere - x.mean()) < 1000 * np.ptp(x)
    has_finite_area = np.trapezoid(values[is_near], everywhere[is_near]) > 0.99 * area
    if not has_finite_area:  # as for a mean or a variance, after a row or two
        logs = posterior.logpdf(x) - prior.logpdf(x)
        values = np.exp(logs - logs.max())
        return x, values / np.trapezoid(values, x), "likelihood (area 1 in view)"
    upper_half = everywhere[values > 0.5]
    if not x[0] <= everywhere[values.argmax()] <= x[-1]:
        x = np.union1d(x, np.linspace(min(upper_half[0], x[0]), max(upper_half[-1], x[-1]), 300))
    likelihood = np.exp(posterior.logpdf(x) - prior.logpdf(x) - logs.max()) / area
    return x, likelihood, "likelihood (area 1)"


def _grid_over_support(posterior: rv_frozen, x: Array) -> Array:
    """Points that are dense around x, and spread out to a million times its width."""
    width = np.ptp(x)
    points = posterior.median() + width / 20 * np.sinh(np.linspace(-17.5, 17.5, 20_001))
    least, most = posterior.support()
    gap = 1e-6 * width  # the densities may be 0 or infinite at the very ends
    return np.unique(points.clip(least + gap, most - gap))


def _mark_marginal_peak(ax: Axes, scalar: Scalar, x: Array) -> bool:
    """Mark the curve's peak if the joint MAP is elsewhere, and say whether it was marked."""
    curve = scalar.marginal()
    step = x[1] - x[0]
    highest = x[curve.pdf(x).argmax()]
    at_an_end = highest in (x[0], x[-1])
    away_from_map = abs(highest - scalar.point("map")) > 1.5 * step
    if at_an_end or not away_from_map:
        return False
    best = minimize_scalar(lambda steps: -curve.logpdf(highest + steps * step), bounds=(-1, 1))
    peak = highest + best.x * step
    label = f"marginal mode {peak:.3g}"
    ax.plot(peak, curve.pdf(peak), "o", color=COLOURS["map"], zorder=4, label=label)
    return True


def _draw_histogram(ax: Axes, draws: Array, bins: Array, colour: str, name: str) -> None:
    """Scaled by all the draws, even those outside the bins, so that it matches a density."""
    counts, _ = np.histogram(draws, bins)
    ax.stairs(counts / len(draws) / np.diff(bins), bins, color=colour, label=name)
