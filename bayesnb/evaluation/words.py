"""Which words point to each class."""

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma

from bayesnb._util.arrays import equal_tails
from bayesnb.families.shared.dirichlet_block import dirichlet_blocks
from bayesnb.model.naive import NaiveModel

RATIO_DRAWS = 4000


def rank_words(fit: NaiveModel, most: int, ci_prob: float) -> pd.DataFrame:
    """A word's share of a class's words is a Beta, and so is its share of the other classes'."""
    rng, found = np.random.default_rng(0), []
    for block in dirichlet_blocks(fit.column_blocks):
        if block.kind != "words":
            continue
        own = block.main_parameter
        counts, total = np.asarray(own.count), np.sum(own.count, axis=0)
        alphas = np.maximum(np.broadcast_to(block.prior.alpha, counts.shape), 1e-3)
        names = np.where(pd.isna(own.levels), own.features, own.levels)
        for k, label in enumerate(fit.classes.tolist() if len(fit.classes) > 1 else ()):
            a = np.array([counts[k], np.maximum(total - counts[k], 0)]) + alphas[k]
            b = np.maximum(a.sum(axis=1, keepdims=True) - a, 1e-3)
            # The log ratio's mean less two standard deviations picks a shortlist without draws.
            logs = digamma(a) - digamma(a + b)
            rough = logs[0] - logs[1] - 2 * np.sqrt(polygamma(1, a).sum(axis=0))
            seen = np.flatnonzero((counts[k] > 0) & (logs[0] > logs[1]))
            rows = []
            for j in seen[np.argsort(-rough[seen], kind="stable")[: 2 * most]]:
                mine, others = rng.beta(a[:, j], b[:, j], (RATIO_DRAWS, 2)).T
                ends = np.quantile(mine / np.maximum(others, 1e-300), [0.5, *equal_tails(ci_prob)])
                rows.append((own.features[j], label, names[j], counts[k, j], *ends))
            found += sorted(rows, key=lambda row: -row[5])[:most]
    headings = ["feature", "label", "word", "count", "ratio", "lower", "upper"]
    return pd.DataFrame(found, columns=headings)
