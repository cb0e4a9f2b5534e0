"""Run the generative model forwards: parameters, then a class, then a row."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb import limits
from bayesnb.errors import UndefinedError
from bayesnb.families.base import Draws
from bayesnb.inference.fit import Fit
from bayesnb.inference.parts import Exact, Mixed
from bayesnb.numerics import WORKING_CELLS, Array
from bayesnb.statistics import Statistics


def prior_draws(
    fit: Fit, rng: np.random.Generator, size: int, keeps: list[Any]
) -> tuple[list[Draws], dict[str, Array]]:
    """Each block's draws from its prior, and the draws of each λ that has a prior."""
    alphas: dict[str, Array] = {}
    draws = []
    for part, keep in zip(fit.parts, keeps, strict=True):
        block: Any = part.block
        if isinstance(part, Mixed):
            name, prior = block.learns
            if name not in alphas:
                alphas[name] = np.maximum(prior.draw(rng, size, np.array(["all"]), 1), 1e-300)
            block = block.at(alphas[name])
        draws.append(block.draw(rng, size, prior=True, keep=keep))
    return draws, {name: lam.ravel() for name, lam in alphas.items()}


def _posterior_draws(fit: Fit, rng: np.random.Generator, size: int) -> list[Draws]:
    chosen = rng.integers(fit.size, size=size)
    return [
        part.block.draw(rng, size) if type(part) is Exact else part.draws(rng, chosen)
        for part in fit.parts
    ]


def sample(
    fit: Fit,
    statistics: Statistics,
    n: int,
    prior: bool,
    one_draw: bool,
    rng: np.random.Generator,
) -> tuple[Any, Array]:
    blocks, columns = fit.blocks, statistics.columns
    if prior and not all(block.proper for block in blocks):
        raise UndefinedError("A concentration of 0 leaves no prior to draw from.")
    if not statistics.sparse:
        limits.check_drawn_values(n * len(columns), "The rows", "Ask for fewer at a time.")
    # Each row has its own parameters, until there are too many to hold and rows take turns.
    most = max(4 * WORKING_CELLS // max(sum(block.size for block in blocks), 1), 1)
    size = 1 if one_draw else min(n, most)
    if prior:
        draws = prior_draws(fit, rng, size, [None] * len(blocks))[0]
    else:
        for block in blocks:
            block.check_posterior()
        draws = _posterior_draws(fit, rng, size)
    turn = np.arange(n) % size
    y = blocks[0].simulate(rng, draws[0], turn, turn)
    pieces = [
        block.as_input(block.simulate(rng, own, turn, y))
        for block, own in zip(blocks[1:], draws[1:], strict=True)
    ]
    positions = np.concatenate([block.positions for block in blocks])
    if statistics.sparse:
        cells = sparse.hstack([sparse.coo_array(_numbers(piece)) for piece in pieces], format="coo")
        X = sparse.csr_array((cells.data, (cells.row, positions[cells.col])), (n, len(columns)))
    else:
        frames = [pd.DataFrame(p.toarray()) if sparse.issparse(p) else p for p in pieces]
        X = pd.concat([pd.DataFrame(index=range(n)), *frames], axis=1).set_axis(positions, axis=1)
        X = X.reindex(columns=range(len(columns))).set_axis(columns, axis=1)
    return X, fit.classes[y]


def _numbers(piece: Any) -> Any:
    return piece if sparse.issparse(piece) else piece.to_numpy(dtype=np.float64)
