"""Find columns that give away the label, as a rating does when the label was made from it."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from bayesnb._data import Table, cells
from bayesnb._data.sample import choose_evenly
from bayesnb._data.units import Units
from bayesnb._util.arrays import Array
from bayesnb._util.wording import in_words, quoted

LEAST_UNITS = 10  # outside the commonest class; with fewer, luck could explain a match
SHARE_LEFT = 0.01  # of the mistakes made by always naming the commonest class
MOST_ROWS = 20_000


def find_leaks(table: Table, units: Units) -> tuple[Hashable, ...]:
    if table.sparse:
        return ()
    chosen = choose_evenly(units.labels, np.arange(len(table)), MOST_ROWS)
    table = table.rows(chosen)
    units = units[chosen]
    leaks = []
    for position, name in enumerate(table.columns):
        codes = pd.factorize(table.values(position), sort=True)[0]
        filled = codes >= 0
        is_number = table.kinds[position] == cells.NUMBER
        if filled.any() and _gives_away(codes[filled], units[filled], is_number):
            leaks.append(name)
    return tuple(leaks)


def describe_leaks(leaks: Sequence[Hashable]) -> str:
    gives = "gives" if len(leaks) == 1 else "each give"
    return (
        f"{in_words(list(map(quoted, leaks)))} {gives} away the label by itself, so it is likely a "
        "leak. If so, every score here flatters the model."
    )


def _gives_away(codes: Array, units: Units, is_number: bool) -> bool:
    """Whether naming each value's commonest label makes almost no mistakes."""
    class_sizes = np.bincount(units.labels, units.observations)
    allowed = SHARE_LEFT * (class_sizes.sum() - class_sizes.max())
    pairs, pair = np.unique(codes * len(class_sizes) + units.labels, return_inverse=True)
    values, labels = np.divmod(pairs, len(class_sizes))
    sizes = np.bincount(pair, units.observations)
    order = np.lexsort((-sizes, values))
    commonest = order[np.unique(values[order], return_index=True)[1]]
    mistakes = sizes.sum() - sizes[commonest].sum()
    if mistakes > allowed + 1e-9:
        return False
    if is_number and _has_a_range_for_each_class(labels[commonest], allowed - mistakes):
        unproven = 0.0
    else:
        unproven = _held_by_one_unit(codes, units)  # such a value is right by construction
    has_enough = units.count(units.labels != class_sizes.argmax()) >= LEAST_UNITS
    return bool(has_enough and mistakes + unproven <= allowed + 1e-9)


def _has_a_range_for_each_class(labels_in_order: Array, extra_allowed: float) -> bool:
    ranges = 1 + np.count_nonzero(np.diff(labels_in_order))
    return bool(ranges - len(np.unique(labels_in_order)) <= extra_allowed)


def _held_by_one_unit(codes: Array, units: Units) -> float:
    """The observations whose value no other unit has."""
    first_unit = np.zeros(codes.max() + 1, dtype=np.intp)
    first_unit[codes] = units.numbers
    is_shared = np.bincount(codes, units.numbers != first_unit[codes]) > 0
    observations = np.bincount(codes, units.observations)
    if units.kind == "rows":  # rows that are alike by chance have one number, but are many units
        is_shared |= observations > 1.5
    return float(observations[~is_shared].sum())
