"""What the posteriors that are known by their draws have in common."""

import numpy as np

from bayesnb._data import Table
from bayesnb._util.arrays import (
    Array,
    average_draws,
    by_rows,
    equal_tails,
    resample,
)
from bayesnb.families.block import Block, Conditioner, Draws, Encoded, Selection


class StoredDraws:
    """A sampler's (S, K, L) draws of one block's parameters. Probabilities are kept as logs."""

    def __init__(self, block: Block, draws: Draws) -> None:
        self.block = block
        self.all = {name: draws[name] for name in block.names}
        self.n_draws = len(draws[block.names[0]])

    def select(self, which: Array, keep: Selection | None) -> Draws:
        if keep is None:
            return {name: values[which] for name, values in self.all.items()}
        return {name: self.all[name][..., places][which] for name, places in keep.items()}

    def mean(self) -> dict[str, Array]:
        return {name: values.mean(axis=0) for name, values in self._on_user_scale().items()}

    def interval(self, ci_prob: float) -> dict[str, Array]:
        draws = self._on_user_scale().items()
        return {name: np.quantile(values, equal_tails(ci_prob), axis=0) for name, values in draws}

    def _on_user_scale(self) -> Draws:
        unknowns = self.block.unknowns
        return {unknown.name: unknown.on_user_scale(self.all[unknown.name]) for unknown in unknowns}

    def mean_as_draw(self) -> Draws:
        """The posterior mean in the form of a single draw, so that it can be plugged in."""
        draw = {}
        for unknown in self.block.unknowns:
            values = np.moveaxis(self.all[unknown.name], 0, -1)
            mean = average_draws(values)[0] if unknown.probability else values.mean(axis=-1)
            draw[unknown.name] = mean[None]
        return draw

    def column_terms(self, table: Table) -> Array:
        """(n, K, d): the log of each column's likelihood, averaged over the draws."""
        block = self.block.by_column()

        def some_rows(x: Encoded) -> Array:
            return average_draws(block.log_terms_at(x, self.all))[0]

        return by_rows(some_rows, self.terms_per_row * self.n_draws, block.encode(table))

    @property
    def terms_per_row(self) -> int:
        n_terms = 1 if self.block.kind == "words" else len(self.block.positions)
        return len(self.block.classes) * n_terms

    def conditioner(self, which: Array) -> Conditioner:
        """By importance resampling: p(θ | D, x) ∝ p(θ | D) p(x | θ), one column at a time."""

        def plain_and_resampled(x: Encoded) -> Array:
            logs = self.block.log_terms_at(x, self.all)
            both = np.stack([logs.sum(axis=2), resample(logs, logs).sum(axis=2)], axis=1)
            return both[..., which]

        def condition(x: Encoded) -> tuple[Array, Array]:
            both = by_rows(plain_and_resampled, self.block.n_parameters * self.n_draws, x)
            return both[:, 0], both[:, 1]

        return condition
