"""Draws of a Categorical's likelihood that need only the levels that the rows hold."""

from functools import lru_cache

import numpy as np

from bayesnb._util.arrays import WORKING_CELLS, Array, log_add, log_gamma_draws, subtract_counts
from bayesnb.families.block import Conditioner

KEPT = 16 * WORKING_CELLS


def conditioner(a: Array, total: Array, seed: int, size: int) -> Conditioner:
    """A row holds one level of each column, and that level's chance is a Beta(a, total − a), with
    both (L, K). Each level has its own seed, so its draws are the same in any batch."""
    shape = a.shape[1], size

    @lru_cache(KEPT // (2 * a.shape[1] * size))
    def of_level(place: int) -> Array:
        rng, own = np.random.default_rng([seed, place]), a[place, :, None]
        rest = log_gamma_draws(rng, subtract_counts(total[place, :, None], own), shape)
        plain = log_gamma_draws(rng, own, shape)
        logs = np.stack([plain, log_add(plain, np.log(rng.standard_exponential(shape)))])
        return logs - log_add(logs, rest)

    def condition(x: Array) -> tuple[Array, Array]:
        result = np.zeros((len(x), 2, *shape))
        for sums, places in zip(result, x.tolist(), strict=True):
            for place in places:
                if place >= 0:
                    sums += of_level(place)
        return result[:, 0], result[:, 1]

    return condition
