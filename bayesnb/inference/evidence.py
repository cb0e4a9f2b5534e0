"""The λ that makes the training rows most probable."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from bayesnb.errors import warn
from bayesnb.numerics import Array, log_rising

SMALLEST, LARGEST = 1e-4, 1e4


def sharing(blocks: Sequence[Any]) -> dict[str, list[Any]]:
    """The blocks that share each λ that is not fixed."""
    groups: dict[str, list[Any]] = {}
    for block in blocks:
        if block.learns:
            groups.setdefault(block.learns[0], []).append(block)
    return groups


def chosen_alphas(blocks: Sequence[Any]) -> dict[str, Any]:
    """Each λ that the evidence is to choose."""
    groups = sharing(blocks).items()
    return {
        name: best_alpha(name, group) for name, group in groups if group[0].learns[1] == "evidence"
    }


def with_alpha(block: Any, alphas: dict[str, Any]) -> Any:
    """The block at its λ, if that is among the chosen."""
    return (
        block.at(alphas[block.learns[0]]) if block.learns and block.learns[0] in alphas else block
    )


def evidence_terms(blocks: Sequence[Any]) -> tuple[Array, ...]:
    terms = [block.dirichlet.evidence_terms() for block in blocks]
    return tuple(np.concatenate(each) for each in zip(*terms, strict=True))


def best_alpha(name: str, blocks: Sequence[Any]) -> float:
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
