"""How well a model does on labelled rows that it has not seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn import metrics

from bayesnb._util.arrays import Array, log, softmax
from bayesnb._util.errors import printable
from bayesnb.evaluation import calibration
from bayesnb.evaluation.held_out import HeldOut, average, class_shares, score_rows
from bayesnb.evaluation.verdict import Verdict, judge
from bayesnb.inference.fit import Fit
from bayesnb.results.decisions import Loss
from bayesnb.results.wording import percent, score

THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)


def decide_rows(held_out: HeldOut, estimate: str, loss: Loss) -> tuple[pd.DataFrame, Array]:
    """`score_rows`, with each decision's place among the loss's; and the (n, K) probabilities."""
    log_proba = held_out.log_proba(estimate)
    proba = softmax(log_proba)
    decision = _places(loss.decide(proba), loss.decisions)
    return score_rows(held_out, log_proba).assign(decision=decision), proba


def _places(values: Array, among: Array) -> Array:
    return pd.Index(among, dtype=object).get_indexer(pd.Index(values, dtype=object))


def area_under_curve(rows: pd.DataFrame, proba: Array) -> float:
    """With more than two classes, the mean of each class's area against the rest."""
    present = np.unique(rows.label[rows.weight > 0])
    if len(present) < 2:
        return np.nan
    areas = [
        metrics.roc_auc_score(rows.label == k, proba[:, k], sample_weight=rows.weight)
        for k in (present[1:] if proba.shape[1] == 2 else present)
    ]
    return float(np.mean(areas))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Print it for the plain words. Its tables are `scores`, `confusion`, `by_class`,
    `calibration` and, for two classes, `thresholds`."""

    method: str
    classes: Array
    shares: Array  # (K,): the baselines predict these for every row
    loss: Loss
    naive: bool
    rows: pd.DataFrame  # from `decide_rows`
    auc: float

    @classmethod
    def of(
        cls, held_out: HeldOut, estimate: str, fit: Fit, loss: Loss, naive: bool
    ) -> "Evaluation":
        rows, proba = decide_rows(held_out, estimate, loss)
        auc = area_under_curve(rows, proba)
        return cls(held_out.method, fit.classes, class_shares(fit), loss, naive, rows, auc)

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.rows, self.shares, self.auc, self.naive)

    def _cost(self, decision: Array) -> float:
        """The mean loss of these decisions, one for each row."""
        label, table = self.rows.label.to_numpy(), self.loss.table
        return average(self.rows, label != decision if table is None else table[label, decision])

    @cached_property
    def _as_decisions(self) -> Array:
        """(K,): each class's place among the decisions, or −1 if it is not one."""
        return _places(self.classes, self.loss.decisions)

    @cached_property
    def scores(self) -> pd.Series:
        """`accuracy` and `cost` are those of the decisions, so they follow the model's loss."""
        rows, shares, label = self.rows, self.shares, self.rows.label.to_numpy()
        guess_brier = shares @ shares - 2 * shares[label] + 1
        scores = {
            "accuracy": average(rows, rows.decision == self._as_decisions[label]),
            "log_loss": average(rows, rows.log_loss),
            "brier": average(rows, rows.brier),
            "auc": self.auc,
            "cost": self._cost(rows.decision.to_numpy()),
            "baseline_accuracy": average(rows, label == shares.argmax()),
            "baseline_log_loss": average(rows, -log(shares)[label]),
            "baseline_brier": average(rows, guess_brier / (2 if len(shares) == 2 else 1)),
            "baseline_auc": 0.5,
            "baseline_cost": self._cost(self.loss.risk(shares[None]).argmin(axis=1)),
        }
        return pd.Series(scores, name="score")

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The rows of each true class, by the decision that was made."""
        rows, shape = self.rows, (len(self.classes), len(self.loss.decisions))
        every = np.arange(max(*shape, 2))
        counts = metrics.confusion_matrix(
            rows.label, rows.decision, labels=every, sample_weight=rows.weight
        )[: shape[0], : shape[1]]
        return pd.DataFrame(
            counts if np.any(counts % 1) or counts.max() > 2**53 else counts.astype(int),
            pd.Index(self.classes, name="label"),
            pd.Index(self.loss.decisions, name="decision"),
        )

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """Precision and recall. Either is NaN where it would be a share of no rows."""
        decided = _places(self.loss.decisions, self.classes)[self.rows.decision]
        precision, recall, _, rows = metrics.precision_recall_fscore_support(
            self.rows.label,
            decided,
            labels=np.arange(len(self.classes)),
            sample_weight=self.rows.weight,
            average=None,
            zero_division=np.nan,
        )
        table = {"precision": precision, "recall": recall, "rows": rows}
        return pd.DataFrame(table, pd.Index(self.classes, name="label"))

    @cached_property
    def thresholds(self) -> pd.DataFrame | None:
        """What would come of deciding the second class whenever its probability reaches each
        threshold. The cost is NaN if the loss lacks one of the classes as a decision."""
        if len(self.classes) != 2:
            return None
        rows, decisions, table = self.rows, self._as_decisions, []
        for threshold in THRESHOLDS:
            called = (rows.risk >= threshold).to_numpy(dtype=int)
            right = (rows.weight * (called == rows.label)).groupby(rows.label).sum()
            recall = (right / rows.weight.groupby(rows.label).sum()).reindex([1, 0])
            table.append(
                [*recall, self._cost(decisions[called]) if min(decisions) >= 0 else np.nan]
            )
        index = pd.Index(THRESHOLDS, name="threshold")
        return pd.DataFrame(table, index, ["sensitivity", "specificity", "cost"])

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Observed against predicted risk, or for more classes, accuracy against confidence."""
        two = len(self.classes) == 2
        return (calibration.by_risk if two else calibration.by_confidence)(self.rows)

    def sentences(self) -> list[str]:
        said, scores = self.verdict.sentences(), self.scores
        if self.loss.table is not None:
            said[2:2] = [
                f"Under the costs, its decisions have an accuracy of {percent(scores.accuracy)}, "
                f"and cost {score(scores.cost)} a row, against {score(scores.baseline_cost)} for "
                "the best fixed decision."
            ]
        elif not np.isclose(scores.accuracy, average(self.rows, self.rows.right)):
            said[2:2] = [f"At the threshold, its accuracy is {percent(scores.accuracy)}."]
        return said

    def __repr__(self) -> str:
        table = self.by_class.rename(printable).round(3).to_string(max_rows=30)
        return "\n".join([*self.sentences(), "", table])
