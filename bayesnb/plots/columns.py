"""One column's whole posterior, or its predictive, with a panel for each class."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from bayesnb._data import Labels, Rows
from bayesnb._data.target import class_places
from bayesnb._util.arrays import Array
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma
from bayesnb.estimators import BayesianNB
from bayesnb.families.block import Block
from bayesnb.inspection.explanation import TITLES
from bayesnb.model.base import Stream, fit_of
from bayesnb.plots.choosing import Scalar, choose
from bayesnb.plots.densities import POINTS
from bayesnb.plots.style import (
    COLOURS,
    Canvas,
    Sheet,
    Size,
    ink,
    legend,
    one_panel,
    panels,
    remark,
    short,
    shown_classes,
    styled,
)

MARKERS = {"mle": ("X", 12), "map": ("D", 6), "mean": ("o", 7)}
REGIONS = np.array([0.95, 0.8, 0.5])
MOST_DOTS = 1000

type Where = tuple[Axes | None, Sheet | None, Size]


def _class_panels(
    model: BayesianNB, label: Hashable, where: Where, title: str, **options: Any
) -> tuple[Canvas, list[tuple[int, Axes]]]:
    """A panel for each class shown, as (place, axes) pairs."""
    (ax, figure, figsize), (places, some) = where, shown_classes(model)
    if label is not None:
        places, some = class_places(np.array([label], dtype=object), model.classes_), ""
    if ax is not None:
        if len(places) > 1 or figure is not None:
            raise ValueError("ax holds one class: name it with label=, or pass figure= instead.")
        canvas, axes = one_panel(ax, figsize, 0)[0], [ax]
    else:
        rows = -(-len(places) // 3)
        canvas = panels(figure, figsize, 2.8 * rows + 1)
        axes = list(canvas.subplots(rows, -(-len(places) // rows), squeeze=False, **options).flat)
        canvas.suptitle(title + some)
    for spare in axes[len(places) :]:
        spare.remove()
    for k, own in zip(places, axes, strict=False):
        own.set_title(short(model.classes_[k], 22))
    return canvas, list(zip(places, axes, strict=False))


def _mark_points(
    ax: Axes, own: Scalar, points: dict[str, Any], titles: dict[str, str] = TITLES
) -> None:
    for estimate, point in points.items():
        if not np.isfinite(point).all():
            remark(ax, f"{titles[estimate]} {own.why_missing(estimate)} for {ax.get_title()}")
            continue
        marker, size = MARKERS[estimate]
        (mark,) = ax.plot(*point, marker, label=titles[estimate], clip_on=False)
        mark.set(color=COLOURS[estimate], mec="white", ms=size)


def _shades(colour: str) -> list[tuple[str, float]]:
    return [(colour, alpha) for alpha in (0.25, 0.5, 0.9)]


def _dots(ax: Axes, x: Array, y: Array, colour: str) -> None:
    step = -(-len(x) // MOST_DOTS)
    ax.plot(x[::step], y[::step], ".", color=colour, ms=3, alpha=0.5, label="draws")


def _column_draws(own: Scalar, places: Array) -> dict[str, Array]:
    keep = dict.fromkeys(own.block.names, places)
    return own.posterior.draws(own.fit.rng(Stream.POSTERIOR), np.arange(own.fit.n_draws), keep)


def _level_counts(block: Block) -> list[int]:
    """For each of the block's levels, how many its column has; or 0 if it has none."""
    if block.kind != "level" or not len(block.positions):
        return [0]
    return [len(column.levels) for column in block.columns() for _ in column.levels]


@styled
def simplex(
    model: BayesianNB,
    feature: Hashable = None,
    *,
    label: Hashable = None,
    ax: Axes | None = None,
    figure: Sheet | None = None,
    figsize: Size = None,
) -> Canvas:
    """Each class's Dirichlet posterior on a triangle, for a column with three levels.

    `label` keeps one class, whose panel can then go in `ax`.
    """

    def three(block: Block) -> Array | bool:
        return np.array(_level_counts(block)) == 3

    own = choose(fit_of(model).naive, feature, suits=three, needs="a column with three levels")
    features = own.parameter.features
    levels = own.parameter.levels
    own.posterior.check_proper()
    span = np.flatnonzero([each == features[own.j] for each in features])
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    a, b = np.triu_indices(120)
    grid = (np.stack([a, b - a, 119 - b]) + 1 / 3) / 120
    posterior = own.belief()
    concentration = (posterior.counts + posterior.alpha)[:, span]
    title = f"The levels of {short(features[own.j])}" + ": 50%, 80% and 95% regions" * own.exact
    canvas, shown = _class_panels(model, label, (ax, figure, figsize), title)
    for k, panel in shown:
        if own.exact:
            logs = (concentration[k] - 1) @ np.log(grid)
            density = np.exp(logs - logs.max())
            ordered = np.sort(density)
            edges = ordered[np.searchsorted(np.cumsum(ordered) / ordered.sum(), 1 - REGIONS)]
            x, y = corners.T @ grid
            edges = np.append(np.unique(edges) * (1 - 1e-9), 2)
            panel.tricontourf(x, y, density, edges, colors=_shades(COLOURS["posterior"]))
        else:
            x, y = (np.exp(_column_draws(own, span)[own.parameter.name][:, k]) @ corners).T
            _dots(panel, x, y, COLOURS["posterior"])
        panel.fill(*corners.T, fill=False, color=ink(0.7))
        _mark_points(
            panel,
            own,
            {e: own.posterior.point(e)[own.parameter.name][k, span] @ corners for e in POINTS},
        )
        places = [(-0.1, -0.11, "left"), (1.1, -0.11, "right"), (0.5, 0.92, "center")]
        for level, (x, y, side) in zip(levels[span], places, strict=True):
            name = short(level, 16 if y > 0 else 30 // min(len(shown), 3))
            panel.text(x, y, name, ha=side, size="small")
        panel.set(aspect=1, xlim=(-0.1, 1.1), ylim=(-0.15, 1.02))
        panel.axis("off")
    legend(canvas, *(panel for _, panel in shown))
    return canvas


def _gaussian(model: BayesianNB, feature: Hashable) -> tuple[Scalar, str]:
    """A column's mean, and the column's name."""

    def suits(block: Block) -> bool:
        return isinstance(block.prior, NormalInverseGamma)

    own = choose(
        fit_of(model).naive, feature, suits=suits, needs="a column that is Gaussian by itself"
    )
    return own, own.parameter.scale + short(own.parameter.features[own.j])


def _mean_and_variance(own: Scalar, k: int) -> tuple[Array, Array]:
    draws = _column_draws(own, np.array([own.j]))
    return draws["mu"][:, k, 0], draws["sigma2"][:, k, 0]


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
    figure: Sheet | None = None,
    figsize: Size = None,
) -> Canvas:
    """The Student-t predictive against the MLE's Gaussian. X and y add the rows, as ticks.

    The density is on a log scale, which shows the tails, unless `log` is false. `label` keeps one
    class, whose panel can then go in `ax`.
    """
    own, name = _gaussian(model, feature)
    column = own.belief()[:, np.array(own.j)]
    mle, centre = own.posterior.point("mle"), own.posterior.point("mean")["mu"][:, own.j]
    where, title = (ax, figure, figsize), f"The next value of {name}"
    canvas, shown = _class_panels(model, label, where, title, sharex=True, sharey=True)
    places, highest = [k for k, _ in shown], 0.0
    reach = 5 * np.sqrt(column.b / column.a * (1 + 1 / column.kappa))  # of the Student t's scale
    x = np.linspace((centre - reach)[places].min(), (centre + reach)[places].max(), 800)
    for k, panel in shown:
        if own.exact:
            density, kind = np.exp(column[np.array(k)].log_predictive(x)), "Student t"
        else:
            mu, sigma2 = (draws[:4000, None] for draws in _mean_and_variance(own, k))
            density, kind = stats.norm.pdf(x, mu, np.sqrt(sigma2)).mean(axis=0), "from draws"
        panel.plot(
            x, density, color=COLOURS["predictive"], lw=2, label=f"posterior predictive ({kind})"
        )
        highest = max(highest, density.max())
        if (variance := mle["sigma2"][k, own.j]) > 0:
            normal = stats.norm.pdf(x, mle["mu"][k, own.j], np.sqrt(variance))
            panel.plot(x, normal, "--", color=COLOURS["mle"], label="MLE (Gaussian)")
        else:
            remark(panel, f"MLE undefined for {panel.get_title()}: no spread")
        if X is not None:
            values = own.block.encode(own.fit.read(X))[:, own.j]
            values = values[np.asarray(y) == model.classes_[k]][:500]
            floor: dict[str, Any] = {
                "transform": panel.get_xaxis_transform(),
                "color": ink(0.8),
                "ms": 10,
            }
            panel.plot(values, np.full(len(values), 0.03), "|", label="rows", **floor)
        panel.set(xlabel=name, xlim=x[[0, -1]])
        panel.locator_params("x", nbins=4)
    first = shown[0][1]
    first.set_ylabel("density")
    if log:
        top = first.get_ylim()[1]
        first.set(yscale="log", ylim=(highest / 1e4, 2 * top))
    legend(canvas, *(panel for _, panel in shown))
    return canvas


def regions(belief: NormalInverseGamma, shares: Array) -> tuple[Array, Array, Array, Array]:
    """A grid of μ and σ², the log density on it, and the heights that enclose these shares."""
    mu, sigma2 = belief.draw(np.random.default_rng(0), 20_000)
    logs = np.add(*belief.log_pdf(mu, sigma2))
    heights = np.quantile(logs, 1 - shares)
    inside = logs >= heights.min()
    reach = 1.1 * np.abs(mu - belief.m)[inside].max()
    mu, sigma2 = np.meshgrid(
        belief.m + reach * np.sinh(np.linspace(-2, 2, 120)) / np.sinh(2),
        np.geomspace(0.9 * sigma2[inside].min(), 1.1 * sigma2[inside].max(), 120),
    )
    return mu, sigma2, np.add(*belief.log_pdf(mu, sigma2)), heights


@styled
def normal_inverse_gamma(
    model: BayesianNB,
    feature: Hashable = None,
    *,
    prior: bool = False,
    label: Hashable = None,
    ax: Axes | None = None,
    figure: Sheet | None = None,
    figsize: Size = None,
) -> Canvas:
    """Each class's joint posterior of a Gaussian column's mean and variance, or its `prior`.

    `label` keeps one class, whose panel can then go in `ax`.
    """
    own, name = _gaussian(model, feature)
    block, which = own.block, "prior" if prior else "posterior"
    belief = own.belief(prior)
    if prior and not own.exact:
        raise ValueError(f"The prior on {name} is no Normal-InverseGamma. Try prior_posterior.")
    title = f"{name}: " + (f"50%, 80% and 95% {which} regions" if own.exact else "posterior draws")
    canvas, shown = _class_panels(model, label, (ax, figure, figsize), title)
    for k, panel in shown:
        of_class = belief[np.array(k), np.array(own.j)]
        if own.exact:
            mu, sigma2, logs, heights = regions(of_class, REGIONS)
            panel.contourf(
                mu, sigma2, logs, [*heights, logs.max() + 1], colors=_shades(COLOURS[which])
            )
            panel.use_sticky_edges = False
        else:
            _dots(panel, *_mean_and_variance(own, k), COLOURS[which])
        if prior:
            titles = {"map": "prior mode", "mean": "prior mean"}
            _mark_points(panel, own, {"map": of_class.mode(), "mean": of_class.mean()}, titles)
        else:
            points = {e: own.posterior.point(e) for e in POINTS}
            _mark_points(
                panel, own, {e: [p[n][k, own.j] for n in block.names] for e, p in points.items()}
            )
        panel.set_xlabel("mean μ")
        panel.locator_params("x", nbins=3)
    shown[0][1].set_ylabel("variance σ²")
    legend(canvas, *(panel for _, panel in shown))
    return canvas
