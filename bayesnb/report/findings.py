"""What there is to say about a fit, as tables of text. The terminal and the report both show it."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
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

    table: pd.DataFrame
    labels: int
    caption: str = ""

    @property
    def rows(self) -> list[list[str]]:
        return [["" if pd.isna(cell) else str(cell) for cell in row] for row in self.table.values]


def figure(value: float) -> str:
    if not np.isfinite(value):
        return "undefined" if np.isnan(value) else "infinite"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def chance(value: float) -> str:
    """Rounding must not turn a near certainty into a certainty."""
    return "<0.001" if 0 < value < 5e-4 else ">0.999" if value >= 0.9995 else f"{value:.3f}"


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
    def _weights(self) -> pd.Series | None:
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
        return Shown(table[:most].rename(columns=str.title), 3, caption)

    @cached_property
    def estimates(self) -> Shown:
        """In a large model, those of the commonest classes and the most informative parameters."""
        model, most = self.model, MOST_ESTIMATES
        table, caption = model.estimates(), ""
        if (total := len(table)) > most:
            common = model.classes_[np.argsort(-model.class_count_, kind="stable")[:MOST_CLASSES]]
            table = table[table["label"].isin(common) | table["label"].isna()]
            best = model.fit_.information()[["feature", "level"]][:most].itertuples(index=False)
            ranks = {key: rank for rank, key in enumerate([(None, None), *best])}
            keys = zip(table.feature, table.level, strict=True)
            rank = np.array([ranks.get(key, most + 1) for key in keys])
            table = table[rank < np.sort(rank)[most]] if len(rank) > most else table
            caption = f"The most informative {len(table):,} of {total:,} parameters."
        shown = self._named(table, {"MLE": "mle", "MAP": "map", "Mean": "mean"})
        shown["95% interval"] = table.lower.map(figure) + " to " + table.upper.map(figure)
        return Shown(shown, 2, caption)

    def _named(self, table: pd.DataFrame, numbers: dict[str, str]) -> pd.DataFrame:
        """Each parameter's name and class, and some of its columns under other headings."""
        blocks = self.model.fit_.blocks
        titles = {each.name: each.title for block in blocks for each in block.unknowns}

        def name(row: pd.Series) -> str:
            if row.feature is None:
                return "share of the class" if row.parameter == "class_prob" else row.parameter
            ending = f": {titles[row.parameter]}" if row.level is None else f" = {row.level}"
            return f"{row.feature}{ending}"

        labels = {"Parameter": table.apply(name, axis=1), "Class": table.label}
        return pd.DataFrame(labels | {k: table[v].map(figure) for k, v in numbers.items()})

    @property
    def lam(self) -> float:
        return float(self.model.alpha_) if isinstance(self.model.alpha_, Real) else 1.0

    @cached_property
    def smoothing(self) -> Shown:
        """The rarest levels, where smoothing matters most."""
        table, most = smoothing_table(self.model, self.lam), MOST_SMOOTHED
        caption = f"The {most} smallest counts of {len(table):,}." if len(table) > most else ""
        table = table.nsmallest(most, "count").sort_index()
        mean, mode = (f"under Dirichlet({lam:.4g})" for lam in (self.lam, self.lam + 1))
        numbers = {"(n+λ)/(N+Sλ)": "smoothed", f"Mean {mean}": "mean", f"MAP {mode}": "map"}
        shown = self._named(table, numbers)
        shown.insert(2, "MLE", [f"{row.count:,.10g}/{row.n:,.10g}" for row in table.itertuples()])
        return Shown(shown, 2, caption)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.checked.compare_estimates(self.X, self.y, self._weights, method=self.method)

    def comparison(self) -> Shown:
        scores = self.scores[self.scores.note == ""]
        names = {
            "log_loss": "Log loss",
            "brier": "Brier score",
            "zero_rows": "True class ruled out",
        }
        shown = scores[list(names)].map(figure).rename(columns=names).reindex(list(TITLES))
        shown.insert(0, "Accuracy", scores.accuracy.map("{:.1%}".format))
        shown = shown.fillna({"Accuracy": "undefined"}).rename(TITLES).reset_index(names="Estimate")
        how = "Each row is predicted from all the others."
        if self.method == "test":
            how = f"On {len(self.y):,} rows that were set aside, and added to the model afterwards."
        return Shown(shown, 1, " ".join([how, *dict.fromkeys(filter(None, self.scores.note))]))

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
        model, proba = self.model, self.model.predict_proba(rows, "predictive")
        best = np.arange(len(rows)), proba.argmax(axis=1)
        labels = [str(self.y.get(name, "")) for name in rows.index]
        shown = pd.DataFrame({"Row": rows.index, "Label": labels, "Decision": model.predict(rows)})
        if model.loss_.table is not None or model.estimate != "predictive":
            shown["Likeliest"] = model.classes_[best[1]]
        shown["Probability"], caption = list(map(chance, proba[best])), ""
        try:
            intervals = model.predict_interval(rows)
            ends = (map(chance, intervals[end].to_numpy()[best]) for end in ("lower", "upper"))
            shown["95% interval"] = list(map(" to ".join, zip(*ends, strict=True)))
        except UndefinedError as error:
            shown["95% interval"], caption = "undefined", str(error)
        return Shown(shown, shown.shape[1] - 2, caption)
