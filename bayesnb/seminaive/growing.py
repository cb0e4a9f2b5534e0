"""Grow extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), all of them together.

Each round splits the leaves that hold their share of their tree's impurity: at least 1/R of it, if
the tree has R splits left. Once none does, the last splits go to the most impure. So no tree passes
its limit, and its splits go where it is least sure.

The trees are grown on the ranks of x, so that a random threshold is as likely to fall between any
two rows, however skewed the column.
"""

import math
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesnb import _speed
from bayesnb._util.arrays import WORKING_CELLS, Array, spans, starts_of
from bayesnb._util.threads import map_chunks, thread_count
from bayesnb.seminaive.decision_trees import LEAF, DecisionTrees
from bayesnb.seminaive.splitting import NO_SPLIT, GrowingRows, Splits, split_leaves

# A split chooses from a third of the inputs, so that trees differ. Past this multiple of their
# square root, more choice only costs time.
MAX_FEATURES_PER_ROOT = 2
CANDIDATES_PER_FEATURE = 3  # since deep in a tree, most indicators are constant
CANDIDATE_LISTS = 1_000  # leaves share them, since a shuffle for each would outlast its split
MIN_OBSERVATIONS = 3  # in a leaf that is split
TOTAL_WEIGHT = 2**30  # of a tree's rows in whole numbers, so that its square fits in 64 bits
PIECE_CELLS = 2 * WORKING_CELLS  # rows × candidates, in one call


def grow_trees(x: Array, labels: Array, weights: Array, max_leaves: int) -> DecisionTrees:
    """One tree for each row of the (trees, n) `weights`."""
    rng = np.random.default_rng(0)
    n_trees = len(weights)
    scales = [RankScale.of(column) for column in x.T]
    # `splitting.py` adds whole numbers, so the weights are scaled up before they are rounded.
    unit = TOTAL_WEIGHT / weights.sum(axis=1).max()  # what a weight of 1 becomes
    weights = np.multiply(weights, unit, order="C")
    splitter = Splitter(_growing_rows(scales, labels, weights, rng), rng)

    leaves = Leaves.roots(weights)
    splits_left = np.full(n_trees, max_leaves - 1)
    n_nodes = n_trees
    rounds: list[Round] = []
    while True:
        leaves = leaves.where(leaves.can_split(unit))
        is_due = leaves.hold_their_share(splits_left)
        if not is_due.any():
            is_due = leaves.are_most_impure(splits_left)
        if not is_due.any():
            return _assemble(rounds, n_trees, scales)
        due = leaves.where(is_due)
        splits = splitter.split(due.bounds)
        is_split = splits.inputs != NO_SPLIT
        parents = due.where(is_split)
        splits = Splits(*(field[is_split] for field in splits))
        children = parents.children(splits, first_node=n_nodes)
        rounds.append(Round(parents, splits, children))
        n_nodes += len(children.nodes)
        splits_left -= np.bincount(parents.trees, minlength=n_trees)
        leaves = leaves.where(~is_due).followed_by(children)


class RankScale(NamedTuple):
    """One input's ranks. Tied values share their mean rank, which is doubled to make it whole."""

    codes: Array  # (n,): each row's place in `values`, or −1 if missing
    values: Array  # the different values, in order
    rank_of_value: Array

    @classmethod
    def of(cls, column: Array) -> Self:
        codes, values = pd.factorize(column, sort=True)
        counts = np.bincount(codes + 1)[1:]
        return cls(codes, values, 2 * np.cumsum(counts) - counts)

    def ranks(self, rng: np.random.Generator) -> Array:
        """Each missing value is imputed from a random row, so that no split can favour them."""
        ranks = self.rank_of_value[self.codes]
        is_missing = self.codes < 0
        ranks[is_missing] = rng.choice(ranks[~is_missing], is_missing.sum())
        return ranks


def _growing_rows(
    scales: list[RankScale], labels: Array, weights: Array, rng: np.random.Generator
) -> GrowingRows:
    by_class = np.argsort(labels, kind="stable").astype(np.uint32)
    rows = [by_class.compress(of_tree[by_class] > 0) for of_tree in weights]
    whole_weights = [
        np.rint(of_tree[its_rows]) for of_tree, its_rows in zip(weights, rows, strict=True)
    ]
    return GrowingRows(
        np.array([scale.ranks(rng) for scale in scales], dtype=np.int32),
        np.array([len(scale.values) == 2 for scale in scales]),
        labels,
        np.concatenate(rows),
        np.concatenate(whole_weights, dtype=np.int32, casting="unsafe").clip(min=1),
    )


class Leaves(NamedTuple):
    """Leaves that may yet be split. Nodes are numbered in the order in which they are made."""

    nodes: Array
    trees: Array
    bounds: Array  # (leaves, 2): their stretches of the `GrowingRows`
    weights: Array
    impurities: Array

    @classmethod
    def roots(cls, weights: Array) -> Self:
        """Only a leaf's share of its tree's impurity matters, so a root's can be taken as 1."""
        trees = np.arange(len(weights))
        sizes = np.count_nonzero(weights, axis=1)
        starts = starts_of(sizes)
        bounds = np.column_stack([starts, starts + sizes])
        return cls(trees, trees, bounds, weights.sum(axis=1), np.ones(len(trees)))

    def can_split(self, unit: float) -> Array:
        """A row is one observation, or several if it weighs several times the `unit`."""
        starts, stops = self.bounds.T
        observations = np.maximum(stops - starts, np.rint(self.weights / unit))
        return (self.impurities > 0) & (observations >= MIN_OBSERVATIONS)

    def hold_their_share(self, splits_left: Array) -> Array:
        """True for a leaf with at least 1/R of the impurity of a tree that has R splits left."""
        of_tree = np.bincount(self.trees, self.impurities)[self.trees]
        return self.impurities * splits_left[self.trees] >= of_tree

    def are_most_impure(self, splits_left: Array) -> Array:
        """True for as many leaves as each tree has splits left."""
        ranks = pd.Series(self.impurities).groupby(self.trees).rank("first", ascending=False)
        return ranks.to_numpy() <= splits_left[self.trees]

    def children(self, splits: Splits, first_node: int) -> Self:
        """Each leaf's left child, and then its right."""
        starts, stops = self.bounds.T
        return type(self)(
            first_node + np.arange(2 * len(starts)),
            np.repeat(self.trees, 2),
            np.column_stack([starts, splits.middles, splits.middles, stops]).reshape(-1, 2),
            splits.weights.ravel(),
            splits.impurities.ravel(),
        )

    def where(self, is_kept: Array) -> Self:
        places = np.flatnonzero(is_kept)
        return type(self)(*(field[places] for field in self))

    def followed_by(self, others: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, others, strict=True)))


class Splitter:
    """Draws the random numbers for `split_leaves`, and shares its work among threads."""

    def __init__(self, growing: GrowingRows, rng: np.random.Generator) -> None:
        n_inputs = len(growing.ranks)
        max_features = math.ceil(min(n_inputs / 3, MAX_FEATURES_PER_ROOT * math.sqrt(n_inputs)))
        shuffled = rng.permuted(np.tile(np.arange(n_inputs), (CANDIDATE_LISTS, 1)), axis=1)
        self.candidate_lists = shuffled[:, : CANDIDATES_PER_FEATURE * max_features]
        self.max_features = max_features
        self.growing = growing
        self.rng = rng

    def split(self, bounds: Array) -> Splits:
        candidates = self.candidate_lists[self.rng.integers(CANDIDATE_LISTS, size=len(bounds))]
        uniforms = self.rng.random(candidates.shape)
        n_cells = int(np.diff(bounds).sum()) * candidates.shape[1]
        split = _speed.split_leaves(n_cells) or split_leaves

        def of_piece(leaves: slice) -> Splits:
            arguments = bounds[leaves], candidates[leaves], uniforms[leaves], self.max_features
            return Splits(*split(self.growing, *arguments))

        pieces = spans(len(bounds), math.ceil(len(bounds) * PIECE_CELLS / n_cells))
        threads = thread_count() if len(pieces) > 1 else 1
        return Splits.join(list(map_chunks(of_piece, pieces, threads)))


class Round(NamedTuple):
    parents: Leaves
    splits: Splits
    children: Leaves


def _assemble(rounds: list[Round], n_trees: int, scales: list[RankScale]) -> DecisionTrees:
    """The nodes are numbered again, so that those of a tree lie together."""
    tree_of_node = np.concatenate([np.arange(n_trees), *(each.children.trees for each in rounds)])
    n_nodes = len(tree_of_node)
    new_numbers = np.empty(n_nodes, np.intp)
    new_numbers[np.argsort(tree_of_node, kind="stable")] = np.arange(n_nodes)
    inputs = np.zeros(n_nodes, np.int32)
    at_rank = np.full(n_nodes, np.nan)
    left = np.full(n_nodes, LEAF, np.int32)
    left_fraction = np.zeros(n_nodes)
    for parents, splits, children in rounds:
        nodes = new_numbers[parents.nodes]
        inputs[nodes] = splits.inputs
        at_rank[nodes] = splits.cuts + 0.5  # between the last rank that goes left and the next
        left[nodes] = new_numbers[children.nodes[::2]]
        left_fraction[nodes] = splits.weights[:, 0] / splits.weights.sum(axis=1)
    thresholds = _in_own_units(at_rank, inputs, scales)
    return DecisionTrees(new_numbers[:n_trees], inputs, thresholds, left, left_fraction)


def _in_own_units(at_rank: Array, inputs: Array, scales: list[RankScale]) -> Array:
    """Thresholds between ranks, as thresholds between the values that have those ranks."""
    thresholds = at_rank.copy()
    splits = np.flatnonzero(~np.isnan(at_rank))
    for j, places in pd.Series(splits).groupby(inputs[splits]).indices.items():
        nodes = splits[places]
        thresholds[nodes] = np.interp(at_rank[nodes], scales[j].rank_of_value, scales[j].values)
    return thresholds
