"""Tables of parameters: the estimates side by side, and contrasts between two classes."""

from typing import Any

import numpy as np
import pandas as pd

from bayesnb.families.base import Block
from bayesnb.inference.fit import Fit, Stream
from bayesnb.inference.parts import tails
from bayesnb.numerics import WORKING_CELLS, divide, spans
from bayesnb.target import class_places

NUMBERS = ("count", "n", "mle", "map", "mean", "lower", "upper")


def _rows(name: str, block: Block, numbers: dict[str, Any]) -> pd.DataFrame:
    """A row for each level and class, from (K, L) arrays."""
    shape = (len(block.classes), block.width)
    feature, level = (pd.Series(np.repeat(each, shape[0]), dtype=object) for each in block.labels())
    label = pd.Series(np.tile(block.classes.astype(object), shape[1]), dtype=object)
    columns = {key: np.broadcast_to(numbers[key], shape).T.ravel() for key in NUMBERS}
    return pd.DataFrame(
        {"parameter": name, "feature": feature, "level": level, "label": label, **columns}
    )


def estimates(fit: Fit, ci_prob: float) -> pd.DataFrame:
    pieces = []
    for part in fit.parts:
        block = part.block
        points = {estimate: part.point(estimate) for estimate in ("mle", "map", "mean")}
        count, n = block.counts()
        if block.dim is None:  # the labels have an MLE, whatever π is said to be
            count, n = block.context.class_count[:, None], block.context.class_count.sum()
            points["mle"] = {"class_prob": divide(count, n)}
        for name, (lower, upper) in part.interval(ci_prob).items():
            numbers = {estimate: point[name] for estimate, point in points.items()}
            numbers |= {"count": count, "n": n, "lower": lower, "upper": upper}
            pieces.append(_rows(name, block, numbers))
    for name, alpha in fit.alphas.items():
        lower, upper = np.quantile(alpha.draws, tails(ci_prob))
        row = {"parameter": name, "mean": alpha.draws.mean(), "lower": lower, "upper": upper}
        pieces.append(pd.DataFrame([row | dict.fromkeys(["feature", "level", "label"])]))
    return pd.concat(pieces, ignore_index=True)


def contrasts(fit: Fit, a: Any, b: Any, ci_prob: float) -> pd.DataFrame:
    first, second = class_places(np.array([a, b], dtype=object), fit.classes)
    if first == second:
        raise ValueError("contrasts needs two different classes.")
    rows: list[tuple[Any, ...]] = []
    for number, part in enumerate(fit.parts[1:], start=1):
        block = part.block
        block.check_posterior()
        features, levels = block.labels()
        most = 4 * WORKING_CELLS // (fit.size * len(fit.classes))
        for some in spans(block.width, most):
            rng = fit.rng(Stream.POSTERIOR, number, some.start)
            keep = np.arange(some.start, some.stop)
            draws = part.draws(rng, slice(0, fit.size), keep)[block.names[0]]
            difference = draws[:, first] - draws[:, second]
            quantiles = np.quantile(difference, [0.5, *tails(ci_prob)], axis=0)
            greater = (np.sign(difference).mean(axis=0) + 1) / 2
            measure = [block.contrast] * len(keep)
            ends = block.to_contrast(quantiles)
            rows += zip(features[some], levels[some], measure, *ends, greater, strict=True)
    numbers = ["median", "lower", "upper", "prob_greater"]
    table = pd.DataFrame(rows, columns=["feature", "level", "measure", *numbers], dtype=object)
    table = table.astype(dict.fromkeys(numbers, float))
    return table.assign(prob_direction=np.maximum(table.prob_greater, 1 - table.prob_greater))
