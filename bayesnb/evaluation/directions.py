"""Say in words which values of a column point to which class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from bayesnb._data import Target
from bayesnb._util.arrays import Array, divide
from bayesnb._util.wording import class_name, quoted
from bayesnb.model.posteriors import Posterior


def directions_of_levels(posterior: Posterior, shares: Array) -> Iterator[str]:
    """For each column of a block, its most telling level or word, and then another class's."""
    block = posterior.block
    parameter = block.main_parameter
    theta = np.nan_to_num(posterior.point("mean")[parameter.name])
    # (K, L): each class's and level's term in the mutual information of the column and the class.
    information = shares[:, None] * rel_entr(theta, shares @ theta + 1e-300)
    information = np.where(parameter.count > 0, information, 0)
    names = np.where(pd.isna(parameter.levels), parameter.features, parameter.levels)

    column_starts = np.zeros(0, dtype=int)  # counts of words are all one column
    if block.family.separable:
        column_of_level, _ = pd.factorize(parameter.features)
        column_starts = np.flatnonzero(np.diff(column_of_level)) + 1
    for places in np.split(np.arange(parameter.width), column_starts):
        yield _two_most_telling(information[:, places], names[places], block.classes)


def directions_of_blanks(codes: Array, target: Target) -> Iterator[str]:
    """For each column of (n, d) codes, in which 0 is a filled cell and 1 a blank."""
    names = np.array(["filled", "blank"], dtype=object)
    for column in codes.T:
        counts = target.totals((column[:, None] == [0, 1]).astype(float))
        joint = divide(counts, counts.sum(), 0)
        if_independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)
        yield _two_most_telling(rel_entr(joint, if_independent), names, target.classes)


def _two_most_telling(information: Array, names: Array, classes: Array) -> str:
    remaining = information.copy()
    phrases: list[str] = []
    while len(phrases) < 2 and remaining.max() > 1e-12:
        k, j = np.unravel_index(remaining.argmax(), remaining.shape)
        phrases.append(f"{quoted(names[j])} points to {class_name(classes[k])}")
        # The next phrase is about another class and another level.
        remaining[k, :] = 0
        remaining[:, j] = 0
    return "; ".join(phrases)


def directions_of_numbers(values: pd.DataFrame, target: Target) -> Iterator[str]:
    """For each column of numbers, the classes in which it ranks highest and lowest.

    If the classes differ more in their spread than in their level, it names the widest instead.
    """
    centred_ranks = values.rank(pct=True) - 0.5
    mean_ranks = centred_ranks.groupby(target.codes).mean()
    spreads = centred_ranks.abs().groupby(target.codes).mean()
    for j in values:
        mean_rank = mean_ranks[j].dropna()
        spread = spreads[j].dropna()
        if values[j].nunique() < 2 or len(mean_rank) < 2:
            yield ""
        elif np.ptp(spread) > 1.5 * np.ptp(mean_rank):
            widest = class_name(target.classes[spread.idxmax()])
            yield f"values far from the middle point to {widest}"
        else:
            highest = class_name(target.classes[mean_rank.idxmax()])
            lowest = class_name(target.classes[mean_rank.idxmin()])
            yield f"higher points to {highest}; lower points to {lowest}"
