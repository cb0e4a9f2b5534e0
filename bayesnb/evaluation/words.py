"""Which words point to each class.

A word's *ratio* is its relative frequency in one class, over that in all the other classes.
Words are ranked by the lower end of that ratio's credible interval, so that a word which was seen
only once does not lead.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma

from bayesnb._data import Table
from bayesnb._data.target import class_places
from bayesnb._util.arrays import WORKING_CELLS, Array, equal_tails, spans
from bayesnb.families.shared.dirichlet_block import DirichletBlock
from bayesnb.model.base import Model, Stream
from bayesnb.model.naive import NaiveModel
from bayesnb.model.posteriors import Posterior

RATIO_DRAWS = 4000  # they put a hundred in each tail of a 95% interval
MIN_CONCENTRATION = 1e-3  # a Beta needs more than the 0 that alpha=0 can leave


class WordRatio(NamedTuple):
    place: int  # of the word, in its block
    median: float
    lower: float
    upper: float


def rank_words(fit: NaiveModel, max_words: int, ci_prob: float) -> pd.DataFrame:
    """For each block of words and each class, the words with the highest lower bounds."""
    rng = np.random.default_rng(0)
    rows = []
    for posterior in fit.column_posteriors:
        block = posterior.block
        if not isinstance(block, DirichletBlock) or block.kind != "words" or len(fit.classes) < 2:
            continue
        parameter = block.main_parameter
        counts = np.asarray(parameter.count)
        if fit.solution.group is not None:  # they are those of all the groups together
            counts = np.full(counts.shape, np.nan)
        words = np.where(pd.isna(parameter.levels), parameter.features, parameter.levels)
        for k, label in enumerate(fit.classes.tolist()):
            if fit.solution.given:
                ratios = _ratios_from_draws(fit, posterior, k, ci_prob)
            else:
                ratios = _ratios_from_counts(block, k, 2 * max_words, ci_prob, rng)
            by_lower_bound = sorted(ratios, key=lambda ratio: -ratio.lower)
            for j, median, lower, upper in by_lower_bound[:max_words]:
                feature = parameter.features[j]
                rows.append((feature, label, words[j], counts[k, j], median, lower, upper))
    headings = ["feature", "label", "word", "count", "ratio", "lower", "upper"]
    return pd.DataFrame(rows, columns=headings)


def with_probabilities(ranked: pd.DataFrame, model: Model) -> pd.DataFrame:
    """With each class's probability for a text of its word alone. Columns of counts get NaN."""
    probabilities = np.full(len(ranked), np.nan)
    text_columns = [column.name for column in model.columns if column.is_text]
    is_text = ranked["feature"].isin(text_columns).to_numpy()
    if is_text.any():
        words = ranked[is_text]
        rows = [{name: word} for name, word in zip(words["feature"], words["word"], strict=True)]
        log_proba = model.log_proba(Table.of(rows, model.statistics.columns), "predictive")
        labels = class_places(words["label"].to_numpy(), model.classes)
        probabilities[is_text] = np.exp(log_proba[np.arange(len(rows)), labels])
    return ranked.assign(probability=probabilities)


def _ratios_from_counts(
    block: DirichletBlock, k: int, n_words: int, ci_prob: float, rng: np.random.Generator
) -> Iterator[WordRatio]:
    """The ratios of class k's `n_words` most promising words. Each frequency is a Beta."""
    counts = np.asarray(block.main_parameter.count)
    alpha = np.maximum(np.broadcast_to(block.prior.alpha, counts.shape)[k], MIN_CONCENTRATION)
    other_counts = np.maximum(counts.sum(axis=0) - counts[k], 0)
    # (2, L): the frequencies are Beta(a, b), for class k and then for the other classes.
    a = np.array([counts[k], other_counts]) + alpha
    b = np.maximum(a.sum(axis=1, keepdims=True) - a, MIN_CONCENTRATION)

    # The log ratio's mean less about two standard deviations picks a shortlist without draws.
    mean_log_proportion = digamma(a) - digamma(a + b)
    mean_log_ratio = mean_log_proportion[0] - mean_log_proportion[1]
    candidates = np.flatnonzero((counts[k] > 0) & (mean_log_ratio > 0))
    variance = polygamma(1, a[:, candidates]).sum(axis=0)
    rough_lower = mean_log_ratio[candidates] - 2 * np.sqrt(variance)
    shortlist = candidates[np.argsort(-rough_lower, kind="stable")[:n_words]]

    for j in shortlist:
        in_class, in_others = rng.beta(a[:, j], b[:, j], (RATIO_DRAWS, 2)).T
        yield WordRatio(j, *_ratio_quantiles(in_class, in_others, ci_prob))


def _ratios_from_draws(
    fit: NaiveModel, posterior: Posterior, k: int, ci_prob: float
) -> Iterator[WordRatio]:
    """The ratios of the words that class k has and favours, under draws that the user gave."""
    parameter = posterior.block.main_parameter
    counts = np.asarray(parameter.count)
    # Pooling the other classes' counts would weight each by its number of words, so this does too.
    # The floor gives them equal weights if none has any words.
    class_weights = np.maximum(counts.sum(axis=1), 1e-9)
    class_weights[k] = 0
    class_weights /= class_weights.sum()

    rng = fit.rng(Stream.POSTERIOR)
    all_draws = np.arange(fit.n_draws)
    seen = np.flatnonzero(counts[k] > 0)
    for span in spans(len(seen), WORKING_CELLS // (fit.n_draws * len(fit.classes))):
        places = seen[span]
        log_proportions = posterior.draws(rng, all_draws, {parameter.name: places})[parameter.name]
        proportions = np.exp(log_proportions)  # (S, K, places)
        quantiles = _ratio_quantiles(proportions[:, k], class_weights @ proportions, ci_prob)
        for j, median, lower, upper in zip(places, *quantiles, strict=True):
            if median > 1:
                yield WordRatio(j, median, lower, upper)


def _ratio_quantiles(in_class: Array, in_others: Array, ci_prob: float) -> Array:
    """(3, …): the ratio's median and its interval's ends, from (S, …) draws of each frequency."""
    ratios = in_class / np.maximum(in_others, 1e-300)
    return np.quantile(ratios, [0.5, *equal_tails(ci_prob)], axis=0)
