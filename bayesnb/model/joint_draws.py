"""Step 2 of conditioning.py, for many rows and in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from threading import Lock
from typing import cast

import numpy as np

from bayesnb._util.arrays import KEPT_DRAWS, WORKING_CELLS, Array, by_rows, spans
from bayesnb.families.block import Conditioner, Cumulants, Encoded
from bayesnb.model import direct
from bayesnb.model.posteriors import Posterior

CACHED_DRAWS = WORKING_CELLS // 16  # of class probabilities at once, so that they stay in the cache
FEW_PARAMETERS = 32  # in a class. Drawing so few is as quick as drawing their sum.


class LogJointDraws:
    """Rows' log joints at posterior draws, and at draws from the posterior that has seen each row.

    `rng` gives the random numbers for a key, so that redrawing gives the same draws.
    """

    def __init__(
        self,
        posteriors: list[Posterior],
        size: int,
        keep: bool,
        rng: Callable[..., np.random.Generator],
    ) -> None:
        self.posteriors, self.n_draws, self.keep, self.rng = posteriors, size, keep, rng
        self.n_classes, columns = len(posteriors[0].block.classes), posteriors[1:]
        self.kept: dict[tuple[int, int], Conditioner] = {}
        self.redrawing = nullcontext() if keep else Lock()  # it takes much memory
        few = (
            sum(posterior.block.n_parameters for posterior in columns)
            <= FEW_PARAMETERS * self.n_classes
        )
        self.direct, exact = None, not any(posterior.is_sampled for posterior in posteriors)
        if exact and not (few and keep) and all(posterior.block.cumulants for posterior in columns):
            self.direct = direct.Direct(rng(0), self._exact([np.empty((1, 0))])[:, 0])

    def __call__(self, encoded: list[Encoded], most: int) -> Iterator[tuple[Array, Array]]:
        """Some rows' numbers and their (2, n, K, S) draws, for at most `most` rows at a time."""
        rest = np.arange(encoded[0].shape[0])
        if self.direct:
            with np.errstate(all="ignore"):  # a row that overflows is left to the exact draws
                cubics, good = direct.cubics(self._cumulants(encoded), self.n_draws)
            for rows in _batches(
                rest[good], max(CACHED_DRAWS // (self.n_classes * self.n_draws), 4)
            ):
                yield rows, self.direct(cubics[rows])
            rest = rest[~good]
        for rows in _batches(rest, most):
            with self.redrawing:
                both = self._exact([x[rows] for x in encoded])
            yield rows, both

    def _cumulants(self, encoded: list[Encoded]) -> Array:
        """The columns are independent, so their cumulants add."""
        total = np.zeros((encoded[0].shape[0], self.n_classes, 2, 4))
        for posterior, x in zip(self.posteriors[1:], encoded[1:], strict=True):
            cells = 32 * self.n_classes * (1 + x.size // x.shape[0])
            total += by_rows(cast(Cumulants, posterior.block.cumulants), cells, x)
        return total

    def _exact(self, encoded: list[Encoded]) -> Array:
        both = np.zeros((2, encoded[0].shape[0], self.n_classes, self.n_draws))
        for number, x in enumerate(encoded):
            for span in spans(
                self.n_draws, KEPT_DRAWS // 4 // max(self.posteriors[number].values_kept, 1)
            ):
                for total, term in zip(both, self._conditioner(number, span)(x), strict=True):
                    total[..., span] += term
        return both

    def _conditioner(self, number: int, span: slice) -> Conditioner:
        if (key := (number, span.start)) in self.kept:
            return self.kept[key]
        made = self.posteriors[number].conditioner(self.rng(*key), np.arange(span.start, span.stop))
        return (
            self.kept.setdefault(key, made)
            if self.keep or not self.posteriors[number].values_kept
            else made
        )


def _batches(rows: Array, most: int) -> list[Array]:
    return [rows[span] for span in spans(len(rows), most)] if len(rows) else []
