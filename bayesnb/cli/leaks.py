"""Find columns that give away the label, as a rating does when the label was made from it."""

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array

LEAST_MISTAKES = 10  # of always naming the commonest class; with fewer, luck could explain a match
SHARE_LEFT = 0.01  # of those mistakes


def find(X: pd.DataFrame, y: pd.Series) -> list[str]:
    labels = pd.factorize(y)[0]
    return [str(name) for name, values in X.items() if _gives_away(values, labels)]


def _gives_away(values: pd.Series, labels: Array) -> bool:
    """Whether naming each value's commonest label makes almost no mistakes."""
    codes = pd.factorize(values, sort=True)[0]
    codes, labels = codes[codes >= 0], labels[codes >= 0]
    classes = np.bincount(labels, minlength=1)
    if (baseline := len(labels) - classes.max()) < LEAST_MISTAKES:
        return False
    pairs, counts = np.unique(codes * len(classes) + labels, return_counts=True)
    order = np.lexsort((-counts, pairs // len(classes)))
    best = order[np.unique(pairs[order] // len(classes), return_index=True)[1]]
    # A value seen once is right by construction, so it counts as a mistake...
    unproven = int(np.count_nonzero(np.bincount(codes) == 1))
    if values.dtype == float:  # ...unless each class has a range of numbers to itself.
        ranges = 1 + np.count_nonzero(np.diff(pairs[best] % len(classes)))
        unproven = min(unproven, max(int(ranges - np.count_nonzero(classes)), 0))
    return bool(len(labels) - counts[best].sum() + unproven <= SHARE_LEFT * baseline)
