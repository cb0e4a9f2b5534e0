"""Priors, posteriors and predictives, drawn as exact curves wherever they are known."""

from collections.abc import Hashable
from dataclasses import astuple
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError
from bayesnb.data import Labels, Rows
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma
from bayesnb.estimators import BayesianNB
from bayesnb.families.block import Conjugate
from bayesnb.families.categorical import Categorical
from bayesnb.inference.fit import Stream, fit_of
from bayesnb.inference.parts import Exact
from bayesnb.plots.choosing import Scalar, choose
from bayesnb.plots.style import COLOURS, DASHES, WIDTH, legend, short, shown_classes, styled
from bayesnb.results.explanation import TITLES
from bayesnb.results.smoothing import plain_counts

POINTS = ("mle", "map", "mean")
MARKERS = {"mle": "X", "map": "D", "mean": "o"}


def _draws(own: Scalar, prior: bool) -> Array:
    fit, name = own.fit, own.parameter.name
    keeps = [dict.fromkeys((each.name for each in b.unknowns), np.arange(1)) for b in fit.blocks]
    keeps[own.number] = dict.fromkeys(keeps[own.number], np.array([own.j]))
    draws = fit.draws(fit.rng(Stream.PRIOR), np.arange(fit.size), keeps, prior)[0][own.number]
    return own.parameter.shown(draws[name][:, own.k, 0])


def _exact_curves(ax: Axes, own: Scalar) -> Array:
    prior, posterior = own.marginal(prior=True), own.marginal()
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
    top = min(density.max(), 8 / (high - low) + density[30:-30].max())  # a pole must not flatten it
    if own.part.block.proper:
        ax.fill_between(x, prior.pdf(x), color=COLOURS["prior"], alpha=0.3, lw=0)
        ax.plot(x, prior.pdf(x), color=COLOURS["prior"], label="prior")
        # Bayes' rule backwards. Any other parameter is integrated out.
        logs = posterior.logpdf(x) - prior.logpdf(x)
        likelihood = top * np.exp(logs - logs.max())
        ax.plot(x, likelihood, ":", color=COLOURS["likelihood"], lw=2, label="likelihood (scaled)")
        top = max(top, min(prior.pdf(x[30:-30]).max(), 3 * top))
    ax.fill_between(x, density, color=COLOURS["posterior"], alpha=0.3, lw=0)
    ax.plot(x, density, color=COLOURS["posterior"], lw=2, label="posterior")
    ax.set_ylim(0, 1.1 * top)
    return np.linspace(low, high, 61)


@styled
def prior_posterior(
    source: object,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    *,
    parameter: str | None = None,
    alpha: float | None = None,
) -> Figure:
    """A parameter's prior, likelihood and posterior, with the MLE, MAP and mean marked.

    `source` is a fitted model, or counts such as `{"white": 7, "red": 3}` with the prior `alpha`.
    What is not named is chosen: the most informative parameter. `parameter` is a name such as
    "sigma2" or "class_prob". After MCMC, the draws are laid over the curve.
    """
    if hasattr(source, "fit"):
        if alpha is not None:
            raise ValueError("alpha is for plain counts. For a model, use with_params(alpha=...).")
        own = choose(fit_of(source), feature, level, label, parameter)
        title = own.title
    else:
        levels, counts = plain_counts(source)
        level = next(each for each in (level, feature, levels[0]) if each is not None)
        model = BayesianNB(Categorical(levels=levels), alpha=1 if alpha is None else alpha)
        # One blank row is added, so that counts of zero can be fitted too.
        weights = np.append(counts, 1)
        model.fit([[each] for each in (*levels, None)], [0] * len(weights), weights)
        own, title = choose(model.fit_, 0, level), f"P({short(level)})"
    figure, ax = plt.subplots(figsize=(WIDTH, 4))
    if own.part.block.conjugate and not own.part.alpha:
        bins = _exact_curves(ax, own)
    else:
        low, high = np.quantile(_draws(own, prior=False), [0.001, 0.999])
        bins = np.linspace(low, high, 61)
        _histogram(ax, _draws(own, prior=True), bins, COLOURS["prior"], "prior draws")
    if type(own.part) is not Exact:
        _histogram(ax, _draws(own, prior=False), bins, "#1b5e87", "MCMC draws")
    for estimate in POINTS:
        if np.isfinite(value := own.point(estimate)):
            name = f"{TITLES[estimate]} {value:.4g}"
            ax.axvline(value, color=COLOURS[estimate], ls=DASHES[estimate], lw=2, label=name)
    ax.set(xlabel=title, ylabel="density")
    legend(figure, ax, columns=3)
    return figure


def _histogram(ax: Axes, draws: Array, bins: Array, colour: str, name: str) -> None:
    ax.stairs(
        np.histogram(draws, bins)[0] / len(draws) / np.diff(bins), bins, color=colour, label=name
    )


def _class_panels(
    model: BayesianNB, height: float, **options: Any
) -> tuple[Figure, list[tuple[int, Axes]], str]:
    """A panel for each class shown, as (place, axes) pairs."""
    places, remark = shown_classes(model)
    rows = -(-len(places) // 3)
    columns = -(-len(places) // rows)
    size = (WIDTH, rows * height + 1)
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False, **options)
    for ax in axes.flat[len(places) :]:
        ax.remove()
    for k, ax in zip(places, axes.flat, strict=False):
        ax.set_title(short(model.classes_[k], 22))
    return figure, list(zip(places, axes.flat, strict=False)), remark


def _mark_points(ax: Axes, points: dict[str, Any]) -> None:
    for (estimate, point), size in zip(points.items(), (12, 6, 7), strict=True):
        (mark,) = ax.plot(*point, MARKERS[estimate], label=TITLES[estimate], clip_on=False)
        mark.set(color=COLOURS[estimate], mec="white", ms=size)


def _shade(ax: Axes, x: Array, y: Array, density: Array) -> None:
    """The regions of highest density that hold 50%, 80% and 95%."""
    order = np.argsort(density)
    below = np.cumsum(density[order]) / density.sum()
    levels = np.unique([*density[order][np.searchsorted(below, [0.05, 0.2, 0.5])], np.inf])
    levels[-1] = 2 * density.max()
    colours = [(COLOURS["posterior"], alpha) for alpha in (0.25, 0.5, 0.9)]
    ax.tricontourf(x, y, density, np.append(levels[:-1] * (1 - 1e-9), levels[-1]), colors=colours)


@styled
def simplex(model: BayesianNB, feature: Hashable = None) -> Figure:
    """Each class's Dirichlet posterior on a triangle, for a column with three levels."""

    def three(block: Conjugate) -> Array | bool:
        levels = isinstance(block.prior, Dirichlet) and block.unknowns[0].dim == "level"
        return levels and cast(Dirichlet, block.prior).total(1.0)[0] == 3

    own = choose(fit_of(model), feature, suits=three, needs="a column with three levels")
    part, features, levels = own.part, own.parameter.features, own.parameter.levels
    part.check_proper()
    span = np.flatnonzero([each == features[own.j] for each in features])
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    a, b = np.triu_indices(200)
    grid = (np.stack([a, b - a, 199 - b]) + 1 / 3) / 200
    posterior = cast(Dirichlet, part.block.posterior)
    concentration = (posterior.counts + posterior.alpha)[:, span]
    figure, panels, remark = _class_panels(model, 2.8)
    for k, ax in panels:
        logs = (concentration[k] - 1) @ np.log(grid)
        x, y = corners.T @ grid
        _shade(ax, x, y, np.exp(logs - logs.max()))
        ax.fill(*corners.T, fill=False, color="0.3")
        _mark_points(ax, {e: part.point(e)[own.parameter.name][k, span] @ corners for e in POINTS})
        places = [(-0.1, -0.11, "left"), (1.1, -0.11, "right"), (0.5, 0.92, "center")]
        for level, (x, y, side) in zip(levels[span], places, strict=True):
            ax.text(x, y, short(level, 16 if y > 0 else 30 // min(len(panels), 3)), ha=side, size=9)
        ax.set(aspect=1, xlim=(-0.1, 1.1), ylim=(-0.15, 1.02))
        ax.axis("off")
    figure.suptitle(f"The levels of {short(features[own.j])}: 50%, 80% and 95% regions{remark}")
    legend(figure, panels[0][1])
    return figure


def _gaussian(model: BayesianNB, feature: Hashable) -> tuple[Scalar, NormalInverseGamma, str]:
    """A column's mean, each class's posterior for that column, and the column's name."""

    def suits(block: Conjugate) -> bool:
        return isinstance(block.prior, NormalInverseGamma) and block.conjugate

    own = choose(
        fit_of(model), feature, suits=suits, needs="a Gaussian column with a conjugate prior"
    )
    posterior = cast(NormalInverseGamma, own.part.block.posterior)[:, np.array(own.j)]
    return own, posterior, own.parameter.scale + short(own.parameter.features[own.j])


@styled
def predictive(
    model: BayesianNB, feature: Hashable = None, X: Rows | None = None, y: Labels | None = None
) -> Figure:
    """The Student-t predictive against the MLE's Gaussian. X and y add the rows, as ticks."""
    own, column, name = _gaussian(model, feature)
    mle = own.part.point("mle")
    figure, panels, remark = _class_panels(model, 2.6, sharex=True, sharey=True)
    curve, shown = column.student_t, [k for k, _ in panels]
    reach = 4.5 / (curve.scale * np.sqrt(2 * column.a))  # 4.5 times the Student t's own scale
    x = np.linspace((column.m - reach)[shown].min(), (column.m + reach)[shown].max(), 800)
    student = np.exp(curve.log_density(x[:, None]))
    for k, ax in panels:
        label = "posterior predictive (Student t)"
        ax.plot(x, student[:, k], color=COLOURS["predictive"], lw=2, label=label)
        if (variance := mle["sigma2"][k, own.j]) > 0:
            normal = stats.norm.pdf(x, mle["mu"][k, own.j], np.sqrt(variance))
            ax.plot(x, normal, "--", color=COLOURS["mle"], label="MLE (Gaussian)")
        if X is not None:
            values = own.part.block.encode(own.fit.read(X))[
                np.asarray(y) == model.classes_[k], own.j
            ][:500]
            ax.plot(values, np.zeros(len(values)), "|", color="0.2", ms=14, label="rows")
        ax.set(xlabel=name, xlim=x[[0, -1]])
        ax.locator_params("x", nbins=4)
    panels[0][1].set_ylabel("density")
    figure.suptitle(f"The next value of {name}{remark}")
    legend(figure, *(ax for _, ax in panels))
    return figure


@styled
def normal_inverse_gamma(model: BayesianNB, feature: Hashable = None) -> Figure:
    """Each class's joint posterior of a Gaussian column's mean and variance."""
    own, column, name = _gaussian(model, feature)
    figure, panels, remark = _class_panels(model, 2.8)
    for k, ax in panels:
        centre, kappa, a, b = astuple(column[np.array(k)])
        variance = stats.invgamma(a, scale=b)
        reach = stats.t.ppf(0.998, 2 * a) * np.sqrt(b / a / kappa)
        mu, sigma2 = np.meshgrid(
            np.linspace(centre - reach, centre + reach, 100),
            np.linspace(variance.ppf(1e-5), variance.ppf(0.995), 100),
        )
        density = variance.pdf(sigma2) * stats.norm.pdf(mu, centre, np.sqrt(sigma2 / kappa))
        _shade(ax, mu.ravel(), sigma2.ravel(), density.ravel())
        point = own.part.block.point
        _mark_points(ax, {e: [v[k, own.j] for v in point(e).values()] for e in POINTS})
        ax.set_xlabel("mean μ")
        ax.locator_params("x", nbins=3)
    panels[0][1].set_ylabel("variance σ²")
    figure.suptitle(f"{name}: 50%, 80% and 95% posterior regions{remark}")
    legend(figure, panels[0][1])
    return figure
