"""Learn what a `SemiNaiveNB` adds to its naive model.

1. A sample of the rows chooses the terms: where the bins are cut, which edges the tree has.
2. All the rows give those terms' statistics.
3. The sample's terms, each from statistics that lack the row's group, give the weights.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesnb._data import Level, Table, Target
from bayesnb._data.grouping import Grouping
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import Census, Pass, Sample, pass_over, take_sample
from bayesnb._data.unlabelled import UnlabelledRows
from bayesnb._util.arrays import Array, divide
from bayesnb.evaluation.held_out import collect
from bayesnb.families.statistics import Statistics
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.all_terms import AllTerms
from bayesnb.seminaive.held_out import HeldOutTerms, LeaveFoldOut, LeaveOneOut
from bayesnb.seminaive.masking import WeightsByMissingness, masked_tables
from bayesnb.seminaive.model import Learned
from bayesnb.seminaive.novelty import held_out_reference
from bayesnb.seminaive.terms import KINDS
from bayesnb.seminaive.terms.sample import TrainingSample
from bayesnb.seminaive.terms.unlabelled import Unlabelled
from bayesnb.seminaive.weights.loss import LogLoss
from bayesnb.seminaive.weights.posterior import WeightPosterior, find_design_effect

SAMPLE_ROWS = 10_000  # enough for a few hundred weights; all the rows still give the counts
SAMPLE_CELLS = 20_000_000  # 160 MB of numbers
MAX_VALUES = 10_000_000  # rows × classes × terms, for learning the weights
MAX_ROW_COUNT = 1e8  # more could not narrow an interval, and rounding would swamp the prior
MIN_GAP = 0.1  # between two sets of weights' `log_observed`; closer ones would be about the same


class TermSettings(NamedTuple):
    """What the user asked for."""

    kinds: Collection[str]
    fixed_weight: float | None  # None to learn the weights
    expects_missing: bool = True  # false if the rows that it will predict are nearly complete
    unlabelled: UnlabelledRows | None = None
    needs_reference: bool = True  # for `novelty`, which nobody asks of a fold's model


def rows_that_fit(table: Table, max_rows: int) -> int:
    """How many rows like these a sample may hold."""
    return max_rows if table.sparse else min(SAMPLE_CELLS // len(table.columns), max_rows)


def take_census(rows: LabelledRows) -> Census:
    return Census.of(rows, rows_that_fit(rows.table, SAMPLE_ROWS))


def learn_from_batches(
    naive: NaiveModel, census: Census, every_row: Pass, settings: TermSettings
) -> Learned:
    if census.has_every_row:  # so there is no need to read the batches again
        return learn_from_rows(naive, census.head.among(naive.classes), settings)
    return _learn(naive, take_sample(census, every_row), every_row, settings)


def learn_from_rows(naive: NaiveModel, rows: LabelledRows, settings: TermSettings) -> Learned:
    every_row = pass_over(rows)
    if len(rows) <= rows_that_fit(rows.table, SAMPLE_ROWS):
        return _learn(naive, Sample.of_all(rows), every_row, settings)
    return _learn(naive, take_sample(take_census(rows), every_row), every_row, settings)


def _learn(naive: NaiveModel, chosen: Sample, every_row: Pass, settings: TermSettings) -> Learned:
    sample = training_sample(naive, chosen, settings)
    empty = choose_terms(sample)
    held_out: HeldOutTerms
    if sample.grouping.kind == "rows":
        held_out = LeaveOneOut(sample, _count(empty, sample, every_row))
    else:
        held_out = LeaveFoldOut(sample, empty, every_row)

    if settings.fixed_weight is None:
        weights = learn_weights(held_out, settings.expects_missing)
        observation_weights = _observation_weights(sample)
    else:
        fixed = WeightPosterior.fixed(settings.fixed_weight, len(held_out.terms), naive.classes)
        weights = WeightsByMissingness.for_any_row(fixed)
        observation_weights = {}
    reference = None
    if settings.needs_reference:
        reference = held_out_reference(held_out, weights.usual, naive.statistics.class_count)
    return Learned(
        held_out.statistics, weights, sample.grouping.kind, observation_weights, reference
    )


def training_sample(naive: NaiveModel, chosen: Sample, settings: TermSettings) -> TrainingSample:
    if chosen.grouping.count() < 2:  # one group cannot be held out, so its rows must be
        chosen = Sample.of_all(chosen.rows.without_groups())
    rows = replace(chosen.rows, table=chosen.rows.table.quiet().without_kernels())
    learns_weights = settings.fixed_weight is None
    sample = TrainingSample(naive, rows, chosen.grouping, settings.kinds, learns_weights)
    if settings.unlabelled is not None:
        sample = replace(sample, unlabelled=settings.unlabelled.without(rows.table).distinct())
    return sample.sorted()


def choose_terms(sample: TrainingSample) -> Statistics:
    """What each kind of term chooses, as statistics that have counted no row yet."""
    choices = [kind.choose(sample) for name, kind in KINDS.items() if name in sample.kinds]
    choices.append(Unlabelled.choose(sample))
    layout = tuple(choice for choice in choices if choice is not None)
    return replace(sample.naive.statistics.emptied(), layout=layout)


def _count(empty: Statistics, sample: TrainingSample, every_row: Pass) -> Statistics:
    needs_pass = any(kind.counts_rows for kind, _ in empty.layout)
    return add_rows(empty, every_row if needs_pass else pass_over(sample.rows))


def add_rows(statistics: Statistics, every_row: Pass) -> Statistics:
    """The terms' statistics, with those of the pass's rows added."""
    return statistics.merge(every_row(partial(collect, statistics), Statistics.merge))


def learn_weights(held_out: HeldOutTerms, expects_missing: bool) -> WeightsByMissingness:
    """The weights that best predict the sample's labels from its terms' held-out values."""
    sample = held_out.sample
    terms = held_out.terms
    classes = sample.naive.classes
    rows, grouping = rows_for_weights(sample, len(terms))
    values = held_out.of_rows(rows)
    loss = log_loss_of(terms, values, grouping)
    design_effect = find_design_effect(loss, terms.descriptions, grouping)
    posterior = WeightPosterior.learn(loss, terms.descriptions, classes, design_effect)
    if not expects_missing:
        return WeightsByMissingness.for_any_row(posterior)

    # Learn them again with ever more cells masked. `masking.py` says why.
    # Masked cells cannot contradict a stated prior, so it starts from what all the cells showed.
    descriptions = [
        term._replace(expected_weight=weight) if term.is_stated else term
        for term, weight in zip(terms.descriptions, posterior.weight, strict=True)
    ]
    posteriors = [posterior]
    log_observed = [_mean_log_observed(terms, values)]
    masked = list(masked_tables(sample, max_rows=len(rows)))
    for table, rows, grouping in reversed(masked):
        values = held_out.values(table, rows)
        of_masked = _mean_log_observed(terms, values)
        if of_masked < log_observed[0] - MIN_GAP:
            loss = log_loss_of(terms, values, grouping)
            start = posteriors[0].mode
            posterior = WeightPosterior.learn(loss, descriptions, classes, design_effect, start)
            posteriors.insert(0, posterior)
            log_observed.insert(0, of_masked)
    return WeightsByMissingness(np.array(log_observed), tuple(posteriors))


def rows_for_weights(sample: TrainingSample, n_terms: int) -> tuple[Array, Grouping]:
    """The places and grouping of as many rows as memory allows, taken evenly from the classes."""
    n_classes = len(sample.naive.classes)
    return sample.grouping.sample(MAX_VALUES // (n_classes * max(n_terms, 1)), balanced=True)


def log_loss_of(terms: AllTerms, values: Array, grouping: Grouping) -> LogLoss:
    """From some rows' held-out values, and their grouping."""
    target = Target(terms.naive.classes, grouping.labels, grouping.effective_counts())
    # The sample over-represents small classes, so its own proportions stand in for π.
    log_proportions = np.log(target.class_count() + 1)
    weights = target.weights * terms.has_information(values)
    weights /= max(weights.max() / MAX_ROW_COUNT, 1)
    return LogLoss(values, replace(target, weights=weights), log_proportions)


def _mean_log_observed(terms: AllTerms, values: Array) -> float:
    n_observed = terms.n_observed(values)
    if not n_observed.any():
        return 0.0
    return (
        float(np.log(n_observed[n_observed > 0]).mean()) - 1e-9
    )  # so that rounding spares complete rows


def _observation_weights(sample: TrainingSample) -> dict[Level, float]:
    """Duplicates swell a class's counts by this factor, without adding any information."""
    grouping = sample.grouping
    if np.allclose(grouping.observation_weight, 1):
        return {}
    classes = sample.naive.classes
    weights = np.bincount(grouping.labels, grouping.weights, len(classes))
    means = divide(weights, np.bincount(grouping.labels, grouping.observations, len(classes)), 1.0)
    return dict(zip(classes.tolist(), means.tolist(), strict=True))
