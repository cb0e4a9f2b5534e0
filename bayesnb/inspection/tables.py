"""Tables of parameters: the estimates side by side, and contrasts between two classes."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from bayesnb._data.target import class_places
from bayesnb._util.arrays import WORKING_CELLS, Array, Values, divide, equal_tails, spans
from bayesnb.families.parameter import Parameter
from bayesnb.model.base import Stream
from bayesnb.model.naive import NaiveModel


def parameter_rows(parameter: Parameter, classes: Array, **numbers: Values) -> pd.DataFrame:
    """A row for each level and class, from (K, L) arrays."""
    shape = (len(classes), parameter.width)
    feature, level = (np.repeat(each, shape[0]) for each in (parameter.features, parameter.levels))
    labels = {
        "feature": feature,
        "level": level,
        "label": np.tile(classes.astype(object), shape[1]),
    }
    columns = {key: pd.Series(values, dtype=object) for key, values in labels.items()}
    columns |= {key: np.broadcast_to(values, shape).T.ravel() for key, values in numbers.items()}
    return pd.DataFrame({"parameter": parameter.name, **columns})


def estimates(fit: NaiveModel, ci_prob: float) -> pd.DataFrame:
    pieces = []
    for posterior in fit.posteriors:
        points = {estimate: posterior.point(estimate) for estimate in ("mle", "map", "mean")}
        ends = posterior.interval(ci_prob)
        for each in posterior.block.parameters:
            numbers = {"count": each.count, "n": each.n}
            numbers |= {estimate: point[each.name] for estimate, point in points.items()}
            numbers["lower"], numbers["upper"] = ends[each.name]
            if posterior is fit.class_posterior:  # the labels have an MLE, whatever π is said to be
                numbers["mle"] = divide(each.count, each.n)
            if fit.solution.group is not None:  # the counts are those of all the groups together
                numbers |= dict.fromkeys(["count", "n", "mle"], np.nan)
            pieces.append(parameter_rows(each, fit.classes, **numbers))
    for name, alpha in fit.alphas.items():
        lower, upper = np.quantile(alpha.draws, equal_tails(ci_prob))
        row = {"parameter": name, "mean": alpha.draws.mean(), "lower": lower, "upper": upper}
        pieces.append(pd.DataFrame([row | dict.fromkeys(["feature", "level", "label"])]))
    return pd.concat(pieces, ignore_index=True)


def contrasts(fit: NaiveModel, a: Hashable, b: Hashable, ci_prob: float) -> pd.DataFrame:
    first, second = class_places(np.array([a, b], dtype=object), fit.classes)
    if first == second:
        raise ValueError("contrasts needs two different classes.")
    rows: list[tuple[object, ...]] = []
    for number, posterior in enumerate(fit.column_posteriors, start=1):
        posterior.check_proper()
        each = posterior.block.main_parameter
        for some in spans(each.width, 4 * WORKING_CELLS // (fit.n_draws * len(fit.classes))):
            rng, keep = fit.rng(Stream.POSTERIOR, number, some.start), np.arange(each.width)[some]
            draws = posterior.draws(rng, np.arange(fit.n_draws), {each.name: keep})[each.name]
            difference = draws[:, first] - draws[:, second]  # of logs, for probabilities
            ends = each.on_user_scale(np.quantile(difference, [0.5, *equal_tails(ci_prob)], axis=0))
            greater = (np.sign(difference).mean(axis=0) + 1) / 2
            labels = each.features[some], each.levels[some], [each.contrast] * len(keep)
            rows += zip(*labels, *ends, greater, strict=True)
    numbers = ["median", "lower", "upper", "prob_greater"]
    table = pd.DataFrame(rows, columns=["feature", "level", "measure", *numbers], dtype=object)
    table = table.astype(dict.fromkeys(numbers, float))
    return table.assign(prob_direction=np.maximum(table.prob_greater, 1 - table.prob_greater))
