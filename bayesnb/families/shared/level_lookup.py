"""Find each cell of some categorical columns among the levels that training saw."""

from functools import cached_property

import numpy as np

from bayesnb._data import Level, Table, cells
from bayesnb._data.unseen import UnseenCells, chance_of_unseen
from bayesnb._util.arrays import Array, Cached
from bayesnb.families.checks.plausible import Plausible
from bayesnb.families.shared.level_counts import LevelCounts


class Lookup(Cached):
    """The columns' levels lie end to end, and a level's place is its number among them all.

    In an `ordered` column the levels may be counts or grades, so an unseen 6 is taken as a 5.
    """

    def __init__(self, seen: LevelCounts, ordered: Array, truncates: bool) -> None:
        self.seen, self.ordered, self.truncates = seen, ordered, truncates
        self.starts = np.cumsum(seen.sizes) - seen.sizes
        self._places = [
            {cells.single(level): start + i for i, level in enumerate(levels)}
            | {level: start + i for i, level in enumerate(levels)}
            for start, levels in zip(self.starts.tolist(), seen.levels, strict=True)
        ]
        # For each level, the place that its cells would take if it had never been seen, or −1.
        self.stand_ins = np.full(seen.counts.shape[1], -1)
        for j in np.flatnonzero(ordered & (seen.sizes > 1)):
            gaps = np.diff(np.array(seen.levels[j], dtype=float), prepend=-np.inf, append=np.inf)
            steps = np.where(gaps[:-1] <= gaps[1:], -1, 1)
            self.stand_ins[self.span(j)] = self.starts[j] + np.arange(len(steps)) + steps

    def span(self, j: int | np.integer) -> slice:
        return slice(self.starts[j], self.starts[j] + len(self.seen.levels[j]))

    def places(self, table: Table, positions: Array) -> Array:
        """(n, d), with −1 for a blank, or an unseen level that is no evidence."""
        x = np.empty((len(table), len(positions)), dtype=np.intp)
        for j, (position, known) in enumerate(zip(positions, self._places, strict=True)):
            codes, levels = table.levels(position)
            cells.check_one_type(table.name(position), [self.seen.levels[j][0], *levels[:1]])
            if self.truncates:
                levels = [int(np.floor(level)) for level in levels]
            levels = [level if level in known else cells.single(level) for level in levels]
            x[:, j] = places = cells.recode(codes, levels, known)
            if unseen := np.count_nonzero(places < 0) - np.count_nonzero(codes < 0):
                table.unseen.append((position, unseen))
                if self.ordered[j]:
                    x[:, j] = self._nearest(table, positions[[j]], j)
                else:
                    table.unseen_cells.append(self._unseen(position, j, codes, levels, places))
        return x

    def _unseen(
        self, position: int, j: int, codes: Array, levels: list[Level], places: Array
    ) -> UnseenCells:
        """Column j's unseen cells, with the commonest of them as the example."""
        new_codes = codes[(places < 0) & (codes >= 0)]
        example = levels[np.bincount(new_codes).argmax()]
        return UnseenCells(
            position,
            unseen=len(new_codes),
            blank=int(np.count_nonzero(codes < 0)),
            chance=chance_of_unseen(self.seen.column(j)[1].sum(axis=0)),
            example=example,
            known_as=self._by_spelling[j].get(_plain_spelling(example)),
        )

    @cached_property
    def _by_spelling(self) -> list[dict[str, Level]]:
        return [{_plain_spelling(level): level for level in levels} for levels in self.seen.levels]

    def _nearest(self, table: Table, position: Array, j: int) -> Array:
        """Half way between two levels, the lower is taken."""
        levels, counts = self.seen.column(j)
        known, rows, x = np.array(levels, dtype=float), counts.sum(axis=0), table.numbers(position)
        mean = np.average(known, weights=rows, keepdims=True)
        sd = np.sqrt(np.average((known - mean) ** 2, weights=rows))
        Plausible.around(rows.sum(), mean, sd, known[:1], known[-1:]).check(table, position, x)
        nearest = np.searchsorted((known[1:] + known[:-1]) / 2, x[:, 0])
        return np.where(np.isnan(x[:, 0]), -1, self.starts[j] + nearest)


def _plain_spelling(level: Level) -> str:
    return " ".join(str(level).casefold().split())
