"""A 64-bit number for each row, which is the same for rows with the same cells.

It does not depend on the dtype, the batch or the storage: 2 and 2.0 agree, and so do a dense row
and its sparse form.
"""

import numpy as np
import pandas as pd

from bayesnb._data import cells
from bayesnb._data.table import Table
from bayesnb._util.arrays import Array

BLANK = np.uint64(0x7FF8_0000_0000_0001)


def scramble(numbers: Array) -> Array:
    """Whole numbers as evenly spread 64-bit ones. Zero stays zero."""
    return pd.util.hash_array(numbers.astype(np.uint64).ravel()).reshape(numbers.shape)


def hash_levels(codes: Array, levels: list[cells.Level]) -> Array:
    """A number for each coded cell, where the code −1 is a blank."""
    if levels and isinstance(levels[0], str):
        # As escaped text, since the hash stops at a NUL and refuses a lone surrogate.
        escaped = np.array(list(map(ascii, levels)), dtype=object)
        hashes = pd.util.hash_array(escaped, categorize=False)
    else:
        hashes = _hash_numbers(np.array(levels, dtype=float))
    return np.append(hashes, BLANK)[codes]


def fingerprints(table: Table) -> Array:
    """(n,): the sum of the cells' hashes, each multiplied by an odd number for its column."""
    multipliers = scramble(np.arange(1, len(table.columns) + 1)) | np.uint64(1)
    of_chunk = _of_sparse if table.sparse else _of_dense
    return np.concatenate([of_chunk(chunk, multipliers) for _, chunk in table.chunks(1 << 14)])


def _hash_numbers(values: Array) -> Array:
    bits = (values.astype(np.float64) + 0.0).view(np.uint64)  # adding zero turns −0 into 0
    bits ^= bits >> np.uint64(32)  # whole numbers differ only in their high bits
    bits[np.isnan(values)] = BLANK
    return bits


def _of_dense(table: Table, multipliers: Array) -> Array:
    total = np.zeros(len(table), dtype=np.uint64)
    is_number = table.kinds == cells.NUMBER
    if is_number.any():
        numbers = table.unchecked_numbers(np.flatnonzero(is_number))
        total += _hash_numbers(numbers) @ multipliers[is_number]
    for position in np.flatnonzero(~is_number).tolist():
        total += hash_levels(*table.levels(position)) * multipliers[position]
    return total


def _of_sparse(table: Table, multipliers: Array) -> Array:
    x = table.sparse_numbers(np.arange(len(table.columns)))
    running = np.zeros(x.nnz + 1, dtype=np.uint64)
    np.cumsum(_hash_numbers(x.data) * multipliers[x.indices], out=running[1:])
    return np.diff(running[x.indptr])
