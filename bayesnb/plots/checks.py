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
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import Classifier, require_naive
from bayesnb.estimators.holding_out import hold_out
from bayesnb.evaluation import calibration
from bayesnb.evaluation.scored_rows import ScoredRows
from bayesnb.inspection.explanation import TITLES
from bayesnb.model.base import fit_of
from bayesnb.plots.style import (
    COLOURS,
    DASHES,
    AnyFigure,
    Canvas,
    Size,
    ink,
    legend,
    log_x,
    one_panel,
    panels,
    remark,
    styled,
)

MAX_TEST_ROWS = 2000  # which give an error rate to within about a point
TRAINING_FRACTION = 0.7  # the customary split


def learning_scores(
    model: BayesianNB, X: Rows, y: Labels, repeats: int, seed: Seed
) -> pd.DataFrame:
    """`compare_estimates` for training sets of 2, 3, 5, … rows a class, or as many as it has.

    Each repeat sets 30% of every class aside, and scores all its sizes on those rows.
    """
    require_naive(model, "A learning curve")
    table = fit_of(model).read(X)
    target = Target.of(y, None, len(table)).among(model.classes_)
    rng = as_generator(seed)
    labels = target.classes[target.codes]
    class_sizes = np.bincount(target.codes)
    largest = TRAINING_FRACTION * np.median(class_sizes[class_sizes > 0])
    if largest < 3:
        raise ValueError("Learning curves need at least five rows in most classes.")
    if not model.fit_.conjugate:
        raise ValueError("Learning curves refit many times, so they need conjugate priors.")
    sizes = np.unique(np.geomspace(2, min(int(largest), 1000), 7).round().astype(int))
    max_for_training = np.maximum(np.floor(TRAINING_FRACTION * class_sizes), 1)
    unfitted = clone(model).set_params(inference="conjugate")
    scores = {}
    for repeat in range(whole_number("repeats", repeats, 1)):
        order = rng.permutation(len(table))
        codes = target.codes[order]
        place_in_class = pd.Series(codes).groupby(codes).cumcount().to_numpy()
        for_training = place_in_class < max_for_training[codes]
        test = order[~for_training][:MAX_TEST_ROWS]
        test_rows = table.rows(test).data
        for size in sizes:
            train = order[for_training & (place_in_class < size)]
            fresh = clone(unfitted)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", BayesNBWarning)  # the MLE's zeros are expected
                fresh.partial_fit(table.rows(train).data, labels[train], model.classes_)
                comparison = fresh.compare_estimates(test_rows, labels[test], method="test")
            scores[size, repeat] = comparison
    return pd.concat(scores, names=["size", "repeat"]).drop(columns="note")


@styled
def learning_curves(
    model: BayesianNB,
    X: Rows,
    y: Labels,
    repeats: int = 20,
    random_state: Seed = 0,
    *,
    figure: AnyFigure | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw the four estimates' test error and Brier score, as the training set grows.

    The Brier score stands in for the log loss, which the MLE's zeros make infinite. A point is
    left out where its estimate was undefined in most repeats.

    Parameters
    ----------
    model : BayesianNB
        A fitted model with conjugate priors. Its arguments are used for each new fit.
    X, y : table and labels
        The rows to split. Each repeat tests on 30% of every class, and trains on some of the rest.
        A class with fewer rows than the x axis says gives all that it has.
    repeats : int, default 20
        How many random splits to average over.
    random_state : int, Generator or None, default 0
        Fixes the splits.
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
    >>> figure = plots.learning_curves(model, X, y, repeats=2)
    >>> [ax.get_title() for ax in figure.axes]
    ['Test error rate', 'Brier score']
    """
    scores = learning_scores(model, X, y, repeats, random_state).groupby(["estimate", "size"])
    means = scores.mean().where(scores.count() >= repeats / 2)
    figure = panels(figure, figsize, 3.8)
    left, right = figure.subplots(1, 2)
    for estimate in ESTIMATES:
        curve = means.loc[estimate]
        style = {"color": COLOURS[estimate], "ls": DASHES[estimate], "marker": "o", "ms": 4}
        name = TITLES[estimate]
        if curve["brier"].isna().any():
            name += " (where defined)"
        left.plot(1 - curve["accuracy"], label=name, **style)
        right.plot(curve["brier"], **style)
    left.set_title("Test error rate")
    right.set_title("Brier score")
    for ax in (left, right):
        log_x(ax)
        ax.set(xlabel="training rows per class", xticks=curve.index, ylim=(0, None))
        ax.minorticks_off()
    legend(figure, left)
    return figure


@styled
def reliability(
    model: Classifier,
    X: Rows,
    y: Labels,
    *,
    method: str = "loo",
    groups: Groups = None,
    unlabelled: Rows | None = None,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """Draw how often things happened, against the probability that the model gave them.

    For two classes, that is the observed against the predicted risk of the second. For more, it
    is how often the likeliest class was right, against the model's confidence. The bars are 90%
    intervals for the true proportion. A `BayesianNB` also shows its MLE.

    Parameters
    ----------
    model : BayesianNB or SemiNaiveNB
        A fitted model.
    X, y : table and labels
        The rows to score.
    method : {"loo", "test", "forward"}, default "loo"
        As for `evaluate`: "loo" is for the training rows, and "test" for new ones.
    groups : array or False, optional
        As for `evaluate`: rows of one group are held out together.
    unlabelled : table, optional
        As for `evaluate`: the unlabelled rows that the model was fitted with.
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
    >>> figure = plots.reliability(model, X, y)
    >>> figure.axes[0].get_xlabel()
    'predicted risk of yes'
    """
    held_out = hold_out(model, X, y, None, method, groups, unlabelled=unlabelled)
    has_two_classes = len(model.classes_) == 2
    estimates = tuple(name for name in ("mle", "predictive") if name in fit_of(model).estimates)
    canvas, ax = one_panel(ax, figsize, 4.6)
    ax.plot([0, 1], [0, 1], ":", color=ink(0.5), label="perfectly calibrated")
    left_edge = 0.0 if has_two_classes else 0.5
    for estimate in estimates:
        try:
            scored = ScoredRows.of(held_out, estimate)
        except UndefinedError:
            remark(ax, f"{TITLES[estimate]} undefined")
            continue
        bins = calibration.reliability(scored, 1 if has_two_classes else None)
        colour = COLOURS[estimate]
        ax.vlines(bins.predicted, bins.lower, bins.upper, color=colour, alpha=0.4, lw=2)
        ax.plot(
            bins.predicted.array, bins.observed.array, "o-", color=colour, label=TITLES[estimate]
        )
        left_edge = min(left_edge, bins.predicted.min())
    ax.set(xlim=(left_edge - 0.03, 1.02), ylim=(-0.02, 1.02), yticks=np.linspace(0, 1, 6))
    if has_two_classes:
        label = short(model.classes_[1])
        ax.set_title("A curve flatter than the line is overconfident")
        ax.set(xlabel=f"predicted risk of {label}", ylabel=f"observed proportion of {label}")
    else:
        ax.set_title("Points below the line are overconfident")
        ax.set_xlabel("probability given to the likeliest class")
        ax.set_ylabel("proportion of rows that were right")
    legend(canvas, ax)
    return canvas
