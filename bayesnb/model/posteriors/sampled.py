"""Posteriors that NUTS sampled. The MLE is an optimum, which needs no sampling.

Our priors keep the columns independent, so each column's likelihood is averaged by itself.
"""

from dataclasses import replace

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import (
    Array,
    average_draws,
    by_rows,
    log,
)
from bayesnb.families.block import Block, Conditioner, Draws, Encoded, Selection
from bayesnb.families.factor import Factor
from bayesnb.model.log_term import ENOUGH_DRAWS, LogTerm
from bayesnb.model.posteriors.base import Posterior
from bayesnb.model.posteriors.closed_form import ClosedForm
from bayesnb.model.posteriors.stored_draws import StoredDraws


class Sampled(Posterior):
    """Under a `Prior` of the user's, for which there is no closed form."""

    has_closed_form = False
    is_sampled = True

    def __init__(self, block: Block, draws: Draws) -> None:
        super().__init__(block)
        self.stored = _store(block, draws)
        self.closed_form = ClosedForm(block)  # only for what needs no prior
        # Classes and columns are independent, so each has its own best draw, which is its MAP.
        best = draws["log_density"].argmax(axis=0)[None]
        at_best = {name: np.take_along_axis(v, best, 0) for name, v in self.stored.all.items()}
        self.draws_for = {
            "predictive": self.stored.all,
            "mean": self.stored.mean_as_draw(),
            "map": at_best,
        }

    def point(self, estimate: str) -> dict[str, Array]:
        if estimate == "mle":
            return self.closed_form.point(estimate)
        return {name: values[0] for name, values in self.draws_for[estimate].items()}

    def interval(self, ci_prob: float) -> dict[str, Array]:
        return self.stored.interval(ci_prob)

    def draws(self, rng: np.random.Generator, which: Array, keep: Selection | None = None) -> Draws:
        return self.stored.select(which, keep)

    def log_term(self, table: Table, estimate: str, recount: Recount | None = None) -> LogTerm:
        if estimate == "mle" or recount is not None:
            return self.closed_form.log_term(table, estimate, recount)
        draws = self.draws_for[estimate]

        def some_rows(x: Encoded) -> Array:
            logs, effective_draws = average_draws(self.block.log_terms_at(x, draws))
            rough = (effective_draws < ENOUGH_DRAWS) & (estimate == "predictive")
            return np.stack([logs.sum(axis=2), rough.any(axis=2)], axis=1)

        cells = self.stored.terms_per_row * len(draws[self.block.names[0]])
        both = by_rows(some_rows, cells, self.block.encode(table))
        return LogTerm(both[:, 0], rough=both[:, 1] > 0)

    def column_terms(self, table: Table, recount: Recount | None = None) -> Array:
        """No row can be taken out of the draws, so the default prior's closed form stands in."""
        if recount is not None:
            return self.closed_form.column_terms(table, recount)
        return self.stored.column_terms(table)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        if estimate == "mle":
            return self.closed_form.factors(table, estimate)
        terms = self.block.log_terms_at(self.block.encode(table), self.draws_for[estimate])
        averages = average_draws(terms)[0][0].T
        pairs = zip(self.block.factors(table, "predictive"), averages, strict=True)
        return [replace(factor, log_values=logs) for factor, logs in pairs]

    def left_out(self, table: Table, recount: Recount) -> Array:
        return self.fast.log_likelihood_at(self.block.encode(table), self.stored.all)

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        return self.stored.conditioner(which)


class SampledConjugate(Posterior):
    """Under a conjugate prior, as `inference="mcmc"` allows, to compare with the closed form.

    The closed form gives the MAP and leave-one-out, and stands in wherever the draws are too few.
    """

    has_closed_form = True
    is_sampled = True

    def __init__(self, block: Block, draws: Draws) -> None:
        super().__init__(block)
        self.stored = _store(block, draws)
        self.closed_form = ClosedForm(block)
        self.at_mean = self.stored.mean_as_draw()
        for name in (unknown.name for unknown in block.unknowns if unknown.probability):
            _, effective_draws = average_draws(np.moveaxis(self.stored.all[name], 0, -1))
            exact = log(block.point("mean")[name])
            self.at_mean[name] = np.where(effective_draws < ENOUGH_DRAWS, exact, self.at_mean[name])

    def point(self, estimate: str) -> dict[str, Array]:
        return self.stored.mean() if estimate == "mean" else self.closed_form.point(estimate)

    def interval(self, ci_prob: float) -> dict[str, Array]:
        return self.stored.interval(ci_prob)

    def draws(self, rng: np.random.Generator, which: Array, keep: Selection | None = None) -> Draws:
        return self.stored.select(which, keep)

    def log_term(self, table: Table, estimate: str, recount: Recount | None = None) -> LogTerm:
        if estimate in ("mle", "map") or recount is not None:
            return self.closed_form.log_term(table, estimate, recount)
        x = self.block.encode(table)
        if estimate == "mean" or self.block.predictive_is_mean:
            return LogTerm(self.block.log_likelihood_at(x, self.at_mean)[..., 0])
        return LogTerm(
            by_rows(self._log_predictive, self.stored.terms_per_row * self.stored.n_draws, x)
        )

    def _log_predictive(self, x: Encoded) -> Array:
        logs, effective_draws = average_draws(self.block.log_terms_at(x, self.stored.all))
        rough = effective_draws < ENOUGH_DRAWS
        if rough.any():
            logs = np.where(rough, self.block.log_terms(x, "predictive"), logs)
        return logs.sum(axis=2)

    def column_terms(self, table: Table, recount: Recount | None = None) -> Array:
        return self.closed_form.column_terms(table, recount)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        return self.closed_form.factors(table, estimate)

    def left_out(self, table: Table, recount: Recount) -> Array:
        return self.closed_form.left_out(table, recount)

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        return self.fast.conditioner(rng, len(which), self.draws(rng, which))


def _store(block: Block, draws: Draws) -> StoredDraws:
    """With each parameter's draws side by side in memory, which makes averaging them quicker."""
    return StoredDraws(block, {name: np.asfortranarray(draws[name]) for name in block.names})
