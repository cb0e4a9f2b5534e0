"""Faster copies of the plain formulas, which tests hold to them. A reader can skip this folder.

    tuned/      NumPy arranged for speed
    kernels/    loops compiled by numba, which is imported only for large input
    draws/      fast paths for the draws behind a credible interval

Nothing here knows of families or models. A function that meets anything unusual returns None, and
the plain formula then takes over, errors included.
"""

from collections.abc import Callable
from functools import partial

from bayesnb._data import Table, Target, cells
from bayesnb._speed import jit_threshold
from bayesnb._speed.draws.rounds import Rounds
from bayesnb._speed.draws.weighted_intervals import summarise
from bayesnb._util.arrays import Array

STEPS_PER_PATH = 8  # down a tree, and each compares one cell


def equal_tails_from_logits(
    uniform: Array, noise: Array, n_weight_draws: int, ci_prob: float
) -> Callable[[Array, Array], Array]:
    """For a `LogitSampler`'s random numbers: from logits and their variances to intervals."""
    return partial(summarise, Rounds(uniform, noise, n_weight_draws, ci_prob))


def count_codes(
    table: Table, positions: Array, target: Target
) -> dict[int, tuple[tuple[int, ...], Array] | None]:
    """By position, the levels and counts of those columns that hold small whole numbers."""
    numeric = positions[table.kinds[positions] == cells.NUMBER]
    if not (table.large and len(numeric)):
        return {}
    from bayesnb._speed.kernels import codes

    counted = codes.count_codes(table.unchecked_numbers(numeric), target)
    return dict(zip(numeric.tolist(), counted, strict=True))


def count_terms(table: Table, positions: Array, target: Target) -> Array | None:
    """(K, L): each class's total in each column of counts."""
    if not table.large:
        return None
    from bayesnb._speed.kernels import counts

    return counts.count_terms(table.unchecked_sparse(positions), target)


def descend(
    x: Array, rows: Array, nodes: Array, inputs: Array, thresholds: Array, left: Array
) -> Array | None:
    """`DecisionTrees.descend`, given the trees' arrays."""
    if not jit_threshold.TREES.is_reached_by(STEPS_PER_PATH * len(rows)):
        return None
    from bayesnb._speed.kernels import trees

    return trees.descend(x, rows, nodes, inputs, thresholds, left)


def split_leaves(n_cells: int) -> Callable[..., tuple[Array, ...]] | None:
    """The kernel for `splitting.split_leaves`, if it should compare these cells."""
    if not jit_threshold.TREES.is_reached_by(n_cells):
        return None
    from bayesnb._speed.kernels import splitting

    return splitting.split_leaves
