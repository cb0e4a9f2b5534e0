"""Step 2 of conditioning.py, for many rows and in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from threading import Lock
from typing import cast

import numpy as np

from bayesnb._util.arrays import WORKING_CELLS, Array, by_rows, spans
from bayesnb.families.block import Conditioner, Cumulants, Encoded
from bayesnb.model import direct
from bayesnb.model.parts import Exact

# Drawn parameters that are kept between chunks of rows. A larger model redraws them from the seed.
KEPT_DRAWS = 8 * WORKING_CELLS
CACHED_DRAWS = WORKING_CELLS // 16  # of class probabilities at once, so that they stay in the cache
FEW_PARAMETERS = 32  # in a class. Drawing so few is as quick as drawing their sum.


class JointDraws:
    """Rows' log joints at posterior draws, and at draws from the posterior that has seen each row.

    `rng` gives the random numbers for a key, so that redrawing gives the same draws.
    """

    def __init__(
        self, parts: list[Exact], size: int, keep: bool, rng: Callable[..., np.random.Generator]
    ) -> None:
        self.parts, self.size, self.keep, self.rng = parts, size, keep, rng
        self.n_classes, columns = len(parts[0].block.classes), parts[1:]
        self.kept: dict[tuple[int, int], Conditioner] = {}
        self.redrawing = nullcontext() if keep else Lock()  # it takes much memory
        few = sum(part.block.size for part in columns) <= FEW_PARAMETERS * self.n_classes
        self.direct, exact = None, all(type(part) is Exact for part in parts)
        if exact and not (few and keep) and all(part.block.cumulants for part in columns):
            self.direct = direct.Direct(rng(0), self._exact([np.empty((1, 0))])[:, 0])

    def __call__(self, encoded: list[Encoded], most: int) -> Iterator[tuple[Array, Array]]:
        """Some rows' numbers and their (2, n, K, S) draws, for at most `most` rows at a time."""
        rest = np.arange(encoded[0].shape[0])
        if self.direct:
            with np.errstate(all="ignore"):  # a row that overflows is left to the exact draws
                cubics, good = direct.cubics(self._cumulants(encoded), self.size)
            for rows in _batches(rest[good], max(CACHED_DRAWS // (self.n_classes * self.size), 4)):
                yield rows, self.direct(cubics[rows])
            rest = rest[~good]
        for rows in _batches(rest, most):
            with self.redrawing:
                both = self._exact([x[rows] for x in encoded])
            yield rows, both

    def _cumulants(self, encoded: list[Encoded]) -> Array:
        """The columns are independent, so their cumulants add."""
        total = np.zeros((encoded[0].shape[0], self.n_classes, 2, 4))
        for part, x in zip(self.parts[1:], encoded[1:], strict=True):
            cells = 32 * self.n_classes * (1 + x.size // x.shape[0])
            total += by_rows(cast(Cumulants, part.block.cumulants), cells, x)
        return total

    def _exact(self, encoded: list[Encoded]) -> Array:
        both = np.zeros((2, encoded[0].shape[0], self.n_classes, self.size))
        for number, x in enumerate(encoded):
            for span in spans(self.size, KEPT_DRAWS // 4 // max(self.parts[number].held, 1)):
                for total, term in zip(both, self._conditioner(number, span)(x), strict=True):
                    total[..., span] += term
        return both

    def _conditioner(self, number: int, span: slice) -> Conditioner:
        if (key := (number, span.start)) in self.kept:
            return self.kept[key]
        made = self.parts[number].conditioner(self.rng(*key), np.arange(span.start, span.stop))
        return self.kept.setdefault(key, made) if self.keep or not self.parts[number].held else made


def _batches(rows: Array, most: int) -> list[Array]:
    return [rows[span] for span in spans(len(rows), most)] if len(rows) else []
