"""What there is to say about a model and some labelled rows, for the terminal and the report."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from bayesnb._util.arrays import WORKING_CELLS, Array, spans
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import Classifier, naive_of
from bayesnb.evaluation import diagnosis
from bayesnb.evaluation.evaluation import Evaluation
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.inference.fit import fit_of
from bayesnb.results.explanation import one_row
from bayesnb.results.wording import counted, quoted

LEAST_WORTH = 0.002  # a column with less is not said to matter, however many rows bear it out


class Batch(NamedTuple):
    """Some of a file's rows, indexed by their numbers in it."""

    X: pd.DataFrame
    y: pd.Series  # blank if there are no labels
    verbatim: pd.DataFrame  # columns such as identifiers, as they were written

    def rows(self, which: slice | Array | list[int]) -> "Batch":
        return Batch(*(each.iloc[which] for each in self))

    @staticmethod
    def join(batches: Iterable["Batch"]) -> "Batch":
        return Batch(*map(pd.concat, zip(*batches, strict=True)))

    def name(self, i: int) -> str:
        known = [f"{name}: {value}" for name, value in self.verbatim.iloc[i].dropna()[:1].items()]
        return f"Row {self.X.index[i]}" + "".join(f" ({each})" for each in known if each[-1] != " ")


def least_certain(model: Classifier, batches: Iterable[Batch], most: int) -> Batch:
    """By the log odds of the likeliest class, which differ even where probabilities round to 1."""
    kept, odds = [], []
    for batch in batches:
        for span in spans(len(batch.X), WORKING_CELLS // len(model.classes_)):
            logs = np.sort(model.predict_log_proba(batch.X.iloc[span], "predictive"), axis=1)
            each = logs[:, -1] - logsumexp(logs[:, :-1], axis=1)
            best = np.argsort(each, kind="stable")[:most]
            kept.append(batch.rows(span.start + best))
            odds.append(each[best])
    return Batch.join(kept).rows(np.argsort(np.concatenate(odds), kind="stable")[:most])


def intervals(model: Classifier, X: pd.DataFrame) -> Array:
    """(n, 3, K): a few rows' probabilities, and the ends of their 95% intervals."""
    return model.predict_interval(X).to_numpy().reshape(len(X), 3, -1)


class Findings:
    """`checked` has not seen X and y; or else it is `model`, and they are its training rows.

    With `scoring`, they are new rows for a saved model, or a sample of those in `evaluation`.
    """

    def __init__(
        self,
        title: str,
        model: Classifier,
        checked: Classifier,
        X: pd.DataFrame,
        y: pd.Series,
        evaluation: Evaluation | None = None,
        examples: Iterable[dict[str, Any]] = (),
    ) -> None:
        self.title, self.model, self.checked, self.X, self.y = title, model, checked, X, y
        self.naive: BayesianNB = naive_of(model)
        self.scoring, self.examples = evaluation is not None, list(examples)
        self.method = "loo" if checked is model and not self.scoring else "test"
        self.notes: list[str] = []  # on how the file was read
        self.warnings: list[str] = []  # that bear on the verdict
        self.choice = ""  # why it is this model
        fit, naive = fit_of(checked), self.naive is model
        self.evaluation = evaluation or Evaluation.of(
            self.held_out, "predictive", fit, checked.loss_, naive
        )

    @cached_property
    def held_out(self) -> HeldOut:
        rows = self.checked.held_out(self.X, self.y, None, self.method)
        if self.method == "test" and not self.scoring:  # as leave-one-out does by itself
            rows = replace(rows, emphasis=fit_of(self.checked).emphasis()[rows.target.codes])
        return replace(rows, log_proba=cache(rows.log_proba))

    @property
    def _weights(self) -> Array | None:
        return self.held_out.emphasis if self.method == "test" else None

    @property
    def rows(self) -> Batch:
        return Batch(self.X, self.y, self.X.iloc[:, :0])

    def example_rows(self) -> Batch:
        X = pd.concat([one_row(example, self.X.columns) for example in self.examples])
        X.index = pd.Index([f"example {i + 1}" for i in range(len(X))])
        return Batch(X, pd.Series(index=X.index), X.iloc[:, :0])

    @property
    def headline(self) -> str:
        model = self.model
        kind = "naive" if self.naive is model else "semi-naive"
        sampled = ", by MCMC" if fit_of(model).solution.sample_stats else ""
        return (
            f"A {kind} Bayes model of {self.y.name} ({counted(len(model.classes_), 'class')}), "
            f"from {counted(model.n_features_in_, 'column')} and "
            f"{counted(model.class_count_.sum(), 'training row')}{sampled}."
        )

    def verdict(self) -> list[str]:
        headline, *answers, advice = self.evaluation.sentences()
        said = [headline, *self.warnings, *answers, self._leading_columns(), advice, self.choice]
        return list(filter(None, said))

    def _leading_columns(self) -> str:
        clear = self.ranking.feature[self.ranking.clear]
        if clear.empty and self.evaluation.verdict.skill == "better":
            return "No column clearly tells the classes apart by itself: it takes them together."
        if clear.empty or self.evaluation.verdict.skill == "no better":
            return "No column clearly tells the classes apart by itself."
        *others, last = map(quoted, clear[:3])
        if not others:
            return f"The column that matters most is {last}."
        return f"The columns that matter most are {', '.join(others)} and {last}."

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """With `clear` for a worth beyond chance. With more columns, that takes more."""
        table = self.checked.rank_columns(self.X, self.y, self._weights, method=self.method)
        # The log of how much likelier the column makes the labels than the class shares do.
        nats = table.worth * self.evaluation.scores.baseline_log_loss * len(self.y)
        steady = table.worth > np.maximum(2 * table.error, LEAST_WORTH)
        return table.assign(clear=steady & (nats > np.log(100 * len(table))))

    @cached_property
    def words(self) -> pd.DataFrame:
        return self.model.rank_words(8)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return self.naive.estimates()

    @cached_property
    def comparison(self) -> pd.DataFrame:
        naive = naive_of(self.checked)
        return naive.compare_estimates(self.X, self.y, self._weights, method=self.method)

    @cached_property
    def diagnosis(self) -> diagnosis.Diagnosis:
        return diagnosis.diagnose(fit_of(self.checked), self.held_out, self.naive is self.model)

    @property
    def lam(self) -> float:
        return float(self.naive.alpha_) if isinstance(self.naive.alpha_, Real) else 1.0

    def commonest(self, most: int) -> Array:
        """The classes with the most training rows."""
        order = np.argsort(-self.model.class_count_, kind="stable")
        return self.model.classes_[np.sort(order[:most])]
