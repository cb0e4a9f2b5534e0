"""Find runs of neighbouring rows that resemble each other.

Visits, recordings and time series are nearly always saved in order. A row's neighbours then tell
much about it, so they must be held out with it. Two rows' *resemblance* is the share of columns in
which they have the same level, or a number in the same tenth of the column.
"""

import math

import numpy as np
import pandas as pd

from bayesnb._data import cells
from bayesnb._data.copies import holds_sentences
from bayesnb._data.table import DENSE_FROM_SPARSE, Table
from bayesnb._util.arrays import Array, spans

STANDARD_ERRORS = 6  # by which neighbours must resemble each other more than any two rows do
RUNS_IN_A_CLASS = 20
MOST_ROWS = 10_000
MOST_COLUMNS = 100
QUANTILES = 10


def find_runs(table: Table, labels: Array) -> Array | None:
    """(n,): each row's run within its class, from 0 to 19; or None if neighbours are unrelated.

    The rows must be distinct, and in the data's order.
    """
    if table.sparse and len(table.columns) > DENSE_FROM_SPARSE:  # counts of words are text
        return None
    examined = _evenly_spaced(len(table), MOST_ROWS)
    codes = _coarse_codes(table.rows(examined))
    classes = pd.Series(examined).groupby(labels[examined]).indices
    classes = {label: members for label, members in classes.items() if len(members) > 2}
    if codes.size == 0:
        return None
    codes_by_class = [codes[members] for members in classes.values()]
    if excess_resemblance(codes_by_class) < STANDARD_ERRORS:
        return None
    runs = np.zeros(len(table), dtype=np.intp)
    for label, rows in pd.Series(labels).groupby(labels).indices.items():
        if label in classes:
            members = classes[label]
            starts = np.append(examined[members], len(table))[_run_starts(codes[members])]
            runs[rows] = np.searchsorted(starts, rows, side="right")
        else:
            runs[rows] = np.arange(len(rows)) * RUNS_IN_A_CLASS // len(rows)
    return runs


def excess_resemblance(classes: list[Array]) -> float:
    """By how many standard errors a row resembles the next of its class more than any other.

    Each class is an array of codes, (rows, columns).
    """
    excess = 0.0
    variance = 0.0
    for codes in classes:
        pairs = len(codes) - 1
        excess += _resemblance(codes[:-1], codes[1:]).sum() - pairs * _usual_resemblance(codes)
        # Multiples of the golden ratio scatter the rows, with no need for random numbers.
        scattered = codes[np.argsort((np.arange(len(codes)) ** 2 * 0.6180339887) % 1)]
        variance += pairs * _resemblance(scattered[:-1], scattered[1:]).var()
    return excess / np.sqrt(variance) if variance > 0 else 0.0


def _resemblance(first: Array, second: Array) -> Array:
    return (first == second).mean(axis=1)


def _usual_resemblance(codes: Array) -> float:
    """The mean resemblance over every pair of rows."""
    n, width = codes.shape
    code_and_column = codes * width + np.arange(width)
    _, counts = np.unique(code_and_column, return_counts=True)
    return float(counts @ (counts - 1.0) / (n * (n - 1) * width))


def _run_starts(codes: Array) -> Array:
    """The rows at which one class's second to twentieth runs start. A run may be empty.

    A cut through one subject's rows would leave some on each side. So each cut goes to the least
    alike neighbours in its stretch, and is not made if even those seem related.
    """
    links = _resemblance(codes[:-1], codes[1:])
    usual = _usual_resemblance(codes)
    unrelated = usual + (links.mean() - usual) / 3
    # A pair that skips a row also links the two sides, so one odd row makes no break.
    skipping = _resemblance(codes[:-2], codes[2:])
    strongest = np.max([links, np.append(skipping, 0), np.append(0, skipping)], axis=0)
    stretches = np.array_split(np.arange(len(links)), min(RUNS_IN_A_CLASS - 1, len(links)))
    weakest = np.array([stretch[strongest[stretch].argmin()] for stretch in stretches])
    is_break = strongest[weakest] <= unrelated
    if not is_break.any():  # a smooth series, in which any cut is as good as another
        return weakest + 1
    starts = np.where(is_break, weakest + 1, len(codes))
    # Where no cut is made, the run is empty: it starts where the next one does.
    return np.minimum.accumulate(starts[::-1])[::-1]


def _evenly_spaced(length: int, most: int) -> Array:
    """At most `most` places, spread over range(length)."""
    step = math.ceil(length / most)
    return np.array([span.start for span in spans(length, step)], dtype=np.intp)


def _coarse_codes(table: Table) -> Array:
    """(n, d): each cell's level or tenth, with −1 for a blank. Columns of text are left out."""
    positions = _evenly_spaced(len(table.columns), MOST_COLUMNS)
    is_number = table.kinds[positions] == cells.NUMBER
    columns = [np.empty((len(table), 0), dtype=np.intp)]
    if is_number.any():
        ranks = pd.DataFrame(table.unchecked_numbers(positions[is_number])).rank(pct=True)
        columns.append(np.ceil(QUANTILES * ranks).fillna(-1).to_numpy(dtype=np.intp))
    for position in positions[~is_number]:
        codes, values = pd.factorize(table.values(position))
        if not holds_sentences(values):
            columns.append(codes[:, None])
    return np.hstack(columns)
