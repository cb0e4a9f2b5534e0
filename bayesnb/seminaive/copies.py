"""Tell copies of one observation from rows that are alike by chance.

Oversampling and weights make copies. Leaving out only one of them would let the others give its
label away, so they leave together. Rows of a few levels are alike by chance, and leave one by one.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._util.arrays import Array, log, remove
from bayesnb.data import Table, Target

CHANCE = 0.1  # a row that would turn up again fewer times than this is no coincidence
MOST_MIXED = 0.05


def gather(table: Table, target: Target) -> tuple[Array, Target, Array]:
    """The rows to keep, with their copies added into their weights; and which are one observation,
    whatever their weight."""
    cells = pd.factorize(_fingerprints(table))[0]
    _, first, group = np.unique(
        cells * len(target.classes) + target.codes, return_index=True, return_inverse=True
    )
    weights = np.bincount(group, target.weights)
    single, repeated = np.ones(len(first), bool), np.flatnonzero(weights > 1)
    # Copies always share their label, so where many alike rows do not, chance made them alike.
    mixed = np.count_nonzero(np.bincount(cells[first]) > 1)
    if mixed > MOST_MIXED * np.count_nonzero(np.bincount(cells, target.weights) > 1):
        single[repeated] = False
    elif len(repeated):
        single[repeated] = _expected(table, target, first[repeated], weights[repeated]) < CHANCE
    rows = np.flatnonzero(~single[group] | (first[group] == np.arange(len(group))))
    single = single[group[rows]]
    weights = np.where(single, weights[group[rows]], target.weights[rows])
    return rows, Target(target.classes, target.codes[rows], weights), single


def _fingerprints(table: Table) -> Array:
    if table.sparse:
        mixture = np.random.default_rng(0).random(len(table.columns))
        frame = pd.DataFrame(table.sparse_numbers(np.arange(len(mixture))) @ mixture)
    else:
        frame = pd.DataFrame(table.data)
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _expected(table: Table, target: Target, rows: Array, own: Array) -> Array:
    """How often each of these rows would turn up, were its cells drawn from the other rows."""
    total, logs = target.weights.sum(), np.zeros(len(rows))
    if table.sparse:
        held = sparse.csr_array(table.data != 0)
        row, column = held[rows].tocoo().coords
        others = remove((target.weights @ held)[column], own[row])
        return total * np.exp(np.bincount(row, log(others / total), len(rows)))
    for position in range(len(table.columns)):
        codes = pd.factorize(table.values(position))[0] + 1
        logs += log(remove(np.bincount(codes, target.weights)[codes[rows]], own) / total)
        if total * np.exp(logs.max()) < CHANCE:
            break
    return total * np.exp(logs)
