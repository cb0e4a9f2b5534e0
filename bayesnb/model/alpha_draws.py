"""The posterior of a λ that has a `Prior`."""

import numpy as np

from bayesnb._util.arrays import Array, log_sum_exp


class AlphaDraws:
    """Draws of λ, binned so that a prediction need not be worked out at every draw.

    Each bin's geometric mean is one of the `nodes`, and its share of the draws is among the
    `weights`. `node` says which bin each draw is in.
    """

    NODES = 64

    def __init__(self, draws: Array) -> None:
        self.draws = draws
        logs = np.log(draws)
        bins = np.digitize(logs, np.linspace(logs.min(), logs.max(), self.NODES + 1)[1:-1])
        _, self.node, count = np.unique(bins, return_inverse=True, return_counts=True)
        self.nodes = np.exp(np.bincount(self.node, logs) / count)
        self.weights = count / len(draws)

    def average(self, logs: Array) -> tuple[Array, Array]:
        """From logs at the nodes, on the last axis: the log of their mean over λ's posterior, and
        the effective number of draws behind that mean."""
        log_weights = np.log(self.weights)
        log_mean = log_sum_exp(logs + log_weights, axis=-1)
        log_mean_square = log_sum_exp(2 * (logs - log_mean) + log_weights, axis=-1)
        return log_mean[..., 0], len(self.draws) * np.exp(-log_mean_square[..., 0])

    def interpolate(self, values: Array) -> Array:
        """From values at the nodes, on the last axis, to values at every draw."""
        place = np.interp(np.log(self.draws), np.log(self.nodes), np.arange(len(self.nodes)))
        below = np.floor(place).astype(int)
        above = np.ceil(place).astype(int)
        return values[..., below] + (place - below) * (values[..., above] - values[..., below])
