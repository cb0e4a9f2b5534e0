"""Each prior beside its posterior, and the arithmetic from one to the other."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnb._data.target import class_places
from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError, nearest, printable, show
from bayesnb.bridges.coordinates import coordinate
from bayesnb.distributions.base import SYMBOLS
from bayesnb.families.parameter import Parameter
from bayesnb.inspection.tables import parameter_rows
from bayesnb.model.naive import NaiveModel

MOST_UPDATES = 24


class Update(NamedTuple):
    """One block's update. Every array is (K, L)."""

    parameter: Parameter
    formulas: dict[str, str]
    inputs: dict[str, Array]  # the prior's numbers and the data's, by their names in the formulas
    posterior: dict[str, Array]


def _updates(fit: NaiveModel, what: str) -> Iterator[Update]:
    """Only a conjugate prior with a known λ leads to a posterior with numbers of its own."""
    for block, posterior in zip(fit.priors(what).blocks, fit.posteriors, strict=True):
        if block.names and posterior.has_closed_form:
            inputs = block.prior.hyperparameters() | block.prior.named_data(*block.data)
            after = block.posterior.hyperparameters()
            yield Update(block.main_parameter, block.prior.formulas, inputs, after)


def hyperparameters(fit: NaiveModel) -> pd.DataFrame:
    pieces = []
    for each in _updates(fit, "hyperparameters"):
        rows = [
            parameter_rows(each.parameter, fit.classes, prior=each.inputs[name], posterior=values)
            for name, values in each.posterior.items()
        ]
        table = pd.concat(rows, keys=each.posterior, names=["hyperparameter", None])
        pieces.append(table.reset_index(0).sort_index(kind="stable"))
    columns = ["feature", "level", "label", "hyperparameter", "prior", "posterior"]
    return (
        pd.concat(pieces, ignore_index=True)[columns] if pieces else pd.DataFrame(columns=columns)
    )


@dataclass(frozen=True, repr=False)
class UpdateWorking:
    """Print it, or leave it last in a notebook cell."""

    lines: list[str]

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.lines))


def explain_update(fit: NaiveModel, feature: Hashable, label: Hashable) -> UpdateWorking:
    columns = fit.statistics.columns
    if feature is not None and feature not in columns:
        raise ValueError(f"The model has no column {show(feature)}. {nearest(feature, columns)}")
    labels = fit.classes if label is None else np.array([label], dtype=object)
    found = (
        (each, k, j)
        for each in _updates(fit, "explain_update")
        for k in class_places(labels, fit.classes)
        for j, own in enumerate(each.parameter.features)
        if own == feature
    )
    places, lines = list(islice(found, MOST_UPDATES + 1)), []
    if not places:
        subject = "The class probabilities have" if feature is None else f"{show(feature)} has"
        raise UndefinedError(f"{subject} no conjugate update to show. print(model) has the priors.")
    for each, k, j in places[:MOST_UPDATES]:
        name = coordinate(feature, each.parameter.levels[j])
        lines.append(("Class" if feature is None else f"{name}, in class") + f" {fit.classes[k]}")
        numbers = {key: _number(values[k, j]) for key, values in each.inputs.items()}
        symbols = {key: SYMBOLS.get(key, key) + "₀" * (key in each.posterior) for key in numbers}
        for key, values in each.posterior.items():
            sums = [each.formulas[key].format(**own) for own in (symbols, numbers) if each.formulas]
            steps = [SYMBOLS.get(key, key), *sums, f"{values[k, j]:.6g}"]
            lines.append("  " + " = ".join(steps))
    if len(places) > MOST_UPDATES:
        lines.append("… and more: hyperparameters() lists them all.")
    return UpdateWorking(lines)


def _number(value: float) -> str:
    return f"{value:.6g}" if value >= 0 else f"({value:.6g})"
