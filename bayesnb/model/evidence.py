"""The λ that makes the training rows most probable."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from bayesnb._util.arrays import Array, Values, log_rising
from bayesnb._util.errors import warn
from bayesnb.families.block import Block, alpha_rules
from bayesnb.families.shared.dirichlet_block import DirichletBlock

SMALLEST, LARGEST = 1e-4, 1e4


def blocks_by_alpha(blocks: Sequence[Block]) -> dict[str, list[DirichletBlock]]:
    """The blocks that share each λ that is not fixed."""
    groups: dict[str, list[DirichletBlock]] = {}
    for block in blocks:
        if isinstance(block, DirichletBlock) and block.learned_alpha:
            groups.setdefault(block.learned_alpha.name, []).append(block)
    return groups


def chosen_alphas(blocks: Sequence[Block]) -> dict[str, Values]:
    """Each λ that the evidence is to choose."""
    rules = alpha_rules(blocks)
    groups = blocks_by_alpha(blocks).items()
    return {name: best_alpha(name, group) for name, group in groups if rules[name] == "evidence"}


def with_alpha[B: Block](block: B, alphas: Mapping[str, Values]) -> B:
    """The block at its λ, if that is among the chosen."""
    if (
        isinstance(block, DirichletBlock)
        and block.learned_alpha
        and block.learned_alpha.name in alphas
    ):
        return block.with_alpha(alphas[block.learned_alpha.name])
    return block


def evidence_terms(blocks: Sequence[DirichletBlock]) -> Array:
    """The log evidence of any λ as Σ times · log_rising(size · λ, count): those three rows.

    Equal counts share a term, so a vocabulary of 50,000 words needs only a few hundred.
    """
    terms = []
    for block in blocks:
        counts, totals = block.data[0], block.prior.by_group(block.data[0])
        count, times = np.unique(counts[counts > 0], return_counts=True)
        pairs = np.stack([np.broadcast_to(block.prior.sizes, totals.shape).ravel(), totals.ravel()])
        pairs, repeats = np.unique(pairs, axis=1, return_counts=True)
        terms += [np.stack([times, np.ones(len(count)), count]), np.vstack([-repeats, pairs])]
    return np.hstack(terms)


def best_alpha(name: str, blocks: Sequence[DirichletBlock]) -> float:
    times, size, count = evidence_terms(blocks)

    def cost(log_lam: float) -> float:
        return -float(times @ log_rising(size * np.exp(log_lam), count))

    # A grid first, since a sum over columns can have more than one peak.
    grid = np.linspace(np.log(SMALLEST), np.log(LARGEST), 33)
    costs = np.array([cost(point) for point in grid])
    if np.ptp(costs) < 1e-7:
        warn(f"The evidence is the same for every λ, so {name} is 1. There are too few rows.")
        return 1.0
    best = int(costs.argmin())
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(cost, bounds=bounds, method="bounded", options={"xatol": 1e-8})
    if best in (0, len(grid) - 1) and abs(found.x - grid[best]) < 0.05:
        edge = LARGEST if best else SMALLEST
        meaning = "every level is about equally likely" if best else "each class keeps to one level"
        warn(
            f"The evidence is highest at the edge of the range searched, so {name} is {edge:g}: "
            f"in these rows {meaning}. Consider a fixed λ, or a Prior."
        )
        return edge
    return float(np.exp(found.x))
