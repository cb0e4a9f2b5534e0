"""Each column's own predictive, straight from the naive model's blocks."""

from dataclasses import dataclass

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import Array, by_rows, divide
from bayesnb._util.tags import saved
from bayesnb.families.block import Block, Encoded
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.term import Label, Terms


@saved("ColumnWeights", "term lengths labels")
@dataclass(frozen=True, eq=False)
class Columns:
    """Which columns share a weight. It goes by position, so it outlasts a change of family."""

    term: Array  # for each column, its term; −1 if it was no evidence when the weights were fitted
    lengths: dict[int, tuple[int, float]]  # by the term of some counts: a second term, and a length
    labels: tuple[Label, ...]

    @classmethod
    def choose(
        cls, naive: NaiveModel, own: Array, sample: Table, weights: Array, scaled: bool
    ) -> "Columns":
        """The columns `own` get a weight each. With `scaled`, word counts get a second term."""
        term, lengths, labels = np.full(len(sample.columns), -1), {}, list[Label]()
        for block in naive.column_blocks:
            family, names = type(block.family).__name__, block.context.columns
            apart = np.isin(block.positions, own) & block.family.separable
            term[block.positions[apart]] = len(labels) + np.arange(apart.sum())
            labels += [Label("columns", family, name, None, 0.5) for name in names[apart]]
            if apart.all():
                continue
            term[block.positions[~apart]] = number = len(labels)
            name = (
                names[0]
                if len(names) == 1
                else f"({(~apart).sum():,} {'other ' * bool(apart.any())}{family} columns)"
            )
            # Those that lost the contest for a weight of their own may well be noise.
            lost = block.family.separable and not sample.sparse
            labels.append(Label("columns", f"pooled {family}", name, None, 0.5 * (not lost)))
            if scaled and block.kind == "words":
                lengths[number] = len(labels), _median(block.encode(sample).sum(axis=1), weights)
                labels.append(Label("columns", "scaled words", f"{name} (scaled by length)"))
        return cls(term, lengths, tuple(labels))


def _median(lengths: Array, weights: Array) -> float:
    some = lengths > 0
    if not some.any():
        return 1.0
    return float(np.quantile(lengths[some], 0.5, weights=weights[some], method="inverted_cdf"))


class ColumnTerms(Terms):
    """A long text overstates its case more than a short one, so word counts have a second term:
    the first, divided by √(the row's length / the median length)."""

    def __init__(self, columns: Columns, naive: NaiveModel) -> None:
        self.columns, self.labels = columns, [Label(*label) for label in columns.labels]
        self.blocks, self.n_classes = (
            naive.column_blocks,
            len(naive.classes),
        )

    def encode(self, table: Table) -> list[Encoded]:
        return [block.encode(table) for block in self.blocks]

    def log_terms(self, x: list[Encoded], recount: Recount | None = None) -> Array:
        terms = np.zeros((x[0].shape[0], self.n_classes, len(self.labels) + 1))  # and one for −1
        for block, own in zip(self.blocks, x, strict=True):
            numbers, which = np.unique(self.columns.term[block.positions], return_inverse=True)
            if len(numbers) == 1 or not block.family.separable:
                total = block.log_likelihood(own, "predictive", recount)
                terms[..., numbers[-1]] += total
                for second, scale in self.second_term(block, own):
                    terms[..., second] = total * scale[:, None]
            else:
                terms[..., numbers] += _pooled(block, own, recount, which)
        return terms[..., :-1]

    def second_term(self, block: Block, x: Encoded) -> list[tuple[int, Array]]:
        """Its number and each row's scale, if the block has one."""
        found = self.columns.lengths.get(self.columns.term[block.positions[0]])
        return [] if found is None else [(found[0], np.sqrt(divide(found[1], x.sum(axis=1), 0)))]


def _pooled(block: Block, x: Encoded, recount: Recount | None, which: Array) -> Array:
    """The columns' terms, with those that have the same number in `which` added up."""
    order = np.argsort(which, kind="stable")
    starts = np.unique(which[order], return_index=True)[1]

    def some_rows(x: Encoded, recount: Recount | None) -> Array:
        terms = block.log_terms(x, "predictive", recount)[..., order]
        return terms if len(starts) == len(order) else np.add.reduceat(terms, starts, axis=2)

    return by_rows(some_rows, 4 * len(block.classes) * len(which), x, recount)
