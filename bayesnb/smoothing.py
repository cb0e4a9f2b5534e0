"""Laplace smoothing beside the two Bayesian estimates that equal it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from bayesnb.arguments import is_keyed, is_sequence, number, probability
from bayesnb.errors import show
from bayesnb.families.dirichlet import Dirichlet
from bayesnb.families.dirichlet_block import DirichletBlock
from bayesnb.inference.parts import tails
from bayesnb.numerics import divide


def smoothing_table(source: Any, lam: float = 1, ci_prob: float = 0.95) -> pd.DataFrame:
    """Show that λ-smoothing = the mean under Dirichlet(λ) = the MAP under Dirichlet(λ + 1).

    `source` is a fitted model, or plain counts such as `{"white": 7, "red": 3}`. The columns are
    `count`, `n`, `mle`, `smoothed` (the formula (count + λ) / (n + Sλ)), `mean`, `map`, and the
    intervals under the two priors: `mean_lower`, `mean_upper`, `map_lower` and `map_upper`.
    """
    lam, ci_prob = number("lam", lam, "non-negative"), probability("ci_prob", ci_prob)
    if not hasattr(source, "fit"):
        levels, counted = plain_counts(source)
        return _identity(counted, lam, ci_prob, {"level": levels})
    check_is_fitted(source)
    pieces = []
    for block in source.fit_.blocks:
        if isinstance(block, DirichletBlock):
            counted, classes = block.dirichlet, block.classes.astype(object)
            if block.dim is None:
                counted = replace(counted, counts=block.context.class_count[:, None])
            feature, level = (np.repeat(each, len(classes)) for each in block.labels())
            names = {
                "parameter": np.full(len(level), (*block.names, "class_prob")[0]),
                "feature": feature,
                "level": level,
                "label": np.tile(classes, block.width),
            }
            pieces.append(_identity(counted, lam, ci_prob, names))
    return pd.concat(pieces, ignore_index=True)


def plain_counts(source: Any) -> tuple[list[Any], Dirichlet]:
    """The levels of counts given as a mapping or a sequence, and a Dirichlet over them."""
    if not (is_keyed(source) or is_sequence(source)) or not len(source):
        raise TypeError(
            f"Pass a fitted model, or counts such as {{'white': 7, 'red': 3}}, not {show(source)}."
        )
    pairs = list(source.items() if is_keyed(source) else enumerate(source))
    counts = [number(f"The count of {show(level)}", n, "non-negative") for level, n in pairs]
    return [level for level, _ in pairs], Dirichlet(np.array([counts]), np.array([len(counts)]))


def _identity(counted: Dirichlet, lam: float, ci_prob: float, names: Any) -> pd.DataFrame:
    count, n = counted.counts, counted.total(counted.counts)
    for_mean, for_map = (replace(counted, base=1.0, lam=each) for each in (lam, lam + 1))
    numbers = {
        "count": count,
        "n": n,
        "mle": counted.point("mle"),
        "smoothed": divide(count + lam, n + counted.n_levels * lam),
        "mean": for_mean.point("mean"),
        "map": for_map.point("map"),
    }
    for name, posterior in (("mean", for_mean), ("map", for_map)):
        ends = posterior.interval(tails(ci_prob))
        numbers[f"{name}_lower"], numbers[f"{name}_upper"] = ends
    labels = {key: pd.Series(values, dtype=object) for key, values in names.items()}
    return pd.DataFrame(labels | {key: values.T.ravel() for key, values in numbers.items()})
