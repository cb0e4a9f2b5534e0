"""Cross-validation of the whole fit, since a held-out term knows nothing of the fitted weights."""

from collections.abc import Collection

from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sample import choose_at_random, choose_evenly
from bayesnb._data.units import UnitKind, Units, gather
from bayesnb.evaluation.held_out import HeldOut, by_folds, collect, deal_for
from bayesnb.model.base import Model
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive import learning
from bayesnb.seminaive.fit import WeightedModel

MOST_ROWS = 20_000


def cross_validate(
    naive: NaiveModel,
    fitted_on: UnitKind,
    rows: LabelledRows,
    units: Units,
    method: str,
    kinds: Collection[str],
    weight: float | None,
) -> HeldOut:
    """Each fold's fit learns its weights as the model did, which was on units `fitted_on`."""
    if method != "forward":  # there, rows that are alike by chance keep their own places
        rows, units = gather(rows, units)
    chosen = choose_at_random(rows.positions, MOST_ROWS)
    dealt = deal_for(method, rows[chosen], units[chosen])
    inner_units = dealt.units.as_single_rows() if fitted_on == "rows" else dealt.units
    models: list[Model] = [
        _fit(naive, dealt.rows[train], inner_units[train], kinds, weight)
        for train, _ in dealt.splits()
    ]
    return by_folds(dealt, models, naive.class_weights())


def _fit(
    whole: NaiveModel,
    rows: LabelledRows,
    units: Units,
    kinds: Collection[str],
    weight: float | None,
) -> WeightedModel:
    naive = whole.refit(collect(whole.statistics, rows))
    chosen = choose_evenly(units.labels, rows.positions, learning.sample_size(rows.table))
    learned = learning.learn(
        naive, rows[chosen], units[chosen], learning.pass_over(rows), kinds, weight
    )
    return WeightedModel(naive, learned)
