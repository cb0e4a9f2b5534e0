"""Deciding under a loss."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesnb._util.arguments import Keyed, in_class_order, is_keyed, is_sequence, number, rekey
from bayesnb._util.arrays import Array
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
            rows = [rekey(row, labels) for row in rows]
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
