"""The families' arguments under scikit-learn's nested names, so that a search can vary them.

`families__kappa0` is an argument of a single family. In a dict of families, `families__age__kappa0`
is an argument of the family of the column "age", and `families__age` is that family itself.
"""

from collections.abc import Hashable, Mapping
from dataclasses import fields, replace
from typing import Any

from bayesnb._util.errors import nearest, show
from bayesnb.families.family import Family
from bayesnb.families.layout import Families

PREFIX = "families__"


def nested_arguments(families: Families) -> dict[str, Any]:
    """Every nested name and its value. Columns given as a range are too many to list."""
    if isinstance(families, Family):
        return {PREFIX + name: value for name, value in _arguments(families).items()}
    if not isinstance(families, Mapping):
        return {}
    nested: dict[str, Any] = {}
    for key, family in families.items():
        if isinstance(key, range) or not isinstance(family, Family):
            continue
        for column in _columns(key):
            nested[f"{PREFIX}{column}"] = family
            for name, value in _arguments(family).items():
                nested[f"{PREFIX}{column}__{name}"] = value
    return nested


def with_nested_arguments(families: Families, changes: dict[str, Any]) -> Families:
    """New families with these changes. The user's own, which others may share, are left alone."""
    # A column's new family must be in place before its arguments are set.
    for name in sorted(changes, key=lambda name: not isinstance(changes[name], Family)):
        families = _with_change(families, name.removeprefix(PREFIX), changes[name])
    return families


def _with_change(families: Families, path: str, value: Any) -> Families:
    if isinstance(families, Family):
        return _with_argument(families, path, value)
    declared = dict(families or {})
    keys = {str(column): key for key in declared for column in _columns(key)}
    if isinstance(value, Family):
        return _with_family(declared, keys.get(path, path), path, value)
    column, _, argument = path.rpartition("__")  # a column's own name may hold "__"
    if path in keys:
        raise TypeError(f"{PREFIX}{path} must be a family such as Gaussian(), not {show(value)}.")
    if column not in keys:
        hint = nearest(column or path, keys) if keys else "Pass one, such as families=Gaussian()."
        raise ValueError(
            f"Invalid parameter {show(PREFIX + path)}: families declares no family for "
            f"{show(column or path)}. {hint}"
        )
    changed = _with_argument(declared[keys[column]], argument, value)
    return _with_family(declared, keys[column], column, changed)


def _with_family(
    declared: dict[Any, Family], key: Hashable, column: str, family: Family
) -> dict[Any, Family]:
    """A column leaves a tuple for a family of its own, unless the tuple shares its parameters."""
    if key not in declared or len(_columns(key)) == 1 or not declared[key].separable:
        return declared | {key: family}
    if family == declared[key]:
        return declared
    rest = tuple(name for name in _columns(key) if str(name) != column)
    leaving = next(name for name in _columns(key) if str(name) == column)
    others = {other: kept for other, kept in declared.items() if other != key}
    return others | {rest: declared[key], leaving: family}


def _with_argument(family: Family, name: str, value: Any) -> Family:
    if name not in _arguments(family):
        raise ValueError(
            f"Invalid parameter {show(name)} for {type(family).__name__}. "
            f"{nearest(name, _arguments(family))}"
        )
    return replace(family, **{name: value})


def _arguments(family: Family) -> dict[str, Any]:
    return {field.name: getattr(family, field.name) for field in fields(family) if field.repr}


def _columns(key: Any) -> tuple[Hashable, ...]:
    return tuple(key) if isinstance(key, tuple | range) else (key,)
