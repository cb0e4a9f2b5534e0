"""Predictions: probabilities, intervals and decisions."""

from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from bayesnb import partitions
from bayesnb.arguments import ESTIMATES, one_of, probability
from bayesnb.estimator.fitting import Fitting
from bayesnb.intervals import ProbabilityDraws, interval
from bayesnb.numerics import Array, log_softmax, softmax
from bayesnb.table import Table
from bayesnb.target import Target, as_weights
from bayesnb.threads import map_chunks


def lazy_on_dask[F: Callable[..., Any]](method: F) -> F:
    @wraps(method)
    def wrapper(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if not partitions.is_dask(X):
            return method(self, X, *args, **kwargs)
        # A copy, so that a later partial_fit cannot change a pending result.
        return partitions.lazily(partial(_call, copy(self), method.__name__, args, kwargs), X)

    return wrapper  # type: ignore[return-value]


def _call(model: Any, name: str, args: Any, kwargs: Any, X: Any) -> Any:
    return getattr(model, name)(X, *args, **kwargs)


class Predicting(Fitting):
    def _rows(self, X: Any) -> Table:
        """X, with its columns matched to the fit's."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if partitions.is_dask(X):
            raise TypeError("This method needs its rows in memory. Pass some, as X.head(1000).")
        return self._table(X, self.fit_.statistics.columns)

    def _estimate(self, estimate: str | None) -> str:
        return one_of("estimate", self.estimate if estimate is None else estimate, ESTIMATES)

    def _each_chunk(self, table: Table, function: Callable[[Table], Array]) -> Array:
        """(n, K), a chunk of rows at a time."""
        result = np.empty((len(table), len(self.classes_)))

        def fill(piece: tuple[slice, Table]) -> None:
            result[piece[0]] = function(piece[1])

        if len(table):
            list(map_chunks(fill, table.chunks(self.fit_.chunk_rows), table.threads))
        return result

    def _predict(self, X: Any, estimate: str | None, normalise: Any) -> Array:
        table, chosen = self._rows(X), self._estimate(estimate)
        if normalise is None:
            result = self._each_chunk(table, lambda rows: self.fit_.log_joint(rows, chosen))
        else:
            scores = self.fit_.log_scores
            result = self._each_chunk(table, lambda rows: normalise(scores(rows, chosen)))
        table.give_warnings()
        return result

    @lazy_on_dask
    def predict_joint_log_proba(self, X: Any, estimate: str | None = None) -> Array:
        """(rows, classes): log p(y, x). `estimate` overrides the model's, here and below."""
        return self._predict(X, estimate, None)

    @lazy_on_dask
    def predict_log_proba(self, X: Any, estimate: str | None = None) -> Array:
        """(rows, classes): log p(y | x)."""
        return self._predict(X, estimate, log_softmax)

    @lazy_on_dask
    def predict_proba(self, X: Any, estimate: str | None = None) -> Array:
        """(rows, classes): p(y | x), in `classes_` order."""
        return self._predict(X, estimate, softmax)

    @lazy_on_dask
    def predict(self, X: Any, estimate: str | None = None) -> Array:
        """The decision with the least expected loss. Without `loss`, the most probable class."""
        proba = self.predict_proba(X, estimate)
        return self.loss_.decide(proba)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. A decision that is no class, such as a referral, counts as wrong."""
        decided = np.asarray(self.predict(X)).astype(object)
        labels = np.asarray(y) if partitions.is_dask(y) else y
        target = Target.of(labels, sample_weight, len(decided))
        target.check_comparable(self.classes_)
        right = decided == target.classes.astype(object)[target.codes]
        return float(np.average(right, weights=target.weights))

    def _intervals(
        self, X: Any, ci_prob: float, ci_kind: str, name: str, convert: Callable[[Array], Array]
    ) -> pd.DataFrame:
        probability("ci_prob", ci_prob)
        one_of("ci_kind", ci_kind, ("eti", "hdi"))
        table = self._rows(X)
        labels, level = (
            (self.decisions_, "decision") if name == "risk" else (self.classes_, "class_label")
        )
        result = np.empty((len(table), 3, len(labels)))

        def summarise(rows: slice, predictive: Array, draws: Array) -> None:
            result[rows, 0] = convert(predictive)
            result[rows, 1], result[rows, 2] = interval(convert(draws), ci_prob, ci_kind)

        ProbabilityDraws(self.fit_).visit(table, summarise)
        table.give_warnings()
        columns = pd.MultiIndex(
            levels=[[name, "lower", "upper"], pd.Index(labels)],
            codes=np.divmod(np.arange(3 * len(labels)), len(labels)),
            names=[None, level],
        )
        return pd.DataFrame(
            result.reshape(len(table), len(columns)), table.index, columns, copy=False
        )

    @lazy_on_dask
    def predict_interval(self, X: Any, ci_prob: float = 0.95, ci_kind: str = "eti") -> pd.DataFrame:
        """`["probability"]`, `["lower"]` and `["upper"]`, each rows × classes.

        `ci_kind` is "eti" for equal tails or "hdi" for the shortest interval. The probability is
        the posterior predictive, whatever `estimate` is. It is a mean, so near 0 or 1 it can lie
        just outside its interval.
        """
        return self._intervals(X, ci_prob, ci_kind, "probability", lambda values: values)

    @lazy_on_dask
    def predict_risk(self, X: Any, ci_prob: float = 0.95, ci_kind: str = "eti") -> pd.DataFrame:
        """`["risk"]`, `["lower"]` and `["upper"]`: each decision's expected loss."""
        return self._intervals(X, ci_prob, ci_kind, "risk", lambda values: self.loss_.risk(values))

    def bayes_risk(self, X: Any, sample_weight: Any = None) -> float:
        """The least expected loss, averaged over these rows. It needs no labels."""
        proba = np.asarray(self.predict_proba(X, "predictive"))
        weights = as_weights(sample_weight, len(proba))
        if not weights.any():
            raise ValueError("bayes_risk needs a row with a positive weight.")
        return float(np.average(self.loss_.risk(proba).min(axis=1), weights=weights))

    def predict_draws(self, X: Any) -> Any:
        """Draws of the class probabilities: a DataArray (chain, draw, row, class_label)."""
        from bayesnb.datatree import probability_draws

        table = self._rows(X)
        draws = probability_draws(self.fit_, table)
        table.give_warnings()
        return draws

    def count_unseen(self, X: Any) -> pd.Series:
        """For each column, how many levels or words in X are new, and so no evidence."""
        table = self._rows(X)
        counts = np.zeros(self.n_features_in_, dtype=int)
        for block in self.fit_.blocks:
            counts[block.positions] = block.unseen(table)
        return pd.Series(counts, table.columns, name="unseen")
