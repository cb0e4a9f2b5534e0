"""Naive Bayes on a text's TF-IDF values, after Rennie, Shih, Teevan and Karger (2003).

Add up each token's values by class, as if they were counts, to get T_kj. Each view then gives two
terms for a row with the values x_j:

    multinomial    Σ_j x_j · log θ_kj,   where θ_kj = (T_kj + α) / (Σ_j T_kj + Vα)
    complement    −Σ_j x_j · log θ̃_kj,   where θ̃_k is the same for all the other classes together

The complement has more data behind it, which steadies a class of few rows. V counts the view's
tokens that training has seen. Any other token adds to the length of x, and is otherwise ignored.

Shapes are written with n rows, K classes and D distinct tokens.
"""

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from bayesnb._data import Recount, Table, Target
from bayesnb._data.views import VIEWS, view_of
from bayesnb._util.arrays import Array, Cached, divide, row_sums, subtract_counts
from bayesnb._util.tags import saved
from bayesnb.families.factor import Factor
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.terms.bags import Bags, text_sources, word_positions
from bayesnb.seminaive.terms.kind import Term, TermKind, TermSet
from bayesnb.seminaive.terms.sample import TrainingSample
from bayesnb.seminaive.terms.tfidf import TfIdf, TokenTotals, TotalsBySource

# The pseudo-counts are far below Laplace's 1, since a token's value in one row is about 0.1 to 0.3.
ALPHA = 0.05
COMPLEMENT_ALPHA = 0.3  # larger, since the other classes together have more rows
TYPICAL_VALUE = 0.2  # what one more sighting of a token adds to its total
TOTAL_WEIGHT = 0.5  # what the prior expects of a text's terms together, which tell much the same
MAX_CELLS = 2_000_000  # tokens × classes in one chunk of rows, or 16 MB
FORMS = ("", ", complement")  # as they end a term's name
SIGNS = (1, -1)


@saved("Tokens", "vectorisers")
@dataclass(frozen=True, eq=False, repr=False)
class Tokens(TermKind[TotalsBySource]):
    vectorisers: tuple[TfIdf, ...]  # one for each column of text or block of word counts

    @classmethod
    def choose(cls, sample: TrainingSample) -> tuple[Self, Array] | None:
        sources = text_sources(sample.naive)
        if not sources:
            return None
        documents = [(sample.table, sample.target.weights)]
        vectorisers = [TfIdf.fit(source, documents, sample.row_weight) for source in sources]
        return cls(tuple(vectorisers)), word_positions(sample.naive)

    def collect(self, table: Table, positions: Array, target: Target) -> TotalsBySource:
        return TotalsBySource(tuple(tfidf.totals(table, target) for tfidf in self.vectorisers))

    def terms(
        self, statistics: TotalsBySource, positions: Array, naive: NaiveModel
    ) -> list[TermSet]:
        return [
            TokenTerms(tfidf, totals, tfidf.source.name(naive.statistics.columns))
            for tfidf, totals in zip(self.vectorisers, statistics.by_source, strict=True)
        ]


class TextTerms(Cached, TermSet):
    """Terms that are each a sum over a text's tokens."""

    def __init__(self, tfidf: TfIdf, n_classes: int) -> None:
        self.tfidf = tfidf
        self.n_classes = n_classes
        self.row_weight = tfidf.row_weight

    def encode(self, table: Table) -> Table:
        """The tokens of all the rows may not fit in memory, so `chunks` reads them later."""
        return table

    def chunks(self, table: Table) -> Iterator[tuple[slice, Bags]]:
        """A few rows at a time: their places, and their TF-IDF values."""
        for rows, counts in self.tfidf.source.read(table, MAX_CELLS // self.n_classes):
            yield rows, self.tfidf.transform(counts)

    @abstractmethod
    def token_credits(self, bags: Bags, weights: Array) -> Array:
        """(D, K): each token's part in the weighted terms of one row."""

    def credits(self, table: Table, weights: Array) -> Iterator[tuple[Hashable, Array]]:
        return iter(())  # it all goes to the words

    def word_credits(self, table: Table, weights: Array) -> Iterator[Factor]:
        [(_, counts)] = self.tfidf.source.read(table)
        credits = self.token_credits(self.tfidf.transform(counts), weights)
        return self.tfidf.source.credit_words(table, counts, credits)


class TokenLookup(NamedTuple):
    """Some rows' values, with the totals that predict them. They have m = n × views bags."""

    x: sparse.csr_array  # (m, D), with 0 for an unseen token
    totals: Array  # (D, K)
    class_totals: Array  # (m, K): over all the tokens of the bag's view
    vocabulary_sizes: Array  # (m,)

    def fractions(self) -> Iterator[tuple[Array, Array]]:
        """The (D, K) numerators and (m, K) denominators of θ, and then those of θ̃."""
        bottom, of_complement = _denominators(self.class_totals, self.vocabulary_sizes)
        yield self.totals + ALPHA, bottom
        yield _over_classes(self.totals) - self.totals + COMPLEMENT_ALPHA, of_complement


class TokenTerms(TextTerms):
    """The two terms of each view of one text."""

    def __init__(self, tfidf: TfIdf, totals: TokenTotals, name: Hashable) -> None:
        super().__init__(tfidf, totals.totals.shape[1])
        self.totals = totals
        self.n_views = tfidf.source.n_views
        is_in_view = view_of(totals.ids) == np.arange(self.n_views)[:, None]
        self.vocabulary_sizes = is_in_view.sum(axis=1)  # V
        self.class_totals = is_in_view @ totals.totals  # (views, K)
        features = [f"{name} ({view}{form})" for view in VIEWS[: self.n_views] for form in FORMS]
        # Each is a group of its own, since which views matter differs widely between corpora.
        expected_weight = TOTAL_WEIGHT / len(features)
        self.terms = [Term("tokens", each, each, None, expected_weight) for each in features]

    def values(self, table: Table, recount: Recount | None = None) -> Array:
        """A `recount` must take rows out."""
        values = np.empty((len(table), self.n_classes, len(self.terms)))
        for rows, bags in self.chunks(table):
            if recount is None:
                values[rows] = self._by_term(self._by_form(bags))
            else:
                values[rows] = self._by_term(self._by_form_without_rows(bags, recount[rows]))
        return values

    def variance(self, table: Table, values: Array, once_more: Recount) -> Array:
        """Σ_j x_j² Var(log θ_kj), where each variance is the gain from one more sighting.

        Unseen tokens count here, since they are the ones that more labels could change most.
        """
        variances = np.empty_like(values)
        for rows, bags in self.chunks(table):
            fractions = self._look_up(bags).fractions()
            by_form = [bags.x**2 @ np.log1p(TYPICAL_VALUE / top) for top, _ in fractions]
            variances[rows] = self._by_term(by_form)
        return variances

    def token_credits(self, bags: Bags, weights: Array) -> Array:
        found = self._look_up(bags)
        views = view_of(bags.ids)
        by_form = weights.reshape(self.n_views, len(FORMS)).T * np.array(SIGNS)[:, None]
        credits = np.zeros_like(found.totals)
        for of_views, (top, bottom) in zip(by_form, found.fractions(), strict=True):
            credits += of_views[views, None] * np.log(top / bottom[views])
        return found.x.sum(axis=0)[:, None] * credits

    def cosines(self, table: Table, recount: Recount | None = None) -> Array:
        """(n, K): between each row's TF-IDF and each class's totals, with the views side by side.

        It is NaN for an empty text, and 0 for one that has no known token. A row that `recount`
        takes out leaves the document frequencies too, or it would seem closer than a new row does.
        """
        cosines = np.empty((len(table), self.n_classes))
        for rows, counts in self.tfidf.source.read(table, MAX_CELLS // self.n_classes):
            x = self.tfidf.transform(counts, leave_out=recount is not None).by_row
            totals = self.totals.at(counts.ids).toarray()
            products = x @ totals
            class_squares = self._squared_lengths
            if recount is not None:  # the totals become T − c · counted
                counted = self.tfidf.transform(counts).by_row
                c = -recount[rows].by_class(self.n_classes) / self.row_weight
                with_row = class_squares + c**2 * _dot_rows(counted, counted)
                class_squares = subtract_counts(with_row, 2 * c * (counted @ totals))
                products = subtract_counts(products, c * _dot_rows(x, counted))
            projections = divide(products, np.sqrt(class_squares), 0)
            cosines[rows] = divide(projections, np.sqrt(_dot_rows(x, x)))
        return cosines

    @cached_property
    def _squared_lengths(self) -> Array:
        return (self.totals.totals**2).sum(axis=0)

    def _by_term(self, by_form: list[Array]) -> Array:
        """From each form's (m, K) values to (n, K, T)."""
        return np.stack(by_form, axis=1).reshape(-1, len(self.terms), self.n_classes).mT

    def _look_up(self, bags: Bags) -> TokenLookup:
        totals = self.totals.at(bags.ids).toarray()
        is_seen = _over_classes(totals)[:, 0] > 0
        x = bags.with_values(bags.x.data * is_seen[bags.x.indices]).x
        class_totals = np.tile(self.class_totals, (len(bags), 1))
        return TokenLookup(x, totals, class_totals, np.tile(self.vocabulary_sizes, len(bags)))

    def _by_form(self, bags: Bags) -> list[Array]:
        """Each form's (m, K) values."""
        found = self._look_up(bags)
        lengths = found.x.sum(axis=1)[:, None]
        return [
            sign * (found.x @ np.log(top) - lengths * np.log(bottom))
            for sign, (top, bottom) in zip(SIGNS, found.fractions(), strict=True)
        ]

    def _by_form_without_rows(self, bags: Bags, recount: Recount) -> list[Array]:
        """The same, with each row's values taken from the totals of its own class."""
        tokens = bags.x.indices
        labels = recount.k[:, 0]
        label_of_cell = bags.for_cells(labels)
        own_class = np.arange(bags.x.shape[0]), np.repeat(labels, self.n_views)
        removed = bags.x.data * bags.for_cells(-recount.times[:, 0] / self.row_weight)

        # For each stored cell, its token's total in the row's own class, and in the others.
        totals = self.totals.at(bags.ids).toarray()
        in_own = totals[tokens, label_of_cell]
        in_others = _over_classes(totals)[tokens, 0] - in_own
        in_own = subtract_counts(in_own, removed)
        in_all = in_own + in_others

        # A token that only this row has leaves the vocabulary with it.
        x = bags.with_values(bags.x.data * (in_all > 0)).x
        sizes = np.tile(self.vocabulary_sizes, len(bags)) - row_sums(x, in_all == 0)
        class_totals = np.tile(self.class_totals, (len(bags), 1))
        class_totals[own_class] = subtract_counts(class_totals[own_class], row_sums(x, removed))

        # θ changes only in the row's own class, and θ̃ in every other.
        multinomial = x @ np.log(totals + ALPHA)
        multinomial[own_class] = row_sums(x, x.data * np.log(in_own + ALPHA))
        tops = totals.take(tokens, axis=0)  # (cells, K), which is large, and so changed in place
        np.subtract(in_all[:, None] + COMPLEMENT_ALPHA, tops, out=tops)
        tops[np.arange(len(tokens)), label_of_cell] = in_others + COMPLEMENT_ALPHA
        np.maximum(tops, COMPLEMENT_ALPHA, out=tops)  # against rounding
        np.log(tops, out=tops)
        complement = row_sums(x, tops, weights=x.data)

        lengths = x.sum(axis=1)[:, None]
        bottom, of_complement = _denominators(class_totals, sizes)
        return [
            multinomial - lengths * np.log(bottom),
            lengths * np.log(of_complement) - complement,
        ]


def _denominators(class_totals: Array, vocabulary_sizes: Array) -> tuple[Array, Array]:
    """(m, K) each: those of θ, and of θ̃."""
    sizes = np.maximum(vocabulary_sizes, 1)[:, None]
    of_others = _over_classes(class_totals) - class_totals
    return class_totals + sizes * ALPHA, of_others + sizes * COMPLEMENT_ALPHA


def _over_classes(totals: Array) -> Array:
    """Each row's sum, as a column. With few classes, `sum` takes several times as long."""
    return totals @ np.ones((totals.shape[1], 1))


def _dot_rows(first: sparse.csr_array, second: sparse.csr_array) -> Array:
    """(n, 1), for matrices that store the same cells."""
    return row_sums(first, first.data * second.data)[:, None]
