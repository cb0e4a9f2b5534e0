"""`Posterior`: the one interface to a fit, however it was found."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from bayesnb.errors import UndefinedError
from bayesnb.families.base import ENOUGH_DRAWS, Block, Draws
from bayesnb.families.class_prob import KnownClassBlock
from bayesnb.inference.parts import AlphaDraws, Exact, Mixed, Sampled
from bayesnb.numerics import WORKING_CELLS, Array, divide, log_softmax, log_sum_exp
from bayesnb.table import Table
from bayesnb.tags import saved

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


@saved("Solution", "alphas samples sample_stats chains draws seed")
@dataclass(frozen=True, eq=False)
class Solution:
    """What inference adds to the statistics. With them, it rebuilds the posterior exactly."""

    alphas: dict[str, Any]  # each learned λ: the evidence's choice, or its draws
    samples: list[Draws | None]  # for each block that NUTS sampled
    sample_stats: dict[str, Array]
    chains: int
    draws: int
    seed: int

    def shortened(self, draws: int) -> "Solution":
        """The first `draws` of each chain."""
        kept = np.arange(self.chains * self.draws) % self.draws < draws
        return replace(
            self,
            alphas={name: v[kept] if np.ndim(v) else v for name, v in self.alphas.items()},
            samples=[own and {name: v[kept] for name, v in own.items()} for own in self.samples],
            sample_stats={name: v[:, :draws] for name, v in self.sample_stats.items()},
            draws=min(draws, self.draws),
        )


class Posterior:
    def __init__(self, blocks: list[Any], solution: Solution) -> None:
        self.solution = solution
        self.size = solution.chains * solution.draws
        self.classes = blocks[0].classes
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

    @property
    def blocks(self) -> list[Block]:
        return [part.block for part in self.parts]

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

    def emphasis(self) -> Array:
        """(K,): weights that bring the training rows to a class prior that they did not set."""
        block, count = self.blocks[0], self.blocks[0].context.class_count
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
            for block in self.blocks[1:]
        ]
        table = pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame(columns=names)
        return table.astype({"nats": float}).sort_values("nats", ascending=False, kind="stable")


def leading_terms(order: Array, logs: Array) -> Array:
    """Of terms c·εᵐ, only those with the least m survive as ε goes to zero."""
    order = np.where(np.isneginf(logs), np.inf, order)
    return np.where(order <= order.min(axis=1, keepdims=True) + 1e-9, logs, -np.inf)
