"""A Gaussian column: the posterior of its mean and variance, and its predictive."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from bayesnb._data import Labels, Rows
from bayesnb._util.arrays import Array
from bayesnb._util.wording import short
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma
from bayesnb.estimators import BayesianNB
from bayesnb.explorer.choosing import Scalar, choose
from bayesnb.families.block import Block
from bayesnb.model.naive import naive_of
from bayesnb.plots.class_panels import (
    REGIONS,
    block_draws,
    class_panels,
    draw_dots,
    mark_point,
    shades,
)
from bayesnb.plots.densities import POINTS
from bayesnb.plots.style import COLOURS, AnyFigure, Canvas, Size, ink, legend, remark, styled

MAX_TICKS = 500  # more would merge into a bar
MAX_AVERAGED_DRAWS = 4000  # more would not visibly change the curve


@styled
def predictive(
    model: BayesianNB,
    feature: Hashable = None,
    X: Rows | None = None,
    y: Labels | None = None,
    *,
    log: bool = True,
    label: Hashable = None,
    ax: Axes | None = None,
    figure: AnyFigure | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw a Gaussian column's posterior predictive, a Student t, against the MLE's Gaussian.

    Parameters
    ----------
    model : BayesianNB
        A fitted model.
    feature : column name, optional
        A `Gaussian` or `LogNormal` column. The default is the most informative.
    X, y : table and labels, optional
        Rows to show as ticks along the axis.
    log : bool, default True
        Whether the density is on a log scale, which shows the tails.
    label : optional
        The one class to draw. By default each has a panel, up to the six largest.
    ax : matplotlib.axes.Axes, optional
        Axes of your own, for the one class that `label` names.
    figure : matplotlib.figure.Figure or SubFigure, optional
        A figure of your own to draw in.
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
    >>> plots.predictive(model, "sugar", X, y).get_suptitle()
    'The next value of sugar'
    """
    scalar, name = _gaussian_column(model, feature)
    title = f"The next value of {name}"
    canvas, by_class = class_panels(model, label, title, ax, figure, figsize, share_axes=True)
    x = _predictive_grid(scalar, list(by_class))
    highest = 0.0
    for k, panel in by_class.items():
        density = _predictive_density(scalar, k, x)
        highest = max(highest, density.max())
        source = "Student t" if scalar.exact else "from draws"
        entry = f"posterior predictive ({source})"
        panel.plot(x, density, color=COLOURS["predictive"], lw=2, label=entry)
        _draw_plug_in(panel, scalar, k, x)
        if X is not None:
            values = scalar.block.encode(scalar.fit.read(X))[:, scalar.j]
            _draw_ticks(panel, values[np.asarray(y) == model.classes_[k]][:MAX_TICKS])
        panel.set(xlabel=name, xlim=(x[0], x[-1]))
        panel.locator_params("x", nbins=4)
    first = next(iter(by_class.values()))
    first.set_ylabel("density")
    if log:
        top = first.get_ylim()[1]
        first.set(yscale="log", ylim=(highest / 1e4, 2 * top))
    legend(canvas, *by_class.values())
    return canvas


@styled
def normal_inverse_gamma(
    model: BayesianNB,
    feature: Hashable = None,
    *,
    prior: bool = False,
    label: Hashable = None,
    ax: Axes | None = None,
    figure: AnyFigure | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw each class's joint posterior, or prior, of a Gaussian column's mean and variance.

    The shades hold 50%, 80% and 95% of it. If it has no closed form, its draws are shown instead.

    Parameters
    ----------
    model : BayesianNB
        A fitted model.
    feature : column name, optional
        A `Gaussian` or `LogNormal` column. The default is the most informative.
    prior : bool, default False
        Whether to draw the prior, which must be conjugate.
    label : optional
        The one class to draw. By default each has a panel, up to the six largest.
    ax : matplotlib.axes.Axes, optional
        Axes of your own, for the one class that `label` names.
    figure : matplotlib.figure.Figure or SubFigure, optional
        A figure of your own to draw in.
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
    >>> plots.normal_inverse_gamma(model, "sugar").get_suptitle()
    'sugar: 50%, 80% and 95% posterior regions'
    """
    scalar, name = _gaussian_column(model, feature)
    belief = scalar.belief(prior)
    if prior and not scalar.exact:
        raise ValueError(f"The prior on {name} is no Normal-InverseGamma. Try prior_posterior.")
    stage = "prior" if prior else "posterior"
    shown = f"50%, 80% and 95% {stage} regions" if scalar.exact else "posterior draws"
    canvas, by_class = class_panels(model, label, f"{name}: {shown}", ax, figure, figsize)
    for k, panel in by_class.items():
        of_class = belief[np.array(k), np.array(scalar.j)]
        if scalar.exact:
            mu, sigma2, logs, heights = regions(of_class, REGIONS)
            edges = [*heights, logs.max() + 1]
            panel.contourf(mu, sigma2, logs, edges, colors=shades(COLOURS[stage]))
            panel.use_sticky_edges = False  # leave a margin around the regions
        else:
            mu, sigma2 = _mean_and_variance_draws(scalar, k)
            draw_dots(panel, mu, sigma2, COLOURS[stage])
        if prior:
            mark_point(panel, scalar, "map", of_class.mode(), "prior mode")
            mark_point(panel, scalar, "mean", of_class.mean(), "prior mean")
        else:
            for estimate in POINTS:
                mark_point(panel, scalar, estimate, _mean_and_variance(scalar, k, estimate))
        panel.set_xlabel("mean μ")
        panel.locator_params("x", nbins=3)
    first = next(iter(by_class.values()))
    first.set_ylabel("variance σ²")
    legend(canvas, *by_class.values())
    return canvas


def regions(belief: NormalInverseGamma, probabilities: Array) -> tuple[Array, Array, Array, Array]:
    """A grid of μ and σ², the log density on it, and the contours that hold `probabilities`."""
    mu, sigma2 = belief.draw(np.random.default_rng(0), 20_000)
    logs = np.add(*belief.log_pdf(mu, sigma2))
    heights = np.quantile(logs, 1 - probabilities)
    inside = logs >= heights.min()
    half_width = 1.1 * np.abs(mu - belief.m)[inside].max()
    # The regions narrow towards a small σ², so the grid is finest there and near the centre.
    mu, sigma2 = np.meshgrid(
        belief.m + half_width * np.sinh(np.linspace(-2, 2, 120)) / np.sinh(2),
        np.geomspace(0.9 * sigma2[inside].min(), 1.1 * sigma2[inside].max(), 120),
    )
    return mu, sigma2, np.add(*belief.log_pdf(mu, sigma2)), heights


def _is_gaussian(block: Block) -> bool:
    return isinstance(block.prior, NormalInverseGamma)


def _gaussian_column(model: BayesianNB, feature: Hashable) -> tuple[Scalar, str]:
    """A column's mean, and the column's name."""
    needs = "a column that is Gaussian by itself"
    scalar = choose(naive_of(model), feature, suits=_is_gaussian, needs=needs)
    return scalar, scalar.parameter.scale + short(scalar.feature)


def _mean_and_variance(scalar: Scalar, k: int, estimate: str) -> tuple[float, float]:
    point = scalar.posterior.point(estimate)
    return point["mu"][k, scalar.j], point["sigma2"][k, scalar.j]


def _mean_and_variance_draws(scalar: Scalar, k: int) -> tuple[Array, Array]:
    draws = block_draws(scalar, np.array([scalar.j]))
    return draws["mu"][:, k, 0], draws["sigma2"][:, k, 0]


def _predictive_grid(scalar: Scalar, classes: list[int]) -> Array:
    """Points that reach five times the Student t's scale beyond each class's centre."""
    column = scalar.belief()[:, np.array(scalar.j)]
    centre = scalar.posterior.point("mean")["mu"][:, scalar.j]
    half_width = 5 * np.sqrt(column.b / column.a * (1 + 1 / column.kappa))
    return np.linspace(
        (centre - half_width)[classes].min(), (centre + half_width)[classes].max(), 800
    )


def _predictive_density(scalar: Scalar, k: int, x: Array) -> Array:
    """The Student t, or else the average of the draws' Gaussians."""
    if scalar.exact:
        return np.exp(scalar.belief()[np.array(k), np.array(scalar.j)].log_predictive(x))
    mu, sigma2 = _mean_and_variance_draws(scalar, k)
    some = slice(MAX_AVERAGED_DRAWS)
    return stats.norm.pdf(x, mu[some, None], np.sqrt(sigma2[some, None])).mean(axis=0)


def _draw_plug_in(ax: Axes, scalar: Scalar, k: int, x: Array) -> None:
    mean, variance = _mean_and_variance(scalar, k, "mle")
    if variance > 0:
        density = stats.norm.pdf(x, mean, np.sqrt(variance))
        ax.plot(x, density, "--", color=COLOURS["mle"], label="MLE (Gaussian)")
    else:
        reason = ": no spread" if variance == 0 else ""
        remark(ax, f"MLE undefined for {ax.get_title()}{reason}")


def _draw_ticks(ax: Axes, values: Array) -> None:
    heights = np.full(len(values), 0.03)
    along_floor = ax.get_xaxis_transform()  # y is then a fraction of the panel's height
    ax.plot(values, heights, "|", label="rows", transform=along_floor, color=ink(0.8), ms=10)
