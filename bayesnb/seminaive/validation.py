"""Cross-validation of the whole fit, since a held-out term knows nothing of the fitted weights."""

import numpy as np

from bayesnb._data.folds import FOLDS, Dealt
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import choose_at_random, choose_evenly
from bayesnb._data.units import Units, gather
from bayesnb.evaluation.held_out import HeldOut, by_folds, collect, deal_for
from bayesnb.model.base import Model
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.learning import TermSettings, learn
from bayesnb.seminaive.model import WeightedModel
from bayesnb.seminaive.passes import pass_over, sample_size

MOST_ROWS = 50_000
ENOUGH_UNITS = 5_000  # they give an accuracy to within 1.4 points, at the worst
ENOUGH_IN_A_CLASS = 200


def cross_validate(
    model: WeightedModel, settings: TermSettings, rows: LabelledRows, units: Units, method: str
) -> HeldOut:
    """Each fold's fit learns its weights on the same kind of unit as the model did."""
    if method != "forward":  # there, rows that are alike by chance keep their own places
        rows, units = gather(rows, units)
    chosen = choose_at_random(rows.positions, MOST_ROWS)
    dealt = deal_for(method, rows[chosen], units[chosen])
    inner_units = dealt.units.as_single_rows() if model.learned.unit == "rows" else dealt.units
    has_blanks = not rows.table.sparse and bool(rows.table.blanks().any())
    settings = settings._replace(expects_blanks=has_blanks)
    splits = dealt.splits()[: _folds_needed(dealt)]
    models: list[Model] = [
        _refit(model.naive, settings, dealt.rows[train], inner_units[train]) for train, _ in splits
    ]
    return by_folds(dealt, models, model.class_weights())


def _folds_needed(dealt: Dealt) -> int:
    """Each fold costs a whole fit, so a large table stops once enough of it has been held out."""
    if dealt.forward:  # its stretches differ, so no few of them can stand for the rest
        return FOLDS
    units = dealt.units
    for n_folds in range(1, FOLDS):
        is_held_out = dealt.folds < n_folds
        by_class = (units.count(is_held_out & (units.labels == k)) for k in np.unique(units.labels))
        if units.count(is_held_out) >= ENOUGH_UNITS and min(by_class) >= ENOUGH_IN_A_CLASS:
            return n_folds
    return FOLDS


def _refit(
    whole: NaiveModel, settings: TermSettings, rows: LabelledRows, units: Units
) -> WeightedModel:
    naive = whole.refit(collect(whole.statistics, rows))
    chosen = choose_evenly(units.labels, rows.positions, sample_size(rows.table))
    learned = learn(naive, rows[chosen], units[chosen], pass_over(rows), settings)
    return WeightedModel(naive, learned)
