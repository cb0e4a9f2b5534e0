"""Deciding under a loss."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit, logsumexp

from bayesnb._util.arguments import Keyed, in_class_order, is_keyed, is_sequence, match_keys, number
from bayesnb._util.arrays import Array, softmax
from bayesnb._util.errors import listing

type LossTable = pd.DataFrame | Keyed | ArrayLike | None  # loss[true][decided]


@dataclass(frozen=True, eq=False)
class Loss:
    decisions: Array  # the classes, then any others, such as "refer to a person"
    table: Array | None  # [true class, decision]; None is 0-1 loss

    @classmethod
    def of(cls, loss: LossTable, classes: Array) -> "Loss":
        if loss is None:
            return cls(classes, None)
        if isinstance(loss, pd.DataFrame):
            if not (loss.index.is_unique and loss.columns.is_unique):
                raise ValueError("loss names a class or a decision twice.")
            loss = loss.to_dict("index")
        rows, labels = in_class_order("loss", loss, classes), classes.tolist()
        decisions = labels
        if all(map(is_keyed, rows)):
            rows = [match_keys(row, labels) for row in rows]
            decisions = [label for label in labels if label in rows[0]]
            decisions += [decision for decision in rows[0] if decision not in labels]
            if not decisions or any(row.keys() != set(decisions) for row in rows):
                raise ValueError(f"Every row of loss needs the decisions {listing(decisions)}.")
            rows = [[row[decision] for decision in decisions] for row in rows]
        elif not all(is_sequence(row) and len(row) == len(labels) for row in rows):
            raise ValueError(
                f"loss must be {len(labels)} × {len(labels)}, as loss[true][decided]. For other "
                "decisions, pass a DataFrame that names them in its columns."
            )
        table = np.array([[number("Each entry of loss", value) for value in row] for row in rows])
        whole = all(type(decision) is int for decision in decisions)
        named = np.array(decisions, dtype=int if whole else object)
        return cls(classes if decisions == labels else named, table)

    def risk(self, probabilities: Array) -> Array:
        """Each decision's expected loss, Σₖ loss[k, decision] · P(k | x), along axis 1."""
        if self.table is None:
            return 1 - probabilities
        return np.moveaxis(np.tensordot(self.table, probabilities, axes=(0, 1)), 0, 1)

    def decide(self, probabilities: Array) -> Array:
        if self.table is None:
            return self.decisions[probabilities.argmax(axis=1)]
        return self.decisions[self.risk(probabilities).argmin(axis=1)]

    def threshold(self, k: int) -> float | None:
        """The probability from which class k, of two, is decided; or None if there is no such."""
        if self.table is None:
            return 0.5
        if self.table.shape != (2, 2):
            return None
        false_alarm = self.table[1 - k, k] - self.table[1 - k, 1 - k]
        miss = self.table[k, 1 - k] - self.table[k, k]
        return float(false_alarm / (false_alarm + miss)) if min(false_alarm, miss) > 0 else None

    def margin(self, log_proba: Array) -> Array:
        """(n,): how far each row is from another decision. Only the order means anything."""
        if self.table is None or len(self.decisions) < 2:
            # Log odds differ even where the probabilities round to 1.
            ordered = np.sort(log_proba, axis=1)
            return ordered[:, -1] - logsumexp(ordered[:, :-1], axis=1)
        risks = np.sort(self.risk(softmax(log_proba)), axis=1)
        return risks[:, 1] - risks[:, 0]


@dataclass(frozen=True, eq=False)
class Threshold(Loss):
    """Decide class `k` when its probability reaches `least`, and otherwise the likeliest other."""

    k: int
    least: float

    def decide(self, probabilities: Array) -> Array:
        scores = probabilities.copy()
        scores[:, self.k] = np.where(probabilities[:, self.k] >= self.least, np.inf, -np.inf)
        return self.decisions[scores.argmax(axis=1)]

    def threshold(self, k: int) -> float:
        return self.least if k == self.k else 1 - self.least

    def margin(self, log_proba: Array) -> Array:
        others = logsumexp(np.delete(log_proba, self.k, axis=1), axis=1)
        return np.abs(log_proba[:, self.k] - others - logit(self.least))
