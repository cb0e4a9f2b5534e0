"""From statistics to blocks, and from blocks to a `Solution`, by closed form or by MCMC."""

import numpy as np

from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing
from bayesnb.families.block import Conjugate, Context
from bayesnb.families.class_prob import class_block
from bayesnb.families.prior import Prior
from bayesnb.families.statistics import Statistics
from bayesnb.model.evidence import chosen_alphas, sharing
from bayesnb.model.solution import Settings, Solution


def build_blocks(statistics: Statistics, settings: Settings) -> list[Conjugate]:
    """The class probabilities, then the columns' blocks, each with its prior resolved."""

    def context(positions: Array) -> Context:
        columns, classes = statistics.names(positions), statistics.classes
        return Context(positions, columns, classes, statistics.class_count, settings.alpha)

    blocks: list[Conjugate] = []
    for (family, positions), part in zip(statistics.layout, statistics.parts, strict=True):
        blocks += family.blocks(part, context(positions))
    limits.check_parameters(1, sum(block.size for block in blocks))
    classes = class_block(settings.class_prior, settings.class_alpha, context(np.arange(0)))
    return [classes, *blocks]


def solve(blocks: list[Conjugate], settings: Settings, seed: int) -> Solution:
    """Find what the closed forms do not give: learned values of λ, and MCMC draws."""
    groups = sharing(blocks)
    if isinstance(settings.alpha, str | Prior) and "alpha" not in groups:
        raise ValueError(
            f"alpha={settings.alpha!r} has nothing to learn: no Dirichlet prior uses it."
        )
    alphas = chosen_alphas(blocks)
    if settings.inference == "mcmc":
        from bayesnb.model.nuts import sample

        return sample(blocks, alphas, settings, seed)
    for name, rule in dict(block.learns for block in blocks if block.learns).items():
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
