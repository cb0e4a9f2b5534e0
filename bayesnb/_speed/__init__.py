"""Faster copies of the plain formulas, which tests hold to them. A reader can skip this folder.

This file is the only door. Whatever it offers may return None, and the plain formula then takes
over, errors included. `registry.py` says which blocks have fast paths; the others need none.

The fast paths import the families and the model, which in turn import this. So this file imports
the rest of the folder only when it is asked, which also keeps numba from loading for small input.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnb._data import Table, Target, cells
from bayesnb._util.arrays import Array

if TYPE_CHECKING:
    from bayesnb.families.block import Block, Conditioner, Draws, Encoded
    from bayesnb.families.shared.level_counts import ColumnCounts
    from bayesnb.model.naive import NaiveModel

FEW_ROWS = 30  # the plain formulas are the quickest for so few


class FastPaths:
    """What can be done faster for one block. This base class leaves everything to the block."""

    holds_draws = True  # whether its conditioner keeps a draw of every parameter

    def __init__(self, block: Any) -> None:
        self.block = block

    def log_likelihood(self, table: Table, estimate: str) -> Array | None:
        """`Block.log_likelihood`, straight from the table's cells."""
        return self._log_likelihood(table, estimate) if len(table) > FEW_ROWS else None

    def _log_likelihood(self, table: Table, estimate: str) -> Array | None:
        return None

    def log_likelihood_at(self, x: "Encoded", draws: "Draws") -> Array:
        return self.block.log_likelihood_at(x, draws)

    def conditioner(
        self, rng: np.random.Generator, size: int, draws: "Draws | None"
    ) -> "Conditioner":
        return self.block.conditioner(rng, size, draws)

    @property
    def cumulants(self) -> "Callable[[Encoded], Array] | None":
        """A function from x to the (n, K, 2, 4) cumulants of draws/cumulants.py, if any."""
        return None


def paths_for(block: "Block") -> FastPaths:
    from bayesnb._speed.registry import FAST_PATHS

    return FAST_PATHS.get(type(block), FastPaths)(block)


def log_joint_draws(
    model: "NaiveModel", rng: Callable[..., np.random.Generator]
) -> "Callable[[list[Encoded], int], Iterator[tuple[Array | slice, Array]]] | None":
    """`conditioning.log_joint_draws`, for a model too wide to draw all its parameters at once."""
    from bayesnb._speed.draws.joint_draws import LogJointDraws

    draws = LogJointDraws(model, rng)
    return draws if draws.saves_work else None


def naive_equal_tails(
    model: "NaiveModel", ci_prob: float, most_rows: int
) -> Callable[[Table], Array] | None:
    """`Model.fast_equal_tails`, if the model has two classes."""
    from bayesnb._speed.draws import two_classes

    return two_classes.equal_tails(model, ci_prob, most_rows) if len(model.classes) == 2 else None


def equal_tails_from_logits(
    uniform: Array, noise: Array, n_weight_draws: int, ci_prob: float
) -> Callable[[Array, Array], Array]:
    """For a `LogitSampler`'s random numbers: from logits and their variances to intervals."""
    from bayesnb._speed.draws.rounds import Rounds
    from bayesnb._speed.draws.weighted_intervals import summarise

    return partial(summarise, Rounds(uniform, noise, n_weight_draws, ci_prob))


def moments(x: Array, target: Target, large: bool) -> tuple[Array, ...] | None:
    """The fields of `Moments.of`, from values that have not been checked."""
    if large:
        from bayesnb._speed.kernels import gaussian as compiled

        return compiled.moments(x, target)
    from bayesnb._speed.tuned import gaussian as tuned

    return tuned.moments(x, target)


def count_codes(table: Table, positions: Array, target: Target) -> "dict[int, ColumnCounts | None]":
    """By position, the counts of those columns that hold small whole numbers."""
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
    from bayesnb._speed.patience import TREE_PATHS

    if not TREE_PATHS.runs_out(len(rows)):
        return None
    from bayesnb._speed.kernels import trees

    return trees.descend(x, rows, nodes, inputs, thresholds, left)
