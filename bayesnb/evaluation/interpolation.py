"""Find a class that has been oversampled by SMOTE, or by a method like it.

Such a method puts each synthetic row on the line between two neighbouring rows of its class. The
rows at its ends then give its label away, so no score on it is held out. Measured rows are almost
never in line with two others, and a class that was not oversampled shows how often they are.
"""

import math

import numpy as np
import pandas as pd
import scipy

from bayesnb._data import Table, cells
from bayesnb._util.arrays import Array

# In radians, how far from straight the line may be. The first serves two columns, in which chance
# often gives the second. The second serves values that were rounded when they were saved.
TOLERANCES = (1e-5, 1e-2)
MIN_ROWS_IN_LINE = 10  # beyond chance. Rounded measurements and sensors' logs give up to 7.
NEIGHBOURS = 20  # SMOTE takes 5, and synthetic rows then crowd in between

# Bounds on the work. More would add little power, since most of such a class is synthetic.
MAX_PROBES = 400  # of each class
MAX_COLUMNS = 20
MAX_CLASSES = 10


def interpolated_classes(table: Table, labels: Array) -> tuple[int, ...]:
    """The classes in which many rows lie on a line between two others."""
    positions = np.flatnonzero(table.kinds == cells.NUMBER)
    if table.sparse or len(positions) < 2:  # in one column, every number is between two others
        return ()
    x = _measurements(table.unchecked_numbers(positions).astype(float))
    if x.shape[1] < 2:
        return ()
    sizes = np.bincount(labels)
    # Oversampling fills classes up towards the largest, so they are among the larger ones.
    largest = [int(k) for k in np.argsort(-sizes, kind="stable")[:MAX_CLASSES] if sizes[k]]
    bends = {k: _bends(x[labels == k], np.ptp(x, axis=0)) for k in largest}
    found = []
    for k in largest:
        # A much smaller class is sparser, and so has fewer rows in line by chance.
        controls = [other for other in largest if other != k and sizes[other] >= sizes[k] / 2]
        if any(_has_more_in_line(bends[k], bends[other]) for other in controls):
            found.append(k)
    return tuple(sorted(found))


def _measurements(numbers: Array) -> Array:
    """(n, d): the columns that have the most different values."""
    x = numbers[:, np.isfinite(numbers).all(axis=0)]  # SMOTE takes no missing values
    n_values = 1 + np.count_nonzero(np.diff(np.sort(x, axis=0), axis=0), axis=0)
    best = np.argsort(-n_values, kind="stable")[:MAX_COLUMNS]
    return x[:, best[n_values[best] > 2]]


def _bends(x: Array, scale: Array) -> Array:
    """For some of one class's rows, the least bend in a path through the row between two of its
    neighbours. It is 0 on a straight line. Rows that cannot be synthetic are left out."""
    x = np.unique(x, axis=0)  # which also makes the rows' order irrelevant
    # Values on a grid are often in line. A synthetic row has new fractions, in two columns or more.
    is_new = (_is_unique_in_column(x) & (x % 1 > 0)).sum(axis=1) >= 2
    if len(x) < 3 or not is_new.any():
        return np.empty(0)
    x = x / scale
    middles = x[is_new][:: math.ceil(is_new.sum() / MAX_PROBES)]
    _, nearest = scipy.spatial.KDTree(x).query(middles, min(NEIGHBOURS + 1, len(x)))
    directions = x[nearest[:, 1:]] - middles[:, None]  # the nearest is the row itself
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    most_opposed = (directions @ directions.mT).min(axis=(1, 2))
    return np.arccos(np.clip(-most_opposed, -1, 1))


def _is_unique_in_column(x: Array) -> Array:
    return np.column_stack([~pd.Index(column).duplicated(keep=False) for column in x.T])


def _has_more_in_line(bends: Array, control: Array) -> bool:
    """Whether over twice as many rows are in line as either of two generous estimates of chance.

    One is the other class's count, at a wider tolerance. The other is this class's own near misses,
    since a smooth series, such as a sensor's, has more of those than rows in line.
    """
    for tolerance in TOLERANCES:
        in_line = np.count_nonzero(bends < tolerance)
        near_misses = np.count_nonzero(bends < 3 * tolerance) - in_line
        in_control = np.count_nonzero(control < 3 * tolerance) * len(bends) / max(len(control), 1)
        if in_line >= MIN_ROWS_IN_LINE + 2 * max(near_misses, in_control):
            return True
    return False
