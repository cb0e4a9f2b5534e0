"""Run the generative model forwards: parameters, then a class, then a row."""

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._util import limits
from bayesnb._util.arrays import WORKING_CELLS, Array
from bayesnb._util.errors import UndefinedError
from bayesnb.model.naive import NaiveModel


def sample(
    fit: NaiveModel, n: int, prior: bool, one_draw: bool, rng: np.random.Generator
) -> tuple[pd.DataFrame | sparse.csr_array, Array]:
    blocks, statistics, columns = fit.blocks, fit.statistics, fit.statistics.columns
    priors = fit.priors("Sampling from the prior") if prior else None
    if priors and not priors.proper:
        raise UndefinedError("A concentration of 0 leaves no prior to draw from.")
    if not statistics.sparse:
        limits.check_drawn_values(n * len(columns), "The rows", "Ask for fewer at a time.")
    # Each row has its own parameters, until there are too many to hold and rows take turns.
    most = max(4 * WORKING_CELLS // max(sum(block.n_parameters for block in blocks), 1), 1)
    size = 1 if one_draw else min(n, most)
    which = rng.integers(fit.n_draws, size=size)
    if priors:
        drawn, _ = priors.draws(rng, size)
    else:
        for posterior in fit.posteriors:
            posterior.check_proper()
        drawn, _ = fit.draws(rng, which)
    draws = dict(zip(blocks, drawn, strict=True))
    turn = np.arange(n) % size
    y = fit.class_block.simulate(rng, draws[fit.class_block], turn, turn)
    pieces = [
        block.decode(block.simulate(rng, draws[block], turn, y)) for block in fit.column_blocks
    ]
    positions = np.concatenate([block.positions for block in blocks])
    if statistics.sparse:
        numbers = (each if sparse.issparse(each) else each.astype(float) for each in pieces)
        cells = sparse.hstack(list(map(sparse.coo_array, numbers)), format="coo")
        X = sparse.csr_array((cells.data, (cells.row, positions[cells.col])), (n, len(columns)))
    else:
        frames = [pd.DataFrame(p.toarray()) if sparse.issparse(p) else p for p in pieces]
        X = pd.concat([pd.DataFrame(index=range(n)), *frames], axis=1).set_axis(positions, axis=1)
        X = X.reindex(columns=range(len(columns))).set_axis(columns, axis=1)
    return X, fit.classes[y]
