"""`Rounds`: a semi-naive sampler's draws, laid out so that the weights' draws can be broadcast.

The W draws of the weights take turns. So the S draws are padded to R whole rounds of W.
"""

import numpy as np

from bayesnb._util.arrays import Array, equal_tails

CACHED_CELLS = 220_000  # how many drawn values are worked on at once
FAR = 1e30  # a logit or a variance is clipped here, within the range of single precision
LEAST_WIDTH = 128  # fixed weights have one draw, which is repeated so that inner loops are long


class Rounds:
    """Built from the sampler's (S,) uniform numbers and (K, S) noise."""

    def __init__(self, uniform: Array, noise: Array, n_weight_draws: int, ci_prob: float) -> None:
        self.n_draws = len(uniform)
        self.width = n_weight_draws if n_weight_draws > 1 else LEAST_WIDTH
        self.uniform = self._in_rounds(uniform)  # (R, W)
        self.noise = self._in_rounds(noise)  # (K, R, W)
        self.n_first = max(len(self.uniform) // 8, 1)  # rounds, for classes that matter little
        self.levels = equal_tails(ci_prob)
        self.error_in_level = np.sqrt(self.levels.prod() / self.n_draws)  # of an end, by chance
        self.shares, below = np.modf(self.levels * (self.n_draws - 1))
        self.ranks = below.astype(int).tolist()

    def _in_rounds(self, values: Array) -> Array:
        padding = np.zeros((*values.shape[:-1], -self.n_draws % self.width))
        padded = np.concatenate([values, padding], axis=-1).astype(np.float32)
        return padded.reshape(*values.shape[:-1], -1, self.width)

    def neighbours(self, in_rounds: Array) -> Array:
        """(..., 2 ends, 2): the order statistics on either side of each end. It reorders the draws.

        NumPy's selection is vectorised only when it is asked for one rank at a time.
        """
        draws = in_rounds.reshape(*in_rounds.shape[:-2], -1)[..., : self.n_draws]
        low, high = self.ranks
        neighbours = np.empty((*draws.shape[:-1], 2, 2))
        draws.partition(high)
        neighbours[..., 1, 0] = draws[..., high]
        neighbours[..., 1, 1] = draws[..., min(high + 1, self.n_draws - 1) :].min(axis=-1)
        if low == high:  # both ends lie between the same two draws
            neighbours[..., 0, :] = neighbours[..., 1, :]
            return neighbours
        draws[..., : high + 1].partition(low + 1)
        neighbours[..., 0, 0] = draws[..., : low + 1].max(axis=-1)
        neighbours[..., 0, 1] = draws[..., low + 1]
        return neighbours

    def interpolate(self, neighbours: Array) -> Array:
        """(..., 2): each end, between its neighbours, as in `np.quantile`."""
        return neighbours[..., 0] + self.shares * (neighbours[..., 1] - neighbours[..., 0])
