"""`WeightedFit`: the terms of a fitted `SemiNaiveNB`, and the one place that weighs them."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, cast

import numpy as np

from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    divide,
    log,
    log_softmax,
    log_sum_exp,
    softmax,
    spans,
)
from bayesnb._util.tags import saved
from bayesnb.data import Recount, Table, Target
from bayesnb.data.target import class_places
from bayesnb.families.class_prob import ClassBlock
from bayesnb.families.statistics import Statistics
from bayesnb.inference import conditioning
from bayesnb.inference.fit import Fit, Sampler, Stream
from bayesnb.seminaive import copies
from bayesnb.seminaive.choosing import choose
from bayesnb.seminaive.columns import Columns, ColumnTerms
from bayesnb.seminaive.sample import Sample, evenly
from bayesnb.seminaive.term import Terms
from bayesnb.seminaive.weights import DRAWS, Weights

MOST_TERM_VALUES = 10_000_000  # rows × classes × terms, for learning the weights


class Pass(Protocol):
    """A pass over all the training rows: it calls `each` on every piece, and merges the results."""

    def __call__[T](self, each: Callable[[Table, Target], T], merge: Callable[[T, T], T]) -> T: ...


@saved("Learned", "columns statistics weights")
@dataclass(frozen=True, eq=False)
class Learned:
    """All that a `SemiNaiveNB` adds to its naive fit. It holds no rows."""

    columns: Columns | None
    statistics: Statistics  # of the bins, the tree and the joint terms
    weights: Weights

    @classmethod
    def of(cls, naive: Fit, rows: Pass, kinds: Collection[str], weight: float | None) -> "Learned":
        """A sample chooses the structure, all rows give the statistics, and the sample's left-out
        terms give the weights, unless those are fixed at `weight`."""
        drawn = rows(Sample.of, Sample.merge)
        kept, target, single = copies.gather(drawn.table, drawn.target)
        # A copy tells nothing new of the structure or the weights.
        observations = np.where(single, np.minimum(target.weights, 1), target.weights).sum()
        each = target.weights.sum() / observations
        sample = Sample(
            drawn.table.rows(kept), replace(target, weights=target.weights / each), drawn.keys[kept]
        )
        columns, empty = choose(naive, sample, kinds, weight is None)
        statistics = rows(empty.add, Statistics.merge) if empty.layout else empty
        terms, n_classes = _terms(naive, columns, statistics), len(naive.classes)
        labels = [label for own in terms for label in own.labels]
        if weight is not None:
            return cls(columns, statistics, Weights.fixed(weight, len(labels), naive.classes))
        most = max(MOST_TERM_VALUES // (n_classes * max(len(labels), 1)), n_classes)
        some = evenly(target.codes, sample.keys, most)
        table, target = sample.table.rows(some).quiet(), sample.target[some]
        whole = replace(target, weights=target.weights * each)
        recount = Recount.leaving(table, whole, most=np.where(single[some], np.inf, 1))
        chunks = table.chunks(_chunk_rows(n_classes, len(labels)))
        left_out = np.concatenate([_values(terms, n_classes, x, recount[own]) for own, x in chunks])
        # The sample takes more of small classes than their share, which the offset undoes.
        count = naive.statistics.class_count
        offset = np.log((count + 1) * divide(whole.class_count(), count, 1.0).clip(1e-300))
        target = replace(target, weights=target.weights * left_out.any(axis=(1, 2)))
        weights = Weights.learn(left_out, labels, target, offset)
        return cls(columns, statistics, replace(weights, inflation=weights.inflation * each))

    def with_rows(self, rows: Pass) -> "Learned":
        if not self.statistics.layout:
            return self
        more = rows(self.statistics.emptied().add, Statistics.merge)
        return replace(self, statistics=self.statistics.merge(more))


def _terms(naive: Fit, columns: Columns | None, statistics: Statistics) -> list[Terms]:
    terms: list[Terms] = [ColumnTerms(columns, naive)] if columns and columns.labels else []
    statistics = statistics.with_classes(naive.classes)
    for (design, positions), part in zip(statistics.layout, statistics.parts, strict=True):
        terms += design.terms(part, positions, naive)
    return terms


def _values(
    terms: list[Terms], n_classes: int, table: Table, recount: Recount | None = None
) -> Array:
    each = [own.log_terms(own.encode(table), recount) for own in terms]
    return np.concatenate([np.empty((len(table), n_classes, 0)), *each], axis=2)


def _chunk_rows(n_classes: int, n_terms: int) -> int:
    return max(WORKING_CELLS // (n_classes * max(n_terms, DRAWS)), 1)


class WeightedFit:
    """It predicts as a `Fit` does, so the estimators and the intervals can use either."""

    keeps_draws = True

    def __init__(self, naive: Fit, learned: Learned) -> None:
        self.naive, self.learned = naive, learned
        self.classes, self.size, self.solution = naive.classes, naive.size, naive.solution
        self.terms = _terms(naive, learned.columns, learned.statistics)
        self.labels = [label for each in self.terms for label in each.labels]
        self.chunk_rows = _chunk_rows(len(self.classes), len(self.labels))
        weights, n_terms = learned.weights, len(self.labels)
        both = np.c_[weights.mode, weights.draws]
        biases = np.zeros((len(self.classes), both.shape[1]))  # a class that came later has none
        biases[class_places(weights.classes, self.classes)] = both[n_terms:]
        self.weight, self.weight_draws = both[:n_terms, 0], both[:n_terms, 1:]
        self.bias, self.bias_draws = biases[:, 0], biases[:, 1:]
        self.log_prior = log(naive.class_prob.point("mean")["class_prob"][:, 0])

    def values(self, table: Table, recount: Recount | None = None) -> Array:
        """(n, K, T): every term."""
        return _values(self.terms, len(self.classes), table, recount)

    def _logits(self, values: Array) -> Array:
        """(n, K, the weights' draws)."""
        n, n_classes, n_terms = values.shape
        weighted = (values.reshape(n * n_classes, n_terms) @ self.weight_draws).reshape(
            n, n_classes, -1
        )
        # The biases correct the terms, so a row with no evidence has none.
        weighted[values.any(axis=(1, 2))] += self.bias_draws
        return weighted + self.log_prior[:, None]

    def log_scores(self, table: Table, estimate: str = "predictive") -> Array:
        """(n, K): log P(y | x), averaged over the weights' draws."""
        logs = log_softmax(self._logits(self.values(table)))
        return log_sum_exp(logs, axis=2)[..., 0] - np.log(logs.shape[2])

    log_joint = log_scores  # weighted terms are no model of x, so there is no joint but this

    def _spread(self, table: Table) -> tuple[Array, Array]:
        """The terms, and (n, K) the variance that their own uncertainty gives each logit.

        Copies of a column share their errors, so each spread is weighted by w, and not by w².
        """
        n, n_classes = len(table), len(self.classes)
        every = np.broadcast_to(np.arange(n_classes), (n, n_classes))
        again, values, spreads = Recount(every, np.ones((n, 1)), np.arange(n), table), [], []
        for each in self.terms:
            values.append(each.log_terms(x := each.encode(table)))
            spreads.append(each.spread(x, values[-1], again))
        value, spread = (
            np.concatenate([np.empty((n, n_classes, 0)), *v], 2) for v in (values, spreads)
        )
        variance = np.maximum(spread @ self.weight, 0) * self.learned.weights.inflation
        block = cast(ClassBlock, self.naive.class_prob.block)
        if block.names:  # π is uncertain too, unless the biases' draws stand for that
            biased = value.any(axis=(1, 2)) & block.learned & self.bias_draws.any()
            variance[~biased] += np.log1p(1 / (block.data[0] + block.prior.alpha))[:, 0]
        return value, variance

    def sampler(self) -> Sampler:
        """As for a `Fit`: pick a class c, and draw the terms as if they had seen the row in c.

        Seeing the row moves a logit of variance v from z − v/2 to z + v/2. These draws average to
        softmax(z), and so, over the weights' draws, to the predictive.
        """
        rng = self.naive.rng(Stream.INTERVALS)
        uniform = conditioning.stratified(rng, self.size)
        noise = rng.normal(size=(len(self.classes), self.size))
        turn = np.arange(self.size) % self.weight_draws.shape[1]

        def sample(table: Table, most: int) -> Iterator[tuple[slice, Array, Array]]:
            values, variances = self._spread(table)
            for rows in spans(len(table), most):
                logits, v = self._logits(values[rows]), variances[rows, :, None]
                picked = conditioning.pick_class(logits[..., turn], uniform)
                plain = logits[..., turn] - v / 2 + np.sqrt(v) * noise
                draws = conditioning.probabilities(picked, plain, plain + v)
                yield rows, softmax(logits).mean(axis=2), draws

        return sample
