"""ArviZ's forest plot, with a panel for each column and the MLE beside each interval."""

from typing import Any

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from bayesnb._util.arguments import probability, whole_number
from bayesnb._util.arrays import Array, spans
from bayesnb.bridges.arviz.datatree import select
from bayesnb.estimators import BayesianNB
from bayesnb.families.block import Block
from bayesnb.model.base import Stream, fit_of
from bayesnb.model.naive import NaiveModel
from bayesnb.plots.style import (
    COLOURS,
    WIDTH,
    Canvas,
    Sheet,
    Size,
    legend,
    panels,
    short,
    shown_classes,
    styled,
)

PANEL_ROWS = 30

type Panel = tuple[str, list[str], Array, Array]  # title, row names, (S, rows) draws, MLEs


def _without_complements(block: Block, keep: Array) -> Array:
    """Of a column with two levels, keep the second, as True is: the first is only 1 minus it."""
    if not len(block.positions) or block.kind not in ("level", "binary"):
        return keep
    column = pd.factorize(block.main_parameter.features)[0]
    pair = np.bincount(column)[column[keep]] == 2
    return keep[~(pair & (np.diff(column[keep], append=-1) == 0))]


def _most_informative(fit: NaiveModel, keeps: list[Array], most: int) -> list[Array]:
    """Whole columns where they are small, and otherwise single levels or words."""
    scores = []
    for block, keep in zip(fit.blocks, keeps, strict=True):
        nats = pd.Series(np.inf if block is fit.class_block else block.information())
        columns = nats.groupby(pd.factorize(block.main_parameter.features)[0])
        scores.append(
            columns.transform("sum").where(columns.transform("size") <= 4, nats).to_numpy()[keep]
        )
    joined = np.concatenate(scores)
    best = np.isin(np.arange(len(joined)), np.argsort(-joined, kind="stable")[: most + 1])
    chosen = np.split(best, np.cumsum([len(each) for each in scores])[:-1])
    return [keep[own] for keep, own in zip(keeps, chosen, strict=True)]


def _panels(fit: NaiveModel, keeps: list[Array], classes: Array) -> list[Panel]:
    panels, labels = [], [short(label, 14) for label in fit.classes[classes]]
    for number, (posterior, keep) in enumerate(zip(fit.posteriors, keeps, strict=True)):
        if not len(keep) or not posterior.block.names:
            continue
        first, rng = posterior.block.main_parameter, fit.rng(Stream.POSTERIOR, number)
        draws = posterior.draws(rng, np.arange(fit.n_draws), {first.name: keep})[first.name]
        draws, mle = (
            first.on_user_scale(draws[:, classes]),
            posterior.point("mle")[first.name][np.ix_(classes, keep)],
        )
        features, levels = first.features[keep], first.levels[keep]
        if (
            posterior.block.kind == "words" and not posterior.block.family.is_text
        ):  # count columns share one panel
            features, levels = np.full(len(keep), "the counts"), features
        for feature in dict.fromkeys(features):
            own = np.flatnonzero([each == feature for each in features])
            subject = "the classes" if feature is None else first.scale + short(feature)
            title = f"{first.title.capitalize()}{'s' * first.probability} of {subject}"
            for some in (own[span] for span in spans(len(own), PANEL_ROWS // len(labels))):
                names = [
                    label if level is None else f"{short(level, 15)} | {label}"
                    for level in levels[some]
                    for label in labels
                ]
                flat = draws[..., some].transpose(0, 2, 1).reshape(len(draws), -1)
                panels.append((title, names, flat, mle[:, some].T.ravel()))
    return panels


def _draw(ax: Axes, panel: Panel, ci_prob: float) -> None:
    title, names, draws, mle = panel
    rows = np.arange(len(names))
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
    ax.plot(mle, rows + 0.33, "^", color=COLOURS["mle"], ms=5, label="MLE")
    if len(none := rows[np.isnan(mle)]):
        edge: dict[str, Any] = {
            "transform": ax.get_yaxis_transform(),
            "color": COLOURS["mle"],
            "ms": 5,
        }
        ax.plot(
            np.full(len(none), 0.02), none + 0.33, "x", label="MLE undefined: no values", **edge
        )
    label = f"posterior mean, 50% and {ci_prob:.0%} intervals"
    ax.plot([], [], "o-", mfc="white", label=label, color=COLOURS["mean"])
    ax.set_yticks(rows, names, size="small")
    ax.tick_params(labelleft=True, left=False)
    ax.set(title=title, ylim=(len(rows) - 0.3, -0.6))
    ax.locator_params("x", nbins=4)


@styled
def forest(
    model: BayesianNB,
    features: object = None,
    ci_prob: float = 0.95,
    most: int = 54,
    *,
    figure: Sheet | None = None,
    figsize: Size = None,
) -> Canvas:
    """Credible intervals of the probabilities, means and rates, with the MLE beside each.

    `features` is as for `to_datatree`. Past `most` rows, the most informative are shown. A
    column with two levels shows one.
    """
    probability("ci_prob", ci_prob)
    fit = fit_of(model).naive
    pairs = zip(fit.blocks, select(fit, features), strict=True)
    keeps = [_without_complements(block, next(iter(keep.values()))) for block, keep in pairs]
    classes, some = shown_classes(model)
    per_class = min(max(whole_number("most", most, 1) // len(classes) - 1, 1), 20)
    if (total := sum(map(len, keeps)) - 1) > per_class:
        keeps = _most_informative(fit, keeps, per_class)
        some += f"\nThe {per_class} most informative of {total:,} columns, levels or words"
    drawn = _panels(fit, keeps, classes)
    # Two stacks of panels, each panel going on the shorter. A title takes three rows' room.
    stacks: list[list[Panel]] = [[] for _ in drawn[:2]]

    def height(stack: list[Panel]) -> int:
        return sum(len(panel[1]) + 3 for panel in stack)

    for panel in drawn:
        min(stacks, key=height).append(panel)
    tallest = max(map(height, stacks))
    figure, axes = panels(figure, figsize, 1.1 + 0.21 * tallest, WIDTH + 1), []
    for side, stack in zip(
        figure.subfigures(1, len(stacks), squeeze=False)[0], stacks, strict=True
    ):
        ratios = [len(panel[1]) + 0.3 for panel in stack]
        spare = [tallest - height(stack) - 1] if tallest - height(stack) > 3 else []
        grid = side.add_gridspec(len(ratios + spare), height_ratios=ratios + spare)
        for i, panel in enumerate(stack):
            axes.append(side.add_subplot(grid[i]))
            _draw(axes[-1], panel, ci_prob)
    figure.suptitle(f"What each class is like{some}")
    legend(figure, *axes)
    return figure
