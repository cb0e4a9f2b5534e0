"""How far the naive assumption fails: overconfidence, and columns that depend on each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import xlogy

from bayesnb._util.arrays import Array
from bayesnb._util.errors import printable
from bayesnb.data import Table, Target
from bayesnb.evaluation.calibration import CONFIDENT, FALSE_ALARM, Errors, by_confidence
from bayesnb.evaluation.held_out import HeldOut, score_rows
from bayesnb.inference.fit import Fit
from bayesnb.results.wording import counted

MOST_COLUMNS, MOST_ROWS, MOST_CLASSES = 60, 5000, 30
BINS, SHUFFLES = 6, 10
STRONG = 0.4


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Print it for the plain words. `pairs` and `calibration` are the tables behind them."""

    method: str
    naive: bool  # otherwise the model allows for dependence, so a pair is no fault
    expected_errors: float
    errors: float
    confident_rows: int
    overconfident: bool
    calibration: pd.DataFrame
    pairs: pd.DataFrame
    columns_examined: int
    columns: int

    @property
    def flagged(self) -> bool:
        return self.overconfident or (self.naive and bool(self.pairs["flagged"].any()))

    def sentences(self) -> list[str]:
        verdict = "are overconfident" if self.overconfident else "show no clear overconfidence"
        how = "leave-one-out " if self.naive else "cross-validated "
        said = [
            f"The {how * (self.method == 'loo')}probabilities {verdict}: of the "
            f"{counted(self.confident_rows, 'row')} on which the model is at least {CONFIDENT:.0%} "
            f"sure, it expects to get {self.expected_errors:,.1f} wrong, and gets "
            f"{self.errors:,.0f} wrong."
        ]
        strong = self.pairs[self.pairs["flagged"]]
        if len(strong):
            named = "; ".join(
                f"{printable(a)} and {printable(b)} ({strength:.2f})"
                for a, b, strength in strong[["first", "second", "strength"]].head(3).to_numpy()
            )
            said.append(
                f"{counted(len(strong), 'pair')} of columns depend{'s' * (len(strong) == 1)} on "
                f"each other within a class, on a scale from 0 to 1"
                f"{'. The strongest are' if len(strong) > 3 else ':'} {named}. "
                + (
                    "Naive Bayes counts their shared evidence twice, which the intervals do not "
                    "allow for."
                    if self.naive
                    else "That is no fault here: this model weighs shared evidence."
                )
            )
        elif len(self.pairs):
            said.append("No pair of columns shows a strong dependence within a class.")
        if self.naive and self.flagged:
            said.append(
                "The remedy is SemiNaiveNB, which learns how much each column should count."
            )
        if 1 < self.columns_examined < self.columns:
            said.append(
                f"Pairs were sought among {self.columns_examined} of the {self.columns:,} columns: "
                "the most informative, apart from text and those that are modelled together."
            )
        return said

    def __repr__(self) -> str:
        return "\n".join(self.sentences())


def diagnose(fit: Fit, held_out: HeldOut, naive: bool = True) -> Diagnosis:
    table, target = held_out.table, held_out.target
    rows = score_rows(held_out, held_out.log_proba("predictive"))
    errors, positions = Errors.of(rows), _informative_columns(fit, table)
    return Diagnosis(
        method=held_out.method,
        naive=naive,
        expected_errors=errors.expected,
        errors=errors.made,
        confident_rows=round(errors.rows),
        overconfident=errors.overconfident,
        calibration=by_confidence(rows),
        pairs=_pairs(table, target, positions),
        columns_examined=len(positions),
        columns=sum(len(block.positions) for block in fit.blocks),
    )


def _informative_columns(fit: Fit, table: Table) -> Array:
    """Counts that share a total depend on each other under the model itself, so are left out."""
    nats = np.full(len(table.columns), -np.inf)
    for block in (part.block for part in fit.column_parts if part.block.family.separable):
        column = block.context.columns.get_indexer(
            pd.Index(block.parameters[0].features, tupleize_cols=False)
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


def _pairs(table: Table, target: Target, positions: Array) -> pd.DataFrame:
    """Conditional mutual information, less what shuffling within each class gives by chance."""
    rng, d = np.random.default_rng(0), len(positions)
    # Whole weights are repeats of their rows. Other weights are passed over.
    whole = not np.any(target.weights % 1) and target.weights.sum() < 1e15
    ends = np.cumsum(target.weights if whole else np.ones(len(table))).astype(int)
    repeats = rng.choice(ends[-1], min(ends[-1], MOST_ROWS), replace=False)
    rows = np.searchsorted(ends, np.sort(repeats), side="right")
    table, y = table.rows(rows), target.codes[rows]
    binned = np.array([_binned(table, position, y) for position in positions]).reshape(d, len(y)).T
    observed, chance, n = np.zeros((3, d, d))
    for k in pd.Series(y).value_counts().index[:MOST_CLASSES]:
        g, counted = _g_statistics(binned[y == k])
        observed += g
        n += counted
        for _ in range(SHUFFLES):
            chance += _g_statistics(rng.permuted(binned[y == k], axis=0))[0] / SHUFFLES
    first, second = pair = np.triu_indices(d, 1)
    information = np.maximum(observed - chance, 0)[pair] / np.maximum(2 * n[pair], 1)
    # For two Gaussians this would be the size of their correlation.
    strength = np.sqrt(-np.expm1(-2 * information))
    p_value = stats.chi2.sf(observed[pair], np.maximum(chance[pair], 1))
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
