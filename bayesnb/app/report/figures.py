"""The report's figures, as lines of text with a bar each. The page draws them in HTML, so their
labels wrap on a phone and are never cut."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bayesnb._util.errors import UndefinedError
from bayesnb._util.wording import chance, chances, class_name, clipped, counted, figure, percent
from bayesnb.app.report import tables
from bayesnb.app.report.findings import Batch, Findings, intervals
from bayesnb.app.report.tables import LIKELIEST, MOST_CLASSES, Shown
from bayesnb.estimators.base import Classifier
from bayesnb.evaluation import calibration
from bayesnb.evaluation.evaluation import Evaluation
from bayesnb.inspection.explanation import decimal, factor_name
from bayesnb.model.base import fit_of
from bayesnb.plots.slider import class_colour

TEXT_CHARACTERS = 200
MOST_WORD_LISTS = 12
MOST_CELLS = 8  # of a close call


@dataclass(frozen=True)
class Bar:
    label: str
    value: str
    lower: float
    upper: float
    point: float | None = None  # marked within an interval; a plain bar has none
    k: int | None = None  # the class that it is about
    mark: float | None = None  # what to compare it with
    note: str = ""
    doubtful: bool = False

    @property
    def colour(self) -> str:
        return "var(--plain)" if self.k is None else class_colour(self.k)


@dataclass(frozen=True)
class Bars:
    bars: list[Bar]
    low: float = 0
    high: float = 1
    title: str = ""
    caption: str = ""
    ticks: list[str] = field(default_factory=list)  # evenly spaced along the track

    def place(self, value: float) -> str:
        """How far along the track, in CSS."""
        share = np.nan_to_num((value - self.low) / (self.high - self.low or 1))
        return f"{np.clip(share, 0, 1):.2%}"


def _place(model: Classifier, label: object) -> int:
    return model.classes_.tolist().index(label)


def columns(table: pd.DataFrame) -> Bars:
    bars = []
    for row, worth in zip(table.itertuples(), tables.worths(table), strict=True):
        note = "" if worth == "none" else row.direction
        bars.append(Bar(str(row.feature), worth, 0, row.worth, note=note, doubtful=not row.clear))
    high = 1 if table.worth.max() > 0.4 else 0.5
    return Bars(bars, high=high, ticks=[f"{tick:.0%}" for tick in (0, high / 2, high)])


def words(findings: Findings) -> list[Bars]:
    """A list for each text column and class, on one scale of logs."""
    table = findings.words[findings.words.label.isin(findings.commonest(MOST_WORD_LISTS))]
    low, high, lists = min(np.log(table.lower.min()), 0), np.log(table.upper.max()), []
    for (feature, label), own in table.groupby(["feature", "label"], sort=False):
        bars = [
            Bar(
                str(row.word),
                f"×{_times(row.ratio)} ({_times(row.lower)} to {_times(row.upper)})",
                np.log(row.lower),
                np.log(row.upper),
                np.log(row.ratio),
                k=_place(findings.model, label),
                mark=0,
            )
            for row in own.itertuples()
        ]
        where = f", in {feature}" if table.feature.nunique() > 1 else ""
        lists.append(Bars(bars, low, high, f"Words for {class_name(label)}{where}"))
    return lists


def _times(ratio: float) -> str:
    return "> 1 million" if ratio > 1e6 else f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


def reliability(result: Evaluation) -> Bars:
    positive = result.positive_place if len(result.classes) == 2 else None
    bars = []
    for band in calibration.reliability(result.sample, positive).itertuples():
        label = f"Said {percent(band.said)}, on {counted(band.rows, 'row')}"
        value = f"{'right' if positive is None else 'happened'} in {percent(band.seen)}"
        bars.append(Bar(label, value, band.lower, band.upper, band.seen, positive, band.said))
    event = "the likeliest class" if positive is None else class_name(result.positive)
    title = f"The probability of {event}, against what happened"
    return Bars(bars, title=title, ticks=["0%", "50%", "100%"])


def parameters(findings: Findings, most: int) -> list[Bars]:
    """For the best columns, the most informative value or the mean, in each class."""
    table, naive, found = findings.estimates, findings.naive, []
    table = table[table.label.isin(findings.commonest(MOST_CLASSES)) & table.lower.notna()]
    best = naive.fit_.information().drop_duplicates("feature")
    ranks = {name: rank for rank, name in enumerate(findings.ranking.feature)}
    best = best.iloc[np.argsort([ranks.get(name, 0) for name in best.feature], kind="stable")]
    for feature, level in zip(best.feature[:most], best.level, strict=False):
        own = table[table.feature == feature]
        own = own[own.level.isna() if level is None else own.level == level]
        if own.empty:
            continue
        own = own[own.parameter == own.parameter.iloc[0]]
        digits = 3 if (own.upper - own.lower > own.upper.abs() / 20).all() else 5
        bars = [
            Bar(
                str(row.label),
                "{} ({} to {})".format(
                    *(figure(v, digits) for v in (row.mean, row.lower, row.upper))
                ),
                row.lower,
                row.upper,
                row.mean,
                _place(naive, row.label),
            )
            for row in own.itertuples()
        ]
        title = tables.named(naive, own[:1], {}).Parameter.iloc[0]
        if level is None:
            found.append(Bars(bars, own.lower.min(), own.upper.max(), title))
        else:
            found.append(Bars(bars, 0, own.upper.max(), f"Probability of {title}"))
    return found


def evidence(model: Classifier, row: pd.DataFrame) -> Bars:
    """How far each factor moves the odds between the two likeliest classes."""
    explained, bars = model.explain(row, "predictive"), []
    leaders = np.argsort(-explained.probability, kind="stable")[
        [0, min(1, len(model.classes_) - 1)]
    ]
    for factor in explained.telling(8):
        with np.errstate(invalid="ignore"):
            logs = factor.log_values[leaders]
            push = float(np.nan_to_num(logs[0] - logs[1], posinf=np.inf, neginf=-np.inf))
        if abs(push) > 0.05 and not factor.skipped:
            k, size = leaders[int(push < 0)], abs(push)
            times = _times(np.exp(size)) if size < 13 else decimal(size).replace("inf", "∞")
            ends = sorted([0.0, float(np.clip(push, -30, 30))])
            value = f"×{times} for {class_name(model.classes_[k])}"
            bars.append(Bar(factor_name(factor), value, ends[0], ends[1], k=k, mark=0))
    reach = max((bar.upper - bar.lower for bar in bars), default=1)
    first, second = map(class_name, model.classes_[leaders])
    return Bars(bars, -reach, reach, f"What moves the odds between {first} and {second}")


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


def _cells(row: pd.Series, leading: pd.Series) -> str:
    """A row's values in the best columns."""
    names = [*leading[leading.isin(row.index)], *row.index[~row.index.isin(leading)]]
    cells = []
    for name, value in row[names[:MOST_CELLS]].items():
        text = "blank" if pd.isna(value) else f"{value:.10g}" if isinstance(value, float) else value
        cells.append(f"{clipped(name, 100)}: {clipped(text, 100)}")
    if len(names) > MOST_CELLS:
        cells.append(f"and {counted(len(names) - MOST_CELLS, 'other column')}")
    return "; ".join(cells)


def calls(model: Classifier, rows: Batch, most: int, worked: int, leading: pd.Series) -> list[Call]:
    """Identical rows are one call. The first `worked` have their evidence and their working.

    `leading` has the columns, best first.
    """
    values = pd.util.hash_pandas_object(rows.X, index=False)
    rows = rows.rows(np.flatnonzero(~values.duplicated())[:most])
    proba, decided = model.predict_proba(rows.X, "predictive"), model.predict(rows.X)
    try:
        ends, caption = intervals(model, rows.X), ""
    except UndefinedError as error:
        ends, caption = np.stack([proba] * 3, axis=1), str(error)
    texts = [column.name for column in fit_of(model).columns if column.is_text]
    found = []
    for i, row in enumerate(rows.X.iloc[[i]] for i in range(len(proba))):
        bars = []
        for k in np.argsort(-proba[i], kind="stable")[:LIKELIEST]:
            lower, upper = ends[i, 1:, k]
            value, interval = chance(proba[i, k]), chances(lower, upper)
            value += "" if caption or interval == value else f" ({interval})"
            bars.append(Bar(str(model.classes_[k]), value, lower, upper, proba[i, k], k))
        starts = {
            name: text[:TEXT_CHARACTERS] + "…" * (len(text) > TEXT_CHARACTERS)
            for name, text in row[texts].iloc[0].dropna().items()
        }
        shown = Bars(bars, caption=caption * (i == 0))
        cells = _cells(row.drop(columns=texts).iloc[0], leading)
        twins = values.index[values == values[row.index[0]]][1:].tolist()
        found.append(Call(rows.name(i), rows.y.iloc[i], decided[i], starts, cells, shown, twins))
        if i < worked:
            found[-1].why.append((evidence(model, row), tables.working(model, row, "predictive")))
    return found
