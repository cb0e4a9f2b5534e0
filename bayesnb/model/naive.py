"""`NaiveModel`: the class probabilities and each column's posterior, and the sum of their terms.

    log p(y, x | D) = log E[π_y] + Σⱼ log E[p(xⱼ | θ_yj)]

That sum is all that is naive about naive Bayes. Prediction, leave-one-out, intervals and
explanations each ask for it in their own form.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np
import pandas as pd

from bayesnb import _speed
from bayesnb._data import Recount, Table
from bayesnb._util.arrays import (
    KEPT_DRAWS,
    WORKING_CELLS,
    Array,
    log_softmax,
    log_sum_exp,
    resample,
    softmax,
    spans,
)
from bayesnb._util.errors import warnings_ignored
from bayesnb.families.block import Block, Draws, Encoded, Selection
from bayesnb.families.factor import Factor
from bayesnb.families.shared.dirichlet_block import DirichletBlock
from bayesnb.families.statistics import Statistics
from bayesnb.model import conditioning
from bayesnb.model.alpha_draws import AlphaDraws
from bayesnb.model.base import Model, Sampler, Stream
from bayesnb.model.evidence import with_alpha
from bayesnb.model.log_term import LogTerm
from bayesnb.model.posteriors import ClosedForm, OverAlpha, Posterior, Sampled, SampledConjugate
from bayesnb.model.priors import Priors
from bayesnb.model.solution import Settings, Solution
from bayesnb.model.solve import build_class_block, build_column_blocks, solve


class NaiveModel(Model):
    """A `Posterior` for the class probabilities, and one for each block of columns.

    Pass the `Solution` of an earlier inference, or a seed from which to find one. The lists
    `blocks` and `posteriors` hold both sorts, for work that treats every parameter alike.
    """

    is_naive = True

    def __init__(
        self, statistics: Statistics, settings: Settings, solution: Solution | int
    ) -> None:
        column_blocks = build_column_blocks(statistics, settings)
        class_block = build_class_block(statistics, settings)
        if not isinstance(solution, Solution):
            solution = solve([class_block, *column_blocks], settings, solution)
        super().__init__(statistics, solution)
        self.settings = settings

        self.alphas = {name: AlphaDraws(v) for name, v in solution.alphas.items() if np.ndim(v)}
        alphas = {name: float(np.mean(values)) for name, values in solution.alphas.items()}
        self.class_block = with_alpha(class_block, alphas)
        self.column_blocks = [with_alpha(block, alphas) for block in column_blocks]
        self.blocks = [self.class_block, *self.column_blocks]

        self.class_posterior = self._posterior_of(self.class_block, solution.class_draws)
        pairs = zip(self.column_blocks, solution.column_draws, strict=True)
        self.column_posteriors = [self._posterior_of(block, draws) for block, draws in pairs]
        self.posteriors = [self.class_posterior, *self.column_posteriors]

        nodes = AlphaDraws.NODES if self.alphas else 1
        self.chunk_rows = min(1 << 16, max(2 * WORKING_CELLS // (len(self.classes) * nodes), 1))
        values_kept = sum(posterior.values_kept for posterior in self.posteriors)
        self.keeps_draws = self.n_draws * values_kept <= KEPT_DRAWS

    def _posterior_of(self, block: Block, draws: Draws | None) -> Posterior:
        """`draws` are the sampler's, if it sampled this block."""
        alpha = block.learned_alpha and self.alphas.get(block.learned_alpha.name)
        if alpha and isinstance(block, DirichletBlock):
            return OverAlpha(block, alpha)
        if draws is None:
            return ClosedForm(block)
        if block.family.stated_priors():
            return Sampled(block, draws)
        return SampledConjugate(block, draws)

    @property
    def naive(self) -> "NaiveModel":
        return self

    @property
    def conjugate(self) -> bool:
        """Whether the whole posterior is known in closed form, even if it was also sampled."""
        return all(posterior.has_closed_form for posterior in self.posteriors)

    # The sum, for prediction and leave-one-out

    def naive_sum(self, table: Table, estimate: str, recount: Recount | None = None) -> LogTerm:
        """log p(y, x) = log P(y) + Σⱼ log p(xⱼ | y), for each row and class."""
        total = self.class_posterior.log_term(table, estimate, recount)
        for posterior in self.column_posteriors:
            total += posterior.log_term(table, estimate, recount)
        return total

    def log_joint(self, table: Table, estimate: str) -> Array:
        return self.naive_sum(table, estimate).value(table)

    def log_scores(self, table: Table, estimate: str, recount: Recount | None = None) -> Array:
        """The log joint, or its limit in rows where every class has probability zero."""
        return self.naive_sum(table, estimate, recount).value_or_limit(table)

    def left_out_draws(self, recount: Recount) -> Iterator[tuple[slice, Array]]:
        """(n, K, S): the log joint without the row, given draws of what has no closed form."""
        for rows in spans(len(recount.table), WORKING_CELLS // (len(self.classes) * self.n_draws)):
            table = recount.table.rows(rows)
            terms = [posterior.left_out(table, recount[rows]) for posterior in self.posteriors]
            yield rows, np.asarray(sum(terms))

    # The sum, at draws of the parameters

    def draws(
        self, rng: np.random.Generator, which: Array, keeps: list[Selection] | None = None
    ) -> tuple[list[Draws], dict[str, Array]]:
        """The posterior draws with the numbers `which`: of each of `blocks`, and of each λ."""
        pairs = zip_longest(self.posteriors, keeps or ())
        draws = [posterior.draws(rng, which, keep) for posterior, keep in pairs]
        return draws, {name: alpha.draws[which] for name, alpha in self.alphas.items()}

    def log_joint_at(self, encoded: list[Encoded], draws: list[Draws]) -> Array:
        """(n, K, S): log p(y, x | θ), from the rows and the draws of each of `blocks`."""
        triples = zip(self.posteriors, encoded, draws, strict=True)
        terms = (posterior.fast.log_likelihood_at(x, theta) for posterior, x, theta in triples)
        return np.asarray(sum(terms))

    def whole_draws(self, table: Table, size: int) -> tuple[Array, Array]:
        for posterior in self.posteriors:
            posterior.check_proper()
        rng = self.rng(Stream.POSTERIOR, size)
        which = np.arange(size) * self.n_draws // size
        encoded = [block.encode(table) for block in self.blocks]
        n_classes = len(self.classes)
        log_proba = np.empty((len(table), n_classes, size), dtype=np.float32)
        log_prior = np.empty((n_classes, size))
        # A large vocabulary leaves room for only a few draws at a time.
        n_parameters = max(sum(block.n_parameters for block in self.blocks), 1)
        for some in spans(size, KEPT_DRAWS // n_parameters):
            draws, _ = self.draws(rng, which[some])
            log_prior[:, some] = draws[0]["class_prob"][..., 0].T
            for rows in spans(len(table), KEPT_DRAWS // log_prior[:, some].size):
                log_joint = self.log_joint_at([x[rows] for x in encoded], draws)
                logs = log_softmax(np.maximum(log_joint, -1e300))
                log_proba[rows, :, some] = np.maximum(logs, -1e30)  # within float32's range
        return log_proba, log_prior

    def sampler(self) -> Sampler:
        """Draws of class probabilities, by the three steps in conditioning.py."""
        for posterior in self.posteriors:
            posterior.check_proper()
        rng = partial(self.rng, Stream.INTERVALS)
        uniform = conditioning.stratified(rng(), self.n_draws)
        log_joint_draws = _speed.log_joint_draws(self, rng)
        if log_joint_draws is None:
            conditioners = [
                posterior.conditioner(rng(number, 0), np.arange(self.n_draws))
                for number, posterior in enumerate(self.posteriors)
            ]
            log_joint_draws = partial(conditioning.log_joint_draws, conditioners)

        def sample(table: Table, most: int) -> Iterator[tuple[Array | slice, Array, Array]]:
            total = self.naive_sum(table, "predictive")
            predictive = softmax(total.value(table))
            encoded = [block.encode(table.quiet()) for block in self.blocks]
            for rows, (plain, updated) in log_joint_draws(encoded, most):
                log_joint = total.at_alpha_draws(rows)
                picked = conditioning.pick_class(log_joint, uniform)
                draws = conditioning.probabilities(picked, plain, updated)
                if self.alphas:  # the row is evidence about λ too
                    draws = resample(draws, log_sum_exp(log_joint, axis=1))
                yield rows, predictive[rows], draws

        return sample

    # The sum, term by term

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        factors = [
            *self.class_posterior.factors(table, estimate),
            *self._column_factors(table, estimate),
        ]
        log_joint = self.log_joint(table, estimate)[0]
        log_product = np.sum([factor.log_values for factor in factors], axis=0)
        with np.errstate(invalid="ignore"):
            remainder = np.nan_to_num(log_joint - log_product)
        rounding = 1e-9 * (1 + np.abs(log_joint[np.isfinite(log_joint)]).max(initial=0))
        if np.abs(remainder).max() > rounding:
            factors.append(Factor(f"({self._cause_of_remainder()})", None, remainder))
        return factors

    def _column_factors(self, table: Table, estimate: str) -> list[Factor]:
        """In the table's order, with a line for each column that is no evidence."""
        factors = []
        for posterior in self.column_posteriors:
            factors += posterior.factors(table, estimate)
        for name in self.unused_columns():
            factors.append(Factor(name, None, np.zeros(len(self.classes)), skipped="constant"))
        places = {name: position for position, name in enumerate(table.columns)}
        return sorted(factors, key=lambda factor: places.get(factor.feature, len(places)))

    def _cause_of_remainder(self) -> str:
        """Why the columns' own factors may not multiply to the joint."""
        if self.alphas:
            return "uncertainty in λ"
        return "Monte Carlo error" if self.solution.sample_stats else "rounding error"

    # The columns

    def unused_columns(self) -> pd.Index:
        """The names of those that were constant or blank in training, and so have no block."""
        return self.statistics.columns.delete(np.hstack([block.positions for block in self.blocks]))

    def information(self) -> pd.DataFrame:
        """Roughly how many nats each column, level or word tells of the class, the most first."""
        rows: list[tuple[object, object, float]] = []
        for block in self.column_blocks:
            parameter = block.main_parameter
            rows += zip(parameter.features, parameter.levels, block.information(), strict=True)
        table = pd.DataFrame(rows, columns=["feature", "level", "nats"], dtype=object)
        return table.astype({"nats": float}).sort_values("nats", ascending=False, kind="stable")

    # What needs the priors, which a model of given draws lacks

    def priors(self, purpose: str) -> Priors:
        """The model's priors. If it has none, the error says that `purpose` needs them."""
        return Priors(self.statistics, self.blocks, self.solution.alphas)

    def refit(self, statistics: Statistics) -> "NaiveModel":
        """The same model, fitted to other rows. It samples only if it has no closed form."""
        inference = "conjugate" if self.conjugate else self.settings.inference
        settings = replace(self.settings, inference=inference, progress=False)
        with warnings_ignored():  # they would only repeat what the whole fit has said
            return NaiveModel(statistics, settings, self.solution.seed)
