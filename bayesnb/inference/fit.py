"""`Fit`: a fitted model's whole posterior, and the one place that adds up its terms.

    log p(y, x | D) = log E[π_y] + Σⱼ log E[p(xⱼ | θ_yj)]

That sum is all that is naive about naive Bayes. Prediction, leave-one-out, intervals and
explanations each ask for it in their own form.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from bayesnb.errors import UndefinedError
from bayesnb.families.base import ENOUGH_DRAWS, Block, Conditioner, Draws, Factor
from bayesnb.families.class_prob import KnownClassBlock
from bayesnb.inference.parts import AlphaDraws, Exact, Mixed, Sampled
from bayesnb.inference.solution import Settings, Solution
from bayesnb.inference.solve import build_blocks, solve
from bayesnb.numerics import WORKING_CELLS, Array, divide, log_softmax, log_sum_exp, spans
from bayesnb.statistics import Statistics
from bayesnb.table import Table
from bayesnb.target import Target

# Drawn parameters that are kept between chunks of rows. A larger model redraws them from the seed.
KEPT_DRAWS = 8 * WORKING_CELLS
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
    REPLICATES = 3


class Fit:
    """The statistics, the class probabilities and the columns' blocks, with their posteriors.

    Pass the `Solution` of an earlier inference, or a seed from which to find one.
    """

    def __init__(
        self, statistics: Statistics, settings: Settings, solution: Solution | int
    ) -> None:
        blocks: list[Any] = build_blocks(statistics, settings)
        if not isinstance(solution, Solution):
            solution = solve(blocks, settings, solution)
        self.statistics, self.settings, self.solution = statistics, settings, solution
        self.classes, self.size = statistics.classes, solution.chains * solution.draws
        self.alphas: dict[str, AlphaDraws] = {}
        self.parts: list[Exact] = []
        for block, draws in zip(blocks, solution.samples, strict=True):
            lam: Any = solution.alphas[block.learns[0]] if block.learns else None
            if isinstance(lam, np.ndarray):
                alpha = self.alphas.setdefault(block.learns[0], AlphaDraws(lam))
                self.parts.append(Mixed(block, alpha))
            else:
                block = block if lam is None else block.at(lam)
                self.parts.append(Exact(block) if draws is None else Sampled(block, draws))
        self.class_prob, *self.column_parts = self.parts

    def for_another_class_prior(self) -> Solution:
        """The solution, less any draws of the class probabilities."""
        return replace(self.solution, samples=[None, *self.solution.samples[1:]])

    def read(self, X: Any) -> Table:
        """X, with its columns matched to the fit's."""
        return Table.of(X, self.statistics.columns)

    @property
    def blocks(self) -> list[Block]:
        return [part.block for part in self.parts]

    @property
    def column_blocks(self) -> list[Block]:
        return [part.block for part in self.column_parts]

    @property
    def conjugate(self) -> bool:
        return not self.alphas and all(block.conjugate for block in self.blocks)

    @property
    def chunk_rows(self) -> int:
        nodes = AlphaDraws.NODES if self.alphas else 1
        return min(1 << 16, max(2 * WORKING_CELLS // (len(self.classes) * nodes), 1))

    def rng(self, stream: Stream, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.solution.seed, stream, len(key), *key])

    def joint_terms(self, table: Table, estimate: str) -> tuple[Array, dict[str, Array], Any]:
        """The log joint in pieces: (n, K) from the blocks that need no λ drawn, (n, K, nodes)
        for each drawn λ, and where the first rests on too few draws."""
        total, weak = np.zeros((len(table), len(self.classes)), order="F"), False
        by_node: dict[str, Any] = {}
        for part in self.parts:
            if isinstance(part, Mixed) and estimate == "predictive":
                name = part.block.learns[0]
                by_node[name] = by_node.get(name, 0) + part.node_log_likelihood(table)
            else:
                logs, few_draws = part.log_likelihood(table, estimate)
                total += logs
                weak = weak | few_draws
        return total, by_node, weak

    def log_joint(self, table: Table, estimate: str) -> Array:
        """(n, K): log p(y, x | D) = log E[π] + Σ log E[p(xⱼ | θ)], or the same at a point."""
        return self.combine(table, *self.joint_terms(table, estimate))

    def combine(self, table: Table, total: Array, by_node: dict[str, Array], weak: Any) -> Array:
        for name, logs in by_node.items():
            # Blocks that share a λ are independent only given it: multiply first, then average.
            log_weights = np.log(self.alphas[name].weights)
            mean = log_sum_exp(logs + log_weights, axis=2)
            square = log_sum_exp(2 * (logs - mean) + log_weights, axis=2)
            total = total + mean[..., 0]
            weak = weak | (self.size * np.exp(-square[..., 0]) < ENOUGH_DRAWS)
        if weak is not False:
            matters = log_softmax(total) > np.log(COULD_MATTER)
            table.note(FEW_DRAWS, (weak & matters).any(axis=1).sum())
        return total

    def log_scores(self, table: Table, estimate: str) -> Array:
        """The log joint, except in rows where it is zero for every class."""
        joint = self.log_joint(table, estimate)
        if joint.min(initial=0) > -np.inf:
            return joint
        stuck = np.isneginf(joint).all(axis=1)
        if stuck.any():
            table.note(ALL_ZERO, stuck.sum())
            rows = table.rows(stuck).quiet()
            order, logs = np.zeros((2, *joint[stuck].shape))
            for part in self.parts:
                if part.block.conjugate or estimate == "mle":
                    m, c = part.block.vanishing(part.block.encode(rows), estimate)
                else:
                    m, c = 0.0, part.log_likelihood(rows, estimate)[0]
                order, logs = order + m, logs + c
            joint[stuck] = leading_terms(order, logs)
        return joint

    def left_out(self, table: Table, target: Target, estimate: str) -> Array:
        """(n, K): `log_scores` for training rows, each from a fit without it."""
        terms = (block.without_own_row(table, target, estimate) for block in self.blocks)
        return leading_terms(*sum(terms, np.array(0.0)))

    def left_out_draws(self, table: Table, target: Target) -> Iterator[tuple[slice, Array]]:
        """(n, K, S): the log joint without the row, given draws of what has no closed form."""
        for rows in spans(len(table), WORKING_CELLS // (len(self.classes) * self.size)):
            yield rows, np.asarray(sum(part.left_out(table, target, rows) for part in self.parts))

    def log_joint_at(self, encoded: list[Any], draws: list[Draws]) -> Array:
        """(n, K, S): log p(y, x | θ) at draws of every block, up to a constant for each row."""
        terms = zip(self.blocks, encoded, draws, strict=True)
        return np.asarray(sum(block.draw_log_likelihood(x, own) for block, x, own in terms))

    @property
    def keeps_draws(self) -> bool:
        return self.size * sum(block.conditioner_size for block in self.blocks) <= KEPT_DRAWS

    def conditioner(self) -> Callable[[list[Any]], Array]:
        """A function from each block's encoding of some rows to two (n, K, S) log joints: at
        posterior draws, and at draws from the posterior updated with the row in that class."""
        kept: dict[tuple[int, int], Conditioner] = {}

        def of_part(number: int, span: slice) -> Conditioner:
            if (key := (number, span.start)) in kept:
                return kept[key]
            made = self.parts[number].conditioner(self.rng(Stream.INTERVALS, *key), span)
            return kept.setdefault(key, made) if self.keeps_draws else made

        def condition(encoded: list[Any]) -> Array:
            both = np.zeros((2, encoded[0].shape[0], len(self.classes), self.size))
            for number, (block, x) in enumerate(zip(self.blocks, encoded, strict=True)):
                for span in spans(self.size, KEPT_DRAWS // 4 // max(block.conditioner_size, 1)):
                    for total, term in zip(both, of_part(number, span)(x), strict=True):
                        total[..., span] += term
            return both

        return condition

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        """One row's factors, the class probabilities first. They multiply to its joint."""
        factors = [factor for part in self.column_parts for factor in part.working(table, estimate)]
        unused = np.setdiff1d(
            range(len(table.columns)), np.hstack([b.positions for b in self.blocks])
        )
        nothing = np.zeros(len(self.classes))
        factors += [
            Factor(column, None, nothing, skipped="constant") for column in table.columns[unused]
        ]
        places = {column: position for position, column in enumerate(table.columns)}
        factors.sort(key=lambda factor: places.get(factor.feature, len(places)))
        factors[:0] = self.class_prob.working(table, estimate)
        joint = self.log_joint(table, estimate)[0]
        with np.errstate(invalid="ignore"):
            rest = np.nan_to_num(joint - np.sum([factor.log_values for factor in factors], axis=0))
        if np.abs(rest).max() > 1e-9 * (1 + np.abs(joint[np.isfinite(joint)]).max(initial=0)):
            cause = "Monte Carlo error" if self.solution.sample_stats else "rounding error"
            factors.append(Factor(f"({'uncertainty in λ' if self.alphas else cause})", None, rest))
        return factors

    def emphasis(self) -> Array:
        """(K,): weights that bring the training rows to a class prior that they did not set."""
        block, count = self.class_prob.block, self.statistics.class_count
        if not isinstance(block, KnownClassBlock):
            return np.ones(len(count))
        wanted = block.point("mean")["class_prob"][:, 0] * (count > 0)
        return divide(wanted * count.sum(), wanted.sum() * count, 1)

    def log_evidence(self) -> float:
        if not self.conjugate:
            raise UndefinedError(
                "log_evidence_ is exact only under conjugate priors, and this model has a Prior. "
                "Compare such models with loo."
            )
        if not all(block.proper for block in self.blocks):
            raise UndefinedError(
                "A concentration of 0 is no proper prior, so there is no log_evidence_. Use a "
                "positive alpha and class_alpha."
            )
        return sum(block.log_evidence() for block in self.blocks)

    def information(self) -> pd.DataFrame:
        """Roughly how many nats each column, level or word tells of the class."""
        names = ["feature", "level", "nats"]
        pieces = [
            pd.DataFrame(
                dict(zip(names, (*block.labels(), block.information()), strict=True)), dtype=object
            )
            for block in self.column_blocks
        ]
        table = pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame(columns=names)
        return table.astype({"nats": float}).sort_values("nats", ascending=False, kind="stable")


def leading_terms(order: Array, logs: Array) -> Array:
    """Of terms c·εᵐ, only those with the least m survive as ε goes to zero."""
    order = np.where(np.isneginf(logs), np.inf, order)
    return np.where(order <= order.min(axis=1, keepdims=True) + 1e-9, logs, -np.inf)
