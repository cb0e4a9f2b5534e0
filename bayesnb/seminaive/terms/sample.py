"""`TrainingSample`: what every kind of term is chosen from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayesnb._data import Level, Table, Target
from bayesnb._data.fingerprints import hash_numbers, scramble
from bayesnb._data.folds import FOLDS, fold_fractions
from bayesnb._data.grouping import Grouping
from bayesnb._data.labelled import LabelledRows
from bayesnb._data.unlabelled import UnlabelledRows
from bayesnb._util.arrays import Array, divide
from bayesnb.families.block import Block
from bayesnb.families.column import Column
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.terms.codes import (
    Coding,
    OrderedCuts,
    encode_columns,
    level_ranks,
    log_bayes_factor_of_class,
    n_codes,
    quantile_cuts,
)

MAX_COLUMNS = 100  # that get terms of their own, since the tree's cost grows as their square
MAX_COARSE_BINS = 4  # so that a pair of columns has at most 16 cells to fill
MIN_WIDTH_RATIO = 0.95  # of posterior to prior, if the prior is worth ten times the cells
FOLD_REPEATS = 20  # each fold of each repeat gives the forest a tree
HASHING_ROUNDS = 3  # columns meet their counts in the first, classes next, and whole rows last


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """Some of the training rows, each only once, with the naive model of them all."""

    naive: NaiveModel
    rows: LabelledRows
    grouping: Grouping
    kinds: Collection[str]  # of term, that the user asked for
    learns_weights: bool  # false if the user fixed the weights
    unlabelled: UnlabelledRows | None = None  # distinct texts, which no labelled row here has

    @property
    def table(self) -> Table:
        return self.rows.table

    @cached_property
    def target(self) -> Target:
        """The labels, weighted by how much each row tells: its duplicates add nothing."""
        return self.rows.with_weights(self.grouping.effective_counts()).target

    @cached_property
    def repeated_folds(self) -> Array:
        """(repeats × folds, n): how much of each row is in each fold, of many different splits."""
        seeds = range(1, FOLD_REPEATS * FOLDS, FOLDS)
        return np.array([fold for seed in seeds for fold in fold_fractions(self.grouping, seed).T])

    @property
    def row_weight(self) -> float:
        """The weight of a typical observation, with its duplicates."""
        return float(np.median(self.grouping.observation_weight))

    @property
    def rows_per_class(self) -> float:
        return self.target.weights.sum() / len(self.naive.classes)

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that may have terms of their own: in a wide table, the most informative.

        Words and the columns of a sparse matrix are never among them.
        """
        if len(self._candidates) <= MAX_COLUMNS:
            return self._candidates
        # Ranking columns by chance differences would make their held-out terms optimistic. So
        # those whose Bayes factor is within chance are tied.
        codes, sizes = self._coarse_codes
        pairs = zip(codes.T, sizes, strict=True)
        log_bayes = np.array([log_bayes_factor_of_class(*pair, self.target) for pair in pairs])
        selected = np.where(log_bayes > np.log(len(log_bayes)), log_bayes, 0).round(6)
        order = self.column_order(positions_of(self._candidates))
        best = order[np.argsort(-selected[order], kind="stable")[:MAX_COLUMNS]]
        return [self._candidates[j] for j in np.sort(best)]

    def column_order(self, positions: Array) -> Array:
        """An order for these columns that goes by their cells, and not by where they stand.

        Ties and random choices follow it, so that rearranging a table leaves its model the same.
        """
        names = np.array([str(name) for name in self.table.columns[positions].tolist()], dtype=str)
        return np.lexsort((names, self._hashes[0][positions]))

    def sorted(self) -> Self:
        """With the rows in order of their class and cells, which random choices then follow.

        Unlike the canonical order, this one stays the same if a column changes its units.
        """
        positions = positions_of(self.columns)
        is_number = np.array([column.kind == "number" for column in self.columns], dtype=bool)
        codes, _ = self._coarse_codes
        cells = codes[:, np.isin(positions_of(self._candidates), positions)].astype(float)
        cells[:, is_number] = self.numbers([c for c in self.columns if c.kind == "number"])
        _, of_classes = self._hashes
        order = np.lexsort(
            (*cells.T[self.column_order(positions)], of_classes[self.grouping.labels])
        )
        return replace(self, rows=self.rows[order], grouping=self.grouping[order])

    def numbers(self, columns: Sequence[Column]) -> Array:
        """(n, d): the cells of some numeric columns, with NaN if missing."""
        if not columns:
            return np.empty((len(self.table), 0))
        return self.table.numbers(positions_of(columns))

    def ordered_levels(self, column: Column) -> tuple[Level, ...]:
        """The levels of an ordered `category`, in their order. Other columns have none."""
        dtype = self.table.values(column.position).dtype
        if column.kind != "level" or not getattr(dtype, "ordered", False):
            return ()
        _, levels = self.table.levels(column.position)
        return tuple(level for level in levels if level in column.levels)

    def can_be_cut(self, column: Column) -> bool:
        return column.kind == "number" or len(self.ordered_levels(column)) > MAX_COARSE_BINS

    def codings(self, columns: Sequence[Column], bin_counts: Sequence[int]) -> list[Coding]:
        """Each column as quantile bins if it can be cut, and otherwise as its levels."""
        weights = self.target.weights
        numbers = iter(self.numbers([column for column in columns if column.kind == "number"]).T)
        codings: list[Coding] = []
        for column, n_bins in zip(columns, bin_counts, strict=True):
            if column.kind == "number":
                codings.append(quantile_cuts(next(numbers), weights, n_bins))
            elif column.kind == "binary":
                codings.append(np.array([column.threshold]))
            elif self.can_be_cut(column):
                levels = self.ordered_levels(column)
                ranks = level_ranks(self.table, column.position, levels)
                codings.append(OrderedCuts(levels, quantile_cuts(ranks, weights, n_bins)))
            else:
                codings.append(tuple(sorted(column.levels)))  # however a `category` lists them
        return codings

    def coarse_codings(self, columns: Sequence[Column]) -> list[Coding]:
        """With bins so few that pairs of them can be counted."""
        n_bins = int(np.clip(np.sqrt(self.rows_per_class / 5) + 1e-9, 2, MAX_COARSE_BINS))
        return self.codings(columns, [n_bins] * len(columns))

    @cached_property
    def is_empty(self) -> Array:
        """By position: whether a column is missing in every row."""
        if self.table.sparse:
            return np.zeros(len(self.table.columns), dtype=bool)
        return self.table.is_missing().all(axis=0)

    @cached_property
    def _candidates(self) -> list[Column]:
        if self.table.sparse:
            return []
        columns = [column for column in self.naive.columns if column.kind != "words"]
        is_left_out = self.is_empty.copy()
        for block in filter(_rests_on_its_prior, self.naive.column_blocks):
            is_left_out[block.positions] = True
        return [column for column in columns if not is_left_out[column.position]]

    @cached_property
    def _coarse_codes(self) -> tuple[Array, list[int]]:
        """The candidates' (n, d) codes, and how many codes each has."""
        codings = self.coarse_codings(self._candidates)
        codes = encode_columns(self.table, positions_of(self._candidates), codings)
        return codes, [n_codes(coding) for coding in codings]

    @cached_property
    def _hashes(self) -> tuple[Array, Array]:
        """One for each column, by position, and one for each class. They go by contents alone.

        A column is known by its cells and their rows, a row by its cells and their columns, and a
        class by its rows. Each round tells more of them apart, as in colour refinement.
        """
        codes, _ = self._coarse_codes
        cells = scramble(codes + 2)
        labels = self.grouping.labels
        of_rows = hash_numbers(np.ceil(self.grouping.observations.round(6)))
        of_classes = np.zeros(len(self.naive.classes), dtype=np.uint64)
        for _ in range(HASHING_ROUNDS):
            of_columns = scramble(cells + of_rows[:, None]).sum(axis=0)
            of_rows = scramble(of_rows + scramble(cells + of_columns).sum(axis=1))
            np.add.at(of_classes, labels, of_rows)
            of_rows += of_classes[labels]
        by_position = np.zeros(len(self.table.columns), dtype=np.uint64)
        by_position[positions_of(self._candidates)] = of_columns
        return by_position, of_classes


def _rests_on_its_prior(block: Block) -> bool:
    """Whether the user's prior for each class is worth far more than the block's cells.

    Other terms, made from those few cells, could then only count it twice, with noise.
    """
    if not block.family.has_prior_by_class:
        return False
    widths = []
    for belief in (block.prior, block.posterior):
        marginal = block.by_name(belief.marginals())[block.main_parameter.name]
        widths.append(marginal.ppf(0.75) - marginal.ppf(0.25))
    return bool(np.median(divide(widths[1], widths[0], 1)) > MIN_WIDTH_RATIO)


def positions_of(columns: Sequence[Column]) -> Array:
    return np.array([column.position for column in columns], dtype=np.intp)
