"""`Scores`: the numbers and tables of a model on labelled rows that it has not seen."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesnb._data.target import class_places
from bayesnb._util.arrays import Array, divide, log
from bayesnb._util.errors import printable
from bayesnb.decisions import Loss
from bayesnb.evaluation import calibration, intervals
from bayesnb.evaluation.auc import Ranking, area_under_curve
from bayesnb.evaluation.circumstances import Circumstances, find_circumstances
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.evaluation.scored_rows import ScoredRows, average
from bayesnb.evaluation.thresholds import threshold_table
from bayesnb.model.base import Model


def places_among(values: Array, among: Array) -> Array:
    """Each value's place, or −1."""
    return pd.Index(among, dtype=object).get_indexer(pd.Index(values, dtype=object))


def with_decisions(scored: ScoredRows, loss: Loss) -> ScoredRows:
    """The rows gain `decision`, as a place among the loss's decisions."""
    decisions = places_among(loss.decide(scored.proba), loss.decisions)
    return replace(scored, rows=scored.rows.assign(decision=decisions))


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """`Evaluation` adds the verdict to these, and describes them."""

    method: str
    classes: Array
    prevalences: Array  # (K,): the baselines predict these for every row
    loss: Loss
    suggests_semi_naive: bool  # as a remedy for overconfidence
    rows: pd.DataFrame  # every row, from `score_rows` and `with_decisions`
    expected: Array  # (K,): the sum of each class's probabilities
    auc: float
    sample: ScoredRows  # the rows that tests and intervals go by: all, unless there are very many
    ranking: Ranking  # of the sample
    checks: pd.DataFrame  # of the sample, from `check_calibration`
    circumstances: Circumstances
    positive_place: int
    in_stretches: "Scores | None" = None  # with stretches as the groups, if neighbours are alike

    def _costs(self, rows: pd.DataFrame, decisions: Array) -> Array:
        labels = rows.label.to_numpy()
        return (
            labels != decisions if self.loss.table is None else self.loss.table[labels, decisions]
        )

    @cached_property
    def _as_decisions(self) -> Array:
        """(K,): each class's place among the decisions, or −1 if it is not one."""
        return places_among(self.classes, self.loss.decisions)

    @cached_property
    def _best_fixed_decision(self) -> Array:
        """(1,): the place of the decision that would cost least if it were made on every row."""
        totals = np.bincount(self.rows.label, self.rows.weight, len(self.classes))
        return self.loss.risk(totals[None] / totals.sum()).argmin(axis=1)

    def _values(self, rows: pd.DataFrame) -> dict[str, Array]:
        """For each score that is a mean over the rows, what it is the mean of."""
        labels = rows.label.to_numpy()
        guess_brier = self.prevalences @ self.prevalences - 2 * self.prevalences[labels] + 1
        return {
            "accuracy": rows.decision.to_numpy() == self._as_decisions[labels],
            "log_loss": rows.log_loss.to_numpy(),
            "brier": rows.brier.to_numpy(),
            "cost": self._costs(rows, rows.decision.to_numpy()),
            "baseline_accuracy": labels == self.prevalences.argmax(),
            "baseline_log_loss": -log(self.prevalences)[labels],
            "baseline_brier": guess_brier / 2 if len(self.prevalences) == 2 else guess_brier,
            "baseline_cost": self._costs(rows, self._best_fixed_decision),
        }

    @cached_property
    def scores(self) -> pd.Series:
        """`accuracy` and `cost` are those of the decisions, so they follow the model's loss."""
        scores = {name: average(self.rows, v) for name, v in self._values(self.rows).items()}
        scores |= {"auc": self.auc, "baseline_auc": 0.5}
        names = ["accuracy", "log_loss", "brier", "auc", "cost"]
        return pd.Series(scores, names + [f"baseline_{name}" for name in names], name="score")

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """A 95% interval for each of `scores`, as it would be on many more rows like these."""
        sample = self.sample
        cross_validated = self.method == "loo"
        n_rows = intervals.effective_sample_size(sample)
        ends = {
            "auc": intervals.of_area(self.auc, self.ranking.auc, sample, cross_validated),
            "baseline_auc": np.array([0.5, 0.5]),
        }
        for name, values in self._values(sample.rows).items():
            mean = intervals.widened(sample.mean(values), cross_validated)
            if values.dtype == bool:
                ends[name] = intervals.of_proportion(self.scores[name], mean, n_rows)
            elif name.endswith("cost"):
                ends[name] = intervals.of_cost(self.scores[name], mean)
            else:
                ends[name] = intervals.of_loss(self.scores[name], mean)
        table = pd.DataFrame(ends, ["lower", "upper"]).T
        return table.reindex(self.scores.index)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The rows of each true class, by the decision that was made."""
        shape = len(self.classes), len(self.loss.decisions)
        cells = np.ravel_multi_index((self.rows.label, self.rows.decision), shape)
        counts = np.bincount(cells, self.rows.weight, np.prod(shape)).reshape(shape)
        is_whole = not np.any(counts % 1) and counts.max() <= 2**53
        return pd.DataFrame(
            counts.astype(int) if is_whole else counts,
            pd.Index(self.classes, name="label"),
            pd.Index(self.loss.decisions, name="decision"),
        )

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """Precision and recall, which are NaN where they would be 0/0; and how many
        rows of the class the model `expected`, beside how many were `observed`."""
        decided = places_among(self.loss.decisions, self.classes)[self.rows.decision]
        labels = self.rows.label.to_numpy()
        weights = self.rows.weight.to_numpy()

        def by_class(places: Array, is_counted: Array) -> Array:
            return np.bincount(places[is_counted], weights[is_counted], len(self.classes))

        hits = by_class(labels, decided == labels)
        observed = np.bincount(labels, weights, len(self.classes))
        precision = divide(hits, by_class(decided, decided >= 0))
        recall = divide(hits, observed)
        table = {"precision": precision, "recall": recall, "rows": observed}
        table |= {"expected": self.expected, "observed": observed}
        return pd.DataFrame(table, pd.Index(self.classes, name="label"))

    @property
    def positive(self) -> Hashable:
        """The class that `thresholds` is about."""
        return self.classes.tolist()[self.positive_place]

    @property
    def threshold_in_use(self) -> float | None:
        """The probability from which the model decides on the positive class, if there is one."""
        return self.loss.threshold(self.positive_place) if len(self.classes) == 2 else None

    @property
    def cheapest_threshold(self) -> float | None:
        """The one of `thresholds` that costs least on these rows. A tie goes to that in use."""
        if self.thresholds is None or self.thresholds.cost.isna().all():
            return None
        costs = self.thresholds.cost
        cheapest = costs.index[costs <= costs.min() + 1e-12].to_numpy()
        return float(cheapest[np.abs(cheapest - (self.threshold_in_use or 0.5)).argmin()])

    @cached_property
    def thresholds(self) -> pd.DataFrame | None:
        """What would come of deciding the positive class whenever its probability reaches each
        threshold. The cost is NaN if the loss lacks one of the classes as a decision."""
        if len(self.classes) != 2:
            return None
        order = np.array([1 - self.positive_place, self.positive_place])
        costs = 1 - np.eye(2)
        if self.loss.table is not None:
            decisions = self._as_decisions[order]
            costs = np.where(decisions >= 0, self.loss.table[np.ix_(order, decisions)], np.nan)
        is_positive = self.rows.label.to_numpy() == self.positive_place
        weights = self.rows.weight.to_numpy()
        table = threshold_table(risks(self), is_positive, weights, costs, self.threshold_in_use)
        return table.rename_axis(columns=f"deciding {printable(self.positive)}")

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Observed against predicted risk, or for more classes, accuracy against confidence."""
        if len(self.classes) == 2:
            return calibration.by_risk(self.rows)
        return calibration.by_confidence(self.rows)


def score_held_out(
    held_out: HeldOut, estimate: str, fit: Model, loss: Loss, pos_label: Hashable = None
) -> Scores:
    scored = with_decisions(ScoredRows.of(held_out, estimate), loss)
    chosen, sample = scored.sample_for_tests()
    prevalences = fit.prevalences()
    in_stretches = None
    if held_out.in_stretches is not None:
        in_stretches = score_held_out(held_out.in_stretches(), estimate, fit, loss)
    return Scores(
        method=held_out.method,
        classes=fit.classes,
        prevalences=prevalences,
        loss=loss,
        suggests_semi_naive=fit.is_naive,
        rows=scored.rows,
        expected=scored.weights @ scored.proba,
        auc=area_under_curve(scored.labels, scored.weights, scored.proba),
        sample=sample,
        ranking=Ranking.of(sample),
        checks=calibration.check_calibration(sample),
        circumstances=find_circumstances(held_out, fit, sample, chosen),
        positive_place=_positive_place(pos_label, fit.classes, prevalences),
        in_stretches=in_stretches,
    )


def with_circumstances[S: Scores](result: S, **known: Any) -> S:
    """The same scores, with more known of the rows."""
    return replace(result, circumstances=replace(result.circumstances, **known))


def risks(result: Scores) -> Array:
    """(n,): for two classes, each row's probability of the positive one."""
    return result.rows["last_class" if result.positive_place else "first_class"].to_numpy()


def _positive_place(pos_label: Hashable, classes: Array, prevalences: Array) -> int:
    if pos_label is not None:
        return int(class_places(np.array([pos_label], dtype=object), classes)[0])
    return (
        len(prevalences) - 1 - int(prevalences[::-1].argmin())
    )  # the rarest, and of equals the last
