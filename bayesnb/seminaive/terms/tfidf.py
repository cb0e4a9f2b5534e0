"""From text or word counts to TF-IDF vectors, and their totals in each class.

A token's value in a row is (1 + log count) × (1 + log((1 + n) / (1 + documents that have it))), so
a repeated token counts less than twice, and a rare one more than a common one. Each view of a row
is then scaled to length 1, so a long text counts no more than a short one.

Shapes are written with n rows, K classes and D distinct tokens.
"""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Table, Target
from bayesnb._util.arrays import Array, divide
from bayesnb._util.tags import saved
from bayesnb.families.family import Sufficient
from bayesnb.seminaive.terms.bags import Bags, TextSource


@saved("TokenTotals", "ids totals")
@dataclass(frozen=True, eq=False)
class TokenTotals(Sufficient):
    """The sum of each token's values in each class. Only the tokens that occur are stored."""

    ids: Array  # (V,) in rising order
    totals: sparse.csr_array  # (V, K)

    @classmethod
    def of(cls, bags: Bags, target: Target) -> Self:
        n_rows = len(bags)
        entries = target.weights, (target.codes, np.arange(n_rows))
        membership = sparse.csr_array(entries, (len(target.classes), n_rows))
        return cls(bags.ids, (membership @ bags.by_row).T.tocsr())

    def at(self, ids: Array) -> sparse.csr_array:
        """(D, K): the totals of these tokens, with zeros for any that has none."""
        places, is_known = find(ids, self.ids)
        known = self.totals[places[is_known]]
        row_starts = known.indptr[np.append(0, np.cumsum(is_known))]
        return sparse.csr_array((known.data, known.indices, row_starts), (len(ids), known.shape[1]))

    def merge(self, other: Self, columns: pd.Index | None = None) -> Self:
        ids = np.union1d(self.ids, other.ids)
        return type(self)(ids, self.at(ids) + other.at(ids))

    def place_classes(self, places: Array, n_classes: int) -> Self:
        entries = self.totals.data, places[self.totals.indices], self.totals.indptr
        return replace(self, totals=sparse.csr_array(entries, (len(self.ids), n_classes)))


@saved("TotalsBySource", "sources")
@dataclass(frozen=True, eq=False)
class TotalsBySource(Sufficient):
    by_source: tuple[TokenTotals, ...]

    def merge(self, other: Self, columns: pd.Index) -> Self:
        return type(self)(tuple(map(TokenTotals.merge, self.by_source, other.by_source)))

    def place_classes(self, places: Array, n_classes: int) -> Self:
        return type(self)(tuple(each.place_classes(places, n_classes) for each in self.by_source))


@saved("TfIdf", "source ids documents n_documents row_weight")
@dataclass(frozen=True, eq=False)
class TfIdf:
    """A source's document frequencies. They stay fixed, so that the totals of batches add up."""

    source: TextSource
    ids: Array  # (V,) in rising order
    documents: Array  # (V,): how many have each token
    n_documents: float
    row_weight: float  # of a typical row, which is the unit of the totals

    @classmethod
    def fit(cls, source: TextSource, parts: list[tuple[Table, Array]], row_weight: float) -> Self:
        """From some tables, each with how many documents each of its rows is."""
        ids = []
        documents = []
        n_documents = 0.0
        for table, weights in parts:
            for rows, bags in source.read(table):
                ids.append(bags.ids)
                documents.append(np.bincount(bags.x.indices, bags.for_cells(weights[rows])))
                n_documents += weights[rows] @ (np.diff(bags.by_row.indptr) > 0)
        places, distinct = pd.factorize(np.concatenate(ids), sort=True)
        in_all_chunks = np.bincount(places, np.concatenate(documents))
        return cls(source, distinct, in_all_chunks, n_documents, row_weight)

    def transform(self, counts: Bags, leave_out: bool = False) -> Bags:
        """With `leave_out`, each row is one of the documents, but is weighted as a new one."""
        places, is_known = find(counts.ids, self.ids)
        documents = np.zeros(len(counts.ids))
        documents[is_known] = np.maximum(self.documents[places[is_known]] - leave_out, 0)
        idf = 1 + np.log((1 + max(self.n_documents - leave_out, 0)) / (1 + documents))

        # A count under 1 stays as it is, since 1 + log would turn negative.
        values = np.log(np.maximum(counts.x.data, 1.0, dtype=float))
        values += np.minimum(counts.x.data, 1)
        values *= idf.take(counts.x.indices)
        lengths = np.sqrt(counts.with_values(values**2).x.sum(axis=1))
        values *= np.repeat(divide(1, lengths, 0), np.diff(counts.x.indptr))
        return counts.with_values(values)

    def totals(self, table: Table, target: Target) -> TokenTotals:
        target = replace(target, weights=target.weights / self.row_weight)
        by_chunk = (
            TokenTotals.of(self.transform(counts), target[rows])
            for rows, counts in self.source.read(table)
        )
        return reduce(TokenTotals.merge, by_chunk)


def find(ids: Array, among: Array) -> tuple[Array, Array]:
    """Each id's place among some sorted ids, and whether it is there at all."""
    places = np.searchsorted(among, ids)
    is_there = places < len(among)
    is_there[is_there] = among[places[is_there]] == ids[is_there]
    return places, is_there
