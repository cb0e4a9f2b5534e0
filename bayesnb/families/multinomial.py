"""A block of count columns, such as how often each word occurs.

    θ ~ Dirichlet(α),   each of a row's m words ~ Categorical(θ)

With a = n + α for each word and A = Σa, the predictive is the Dirichlet-multinomial

    p(x | class, D) = Γ(A) / Γ(A + m) · ∏ Γ(a + x) / Γ(a).

A word's second occurrence is likelier than its first, which no plug-in can say. The multinomial
coefficient is the same for every class, and is left out, as in scikit-learn.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy import sparse

from bayesnb import _speed
from bayesnb._data import Recount, Table, Target
from bayesnb._util import limits
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, match_keys
from bayesnb._util.arrays import (
    Array,
    by_rows,
    divide,
    draw_levels,
    log_rising,
    row_sums,
    subtract_counts,
    with_values,
)
from bayesnb._util.errors import nearest, show
from bayesnb._util.tags import saved
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.families.block import Context, Draws
from bayesnb.families.column import Kind
from bayesnb.families.factor import Factor, ratios
from bayesnb.families.family import Family, Sufficient
from bayesnb.families.parameter import Parameter
from bayesnb.families.shared.alpha import by_level, listed_levels
from bayesnb.families.shared.dirichlet_block import DirichletBlock, describe_prior, log_share

NEGATIVE = "Negative values in data cannot be counts. Use Gaussian for measurements."


@saved("TermCounts", "counts")
@dataclass(frozen=True, eq=False)
class TermCounts(Sufficient):
    counts: Array


@saved("Multinomial")
@dataclass(frozen=True, eq=False, repr=False)
class Multinomial(Family[TermCounts]):
    """Count columns that share one Dirichlet. They may be sparse, and fractional.

    `alpha` overrides the model's. It may be keyed by column, or list one per column. A column that
    no training row uses is no evidence, unless `alpha` lists it.
    """

    alpha: Alpha | None = None
    # For MultinomialNB and for format 1 files, where unused columns count too.
    every_column: bool = field(default=False, compare=False, repr=False, kw_only=True)
    separable: ClassVar[bool] = False
    kind: ClassVar[Kind] = "words"

    def collect(self, table: Table, positions: Array, target: Target) -> TermCounts:
        limits.check_parameters(len(target.classes), len(positions))
        counts = _speed.count_terms(table, positions, target)
        if counts is None:
            counts = target.totals(read_counts(table, positions))
        return TermCounts(counts)

    def blocks(self, statistics: TermCounts, context: Context) -> list["MultinomialBlock"]:
        columns = context.columns
        listed = np.full(len(columns), self.every_column or is_sequence(self.alpha))
        if is_keyed(self.alpha):
            named = match_keys(dict.fromkeys(listed_levels(self.alpha)), columns.tolist())
            for name in named.keys() - set(columns):
                raise ValueError(f"alpha names {show(name)}. {nearest(name, columns)}")
            listed = columns.isin(named) | self.every_column
        used = np.flatnonzero(listed | statistics.counts.any(axis=0))
        counts = statistics.counts if len(used) == len(columns) else statistics.counts[:, used]
        return [MultinomialBlock(self, context, counts, used, listed[used])] if len(used) else []


def read_counts(table: Table, positions: Array) -> sparse.csr_array:
    x = table.sparse_numbers(positions)
    if x.nnz and not x.data.min() > 0:
        table.refuse(x.data < 0, x, positions, NEGATIVE)
        x = with_values(x, np.nan_to_num(x.data))
    return x


class MultinomialBlock(DirichletBlock):
    """x is sparse (n, L), with sorted columns and no stored zero."""

    unknowns = (Parameter("term_prob", "term", "share", "likelihood ratio", probability=True),)
    predictive_is_mean = False

    def __init__(
        self, family: Family, context: Context, counts: Array, used: Array, listed: Array
    ) -> None:
        """The vocabulary is the columns `used`. Those `listed` are in it whatever the rows hold."""
        self.used, self.listed = used, listed
        super().__init__(family, context, Dirichlet(0.0, counts, np.array([len(used)])))

    def labels(self) -> tuple[Array, Array]:
        return self.context.columns[self.used].to_numpy(dtype=object), np.full(len(self.used), None)

    def alpha_by_level(self, alpha: Alpha) -> Array:
        return by_level(alpha, self.context.columns[self.used].tolist(), self.context)

    def describe(self, j: int) -> str:
        return f"{describe_prior(self)} over {len(self.used):,} terms"

    def encode(self, table: Table) -> sparse.csr_array:
        x = read_counts(table, self.positions)
        if len(self.used) == x.shape[1]:
            return x
        table.unseen.append((self.positions[x.indices[~np.isin(x.indices, self.used)]], 1))
        return x[:, self.used]

    def decode(self, x: sparse.csr_array) -> sparse.csr_array:
        shape = x.shape[0], len(self.positions)
        return sparse.csr_array((x.data, self.used[x.indices], x.indptr), shape=shape)

    def sum_over_levels(self, x: sparse.csr_array, values: Array) -> Array:
        return x @ values

    def _word_terms(self, x: sparse.csr_array, estimate: str, change: Array | None = None) -> Array:
        """(stored cells, K): each word's part in its row's log likelihood, when training counts
        the row `change` (n, K) more times."""
        (row, word), (tops, bottoms) = x.tocoo().coords, self.fraction(estimate)
        count, top, bottom, size = x.data[:, None], tops[word], bottoms[0], len(self.used)
        if change is not None:  # a word that no other row holds leaves the vocabulary with the row
            top, held = self.recounted(word, change[row] * count, estimate)
            stays = held | self.listed[word, None]
            bottom = subtract_counts(bottom, row_sums(x, tops[word] - top * stays))[row]
            count, size = count * stays, np.maximum(size - row_sums(x, ~stays), 1)[row]
        plug_in = np.where(count > 0, log_share(top, bottom, size, self.floor), 0) * count
        if estimate != "predictive":
            return plug_in
        # The words share the length's term in proportion, so that they add up to the whole.
        length, positive = row_sums(x, count)[row], np.where(bottom > 0, bottom, 1)
        terms = log_rising(np.maximum(top, self.floor or 0), count)
        terms -= divide(count, length, 0) * log_rising(positive, length)
        return np.where(bottom > 0, terms, plug_in)

    def log_likelihood(
        self, x: sparse.csr_array, estimate: str, recount: Recount | None = None
    ) -> Array:
        if recount is None and estimate != "predictive":
            return super().log_likelihood(x, estimate)

        def some_rows(x: sparse.csr_array, own: Recount | None) -> Array:
            if own is None and self.proper:
                return self.posterior.log_predictive(x)
            change = None if own is None else own.by_class(len(self.classes))
            return row_sums(x, self._word_terms(x, estimate, change))

        return by_rows(some_rows, len(self.classes) * (1 + x.nnz // max(x.shape[0], 1)), x, recount)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        x, (columns, words), factors = self.encode(table := table.quiet()), self.labels(), []
        for term, times, logs in zip(x.indices, x.data, self._word_terms(x, estimate), strict=True):
            simple = estimate != "predictive" and x.nnz <= 30 and times.is_integer() and times <= 30
            exact = ratios(self.posterior, term, estimate, int(times)) if simple else None
            value = f"×{times:g}" if words[term] is None else f"{words[term]} ×{times:g}"
            factors.append(Factor(columns[term], value.removesuffix(" ×1"), logs, exact, word=True))
        unseen, nothing = table.columns[table.count_unseen() > 0], np.zeros(len(self.classes))
        return factors + [Factor(column, None, nothing, None, "unseen", True) for column in unseen]

    def simulate(
        self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array
    ) -> sparse.csr_array:
        """The model says nothing of length, so it is Poisson about the class's mean."""
        words, rows = self.data[0].sum(axis=1), self.context.class_count
        lengths = rng.poisson(divide(words, rows, words.sum() / rows.sum())[y])
        row = np.repeat(np.arange(len(y)), lengths)
        word = draw_levels(rng, np.exp(draws["term_prob"]), draw[row], y[row])
        return sparse.csr_array((np.ones_like(row), (row, word)), shape=(len(y), len(self.used)))
