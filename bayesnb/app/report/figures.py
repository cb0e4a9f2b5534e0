"""The report's figures, as lines of text with a bar each. The page draws them in HTML, so their
labels wrap on a phone and are never cut."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._util.wording import class_name, counted, figure, percent
from bayesnb.app.report import tables
from bayesnb.app.report.findings import Findings
from bayesnb.app.report.tables import MAX_CLASSES
from bayesnb.estimators.base import Classifier
from bayesnb.evaluation import calibration
from bayesnb.evaluation.evaluation import Evaluation
from bayesnb.explorer.slider import class_colour
from bayesnb.inspection.explanation import Explanation, decimal, factor_name

MAX_WORD_LISTS = 12  # about two screens
MAX_FACTORS = 8  # about half a screen
MIN_LOG_ODDS = 0.05  # a factor that moves the odds by less is left out
LONGEST_LOG_ODDS = 30  # of a bar, since a factor can be infinite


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
    for row, importance in zip(table.itertuples(), tables.importances(table), strict=True):
        note = "" if importance == "none" else row.direction
        bars.append(
            Bar(str(row.feature), importance, 0, row.worth, note=note, doubtful=not row.clear)
        )
    high = 1 if table.worth.max() > 0.4 else 0.5
    return Bars(bars, high=high, ticks=[f"{tick:.0%}" for tick in (0, high / 2, high)])


def words(findings: Findings) -> list[Bars]:
    """A list for each text column and class, on one scale of logs."""
    table = findings.words[findings.words.label.isin(findings.commonest(MAX_WORD_LISTS))]
    low = min(np.log(table.lower.min()), 0)
    high = np.log(table.upper.max())
    lists = []
    for (feature, label), of_class in table.groupby(["feature", "label"], sort=False):
        k = _place(findings.model, label)
        bars = [_word_bar(row, k) for row in of_class.itertuples()]
        where = f", in {feature}" if table.feature.nunique() > 1 else ""
        lists.append(Bars(bars, low, high, f"Words for {class_name(label)}{where}"))
    return lists


def _word_bar(row: Any, k: int) -> Bar:
    value = f"×{_times(row.ratio)} ({_times(row.lower)} to {_times(row.upper)})"
    lower, upper, point = np.log([row.lower, row.upper, row.ratio])
    return Bar(str(row.word), value, lower, upper, point, k, mark=0)


def _times(ratio: float) -> str:
    if ratio > 1e6:
        return "> 1 million"
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


def reliability(result: Evaluation) -> Bars:
    positive = result.positive_place if len(result.classes) == 2 else None
    bars = []
    for band in calibration.reliability(result.sample, positive).itertuples():
        label = f"Predicted {percent(band.predicted)}, on {counted(band.rows, 'row')}"
        value = f"{'right' if positive is None else 'happened'} in {percent(band.observed)}"
        bars.append(
            Bar(label, value, band.lower, band.upper, band.observed, positive, band.predicted)
        )
    event = "the likeliest class" if positive is None else class_name(result.positive)
    title = f"The probability of {event}, against what happened"
    return Bars(bars, title=title, ticks=["0%", "50%", "100%"])


def parameters(findings: Findings, limit: int) -> list[Bars]:
    """For the best columns, the most informative value or the mean, in each class."""
    table = findings.estimates
    table = table[table.label.isin(findings.commonest(MAX_CLASSES)) & table.lower.notna()]
    best = findings.model.fit_.information().drop_duplicates("feature")
    ranks = {name: rank for rank, name in enumerate(findings.ranking.feature)}
    order = np.argsort([ranks.get(name, 0) for name in best.feature], kind="stable")
    best = best.iloc[order[:limit]]
    figures = []
    for feature, level in zip(best.feature, best.level, strict=True):
        rows = table[table.feature == feature]
        rows = rows[rows.level.isna() if level is None else rows.level == level]
        if len(rows):
            first_parameter = rows[rows.parameter == rows.parameter.iloc[0]]
            figures.append(_parameter_bars(findings, first_parameter, level is not None))
    return figures


def _parameter_bars(findings: Findings, rows: pd.DataFrame, is_probability: bool) -> Bars:
    """`rows` are the estimates of one parameter, a class to a row."""
    are_wide = (rows.upper - rows.lower > rows.upper.abs() / 20).all()
    digits = 3 if are_wide else 5
    bars = []
    for row in rows.itertuples():
        ends = f"{figure(row.lower, digits)} to {figure(row.upper, digits)}"
        value = f"{figure(row.mean, digits)} ({ends})"
        k = _place(findings.naive, row.label)
        bars.append(Bar(str(row.label), value, row.lower, row.upper, row.mean, k))
    title = tables.named(findings.naive, rows[:1], {}).Parameter.iloc[0]
    if is_probability:
        return Bars(bars, 0, rows.upper.max(), f"Probability of {title}")
    return Bars(bars, rows.lower.min(), rows.upper.max(), title)


def evidence(explained: Explanation) -> Bars:
    """How far each factor moves the odds between the two likeliest classes."""
    classes = explained.classes
    order = np.argsort(-explained.probability, kind="stable")
    first = order[0]
    second = order[1] if len(order) > 1 else first
    bars = []
    for factor in explained.strongest(MAX_FACTORS):
        with np.errstate(invalid="ignore"):  # NaN if it rules out both, and then it has no bar
            log_odds = float(factor.log_values[first] - factor.log_values[second])
        if abs(log_odds) > MIN_LOG_ODDS and not factor.skipped:
            favoured = first if log_odds > 0 else second
            value = f"×{_odds(abs(log_odds))} for {class_name(classes[favoured])}"
            end = float(np.clip(log_odds, -LONGEST_LOG_ODDS, LONGEST_LOG_ODDS))
            lower, upper = sorted([0.0, end])
            bars.append(Bar(factor_name(factor), value, lower, upper, k=favoured, mark=0))
    longest = max((bar.upper - bar.lower for bar in bars), default=1)
    between = f"{class_name(classes[first])} and {class_name(classes[second])}"
    return Bars(bars, -longest, longest, f"What moves the odds between {between}")


def _odds(log_odds: float) -> str:
    if log_odds < 13:  # under about half a million
        return _times(np.exp(log_odds))
    return decimal(log_odds).replace("inf", "∞")
