"""A forest of randomised trees, for what no pair of columns or straight line can see.

Each node holds the class counts of the rows that reach it. Its prior is its parent's predictive,
worth one row, which is Laplace smoothing again at every level:

    p_k(node) = (n_k + p_k(parent)) / (n + 1)

The term is log(the trees' mean of p_k(leaf) / p_k(root) + K / 2N), for N training rows. The last
part keeps a class that no leaf has seen from being ruled out.

Each tree is grown without a fifth of the sample's groups. A training row's held-out value comes
from the trees that never saw it.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Level, Recount, Table, Target
from bayesnb._data.folds import FOLDS
from bayesnb._util.arrays import Array, Cached, by_rows, divide, spans
from bayesnb._util.tags import saved
from bayesnb._util.threads import map_chunks, thread_count
from bayesnb.families.column import Column
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.decision_trees import DecisionTrees, Paths
from bayesnb.seminaive.growing import grow_trees
from bayesnb.seminaive.terms.blanks import Blanks
from bayesnb.seminaive.terms.codes import MISSING, Counts, level_codes, level_ranks
from bayesnb.seminaive.terms.kind import HeldOutValues, Term, TermKind, TermSet
from bayesnb.seminaive.terms.sample import FOLD_REPEATS, TrainingSample

TREES = FOLDS * FOLD_REPEATS  # 100, as in scikit-learn; twenty of them score each held-out row
LEAVES = 256  # at most, unless there are many classes. It bounds the time and the file.
LEAVES_PER_CLASS = 40  # so that each of many classes can still have regions of its own
MIN_LEAVES = 8  # smaller trees would see no more than the pairs of the Chow-Liu tree do
MAX_COUNTS = 6_000_000  # nodes × classes
MAX_LEVELS = 20  # of one column, that a split can single out
# Splits on rarer levels peel off a few rows at a time, so the trees grow deep, slow and no better.
MIN_LEVEL_PROPORTION = 0.01
EXPECTED_WEIGHT = 0.5  # more than a column's, since this one term covers them all
ROWS_AT_ONCE = 500  # so that their paths stay in the processor's cache
PIECES_WORTH_THREADS = 8  # with fewer, starting the threads costs more than they save
CELLS_OF_A_ROW = 1_000  # roughly, in the paths of a row with many missing values
ROUNDING = 1e-12  # a smaller value is only rounding error, and means no information
NAME = "(the columns in combination)"


@saved("ForestSource", "position form levels max_width")
@dataclass(frozen=True)
class SplitInput:
    """How one column becomes numbers that a tree can split on.

    It enters as its "number", as the "rank" of an ordered level, as "indicators" of its commonest
    levels, or as whether it is "blank".
    """

    position: int
    form: Literal["number", "rank", "indicators", "blank"]
    levels: tuple[Level, ...] = ()
    max_width: int = MAX_LEVELS  # how many of the levels may have indicators

    @classmethod
    def of(cls, column: Column, sample: TrainingSample) -> Self:
        if column.kind != "level":
            return cls(column.position, "number")
        if ordered := sample.ordered_levels(column):
            return cls(column.position, "rank", ordered)
        levels = tuple(sorted(column.levels))
        if not any(isinstance(level, str) for level in levels):
            return cls(column.position, "rank", levels)
        codes = level_codes(sample.table, column.position, levels)
        counts = np.bincount(codes + 1, sample.target.weights, len(levels) + 1)[1:]
        commonest = np.argsort(-counts.round(6), kind="stable")[: np.count_nonzero(counts)]
        n_common = np.count_nonzero(counts >= MIN_LEVEL_PROPORTION * counts.sum() * (1 - 1e-9))
        by_frequency = tuple(levels[i] for i in commonest)
        return cls(column.position, "indicators", by_frequency, min(int(n_common), MAX_LEVELS))

    @property
    def width(self) -> int:
        if self.form == "indicators" and len(self.levels) > 2:
            return min(len(self.levels), self.max_width)
        return 1


class Inputs(NamedTuple):
    """What the trees see of a table."""

    sources: tuple[SplitInput, ...]
    blanks: Blanks | None

    def matrix(self, table: Table) -> Array:
        """(n, inputs), with NaN for what is not known."""
        ready = self._by_position("number", table.numbers)
        if self.blanks is not None:
            ready |= self._by_position("blank", lambda positions: self._blanks(table, positions))
        pieces = []
        for source in self.sources:
            if source.form in ("number", "blank"):
                pieces.append(ready[source.form, source.position])
                continue
            ranks = level_ranks(table, source.position, source.levels)[:, None]
            if source.form == "indicators":
                ranks = np.where(np.isnan(ranks), np.nan, ranks == np.arange(source.width))
            pieces.append(ranks)
        return np.ascontiguousarray(np.column_stack(pieces))

    def _by_position(
        self, form: str, read: Callable[[Array], Array]
    ) -> dict[tuple[str, int], Array]:
        """All the columns of one form are read together, which is far quicker."""
        positions = sorted(source.position for source in self.sources if source.form == form)
        columns: Iterable[Array] = read(np.array(positions)).T if positions else []
        return {(form, position): x for position, x in zip(positions, columns, strict=True)}

    def _blanks(self, table: Table, positions: Array) -> Array:
        assert self.blanks is not None
        codes = self.blanks.codes(table, positions)
        return np.where(codes == MISSING, np.nan, codes)

    @property
    def position_of_input(self) -> Array:
        positions = [source.position for source in self.sources]
        return np.repeat(positions, [source.width for source in self.sources])


@saved("Forest", "sources blanks trees row_weight")
@dataclass(frozen=True, eq=False, repr=False)
class Forest(TermKind[Counts]):
    """The sample chooses the splits. The counts say where rows end, and merge like any others."""

    sources: tuple[SplitInput, ...]
    blanks: Blanks | None
    trees: DecisionTrees
    row_weight: float  # of one observation with its duplicates, which is what the priors are worth

    memorises_rows: ClassVar[bool] = True

    @classmethod
    def choose(cls, sample: TrainingSample) -> tuple[Self, Array] | None:
        n_classes = len(sample.naive.classes)
        max_leaves = max(LEAVES, LEAVES_PER_CLASS * n_classes)
        max_leaves = min(max_leaves, MAX_COUNTS // (2 * TREES * n_classes))
        inputs = _choose_inputs(sample)
        has_classes = len(np.unique(sample.grouping.labels)) > 1
        if not (inputs.sources and has_classes and max_leaves >= MIN_LEAVES):
            return None
        weights = sample.target.weights * (1 - _held_out_fractions(sample))
        labels = pd.factorize(sample.grouping.labels)[0]  # so that their names cannot settle a tie
        trees = grow_trees(inputs.matrix(sample.table), labels, weights, max_leaves)
        row_weight = sample.rows.target.weights.sum() / sample.target.weights.sum()
        forest = cls(inputs.sources, inputs.blanks, trees, row_weight)
        return forest, np.unique(inputs.position_of_input)

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.sources, self.blanks)

    def collect(self, table: Table, positions: Array, target: Target) -> Counts:
        return Counts(self.count(self.inputs.matrix(table), target))

    def count(self, x: Array, target: Target, fractions: Array | None = None) -> Array:
        """(K, nodes): how many rows end at each node. Each tree may count its own `fractions`."""
        counts = np.zeros((len(target.classes), self.trees.n_nodes))

        def places_and_weights(span: slice) -> tuple[Array, Array]:
            ends = self.trees.walk_every_tree(x[span])
            rows = span.start + ends.rows
            weights = target.weights[rows] * ends.fractions
            if fractions is not None:
                weights *= fractions[self.trees.tree_of_node[ends.nodes], rows]
            return target.codes[rows] * self.trees.n_nodes + ends.nodes, weights

        pieces = spans(len(x), ROWS_AT_ONCE)
        threads = thread_count() if len(pieces) > PIECES_WORTH_THREADS else 1
        for places, weights in map_chunks(places_and_weights, pieces, threads):
            np.add.at(counts.ravel(), places, weights)
        return counts

    def terms(self, statistics: Counts, positions: Array, naive: NaiveModel) -> list[TermSet]:
        return [ForestTerm(self, statistics.counts)]

    def held_out_values(self, sample: TrainingSample, class_count: Array) -> HeldOutValues:
        """Each tree counts only the rows that grew it, and predicts only the others."""
        held_out = _held_out_fractions(sample)
        # A sample over-represents small classes, which the real counts will not.
        target = sample.rows.target
        wanted = class_count * target.weights.sum() / class_count.sum()
        weights = target.weights * divide(wanted, target.class_count(), 0)[target.codes]
        x = self.inputs.matrix(sample.table)
        term = ForestTerm(self, self.count(x, replace(target, weights=weights), 1 - held_out))

        def values(table: Table, rows: Array) -> Array:
            x = self.inputs.matrix(table)
            return by_rows(term.values_from_some_trees, CELLS_OF_A_ROW, x, held_out[:, rows].T)

        return values


def _choose_inputs(sample: TrainingSample) -> Inputs:
    sources = [SplitInput.of(column, sample) for column in sample.columns]
    sources = [source for source in sources if source.form == "number" or len(source.levels) > 1]
    sources = [source for source in sources if source.width]
    blanks = None
    if "blanks" in sample.kinds and (choice := Blanks.choose(sample)):
        blanks, positions = choice
        sources += [SplitInput(position, "blank") for position in positions.tolist()]
    order = sample.column_order(np.array([source.position for source in sources], dtype=np.intp))
    return Inputs(tuple(sources[j] for j in order), blanks)


def _held_out_fractions(sample: TrainingSample) -> Array:
    """(trees, n): how much of each row a tree is grown without. Every five trees have new folds.

    The fraction is 0 or 1, unless the row stands for several observations that are alike by chance.
    """
    return sample.repeated_folds[:TREES]


class ForestTerm(Cached, TermSet):
    """The forest's one term. `counts` is (K, nodes), as `Forest.count` gives it."""

    def __init__(self, forest: Forest, counts: Array) -> None:
        self.terms = [Term("forest", "forest", NAME, None, EXPECTED_WEIGHT)]
        self.inputs = forest.inputs
        self.trees = forest.trees
        self.counts = counts
        self.row_weight = forest.row_weight
        n_rows = counts.sum() / forest.row_weight / len(self.trees.roots)
        self.floor = len(counts) / (2 * max(n_rows, 1))

    @cached_property
    def excess_lift(self) -> Array:
        """(nodes, K): p_k(node) / p_k(root) − 1."""
        return self._excess_lift(added=0)

    @cached_property
    def excess_lift_once_more(self) -> Array:
        """The same, had one more row of class k come down to the node."""
        return self._excess_lift(added=1)

    def _excess_lift(self, added: int) -> Array:
        trees = self.trees
        counts = np.divide(self.counts.T, self.row_weight, order="C")
        for splits in reversed(trees.splits_by_depth):
            counts[splits] += counts[trees.left[splits]] + counts[trees.left[splits] + 1]
        n = counts.sum(axis=1, keepdims=True) + added
        has_rows = counts[trees.roots] > 0

        # Each node's counts become its probabilities, in place, since there are millions of them.
        p = counts
        p += added
        p[trees.roots] = (p[trees.roots] + 1) / (n[trees.roots] + p.shape[1])  # Laplace's rule
        for splits in trees.splits_by_depth:
            prior = p[splits]
            for children in (trees.left[splits], trees.left[splits] + 1):
                p[children] = (p[children] + prior) / (n[children] + 1)

        # A node is now given the mean of its leaves, which is what a row would get from there if
        # its other cells were missing. So a missing value is marginalised out, exactly.
        for splits in reversed(trees.splits_by_depth):
            fraction = trees.left_fraction[splits, None]
            p[splits] = (
                fraction * p[trees.left[splits]] + (1 - fraction) * p[trees.left[splits] + 1]
            )

        # Nothing is known of a class that the tree has no rows of.
        for of_tree, is_known in zip(np.split(p, trees.roots[1:]), has_rows, strict=True):
            of_tree[:] = np.where(is_known, of_tree / of_tree[0] - 1, 0)
        return p

    def _log(self, mean_excess_lift: Array) -> Array:
        """(n, K, 1): the term, less a constant that makes it 0 for a row that tells nothing."""
        logs = np.log1p(mean_excess_lift / (1 + self.floor))
        return np.where(np.abs(logs) < ROUNDING, 0, logs)[..., None]

    def encode(self, table: Table) -> list[sparse.coo_array]:
        """(n, nodes), a few rows at a time: the fraction of a row that ends at each node."""
        x = self.inputs.matrix(table)
        pieces = [x[rows] for rows in spans(len(x), ROWS_AT_ONCE)]
        return [self.trees.walk_every_tree(x).matrix(len(x), self.trees.n_nodes) for x in pieces]

    def values(self, ends: list[sparse.coo_array], recount: Recount | None = None) -> Array:
        assert recount is None, "a row is held out by Forest.held_out_values"
        return self._log(self._mean_over_trees(ends, self.excess_lift))

    def variance(self, ends: list[sparse.coo_array], values: Array, once_more: Recount) -> Array:
        return self._log(self._mean_over_trees(ends, self.excess_lift_once_more)) - values

    def _mean_over_trees(self, ends: list[sparse.coo_array], by_node: Array) -> Array:
        totals = np.concatenate([_product(piece, by_node) for piece in ends])
        return totals / len(self.trees.roots)

    def values_from_some_trees(self, x: Array, tree_weights: Array) -> Array:
        """(n, K, 1), where each row's mean over the trees is weighted by `tree_weights`."""
        rows, trees = np.nonzero(tree_weights)
        ends = self.trees.walk(x, Paths(rows, self.trees.roots[trees], np.ones(len(rows))))
        tree_weights = tree_weights / tree_weights.sum(axis=1, keepdims=True)
        fractions = ends.fractions * tree_weights[ends.rows, self.trees.tree_of_node[ends.nodes]]
        matrix = ends._replace(fractions=fractions).matrix(len(x), self.trees.n_nodes)
        return self._log(_product(matrix, self.excess_lift))

    def credits(self, table: Table, weights: Array) -> Iterator[tuple[Hashable, Array]]:
        """Each step down a tree changes the excess, and is credited to the column of its split.

        The steps add up to the excess. The term is its logarithm, and is shared in proportion.
        """
        (ends,) = self.encode(table)
        fractions = ends.data[:, None] / len(self.trees.roots)
        position_of_node = self.inputs.position_of_input[self.trees.input]
        by_column = np.zeros((len(table.columns), len(self.counts)))
        nodes = ends.col
        for _ in self.trees.splits_by_depth:
            parents = self.trees.parent[nodes]
            steps = fractions * (self.excess_lift[nodes] - self.excess_lift[parents])
            np.add.at(by_column, position_of_node[parents], steps)
            nodes = parents
        total = by_column.sum(axis=0)
        term = np.log1p(total / (1 + self.floor))
        scale = np.full(len(total), 1 / (1 + self.floor))  # the limit, as the total goes to 0
        np.divide(term, total, out=scale, where=total != 0)
        for position in np.unique(self.inputs.position_of_input):
            yield table.columns[position], weights[0] * scale * by_column[position]


def _product(ends: sparse.coo_array, by_node: Array) -> Array:
    """(n, K). SciPy drops the axes of a product that has one row or one column."""
    return np.reshape(ends @ by_node, (ends.shape[0], by_node.shape[1]))
