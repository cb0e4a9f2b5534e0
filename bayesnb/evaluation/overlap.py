"""Find training rows, and rows of training groups, among the test rows.

The model keeps a `Sketch` of both. A match alone proves nothing: rows of a few levels are often
identical by chance, and two files may each number their subjects from 1.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnb._data.labelled import LabelledRows
from bayesnb._data.sketch import Sketch, SmallestHashes, signatures
from bayesnb._util.arrays import Array
from bayesnb._util.tails import t_upper_tail

MIN_OVERLAP = 0.02  # of the test rows; less would move a score by less than its standard error
STANDARD_ERRORS = 4  # with 3, one of 204 honest splits of public tables was accused
ALPHA = 0.005  # for the test that equal serial numbers are the same subjects


class Overlap(NamedTuple):
    """Estimated proportions of the test rows. Each is 0 unless it is clearly beyond chance."""

    rows: float = 0  # that the model was fitted to
    groups: float = 0  # that are of a group that it was fitted to


NO_OVERLAP = Overlap()


def find_overlap(training: Sketch, test: LabelledRows) -> Overlap:
    found = _shared_rows(training.rows, Sketch.of(test).rows), _shared_groups(training.groups, test)
    return Overlap(*(min(value, 1) if value >= MIN_OVERLAP else 0 for value in found))


def _shared_rows(training: SmallestHashes, test: SmallestHashes) -> float:
    """It goes by the rows that occur exactly twice in the two sets together.

    Say that a pairs lie within the training rows, b within the test rows, and c across the two. If
    the sets are independent samples, c is at most about 2√(ab), whatever their sizes, as in
    Hardy-Weinberg equilibrium. Each reused training row that occurs once adds 1 to c.
    """
    limit = min(training.limit, test.limit)
    in_training, n_training = _frequencies(training, limit)
    in_test, n_test = _frequencies(test, limit)
    in_training, in_test = in_training.align(in_test, fill_value=0)
    a = ((in_training == 2) & (in_test == 0)).sum()
    b = ((in_training == 0) & (in_test == 2)).sum()
    c = ((in_training == 1) & (in_test == 1)).sum()
    bound = 2 * np.sqrt((a + 1) * (b + 1))  # a count of 0 does not show that its mean is 0
    standard_error = np.sqrt(bound + (a + 1) + (b + 1))  # of c less the bound, for Poisson counts
    if c < bound + STANDARD_ERRORS * standard_error:
        return 0
    reused = (c - 2 * np.sqrt(a * b)) / (in_training == 1).sum()  # of the training rows
    return float(reused * n_training / n_test)


def _frequencies(rows: SmallestHashes, limit: np.uint64) -> tuple[pd.Series, float]:
    """How often each row up to the limit occurs, by its hash; and the number of all the rows.

    Whole weights are counts, unless none is 1. They are then more likely a survey's weights.
    """
    column = 1 if (rows.sums[:, 1] == 1).any() else 0
    is_within = rows.hashes <= limit
    return pd.Series(rows.sums[is_within, column], rows.hashes[is_within]), rows.totals[column]


def _shared_groups(training: SmallestHashes, test: LabelledRows) -> float:
    if test.kind != "groups" or test.groups is None:
        return 0
    test = test[test.groups <= training.limit]  # of the others, the sketch can tell nothing
    is_shared = np.isin(test.groups, training.hashes)  # type: ignore[arg-type]
    if not is_shared.any():
        return 0
    if test.groups_are_serial and not _are_same_subjects(training, test[is_shared]):
        return 0
    return float(np.average(is_shared, weights=test.target.weights))


def _are_same_subjects(training: SmallestHashes, shared: LabelledRows) -> bool:
    """Whether groups resemble the training groups that have their numbers.

    The correlation is taken within classes, since both files may list one class first.
    """
    rows = pd.DataFrame({"now": signatures(shared.table), "label": shared.target.codes})
    groups = rows.groupby(shared.groups).agg({"now": "mean", "label": "first"})
    sizes, sums = training.sums[np.searchsorted(training.hashes, groups.index)].T
    groups["before"] = sums / sizes
    centred = groups[["now", "before"]] - groups.groupby("label").transform("mean")
    return _correlation_p_value(centred.to_numpy(), groups.label.nunique()) < ALPHA


def _correlation_p_value(centred: Array, n_means: int) -> float:
    """One-sided, for (n, 2) values from which `n_means` means have been taken."""
    degrees_of_freedom = len(centred) - n_means - 1
    norms = np.linalg.norm(centred, axis=0).prod()
    if degrees_of_freedom < 1 or norms < 1e-9:
        return 1
    r = centred[:, 0] @ centred[:, 1] / norms
    t = r * np.sqrt(degrees_of_freedom / max(1 - r**2, 1e-12))
    return float(t_upper_tail(t, degrees_of_freedom))
