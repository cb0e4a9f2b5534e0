"""Which pairs of columns depend on each other within a class, against the naive assumption."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import xlogy

from bayesnb._data import Table
from bayesnb._data.units import Units, first_of_each
from bayesnb._util.arrays import Array
from bayesnb.model.naive import NaiveModel

MOST_COLUMNS = 60
MOST_ROWS = 5000
MOST_CLASSES = 30
BINS = 6
SHUFFLES = 10
STRONG = 0.4
FALSE_ALARM = 1e-3


def informative_columns(fit: NaiveModel, table: Table) -> Array:
    """Counts that share a total depend on each other under the model itself, so are left out."""
    nats = np.full(len(table.columns), -np.inf)
    for block in (block for block in fit.column_blocks if block.family.separable):
        column = block.context.columns.get_indexer(
            pd.Index(block.main_parameter.features, tupleize_cols=False)
        )
        nats[block.positions] = np.bincount(column, block.information())
    best = np.argsort(-nats, kind="stable")[:MOST_COLUMNS]
    return np.sort(best[nats[best] > -np.inf])


def _binned(table: Table, position: int, y: Array) -> Array:
    """The column in a few bins, with −1 for a blank: quartiles within each class, or levels."""
    codes, levels = table.levels(position)
    if len(levels) > BINS and not isinstance(levels[0], str):
        ranks = pd.Series(codes).where(codes >= 0).groupby(y).rank(pct=True)
        return np.ceil(4 * ranks - 1).fillna(-1).to_numpy(dtype=int)
    in_order_met = pd.factorize(codes)[0] if len(levels) > BINS else codes
    return np.where(codes < 0, -1, in_order_met % BINS)


def _g_statistics(binned: Array) -> tuple[Array, Array]:
    """For every pair of columns, twice the rows times their mutual information; and the rows."""
    n, d = binned.shape
    one_hot = (binned[..., None] == np.arange(BINS)).reshape(n, d * BINS).astype(np.float32)
    joint = (one_hot.T @ one_hot).reshape(d, BINS, d, BINS).astype(np.float64)
    margin = joint.sum(axis=3)
    rows, marginal = margin.sum(axis=1), xlogy(margin, margin).sum(axis=1)
    return 2 * (
        xlogy(joint, joint).sum(axis=(1, 3)) - marginal - marginal.T + xlogy(rows, rows)
    ), rows


def dependent_pairs(table: Table, units: Units, positions: Array) -> pd.DataFrame:
    """Conditional mutual information, less what shuffling within each class gives by chance."""
    rng = np.random.default_rng(0)
    rows = _one_row_for_each_observation(units, rng)
    table = table.rows(rows)
    y = units.labels[rows]
    d = len(positions)
    binned = np.array([_binned(table, position, y) for position in positions]).reshape(d, len(y)).T
    observed, shuffled, rotated, n = np.zeros((4, d, d))
    for k in pd.Series(y).value_counts().index[:MOST_CLASSES]:
        of_class = binned[y == k]
        unit_starts = first_of_each(units.numbers[rows][y == k])
        g, counted = _g_statistics(of_class)
        observed += g
        n += counted
        for _ in range(SHUFFLES):
            shuffled += _g_statistics(rng.permuted(of_class, axis=0))[0] / SHUFFLES
            if units.kind != "rows":
                rotated += (
                    _g_statistics(_rotate_columns(of_class, rng.choice(unit_starts, d)))[0]
                    / SHUFFLES
                )
    first, second = pair = np.triu_indices(d, 1)
    chance = np.maximum(shuffled, rotated)[pair]
    information = np.maximum(observed[pair] - chance, 0) / np.maximum(2 * n[pair], 1)
    # For two Gaussians this would be the size of their correlation.
    strength = np.sqrt(-np.expm1(-2 * information))
    freedom = np.maximum(shuffled[pair], 1)
    p_value = stats.chi2.sf(observed[pair] * freedom / np.maximum(chance, 1), freedom)
    pairs = pd.DataFrame(
        {
            "first": table.columns[positions[first]],
            "second": table.columns[positions[second]],
            "strength": strength,
            "p_value": p_value,
            "flagged": (strength >= STRONG) & (p_value * len(first) < FALSE_ALARM),
        }
    )
    return pairs.sort_values("strength", ascending=False, ignore_index=True)


def _one_row_for_each_observation(units: Units, rng: np.random.Generator) -> Array:
    """A sample of the rows, unit by unit, in which copies appear once and counts are spelt out."""
    order = np.lexsort((units.sets, units.numbers))
    ends = np.cumsum(units.observations[order])
    total = int(min(np.rint(ends[-1]), 1e15))
    chosen = np.sort(rng.choice(total, min(total, MOST_ROWS), replace=False))
    return order[np.minimum(np.searchsorted(ends, chosen + 1 / 2), len(order) - 1)]


def _rotate_columns(binned: Array, shifts: Array) -> Array:
    """Unlike a shuffle, this keeps a unit's rows together, and so as alike as they really are."""
    rows = (np.arange(len(binned))[:, None] + shifts) % len(binned)
    return np.take_along_axis(binned, rows, axis=0)
