"""Intervals for a few rows, without drawing the thousands of levels that they do not hold."""

from copy import copy

import numpy as np
from scipy import sparse

from bayesnb._util.arrays import Array
from bayesnb.data import Table
from bayesnb.families.block import Conditioner, Encoded
from bayesnb.families.probabilities import DirichletBlock
from bayesnb.inference.fit import Fit
from bayesnb.inference.parts import Exact

MANY_LEVELS = 300  # a smaller block keeps the very draws that `predict_interval` uses


class _Columns(sparse.csr_array):
    """A sparse matrix with a length, so that it can stand in for an array."""

    def __len__(self) -> int:
        return self.shape[0]


def uses(block: DirichletBlock, x: Encoded, levels: Array | None = None) -> Array:
    """(n, L): how many times each row holds each level or word, or each of these `levels`."""
    identity = sparse.eye_array(block.parameters[0].width, format="csc")
    counts = block.total(x, _Columns(identity if levels is None else identity[:, levels]))
    return sparse.csr_array(counts).toarray()


class Lumped(Exact):
    """The levels outside `held` are added into one, which leaves the others' posterior as it is."""

    block: DirichletBlock

    def __init__(self, block: DirichletBlock, held: Array) -> None:
        super().__init__(block)
        self.held = held

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        small, places = self.block.posterior.lump(self.held)
        logs = small.draw(rng, len(which))
        plain, updated = logs[..., places].T, small.seen_again(rng, logs)[..., places].T

        def condition(x: Encoded) -> tuple[Array, Array]:
            counts = uses(self.block, x, self.held)
            return np.tensordot(counts, plain, 1), np.tensordot(counts, updated, 1)

        return condition


def narrowed(fit: Fit, table: Table) -> Fit:
    """A fit that gives these rows, and no others, the same intervals as `fit`, but sooner."""
    narrow = copy(fit)
    narrow.parts, narrow.held = list(fit.parts), list(fit.held)
    for number, part in enumerate(fit.parts[1:], start=1):
        block = part.block
        if type(part) is not Exact or not isinstance(block, DirichletBlock) or not block.linear:
            continue
        if block.parameters[0].width > MANY_LEVELS:
            held = np.flatnonzero(uses(block, block.encode(table.quiet())).any(axis=0))
            held = np.union1d(held, [0])  # rows of blanks hold none
            narrow.parts[number] = Lumped(block, held)
            narrow.held[number] = 2 * len(held) * len(fit.classes)
    return narrow
