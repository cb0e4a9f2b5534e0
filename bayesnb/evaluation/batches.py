"""Scores of more rows than fit in memory, put together from a batch at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesnb._data import Table, Target
from bayesnb._data.sample import is_sampled
from bayesnb._util.arrays import Array
from bayesnb.decisions import Loss
from bayesnb.evaluation.auc import area_under_curve
from bayesnb.evaluation.evaluation import Evaluation
from bayesnb.evaluation.held_out import HeldOut, have_same_rows
from bayesnb.evaluation.scored import Scored
from bayesnb.evaluation.scores import with_decisions
from bayesnb.families.statistics import Statistics

AUC_CELLS = 10_000_000  # past so many probabilities, the AUC is that of a sample


class BatchScores(NamedTuple):
    """What is kept of one batch."""

    rows: pd.DataFrame  # the scores of every row
    expected: Array  # (K,): the sum of each class's probabilities
    auc_rows: pd.DataFrame  # the scores of the rows that are sampled for the AUC
    auc_proba: Array  # (those rows, K)

    @classmethod
    def of(cls, held_out: HeldOut, estimate: str, loss: Loss, numbers: Array, n_rows: int) -> Self:
        """`numbers` are the places of these rows among the `n_rows` of all the batches."""
        scored = with_decisions(Scored.of(held_out, estimate), loss)
        expected = scored.weights @ scored.proba
        n_classes = scored.proba.shape[1]
        for_auc = scored[is_sampled(numbers, share=AUC_CELLS / n_classes / n_rows)]
        return cls(scored.rows, expected, for_auc.rows, for_auc.proba)


def with_every_row(of_sample: Evaluation, batches: Sequence[BatchScores]) -> Evaluation:
    """The scores become those of all the batches. The tests and intervals keep to the sample."""
    auc_rows = pd.concat([batch.auc_rows for batch in batches])
    auc_proba = np.concatenate([batch.auc_proba for batch in batches])
    return replace(
        of_sample,
        rows=pd.concat([batch.rows for batch in batches]),
        expected=np.sum([batch.expected for batch in batches], axis=0),
        auc=area_under_curve(auc_rows.label.to_numpy(), auc_rows.weight.to_numpy(), auc_proba),
    )


def are_training_batches(trained: Statistics, batches: Iterable[tuple[Table, Target]]) -> bool:
    """Whether together they are exactly the rows that gave the statistics."""
    found = trained.emptied()
    for table, target in batches:
        found = found.add(table, target)
    have_same_classes = found.classes.tolist() == trained.classes.tolist()
    return have_same_classes and have_same_rows(trained, found)
