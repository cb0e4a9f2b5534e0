"""Cross-validation of the whole fit, since a held-out term knows nothing of the fitted weights."""

from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import choose_at_random, choose_evenly
from bayesnb._data.units import Units, gather
from bayesnb.evaluation.held_out import HeldOut, by_folds, collect, deal_for
from bayesnb.model.base import Model
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.learning import TermSettings, learn
from bayesnb.seminaive.model import WeightedModel
from bayesnb.seminaive.passes import pass_over, sample_size

MOST_ROWS = 20_000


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
    models: list[Model] = [
        _refit(model.naive, settings, dealt.rows[train], inner_units[train])
        for train, _ in dealt.splits()
    ]
    return by_folds(dealt, models, model.class_weights())


def _refit(
    whole: NaiveModel, settings: TermSettings, rows: LabelledRows, units: Units
) -> WeightedModel:
    naive = whole.refit(collect(whole.statistics, rows))
    chosen = choose_evenly(units.labels, rows.positions, sample_size(rows.table))
    learned = learn(naive, rows[chosen], units[chosen], pass_over(rows), settings)
    return WeightedModel(naive, learned)
