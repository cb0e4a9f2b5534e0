"""A Chow-Liu tree of dependences. Each edge's term is log p(x_j | parent, y) − log p(x_j | y).

The conditional's prior is the smoothed marginal, worth a few rows:

    p(x_j | parent, y) = (n_pair + 5 · p(x_j | y)) / (n_parent + 5)

With every weight at 1, the columns and these terms are tree-augmented naive Bayes. An edge needs a
large Bayes factor, so the tree may come in several pieces.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bayesnb._data import Recount, Table, Target
from bayesnb._util.arrays import Array, Cached, starts_of, subtract_counts
from bayesnb._util.tags import saved
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.terms.codes import (
    MISSING,
    PRIOR_ROWS,
    Coding,
    Counts,
    count_places,
    encode_columns,
    is_cut,
    log_bayes_factors,
    look_up,
    n_codes,
)
from bayesnb.seminaive.terms.kind import USUAL_WEIGHT, Term, TermKind, TermSet, smoothing
from bayesnb.seminaive.terms.sample import TrainingSample, positions_of

MAX_LEVELS = 50  # a column with more stays out of the tree, as its pairs would be mostly empty


def log_bayes_factors_of_dependence(codes: Array, sizes: Array, target: Target) -> Array:
    """(d, d): the log Bayes factor for each column's depending on each other, within classes."""
    starts = starts_of(sizes)
    row, column = np.nonzero(codes != MISSING)
    place = starts[column] + codes[row, column]
    one_hot = sparse.csr_array((np.ones(len(row)), (row, place)), (len(codes), sizes.sum()))
    log_bayes = np.zeros((len(sizes), len(sizes)))
    for k in np.unique(target.codes):
        in_class = target.codes == k
        rows = one_hot[in_class]
        pair_counts = (rows.T @ (rows * target.weights[in_class, None])).toarray()
        smoothed = pair_counts.diagonal() + 1
        proportions = smoothed / np.repeat(np.add.reduceat(smoothed, starts), sizes)
        by_parent_value = log_bayes_factors(pair_counts, proportions, starts)
        log_bayes += np.add.reduceat(by_parent_value, starts)
    return log_bayes


def best_edges(log_bayes: Array) -> Array:
    """(E, 2): each child and its parent, in the spanning tree with the largest Bayes factors."""
    # Each edge costs log d, so that chance gives none. Rounding keeps the order of the rows from
    # settling ties between copied columns.
    gains = (log_bayes + log_bayes.T) / 2 - np.log(len(log_bayes))
    gains = np.triu(np.maximum(gains, 0), 1).round(6)
    spanning_tree = csgraph.minimum_spanning_tree(-gains)
    _, piece_of_column = csgraph.connected_components(spanning_tree, directed=False)
    _, roots = np.unique(piece_of_column, return_index=True)
    edges = []
    for root in roots:
        order, parents = csgraph.breadth_first_order(spanning_tree, root, directed=False)
        edges += [(child, parents[child]) for child in order[1:]]
    return np.array(edges, dtype=np.intp).reshape(-1, 2)


@saved("Tree", "nodes edges bin_alpha")
@dataclass(frozen=True, eq=False, repr=False)
class Tree(TermKind[Counts]):
    """Each edge has a table of counts, and all the tables' cells lie side by side, as places.

    A table has a row for each of the parent's values, one more row for a missing parent, and a
    column for each of the child's values.
    """

    codings: tuple[Coding, ...]  # for each column
    edges: Array  # (E, 2): each child, and its parent
    bin_alpha: float | None = None  # the λ of a child that is a number, if it is not the model's

    @classmethod
    def choose(cls, sample: TrainingSample) -> tuple[Self, Array] | None:
        codings = sample.coarse_codings(sample.columns)
        sizes = np.array([n_codes(coding) for coding in codings])
        usable = np.flatnonzero((sizes > 1) & (sizes <= MAX_LEVELS))
        if len(usable) < 2:
            return None
        positions = positions_of(sample.columns)
        codes = encode_columns(sample.table, positions[usable], [codings[j] for j in usable])
        log_bayes = log_bayes_factors_of_dependence(codes, sizes[usable], sample.target)
        order = sample.column_order(positions[usable])  # which settles ties, and picks the roots
        edges = usable[order[best_edges(log_bayes[np.ix_(order, order)])]]
        if not len(edges):
            return None
        used = np.unique(edges)
        bin_alpha = 1.0 if sample.naive.settings.alpha == "evidence" else None
        tree = cls(tuple(codings[j] for j in used), np.searchsorted(used, edges), bin_alpha)
        return tree, positions[used]

    @property
    def shapes(self) -> Array:
        """(E, 2): the shape of each edge's table."""
        sizes = np.array([n_codes(coding) for coding in self.codings])
        children, parents = self.edges.T
        return np.column_stack([sizes[parents] + 1, sizes[children]])

    def places(self, table: Table, positions: Array) -> Array:
        """(n, E): the place of each row's pair of cells, or `MISSING` if the child is missing."""
        codes = encode_columns(table, positions, self.codings)
        child = codes[:, self.edges[:, 0]]
        parent = codes[:, self.edges[:, 1]]
        heights, widths = self.shapes.T
        table_row = np.where(parent == MISSING, heights - 1, parent)
        places = starts_of(heights * widths) + table_row * widths + child
        return np.where(child == MISSING, MISSING, places)

    def collect(self, table: Table, positions: Array, target: Target) -> Counts:
        n_places = self.shapes.prod(axis=1).sum()
        return Counts(count_places(self.places(table, positions), n_places, target))

    def terms(self, statistics: Counts, positions: Array, naive: NaiveModel) -> list[TermSet]:
        return [TreeTerms(self, statistics.counts, positions, naive)]


class EdgeCounts(NamedTuple):
    """What the formula needs at each place. Each array's last axis is the class."""

    pair: Array
    parent: Array
    child: Array
    smoothed_total: Array  # the child's N + Sα

    @classmethod
    def of_edge(cls, pairs: Array, alpha: float) -> Self:
        """From one edge's (parent's values + 1, child's values, K) table."""
        parent = pairs.sum(axis=1, keepdims=True)
        child = pairs.sum(axis=0)
        smoothed_total = pairs.sum(axis=(0, 1)) + len(child) * alpha
        tables = np.broadcast_arrays(pairs, parent, child, smoothed_total)
        return cls(*(table.reshape(-1, pairs.shape[2]) for table in tables))

    def log_ratio(self, alpha: Array) -> Array:
        marginal = (self.child + alpha) / self.smoothed_total
        conditional = (self.pair + PRIOR_ROWS * marginal) / (self.parent + PRIOR_ROWS)
        # A level that no row holds is ignored, here as in the column's own term.
        is_seen = self.child.any(axis=-1, keepdims=True)
        return np.log(conditional / marginal) * is_seen


class TreeTerms(Cached, TermSet):
    """A term for each edge."""

    def __init__(self, tree: Tree, counts: Array, positions: Array, naive: NaiveModel) -> None:
        self.tree = tree
        self.positions = positions
        names = naive.statistics.columns[positions]
        self.terms = [
            Term("tree", "tree", names[child], names[parent], USUAL_WEIGHT)
            for child, parent in tree.edges
        ]
        is_number = [is_cut(tree.codings[child]) for child, _ in tree.edges]
        alphas = np.where(is_number, tree.bin_alpha or smoothing(naive), smoothing(naive))
        sizes = tree.shapes.prod(axis=1)
        tables = np.split(counts.T, starts_of(sizes)[1:])
        by_edge = []
        has_parent = []
        for table, (height, width), alpha in zip(tables, tree.shapes, alphas, strict=True):
            by_edge.append(EdgeCounts.of_edge(table.reshape(height, width, -1), alpha))
            has_parent.append(np.repeat(np.arange(height) < height - 1, width))
        # From here on, each array has a row for each place.
        self.counts = EdgeCounts(*map(np.concatenate, zip(*by_edge, strict=True)))
        self.has_parent = np.concatenate(has_parent)
        self.alphas = np.repeat(alphas, sizes)[:, None]

    @cached_property
    def log_ratios(self) -> Array:
        return self.counts.log_ratio(self.alphas) * self.has_parent[:, None]

    @cached_property
    def term_variances(self) -> Array:
        once_more = EdgeCounts(*(n + 1 for n in self.counts))
        return once_more.log_ratio(self.alphas) * self.has_parent[:, None] - self.log_ratios

    def encode(self, table: Table) -> Array:
        return self.tree.places(table, self.positions)

    def values(self, places: Array, recount: Recount | None = None) -> Array:
        if recount is None:
            return look_up(self.log_ratios, places)
        with np.errstate(all="ignore"):  # in what is not kept, below
            logs = recount.at_levels(self._recounted, places, self.counts.pair.shape)
        has_both = (places != MISSING) & self.has_parent[places]
        return np.where(has_both[..., None], logs, 0).mT  # from (n, T, K)

    def _recounted(self, places: Array, change: Array) -> Array:
        counts = EdgeCounts(*(subtract_counts(n[places], -change) for n in self.counts))
        return counts.log_ratio(self.alphas[places])

    def variance(self, places: Array, values: Array, once_more: Recount) -> Array:
        """It depends only on the place, so it can be looked up too."""
        return look_up(self.term_variances, places)
