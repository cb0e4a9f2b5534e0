"""A recipe: the data, the target, how to read the file, and the model. docs/cli.md has the keys."""

import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from bayesnb import datasets, families
from bayesnb._util.arguments import one_of
from bayesnb._util.errors import listing, nearest, show
from bayesnb.app.cli.holding import HOLDING_KEYS, Holding
from bayesnb.app.reading.columns import EITHER, NUMBERS, TEXT, Wanted
from bayesnb.app.reading.options import Options
from bayesnb.app.reading.reader import Reader
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.choice import semi_naive
from bayesnb.families.family import Family
from bayesnb.families.prior import Prior

FAMILIES = {name.lower(): family for name, family in families.FAMILIES.items()}
READING = [field.name for field in fields(Options) if field.name != "text"]
MODEL = [name for name in BayesianNB().get_params() if name not in ("families", "progress")]
OWN = ["title", "data", "dataset", "target", "families", "examples", "model", "positive"]
CHOICES = ("auto", "naive", "semi-naive")


@dataclass(frozen=True)
class Recipe:
    title: str
    path: Path | None  # of the data, unless that is built in
    reader: Reader
    model: BayesianNB
    kind: str  # whether that is to be fitted, or its semi-naive twin, or the better of the two
    examples: list[dict[str, Any]]
    holding: Holding
    positive: str | None  # the label that the table of thresholds is about


def load(path: Path, given: dict[str, Any]) -> Recipe:
    """From a TOML file or a data file, and the command line's options, which win."""
    keys: dict[str, Any] = {"data": path.name}
    if path.suffix.lower() == ".toml":
        keys = read_toml(path)
        _check_keys(f"{path}", keys, [*OWN, *READING, *MODEL, *HOLDING_KEYS])
    for name, kind in {"title": str, "data": str, "families": dict, "examples": list}.items():
        if not isinstance(keys.get(name, kind()), kind):
            raise TypeError(f"In {path}, {name} cannot be {show(keys[name])}.")
    if not all(isinstance(example, dict) for example in keys.get("examples", [])):
        raise TypeError(f"In {path}, each example must be a table, such as {{ height = 151 }}.")
    overrides = dict(map(_family_option, given.pop("family", [])))
    chosen = _families(keys.get("families", {}))
    # A column that the command line names loses what the recipe said of it.
    named = {*overrides, *given.get("drop", ()), *given.get("keep", ())}
    for name in ("drop", "keep"):
        keys[name] = [column for column in _as_list(keys.get(name, [])) if column not in named]
    named -= set(given.get("keep", ()))
    chosen = {tuple(c for c in names if c not in named): family for names, family in chosen.items()}
    chosen = {names: family for names, family in chosen.items() if names} | _families(overrides)
    if "group" in given or "no_groups" in given:  # either overrides both
        keys = {name: value for name, value in keys.items() if name not in ("group", "no_groups")}
    for name, value in given.items():
        repeatable = isinstance(value, list) and name != "names"
        keys[name] = [*_as_list(keys.get(name, [])), *value] if repeatable else value
    with suppress(KeyError, ValueError):  # "evidence" stays, and the model refuses other words
        keys["alpha"] = float(given["alpha"])
    data, target = _data(path, keys)
    wanted = {name: _wanted_by(family) for names, family in chosen.items() for name in names}
    if target in wanted:
        raise ValueError(f"{show(target)} is the target, so it takes no family.")
    reader = Reader(data, Options(**{k: keys[k] for k in READING if k in keys}), target, wanted)
    if target is None:
        raise ValueError(
            f"Name the column to predict with --target. {nearest('', reader.file.names)}"
        )
    arguments: dict[str, Any] = {"random_state": 0}
    arguments |= {k: _with_priors(keys[k]) for k in MODEL if k in keys}
    model = BayesianNB(chosen or None, **arguments)
    model.settings()  # refuse a bad argument before a long read
    if (choice := one_of("model", keys.get("model", "auto"), CHOICES)) == "semi-naive":
        semi_naive(model)
    source = data if isinstance(data, Path) else None
    title = keys.get("title", keys.get("dataset") or Path(keys["data"]).name)
    held = Holding.of(keys)
    held.leave_out(reader)
    positive = str(keys["positive"]) if "positive" in keys else None
    return Recipe(title, source, reader, model, choice, keys.get("examples", []), held, positive)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not valid TOML in UTF-8: {error}.") from error


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _check_keys(where: str, keys: object, known: Collection[str]) -> None:
    if not isinstance(keys, dict):
        raise TypeError(f"{where} must be a table of {listing(known)}, not {show(keys)}.")
    for key in keys:
        if key not in known:
            raise ValueError(f"{where} has the unknown key {show(key)}. {nearest(key, known)}")


def _data(path: Path, keys: dict[str, Any]) -> tuple[Path | pd.DataFrame, str | None]:
    if ("data" in keys) == ("dataset" in keys):
        raise ValueError(f"{path} needs either data, a file, or dataset, a built-in table.")
    target = str(keys["target"]) if "target" in keys else None
    if "data" in keys:
        return path.parent / keys["data"], target
    if (name := keys["dataset"]) not in datasets.__all__:
        raise ValueError(f"There is no dataset {show(name)}. {nearest(name, datasets.__all__)}")
    X, y = getattr(datasets, name)()
    return pd.concat([X, y], axis=1), target or y.name


def _family_option(text: str) -> tuple[str, str]:
    column, _, family = text.rpartition("=")
    if not column:
        raise ValueError(f"--family takes COLUMN=FAMILY, such as note=text, not {show(text)}.")
    return column, family


def _families(declared: Mapping[str, Any]) -> dict[tuple[str, ...], Family]:
    """Each entry is a family's name, or a table of `family`, `columns` and its arguments."""
    chosen: dict[tuple[str, ...], Family] = {}
    for name, entry in declared.items():
        entry = dict(entry) if isinstance(entry, dict) else {"family": entry}
        kind, where = str(entry.pop("family", "")).lower(), f"The family of {show(name)}"
        if kind not in FAMILIES:
            hint = nearest("gaussian" if kind == "normal" else kind, FAMILIES)
            raise ValueError(f"{where} cannot be {show(kind)}. {hint}")
        make: Any = FAMILIES[kind]
        known = ["columns", *(field.name for field in fields(make) if field.repr)]
        _check_keys(where, entry, [*known, "guess"] if hasattr(make, "from_guess") else known)
        # Columns that are simply given a joint family's name, such as multinomial, share a block.
        alike = [other for other, own in declared.items() if str(own).lower() == kind]
        joint = name in alike and not make.separable and not make.is_text
        columns = entry.pop("columns", alike if joint else [name])
        if not isinstance(columns, list | tuple):
            raise TypeError(f"{where} needs a list of columns, not {show(columns)}.")
        if guess := entry.pop("guess", None):
            _check_keys(f"The guess for {show(name)}", guess, ["mean", "sd", "n"])
            guessed = vars(make.from_guess(**guess))
            entry = {k: v for k, v in guessed.items() if v is not None} | entry
        chosen[tuple(map(str, columns))] = make(**{k: _with_priors(v) for k, v in entry.items()})
    return chosen


def _with_priors(value: Any) -> Any:
    """`{ prior = "LogNormal", mu = 0, sigma = 1 }` is a `Prior`."""
    if isinstance(value, dict) and isinstance(value.get("prior"), str):
        return Prior(value["prior"], **{k: v for k, v in value.items() if k != "prior"})
    return value


def _wanted_by(family: Family) -> Wanted:
    """How to read the cells of a column that is declared to have this family."""
    if family.is_text:
        return Wanted(TEXT)
    return Wanted(EITHER if family.kind == "level" else NUMBERS)
