"""--loss, --threshold and --prevalence: change how a saved model decides, with no refit."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bayesnb._util.arguments import probability
from bayesnb._util.arrays import Array
from bayesnb._util.errors import nearest, show
from bayesnb._util.wording import class_name, in_words, quoted
from bayesnb.app.cli.recipe import read_toml
from bayesnb.decisions import Loss, Threshold
from bayesnb.estimators import load
from bayesnb.estimators.base import Classifier
from bayesnb.model.base import fit_of

MOST_STATED = 12


def open_model(path: Path, given: dict[str, Any]) -> Classifier:
    """The saved model, under those of the options in `given`, which are taken out of it."""
    model: Classifier = load(path)
    if "draws" in given:
        model = model.with_params(draws=given.pop("draws"))
    classes = model.classes_
    if "prevalence" in given:
        model = model.with_class_prior(_prevalences(model, given.pop("prevalence")))
    if "loss" in given:
        keys = read_toml(file := given.pop("loss"))
        if "loss" not in keys:
            raise ValueError(f"{file} has no [loss] table, with a line for each true class.")
        model.loss_ = Loss.of(keys["loss"], classes)
    if "threshold" in given:
        (text, *others), table = given.pop("threshold"), model.loss_.table
        if others:
            raise ValueError("Give --threshold for one class only. For more, use --loss.")
        # The model's own costs still apply, if every class is among its decisions.
        priced = model.decisions_.tolist()[: len(classes)] == classes.tolist()
        table = table[:, : len(classes)] if table is not None and priced else None
        model.loss_ = Threshold(classes, table, *_class_and_share("--threshold", text, classes))
    model.decisions_ = model.loss_.decisions
    return model


def _class_and_share(option: str, text: str, classes: Array) -> tuple[int, float]:
    label, _, share = text.rpartition("=")
    names = [str(each) for each in classes.tolist()]
    try:
        value = float(share if label else "")
    except ValueError:
        raise ValueError(
            f"{option} takes LABEL=P, such as {show(names[-1] + '=0.2')}, not {show(text)}."
        ) from None
    k = classes.tolist().index(class_named(option, label, classes))
    return k, probability(f"The P of {option}", value)


def class_named(option: str, text: str, classes: Array) -> Hashable:
    """The class whose label was typed."""
    by_name = {str(label): label for label in classes.tolist()}
    text = text.title() if classes.dtype == bool else text
    if text not in by_name:
        raise ValueError(
            f"{option} names {show(text)}, which is no class. {nearest(text, by_name)}"
        )
    return by_name[text]


def describe_deciding(model: Classifier) -> list[str]:
    """Sentences on any threshold, costs and prevalence that the model works under."""
    loss = model.loss_
    names = list(map(class_name, model.classes_.tolist()))
    said = []
    if isinstance(loss, Threshold):
        said.append(f"It decides {names[loss.k]} from a probability of {loss.least:g}.")
    if loss.table is not None:
        decisions = list(map(quoted, loss.decisions.tolist()))
        costs = [
            f"{loss.table[k, j]:g} for deciding {decisions[j]} on {names[k]}"
            for k, j in np.argwhere(loss.table)[: MOST_STATED + 1]
        ]
        rest = ["others"] if len(costs) > MOST_STATED else []
        said.append(f"The costs are {in_words(costs[:MOST_STATED] + rest, 99) or 'all 0'}.")
    if not np.allclose(fit_of(model).class_weights(), 1):
        shares = fit_of(model).class_shares()
        stated = [f"{share:.3g} for {name}" for name, share in zip(names, shares, strict=True)]
        said.append(f"It assumes a prevalence of {in_words(stated, MOST_STATED)}.")
    return said


def _prevalences(model: Classifier, texts: Sequence[str]) -> Array:
    """The classes that are not named share what is left, in their present proportions."""
    named = dict(_class_and_share("--prevalence", text, model.classes_) for text in texts)
    if len(named) < len(texts):
        raise ValueError("--prevalence names a class twice.")
    shares, left = fit_of(model).class_shares(), 1 - sum(named.values())
    shares[list(named)] = 0
    if left < 1e-9 if shares.any() else abs(left) > 1e-5:
        need = "leave something for the other classes" if shares.any() else "sum to 1"
        raise ValueError(f"The prevalences sum to {1 - left:g}, but must {need}.")
    shares *= left / (shares.sum() or 1)
    shares[list(named)] = list(named.values())
    return shares
