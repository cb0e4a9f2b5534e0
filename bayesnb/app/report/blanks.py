"""The columns whose blanks a semi-naive model takes as evidence, such as tick boxes."""

from collections.abc import Hashable

import pandas as pd

from bayesnb._data.labelled import Groups
from bayesnb._util.arrays import Array
from bayesnb._util.errors import warnings_ignored
from bayesnb.app.report.batch import Batch
from bayesnb.estimators import BayesianNB, SemiNaiveNB
from bayesnb.estimators.base import Classifier


def columns_with_telling_blanks(model: Classifier) -> list[Hashable]:
    if not isinstance(model, SemiNaiveNB):
        return []
    terms = model.term_weights()
    return terms.feature[terms.term == "blanks"].tolist()


def rank_blanks(
    batch: Batch, columns: list[Hashable], weights: Array | None, groups: Groups
) -> pd.DataFrame:
    """As `rank_columns`, going only by whether each cell is blank."""
    levels = {True: "blank", False: "filled"}
    X = pd.DataFrame({name: batch.X[name].isna().map(levels) for name in columns})
    with warnings_ignored():  # they would be about a model that the user never sees
        model = BayesianNB().fit(X, batch.y, weights)
        return model.rank_columns(X, batch.y, weights, groups=groups)
