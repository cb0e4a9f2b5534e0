"""Confidence intervals for the scores. They count groups, so duplicates do not narrow them."""

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array, Values, equal_tails
from bayesnb._util.tails import beta_quantile, normal_quantile
from bayesnb.evaluation.scored_rows import Mean, ScoredRows

CI_PROB = 0.95
# The factor on a cross-validated standard error. On small samples of public tables, 95% intervals
# hold the accuracy on fresh rows 97% of the time with it, and 90% without.
SHARED_TRAINING = 1.2


def widened(mean: Mean, cross_validated: bool) -> Mean:
    """Cross-validated rows share their training rows, so their errors are not independent."""
    return mean._replace(error=mean.error * SHARED_TRAINING) if cross_validated else mean


def clopper_pearson(proportion: Values, n: Values, ci_prob: float) -> Array:
    """(2, …): the Clopper-Pearson interval of a proportion among n independent trials."""
    hits = np.asarray(proportion * n)
    low, high = equal_tails(ci_prob)
    lower = np.where(hits > 0, beta_quantile(low, np.maximum(hits, 1e-9), n - hits + 1), 0)
    upper = np.where(hits < n, beta_quantile(high, hits + 1, np.maximum(n - hits, 1e-9)), 1)
    return np.array([lower, upper])


def of_proportion(proportion: float, mean: Mean, max_trials: float) -> Array:
    """Korn and Graubard's interval: that of as many independent trials as would give this error.

    A perfect score has no error to go by, so `max_trials` caps them.
    """
    if np.isnan(proportion) or mean.n_groups < 2:
        return np.array([np.nan, np.nan])
    proportion = min(max(proportion, 0), 1)
    spread = mean.value * (1 - mean.value)
    error = mean.half_width(CI_PROB) / float(normal_quantile((1 + CI_PROB) / 2))
    trials = min(spread / error**2, max_trials) if error > 1e-12 else max_trials
    return clopper_pearson(proportion, trials, CI_PROB)


def of_area(auc: float, mean: Mean, scored: ScoredRows, cross_validated: bool) -> Array:
    is_rare = scored.labels != scored.prevalences.argmax()
    if not is_rare.any():
        return np.array([np.nan, np.nan])
    # A perfect area has no error, and rests on the rows outside the commonest class.
    max_trials = np.inf if mean.error > 1e-12 else 2 * effective_sample_size(scored, is_rare)
    lower, upper = of_proportion(auc, widened(mean, cross_validated), max_trials)
    if cross_validated:  # a small class is weakened by losing the very row that is scored
        sizes = np.bincount(scored.labels, scored.grouping.observations)
        upper = min(upper + np.mean(1 / 2 / sizes[sizes > 0]), 1)
    return np.array([lower, upper])


def of_loss(loss: float, mean: Mean) -> Array:
    """On the scale of logs, since a few large losses make the mean skewed."""
    if not 0 < mean.value < np.inf:
        return np.array([loss, loss])
    return loss * np.exp(np.array([-1, 1]) * min(mean.half_width(CI_PROB) / mean.value, 100))


def of_cost(cost: float, mean: Mean) -> Array:
    return cost + np.array([-1, 1]) * mean.half_width(CI_PROB)


def effective_sample_size(scored: ScoredRows, among: Array | None = None) -> float:
    """Kish's effective sample size of the rows, or of those for which `among` is true."""
    chosen = scored if among is None else scored[among]
    weights = chosen.weights / chosen.weights.sum()
    kish = 1 / (weights**2 / chosen.grouping.observations).sum()  # unequal weights count for less
    # The ranks of the rows' losses show how alike a group's are, even if every decision is right.
    ranks = pd.Series(chosen.rows.log_loss.to_numpy()).rank().to_numpy()
    design_effect = chosen.grouping.design_effect((ranks - weights @ ranks)[:, None], weights)[0]
    return float(kish / design_effect)
