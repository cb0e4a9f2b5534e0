"""Decision trees as plain arrays, and how a row finds its leaves.

They know nothing of priors. `growing.py` makes them, and `terms/forest.py` counts in their nodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bayesnb import _speed
from bayesnb._util.arrays import Array, Cached
from bayesnb._util.tags import saved

LEAF = 0  # as a node's left child, since node 0 is a root and so nobody's child
MIN_FRACTION = 1 / 8  # a path that carries less of its row stops at the next missing value


class Paths(NamedTuple):
    """Rows on their way down. At a missing value a path forks, and each branch takes a fraction."""

    rows: Array
    nodes: Array
    fractions: Array

    @classmethod
    def join(cls, pieces: Sequence["Paths"]) -> "Paths":
        if len(pieces) == 1:
            return pieces[0]
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def matrix(self, n_rows: int, n_nodes: int) -> sparse.coo_array:
        """(rows, nodes): the fraction of each row that is at each node."""
        return sparse.coo_array((self.fractions, (self.rows, self.nodes)), (n_rows, n_nodes))


@saved("DecisionTrees", "roots input threshold left left_share")
@dataclass(frozen=True, eq=False)
class DecisionTrees(Cached):
    """The trees' nodes lie end to end. Every array but `roots` has an entry for each node."""

    roots: Array
    input: Array  # the column of x that the node splits on
    threshold: Array  # a greater value goes right. It is NaN in a leaf.
    left: Array  # the left child, which the right one follows; or `LEAF`
    left_fraction: Array  # of the rows that grew the node, how many went left

    @property
    def n_nodes(self) -> int:
        return len(self.left)

    @cached_property
    def tree_of_node(self) -> Array:
        return np.searchsorted(self.roots, np.arange(self.n_nodes), side="right") - 1

    @cached_property
    def splits_by_depth(self) -> list[Array]:
        """The nodes that have children, from the roots down."""
        layers = []
        nodes = self.roots
        while len(splits := nodes[self.left[nodes] != LEAF]):
            layers.append(splits)
            nodes = np.append(self.left[splits], self.left[splits] + 1)
        return layers

    @cached_property
    def parent(self) -> Array:
        """A root is its own."""
        parent = np.arange(self.n_nodes)
        splits = np.flatnonzero(self.left != LEAF)
        parent[self.left[splits]] = splits
        parent[self.left[splits] + 1] = splits
        return parent

    def walk_every_tree(self, x: Array) -> Paths:
        """One tree's paths lie together, so that its nodes stay in the processor's cache."""
        rows = np.tile(np.arange(len(x)), len(self.roots))
        return self.walk(x, Paths(rows, np.repeat(self.roots, len(x)), np.ones(len(rows))))

    def walk(self, x: Array, paths: Paths) -> Paths:
        """Where the paths end. At a missing value, a row goes down both branches, as in C4.5."""
        ended: list[Paths] = []
        while True:
            nodes = self.descend(x, paths.rows, paths.nodes)
            at_missing = np.flatnonzero(self.left[nodes] != LEAF)
            forks = at_missing[paths.fractions[at_missing] >= MIN_FRACTION]
            if not len(forks):
                return Paths.join([*ended, paths._replace(nodes=nodes)])
            # A path that forks hands on all of its fraction. That is quicker than removing it.
            kept_fractions = paths.fractions.copy()
            kept_fractions[forks] = 0
            ended.append(Paths(paths.rows, nodes, kept_fractions))
            paths = self._children(Paths(paths.rows[forks], nodes[forks], paths.fractions[forks]))

    def _children(self, paths: Paths) -> Paths:
        rows, nodes, fractions = paths
        to_left = Paths(rows, self.left[nodes], fractions * self.left_fraction[nodes])
        to_right = Paths(rows, to_left.nodes + 1, fractions - to_left.fractions)
        return Paths.join([to_left, to_right])

    def descend(self, x: Array, rows: Array, nodes: Array) -> Array:
        """Take each row down from its node, until it meets a leaf or a missing value."""
        fast = _speed.descend(x, rows, nodes, self.input, self.threshold, self.left)
        if fast is not None:
            return fast
        cells = x.ravel()
        row_starts = rows * x.shape[1]
        nodes = nodes.astype(np.intp)
        moving = np.arange(len(nodes))
        while len(moving):
            here = nodes[moving]
            gaps = cells[row_starts[moving] + self.input[here]] - self.threshold[here]
            nodes_below = self.left[here] + (gaps > 0)
            goes_on = np.flatnonzero(~np.isnan(gaps))
            moving = moving[goes_on]
            nodes[moving] = nodes_below[goes_on]
        return nodes
