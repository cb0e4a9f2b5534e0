"""Each column of some new rows, beside what training saw of it in each class.

A model keeps no rows, so only averages that its statistics hold can be compared: the shares of
levels, words and blanks, and a number's mean and mean square. None assumes a distribution's shape,
so a skewed column is no misfit. Each is a ratio Σx / Σe over the rows, where e, the exposure, is
1 for a filled cell, or the number of a text's words.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from bayesnb._data import Table
from bayesnb._util.arrays import Array, divide, with_values
from bayesnb._util.wording import clipped, quoted
from bayesnb.families.block import Block
from bayesnb.families.categorical import CategoricalBlock
from bayesnb.families.gaussian import GaussianBlock
from bayesnb.families.poisson import PoissonBlock
from bayesnb.families.shared.dirichlet_block import DirichletBlock
from bayesnb.model.base import Model

BUCKETS = 32  # more levels or words than this are pooled, so that no count is tiny

type Aspect = Literal["mean", "mean logarithm", "spread", "levels", "words", "ones", "blanks"]


class Sums(NamedTuple):
    """Weighted sums over the new rows, of x, e, x², x·e and e². Each is (F,), or one number."""

    x: Array
    e: Array
    xx: Array
    xe: Array
    ee: Array


@dataclass(frozen=True)
class Margins:
    """F averages. They belong to one column each, or are the shares of one column's levels."""

    aspect: Aspect
    positions: Array  # (F,): the column that each average is about
    exposure: Array  # (K, F): Σe in each class's training rows
    means: Array  # (K, F)
    variances: Array  # (K, F): of x, for one unit of exposure
    new: Sums
    # For printing
    labels: list[str] = field(default_factory=list)  # of levels
    centres: Array | float = 0.0  # (F,): what was subtracted from numbers
    scales: Array | float = 1.0  # (F,): what they were then divided by

    @property
    def sums_to_one(self) -> bool:
        return self.aspect in ("levels", "words")


def margins_of(model: Model, table: Table, weights: Array) -> Iterator[Margins]:
    """All that can be compared. A family of the user's own may give nothing."""
    for block in model.naive.column_blocks:
        alone = block.by_column()
        if isinstance(alone, GaussianBlock):
            yield from _of_measurements(block, alone, table, weights)
        elif isinstance(block, PoissonBlock):
            yield from _of_event_counts(block, table, weights)
        elif isinstance(block, CategoricalBlock):
            yield from _of_levels(block, table, weights)
        elif block.kind == "binary":
            yield from _of_binary(block, table, weights)
        elif isinstance(block, DirichletBlock) and block.kind == "words":
            yield _of_words(block, table, weights)


def _sums(x: Array, weights: Array) -> Sums:
    """For (n, F) values, with NaN where there is no exposure."""
    filled = weights @ ~np.isnan(x)
    x = np.nan_to_num(x)
    total = weights @ x
    return Sums(total, filled, weights @ x**2, total, filled)


def _of_measurements(
    block: Block, alone: GaussianBlock, table: Table, weights: Array
) -> Iterator[Margins]:
    moments = alone.moments
    x = block.encode(table)
    if block.family.needs_whole_rows:  # as in training
        x = np.where(np.isnan(x).any(axis=1, keepdims=True), np.nan, x)
    else:
        yield from _of_blanks(block, moments.n, np.isnan(x), table, weights)

    # Standard scores keep fourth powers in range, and lose no digits to a large offset.
    centres, variance, varies = moments.overall
    scales = np.where(varies, np.sqrt(variance), 1.0)
    z = np.clip((x - centres) / scales, -1e30, 1e30)
    is_seen = moments.n > 0
    means = np.where(is_seen, moments.mean - centres, 0) / scales
    variances = divide(moments.scatter, moments.n, 0) / scales**2
    aspect: Aspect = "mean logarithm" if block.columns()[0].scale == "log" else "mean"
    new = _sums(z, weights)
    yield Margins(aspect, block.positions, moments.n, means, variances, new, [], centres, scales)

    # No fourth moment is kept, but the range bounds it: E[z⁴] ≤ E[z²] · max z².
    squares = variances + means**2
    reach = np.maximum(moments.maximum - centres, centres - moments.minimum) / scales
    bounds = squares * np.maximum(np.where(is_seen, reach, 0) ** 2 - squares, 0)
    yield Margins("spread", block.positions, moments.n, squares, bounds, _sums(z**2, weights))


def _of_event_counts(block: PoissonBlock, table: Table, weights: Array) -> Iterator[Margins]:
    filled, total = block.data
    x = block.encode(table)
    yield from _of_blanks(block, filled, np.isnan(x), table, weights)
    means = divide(total, filled, 0)
    # No variance is kept, and real counts vary more than a Poisson's. The new rows' own variance
    # stands in, with a floor from the largest count in training, which a format 1 file lacks.
    largest = np.where(np.isfinite(block.maximum), block.maximum, 0)
    variances = means + divide(largest**2, filled.sum(axis=0), 0)
    yield Margins("mean", block.positions, filled, means, variances, _sums(x, weights))


def _of_binary(block: Block, table: Table, weights: Array) -> Iterator[Margins]:
    ones = block.data[0][:, 1::2]
    filled = block.data[0][:, 0::2] + ones
    x = block.encode(table)
    is_blank = np.isnan(x.data)
    new_ones = weights @ with_values(x, np.where(is_blank, 0.0, 1.0))
    new_blanks = weights @ with_values(x, is_blank.astype(float))
    new_filled = np.maximum(weights.sum() - new_blanks, 0)
    means = divide(ones, filled, 0)
    new = Sums(new_ones, new_filled, new_ones, new_ones, new_filled)
    yield Margins("ones", block.positions, filled, means, means * (1 - means), new)
    yield from _of_blank_counts(block, filled, new_blanks, np.full(x.shape[1], weights.sum()))


def _of_levels(block: CategoricalBlock, table: Table, weights: Array) -> Iterator[Margins]:
    places = block.encode(table)
    is_blank = places < 0
    filled = np.zeros((len(block.classes), len(block.positions)))
    for j, position in enumerate(block.positions):
        counts = block.data[0][:, block.lookup.span(j)]
        filled[:, j] = counts.sum(axis=1)
        if block.family.levels is None:  # or else training took other levels for blanks too
            is_blank[:, j] = table.levels(position)[0] < 0
        codes = np.where(places[:, j] < 0, -1, places[:, j] - block.starts[j])
        rows = ~is_blank[:, j]
        yield _of_one_column(position, block.levels[j], counts, codes[rows], weights[rows])
    yield from _of_blanks(block, filled, is_blank, table, weights)


def _of_one_column(
    position: int, levels: tuple[object, ...], counts: Array, codes: Array, weights: Array
) -> Margins:
    """`codes` are the new cells' levels, with −1 for an unseen one.

    A last bucket holds the unseen levels. Its training rows are those whose level no other row
    has, since each of those would have been unseen had it come later (Good and Turing).
    """
    n_buckets = min(len(levels), BUCKETS)
    buckets = np.arange(len(levels)) % n_buckets
    totals = counts.sum(axis=0)
    training = counts @ _indicators(np.where(totals > 1, buckets, n_buckets), n_buckets + 1)
    bucket_of_code = np.append(np.where(totals > 0, buckets, n_buckets), n_buckets)
    new = np.bincount(bucket_of_code[codes], weights, n_buckets + 1)
    filled = np.full(len(new), new.sum())

    labels = [quoted(clipped(level, 30)) for level in levels[:n_buckets]]
    if len(levels) > n_buckets:
        labels = ["one group of levels"] * n_buckets
    sums = Sums(new, filled, new, new, filled)
    return _shares("levels", position, training, sums, [*labels, "new levels"])


def _of_words(block: DirichletBlock, table: Table, weights: Array) -> Margins:
    """A row's words are not taken to be independent.

    Unseen words are left out, and so are the training words that occur once, which stand for them.
    """
    counts = np.where(block.data[0].sum(axis=0) == 1, 0, block.data[0])
    # Dealing the words out from the commonest down gives buckets of similar sizes.
    ranks = np.argsort(np.argsort(-counts.sum(axis=0), kind="stable"))
    n_buckets = min(len(ranks), BUCKETS)
    pooling = _indicators(ranks % n_buckets, n_buckets)
    x = (block.encode(table) @ pooling).toarray()
    lengths = np.broadcast_to(x.sum(axis=1, keepdims=True), x.shape)
    sums = Sums(*(weights @ values for values in (x, lengths, x**2, x * lengths, lengths**2)))
    return _shares("words", block.positions[0], counts @ pooling, sums, [])


def _indicators(buckets: Array, n_buckets: int) -> sparse.csr_array:
    """(L, buckets): 1 at each level's bucket."""
    cells = np.arange(len(buckets)), buckets
    return sparse.csr_array((np.ones(len(buckets)), cells), shape=(len(buckets), n_buckets))


def _shares(aspect: Aspect, position: int, counts: Array, new: Sums, labels: list[str]) -> Margins:
    """As in Pearson's chi-square, a share's variance is taken to be the share itself."""
    exposure = np.broadcast_to(counts.sum(axis=1, keepdims=True), counts.shape)
    means = divide(counts, exposure, 0)
    positions = np.full(counts.shape[1], position)
    return Margins(aspect, positions, exposure, means, means, new, labels)


def _of_blanks(
    block: Block, filled: Array, is_blank: Array, table: Table, weights: Array
) -> Iterator[Margins]:
    """`filled` is (K, d), from training. A key that a dict leaves out is unknown, and not blank."""
    is_known = np.ones_like(is_blank)
    if table.unknown is not None:
        is_known = ~table.unknown[:, block.positions]
    return _of_blank_counts(block, filled, weights @ (is_blank & is_known), weights @ is_known)


def _of_blank_counts(
    block: Block, filled: Array, new_blanks: Array, new_rows: Array
) -> Iterator[Margins]:
    """Where training had no blanks, a blank is no evidence to any model, and is not compared."""
    rows = np.broadcast_to(block.context.class_count[:, None], filled.shape)
    shares = divide(np.maximum(rows - filled, 0), rows, 0)
    had_blanks = shares.max(axis=0) > 1e-9
    if had_blanks.any():
        shares = shares[:, had_blanks]
        blanks = new_blanks[had_blanks]
        new = Sums(blanks, new_rows[had_blanks], blanks, blanks, new_rows[had_blanks])
        positions = block.positions[had_blanks]
        yield Margins("blanks", positions, rows[:, had_blanks], shares, shares * (1 - shares), new)
