"""Checks on users' arguments. Each names the argument, the value and what would do instead."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, TypeGuard

import numpy as np
import pandas as pd

from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, show

type Sign = Literal["", "positive", "non-negative"]

type Keyed = Mapping[Any, Any] | pd.Series
type ByClass = float | Keyed  # one number, or a number for each class label
type Alpha = Any  # a number, "evidence", a `Prior`, or numbers listed or keyed by level
type ClassPrior = Alpha
type Seed = int | np.random.Generator | np.random.RandomState | None

ESTIMATES = ("mle", "map", "mean", "predictive")


def number(name: str, value: Any, sign: Sign = "") -> float:
    """A finite number of this `sign`, as a float."""
    wanted = f"a finite {sign} number" if sign else "a finite number"
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be {wanted}, not {show(value)}.")
    result = float(value)
    if not np.isfinite(result) or not _has_sign(result, sign):
        raise ValueError(f"{name} must be {wanted}, not {show(value)}.")
    return result


def _has_sign(value: float, sign: Sign) -> bool:
    if sign == "positive":
        return value > 0
    if sign == "non-negative":
        return value >= 0
    return True


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {show(value)}.")
    return int(value)


def probability(name: str, value: Any) -> float:
    if not 0 < number(name, value) < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as 0.95, not {show(value)}.")
    return float(value)


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {listing(choices)}, not {show(value)}.")
    return value


def is_keyed(value: object) -> TypeGuard[Keyed]:
    return isinstance(value, Mapping | pd.Series)


def is_sequence(value: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def match_keys(mapping: Any, keys: Sequence[Any]) -> dict[Any, Any]:
    """The mapping with "1" read as 1 where that is a key, since TOML's keys are all strings."""
    by_spelling = {str(key): key for key in keys}
    return {by_spelling.get(key, key): value for key, value in mapping.items()}


def in_class_order(name: str, values: Any, classes: Array) -> list[Any]:
    """One value for each class, from a mapping keyed by label or a sequence in class order."""
    labels = classes.tolist()
    if is_keyed(values):
        keyed = match_keys(values, labels)
        if keyed.keys() == set(labels):
            return [keyed[label] for label in labels]
        found = f"has entries for {listing(keyed)}"
    elif not is_sequence(values):
        raise TypeError(f"{name} must have an entry for each class, not be {show(values)}.")
    elif len(values) == len(labels):
        return list(values)
    else:
        found = f"has {len(values)} entries"
    raise ValueError(
        f"{name} {found}, but the classes are {listing(labels)}. Give one entry for each. "
        "If a class arrives in a later batch, pass classes= to partial_fit."
    )


def by_class(name: str, value: Any, classes: Array, sign: Sign = "") -> Array:
    """A prior's parameter, one number or a number per label, as a column (classes, 1)."""
    values = in_class_order(name, value, classes) if is_keyed(value) else [value] * len(classes)
    return np.array([[number(name, entry, sign)] for entry in values])


def per_class_text(values: Array) -> str:
    """A prior's value in each class, in words. It is one number if the classes share it."""
    if np.ptp(values) == 0:
        return f"{values[0]:.4g}"
    return "[" + ", ".join(f"{value:.4g}" for value in values[:8]) + "]"


def as_builtin(value: Any) -> Any:
    """An argument in built-in types, so that == compares two of them."""
    if isinstance(value, pd.DataFrame):
        return value.to_dict("index")
    if isinstance(value, set | frozenset):
        return sorted(value)
    if is_keyed(value):
        return {key: as_builtin(item) for key, item in value.items()}
    if is_sequence(value):
        return [as_builtin(item) for item in value]
    return value


def as_generator(random_state: Seed) -> np.random.Generator:
    """A generator from any `random_state` that scikit-learn or NumPy would take."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        whole_number("random_state", random_state, 0)
    return np.random.default_rng(random_state)
