"""Learn what a `SemiNaiveNB` adds to its naive model.

1. A sample of the rows chooses the terms: where the bins are cut, which edges the tree has.
2. All the rows give those terms' statistics.
3. The sample's terms, each from statistics that lack the row's unit, give the weights.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import choose_evenly
from bayesnb._data.units import Units, gather
from bayesnb._util.arrays import Array, divide
from bayesnb.families.statistics import Statistics
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.all_terms import AllTerms
from bayesnb.seminaive.held_out import HeldOutTerms, LeaveFoldOut, LeaveOneOut
from bayesnb.seminaive.model import Learned
from bayesnb.seminaive.passes import Pass, add_rows, pass_over
from bayesnb.seminaive.terms import KINDS
from bayesnb.seminaive.terms.sample import TrainingSample
from bayesnb.seminaive.thinning import WeightsByFullness, thinned_tables, widened
from bayesnb.seminaive.weights.loss import LogLoss
from bayesnb.seminaive.weights.posterior import WeightPosterior

MOST_VALUES = 10_000_000  # rows × classes × terms, for learning the weights
LEAST_GAP = 0.1  # between the log fullness of one set of weights and the next


class TermSettings(NamedTuple):
    """What the user asked for."""

    kinds: Collection[str]
    fixed_weight: float | None  # None to learn the weights
    expects_blanks: bool = True  # false if the rows that it will predict are known to have none


def learn(
    naive: NaiveModel, rows: LabelledRows, units: Units, every_row: Pass, settings: TermSettings
) -> Learned:
    """`rows` and `units` are a sample of the rows that `every_row` passes over."""
    sample = training_sample(naive, rows, units, settings)
    empty = choose_terms(sample)
    if settings.fixed_weight is not None:
        statistics = _count(empty, sample, every_row)
        n_terms = len(AllTerms(naive, statistics))
        weights = WeightPosterior.fixed(settings.fixed_weight, n_terms, naive.classes)
        return Learned(statistics, WeightsByFullness.for_any_row(weights), sample.units.kind)

    held_out: HeldOutTerms
    if sample.units.kind == "rows":
        held_out = LeaveOneOut(sample, _count(empty, sample, every_row))
    else:
        held_out = LeaveFoldOut(sample, empty, every_row)
    by_fullness = learn_weights(held_out, settings.expects_blanks)
    return Learned(held_out.statistics, by_fullness, sample.units.kind)


def training_sample(
    naive: NaiveModel, rows: LabelledRows, units: Units, settings: TermSettings
) -> TrainingSample:
    if units.count() < 2:  # one group cannot be held out, so its rows must be
        units = units.as_single_rows()
    rows, units = gather(replace(rows, table=rows.table.quiet()), units)
    return TrainingSample(naive, rows, units, settings.kinds, settings.fixed_weight is None)


def choose_terms(sample: TrainingSample) -> Statistics:
    """What each kind of term chooses, as statistics that have counted no row yet."""
    choices = [kind.choose(sample) for name, kind in KINDS.items() if name in sample.kinds]
    layout = tuple(choice for choice in choices if choice is not None)
    return replace(sample.naive.statistics.emptied(), layout=layout)


def _count(empty: Statistics, sample: TrainingSample, every_row: Pass) -> Statistics:
    needs_pass = any(kind.counts_rows for kind, _ in empty.layout)
    return add_rows(empty, every_row if needs_pass else pass_over(sample.rows))


def learn_weights(held_out: HeldOutTerms, expects_blanks: bool) -> WeightsByFullness:
    """The weights that best predict the sample's labels from its terms' held-out values."""
    sample = held_out.sample
    rows = rows_for_weights(sample, len(held_out.terms))
    values = held_out.values(sample.table.rows(rows), rows)
    posterior = _posterior(sample, held_out.terms, values, rows)
    if not expects_blanks:
        return WeightsByFullness.for_any_row(posterior)
    return _with_thinner_rows(held_out, posterior, _mean_log_fullness(held_out.terms, values))


def _with_thinner_rows(
    held_out: HeldOutTerms, usual: WeightPosterior, usual_log_fullness: float
) -> WeightsByFullness:
    """Learn the weights again with ever more cells hidden. `thinning.py` says why."""
    terms = held_out.terms
    posteriors = [usual]
    log_fullness = [usual_log_fullness]
    for table, rows in reversed(list(thinned_tables(held_out.sample))):
        values = held_out.values(table, rows)
        thinner = _mean_log_fullness(terms, values)
        if thinner < log_fullness[0] - LEAST_GAP:
            posterior = _posterior(held_out.sample, terms, values, rows)
            posteriors.insert(0, widened(posterior, terms.descriptions))
            log_fullness.insert(0, thinner)
    return WeightsByFullness(np.array(log_fullness), tuple(posteriors))


def rows_for_weights(sample: TrainingSample, n_terms: int) -> Array:
    """The places of as many rows as memory allows, taken evenly from the classes."""
    n_classes = len(sample.naive.classes)
    most = max(MOST_VALUES // (n_classes * max(n_terms, 1)), n_classes)
    return choose_evenly(sample.units.labels, sample.rows.positions, most)


def log_loss_of(sample: TrainingSample, terms: AllTerms, values: Array, rows: Array) -> LogLoss:
    """From the held-out values of the sample's rows at these places, which may repeat."""
    target = sample.target[rows]
    target = replace(target, weights=target.weights / np.bincount(rows)[rows])
    # The sample takes more of small classes than their share, so its own shares stand in for π.
    log_shares = np.log(target.class_count() + 1)
    weights = target.weights * terms.has_evidence(values)
    return LogLoss(values, replace(target, weights=weights), log_shares)


def _posterior(
    sample: TrainingSample, terms: AllTerms, values: Array, rows: Array
) -> WeightPosterior:
    classes = sample.naive.classes
    loss = log_loss_of(sample, terms, values, rows)
    weights = WeightPosterior.learn(loss, terms.descriptions, sample.units[rows], classes)
    return replace(weights, inflation=weights.inflation * _copies(sample.units, len(classes)))


def _mean_log_fullness(terms: AllTerms, values: Array) -> float:
    fullness = terms.fullness(values)
    if not fullness.any():
        return 0.0
    return float(np.log(fullness[fullness > 0]).mean()) - 1e-9  # so that rounding spares full rows


def _copies(units: Units, n_classes: int) -> Array:
    """(K,): copies swell a class's counts by this factor, without making them any surer."""
    weights = np.bincount(units.labels, units.observations * units.observation_weight, n_classes)
    return divide(weights, np.bincount(units.labels, units.observations, n_classes), 1.0)
