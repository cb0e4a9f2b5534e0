"""The posterior of a conjugate prior, which the block's own formulas give exactly."""

from functools import cached_property

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import (
    Array,
    equal_tails,
)
from bayesnb.families.block import Conditioner, Draws, Selection
from bayesnb.families.factor import Factor
from bayesnb.model.log_term import LogTerm
from bayesnb.model.posteriors.base import Posterior
from bayesnb.model.vanishing import Vanishing


class ClosedForm(Posterior):
    has_closed_form = True
    is_sampled = False

    def point(self, estimate: str) -> dict[str, Array]:
        return self.block.point(estimate)

    def interval(self, ci_prob: float) -> dict[str, Array]:
        marginals = self.block.by_name(self.block.posterior.marginals())
        means = self.point("mean")
        intervals = {}
        for parameter in self.block.parameters:
            ends = marginals[parameter.name].ppf(equal_tails(ci_prob)[:, None, None])
            intervals[parameter.name] = np.where(parameter.certain, means[parameter.name], ends)
        return intervals

    def draws(self, rng: np.random.Generator, which: Array, keep: Selection | None = None) -> Draws:
        return self.block.draw(rng, len(which), keep=keep)

    def log_term(self, table: Table, estimate: str, recount: Recount | None = None) -> LogTerm:
        if self._vanishing.applies(estimate, recount is not None):
            return LogTerm(*self._vanishing.split(table, estimate, recount))
        logs = self.fast.log_likelihood(table, estimate) if recount is None else None
        if logs is None:
            logs = self.block.log_likelihood(self.block.encode(table), estimate, recount)
        return LogTerm(logs)

    @cached_property
    def _vanishing(self) -> Vanishing:
        return Vanishing(self.block)

    def column_terms(self, table: Table, recount: Recount | None = None) -> Array:
        block = self.block.by_column()
        return block.log_terms(block.encode(table), "predictive", recount)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        return self.block.factors(table, estimate)

    def left_out(self, table: Table, recount: Recount) -> Array:
        return self.log_term(table, "predictive", recount).logs[..., None]

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        return self.fast.conditioner(rng, len(which), None)
