"""Levels that a categorical's `alpha` lists, and that a column's rows do not hold."""

from collections.abc import Collection
from contextlib import suppress
from itertools import chain

import pandas as pd

from bayesnb._data import Level, cells
from bayesnb._util.arguments import match_keys
from bayesnb._util.errors import listing, show
from bayesnb.families.block import Context
from bayesnb.families.shared.level_counts import LevelCounts, spread_over


def with_listed_levels(
    statistics: LevelCounts, keys: Collection[Level], context: Context
) -> LevelCounts:
    """The same counts, with zeros for the levels that `alpha` has as keys and a column lacks.

    One `alpha` may serve columns of different kinds, such as colours and sizes. So a column does
    not gain a level that is held only by columns with which it has no level in common.
    """
    seen = list(dict.fromkeys(chain(*statistics.levels)))
    listed = {_as_level(key, seen) for key in match_keys(dict.fromkeys(keys), seen)}
    keys_are_classes = set(map(str, listed)) == set(map(str, context.classes))
    if keys_are_classes and listed.isdisjoint(seen):
        raise ValueError(
            f"alpha of {listing(context.columns)} is keyed by class alone. Key it by level, or by "
            "class and then by level."
        )
    neighbours = _levels_beside(listed, statistics)
    columns = []
    for levels, counts in statistics.columns():
        gained = [
            level
            for level in listed.difference(levels)
            if _belongs(level, levels, neighbours[level])
        ]
        extended = _in_order(levels, gained)
        columns.append((extended, spread_over((levels, counts), extended)))
    return LevelCounts.join(columns, len(context.classes))


def _belongs(level: Level, column_levels: tuple[Level, ...], neighbours: set[Level]) -> bool:
    """Whether a column gains a listed level, which other columns hold beside `neighbours`."""
    if not _same_type(level, column_levels):
        return False
    no_column_holds_it = not neighbours
    return no_column_holds_it or not neighbours.isdisjoint(column_levels)


def _as_level(key: Level, seen: list[Level]) -> Level:
    """The key as a level. Among numbers "3" is 3, since a recipe's keys are all strings."""
    if pd.isna(key) is not False:
        raise ValueError(f"alpha has an entry for {show(key)}, which cannot be a level.")
    if isinstance(key, str) and not _same_type(key, seen):
        if isinstance(seen[0], bool):
            return {"True": True, "False": False}.get(key, key)
        with suppress(ValueError):
            return cells.as_level(float(key))
    return cells.as_level(key)


def _same_type(level: Level, others: Collection[Level]) -> bool:
    """Whether the level could stand beside some of the others: strings and numbers do not mix."""
    return not others or any(isinstance(other, str) == isinstance(level, str) for other in others)


def _levels_beside(listed: set[Level], statistics: LevelCounts) -> dict[Level, set[Level]]:
    """For each listed level, all the levels of the columns that hold it."""
    neighbours: dict[Level, set[Level]] = {level: set() for level in listed}
    for levels in set(statistics.levels):
        in_column = set(levels)
        for level in listed & in_column:
            if neighbours[level]:
                neighbours[level] = neighbours[level] | in_column
            else:
                neighbours[level] = in_column  # not copied, since a column may have many levels
    return neighbours


def _in_order(levels: tuple[Level, ...], gained: list[Level]) -> tuple[Level, ...]:
    """Sorted, unless the levels have an order of their own, as a `category`'s may."""
    cells.check_one_type("alpha", gained)
    if list(levels) == sorted(levels):
        return tuple(sorted([*levels, *gained]))
    return (*levels, *sorted(gained))
