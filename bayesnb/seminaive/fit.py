"""`WeightedModel`: the terms of a fitted `SemiNaiveNB`, and the one place that weighs them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._data.target import class_places
from bayesnb._data.units import UnitKind
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    log,
    log_softmax,
    log_sum_exp,
    softmax,
    spans,
)
from bayesnb._util.tags import saved
from bayesnb.families.factor import Factor
from bayesnb.families.statistics import Statistics
from bayesnb.model import conditioning
from bayesnb.model.base import Model, Sampler, Stream
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive.columns import Columns, ColumnTerms
from bayesnb.seminaive.term import Terms
from bayesnb.seminaive.weights import DRAWS, Weights


@saved("Learned", "columns statistics weights unit")
@dataclass(frozen=True, eq=False)
class Learned:
    """All that a `SemiNaiveNB` adds to its naive fit. It holds no rows."""

    columns: Columns | None
    statistics: Statistics  # of the bins, the tree and the joint terms
    weights: Weights
    unit: UnitKind  # what was held out to learn the weights


def build_terms(naive: NaiveModel, columns: Columns | None, statistics: Statistics) -> list[Terms]:
    terms: list[Terms] = [ColumnTerms(columns, naive)] if columns and columns.labels else []
    statistics = statistics.with_classes(naive.classes)
    for (design, positions), part in zip(statistics.layout, statistics.by_family, strict=True):
        terms += design.terms(part, positions, naive)
    return terms


def term_values(
    terms: list[Terms], n_classes: int, table: Table, recount: Recount | None = None
) -> Array:
    each = [own.log_terms(own.encode(table), recount) for own in terms]
    return np.concatenate([np.empty((len(table), n_classes, 0)), *each], axis=2)


def rows_at_once(n_classes: int, n_terms: int) -> int:
    return max(WORKING_CELLS // (n_classes * max(n_terms, DRAWS)), 1)


class WeightedModel(Model):
    """A naive model's terms and some others, each counted according to its weight."""

    is_naive = False

    def __init__(self, naive: NaiveModel, learned: Learned) -> None:
        super().__init__(naive.statistics, naive.solution)
        self._naive = naive
        self.learned = learned
        self.terms = build_terms(naive, learned.columns, learned.statistics)
        self.labels = [label for each in self.terms for label in each.labels]
        self.chunk_rows = rows_at_once(len(self.classes), len(self.labels))
        weights, n_terms = learned.weights, len(self.labels)
        both = np.c_[weights.mode, weights.draws]
        biases = np.zeros((len(self.classes), both.shape[1]))  # a class that came later has none
        biases[class_places(weights.classes, self.classes)] = both[n_terms:]
        self.weight, self.weight_draws = both[:n_terms, 0], both[:n_terms, 1:]
        self.bias, self.bias_draws = biases[:, 0], biases[:, 1:]
        self.inflation = np.ones(len(self.classes))
        self.inflation[class_places(weights.classes, self.classes)] = weights.inflation
        self.log_prior = log(naive.class_posterior.point("mean")["class_prob"][:, 0])

    @property
    def naive(self) -> NaiveModel:
        return self._naive

    def values(self, table: Table, recount: Recount | None = None) -> Array:
        """(n, K, T): every term."""
        self._check(table)
        return term_values(self.terms, len(self.classes), table, recount)

    def _check(self, table: Table) -> None:
        """The families refuse bad cells and warn of doubtful ones, even if they give no terms."""
        if self.learned.columns is None:
            for block in self.naive.column_blocks:
                block.encode(table)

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

    def log_joint(self, table: Table, estimate: str) -> Array:
        """Weighted terms are no model of x, so there is no joint but this."""
        return self.log_scores(table, estimate)

    def _spread(self, table: Table) -> tuple[Array, Array]:
        """The terms, and (n, K) the variance that their own uncertainty gives each logit.

        Copies of a column share their errors, so each spread is weighted by w, and not by w².
        """
        self._check(table)
        n, n_classes = len(table), len(self.classes)
        every = np.broadcast_to(np.arange(n_classes), (n, n_classes))
        again, values, spreads = Recount(every, np.ones((n, 1)), np.arange(n), table), [], []
        for each in self.terms:
            values.append(each.log_terms(x := each.encode(table)))
            spreads.append(each.spread(x, values[-1], again))
        value, spread = (
            np.concatenate([np.empty((n, n_classes, 0)), *v], 2) for v in (values, spreads)
        )
        variance = np.maximum(spread @ self.weight, 0) * self.inflation
        block = self.naive.class_block
        if block.names:  # π is uncertain too, unless the biases' draws stand for that
            biased = value.any(axis=(1, 2)) & block.learned & self.bias_draws.any()
            variance[~biased] += np.log1p(1 / (block.data[0] + block.prior.alpha))[:, 0]
        return value, variance

    def sampler(self) -> Sampler:
        """As in naive Bayes: pick a class c, and draw the terms as if they had seen the row in c.

        Seeing the row moves a logit of variance v from z − v/2 to z + v/2. These draws average to
        softmax(z), and so, over the weights' draws, to the predictive.
        """
        rng = self.rng(Stream.INTERVALS)
        uniform = conditioning.stratified(rng, self.n_draws)
        noise = rng.normal(size=(len(self.classes), self.n_draws))
        turn = np.arange(self.n_draws) % self.weight_draws.shape[1]

        def sample(table: Table, most: int) -> Iterator[tuple[slice, Array, Array]]:
            values, variances = self._spread(table)
            for rows in spans(len(table), most):
                logits, v = self._logits(values[rows]), variances[rows, :, None]
                picked = conditioning.pick_class(logits[..., turn], uniform)
                plain = logits[..., turn] - v / 2 + np.sqrt(v) * noise
                draws = conditioning.probabilities(picked, plain, plain + v)
                yield rows, softmax(logits).mean(axis=2), draws

        return sample

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        """A column's factor includes its bins, and the edge of the tree that leads to it.

        Each factor after the class probabilities is scaled so that its best class has 1.
        """
        values = self.values(table)[0]
        others: dict[object, Array] = defaultdict(lambda: np.zeros(len(self.classes)))
        for label, weight, logs in zip(self.labels, self.weight, values.T, strict=True):
            if label.kind != "columns":
                others[label.feature] += weight * logs
        factors = [
            replace(factor, log_values=weight * factor.log_values + others.pop(factor.feature, 0))
            for factor, weight in self._sorted_column_factors(table)
        ]
        factors += [Factor(name, None, logs) for name, logs in others.items()]
        is_biased = self.bias_draws.any() and values.any()
        if is_biased:
            factors.append(Factor("(each class's bias)", None, self.bias))
        factors = [Factor(None, None, self.log_prior), *map(_scaled, factors)]
        if is_biased:
            log_proba = self.log_scores(table)[0]
            with np.errstate(invalid="ignore"):  # a class prior of zero
                rest = log_proba - np.sum([factor.log_values for factor in factors], axis=0)
            rest = np.nan_to_num(rest - rest[log_proba.argmax()])
            factors.append(Factor("(uncertainty in the weights)", None, rest))
        return factors

    def unweighted_factors(self, table: Table) -> list[Factor]:
        """The columns' factors as naive Bayes counts them, to set beside `factors`."""
        factors = [_scaled(factor) for factor, _ in self._sorted_column_factors(table)]
        return [Factor(None, None, self.log_prior), *factors]

    def _sorted_column_factors(self, table: Table) -> list[tuple[Factor, float]]:
        places = {column: position for position, column in enumerate(table.columns)}
        pairs = [(replace(f, ratios=None), weight) for f, weight in self._column_factors(table)]
        return sorted(pairs, key=lambda pair: places.get(pair[0].feature, len(places)))

    def _column_factors(self, table: Table) -> Iterator[tuple[Factor, float]]:
        """Each naive factor, and the weight that it gets."""
        terms = next((each for each in self.terms if isinstance(each, ColumnTerms)), None)
        for block in self.naive.column_blocks:
            weights, factors = np.zeros(len(block.positions)), block.factors(table, "predictive")
            if terms is not None:
                weights = np.append(self.weight[: len(terms.labels)], 0)[
                    terms.columns.term[block.positions]
                ]
                for second, scale in terms.second_term(block, block.encode(table)):
                    weights += self.weight[second] * scale
            if not block.family.separable or table.sparse:
                yield from ((factor, weights[0]) for factor in factors)
                continue
            listed = {
                factor.feature: factor for factor in factors
            }  # a wide Bernoulli lists only its 1s
            logs = block.log_terms(block.encode(table), "predictive")[0].T
            for column, own, weight in zip(block.context.columns, logs, weights, strict=True):
                yield listed.get(column, Factor(column, 0, own)), weight


def _scaled(factor: Factor) -> Factor:
    return replace(factor, log_values=factor.log_values - factor.log_values.max())
