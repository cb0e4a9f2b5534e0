"""From statistics to a `Posterior`, by closed form or by MCMC."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesnb import limits
from bayesnb.arguments import number, one_of, probability, whole_number
from bayesnb.errors import listing
from bayesnb.families.base import Block, Context
from bayesnb.families.class_prob import class_block
from bayesnb.families.dirichlet_block import check_alpha
from bayesnb.inference.evidence import chosen_alphas, sharing
from bayesnb.inference.posterior import Solution
from bayesnb.prior import Prior
from bayesnb.statistics import Statistics


@dataclass(frozen=True)
class Settings:
    """The estimator's arguments that shape a fit."""

    families: Any
    alpha: Any
    class_alpha: Any
    class_prior: Any
    inference: str
    draws: int
    chains: int
    tune: int
    target_accept: float
    progress: bool

    def __post_init__(self) -> None:
        check_alpha("alpha", self.alpha)
        mcmc = one_of("inference", self.inference, ("conjugate", "mcmc")) == "mcmc"
        whole_number("draws", self.draws, 8 if mcmc else 1)  # R-hat needs a few
        whole_number("chains", self.chains, 1)
        if int(self.draws) * int(self.chains) > limits.DRAWS:
            raise ValueError(
                f"{self.chains:,} chains of {self.draws:,} draws is past the limit of "
                f"{limits.DRAWS:,} draws in all. Use fewer."
            )
        whole_number("tune", self.tune, 1)
        probability("target_accept", number("target_accept", self.target_accept))


def build_blocks(statistics: Statistics, settings: Settings) -> list[Block]:
    """The class probabilities, then the columns' blocks, each with its prior resolved."""

    def context(positions: Any) -> Context:
        columns, classes = statistics.columns[positions], statistics.classes
        return Context(positions, columns, classes, statistics.class_count, settings.alpha)

    blocks: list[Block] = []
    for (family, positions), part in zip(statistics.layout, statistics.parts, strict=True):
        blocks += family.blocks(part, context(positions))
    limits.check_parameters(1, sum(block.size for block in blocks))
    classes = class_block(settings.class_prior, settings.class_alpha, context(np.arange(0)))
    return [classes, *blocks]


def solve(blocks: list[Block], settings: Settings, seed: int) -> Solution:
    """Find what the closed forms do not give: learned values of λ, and MCMC draws."""
    groups = sharing(blocks)
    if isinstance(settings.alpha, str | Prior) and "alpha" not in groups:
        raise ValueError(
            f"alpha={settings.alpha!r} has nothing to learn: no Dirichlet prior uses it."
        )
    rules = {name: group[0].learns[1] for name, group in groups.items()}
    alphas = chosen_alphas(blocks)
    if settings.inference == "mcmc":
        from bayesnb.inference.nuts import sample

        return sample(blocks, alphas, settings, seed)
    for name, rule in rules.items():
        if isinstance(rule, Prior):
            raise ValueError(
                f"{name}={rule!r} is not conjugate: a posterior over λ has no closed form. Use "
                "inference='mcmc', or alpha='evidence' for the single best λ."
            )
    for block in blocks:
        if not block.conjugate:
            raise ValueError(
                f"{block.family!r} on {listing(block.context.columns)} is not conjugate, so its "
                "posterior has no closed form. Use inference='mcmc', or a conjugate prior."
            )
    return Solution(alphas, [None] * len(blocks), {}, settings.chains, settings.draws, seed)
