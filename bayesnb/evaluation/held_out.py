"""Labelled rows, with probabilities from a model that has not seen their units.

Every check works from a `HeldOut`. There are three ways to get one:

- test rows, which the model never saw;
- subtraction, which takes a row and its copies out of the naive model's statistics, exactly;
- folds, each of which is predicted by a fit to the others.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from typing import NamedTuple

import numpy as np

from bayesnb._data import Recount, Table, Target
from bayesnb._data.folds import Dealt, deal, deal_forward
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.units import Units, gather
from bayesnb._util.arrays import Array, log_softmax
from bayesnb._util.errors import BayesNBWarning
from bayesnb.evaluation.loo import loo_log_proba
from bayesnb.families.statistics import Statistics
from bayesnb.model.fit import Fit
from bayesnb.model.intervals import Predictor

METHODS = ("loo", "test", "forward")


class Unseen(NamedTuple):
    """Some of the held-out rows, and a naive fit that has not seen them."""

    places: Array
    fit: Fit
    recount: Recount | None = None  # if the fit has seen them after all, this takes them out


@dataclass(frozen=True)
class HeldOut:
    method: str
    rows: LabelledRows
    units: Units
    emphasis: Array  # (K,): what brings each class to the share that the model expects
    log_proba: Callable[[str], Array]  # from an estimate to (n, K) log P(y | x)
    unseen: tuple[Unseen, ...] = ()  # only a naive model's has these
    runs_stayed_in: bool = False  # there are runs, but only single rows could be held out
    single_rows: Callable[[], "HeldOut"] | None = None  # if runs were only inferred

    @property
    def weights(self) -> Array:
        """(n,): how much each row counts in a score."""
        return self.rows.target.weights * self.emphasis[self.rows.target.codes]


def predict_in_chunks(model: Predictor, table: Table, estimate: str) -> Array:
    """(n, K): log P(y | x)."""
    chunks = table.chunks(model.chunk_rows)
    return np.vstack([log_softmax(model.log_scores(chunk, estimate)) for _, chunk in chunks])


def on_test_rows(
    model: Predictor, naive: Fit, rows: LabelledRows, units: Units, warned: str
) -> HeldOut:
    """Only the estimate `warned` gives its warnings, so that each is given once."""

    @cache
    def log_proba(estimate: str) -> Array:
        table = rows.table if estimate == warned else rows.table.quiet()
        result = predict_in_chunks(model, table, estimate)
        if estimate == warned:
            table.give_warnings()
        return result

    unseen = Unseen(np.arange(len(rows)), naive)
    return HeldOut("test", rows, units, np.ones(len(naive.classes)), log_proba, (unseen,))


def by_subtraction(fit: Fit, rows: LabelledRows, units: Units) -> HeldOut:
    rows, units = gather(rows, units.as_single_rows())
    recount = Recount.leaving(rows.table.quiet(), rows.target, units.observation_weight)
    log_proba = cache(partial(loo_log_proba, fit, recount))
    unseen = Unseen(np.arange(len(rows)), fit, recount)
    return HeldOut("loo", rows, units, fit.emphasis(), log_proba, (unseen,))


def deal_for(method: str, rows: LabelledRows, units: Units) -> Dealt:
    """The folds for cross-validation, or the stretches for the forward method."""
    dealt = deal_forward(rows, units) if method == "forward" else deal(*gather(rows, units))
    if len(np.unique(dealt.folds)) < 2:
        needed = "groups" if units.kind == "groups" else "different rows"
        raise ValueError(f"Holding rows out needs at least two {needed}, and there is only one.")
    return dealt


def by_folds(dealt: Dealt, models: list[Predictor], emphasis: Array) -> HeldOut:
    """From a model for each of the splits, fitted to that split's training rows."""
    held_out = [test for _, test in dealt.splits()]
    is_scored = np.any(held_out, axis=0)
    rows = dealt.rows[is_scored]
    places = [np.flatnonzero(test[is_scored]) for test in held_out]

    @cache
    def log_proba(estimate: str) -> Array:
        result = np.empty((len(rows), len(emphasis)))
        for model, test in zip(models, places, strict=True):
            result[test] = predict_in_chunks(model, rows.table.rows(test).quiet(), estimate)
        return result

    pairs = zip(places, models, strict=True)
    unseen = tuple(Unseen(test, model) for test, model in pairs if isinstance(model, Fit))
    method = "forward" if dealt.forward else "loo"
    return HeldOut(method, rows, dealt.units[is_scored], emphasis, log_proba, unseen)


def hold_out_naive(fit: Fit, rows: LabelledRows, units: Units, method: str) -> HeldOut:
    """The naive model's training rows, by subtraction wherever that can serve."""
    if method == "loo" and units.kind == "rows":
        return by_subtraction(fit, rows, units)
    if method == "loo" and units.kind == "runs" and fit.solution.given:
        return replace(by_subtraction(fit, rows, units), runs_stayed_in=True)
    fit.require_priors("Holding out groups or stretches of rows")
    dealt = deal_for(method, rows, units)
    by_fold = {
        fold: collect(fit.statistics, dealt.rows[dealt.folds == fold])
        for fold in np.unique(dealt.folds)
    }
    fits: list[Predictor] = []
    for train, _ in dealt.splits():
        parts = [by_fold[fold] for fold in np.unique(dealt.folds[train])]
        fits.append(refit(fit, reduce(Statistics.merge, parts)))
    return by_folds(dealt, fits, fit.emphasis())


def collect(like: Statistics, rows: LabelledRows) -> Statistics:
    """The statistics of these rows alone, with the same families and classes."""
    return like.emptied().add(rows.table.quiet(), rows.target)


def refit(fit: Fit, statistics: Statistics) -> Fit:
    """The same model, fitted to other rows. It samples only if it has no closed form."""
    inference = "conjugate" if fit.conjugate else fit.settings.inference
    settings = replace(fit.settings, inference=inference, progress=False)
    with warnings_ignored():
        return Fit(statistics, settings, fit.solution.seed)


@contextmanager
def warnings_ignored() -> Iterator[None]:
    """A fold's fit would only repeat what the whole fit has said, or speak of its own rows."""
    with warnings.catch_warnings(action="ignore", category=BayesNBWarning):
        yield


def are_training_rows(statistics: Statistics, table: Table, target: Target) -> bool:
    """Whether these are exactly the rows that gave the statistics."""
    if not np.allclose(target.class_count(), statistics.class_count, rtol=1e-9, atol=0):
        return False
    return have_same_rows(statistics, statistics.emptied().add(table.quiet(), target))


def have_same_rows(first: Statistics, second: Statistics) -> bool:
    # Adding each to the same base lines up the levels, which a `category` may have declared.
    base = first.merge(second)
    return base.merge(first).matches(base.merge(second))


def class_shares(fit: Fit) -> Array:
    """(K,): the best guess that uses no column."""
    rows = fit.statistics.class_count * fit.emphasis()
    return rows / rows.sum()
