"""Families and priors, as a recipe or --family declares them."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from bayesnb import families
from bayesnb._util.errors import listing, nearest, show
from bayesnb.app.reading.columns import EITHER, NUMBERS, TEXT, Wanted
from bayesnb.families.family import Family
from bayesnb.families.prior import Prior

FAMILIES = {name.lower(): family for name, family in families.FAMILIES.items()}

type DeclaredFamilies = dict[tuple[str, ...], Family]  # keyed by their columns


def check_keys(where: str, keys: object, known: Collection[str]) -> None:
    """Refuse anything but a TOML table whose keys are all known."""
    if not isinstance(keys, dict):
        raise TypeError(f"{where} must be a table of {listing(known)}, not {show(keys)}.")
    for key in keys:
        if key not in known:
            raise ValueError(f"{where} has the unknown key {show(key)}. {nearest(key, known)}")


def parse_option(text: str) -> tuple[str, str]:
    """The column and the family's name in one --family."""
    column, _, family = text.rpartition("=")
    if not column:
        raise ValueError(f"--family takes COLUMN=FAMILY, such as note=text, not {show(text)}.")
    return column, family


def parse_families(entries: Mapping[str, Any]) -> DeclaredFamilies:
    """Each entry is a family's name, or a table of `family`, `columns` and its arguments."""
    return dict(_parse_entry(name, entries) for name in entries)


def _parse_entry(name: str, entries: Mapping[str, Any]) -> tuple[tuple[str, ...], Family]:
    entry = entries[name]
    arguments = dict(entry) if isinstance(entry, dict) else {"family": entry}
    where = f"The family of {show(name)}"
    family_name = str(arguments.pop("family", "")).lower()
    family_class = _family_class(where, family_name)
    check_keys(where, arguments, _keys_of(family_class))

    columns = arguments.pop("columns", _default_columns(name, family_name, entries))
    if not isinstance(columns, list | tuple):
        raise TypeError(f"{where} needs a list of columns, not {show(columns)}.")
    guess = arguments.pop("guess", None)
    if guess:
        arguments = _guessed_arguments(name, family_class, guess) | arguments
    family = family_class(**{key: parse_prior(value) for key, value in arguments.items()})
    return tuple(map(str, columns)), family


def _family_class(where: str, family_name: str) -> Any:
    if family_name not in FAMILIES:
        hint = nearest("gaussian" if family_name == "normal" else family_name, FAMILIES)
        raise ValueError(f"{where} cannot be {show(family_name)}. {hint}")
    return FAMILIES[family_name]


def _keys_of(family_class: Any) -> list[str]:
    keys = ["columns", *(field.name for field in fields(family_class) if field.repr)]
    if hasattr(family_class, "from_guess"):
        keys.append("guess")
    return keys


def _default_columns(name: str, family_name: str, entries: Mapping[str, Any]) -> list[str]:
    """Columns that are simply given a joint family's name, such as multinomial, share a block."""
    family_class = FAMILIES[family_name]
    is_joint = not family_class.separable and not family_class.is_text
    alike = [other for other, entry in entries.items() if str(entry).lower() == family_name]
    return alike if is_joint and name in alike else [name]


def _guessed_arguments(name: str, family_class: Any, guess: Any) -> dict[str, Any]:
    check_keys(f"The guess for {show(name)}", guess, ["mean", "sd", "n"])
    guessed = vars(family_class.from_guess(**guess))
    return {key: value for key, value in guessed.items() if value is not None}


def parse_prior(value: Any) -> Any:
    """`{ prior = "LogNormal", mu = 0, sigma = 1 }` is a `Prior`. Other values stay as they are."""
    if not (isinstance(value, dict) and isinstance(value.get("prior"), str)):
        return value
    arguments = dict(value)
    distribution = arguments.pop("prior")
    return Prior(distribution, **arguments)


def how_to_read(declared: DeclaredFamilies) -> dict[str, Wanted]:
    """What the reader should make of each declared column's cells."""
    return {name: _wanted_by(family) for names, family in declared.items() for name in names}


def _wanted_by(family: Family) -> Wanted:
    if family.is_text:
        return Wanted(TEXT)
    return Wanted(EITHER if family.kind == "level" else NUMBERS)
