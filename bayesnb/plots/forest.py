"""ArviZ's forest plot, with a panel for each column and the MLE beside each interval."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bayesnb._util.arguments import probability, whole_number
from bayesnb._util.arrays import Array, spans
from bayesnb._util.wording import short
from bayesnb.bridges.coordinates import select
from bayesnb.estimators import BayesianNB
from bayesnb.families.block import Block
from bayesnb.families.parameter import Parameter
from bayesnb.model.base import Stream
from bayesnb.model.naive import NaiveModel, naive_of
from bayesnb.plots.style import (
    COLOURS,
    WIDTH,
    AnyFigure,
    Canvas,
    Size,
    legend,
    panels,
    shown_classes,
    styled,
)

PANEL_ROWS = 30  # at most
TITLE_ROWS = 3  # the room that a panel's title takes


class Panel(NamedTuple):
    title: str
    names: list[str]  # of its rows
    draws: Array  # (S, rows)
    mle: Array  # (rows,)


@styled
def forest(
    model: BayesianNB,
    features: object = None,
    ci_prob: float = 0.95,
    most: int = 54,
    *,
    figure: AnyFigure | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw credible intervals of the probabilities, means and rates, with the MLE beside each.

    A column with two levels shows only one, since the other's probability is 1 minus it.

    Parameters
    ----------
    model : BayesianNB
        A fitted model.
    features : list, optional
        The columns to draw, as for `to_datatree`. The default is all of them.
    ci_prob : float, default 0.95
        The probability that each credible interval holds.
    most : int, default 54
        The most intervals to draw. If there are more, the most informative are drawn.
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
    >>> figure = plots.forest(model, ["sound", "sugar"])
    >>> sorted(ax.get_title() for ax in figure.axes)[0]
    'Mean of sugar'
    """
    probability("ci_prob", ci_prob)
    fit = naive_of(model)
    keeps = []  # for each block, the places of the values to draw
    for block, selection in zip(
        fit.blocks, select(fit.blocks, fit.statistics.columns, features), strict=True
    ):
        of_first_parameter = next(iter(selection.values()))
        keeps.append(_without_complements(block, of_first_parameter))
    classes, subtitle = shown_classes(model)
    # Both counts leave out the class's own probability, which is always drawn.
    room = min(max(whole_number("most", most, 1) // len(classes) - 1, 1), 20)
    total = sum(len(keep) for keep in keeps) - 1
    if total > room:
        keeps = _most_informative(fit, keeps, room)
        subtitle += f"\nThe {room} most informative of {total:,} columns, levels or words"
    all_panels = []
    for number, keep in enumerate(keeps):
        all_panels += _block_panels(fit, number, keep, classes)
    stacks = _two_stacks(all_panels)
    tallest = max(_height(stack) for stack in stacks)
    figure = panels(figure, figsize, 1.1 + 0.21 * tallest, WIDTH + 1)
    sides = figure.subfigures(1, len(stacks), squeeze=False)[0]
    axes = []
    for side, stack in zip(sides, stacks, strict=True):
        axes += _draw_stack(side, stack, tallest, ci_prob)
    figure.suptitle(f"What each class is like{subtitle}")
    legend(figure, *axes)
    return figure


def _without_complements(block: Block, keep: Array) -> Array:
    """Of a column with two levels, keep the second, as True is: the first is only 1 minus it."""
    if not len(block.positions) or block.kind not in ("level", "binary"):
        return keep
    column = pd.factorize(block.main_parameter.features)[0]
    has_two_levels = np.bincount(column)[column[keep]] == 2
    next_is_same_column = np.diff(column[keep], append=-1) == 0
    return keep[~(has_two_levels & next_is_same_column)]


def _most_informative(fit: NaiveModel, keeps: list[Array], most: int) -> list[Array]:
    """Keep whole columns where they have few levels, and otherwise single levels or words."""
    scores = []
    for block, keep in zip(fit.blocks, keeps, strict=True):
        information = pd.Series(np.inf if block is fit.class_block else block.information())
        columns = information.groupby(pd.factorize(block.main_parameter.features)[0])
        has_few_levels = columns.transform("size") <= 4
        score = columns.transform("sum").where(has_few_levels, information)
        scores.append(score.to_numpy()[keep])
    all_scores = np.concatenate(scores)
    is_best = np.zeros(len(all_scores), dtype=bool)
    is_best[np.argsort(-all_scores, kind="stable")[: most + 1]] = True
    block_ends = np.cumsum([len(keep) for keep in keeps])
    by_block = np.split(is_best, block_ends[:-1])
    return [keep[chosen] for keep, chosen in zip(keeps, by_block, strict=True)]


def _block_panels(fit: NaiveModel, number: int, keep: Array, classes: Array) -> list[Panel]:
    """A panel for each of a block's columns, or several if a column has many levels."""
    posterior = fit.posteriors[number]
    block = posterior.block
    if not len(keep) or not block.names:
        return []
    parameter = block.main_parameter
    rng = fit.rng(Stream.POSTERIOR, number)
    draws = posterior.draws(rng, np.arange(fit.n_draws), {parameter.name: keep})[parameter.name]
    draws = parameter.on_user_scale(draws[:, classes])  # (S, classes, kept)
    mle = posterior.point("mle")[parameter.name][np.ix_(classes, keep)]
    features = parameter.features[keep]
    levels = parameter.levels[keep]
    if block.kind == "words" and not block.family.is_text:  # columns of counts share one panel
        levels = features
        features = np.full(len(keep), "the counts")
    labels = [short(label, 14) for label in fit.classes[classes]]
    found = []
    for feature in dict.fromkeys(features):
        in_column = np.flatnonzero([name == feature for name in features])
        for span in spans(len(in_column), PANEL_ROWS // len(labels)):
            places = in_column[span]
            names = [_row_name(level, label) for level in levels[places] for label in labels]
            by_row = draws[..., places].transpose(0, 2, 1).reshape(len(draws), -1)
            found.append(Panel(_title(parameter, feature), names, by_row, mle[:, places].T.ravel()))
    return found


def _title(parameter: Parameter, feature: object) -> str:
    quantity = parameter.title.capitalize()
    if parameter.probability:
        quantity += "s"
    subject = "the classes" if feature is None else parameter.scale + short(feature)
    return f"{quantity} of {subject}"


def _row_name(level: object, label: str) -> str:
    return label if level is None else f"{short(level, 15)} | {label}"


def _height(stack: list[Panel]) -> int:
    return sum(len(panel.names) + TITLE_ROWS for panel in stack)


def _two_stacks(all_panels: list[Panel]) -> list[list[Panel]]:
    """Put each panel in turn on the shorter stack."""
    stacks: list[list[Panel]] = [[] for _ in all_panels[:2]]
    for panel in all_panels:
        min(stacks, key=_height).append(panel)
    return stacks


def _draw_stack(side: AnyFigure, stack: list[Panel], tallest: int, ci_prob: float) -> list[Axes]:
    heights = [len(panel.names) + 0.3 for panel in stack]
    spare = tallest - _height(stack)
    if spare > TITLE_ROWS:  # leave it empty, so that rows are as tall as in the other stack
        heights.append(spare - 1)
    grid = side.add_gridspec(len(heights), height_ratios=heights)
    axes = []
    for place, panel in enumerate(stack):
        ax = side.add_subplot(grid[place])
        _draw_panel(ax, panel, ci_prob)
        axes.append(ax)
    return axes


def _draw_panel(ax: Axes, panel: Panel, ci_prob: float) -> None:
    rows = np.arange(len(panel.names))
    _draw_intervals(ax, panel.draws, ci_prob)
    ax.plot(panel.mle, rows + 0.33, "^", color=COLOURS["mle"], ms=5, label="MLE")
    undefined = rows[np.isnan(panel.mle)]
    if len(undefined):
        ax.plot(
            np.full(len(undefined), 0.02),
            undefined + 0.33,
            "x",
            transform=ax.get_yaxis_transform(),  # x is then a fraction of the panel's width
            color=COLOURS["mle"],
            ms=5,
            label="MLE undefined: no values",
        )
    label = f"posterior mean, 50% and {ci_prob:.0%} intervals"
    ax.plot([], [], "o-", mfc="white", label=label, color=COLOURS["mean"])
    ax.set_yticks(rows, panel.names, size="small")
    ax.tick_params(labelleft=True, left=False)
    ax.set(title=panel.title, ylim=(len(rows) - 0.3, -0.6))
    ax.locator_params("x", nbins=4)


def _draw_intervals(ax: Axes, draws: Array, ci_prob: float) -> None:
    """Have ArviZ draw (S, rows) draws in our axes, with row i at height i."""
    import arviz as az  # over a second to import, which the report's figures need not wait for
    import xarray as xr

    rows = np.arange(draws.shape[1])
    data = xr.Dataset({"value": (("chain", "draw", "row"), draws[None])}, {"row": rows})
    targets = xr.DataArray(np.array([ax, ax]), coords={"column": ["labels", "forest"]})
    viz = xr.DataTree(xr.Dataset({"figure": np.array(ax.figure, dtype=object), "plot": targets}))
    blue = {"color": COLOURS["mean"]}
    az.plot_forest(
        xr.DataTree.from_dict({"posterior": data}),
        plot_collection=az.PlotCollection(
            data, viz, aes={"y": ["row"]}, y=rows, backend="matplotlib"
        ),
        combined=True,
        labels=[],
        point_estimate="mean",
        ci_kind="eti",
        ci_probs=(min(0.5, ci_prob), ci_prob),
        visuals={
            "twig": blue | {"width": 1.2},
            "trunk": blue | {"width": 3.5},
            "point_estimate": blue,
            "ticklabels": False,
            "remove_axis": False,
        },
    )
