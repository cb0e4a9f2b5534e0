"""One parameter's prior and posterior, drawn as exact curves wherever they are known."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import minimize_scalar
from scipy.stats.distributions import rv_frozen

from bayesnb._util.arguments import Alpha
from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError
from bayesnb.inspection.explanation import TITLES
from bayesnb.inspection.smoothing import plain_counts
from bayesnb.model.base import fit_of
from bayesnb.plots.choosing import Scalar, choose, urn
from bayesnb.plots.style import (
    COLOURS,
    DASHES,
    Canvas,
    Size,
    ink,
    legend,
    one_panel,
    remark,
    short,
    styled,
)

POINTS = ("mle", "map", "mean")


def grid_for(posterior: rv_frozen) -> tuple[Array, float]:
    """Points across a density, and its height, which a pole at either end does not decide."""
    low, high = posterior.ppf([0.001, 0.999])
    if not np.isfinite(low + high):
        raise UndefinedError(
            "There is no density to draw: a lone level, or a count and alpha of 0."
        )
    least, most = posterior.support()
    low, high = max(low - (high - low) / 2, least), min(high + (high - low) / 2, most)
    if most == 1 and high - low > 0.3:
        low, high = 0, 1
    x = np.linspace(low, high, 601)[1:-1]
    density = posterior.pdf(x)
    pole = density.argmax() in (0, len(x) - 1)
    return x, min(density.max(), 8 / (high - low) + density[30:-30].max() if pole else np.inf)


def _exact_curves(ax: Axes, own: Scalar) -> Array:
    prior, posterior = own.marginal(prior=True), own.marginal()
    x, top = grid_for(posterior)
    if own.block.proper:
        ax.fill_between(x, prior.pdf(x), color=COLOURS["prior"], alpha=0.3, lw=0)
        ax.plot(x, prior.pdf(x), color=COLOURS["prior"], label="prior")
        # Bayes' rule backwards. Any other parameter is integrated out. Under a flat prior it has
        # the posterior's shape, so it is drawn lower.
        logs = posterior.logpdf(x) - prior.logpdf(x)
        likelihood = 0.7 * top * np.exp(logs - logs.max())
        ax.plot(x, likelihood, ":", color=ink(0.75), lw=2, zorder=3, label="likelihood (scaled)")
        top = max(top, min(prior.pdf(x[30:-30]).max(), 3 * top))
    ax.fill_between(x, posterior.pdf(x), color=COLOURS["posterior"], alpha=0.3, lw=0)
    ax.plot(x, posterior.pdf(x), color=COLOURS["posterior"], lw=2, label="posterior")
    ax.set_ylim(0, 1.1 * top)
    return x


def _mark_own_peak(ax: Axes, own: Scalar, x: Array) -> bool:
    """The MAP is the peak of all the parameters together. Mark this one's own, if it differs."""
    curve, step = own.marginal(), x[1] - x[0]
    near = x[curve.pdf(x).argmax()]
    if near in x[[0, -1]] or not abs(near - own.point("map")) > 1.5 * step:
        return False
    shift = minimize_scalar(lambda t: -curve.logpdf(near + t * step), bounds=(-1, 1)).x
    peak = near + shift * step
    label = f"peak of this one alone {peak:.3g}"
    ax.plot(peak, curve.pdf(peak), "o", color=COLOURS["map"], zorder=4, label=label)
    return True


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
    """A parameter's prior, likelihood and posterior, with the MLE, MAP and mean marked.

    `source` is a fitted model, or counts such as `{"white": 7, "red": 3}` with the prior `alpha`:
    one number, or one for each level, such as `{"white": 5, "red": 1}`. What is not named is
    chosen: the most informative parameter. `parameter` is a name such as "sigma2" or "class_prob".
    After MCMC, the draws are laid over the curve.

    The MAP is the peak of the joint posterior of a column's parameters. The curve has the others
    integrated out, so it may peak elsewhere, and then both are marked.
    """
    if hasattr(source, "fit"):
        if alpha is not None:
            raise ValueError("alpha is for plain counts. For a model, use with_params(alpha=...).")
        own = choose(fit_of(source).naive, feature, level, label, parameter)
        title = own.title
    else:
        own = urn(*plain_counts(source), alpha, feature if level is None else level)
        title = f"P({short(own.parameter.levels[own.j])})"
    canvas, ax = one_panel(ax, figsize, 4)
    titles = dict(TITLES)
    if own.exact:
        x = _exact_curves(ax, own)
        bins = np.linspace(x[0], x[-1], 61)
        if _mark_own_peak(ax, own, x):
            titles["map"] = "MAP of all parameters jointly"
    else:
        low, high = np.quantile(own.draws(), [0.001, 0.999])
        bins = np.linspace(low, high if high > low else low + 0.01, 61)
        if not own.fit.solution.given:
            _histogram(ax, own.draws(prior=True), bins, COLOURS["prior"], "prior draws")
    if own.posterior.is_sampled:
        _histogram(ax, own.draws(), bins, "#1b5e87", "MCMC draws")
    for estimate in POINTS:
        if np.isfinite(value := own.point(estimate)):
            name = f"{titles[estimate]} {value:.4g}"
            ax.axvline(value, color=COLOURS[estimate], ls=DASHES[estimate], lw=2, label=name)
        else:
            remark(ax, f"{titles[estimate]} undefined")
    ax.set(xlabel=title, ylabel="density")
    legend(canvas, ax, columns=3)
    return canvas


def _histogram(ax: Axes, draws: Array, bins: Array, colour: str, name: str) -> None:
    ax.stairs(
        np.histogram(draws, bins)[0] / len(draws) / np.diff(bins), bins, color=colour, label=name
    )
