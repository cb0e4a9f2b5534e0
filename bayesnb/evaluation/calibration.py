"""Whether things happen as often as the model says.

A *check* takes some rows and one event, and compares how often the event happened with the sum of
its probabilities. The checks come in three families:

- `total`: each class, over all the rows;
- `bin`: each class, and the likeliest class, within bins of its probability;
- `confident`: the likeliest class, wherever its probability is at least 0.75.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betainc, logit

from bayesnb._util.arrays import Array, divide
from bayesnb._util.tails import beta_quantile
from bayesnb.evaluation.intervals import clopper_pearson
from bayesnb.evaluation.scored_rows import ScoredRows

CONFIDENT = 0.75  # nearer a tie, leave-one-out probabilities are biased against the row's own class
# The bins narrow towards 0 and 1, where a point of error is a larger factor in the odds.
CONFIDENCE_BINS = (0, 0.5, 0.75, 0.9, 0.99, 1)
RISK_BINS = (-np.inf, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1)
LIKELIEST = -1  # in place of a class

# Significance levels, for each family of checks after Bonferroni's correction. To condemn a model
# takes stronger evidence than to withhold trust.
ALPHA = 0.01
SUSPECT_ALPHA = 0.05

# Enough rows make any error significant, so it must also be material: half the tolerance, or for a
# rare event, a factor in the odds that would change a decision.
MATERIAL_DIFFERENCE = 0.05
MATERIAL_ODDS_RATIO = 1.5
MIN_MISCOUNTED = 0.01  # of the class; 0.0001 against 0.0003 is a large ratio that harms nobody
SEVERE_ODDS_RATIO = 2.0  # twice the mistakes that the model expects
TOLERANCE = 0.1  # "can be trusted" means that the rows rule out a larger error in a probability


def check_calibration(scored: ScoredRows) -> pd.DataFrame:
    """A row for each check, as `compare` gives it, with its `family` and `label`.

    `is_miscalibrated` marks an error that is material and significant, and `is_suspect` one that
    may be chance. `is_overconfident` means that probabilities are more extreme than what happened.
    """
    n_classes = scored.proba.shape[1]
    every_row = np.ones((len(scored.rows), 1), dtype=bool)
    pieces = []
    # Of two classes, the rarer one's checks say all that there is to say.
    for k in [int(scored.prevalences.argmin())] if n_classes == 2 else range(n_classes):
        predicted = scored.proba[:, k]
        members = np.hstack([every_row, _in_bins(predicted, RISK_BINS)])
        checks = compare(scored, predicted, scored.labels == k, members)
        is_above_usual = checks.predicted > scored.prevalences[k]
        checks["is_overconfident"] = (checks.predicted > checks.observed) == is_above_usual
        checks["family"] = np.where(checks.index == 0, "total", "bin")
        pieces.append(checks.assign(label=k))
    confidence = scored.rows.confidence.to_numpy()
    members = np.column_stack([confidence >= CONFIDENT, _in_bins(confidence, CONFIDENCE_BINS)])
    checks = compare(scored, confidence, scored.rows.right.to_numpy(), members)
    checks["is_overconfident"] = checks.predicted > checks.observed
    # Pooled over the classes, a point or two of underconfidence is significant, and is mostly due
    # to the folds' smaller training sets. Each class's own checks find any that is material.
    checks["is_material"] &= checks.is_overconfident | (
        checks.observed - checks.predicted > TOLERANCE
    )
    checks["family"] = np.where(checks.index == 0, "confident", "bin")
    pieces.append(checks.assign(label=LIKELIEST))
    checks = pd.concat(pieces, ignore_index=True)
    checks["is_overconfident"] &= checks.family != "total"
    corrected = checks.p_value * checks.groupby("family").rows.transform("size")
    checks["is_miscalibrated"] = checks.is_material & (corrected < ALPHA)
    checks["is_suspect"] = checks.is_material & (corrected < SUSPECT_ALPHA)
    return checks


def compare(scored: ScoredRows, predicted: Array, happened: Array, members: Array) -> pd.DataFrame:
    """One event's probabilities against what happened, among each column of (n, m) `members`.

    The result has a row for each such column that has rows: their number as `rows`, the `predicted`
    and `observed` proportions, their `odds_ratio` as a number from 1 up, and the effective number
    of independent `trials`.
    """
    present = np.flatnonzero(members.any(axis=0))
    weights = scored.weights[:, None] * members[:, present]
    rows = weights.sum(axis=0)
    mean_predicted = np.clip(predicted @ weights / rows, 0, 1)
    observed = np.clip(happened @ weights / rows, 0, 1)
    errors = ((happened - predicted)[:, None] - (observed - mean_predicted)) * members[:, present]
    trials = rows / _design_effect(scored, happened, errors, mean_predicted)
    # Half a trial on each side keeps the odds finite where a thing never happened.
    odds = logit((observed * trials + 0.5) / (trials + 1)) - logit(
        (mean_predicted * trials + 0.5) / (trials + 1)
    )
    odds = np.exp(np.abs(odds))
    gap = np.abs(observed - mean_predicted)
    events = scored.weights @ happened
    class_size = min(events, scored.weights.sum() - events)
    is_material = ((gap > MATERIAL_DIFFERENCE) | (odds > MATERIAL_ODDS_RATIO)) & (
        gap * rows > MIN_MISCOUNTED * class_size
    )
    table = {
        "rows": rows,
        "predicted": mean_predicted,
        "observed": observed,
        "trials": trials,
        "odds_ratio": odds,
    }
    table |= {
        "p_value": _binomial_test(observed * trials, trials, mean_predicted),
        "is_material": is_material,
    }
    return pd.DataFrame(table, present)


def _design_effect(scored: ScoredRows, happened: Array, errors: Array, predicted: Array) -> Array:
    """(m,): Kish's design effect. Duplicates, weights and groups make several rows one trial."""
    weights = scored.weights
    estimated = divide(scored.grouping.variance(errors, weights), weights @ errors**2, 0)
    # Where an event never happened, the errors cannot show that its rows are duplicated.
    squares = weights**2 / scored.grouping.observations
    overall = squares.sum() / weights.sum()
    of_event = divide(squares @ happened, weights @ happened, overall)
    of_others = divide(squares @ ~happened, weights @ ~happened, overall)
    return np.maximum(estimated, (1 - predicted) * of_event + predicted * of_others)


def _binomial_test(hits: Array, trials: Array, chance: Array) -> Array:
    """The two-sided p-value. The Beta function's form of the tails takes fractional counts."""
    misses = np.maximum(trials - hits, 0)
    so_many = np.where(hits > 0, betainc(np.maximum(hits, 1e-9), misses + 1, chance), 1)
    so_few = np.where(misses > 0, betainc(np.maximum(misses, 1e-9), hits + 1, 1 - chance), 1)
    return np.minimum(2 * np.minimum(so_many, so_few), 1)


def _in_bins(values: Array, edges: Sequence[float]) -> Array:
    return np.digitize(values, edges[1:-1], right=True)[:, None] == np.arange(len(edges) - 1)


def overconfident(checks: pd.DataFrame) -> pd.DataFrame:
    return checks[checks.is_miscalibrated & checks.is_overconfident]


def worst(checks: pd.DataFrame) -> pd.Series:
    """Of some checks, the one to tell the user of: the broadest, and then the least like chance."""
    order = np.lexsort((checks.p_value, ~checks.is_overconfident, checks.family == "bin"))
    return checks.iloc[order[0]]


def confidence_bounds(checks: pd.DataFrame) -> Array:
    """(2, checks): a 90% interval for how often each event really happens."""
    return clopper_pearson(checks.observed.to_numpy(), checks.trials.to_numpy(), 0.9)


def reliability(scored: ScoredRows, positive: int | None) -> pd.DataFrame:
    """For a reliability diagram: each bin, with the `lower` and `upper` ends of a 90% interval.

    It is about the class `positive`, or else the likeliest class.
    """
    if positive is None:
        predicted = scored.rows.confidence.to_numpy()
        happened = scored.rows.right.to_numpy()
    else:
        predicted = scored.proba[:, positive]
        happened = scored.labels == positive
    edges = CONFIDENCE_BINS if positive is None else RISK_BINS
    bins = compare(scored, predicted, happened, _in_bins(predicted, edges))
    hits = bins.observed * bins.trials
    jeffreys = hits + 0.5, bins.trials - hits + 0.5
    bins["lower"] = np.fmin(beta_quantile(0.05, *jeffreys), bins.observed)
    bins["upper"] = np.fmax(beta_quantile(0.95, *jeffreys), bins.observed)
    return bins


def by_confidence(rows: pd.DataFrame) -> pd.DataFrame:
    """For bins of confidence in the likeliest class, how often that class was right."""
    return _binned_means(
        rows.weight, CONFIDENCE_BINS, confidence=rows.confidence, accuracy=rows.right
    )


def by_risk(rows: pd.DataFrame) -> pd.DataFrame:
    """For two classes, and bins of the second's probability, how often it was the label."""
    return _binned_means(
        rows.weight, RISK_BINS, predicted=rows.last_class, observed=rows.label == 1
    )


def _binned_means(weight: pd.Series, edges: Sequence[float], **values: pd.Series) -> pd.DataFrame:
    """The rows and the mean of the `values`, in bins of the first of them."""
    sums = pd.DataFrame({"rows": weight} | {name: weight * v for name, v in values.items()})
    bins = pd.cut(next(iter(values.values())).to_numpy(), list(edges))
    sums = sums.groupby(bins, observed=True).sum().rename_axis("band").query("rows > 0")
    return sums.assign(**{name: sums[name] / sums.rows for name in values})
