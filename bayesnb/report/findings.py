"""What there is to say about a fit, as tables of text. The terminal and the report both show it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._util.errors import UndefinedError
from bayesnb.estimators import BayesianNB
from bayesnb.results.diagnosis import Diagnosis
from bayesnb.results.explanation import TITLES, one_row
from bayesnb.results.smoothing import smoothing_table

MOST_CLASSES, MOST_ESTIMATES, MOST_SMOOTHED = 6, 60, 6


@dataclass(frozen=True)
class Shown:
    """A table for a reader. The first `labels` columns are names, and the rest numbers."""

    header: list[str]
    rows: list[list[str]]
    labels: int
    caption: str = ""


def figure(value: float) -> str:
    if not np.isfinite(value):
        return "undefined" if np.isnan(value) else "infinite"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def chance(value: float) -> str:
    """Rounding must not turn a near certainty into a certainty."""
    return "<0.001" if 0 < value < 5e-4 else ">0.999" if value >= 0.9995 else f"{value:.3f}"


def _name(model: BayesianNB, row: Any) -> str:
    if row.feature is None:
        return "share of the class" if row.parameter == "class_prob" else row.parameter
    if row.level is not None:
        return f"{row.feature} = {row.level}"
    titles = {each.name: each.title for block in model.fit_.blocks for each in block.unknowns}
    return f"{row.feature}: {titles[row.parameter]}"


@dataclass(frozen=True)
class Findings:
    """`checked` is `model`, with X and y its training rows, or a model that has not seen them."""

    title: str
    model: BayesianNB
    checked: BayesianNB
    X: pd.DataFrame
    y: pd.Series
    notes: list[str] = field(default_factory=list)
    examples: list[dict[str, Any]] = field(default_factory=list)

    @property
    def method(self) -> str:
        return "loo" if self.checked is self.model else "test"

    @property
    def _weights(self) -> Any:
        """Rows set aside from training need the emphasis that leave-one-out gives by itself."""
        emphasis = pd.Series(self.checked.fit_.emphasis(), self.checked.classes_)
        return None if self.method == "loo" else self.y.map(emphasis)

    @property
    def headline(self) -> str:
        model = self.model
        how = "MCMC" if model.fit_.solution.sample_stats else "closed form"
        return (
            f"Predicting {self.y.name} ({len(model.classes_):,} classes) from "
            f"{model.n_features_in_:,} columns and {model.class_count_.sum():,.0f} rows, by {how}."
        )

    def priors(self, most: int) -> Shown:
        table = self.model.resolved_priors()
        caption = f"The first {most:,} of {len(table):,}." if len(table) > most else ""
        return Shown(["Column", "Family", "Prior"], table[:most].to_numpy().tolist(), 3, caption)

    def _informative(self, table: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
        """At most `most` rows, for the commonest classes and the most informative parameters."""
        if len(table) <= most:
            return table, ""
        model, total = self.model, len(table)
        common = model.classes_[np.argsort(-model.class_count_, kind="stable")[:MOST_CLASSES]]
        table = table[table["label"].isin(common) | table["label"].isna()]
        best = model.fit_.information()[:most]
        ranks = {key: rank for rank, key in enumerate(zip(best.feature, best.level, strict=True))}
        keys = zip(table.feature, table.level, strict=True)
        rank = pd.Series(
            [-1 if key[0] is None else ranks.get(key, most) for key in keys], table.index
        )
        cut = np.sort(rank)[most] if len(rank) > most else most + 1
        table = table[rank < cut]
        return table, f"The most informative {len(table):,} of {total:,} parameters."

    @cached_property
    def estimates(self) -> Shown:
        table, caption = self._informative(self.model.estimates(), MOST_ESTIMATES)
        rows = [
            [
                _name(self.model, row),
                "" if row.label is None else str(row.label),
                *map(figure, (row.mle, row.map, row.mean)),
                f"{figure(row.lower)} to {figure(row.upper)}",
            ]
            for row in table.itertuples()
        ]
        return Shown(["Parameter", "Class", "MLE", "MAP", "Mean", "95% interval"], rows, 2, caption)

    @property
    def lam(self) -> float:
        lam = self.model.alpha_
        return float(lam) if np.isscalar(lam) else 1.0  # type: ignore[arg-type]

    @cached_property
    def smoothing(self) -> Shown:
        """The rarest levels, where smoothing matters most."""
        table, most = smoothing_table(self.model, self.lam), MOST_SMOOTHED
        caption = f"The {most} smallest counts of {len(table):,}." if len(table) > most else ""
        rows = [
            [
                _name(self.model, row),
                str(row.label),
                f"{row.count:,.10g}/{row.n:,.10g}",
                *map(figure, (row.smoothed, row.mean, row.map)),
            ]
            for row in table.nsmallest(most, "count").sort_index().itertuples()
        ]
        priors = [
            f"Mean under Dirichlet({self.lam:.4g})",
            f"MAP under Dirichlet({self.lam + 1:.4g})",
        ]
        return Shown(["Parameter", "Class", "MLE", "(n+λ)/(N+Sλ)", *priors], rows, 2, caption)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.checked.compare_estimates(self.X, self.y, self._weights, method=self.method)

    def comparison(self) -> Shown:
        rows = [
            [TITLES[name], "undefined", "", "", ""]
            if row.note
            else [
                TITLES[name],
                f"{row.accuracy:.1%}",
                *map(figure, (row.log_loss, row.brier, row.zero_rows)),
            ]
            for name, row in self.scores.iterrows()
        ]
        how = "Each row is predicted from all the others."
        if self.method == "test":
            how = f"On {len(self.y):,} rows that were set aside, and added to the model afterwards."
        header = ["Estimate", "Accuracy", "Log loss", "Brier score", "True class ruled out"]
        return Shown(
            header, rows, 1, " ".join([how, *dict.fromkeys(filter(None, self.scores.note))])
        )

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return self.checked.diagnose(self.X, self.y, self._weights, method=self.method)

    @cached_property
    def _by_certainty(self) -> pd.DataFrame:
        """The rows, by their best class's probability, with the emptiest passed over."""
        filled = self.X.notna().sum(axis=1)
        X = self.X[filled >= filled.median() / 2]
        best = self.model.predict_proba(X, "predictive").max(axis=1)
        return X.iloc[np.argsort(best, kind="stable")]

    def least_certain(self, most: int) -> pd.DataFrame:
        return self._by_certainty.iloc[: 50 * most].drop_duplicates()[:most]

    def example_rows(self) -> pd.DataFrame:
        """The recipe's examples, or else the first rows and the least certain."""
        if not self.examples:
            rows = pd.concat([self.X[:2], self.least_certain(3)])
            return rows[~rows.index.duplicated()]
        rows = pd.concat([one_row(example, self.X.columns) for example in self.examples])
        return rows.set_axis([f"example {i + 1}" for i in range(len(rows))])

    def predictions(self, rows: pd.DataFrame) -> Shown:
        proba, ends = self.model.predict_proba(rows, "predictive"), None
        try:
            intervals, caption = self.model.predict_interval(rows), ""
            ends = intervals["lower"].to_numpy(), intervals["upper"].to_numpy()
        except UndefinedError as error:
            caption = str(error)
        decided, best = self.model.predict(rows), proba.argmax(axis=1)
        shown = [
            [
                str(name),
                str(self.y.get(name, "")),
                str(decided[i]),
                str(self.model.classes_[k]),
                chance(proba[i, k]),
                " to ".join(chance(end[i, k]) for end in ends) if ends else "undefined",
            ]
            for i, (name, k) in enumerate(zip(rows.index, best, strict=True))
        ]
        header = ["Row", "Label", "Decision", "Likeliest", "Probability", "95% interval"]
        if self.model.loss_.table is not None or self.model.estimate != "predictive":
            return Shown(header, shown, 4, caption)
        header, *shown = (row[:3] + row[4:] for row in (header, *shown))  # they are the same
        return Shown(header, shown, 3, caption)
