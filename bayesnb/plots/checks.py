"""How well the estimates predict."""

import warnings

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.base import clone

from bayesnb._data import Labels, Rows, Target
from bayesnb._data.labelled import Groups
from bayesnb._util.arguments import ESTIMATES, Seed, as_generator, whole_number
from bayesnb._util.errors import BayesNBWarning, UndefinedError
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import Classifier, require_naive
from bayesnb.evaluation import calibration
from bayesnb.evaluation.scored import Scored
from bayesnb.inspection.explanation import TITLES
from bayesnb.model.base import fit_of
from bayesnb.plots.style import (
    COLOURS,
    DASHES,
    Canvas,
    Sheet,
    Size,
    ink,
    legend,
    log_x,
    one_panel,
    panels,
    remark,
    short,
    styled,
)

MOST_TEST_ROWS = 2000


def learning_scores(
    model: BayesianNB, X: Rows, y: Labels, repeats: int, seed: Seed
) -> pd.DataFrame:
    """`compare_estimates` for training sets of 2, 3, 5, … rows a class, or as many as it has.

    Each repeat sets 30% of every class aside, and scores all its sizes on those rows.
    """
    require_naive(model, "A learning curve")
    table = fit_of(model).read(X)
    target, rng = Target.of(y, None, len(table)).among(model.classes_), as_generator(seed)
    labels, sizes = target.classes[target.codes], np.bincount(target.codes)
    most = 0.7 * np.median(sizes[sizes > 0])
    if most < 3:
        raise ValueError("Learning curves need at least five rows in most classes.")
    if not model.fit_.conjugate:
        raise ValueError("Learning curves refit many times, so they need conjugate priors.")
    unfitted, scores = clone(model).set_params(inference="conjugate"), {}
    for repeat in range(whole_number("repeats", repeats, 1)):
        order = rng.permutation(len(table))
        rank = pd.Series(target.codes[order]).groupby(target.codes[order]).cumcount().to_numpy()
        spare = rank < np.maximum(np.floor(0.7 * sizes), 1)[target.codes[order]]
        test = order[~spare][:MOST_TEST_ROWS]
        for size in np.unique(np.geomspace(2, min(int(most), 1000), 7).round().astype(int)):
            train = order[spare & (rank < size)]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", BayesNBWarning)  # the MLE's zeros are the point
                fresh = clone(unfitted).partial_fit(
                    table.rows(train).data, labels[train], model.classes_
                )
                rows = table.rows(test).data
                scores[size, repeat] = fresh.compare_estimates(rows, labels[test], method="test")
    return pd.concat(scores, names=["size", "repeat"]).drop(columns="note")


@styled
def learning_curves(
    model: BayesianNB,
    X: Rows,
    y: Labels,
    repeats: int = 20,
    random_state: Seed = 0,
    *,
    figure: Sheet | None = None,
    figsize: Size = None,
) -> Canvas:
    """The four estimates' test error and Brier score, as the training set grows.

    The Brier score stands in for the log loss, which the MLE's zeros make infinite. A point is
    left out where its estimate was undefined in most repeats.
    """
    scores = learning_scores(model, X, y, repeats, random_state).groupby(["estimate", "size"])
    means = scores.mean().where(scores.count() >= repeats / 2)
    figure = panels(figure, figsize, 3.8)
    axes = figure.subplots(1, 2)
    for estimate in ESTIMATES:
        own = means.loc[estimate]
        style = {"color": COLOURS[estimate], "ls": DASHES[estimate], "marker": "o", "ms": 4}
        name = TITLES[estimate] + " (where defined)" * bool(own["brier"].isna().any())
        axes[0].plot(1 - own["accuracy"], label=name, **style)
        axes[1].plot(own["brier"], **style)
    for ax, title in zip(axes, ("Share of test rows wrong", "Brier score"), strict=True):
        log_x(ax)
        ax.set(
            title=title,
            xlabel="training rows in each class, at most",
            xticks=own.index,
            ylim=(0, None),
        )
        ax.minorticks_off()
    legend(figure, axes[0])
    return figure


@styled
def reliability(
    model: Classifier,
    X: Rows,
    y: Labels,
    *,
    method: str = "loo",
    groups: Groups = None,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """For two classes, observed against predicted risk of the second. For more, how often the
    likeliest class was right, against how sure the model was.

    `method` and `groups` are as for `evaluate`. The bars are 90% intervals for the true share.
    """
    held_out = model.held_out(X, y, None, method, groups)
    two = len(model.classes_) == 2
    canvas, ax = one_panel(ax, figsize, 4.6)
    ax.plot([0, 1], [0, 1], ":", color=ink(0.5), label="perfectly calibrated")
    least = 0.0 if two else 0.5
    for estimate in ("mle", "predictive") if fit_of(model).is_naive else ("predictive",):
        try:
            scored = Scored.of(held_out, estimate)
        except UndefinedError:
            remark(ax, f"{TITLES[estimate]} undefined")
            continue
        bands = calibration.reliability(scored, 1 if two else None)
        colour = COLOURS[estimate]
        ax.vlines(bands.said, bands.lower, bands.upper, color=colour, alpha=0.4, lw=2)
        ax.plot(bands.said.array, bands.seen.array, "o-", color=colour, label=TITLES[estimate])
        least = min(least, bands.said.min())
    ax.set(xlim=(least - 0.03, 1.02), ylim=(-0.02, 1.02), yticks=np.linspace(0, 1, 6))
    if two:
        label = short(model.classes_[1])
        ax.set_title("A curve flatter than the line is overconfident")
        ax.set(xlabel=f"predicted risk of {label}", ylabel=f"observed share of {label}")
    else:
        ax.set_title("Points below the line are overconfident")
        ax.set_xlabel("probability given to the likeliest class")
        ax.set_ylabel("share of rows that were right")
    legend(canvas, ax)
    return canvas
