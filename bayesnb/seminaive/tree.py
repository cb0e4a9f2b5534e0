"""A forest of dependences. Each edge's term is log p(x_j | parent, y) − log p(x_j | y).

The conditional's prior is the smoothed marginal, worth a few rows:

    p(x_j | parent, y) = (n_pair + 5 · p(x_j | y)) / (n_parent + 5)

With every weight at 1, the columns and these terms are tree-augmented naive Bayes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bayesnb._data import Level, Recount, Table, Target, cells
from bayesnb._util.arrays import Array, log_rising, subtract_counts
from bayesnb._util.tags import saved
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.bins import binned
from bayesnb.seminaive.term import Design, Label, Tally, Terms, count_places, smoothing

PRIOR_ROWS = 5.0
MOST_LEVELS = 50  # a column with more stays out of the tree

type Node = Array | tuple[Level, ...]  # how a column enters: its cuts, or its levels


def node_size(node: Node) -> int:
    return len(node) + isinstance(node, np.ndarray)


def node_codes(table: Table, positions: Array, nodes: Sequence[Node]) -> Array:
    """(n, d): each cell's bin or level, or −1."""
    codes = np.empty((len(table), len(nodes)), dtype=np.intp, order="F")
    cut = np.flatnonzero([isinstance(node, np.ndarray) for node in nodes])
    numbers = iter(table.numbers(positions[cut]).T if len(cut) else ())
    for j, node in enumerate(nodes):
        if isinstance(node, np.ndarray):
            codes[:, j] = binned(next(numbers), node)
        else:
            places = {level: i for i, level in enumerate(node)}
            codes[:, j] = cells.recode(*table.levels(positions[j]), places)
    return codes


def log_bayes_factors(counts: Array, shares: Array, starts: Array) -> Array:
    """The evidence that a row of `counts` has chances of its own, drawn around `shares`, against
    their being `shares`. The columns fall in groups at `starts`, each with its own factor."""
    cell, some = np.zeros(counts.shape), counts > 0
    n, share = counts[some], np.broadcast_to(shares, counts.shape)[some]
    cell[some] = log_rising(PRIOR_ROWS * share, n) - n * np.log(share)
    totals = np.add.reduceat(counts, starts, axis=1)
    return np.add.reduceat(cell, starts, axis=1) - log_rising(PRIOR_ROWS, totals)


def _gains(codes: Array, sizes: Array, target: Target) -> Array:
    """(d, d): the log Bayes factor for each column's depending on each other, within classes."""
    starts, (row, column) = np.cumsum(sizes) - sizes, np.nonzero(codes >= 0)
    stored = np.ones(len(row)), (row, codes[row, column] + starts[column])
    one_hot, gains = (
        sparse.csr_array(stored, shape=(len(codes), sizes.sum())),
        np.zeros((len(sizes), len(sizes))),
    )
    for k in np.unique(target.codes):
        own = one_hot[target.codes == k]
        pairs = (
            own.T @ (own * target.weights[target.codes == k, None])
        ).toarray()  # parent by child
        seen = pairs.diagonal() + 1
        shares = seen / np.repeat(np.add.reduceat(seen, starts), sizes)
        gains += np.add.reduceat(log_bayes_factors(pairs, shares, starts), starts)
    return gains


@saved("Tree", "nodes edges bin_alpha")
@dataclass(frozen=True, eq=False, repr=False)
class Tree(Design[Tally]):
    nodes: tuple[Node, ...]
    edges: Array  # (E, 2): each child, and its parent
    bin_alpha: float | None = None  # the λ of a child that is a number, if it is not the model's

    @classmethod
    def choose(cls, nodes: Sequence[Node], codes: Array, target: Target) -> tuple[Self, Array]:
        """The forest with the greatest log Bayes factor, less log d for each edge so that chance
        earns none. Also gives the places of the nodes that it uses."""
        gains = _gains(codes, np.array(list(map(node_size, nodes))), target)
        # Rounded, so that ties between copied columns do not turn on the order of the rows.
        gains = np.triu(np.maximum((gains + gains.T) / 2 - np.log(len(nodes)), 0), 1).round(6)
        forest, edges = csgraph.minimum_spanning_tree(-gains), []
        component = csgraph.connected_components(forest, directed=False)[1]
        for root in np.unique(component, return_index=True)[1]:
            order, parents = csgraph.breadth_first_order(forest, root, directed=False)
            edges += [(child, parents[child]) for child in order[1:]]
        used, places = np.unique(np.array(edges, dtype=np.intp), return_inverse=True)
        return cls(tuple(nodes[j] for j in used), places.reshape(-1, 2)), used

    @property
    def shapes(self) -> Array:
        """(E, 2): each edge's table has a row for each of the parent's values, one more for a blank
        parent, and a column for each of the child's."""
        return np.array(list(map(node_size, self.nodes)))[self.edges[:, ::-1]] + [1, 0]

    def places(self, table: Table, positions: Array) -> Array:
        """(n, E): each pair of cells' place in the edges' tables, or −1 for a blank child."""
        codes, (rows, columns) = node_codes(table, positions, self.nodes), self.shapes.T
        child, parent = codes[:, self.edges[:, 0]], codes[:, self.edges[:, 1]]
        starts = np.cumsum(rows * columns) - rows * columns
        return np.where(
            child < 0, -1, starts + np.where(parent < 0, rows - 1, parent) * columns + child
        )

    def collect(self, table: Table, positions: Array, target: Target) -> Tally:
        return Tally(count_places(self.places(table, positions), self.shapes.prod(1).sum(), target))

    def terms(self, statistics: Tally, positions: Array, naive: NaiveModel) -> list[Terms]:
        return [TreeTerms(self, statistics.counts, positions, naive)]


class TreeTerms(Terms):
    def __init__(self, tree: Tree, counts: Array, positions: Array, naive: NaiveModel) -> None:
        self.tree, self.positions = tree, positions
        is_number = [isinstance(tree.nodes[child], np.ndarray) for child, _ in tree.edges]
        alphas = np.where(is_number, tree.bin_alpha or smoothing(naive), smoothing(naive))
        self.alphas = np.repeat(alphas, tree.shapes.prod(axis=1))[:, None]  # for each place
        names = naive.statistics.columns[positions]
        self.labels = [Label("tree", "tree", names[j], names[i], 0.5) for j, i in tree.edges]
        ends, pieces, has_parent = np.cumsum(tree.shapes.prod(axis=1))[:-1], [], []
        edges = zip(np.split(counts.T, ends), tree.shapes, alphas, strict=True)
        for flat, (rows, columns), alpha in edges:
            pair = flat.reshape(rows, columns, -1)
            total = pair.sum(axis=(0, 1)) + columns * alpha
            sums = np.broadcast_arrays(
                pair, pair.sum(axis=1, keepdims=True), pair.sum(axis=0), total
            )
            pieces.append(np.reshape(sums, (4, *flat.shape)))
            has_parent.append(np.arange(len(flat)) < len(flat) - columns)
        # For each place: n_pair, n_parent, the child's n, and its N + Sα.
        self.counts, self.has_parent = np.hstack(pieces), np.concatenate(has_parent)
        self.plain = self._log_ratio(self.alphas, *self.counts) * self.has_parent[:, None]

    def _log_ratio(
        self, alpha: Array, pair: Array, parent: Array, child: Array, total: Array
    ) -> Array:
        """A level that no row holds is no evidence, here as in the column's own term."""
        marginal = (child + alpha) / total
        ratio = (pair + PRIOR_ROWS * marginal) / (parent + PRIOR_ROWS) / marginal
        return np.log(ratio) * child.any(axis=-1, keepdims=True)

    def encode(self, table: Table) -> Array:
        return self.tree.places(table, self.positions)

    def log_terms(self, x: Array, recount: Recount | None = None) -> Array:
        if recount is None:
            return (self.plain[x] * (x >= 0)[..., None]).mT
        times = recount.by_class(self.plain.shape[1])[:, None] * (x >= 0)[..., None]
        ratios = self._log_ratio(
            self.alphas[x], *(subtract_counts(each[x], -times) for each in self.counts)
        )
        return (ratios * ((x >= 0) & self.has_parent[x])[..., None]).mT
