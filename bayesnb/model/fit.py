"""`Fit`: a fitted model's whole posterior, and the one place that adds up its terms.

    log p(y, x | D) = log E[π_y] + Σⱼ log E[p(xⱼ | θ_yj)]

That sum is all that is naive about naive Bayes. Prediction, leave-one-out, intervals and
explanations each ask for it in their own form.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import IntEnum
from functools import partial
from itertools import zip_longest
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bayesnb._data import Recount, Rows, Table
from bayesnb._data.names import warn_if_names_differ
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    Cached,
    Values,
    divide,
    log_softmax,
    log_sum_exp,
    resample,
    softmax,
    spans,
)
from bayesnb._util.errors import UndefinedError
from bayesnb.families.block import Draws, Encoded, Keep
from bayesnb.families.class_prob import ClassBlock
from bayesnb.families.prior import ALL, Prior
from bayesnb.families.probabilities import DirichletBlock
from bayesnb.families.statistics import Statistics
from bayesnb.families.working import Factor
from bayesnb.model import conditioning, vanishing
from bayesnb.model.joint_draws import KEPT_DRAWS, JointDraws
from bayesnb.model.parts import ENOUGH_DRAWS, AlphaDraws, Exact, Mixed, Sampled, log_density_at
from bayesnb.model.solution import Settings, Solution
from bayesnb.model.solve import build_blocks, solve

COULD_MATTER = 1e-4  # the probability from which a class is worth a warning
FEW_DRAWS = (
    f"a class's likelihood rests on fewer than {ENOUGH_DRAWS} effective draws, so the "
    "probabilities are rough. Such rows are far from the training data. Use more draws, or "
    "conjugate priors."
)
ALL_ZERO = (
    "every class has probability zero. These rows use the limit of a vanishing pseudo-count. "
    "estimate='predictive' with a positive alpha avoids this."
)


class Stream(IntEnum):
    """Each use of random numbers has its own stream, so that none disturbs another."""

    INTERVALS = 0
    POSTERIOR = 1
    PRIOR = 2


# From a table, and how many rows to take at once, to those rows' predictive and (n, K, S) draws.
type Sampler = Callable[[Table, int], Iterator[tuple[slice | Array, Array, Array]]]


class Joint(NamedTuple):
    """The log joint of some rows, as c·εᵐ: see vanishing.py."""

    logs: Array  # (n, K)
    order: Values
    fixed: Array  # (n, K): the terms that depend on no drawn λ
    by_node: dict[AlphaDraws, Array]  # (n, K, nodes): the others, for each such λ


class Fit(Cached):
    """The statistics, the class probabilities and the columns' blocks, with their posteriors.

    Pass the `Solution` of an earlier inference, or a seed from which to find one.
    """

    sampled_part: type[Sampled] = Sampled
    remainder = ""  # why the columns' own factors may not multiply to the joint

    def __init__(
        self, statistics: Statistics, settings: Settings, solution: Solution | int
    ) -> None:
        blocks = build_blocks(statistics, settings)
        if not isinstance(solution, Solution):
            solution = solve(blocks, settings, solution)
        self.statistics, self.settings, self.solution = statistics, settings, solution
        self.classes, self.size = statistics.classes, solution.chains * solution.draws
        self.alphas = {name: AlphaDraws(v) for name, v in solution.alphas.items() if np.ndim(v)}
        self.parts: list[Exact] = []
        for block, draws in zip(blocks, solution.samples, strict=True):
            if isinstance(block, DirichletBlock) and block.learns:
                if (name := block.learns[0]) in self.alphas:
                    self.parts.append(Mixed(block, self.alphas[name]))
                    continue
                block = block.at(solution.alphas[name])
            self.parts.append(Exact(block) if draws is None else self.sampled_part(block, draws))
        self.class_prob, *self.column_parts = self.parts
        self.blocks = [part.block for part in self.parts]
        self.conjugate = not self.alphas and all(block.conjugate for block in self.blocks)
        nodes = AlphaDraws.NODES if self.alphas else 1
        self.chunk_rows = min(1 << 16, max(2 * WORKING_CELLS // (len(self.classes) * nodes), 1))
        self.keeps_draws = self.size * sum(part.held for part in self.parts) <= KEPT_DRAWS

    def require_priors(self, what: str) -> None:
        """Refuse `what` if the priors are unknown, as they are in given.py."""

    def for_another_class_prior(self) -> Solution:
        """The solution, less any draws of the class probabilities."""
        return replace(self.solution, samples=[None, *self.solution.samples[1:]])

    def read(self, X: Rows) -> Table:
        """X, with its columns matched to the fit's."""
        table = Table.of(X, self.statistics.columns)
        warn_if_names_differ(X, table, "the model")
        return table

    def rng(self, stream: Stream, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.solution.seed, stream, len(key), *key])

    # The sum, for prediction and leave-one-out

    def joint(self, table: Table, estimate: str, recount: Recount | None = None) -> Joint:
        fixed = np.zeros((len(table), len(self.classes)), order="F")
        order: Values = 0.0
        weak: Array | bool = False
        by_node: dict[AlphaDraws, Array] = {}
        for part in self.parts:
            term = part.term(table, estimate, recount)
            order, weak = order + term.order, weak | term.weak
            if part.alpha and term.logs.ndim == 3:
                by_node[part.alpha] = term.logs + by_node.get(part.alpha, 0)
            else:
                fixed += term.logs
        total = fixed
        for alpha, logs in by_node.items():
            # Blocks that share a λ are independent only given it: multiply first, then average.
            mean = log_sum_exp(logs + np.log(alpha.weights), axis=2)
            square = log_sum_exp(2 * (logs - mean) + np.log(alpha.weights), axis=2)
            total = total + mean[..., 0]
            weak = weak | (self.size * np.exp(-square[..., 0]) < ENOUGH_DRAWS)
        if weak is not False:
            matters = log_softmax(total) > np.log(COULD_MATTER)
            table.note(FEW_DRAWS, np.count_nonzero((weak & matters).any(axis=1)))
        return Joint(total, order, fixed, by_node)

    def log_joint(self, table: Table, estimate: str) -> Array:
        """(n, K): log p(y, x | D), or the same at a point."""
        logs, order, *_ = self.joint(table, estimate)
        return np.where(np.greater(order, 0), -np.inf, logs) if np.ndim(order) else logs

    def log_scores(self, table: Table, estimate: str, recount: Recount | None = None) -> Array:
        """The log joint, or its limit in rows where it is zero for every class."""
        logs, order, *_ = self.joint(table, estimate, recount)
        if not np.ndim(order):
            return logs
        table.note(ALL_ZERO, np.count_nonzero((np.greater(order, 0) | np.isinf(logs)).all(axis=1)))
        return vanishing.limit(logs, order)

    def left_out_draws(self, recount: Recount) -> Iterator[tuple[slice, Array]]:
        """(n, K, S): the log joint without the row, given draws of what has no closed form."""
        for rows in spans(len(recount.table), WORKING_CELLS // (len(self.classes) * self.size)):
            table = recount.table.rows(rows)
            yield rows, np.asarray(sum(part.left_out(table, recount[rows]) for part in self.parts))

    # The sum, at draws of the parameters

    def draws(
        self,
        rng: np.random.Generator,
        which: Array,
        keeps: list[Keep] | None = None,
        prior: bool = False,
    ) -> tuple[list[Draws], dict[str, Array]]:
        """Each block's draws with these numbers, and each λ's."""
        pairs = list(zip_longest(self.parts, keeps or ()))
        if not prior:
            alphas = {name: alpha.draws[which] for name, alpha in self.alphas.items()}
            return [part.draws(rng, which, keep) for part, keep in pairs], alphas
        alphas, draws = {}, []
        for part, keep in pairs:
            block = part.block
            if isinstance(part, Mixed):
                name, rule = cast(tuple[str, Prior], block.learns)
                if name not in alphas:
                    alphas[name] = np.maximum(rule.draw(rng, len(which)).ravel(), 1e-300)
                block = part.block.at(alphas[name][:, None, None])
            draws.append(block.draw(rng, len(which), prior=True, keep=keep))
        return draws, alphas

    def log_prior(self, draws: list[Draws], alphas: dict[str, Array]) -> tuple[list[Draws], Draws]:
        """The prior's log density at what `draws` gives, term by term and in the same shapes."""
        terms = []
        for part, own in zip(self.parts, draws, strict=True):
            block = part.block
            if isinstance(part, Mixed):
                block = part.block.at(
                    alphas[cast(tuple[str, Prior], block.learns)[0]][:, None, None]
                )
            terms.append(block.log_prior(own) if block.names else {})
        rules = dict(block.learns for block in self.blocks if block.learns)
        return terms, {
            name: cast(Prior, rules[name]).log_pdf(lam[:, None, None], ALL).ravel()
            for name, lam in alphas.items()
        }

    def log_joint_at(self, encoded: list[Encoded], draws: list[Draws]) -> Array:
        """(n, K, S): log p(y, x | θ) at draws of every block."""
        terms = zip(self.blocks, encoded, draws, strict=True)
        return np.asarray(sum(log_density_at(block, x, own) for block, x, own in terms))

    def sampler(self) -> Sampler:
        """Draws of class probabilities, by the steps in conditioning.py."""
        for part in self.parts:
            part.check_proper()
        uniform = conditioning.stratified(self.rng(Stream.INTERVALS), self.size)
        rng = partial(self.rng, Stream.INTERVALS)
        joint_draws = JointDraws(self.parts, self.size, self.keeps_draws, rng)

        def sample(table: Table, most: int) -> Iterator[tuple[Array, Array, Array]]:
            logs, _, fixed, by_node = self.joint(table, "predictive")
            encoded, proba = [block.encode(table.quiet()) for block in self.blocks], softmax(logs)
            for rows, both in joint_draws(encoded, most):
                given_alpha = (own[rows][..., alpha.node] for alpha, own in by_node.items())
                joint = sum(given_alpha, fixed[rows, :, None])
                draws = conditioning.probabilities(conditioning.pick_class(joint, uniform), *both)
                if by_node:  # the row is evidence about λ too
                    draws = resample(draws, log_sum_exp(joint, axis=1))
                yield rows, proba[rows], draws

        return sample

    # The sum, term by term

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        """One row's factors, the class probabilities first. They multiply to its joint."""
        factors = [factor for part in self.column_parts for factor in part.factors(table, estimate)]
        unused = np.setdiff1d(
            range(len(table.columns)), np.hstack([b.positions for b in self.blocks])
        )
        nothing = np.zeros(len(self.classes))
        factors += [
            Factor(column, None, nothing, skipped="constant") for column in table.columns[unused]
        ]
        places = {column: position for position, column in enumerate(table.columns)}
        factors.sort(key=lambda factor: places.get(factor.feature, len(places)))
        factors[:0] = self.class_prob.factors(table, estimate)
        joint = self.log_joint(table, estimate)[0]
        with np.errstate(invalid="ignore"):
            rest = np.nan_to_num(joint - np.sum([factor.log_values for factor in factors], axis=0))
        if np.abs(rest).max() > 1e-9 * (1 + np.abs(joint[np.isfinite(joint)]).max(initial=0)):
            cause = "Monte Carlo error" if self.solution.sample_stats else "rounding error"
            cause = self.remainder or ("uncertainty in λ" if self.alphas else cause)
            factors.append(Factor(f"({cause})", None, rest))
        return factors

    def log_evidence(self, proper_only: bool = False) -> float:
        """With `proper_only`, blocks that have no evidence of their own are passed over."""
        self.require_priors("log_evidence_")
        if not self.conjugate:
            raise UndefinedError(
                "log_evidence_ is exact only under conjugate priors, and this model has a Prior. "
                "Compare such models with loo."
            )
        if not (proper_only or all(block.proper for block in self.blocks)):
            raise UndefinedError(
                "A concentration of 0 is no proper prior, so there is no log_evidence_. Use a "
                "positive alpha and class_alpha."
            )
        return sum(
            block.log_evidence()
            for block in self.blocks
            if block.proper and (block.names or not proper_only)
        )

    def information(self) -> pd.DataFrame:
        """Roughly how many nats each column, level or word tells of the class, the most first."""
        rows: list[tuple[object, object, float]] = []
        for part in self.column_parts:
            first = part.block.parameters[0]
            rows += zip(first.features, first.levels, part.block.information(), strict=True)
        table = pd.DataFrame(rows, columns=["feature", "level", "nats"], dtype=object)
        return table.astype({"nats": float}).sort_values("nats", ascending=False, kind="stable")

    def emphasis(self) -> Array:
        """(K,): weights that bring the training rows to a class prior that they did not set."""
        block, count = cast(ClassBlock, self.class_prob.block), self.statistics.class_count
        wanted = count if block.learned else block.point("mean")["class_prob"][:, 0] * (count > 0)
        return divide(wanted * count.sum(), wanted.sum() * count, 1)


def fit_of(model: BaseEstimator) -> Fit:
    """A model's `Fit`, or scikit-learn's error if it has none yet."""
    if not hasattr(model, "fit_"):
        check_is_fitted(model)
    return model.fit_
