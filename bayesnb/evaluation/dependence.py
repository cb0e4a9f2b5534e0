"""Which pairs of columns depend on each other within a class, against the naive assumption.

Each column is cut into a few bins, and each pair gets a G-test of independence in each class. G is
twice the number of rows times the pair's mutual information. What G would be by chance is found by
shuffling the columns within each class.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import xlogy

from bayesnb._data import Table
from bayesnb._data.grouping import Grouping
from bayesnb._util.arrays import Array, first_of_each
from bayesnb._util.tails import chi2_upper_tail
from bayesnb.model.naive import NaiveModel

# These three bound the time, which grows with the rows, the classes and the square of the columns.
MAX_PAIRED_COLUMNS = 60
MAX_PAIRED_ROWS = 5000
MAX_CLASSES = 30
BINS = 6  # more would leave most cells of a small class's table empty
SHUFFLES = 10  # only their mean is used, so a few are enough
STRONG = 0.4  # a weaker correlation shares under a sixth of the variance, and does little harm
ALPHA = 1e-3  # the chance of flagging any pair, if all are independent


def informative_columns(fit: NaiveModel, table: Table) -> Array:
    """The positions of the columns to test: those that tell the most of the class.

    Counts that share a total depend on each other under the model itself, so they are left out.
    """
    nats = np.full(len(table.columns), -np.inf)
    for block in fit.column_blocks:
        if not block.family.separable:
            continue
        features = pd.Index(block.main_parameter.features, tupleize_cols=False)
        column_of_value = block.context.columns.get_indexer(features)
        nats[block.positions] = np.bincount(column_of_value, weights=block.information())
    best = np.argsort(-nats, kind="stable")[:MAX_PAIRED_COLUMNS]
    return np.sort(best[nats[best] > -np.inf])


def dependent_pairs(table: Table, grouping: Grouping, positions: Array) -> pd.DataFrame:
    """A row for each pair of these columns, with the strongest dependence first."""
    totals = _sum_over_classes(table, grouping, positions)
    first, second = np.triu_indices(len(positions), 1)
    observed = totals.observed[first, second]
    shuffled = totals.shuffled[first, second]
    by_chance = np.maximum(shuffled, totals.rotated[first, second])
    n_rows = totals.n_rows[first, second]

    # The mutual information given the class, less what chance gives.
    information = np.maximum(observed - by_chance, 0) / np.maximum(2 * n_rows, 1)
    # For two Gaussians this would be the size of their correlation.
    strength = np.sqrt(-np.expm1(-2 * information))
    # A χ² variable's mean is its degrees of freedom. Related rows inflate G, so it is scaled back.
    degrees_of_freedom = np.maximum(shuffled, 1)
    chi_squared = observed * degrees_of_freedom / np.maximum(by_chance, 1)
    p_value = chi2_upper_tail(chi_squared, degrees_of_freedom)
    is_significant = p_value * len(first) < ALPHA  # with Bonferroni's correction

    pairs = pd.DataFrame(
        {
            "first": table.columns[positions[first]],
            "second": table.columns[positions[second]],
            "strength": strength,
            "p_value": p_value,
            "flagged": (strength >= STRONG) & is_significant,
        }
    )
    return pairs.sort_values("strength", ascending=False, ignore_index=True)


class PairTotals(NamedTuple):
    """(d, d) sums over the classes, for every pair of columns."""

    observed: Array  # G
    shuffled: Array  # its mean when each column is shuffled
    rotated: Array  # its mean when each column is rotated, or 0 if the rows are unrelated
    n_rows: Array  # that have both cells


def _sum_over_classes(table: Table, grouping: Grouping, positions: Array) -> PairTotals:
    rng = np.random.default_rng(0)
    rows = _one_row_for_each_observation(grouping, rng)
    table = table.rows(rows)
    y = grouping.labels[rows]
    group_of_row = grouping.numbers[rows]
    d = len(positions)
    binned = np.empty((len(y), d), dtype=int, order="F")
    for j, position in enumerate(positions):
        binned[:, j] = _binned(table, position, y)

    observed = np.zeros((d, d))
    shuffled = np.zeros((d, d))
    rotated = np.zeros((d, d))
    n_rows = np.zeros((d, d))
    largest_classes = pd.Series(y).value_counts().index[:MAX_CLASSES]
    for k in largest_classes:
        of_class = binned[y == k]
        group_starts = first_of_each(group_of_row[y == k])
        g, n_in_class = _g_statistics(of_class)
        observed += g
        n_rows += n_in_class
        for _ in range(SHUFFLES):
            g, _ = _g_statistics(rng.permuted(of_class, axis=0))
            shuffled += g / SHUFFLES
            if grouping.kind != "rows":
                g, _ = _g_statistics(_rotate_columns(of_class, rng.choice(group_starts, d)))
                rotated += g / SHUFFLES
    return PairTotals(observed, shuffled, rotated, n_rows)


def _binned(table: Table, position: int, y: Array) -> Array:
    """(n,): the column in a few bins, with −1 for a missing value."""
    codes, levels = table.levels(position)
    if len(levels) <= BINS:
        return codes
    if isinstance(levels[0], str):  # the levels take turns in the bins, as they are first met
        in_order_met, _ = pd.factorize(codes)
        return np.where(codes < 0, -1, in_order_met % BINS)
    ranks_in_class = pd.Series(codes).where(codes >= 0).groupby(y).rank(pct=True)
    quartiles = np.ceil(4 * ranks_in_class - 1)
    return quartiles.fillna(-1).to_numpy(dtype=int)


def _g_statistics(binned: Array) -> tuple[Array, Array]:
    """For every pair of (n, d) binned columns: G, and the rows that have both. Each is (d, d).

    G = 2 (Σ nᵤᵥ log nᵤᵥ − Σ nᵤ log nᵤ − Σ nᵥ log nᵥ + n log n), over the two columns' bins u and v.
    """
    n, d = binned.shape
    one_hot = (binned[..., None] == np.arange(BINS)).reshape(n, d * BINS).astype(np.float32)
    joint_counts = (one_hot.T @ one_hot).reshape(d, BINS, d, BINS).astype(np.float64)
    marginal_counts = joint_counts.sum(axis=3)
    n_rows = marginal_counts.sum(axis=1)
    joint = xlogy(joint_counts, joint_counts).sum(axis=(1, 3))
    marginal = xlogy(marginal_counts, marginal_counts).sum(axis=1)
    g = 2 * (joint - marginal - marginal.T + xlogy(n_rows, n_rows))
    return g, n_rows


def _one_row_for_each_observation(grouping: Grouping, rng: np.random.Generator) -> Array:
    """A sample of the rows, group by group, with duplicates once and counts expanded."""
    order = np.argsort(grouping.numbers, kind="stable")
    observations_so_far = np.cumsum(grouping.observations[order])
    total = int(min(np.rint(observations_so_far[-1]), 1e15))
    chosen = np.sort(rng.choice(total, min(total, MAX_PAIRED_ROWS), replace=False))
    places = np.searchsorted(observations_so_far, chosen + 1 / 2)
    return order[np.minimum(places, len(order) - 1)]


def _rotate_columns(binned: Array, shifts: Array) -> Array:
    """Unlike a shuffle, this keeps a group's rows together, and so as alike as they really are."""
    rows = (np.arange(len(binned))[:, None] + shifts) % len(binned)
    return np.take_along_axis(binned, rows, axis=0)
