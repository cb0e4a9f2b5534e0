"""A block of count columns, such as how often each word occurs.

    θ ~ Dirichlet(α),   each of a row's m words ~ Categorical(θ)

Say that a word was seen n times in a class, and that the new row holds it x times. With a = n + α
for each word and A = Σa, the predictive is the Dirichlet-multinomial

    p(x | class, data) = Γ(A) / Γ(A + m) · ∏ Γ(a + x) / Γ(a).

A word's second occurrence is likelier than its first, which no plug-in can say. The multinomial
coefficient is the same for every class, and is left out, as in scikit-learn.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb import _speed
from bayesnb._data import Recount, Table, Target, cells
from bayesnb._speed.draws import cumulants
from bayesnb._speed.tuned import counts as tuned
from bayesnb._util import limits
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, match_keys
from bayesnb._util.arrays import (
    Array,
    by_rows,
    divide,
    draw_levels,
    log,
    log_rising,
    row_sums,
    subtract_counts,
    with_values,
)
from bayesnb._util.errors import nearest, show
from bayesnb._util.tags import saved
from bayesnb.distributions.conditioners import Conditioner, multinomial
from bayesnb.distributions.dirichlet import Dirichlet, numerator
from bayesnb.families.block import Context, Draws
from bayesnb.families.column import Kind
from bayesnb.families.factor import Factor, ratios
from bayesnb.families.family import Family, Sufficient
from bayesnb.families.parameter import Parameter
from bayesnb.families.predictive import WordPredictive
from bayesnb.families.shared.alpha import by_level, listed_levels
from bayesnb.families.shared.dirichlet_block import DirichletBlock, describe_prior, log_fraction

NEGATIVE = "Negative values in data cannot be counts. Use Gaussian for measurements."
MAX_EXACT = 30  # `explain` gives no fractions for a row with more words, or a word more repeated
MIN_DENSITY = 0.1  # counts in the average cell. With fewer, a dense table is best made sparse.


@saved("TermCounts", "counts")
@dataclass(frozen=True, eq=False)
class TermCounts(Sufficient):
    counts: Array  # (K, d): each class's total in each column


@saved("Multinomial")
@dataclass(frozen=True, eq=False, repr=False)
class Multinomial(Family[TermCounts]):
    """Count columns that share one Dirichlet. They may be sparse, and fractional.

    Each column is a word, or any other thing that is counted. The predictive is the
    Dirichlet-multinomial, and `estimate="mean"` gives the usual Laplace smoothing. A missing value
    counts as 0, and a negative count is refused.

    Parameters
    ----------
    alpha : float, "evidence", Prior, sequence or mapping, optional
        Each column's pseudo-count, in place of the model's `alpha`. It may list one for each
        column, be keyed by column, or be keyed by class and then by column. A column that no
        training row uses is ignored, unless `alpha` lists it.

    Examples
    --------
    >>> from bayesnb import BayesianNB, Multinomial
    >>> counts = [[3, 0, 1], [2, 1, 0], [0, 4, 1]]
    >>> model = BayesianNB(Multinomial()).fit(counts, ["sport", "sport", "food"])
    >>> model.predict([[0, 2, 0], [2, 0, 1]]).tolist()
    ['food', 'sport']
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
        listed = self._listed_columns(context.columns)
        used = np.flatnonzero(listed | statistics.counts.any(axis=0))
        if not len(used):
            return []
        counts = statistics.counts if len(used) == len(listed) else statistics.counts[:, used]
        return [MultinomialBlock(self, context, counts, used, listed[used])]

    def _listed_columns(self, columns: pd.Index) -> Array:
        """(d,): which columns are in the vocabulary even if no row uses them."""
        if not is_keyed(self.alpha):
            return np.full(len(columns), self.every_column or is_sequence(self.alpha))
        named = match_keys(dict.fromkeys(listed_levels(self.alpha)), columns.tolist())
        unknown = named.keys() - set(columns)
        if unknown:
            name = unknown.pop()
            raise ValueError(f"alpha names {show(name)}. {nearest(name, columns)}")
        return columns.isin(named) | self.every_column


def read_counts(table: Table, positions: Array) -> sparse.csr_array:
    """The positive cells. A missing value counts as 0."""
    x = table.sparse_numbers(positions)
    if x.nnz == 0 or x.data.min() > 0:  # the least is NaN if there is a missing value
        return x
    table.refuse(x.data < 0, x, positions, NEGATIVE)
    return with_values(x, np.nan_to_num(x.data))


class MultinomialBlock(DirichletBlock):
    """x is sparse (n, L): each row's count of each word, with sorted columns and no stored zero."""

    unknowns = (Parameter("term_prob", "term", "proportion", "likelihood ratio", probability=True),)
    predictive_is_mean = False

    def __init__(
        self, family: Family, context: Context, counts: Array, used: Array, listed: Array
    ) -> None:
        """The vocabulary is the columns `used`. Those `listed` are in it whatever the rows hold."""
        self.used = used
        self.listed = listed
        counted = Dirichlet(0.0, counts, sizes=np.array([len(used)]))
        super().__init__(family, context, counted)

    # Predicting

    def encode(self, table: Table) -> sparse.csr_array:
        x = read_counts(table, self.positions)
        if len(self.used) == x.shape[1]:
            return x
        unseen_columns = x.indices[~np.isin(x.indices, self.used)]
        table.unseen.append((self.positions[unseen_columns], 1))
        return x[:, self.used]

    def sum_over_levels(self, x: sparse.csr_array, values: Array) -> Array:
        return x @ values

    def log_likelihood(
        self, x: sparse.csr_array, estimate: str, recount: Recount | None = None
    ) -> Array:
        if recount is None and estimate != "predictive":
            return super().log_likelihood(x, estimate)  # Σ x · log θ

        def some_rows(x: sparse.csr_array, recount: Recount | None) -> Array:
            if recount is None and self.proper:
                return self.posterior.log_predictive(x)  # the Dirichlet-multinomial
            return row_sums(x, self._word_terms(x, estimate, recount))

        words_per_row = 1 + x.nnz // max(x.shape[0], 1)
        return by_rows(some_rows, len(self.classes) * words_per_row, x, recount)

    def _word_terms(
        self, x: sparse.csr_array, estimate: str, recount: Recount | None = None
    ) -> Array:
        """(stored cells, K): each word's part in its row's log likelihood."""
        rows, words = x.tocoo().coords
        tops, bottoms = self.fraction(estimate)
        count = x.data[:, None]
        top = tops.take(words, axis=0)  # a
        # These two are (n, K), since a row's words all share them.
        bottom = np.broadcast_to(bottoms[0], (x.shape[0], len(self.classes)))  # A
        n_words = np.broadcast_to(len(self.used), bottom.shape)
        if recount is not None:
            classes = recount.k[rows]  # only these classes' counts change
            change = recount.times[rows] * count
            new_top, stays = self._recounted_words(words, classes, change, estimate)
            # A word that no other row holds leaves the vocabulary, and is then ignored.
            leaving = with_values(x, 1.0 * ~stays[:, 0])
            removed = leaving @ tops
            old_top = np.take_along_axis(top, classes, axis=1)
            lost = np.where(stays, old_top - new_top, 0)
            every_row = np.arange(x.shape[0])[:, None]
            removed[every_row, recount.k] += row_sums(x, lost)
            np.put_along_axis(top, classes, new_top, axis=1)
            bottom = subtract_counts(bottom, removed)
            count = np.where(stays, count, 0)
            n_words = np.maximum(n_words - leaving.sum(axis=1)[:, None], 1)

        def plug_in() -> Array:
            logs = log_fraction(top, bottom[rows], n_words[rows], self.floor)
            return np.where(count > 0, logs, 0) * count

        if estimate != "predictive":
            return plug_in()
        # Each word has its Γ(a + x) / Γ(a), and the fraction x/m of the row's Γ(A + m) / Γ(A).
        length = row_sums(x, count)  # m
        word_term = _log_rising_of_counts(np.maximum(top, self.floor or 0), count[:, 0])
        length_term = log_rising(np.where(bottom > 0, bottom, 1), length)
        predictive = word_term - count * divide(length_term, length, 0)[rows]
        if bottom.all():
            return predictive
        return np.where(bottom[rows] > 0, predictive, plug_in())  # with A = 0 there is no Dirichlet

    def _recounted_words(
        self, words: Array, classes: Array, change: Array, estimate: str
    ) -> tuple[Array, Array]:
        """For m words: their new tops in the (m, c) `classes`, and (m, 1) whether each stays."""
        counts = self.data[0]
        cells = classes, words[:, None]
        before = counts[cells]
        after = subtract_counts(before, -change)
        is_held_elsewhere = self._n_classes_holding[words] > np.count_nonzero(before, axis=1)
        stays = after.any(axis=1) | is_held_elsewhere | self.listed[words]
        alpha = np.broadcast_to(self.prior.alpha, counts.shape)[cells]
        return numerator(after, alpha, estimate), stays[:, None]

    @cached_property
    def _n_classes_holding(self) -> Array:
        return np.count_nonzero(self.data[0], axis=0)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        table = table.quiet()  # so that its count of unseen words is this block's alone
        x = self.encode(table)
        columns, words = self.labels()
        terms = self._word_terms(x, estimate)
        has_fractions = estimate != "predictive" and x.nnz <= MAX_EXACT
        factors = []
        for place, times, logs in zip(x.indices, x.data, terms, strict=True):
            exact = None
            if has_fractions and times.is_integer() and times <= MAX_EXACT:
                exact = ratios(self.posterior, place, estimate, int(times))
            value = word_and_count(words[place], times)
            factors.append(Factor(columns[place], value, logs, exact, word=True))
        no_contribution = np.zeros(len(self.classes))
        for column in table.columns[table.count_unseen() > 0]:
            factors.append(Factor(column, None, no_contribution, skipped="unseen", word=True))
        return factors

    # Intervals

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        sampled = None if draws is None else draws["term_prob"]
        return multinomial.conditioner(self.posterior, int(rng.integers(2**63)), size, sampled)

    # Describing the columns

    def predictive(self) -> WordPredictive:
        fields = self._predictive_fields()
        return WordPredictive(**fields, lengths=self.lengths, unseen_once=self.unseen_once)

    def lengths(self, table: Table) -> Array:
        """(n,): how many words each row has, with those that training never saw."""
        return read_counts(table, self.positions).sum(axis=1)

    def unseen_once(self, table: Table) -> Array:
        """(n,): how many of each row's words training never saw, and the row has only once."""
        x = read_counts(table, self.positions)
        return row_sums(x, x.data * (x.data <= 1) * ~np.isin(x.indices, self.used))

    def labels(self) -> tuple[Array, Array]:
        """The words are the columns, so they have no levels."""
        columns = self.context.columns[self.used].to_numpy(dtype=object)
        return columns, np.full(len(self.used), None)

    def alpha_by_level(self, alpha: Alpha) -> Array:
        return by_level(alpha, self.context.columns[self.used].tolist(), self.context)

    def describe(self, j: int) -> str:
        return f"{describe_prior(self)} over {len(self.used):,} terms"

    # Simulating

    def simulate(
        self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array
    ) -> sparse.csr_array:
        """The model says nothing of a row's length, so it is Poisson about the class's mean."""
        class_words = self.data[0].sum(axis=1)
        class_rows = self.context.class_count
        overall_length = class_words.sum() / class_rows.sum()
        mean_lengths = divide(class_words, class_rows, overall_length)
        lengths = rng.poisson(mean_lengths[y])
        rows = np.repeat(np.arange(len(y)), lengths)  # one entry for each word to be drawn
        words = draw_levels(rng, np.exp(draws["term_prob"]), draw[rows], y[rows])
        return sparse.csr_array((np.ones_like(rows), (rows, words)), shape=(len(y), len(self.used)))

    def decode(self, x: sparse.csr_array) -> sparse.csr_array:
        shape = (x.shape[0], len(self.positions))
        return sparse.csr_array((x.data, self.used[x.indices], x.indptr), shape=shape)

    # Speed

    def fast_log_likelihood(self, table: Table, estimate: str) -> Array | None:
        if estimate != "predictive" or not self.proper:
            return None
        if self._is_dense(table):
            x = table.unchecked_numbers(self.positions)
            found = tuned.dense_log_predictive(x, self._concentrations)
            if found is not None:
                return found
        counts = self.encode(table)
        found = tuned.log_predictive(counts, self._concentrations, self._log_concentrations)
        return self.log_likelihood(counts, estimate) if found is None else found

    def _is_dense(self, table: Table) -> bool:
        """Whether the cells are the counts themselves, and enough of them are not 0."""
        if table.sparse or self.family.is_text or len(self.used) < len(self.positions):
            return False
        are_numbers = (table.kinds[self.positions] == cells.NUMBER).all()
        mean_length = self.data[0].sum() / self.context.class_count.sum()
        return bool(are_numbers and mean_length > MIN_DENSITY * len(self.positions))

    @cached_property
    def _concentrations(self) -> Array:
        """(L, K): n + α, with each word's classes side by side in memory."""
        return (self.data[0] + self.prior.alpha).T.copy()

    @cached_property
    def _log_concentrations(self) -> Array:
        return np.log(self._concentrations)

    @cached_property
    def cumulants(self) -> Callable[[sparse.csr_array], Array]:
        a = self._concentrations
        return partial(cumulants.of_words, a=a, total=a.sum(axis=0))

    @property
    def holds_draws(self) -> bool:
        return False


def _log_rising_of_counts(a: Array, counts: Array) -> Array:
    """(cells, K). Most words come once, and Γ(a + 1) / Γ(a) is simply a."""
    logs = log(a)
    others = counts != 1
    logs[others] = log_rising(a[others], counts[others, None])
    return logs


def word_and_count(word: str | None, times: float) -> str:
    """Such as "free" or "free ×2"; or only "×2", where the column is the word."""
    if word is None:
        return f"×{times:g}"
    return f"{word} ×{times:g}".removesuffix(" ×1")
