"""A semi-naive model's equal-tailed intervals, from the very draws of `seminaive/intervals.py`.

Nothing is approximated, but three things are saved:

- The draws are logarithms in single precision, which keeps about five digits of p and of 1 − p.
- An end needs two neighbouring order statistics, and selection finds those without a sort.
- With two classes, both probabilities follow from one log-odds.

Every step works on one row's numbers alone, so a row's batch cannot change its interval. Shapes
have n rows, K classes, S draws, and W draws of the weights, which take turns. The S draws are
padded to R whole rounds of W, so that the weights' logits can be broadcast.
"""

import numpy as np
from scipy.special import expit

from bayesnb._util.arrays import Array, equal_tails, softmax, spans

CACHED_CELLS = 220_000  # how many drawn values are worked on at once
FAR = 1e30  # a logit or a variance is clipped here, within the range of single precision


class EqualTails:
    """Built from the sampler's (S,) uniform numbers and (K, S) noise."""

    def __init__(self, uniform: Array, noise: Array, n_weight_draws: int, ci_prob: float) -> None:
        self.n_draws = len(uniform)
        # Fixed weights have one draw, which is repeated so that NumPy's inner loops are long.
        self.width = n_weight_draws if n_weight_draws > 1 else self.n_draws
        self.uniform = self._in_rounds(uniform)
        self.ordered_uniform = np.sort(uniform)
        self.noise = self._in_rounds(noise).astype(np.float32)
        self.shares, below = np.modf(equal_tails(ci_prob) * (self.n_draws - 1))
        self.ranks = below.astype(int).tolist()

    def _in_rounds(self, values: Array) -> Array:
        """From (..., S) to (..., R, W)."""
        padding = np.zeros((*values.shape[:-1], -self.n_draws % self.width))
        padded = np.concatenate([values, padding], axis=-1)
        return padded.reshape(*values.shape[:-1], -1, self.width)

    def _without_padding(self, draws: Array) -> Array:
        """From (..., R, W) to (..., S)."""
        return draws.reshape(*draws.shape[:-2], -1)[..., : self.n_draws]

    def __call__(self, logits: Array, variances: Array) -> Array:
        """(n, 3, K): the predictive and both ends, from (n, K, W) logits and (n, K) variances."""
        proba = softmax(logits)
        n_rows, n_classes = variances.shape
        variances = np.minimum(variances, FAR)
        if n_classes == 2:
            ends_of = self._of_two_classes
            most_rows = CACHED_CELLS // self.uniform.size
        else:
            ends_of = self._of_many_classes
            most_rows = CACHED_CELLS // self.noise.size
        summary = np.empty((n_rows, 3, n_classes))
        summary[:, 0] = proba.mean(axis=2)
        for rows in spans(n_rows, most_rows):
            summary[rows, 1:] = ends_of(logits[rows], proba[rows], variances[rows])
        return summary

    def _of_two_classes(self, logits: Array, proba: Array, variances: Array) -> Array:
        v = variances.astype(np.float32)[..., None, None]
        # The second class's log-odds, if it is the one picked. Otherwise they fall by both v.
        centre = logits[:, 1] - logits[:, 0] + variances.sum(axis=1, keepdims=True) / 2
        log_odds = np.sqrt(v[:, 1]) * self.noise[1]
        log_odds -= np.sqrt(v[:, 0]) * self.noise[0]
        log_odds += np.clip(centre, -FAR, FAR).astype(np.float32)[:, None]
        first_is_picked = self.uniform < proba[:, 0, None]
        log_odds -= first_is_picked * v.sum(axis=1)

        neighbours = self._neighbours(self._without_padding(log_odds))
        of_second = self._interpolate(expit(neighbours))
        of_first = self._interpolate(expit(-neighbours))[:, ::-1]
        return np.stack([of_first, of_second], axis=2)

    def _of_many_classes(self, logits: Array, proba: Array, variances: Array) -> Array:
        rows = np.arange(len(logits))
        likeliest = proba.sum(axis=2).argmax(axis=1)
        draws = self._logit_draws(logits, proba, variances)
        draws -= draws.max(axis=1, keepdims=True)
        joint = np.exp(draws)
        # The likeliest class mostly has exactly 1. Leaving that out keeps the digits of 1 − p.
        joint[rows, likeliest] -= 1
        draws -= np.log1p(joint.sum(axis=1, keepdims=True))
        neighbours = self._neighbours(self._without_padding(draws))
        return self._interpolate(np.exp(neighbours)).mT

    def _logit_draws(self, logits: Array, proba: Array, variances: Array) -> Array:
        """(n, K, R, W). The picked class has seen the row, and so gains its variance."""
        centres = logits - logits.max(axis=1, keepdims=True) - variances[..., None] / 2
        v = variances.astype(np.float32)
        draws = np.sqrt(v)[..., None, None] * self.noise
        draws += np.maximum(centres, -FAR).astype(np.float32)[:, :, None]

        upper = np.cumsum(proba, axis=1)
        upper[:, -1] = np.inf
        lower = np.concatenate([np.zeros_like(upper[:, :1]), upper[:, :-1]], axis=1)
        # Most classes are too unlikely for any of the uniform numbers to pick them.
        first_reached = np.searchsorted(self.ordered_uniform, lower.min(axis=2))
        first_beyond = np.searchsorted(self.ordered_uniform, upper.max(axis=2))
        row, k = np.nonzero(first_beyond > first_reached)
        picked = (self.uniform >= lower[row, k, None]) & (self.uniform < upper[row, k, None])
        draws[row, k] += picked * v[row, k, None, None]
        return draws

    def _neighbours(self, draws: Array) -> Array:
        """(..., 2 ends, 2): the order statistics on either side of each end. It reorders `draws`.

        NumPy's selection is vectorised only when it is asked for one rank at a time.
        """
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

    def _interpolate(self, neighbours: Array) -> Array:
        """(..., 2): each end, between its neighbours, as in `np.quantile`."""
        return neighbours[..., 0] + self.shares * (neighbours[..., 1] - neighbours[..., 0])
