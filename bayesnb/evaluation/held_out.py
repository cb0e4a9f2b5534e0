"""Labelled rows, with probabilities from a model that has not seen their units.

Every check works from a `HeldOut`. There are three ways to get one:

- test rows, which the model never saw;
- subtraction, which takes a row and its copies out of the naive model's statistics, exactly;
- folds, each of which is predicted by a fit to the others.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from typing import NamedTuple

import numpy as np

from bayesnb._data import Recount, Table, Target
from bayesnb._data.folds import Dealt, deal, deal_forward
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.units import Units, gather
from bayesnb._util.arrays import Array
from bayesnb.evaluation.loo import loo_log_proba
from bayesnb.families.statistics import Statistics
from bayesnb.model.base import Model
from bayesnb.model.naive import NaiveModel

METHODS = ("loo", "test", "forward")


class Unseen(NamedTuple):
    """Some of the held-out rows, and a naive fit that has not seen them."""

    places: Array
    fit: NaiveModel
    recount: Recount | None = None  # if the fit has seen them after all, this takes them out


@dataclass(frozen=True)
class HeldOut:
    method: str
    rows: LabelledRows
    units: Units
    class_weights: Array  # (K,): what brings each class to the share that the model expects
    log_proba: Callable[[str], Array]  # from an estimate to (n, K) log P(y | x)
    unseen: tuple[Unseen, ...] = ()  # only a naive model's folds have these
    runs_stayed_in: bool = False  # there are runs, but only single rows could be held out
    single_rows: Callable[[], "HeldOut"] | None = None  # if runs were only inferred

    @property
    def weights(self) -> Array:
        """(n,): how much each row counts in a score."""
        return self.rows.target.weights * self.class_weights[self.rows.target.codes]


def on_test_rows(model: Model, rows: LabelledRows, units: Units, warned: str) -> HeldOut:
    """Only the estimate `warned` gives its warnings, so that each is given once."""

    @cache
    def log_proba(estimate: str) -> Array:
        table = rows.table if estimate == warned else rows.table.quiet()
        result = model.log_proba(table, estimate)
        if estimate == warned:
            table.give_warnings()
        return result

    unseen = Unseen(np.arange(len(rows)), model.naive)
    return HeldOut("test", rows, units, np.ones(len(model.classes)), log_proba, (unseen,))


def by_subtraction(fit: NaiveModel, rows: LabelledRows, units: Units) -> HeldOut:
    rows, units = gather(rows, units.as_single_rows())
    recount = Recount.leaving(rows.table.quiet(), rows.target, units.observation_weight)
    log_proba = cache(partial(loo_log_proba, fit, recount))
    unseen = Unseen(np.arange(len(rows)), fit, recount)
    return HeldOut("loo", rows, units, fit.class_weights(), log_proba, (unseen,))


def deal_for(method: str, rows: LabelledRows, units: Units) -> Dealt:
    """The folds for cross-validation, or the stretches for the forward method."""
    dealt = deal_forward(rows, units) if method == "forward" else deal(*gather(rows, units))
    if len(np.unique(dealt.folds)) < 2:
        needed = "groups" if units.kind == "groups" else "different rows"
        raise ValueError(f"Holding rows out needs at least two {needed}, and there is only one.")
    return dealt


def by_folds(dealt: Dealt, models: list[Model], class_weights: Array) -> HeldOut:
    """From a model for each of the first splits, fitted to that split's training rows."""
    held_out = [test for _, test in dealt.splits()[: len(models)]]
    is_scored = np.any(held_out, axis=0)
    rows = dealt.rows[is_scored]
    places = [np.flatnonzero(test[is_scored]) for test in held_out]

    @cache
    def log_proba(estimate: str) -> Array:
        result = np.empty((len(rows), len(class_weights)))
        for model, test in zip(models, places, strict=True):
            result[test] = model.log_proba(rows.table.rows(test).quiet(), estimate)
        return result

    pairs = zip(places, models, strict=True)
    unseen = tuple(Unseen(test, model.naive) for test, model in pairs if model.is_naive)
    method = "forward" if dealt.forward else "loo"
    return HeldOut(method, rows, dealt.units[is_scored], class_weights, log_proba, unseen)


def hold_out_naive(fit: NaiveModel, rows: LabelledRows, units: Units, method: str) -> HeldOut:
    """The naive model's training rows, by subtraction wherever that can serve."""
    if method == "loo" and units.kind == "rows":
        return by_subtraction(fit, rows, units)
    if method == "loo" and units.kind == "runs" and fit.solution.given:
        return replace(by_subtraction(fit, rows, units), runs_stayed_in=True)
    dealt = deal_for(method, rows, units)
    by_fold = {
        fold: collect(fit.statistics, dealt.rows[dealt.folds == fold])
        for fold in np.unique(dealt.folds)
    }
    fits: list[Model] = []
    for train, _ in dealt.splits():
        training = [by_fold[fold] for fold in np.unique(dealt.folds[train])]
        fits.append(fit.refit(reduce(Statistics.merge, training)))
    return by_folds(dealt, fits, fit.class_weights())


def collect(like: Statistics, rows: LabelledRows) -> Statistics:
    """The statistics of these rows alone, with the same families and classes."""
    return like.emptied().add(rows.table.quiet(), rows.target)


def are_training_rows(statistics: Statistics, table: Table, target: Target) -> bool:
    """Whether these are exactly the rows that gave the statistics."""
    if not np.allclose(target.class_count(), statistics.class_count, rtol=1e-9, atol=0):
        return False
    return have_same_rows(statistics, statistics.emptied().add(table.quiet(), target))


def have_same_rows(first: Statistics, second: Statistics) -> bool:
    # Adding each to the same base lines up the levels, which a `category` may have declared.
    base = first.merge(second)
    return base.merge(first).matches(base.merge(second))
