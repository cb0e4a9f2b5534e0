"""A block of count columns, such as how often each word occurs.

    θ ~ Dirichlet(α),   each of a row's m words ~ Categorical(θ)

With a = n + α for each word and A = Σa, the predictive is the Dirichlet-multinomial

    p(x | class, D) = Γ(A) / Γ(A + m) · ∏ Γ(a + x) / Γ(a).

A word's second occurrence is likelier than its first, which no plug-in can say. The multinomial
coefficient is the same for every class, and is left out, as in scikit-learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from bayesnb import limits
from bayesnb.arguments import is_keyed, is_sequence, rekey
from bayesnb.errors import nearest, show
from bayesnb.families.base import (
    Block,
    Builder,
    Conditioner,
    Context,
    Draws,
    Factor,
    Family,
    Sufficient,
)
from bayesnb.families.categorical import pick
from bayesnb.families.dirichlet import Dirichlet, vanishing_ratio
from bayesnb.families.dirichlet_block import DirichletBlock, listed_levels
from bayesnb.numerics import (
    WORKING_CELLS,
    Array,
    by_rows,
    divide,
    log_add,
    log_gamma_draws,
    log_rising,
    log_sum_exp,
    remove,
    row_generator,
    row_sums,
    spans,
)
from bayesnb.table import Table
from bayesnb.tags import saved
from bayesnb.target import Target

NEGATIVE = "Negative values in data cannot be counts. Use Gaussian for measurements."


@saved("TermCounts", "counts")
@dataclass(frozen=True, eq=False)
class TermCounts(Sufficient):
    counts: Array


@saved("Multinomial")
@dataclass(frozen=True, eq=False, repr=False)
class Multinomial(Family):
    """Count columns that share one Dirichlet. They may be sparse, and fractional.

    `alpha` overrides the model's. It may be keyed by column, or list one per column. A column that
    no training row uses is no evidence, unless `alpha` lists it.
    """

    alpha: Any = None
    # For MultinomialNB and for format 1 files, where unused columns count too.
    every_column: bool = field(default=False, compare=False, repr=False, kw_only=True)
    separable: ClassVar[bool] = False

    def collect(self, table: Table, positions: Array, target: Target) -> TermCounts:
        if table.large:
            from bayesnb.kernels.counts import count_terms

            counts = count_terms(table.unchecked_sparse(positions), target)
            if counts is not None:
                return TermCounts(counts)
        return TermCounts(class_totals(read_counts(table, positions), target))

    def blocks(self, statistics: TermCounts, context: Context) -> list[Block]:
        columns = context.columns
        listed = np.full(len(columns), self.every_column or is_sequence(self.alpha))
        if is_keyed(self.alpha):
            named = rekey(dict.fromkeys(listed_levels(self.alpha)), columns.tolist())
            for name in named.keys() - set(columns):
                raise ValueError(f"alpha names {show(name)}. {nearest(name, columns)}")
            listed = columns.isin(named) | self.every_column
        used = np.flatnonzero(listed | statistics.counts.any(axis=0))
        counts = statistics.counts if len(used) == len(columns) else statistics.counts[:, used]
        return [MultinomialBlock(self, context, counts, used, listed[used])] if len(used) else []


def read_counts(table: Table, positions: Array) -> sparse.csr_array:
    x = table.sparse_numbers(positions)
    table.refuse(x.data < 0, x, positions, NEGATIVE)
    x.data = np.nan_to_num(x.data)
    x.eliminate_zeros()
    return x


def class_totals(x: sparse.csr_array, target: Target) -> Array:
    """(K, d): the weighted sum of each class's rows."""
    n_rows, n_classes = x.shape[0], len(target.classes)
    limits.check_parameters(n_classes, x.shape[1])
    member = sparse.csr_array(
        (target.weights, (target.codes, np.arange(n_rows))), shape=(n_classes, n_rows)
    )
    return (member @ x).toarray()


def is_small(table: Table, x: sparse.csr_array) -> bool:
    """Whether PyMC can be given every cell, as its distributions need."""
    return not table.sparse and x.shape[0] * x.shape[1] <= WORKING_CELLS


def vanishing_rising(top: Array, bottom: Array, count: Array, n_terms: Any) -> tuple[Array, Array]:
    """Γ(a + x) / Γ(a) as c·εᵐ, where a = 0 gives Γ(x)·ε. A class with no words uses 1/S."""
    logs = np.where(top > 0, log_rising(np.where(top > 0, top, 1), count), gammaln(count))
    return ((top == 0) & (bottom > 0)) * 1.0, np.where(bottom > 0, logs, -count * np.log(n_terms))


def length_term(bottom: Array, length: Array) -> Array:
    """log Γ(A + m) − log Γ(A)."""
    return np.where(bottom > 0, log_rising(np.where(bottom > 0, bottom, 1), length), 0)


class MultinomialBlock(DirichletBlock):
    """x is sparse (n, L), with sorted columns and no stored zero."""

    names = ("term_prob",)
    dim = "term"
    linear = False

    def __init__(
        self, family: Family, context: Context, counts: Array, used: Array, listed: Array
    ) -> None:
        """The vocabulary is the columns `used`. Those `listed` are in it whatever the rows hold."""
        self.used, self.listed = used, listed
        super().__init__(family, context, Dirichlet(counts, np.array([len(used)])))

    def labels(self) -> tuple[Array, Array]:
        return self.context.columns[self.used].to_numpy(dtype=object), np.full(self.width, None)

    def alpha_keys(self) -> Sequence[Any]:
        return self.labels()[0].tolist()

    def _in_vocabulary(self, x: sparse.csr_array) -> sparse.csr_array:
        return x if self.width == x.shape[1] else x[:, self.used]

    def unseen(self, table: Table) -> Array:
        counts = np.bincount(read_counts(table, self.positions).indices, None, len(self.positions))
        counts[self.used] = 0
        return counts

    def describe(self, column: int) -> str:
        return f"{self.describe_alpha()} over {self.width:,} terms"

    def encode(self, table: Table) -> sparse.csr_array:
        return self._in_vocabulary(read_counts(table, self.positions))

    def total(self, x: sparse.csr_array, values: Array) -> Array:
        return x @ values

    @cached_property
    def _concentrations(self) -> tuple[Array, Array]:
        """a as (L, K), and A as (K,)."""
        a = (self.dirichlet.counts + self.dirichlet.alpha).T.copy()
        return a, a.sum(axis=0)

    def _length_terms(self, lengths: Array) -> Array:
        lengths, row = np.unique(lengths, return_inverse=True)
        return length_term(self._concentrations[1], lengths[:, None])[row]

    def vanishing(self, x: sparse.csr_array, estimate: str) -> tuple[Any, Array]:
        if estimate != "predictive":
            return super().vanishing(x, estimate)
        a, total = self._concentrations

        def dirichlet_multinomial(x: sparse.csr_array) -> Array:
            # Most cells repeat a word and a count, so each pair is worked out once.
            pairs, cell = np.unique(x.indices + 1j * x.data, return_inverse=True)
            word, count = pairs.real.astype(np.intp), pairs.imag[:, None]
            order, logs = vanishing_rising(a[word], total, count, self.width)
            logs = row_sums(x, logs[cell]) - self._length_terms(x.sum(axis=1))
            return np.stack([row_sums(x, order[cell]), logs], axis=1)

        both = by_rows(dirichlet_multinomial, x, len(total) * (1 + x.nnz // max(x.shape[0], 1)))
        return both[:, 0], both[:, 1]

    def compiled_log_likelihood(self, table: Table, estimate: str) -> Array | None:
        if estimate != "predictive" or not self.proper:
            return None
        from bayesnb.kernels.counts import sum_log_rising

        x = table.unchecked_sparse(self.positions)
        if self.width < x.shape[1]:  # the kernel will not see the other columns, to check them
            x = self.encode(table)
        result = sum_log_rising(x, self._concentrations[0])
        return None if result is None else result[0] - self._length_terms(result[1])

    def without_own_row(self, table: Table, target: Target, estimate: str) -> Array:
        """A word that no other row holds leaves with the row, and every class's total loses it."""
        counts, bottoms = self.encode(table), self.dirichlet.fraction(estimate)[1][:, 0]

        def some_rows(rows: Array) -> Array:
            x, own = counts[rows], target[rows]
            row, word = x.tocoo().coords
            removed = own.weights[row] * x.data
            before, top, alone = self.tops_without(word, own.codes[row], removed, estimate)
            stays = (~alone | self.listed[word])[:, None]
            bottom = remove(bottoms, row_sums(x, before - top * stays))
            size, count = np.maximum(self.width - row_sums(x, ~stays), 1)[row], x.data[:, None]
            if estimate == "predictive":
                order, logs = vanishing_rising(top, bottom[row], count, size)
                length = length_term(bottom, row_sums(x, count * stays))
            else:
                order, logs = count * np.array(vanishing_ratio(top, bottom[row], size))
                length = np.zeros(1)
            return np.stack(
                [row_sums(x, order * stays), row_sums(x, logs * stays) - length], axis=1
            )

        per_row = len(self.classes) * (1 + counts.nnz // len(table))
        return by_rows(some_rows, np.arange(len(table)), per_row).swapaxes(0, 1)

    def working(self, table: Table, estimate: str) -> list[Factor]:
        x = self.encode(table)
        count = x.data[:, None]
        if estimate == "predictive":
            a, total = self._concentrations
            order, logs = vanishing_rising(a[x.indices], total, count, self.width)
            # The words share the length's term in proportion, so that the factors multiply up.
            logs = np.where(order > 0, -np.inf, logs)
            logs -= count / count.sum() * self._length_terms(x.sum(axis=1))
        else:
            logs = count * self.log_probabilities(estimate)[x.indices]
        columns, words = self.labels()
        factors = []
        for term, times, factor in zip(x.indices, x.data, logs, strict=True):
            ratios = None
            if estimate != "predictive" and x.nnz <= 30 and times.is_integer() and times <= 30:
                ratios = _power(self.ratios(term, estimate), int(times))
            value = f"×{times:g}" if words[term] is None else f"{words[term]} ×{times:g}"
            factors.append(
                Factor(columns[term], value.removesuffix(" ×1"), factor, ratios, word=True)
            )
        return factors + self._unseen_factors(table)

    def _unseen_factors(self, table: Table) -> list[Factor]:
        unseen, nothing = self.context.columns[self.unseen(table) > 0], np.zeros(len(self.classes))
        return [Factor(column, None, nothing, None, "unseen", True) for column in unseen]

    @property
    def conditioner_size(self) -> int:
        return 0

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """θ is Gammas over their total T, and seeing a word x times adds a Gamma(x) to its Gamma
        and to T. Only the row's own words need a Gamma each; the rest share one."""
        seed, n_classes = int(rng.integers(2**63)), len(self.classes)
        counts, lam = self.dirichlet.counts, self.dirichlet.lam
        base = np.broadcast_to(self.dirichlet.base, counts.shape)
        # Words come first and draws last, so that each step runs along long rows of memory.
        concentration = self.dirichlet.concentration().reshape(-1, n_classes).T
        lam, own = np.ravel(lam), None if draws is None else draws["term_prob"].T

        def one_row(words: Array, times: Array) -> Array:
            rng = row_generator(seed, words, times)
            rest = concentration
            if own is None:
                rest = remove(
                    rest,
                    counts[:, words].sum(1, keepdims=True)
                    + lam * base[:, words].sum(1, keepdims=True),
                )
            log_total = log_gamma_draws(rng, rest, (n_classes, size))
            sums, log_gain = np.zeros((2, n_classes, size)), np.full((1, size), -np.inf)
            for some in spans(len(words), WORKING_CELLS // (size * n_classes)):
                word = words[some]
                extra = log_gamma_draws(rng, times[some, None, None], (len(word), 1, size))
                if own is None:
                    shape = counts.T[word, :, None] + lam * base.T[word, :, None]
                    logs = log_gamma_draws(rng, shape, (len(word), n_classes, size))
                    log_total = log_add(log_total, log_sum_exp(logs, axis=0)[0])
                else:
                    logs = own[word] + log_total
                log_gain = log_add(log_gain, log_sum_exp(extra, axis=0)[0])
                sums[0] += np.tensordot(times[some], logs, axes=1)
                sums[1] += np.tensordot(times[some], log_add(logs, extra), axes=1)
            return sums - times.sum() * np.stack([log_total, log_add(log_total, log_gain)])

        def condition(x: sparse.csr_array) -> tuple[Array, Array]:
            result = np.zeros((2, x.shape[0], n_classes, size))
            for i in np.flatnonzero(np.diff(x.indptr)):
                stored = slice(x.indptr[i], x.indptr[i + 1])
                result[:, i] = one_row(x.indices[stored], x.data[stored])
            return result[0], result[1]

        return condition

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        """The model says nothing of length, so it is Poisson about the class's mean."""
        words, rows = self.dirichlet.counts.sum(axis=1), self.context.class_count
        lengths = rng.poisson(divide(words, rows, words.sum() / rows.sum())[y])
        row = np.repeat(np.arange(len(y)), lengths)
        word = pick(rng, np.exp(draws["term_prob"]), draw[row], y[row])
        shape = len(y), max(len(self.positions), self.width)
        return sparse.csr_array((np.ones_like(row), (row, self.used[word])), shape=shape)

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        x = self.encode(table)
        if is_small(table, x) and np.all(x.data % 1 == 0):
            dense = x.toarray().astype(int)
            chance = build.math.exp(theta["term_prob"][y])
            build.observe("x_terms", "Multinomial", dense, n=dense.sum(axis=1), p=chance)
        else:
            row, word = x.tocoo().coords
            build.potential("x_terms", x.data * theta["term_prob"][y[row], word])


def _power(ratios: list[tuple[str, Any]] | None, times: int) -> list[tuple[str, Any]] | None:
    if ratios is None or times == 1:
        return ratios
    return [(f"({text.split(' = ')[-1]})^{times}", value**times) for text, value in ratios]
