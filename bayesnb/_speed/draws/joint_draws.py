"""Step 2 of model/conditioning.py, for many rows and in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from threading import Lock

import numpy as np

from bayesnb._speed.draws import direct
from bayesnb._util.arrays import KEPT_DRAWS, WORKING_CELLS, Array, by_rows, spans
from bayesnb.families.block import Conditioner, Encoded
from bayesnb.model.naive import NaiveModel

CACHED_DRAWS = WORKING_CELLS // 16  # of class probabilities at once, so that they stay in the cache
FEW_PARAMETERS = 32  # in a class. Drawing so few is as quick as drawing their sum.


class LogJointDraws:
    """Rows' log joints at posterior draws, and at draws from the posterior that has seen each row.

    It draws the columns' sum directly where it can, and otherwise a few draws at a time. `rng`
    gives the random numbers for a key, so that redrawing gives the same draws.
    """

    def __init__(self, model: NaiveModel, rng: Callable[..., np.random.Generator]) -> None:
        self.model = model
        self.rng = rng
        self.n_classes = len(model.classes)
        self.n_draws = model.n_draws
        self.kept: dict[tuple[int, int], Conditioner] = {}
        # Drawing the parameters again takes much memory, so only one thread at a time may do so.
        self.redrawing = nullcontext() if model.keeps_draws else Lock()
        self.draw_spans = [
            spans(self.n_draws, KEPT_DRAWS // 4 // max(posterior.values_kept, 1))
            for posterior in model.posteriors
        ]
        self.direct = None
        if self._sum_can_be_drawn():
            class_draws = np.zeros((2, 1, self.n_classes, self.n_draws))
            row_with_no_cells = np.empty((1, 0))
            number = model.posteriors.index(model.class_posterior)
            self._add_block(class_draws, number, row_with_no_cells)
            self.direct = direct.Direct(rng(0), class_draws[:, 0])

    @property
    def saves_work(self) -> bool:
        """Otherwise it would do just what the plain loop does."""
        in_pieces = any(len(pieces) > 1 for pieces in self.draw_spans)
        return self.direct is not None or in_pieces or not self.model.keeps_draws

    def _sum_can_be_drawn(self) -> bool:
        model = self.model
        n_parameters = sum(block.n_parameters for block in model.column_blocks)
        if n_parameters <= FEW_PARAMETERS * self.n_classes and model.keeps_draws:
            return False
        if any(posterior.is_sampled for posterior in model.posteriors):
            return False
        return all(posterior.fast.cumulants for posterior in model.column_posteriors)

    def __call__(self, encoded: list[Encoded], most: int) -> Iterator[tuple[Array, Array]]:
        """Some rows' numbers and their (2, n, K, S) draws, for at most `most` rows at a time."""
        remaining = np.arange(encoded[0].shape[0])
        if self.direct:
            with np.errstate(all="ignore"):  # a row that overflows is left to the exact draws
                cubics, is_close = direct.cubics(self._cumulants(encoded), self.n_draws)
            at_once = max(CACHED_DRAWS // (self.n_classes * self.n_draws), 4)
            for rows in _batches(remaining[is_close], at_once):
                yield rows, self.direct(cubics[rows])
            remaining = remaining[~is_close]
        for rows in _batches(remaining, most):
            totals = np.zeros((2, len(rows), self.n_classes, self.n_draws))
            with self.redrawing:
                for number, x in enumerate(encoded):
                    self._add_block(totals, number, x[rows])
            yield rows, totals

    def _cumulants(self, encoded: list[Encoded]) -> Array:
        """The columns are independent, so their cumulants add."""
        total = np.zeros((encoded[0].shape[0], self.n_classes, 2, 4))
        for posterior, x in zip(self.model.posteriors, encoded, strict=True):
            if posterior is not self.model.class_posterior and posterior.fast.cumulants:
                cells = 32 * self.n_classes * (1 + x.size // x.shape[0])
                total += by_rows(posterior.fast.cumulants, cells, x)
        return total

    def _add_block(self, totals: Array, number: int, x: Encoded) -> None:
        """Add one block's plain and updated terms to the (2, n, K, S) totals."""
        for span in self.draw_spans[number]:
            for total, term in zip(totals, self._conditioner(number, span)(x), strict=True):
                total[..., span] += term

    def _conditioner(self, number: int, span: slice) -> Conditioner:
        key = (number, span.start)
        if key in self.kept:
            return self.kept[key]
        posterior = self.model.posteriors[number]
        conditioner = posterior.conditioner(self.rng(*key), np.arange(span.start, span.stop))
        if self.model.keeps_draws or not posterior.values_kept:
            return self.kept.setdefault(key, conditioner)
        return conditioner


def _batches(rows: Array, most: int) -> list[Array]:
    return [rows[span] for span in spans(len(rows), most)] if len(rows) else []
