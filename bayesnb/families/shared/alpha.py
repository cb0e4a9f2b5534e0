"""A Dirichlet's `alpha` as users give it: one λ, a rule for learning it, or one for each level."""

from collections.abc import Hashable, Sequence

import numpy as np

from bayesnb._data import Level
from bayesnb._util.arguments import Alpha, in_class_order, is_keyed, is_sequence, match_keys, number
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, show
from bayesnb.families.block import Context
from bayesnb.families.prior import Prior


def check_alpha(name: str, alpha: object) -> float | str | Prior:
    """One λ, or the rule by which it is learned."""
    if isinstance(alpha, Prior) or (isinstance(alpha, str) and alpha == "evidence"):
        return alpha
    if isinstance(alpha, str):
        raise ValueError(f"{name} must be a number, 'evidence' or a Prior, not {show(alpha)}.")
    return number(name, alpha, "non-negative")


def listed_levels(alpha: Alpha | None) -> set[Level]:
    """The levels that a keyed `alpha` names, whether or not it is first keyed by class."""
    if not is_keyed(alpha):
        return set()
    inner_keys: set[Level] = set()
    for _, value in alpha.items():
        inner_keys |= listed_levels(value)
    return inner_keys or set(alpha.keys())


def by_level(alpha: Alpha, levels: Sequence[Hashable], context: Context) -> Array:
    """α as (L,) if it is listed or keyed by level, or (K, L) if keyed by class and then level."""
    is_keyed_by_class = is_keyed(alpha) and any(is_keyed(value) for _, value in alpha.items())
    if is_keyed_by_class:
        class_alphas = in_class_order("alpha", alpha, context.classes)
        return np.stack([by_level(class_alpha, levels, context) for class_alpha in class_alphas])
    if is_keyed(alpha):
        alpha = _in_level_order(alpha, levels, context)
    if not is_sequence(alpha) or len(alpha) != len(levels):
        raise ValueError(f"alpha must have {len(levels)} entries here, not be {show(alpha)}.")
    return np.array([number("Each level's alpha", value, "non-negative") for value in alpha])


def _in_level_order(alpha: Alpha, levels: Sequence[Hashable], context: Context) -> list[Alpha]:
    """A level that the mapping leaves out gets the model's λ."""
    keyed = match_keys(alpha, levels)
    unknown = keyed.keys() - set(levels)
    if unknown:
        raise ValueError(
            f"alpha has an entry for {listing(unknown)}, which cannot be a level of "
            f"{listing(context.columns)}. Check its type, and that any levels= lists it."
        )
    return [keyed.get(level, context.alpha) for level in levels]
