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
from bayesnb.seminaive.weights.loss import LogLoss
from bayesnb.seminaive.weights.posterior import WeightPosterior

MOST_VALUES = 10_000_000  # rows × classes × terms, for learning the weights


class TermSettings(NamedTuple):
    """What the user asked for."""

    kinds: Collection[str]
    fixed_weight: float | None  # None to learn the weights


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
        return Learned(statistics, weights, sample.units.kind)

    held_out: HeldOutTerms
    if sample.units.kind == "rows":
        held_out = LeaveOneOut(sample, _count(empty, sample, every_row))
    else:
        held_out = LeaveFoldOut(sample, empty, every_row)
    return Learned(held_out.statistics, learn_weights(held_out), sample.units.kind)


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


def learn_weights(held_out: HeldOutTerms) -> WeightPosterior:
    sample = held_out.sample
    classes = sample.naive.classes
    most_rows = max(MOST_VALUES // (len(classes) * max(len(held_out.terms), 1)), len(classes))
    rows = choose_evenly(sample.units.labels, sample.rows.positions, most_rows)
    values = held_out.values(sample.table.rows(rows), rows)

    target = sample.target[rows]
    # The sample takes more of small classes than their share, so its own shares stand in for π.
    log_shares = np.log(target.class_count() + 1)
    has_evidence = held_out.terms.has_evidence(values)
    loss = LogLoss(values, replace(target, weights=target.weights * has_evidence), log_shares)
    weights = WeightPosterior.learn(loss, held_out.terms.descriptions, sample.units[rows], classes)
    return replace(weights, inflation=weights.inflation * _copies(sample.units, len(classes)))


def _copies(units: Units, n_classes: int) -> Array:
    """(K,): copies swell a class's counts by this factor, without making them any surer."""
    weights = np.bincount(units.labels, units.observations * units.observation_weight, n_classes)
    return divide(weights, np.bincount(units.labels, units.observations, n_classes), 1.0)
