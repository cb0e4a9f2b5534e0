"""Each numeric or ordered column again, as a categorical over its quantiles."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesnb._data import Table, Target
from bayesnb._util.arrays import Array, starts_of
from bayesnb._util.tags import saved
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.terms.codes import (
    MISSING,
    Coding,
    Counts,
    count_places,
    encode_columns,
    n_codes,
)
from bayesnb.seminaive.terms.kind import CountedTerms, Term, TermKind, TermSet, smoothing
from bayesnb.seminaive.terms.sample import TrainingSample, positions_of

MAX_BINS = 12  # finer bins only add noise, since the column's own term has its trend
ALPHAS = np.logspace(-1, 2, 13)  # what the marginal likelihood chooses from


@saved("Bins", "cuts alpha")  # the names that a file gives the class and its fields
@dataclass(frozen=True, eq=False, repr=False)
class Bins(TermKind[Counts]):
    """The counts of all the columns' bins lie side by side. A bin's index there is its place."""

    codings: tuple[Coding, ...]  # for each column
    alpha: float | None = None  # their λ, if it is not the model's

    @classmethod
    def choose(cls, sample: TrainingSample) -> tuple[Self, Array] | None:
        columns = [column for column in sample.columns if sample.can_be_cut(column)]
        if not columns:
            return None
        n_bins = int(np.clip(np.sqrt(sample.rows_per_class) + 1e-9, 2, MAX_BINS))
        # Ordered levels are finely counted by their own term already, so their bins are wide.
        sizes = [n_bins if column.kind == "number" else max(n_bins // 2, 2) for column in columns]
        bins = cls(tuple(sample.codings(columns, sizes)))
        positions = positions_of(columns)
        if sample.naive.settings.alpha == "evidence":  # the λ that suits the columns may not suit
            counts = bins.collect(sample.table, positions, sample.target).counts
            bins = replace(bins, alpha=bins.best_alpha(counts))
        return bins, positions

    def best_alpha(self, counts: Array) -> float:
        """The λ that makes these counts most probable."""
        priors = (Dirichlet(alpha, np.zeros_like(counts), self.sizes) for alpha in ALPHAS)
        log_marginal = [prior.log_evidence(counts).sum() for prior in priors]
        return float(ALPHAS[np.argmax(log_marginal)])

    @property
    def sizes(self) -> Array:
        return np.array([n_codes(coding) for coding in self.codings])

    def places(self, table: Table, positions: Array) -> Array:
        """(n, d): the place of each cell's bin, or `MISSING`."""
        codes = encode_columns(table, positions, self.codings)
        return np.where(codes == MISSING, MISSING, codes + starts_of(self.sizes))

    def collect(self, table: Table, positions: Array, target: Target) -> Counts:
        return Counts(count_places(self.places(table, positions), self.sizes.sum(), target))

    def terms(self, statistics: Counts, positions: Array, naive: NaiveModel) -> list[TermSet]:
        return [BinTerms(self, statistics.counts, positions, naive)]


class BinTerms(CountedTerms):
    def __init__(self, bins: Bins, counts: Array, positions: Array, naive: NaiveModel) -> None:
        super().__init__(counts, bins.sizes, bins.alpha or smoothing(naive))
        self.bins = bins
        self.positions = positions
        self.terms = [Term("bins", "bins", name) for name in naive.statistics.columns[positions]]

    def encode(self, table: Table) -> Array:
        return self.bins.places(table, self.positions)

    def histograms(self) -> dict[int, Array]:
        """By position: each column's (K, bins) predictive probabilities."""
        probabilities = (self.numerators / self.denominators).T
        by_column = np.split(probabilities, starts_of(self.bins.sizes)[1:], axis=1)
        return dict(zip(self.positions.tolist(), by_column, strict=True))
