"""The close calls: the rows that are nearest to another decision, as the report shows them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError
from bayesnb._util.wording import chance, chances, clipped, counted
from bayesnb.app.report import figures, tables
from bayesnb.app.report.batch import Batch, intervals
from bayesnb.app.report.figures import Bar, Bars
from bayesnb.app.report.tables import LIKELIEST, Shown
from bayesnb.estimators.base import Classifier
from bayesnb.model.base import fit_of

TEXT_CHARACTERS = 200
MOST_CELLS = 8


@dataclass(frozen=True)
class Call:
    """One of the least certain rows."""

    name: str
    label: object
    decision: object
    texts: dict[str, str]  # the start of each
    values: str  # of its other columns
    probabilities: Bars
    twins: list[int]  # the numbers of other rows with the same values
    why: list[tuple[Bars, Shown]] = field(default_factory=list)


def describe_calls(
    model: Classifier, rows: Batch, most: int, worked: int, leading: pd.Series
) -> list[Call]:
    """Identical rows are one call. The first `worked` have their evidence and their working.

    `leading` has the columns, best first.
    """
    hashes = pd.util.hash_pandas_object(rows.X, index=False)
    rows = rows.rows(np.flatnonzero(~hashes.duplicated())[:most])
    probabilities = _probabilities(model, rows.X)
    decisions = model.predict(rows.X)
    text_columns = [column.name for column in fit_of(model).columns if column.is_text]
    calls = []
    for i, number in enumerate(rows.X.index):
        row = rows.X.iloc[[i]]
        texts = row[text_columns].iloc[0].dropna()
        call = Call(
            name=rows.name(i),
            label=rows.y.iloc[i],
            decision=decisions[i],
            texts={name: _start_of(text) for name, text in texts.items()},
            values=_cells(row.drop(columns=text_columns).iloc[0], leading),
            probabilities=probabilities[i],
            twins=hashes.index[hashes == hashes[number]][1:].tolist(),
        )
        if i < worked:
            working = tables.working(model, row, "predictive")
            call.why.append((figures.evidence(model, row), working))
        calls.append(call)
    return calls


def _probabilities(model: Classifier, X: pd.DataFrame) -> list[Bars]:
    """A figure for each row. If the model has no intervals, the first one's caption says why."""
    proba = model.predict_proba(X, "predictive")
    captions = [""] * len(X)
    try:
        lower, upper = intervals(model, X)
    except UndefinedError as error:
        lower = upper = proba
        captions[0] = str(error)
    return [
        Bars(_class_bars(model.classes_, proba[i], lower[i], upper[i]), caption=caption)
        for i, caption in enumerate(captions)
    ]


def _class_bars(classes: Array, proba: Array, lower: Array, upper: Array) -> list[Bar]:
    """A bar for each of one row's likeliest classes. The arrays are (K,)."""
    bars = []
    for k in np.argsort(-proba, kind="stable")[:LIKELIEST]:
        value = chance(proba[k])
        interval = chances(lower[k], upper[k])
        if interval != value:
            value += f" ({interval})"
        bars.append(Bar(str(classes[k]), value, lower[k], upper[k], proba[k], k))
    return bars


def _start_of(text: str) -> str:
    if len(text) <= TEXT_CHARACTERS:
        return text
    return text[:TEXT_CHARACTERS] + "…"


def _cells(row: pd.Series, leading: pd.Series) -> str:
    """A row's values in the best columns."""
    ranked = leading[leading.isin(row.index)]
    unranked = row.index[~row.index.isin(leading)]
    names = [*ranked, *unranked]
    cells = [
        f"{clipped(name, 100)}: {clipped(_cell_text(value), 100)}"
        for name, value in row[names[:MOST_CELLS]].items()
    ]
    if len(names) > MOST_CELLS:
        cells.append(f"and {counted(len(names) - MOST_CELLS, 'other column')}")
    return "; ".join(cells)


def _cell_text(value: object) -> str:
    if pd.isna(value):
        return "blank"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
