"""Class labels and sample weights."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from bayesnb._data import cells
from bayesnb._data.table import Table
from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, show

type Labels = ArrayLike | pd.Series  # y, as users give it
type SampleWeights = ArrayLike | None


@dataclass(frozen=True)
class Target:
    """Each row's class, as a place in `classes`, and its weight."""

    classes: Array
    codes: Array
    weights: Array

    @classmethod
    def of(cls, y: Labels, sample_weight: SampleWeights, n_rows: int) -> "Target":
        """The classes are the sorted labels that have weight. Other labels get the code −1."""
        codes, labels = _factorize(y)
        if len(codes) != n_rows:
            raise ValueError(f"X has {n_rows:,} rows but y has {len(codes):,} labels.")
        weights = as_weights(sample_weight, n_rows)
        kept = np.argsort(labels)
        if sample_weight is not None:
            kept = kept[np.bincount(codes, weights, len(labels))[kept] > 0]
        places = np.full(len(labels), -1)
        places[kept] = np.arange(len(kept))
        return cls(labels[kept], places.take(codes), weights)

    def __getitem__(self, rows: slice | Array) -> "Target":
        return Target(self.classes, self.codes[rows], self.weights[rows])

    def among(self, classes: Array) -> "Target":
        """The same rows, coded by a fitted model's classes."""
        self.check_comparable(classes)
        return self.recoded(classes)

    def recoded(self, classes: Array) -> "Target":
        """The same, for a piece of the training rows, which may be empty."""
        places = np.append(class_places(self.classes, classes), -1)
        return Target(classes, places[self.codes], self.weights)

    def check_comparable(self, classes: Array) -> None:
        """Refuse labels such as "1" for classes such as 1, which would all be scored wrong."""
        if not len(self.classes):
            raise ValueError("Found 0 samples: X has no rows, or every weight is zero.")
        cells.check_one_type("y", [classes.tolist()[0], self.classes.tolist()[0]])

    def class_count(self) -> Array:
        return np.bincount(self.codes, self.weights, len(self.classes)).astype(np.float64)

    def totals(self, x: Array | sparse.csr_array) -> Array:
        """(K, d): the weighted sum of each class's rows, passing over a dense x's blanks."""
        n, shape = len(self.codes), (len(self.classes), x.shape[1])
        if isinstance(x, np.ndarray):
            member = sparse.csc_array((self.weights, self.codes, np.arange(n + 1)), (shape[0], n))
            return member @ np.nan_to_num(x * 1.0)
        lengths = np.diff(x.indptr)
        cell, values = np.repeat(self.codes * shape[1], lengths), np.repeat(self.weights, lengths)
        cell += x.indices
        values *= x.data
        return np.bincount(cell, values, np.prod(shape)).reshape(shape).astype(float, copy=False)


@dataclass(frozen=True)
class Recount:
    """Asks for a prediction as if training had counted each row `times` more in the classes `k`.

    Taking a row out of its own class is leave-one-out. Adding it to each class shows how far one
    sighting would move the prediction, which measures its uncertainty.
    """

    k: Array  # (n, 1) or (n, K)
    times: Array  # (n, 1)
    rows: Array  # (n,) places in the table below
    table: Table
    target: Target | None = None

    @classmethod
    def leaving(cls, table: Table, target: Target, weights: Array | None = None) -> "Recount":
        """Each training row is taken out, with all of its weight or else with `weights`."""
        times = -(target.weights if weights is None else weights)[:, None]
        return cls(target.codes[:, None], times, np.arange(len(table)), table, target)

    def __getitem__(self, rows: slice | Array) -> "Recount":
        return replace(self, k=self.k[rows], times=self.times[rows], rows=self.rows[rows])

    def by_class(self, n_classes: int) -> Array:
        """(n, K): `times`, with 0 for the other classes."""
        return self.times * (self.k == np.arange(n_classes))

    def categories(self, positions: Array) -> Array:
        """Which of these columns declare their levels by their dtype."""
        dtypes = [self.table.values(position).dtype for position in positions]
        return np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes])

    def others(self, i: int | np.integer) -> tuple[Table, Target]:
        """What is left of row i's class."""
        assert self.target is not None
        weights = self.target.weights * (self.target.codes == self.k[i, 0])
        weights[self.rows[i]] += self.times[i, 0]
        return self.table.rows(weights > 0), replace(self.target, weights=weights)[weights > 0]


def as_weights(sample_weight: SampleWeights, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from error
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows:,} rows.")
    bad = ~((weights >= 0) & (weights <= limits.MAGNITUDE))
    if bad.any():
        raise ValueError(
            f"sample_weight holds {weights[bad][0]:g}. Weights must be finite and not negative."
        )
    return np.full(n_rows, weights)


def as_classes(labels: Labels) -> Array:
    return np.sort(_factorize(labels)[1])


def class_union(first: Array, second: Array) -> Array:
    if not (len(first) and len(second)):
        return first if len(first) else second
    cells.check_one_type("y", [first.tolist()[0], second.tolist()[0]])
    union = np.union1d(first, second)
    _check_count(len(union))
    return union


def class_places(labels: Array, classes: Array) -> Array:
    places = {label: i for i, label in enumerate(classes.tolist())}
    for label in labels.tolist():
        if label not in places:
            raise ValueError(
                f"The label {show(label)} is not among the classes {listing(classes)}."
            )
    return np.array([places[label] for label in labels.tolist()], dtype=np.intp)


def _factorize(y: Labels) -> tuple[Array, Array]:
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not isinstance(y, pd.Series):
        y = cells.as_array(y, "y")
        if y.ndim != 1:
            y = column_or_1d(y, warn=True)
    codes, uniques = pd.factorize(cells.without_views(y))
    if blank := np.count_nonzero(codes < 0):
        raise ValueError(
            f"y has no label (NaN or None) in {blank:,} of {len(codes):,} rows, the first at "
            f"position {np.argmax(codes < 0)}. Label those rows, or leave them out."
        )
    labels = np.asarray(uniques)
    if labels.dtype == object and len(labels):
        if isinstance(labels[0], pd.Interval):  # from pd.cut
            labels = labels.astype(str).astype(object)
        if cells.value_kind(labels, "y") != cells.LABEL:
            labels = np.array(labels.tolist())
    if labels.dtype.kind not in "OUTbiuf":
        raise ValueError(f"Unknown label type: y holds {labels.dtype}. Use strings or integers.")
    if labels.dtype.kind == "f":
        continuous = ~np.isfinite(labels) | (labels != np.round(labels))
        if continuous.any():
            raise ValueError(
                f"Unknown label type: y is continuous, with values such as "
                f"{labels[continuous][0]:g}. A classifier needs classes: bin y, or pass strings."
            )
    _check_count(len(labels))
    return codes, labels


def _check_count(n_classes: int) -> None:
    if n_classes > limits.CLASSES:
        raise ValueError(
            f"y has {n_classes:,} different labels, past the limit of {limits.CLASSES:,} classes. "
            "Check that it is the target, and not an identifier or a measurement."
        )
