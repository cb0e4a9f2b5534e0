"""Tables of parameters: the estimates side by side, and contrasts between two classes."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from bayesnb._data.target import class_places
from bayesnb._util.arrays import WORKING_CELLS, Array, Values, divide, equal_tails, spans
from bayesnb.families.parameter import Parameter
from bayesnb.model.base import Stream
from bayesnb.model.naive import NaiveModel


def parameter_rows(parameter: Parameter, classes: Array, **numbers: Values) -> pd.DataFrame:
    """A row for each level and class, from (K, L) arrays."""
    n_classes = len(classes)
    labels = {
        "feature": np.repeat(parameter.features, n_classes),
        "level": np.repeat(parameter.levels, n_classes),
        "label": np.tile(classes.astype(object), parameter.width),
    }
    columns: dict[str, object] = {"parameter": parameter.name}
    for name, values in labels.items():
        columns[name] = pd.Series(values, dtype=object)
    for name, array in numbers.items():
        columns[name] = np.broadcast_to(array, (n_classes, parameter.width)).T.ravel()
    return pd.DataFrame(columns)


def estimates(fit: NaiveModel, ci_prob: float) -> pd.DataFrame:
    """A row for each parameter, with its MLE, MAP, posterior mean and credible interval."""
    pieces = []
    for posterior in fit.posteriors:
        points = {estimate: posterior.point(estimate) for estimate in ("mle", "map", "mean")}
        intervals = posterior.interval(ci_prob)
        for parameter in posterior.block.parameters:
            lower, upper = intervals[parameter.name]
            numbers = {
                "count": parameter.count,
                "n": parameter.n,
                "mle": points["mle"][parameter.name],
                "map": points["map"][parameter.name],
                "mean": points["mean"][parameter.name],
                "lower": lower,
                "upper": upper,
            }
            if posterior is fit.class_posterior:  # the labels have an MLE even if the user set π
                numbers["mle"] = divide(parameter.count, parameter.n)
            if fit.solution.group is not None:  # the counts are those of all the groups together
                numbers |= dict.fromkeys(["count", "n", "mle"], np.nan)
            pieces.append(parameter_rows(parameter, fit.classes, **numbers))
    for name, alpha in fit.alphas.items():
        pieces.append(_alpha_row(name, alpha.draws, ci_prob))
    return pd.concat(pieces, ignore_index=True)


def _alpha_row(name: str, draws: Array, ci_prob: float) -> pd.DataFrame:
    """The row of a λ that has a posterior. It belongs to no column, level or class."""
    lower, upper = np.quantile(draws, equal_tails(ci_prob))
    row = {"parameter": name, "mean": draws.mean(), "lower": lower, "upper": upper}
    no_labels = {"feature": None, "level": None, "label": None}
    return pd.DataFrame([row | no_labels])


def contrasts(fit: NaiveModel, a: Hashable, b: Hashable, ci_prob: float) -> pd.DataFrame:
    """Class a against class b, in each level, word or column, from draws of the posterior."""
    first, second = class_places(np.array([a, b], dtype=object), fit.classes)
    if first == second:
        raise ValueError("contrasts needs two different classes.")
    rows: list[tuple[object, ...]] = []
    for parameter, places, draws in _main_parameter_draws(fit):
        # Probabilities are drawn as logs, so their difference becomes a ratio on the user's scale.
        difference = draws[:, first] - draws[:, second]
        quantiles = np.quantile(difference, [0.5, *equal_tails(ci_prob)], axis=0)
        median, lower, upper = parameter.on_user_scale(quantiles)
        prob_greater = (np.sign(difference).mean(axis=0) + 1) / 2  # a tie counts as half
        features = parameter.features[places]
        levels = parameter.levels[places]
        measures = [parameter.contrast] * len(places)
        rows += zip(features, levels, measures, median, lower, upper, prob_greater, strict=True)

    numbers = ["median", "lower", "upper", "prob_greater"]
    table = pd.DataFrame(rows, columns=["feature", "level", "measure", *numbers], dtype=object)
    table = table.astype(dict.fromkeys(numbers, float))
    table["prob_direction"] = np.maximum(table.prob_greater, 1 - table.prob_greater)
    return table


def _main_parameter_draws(fit: NaiveModel) -> Iterator[tuple[Parameter, Array, Array]]:
    """Each block's main parameter, a few of its L values at a time, to bound the memory.

    It yields the parameter, the places of those values, and their (S, K, places) draws.
    """
    all_draws = np.arange(fit.n_draws)
    max_values = 4 * WORKING_CELLS // (fit.n_draws * len(fit.classes))
    for number, posterior in enumerate(fit.column_posteriors, start=1):
        posterior.check_proper()
        parameter = posterior.block.main_parameter
        for span in spans(parameter.width, max_values):
            rng = fit.rng(Stream.POSTERIOR, number, span.start)
            places = np.arange(span.start, span.stop)
            draws = posterior.draws(rng, all_draws, {parameter.name: places})
            yield parameter, places, draws[parameter.name]
