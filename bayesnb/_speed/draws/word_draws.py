"""Draws of a Multinomial's likelihood for one row, which need only the row's own words."""

import numpy as np
from scipy import sparse

from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    log_add,
    log_gamma_draws,
    log_sum_exp,
    row_generator,
    spans,
    subtract_counts,
)
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.families.block import Conditioner


def conditioner(posterior: Dirichlet, seed: int, size: int, sampled: Array | None) -> Conditioner:
    """θ is Gammas over their total T, and seeing a word x times adds a Gamma(x) to its Gamma and
    to T. The row's words need a Gamma each; the rest share one. `sampled` is MCMC's log θ."""
    # Words come first and draws last, so that each step runs along long rows of memory.
    counts, n_classes = posterior.counts.T[..., None], len(posterior.counts)
    alpha = np.array(posterior.alpha, ndmin=3).T
    total_alpha = alpha.sum(axis=0) * (len(counts) // len(alpha))
    alpha = np.broadcast_to(alpha, (len(counts), *alpha.shape[1:]))
    # (K, S or 1). Summing the two apart avoids an array of every word in every draw.
    concentration = counts.sum(axis=0) + total_alpha

    def one_row(words: Array, times: Array) -> Array:
        rng, rest = row_generator(seed, words, times), concentration
        if sampled is None:
            rest = subtract_counts(rest, counts[words].sum(axis=0) + alpha[words].sum(axis=0))
        log_total = log_gamma_draws(rng, rest, (n_classes, size))
        sums, log_gain = np.zeros((2, n_classes, size)), np.full((1, size), -np.inf)
        for some in spans(len(words), WORKING_CELLS // (size * n_classes)):
            word = words[some]
            extra = log_gamma_draws(rng, times[some, None, None], (len(word), 1, size))
            if sampled is None:
                logs = log_gamma_draws(
                    rng, counts[word] + alpha[word], (len(word), n_classes, size)
                )
                log_total = log_add(log_total, log_sum_exp(logs, axis=0)[0])
            else:
                logs = sampled.T[word] + log_total
            log_gain = log_add(log_gain, log_sum_exp(extra, axis=0)[0])
            sums[0] += np.tensordot(times[some], logs, axes=1)
            sums[1] += np.tensordot(times[some], log_add(logs, extra), axes=1)
        return sums - times.sum() * np.stack([log_total, log_add(log_total, log_gain)])

    def condition(x: sparse.csr_array) -> tuple[Array, Array]:
        result = np.zeros((2, x.shape[0], n_classes, size))
        for i in np.flatnonzero(np.diff(x.indptr)):
            stored = slice(x.indptr[i], x.indptr[i + 1])
            result[:, i] = one_row(x.indices[stored], x.data[stored])
        return result[0], result[1]

    return condition
