"""Run the generative model forwards: parameters, then a class, then a row."""

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._util import limits
from bayesnb._util.arrays import WORKING_CELLS, Array
from bayesnb._util.errors import UndefinedError
from bayesnb.model.fit import Fit


def sample(
    fit: Fit, n: int, prior: bool, one_draw: bool, rng: np.random.Generator
) -> tuple[pd.DataFrame | sparse.csr_array, Array]:
    blocks, statistics, columns = fit.blocks, fit.statistics, fit.statistics.columns
    if prior:
        fit.require_priors("Sampling from the prior")
    if prior and not all(block.proper for block in blocks):
        raise UndefinedError("A concentration of 0 leaves no prior to draw from.")
    if not statistics.sparse:
        limits.check_drawn_values(n * len(columns), "The rows", "Ask for fewer at a time.")
    # Each row has its own parameters, until there are too many to hold and rows take turns.
    most = max(4 * WORKING_CELLS // max(sum(block.size for block in blocks), 1), 1)
    size = 1 if one_draw else min(n, most)
    for part in () if prior else fit.parts:
        part.check_proper()
    (class_draws, *draws), _ = fit.draws(rng, rng.integers(fit.size, size=size), prior=prior)
    turn = np.arange(n) % size
    y = fit.class_prob.block.simulate(rng, class_draws, turn, turn)
    pairs = zip((part.block for part in fit.column_parts), draws, strict=True)
    pieces = [block.decode(block.simulate(rng, own, turn, y)) for block, own in pairs]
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
