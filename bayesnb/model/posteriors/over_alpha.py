"""The posterior of probabilities whose λ has a posterior too: a mixture of Dirichlets."""

from collections.abc import Iterator

import numpy as np

from bayesnb import _speed
from bayesnb._data import Recount, Table
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    equal_tails,
    spans,
)
from bayesnb.families.block import Conditioner, Draws, Selection
from bayesnb.families.factor import Factor
from bayesnb.families.shared.dirichlet_block import DirichletBlock
from bayesnb.model.alpha_draws import AlphaDraws
from bayesnb.model.log_term import LogTerm
from bayesnb.model.posteriors.base import Posterior
from bayesnb.model.posteriors.closed_form import ClosedForm


class OverAlpha(Posterior):
    """Given λ, everything has a closed form. `block` is at λ's posterior mean, for the MAP."""

    has_closed_form = False
    is_sampled = True
    block: DirichletBlock

    def __init__(self, block: DirichletBlock, alpha: AlphaDraws) -> None:
        super().__init__(block)
        self.alpha = alpha
        self.at_mean_alpha = ClosedForm(block)
        pairs = zip(alpha.weights, self._at_nodes(), strict=True)
        self.mean = np.asarray(sum(weight * at_node.posterior.mean() for weight, at_node in pairs))

    def _at_nodes(self) -> Iterator[DirichletBlock]:
        return (self.block.with_alpha(alpha) for alpha in self.alpha.nodes)

    def _log_predictive_at_nodes(self, table: Table, recount: Recount | None) -> Array:
        """(n, K, nodes)."""
        x = self.block.encode(table)
        return np.dstack([b.log_likelihood(x, "predictive", recount) for b in self._at_nodes()])

    def point(self, estimate: str) -> dict[str, Array]:
        if estimate == "mean":
            return self.block.by_name(self.mean)
        return self.at_mean_alpha.point(estimate)

    def interval(self, ci_prob: float) -> dict[str, Array]:
        """Given λ, each probability is a Beta. Those with equal counts share their draws."""
        counts = self.block.data[0]
        total = self.block.prior.total
        cases = np.stack([counts, total(counts) - counts, total(1.0) - 1]).reshape(3, -1)
        cases, case = np.unique(cases, axis=1, return_inverse=True)
        rng = np.random.default_rng(0)
        alpha = self.alpha.draws[:, None]
        ends = []
        for some in spans(cases.shape[1], WORKING_CELLS // len(alpha)):
            count, other_count, other_levels = cases[:, some]
            draws = rng.beta(count + alpha, np.maximum(other_count + other_levels * alpha, 1e-300))
            ends.append(np.quantile(draws, equal_tails(ci_prob), axis=0))
        return self.block.by_name(np.hstack(ends)[:, case].reshape(2, *counts.shape))

    def draws(self, rng: np.random.Generator, which: Array, keep: Selection | None = None) -> Draws:
        block = self.block.with_alpha(self.alpha.draws[which, None, None])
        return block.draw(rng, len(which), keep=keep)

    def log_term(self, table: Table, estimate: str, recount: Recount | None = None) -> LogTerm:
        if estimate in ("mle", "map") or recount is not None:
            return self.at_mean_alpha.log_term(table, estimate, recount)
        if estimate == "mean":
            x = self.block.encode(table)
            return LogTerm(self.block.sum_over_levels(x, np.log(self.mean).T))
        logs = self._log_predictive_at_nodes(table, None)
        return LogTerm(np.zeros(logs.shape[:2]), by_alpha={self.alpha: logs})

    def column_terms(self, table: Table, recount: Recount | None = None) -> Array:
        """At λ's posterior mean, as the factors are."""
        return self.at_mean_alpha.column_terms(table, recount)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        return self.at_mean_alpha.factors(table, estimate)

    def left_out(self, table: Table, recount: Recount) -> Array:
        return self.alpha.interpolate(self._log_predictive_at_nodes(table, recount))

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        block = self.block.with_alpha(self.alpha.nodes[self.alpha.node[which], None, None])
        return _speed.paths_for(block).conditioner(rng, len(which), None)
