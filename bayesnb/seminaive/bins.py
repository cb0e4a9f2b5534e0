"""Each numeric column again, as a categorical over its quantiles. That copes with skew."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesnb._data import Recount, Table, Target
from bayesnb._util.arrays import Array
from bayesnb._util.tags import saved
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.term import Design, Label, Tally, Terms, count_places, smoothing

MOST_BINS = 12
ALPHAS = np.logspace(-1, 2, 13)  # the evidence's choices


def cuts(values: Array, weights: Array, bins: int) -> Array:
    """Cuts at the quantiles, half way between values. A value that fills a bin gets its own."""
    present = ~np.isnan(values)
    distinct, which = np.unique(values[present], return_inverse=True)
    share = np.bincount(which, weights[present]) / weights[present].sum()
    after = np.searchsorted(np.cumsum(share), np.arange(1, bins) / bins - 1e-9)
    heavy = np.flatnonzero(share >= 1 / bins - 1e-9)
    after = np.unique(np.r_[after, heavy, heavy - 1])
    after = after[(after >= 0) & (after < len(distinct) - 1)]
    return (distinct[after] + distinct[after + 1]) / 2


def binned(values: Array, cuts: Array) -> Array:
    """Each value's bin, or −1 for a blank."""
    return np.where(np.isnan(values), -1, np.searchsorted(cuts, values))


@saved("Bins", "cuts alpha")
@dataclass(frozen=True, eq=False, repr=False)
class Bins(Design[Tally]):
    cuts: tuple[Array, ...]  # for each column
    alpha: float | None = None  # their λ, if it is not the model's

    @classmethod
    def choose(cls, x: Array, weights: Array, rows_per_class: float) -> Self:
        bins = int(np.clip(np.sqrt(rows_per_class) + 1e-9, 2, MOST_BINS))
        return cls(tuple(cuts(column, weights, bins) for column in x.T))

    def with_own_alpha(self, table: Table, positions: Array, target: Target) -> Self:
        """With the λ that makes these rows' bins most probable. The columns' may not suit them."""
        counts = self.collect(table, positions, target).counts
        prior = Dirichlet(1.0, np.zeros_like(counts), self.sizes)
        evidence = [replace(prior, alpha=alpha).log_evidence(counts).sum() for alpha in ALPHAS]
        return replace(self, alpha=float(ALPHAS[np.argmax(evidence)]))

    @property
    def sizes(self) -> Array:
        return np.array([len(each) + 1 for each in self.cuts])

    def places(self, table: Table, positions: Array) -> Array:
        """(n, d): each cell's bin among all the columns' bins, or −1."""
        codes = np.column_stack(list(map(binned, table.numbers(positions).T, self.cuts)))
        return np.where(codes < 0, -1, codes + np.cumsum(self.sizes) - self.sizes)

    def collect(self, table: Table, positions: Array, target: Target) -> Tally:
        return Tally(count_places(self.places(table, positions), self.sizes.sum(), target))

    def terms(self, statistics: Tally, positions: Array, naive: NaiveModel) -> list[Terms]:
        return [BinTerms(self, statistics.counts, positions, naive)]


class BinTerms(Terms):
    """(n + α) / (N + Sα), as for any categorical column."""

    def __init__(self, bins: Bins, counts: Array, positions: Array, naive: NaiveModel) -> None:
        self.bins, self.positions, sizes = bins, positions, bins.sizes
        self.labels = [Label("bins", "bins", name) for name in naive.statistics.columns[positions]]
        self.tops = counts.T + (bins.alpha or smoothing(naive))
        self.bottoms = np.repeat(
            np.add.reduceat(self.tops, np.cumsum(sizes) - sizes), sizes, axis=0
        )

    def encode(self, table: Table) -> Array:
        return self.bins.places(table, self.positions)

    def log_terms(self, x: Array, recount: Recount | None = None) -> Array:
        if recount is None:
            logs = np.log(self.tops / self.bottoms)[x]
        else:
            times = recount.by_class(self.tops.shape[1])[:, None] * (x >= 0)[..., None]
            logs = np.log((self.tops[x] + times) / (self.bottoms[x] + times))
        return (logs * (x >= 0)[..., None]).mT
