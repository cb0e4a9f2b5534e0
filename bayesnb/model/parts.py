"""A block's posterior, in each of the three forms that it can take."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    Cached,
    Values,
    average_draws,
    by_rows,
    log,
    resample,
    spans,
    tails,
)
from bayesnb._util.errors import UndefinedError
from bayesnb.families.block import Block, Conditioner, Conjugate, Draws, Encoded, Keep
from bayesnb.families.probabilities import DirichletBlock
from bayesnb.families.working import Factor
from bayesnb.model.vanishing import Vanishing

ENOUGH_DRAWS = 100  # an average that rests on fewer effective draws is not trusted


FEW_ROWS = 30  # the plain formulas are the quickest for so few


class Term(NamedTuple):
    """One part's log likelihood for each row and class."""

    logs: Array  # (n, K), or (n, K, nodes) if it depends on a λ that has a posterior
    order: Values = 0.0  # see vanishing.py
    weak: Array | bool = False  # where it rests on too few draws


def log_density_at(block: Block, x: Encoded, draws: Draws) -> Array:
    """(n, K, S): the block's `log_likelihood_at`, with the constant that it leaves out for speed.
    The plain formula at one draw shows what that is."""
    logs, first = block.log_likelihood_at(x, draws), {k: v[:1] for k, v in draws.items()}
    plain = by_rows(lambda x: block.log_terms_at(x, first).sum(axis=2), block.size, x)
    k = plain.argmax(axis=1, keepdims=True)  # the class with the least rounding
    return logs + (np.take_along_axis(plain, k, 1) - np.take_along_axis(logs[..., :1], k, 1))


class Exact(Cached):
    """The closed form."""

    alpha: "AlphaDraws | None" = None

    def __init__(self, block: Conjugate) -> None:
        self.block = block

    @cached_property
    def _vanishing(self) -> Vanishing:
        return Vanishing(self.block)

    def check_proper(self) -> None:
        if self.block.improper_posterior:
            raise UndefinedError(
                f"{self.block.improper_posterior} and a concentration of 0, so its posterior is "
                "improper and has no intervals. Use a positive alpha and class_alpha."
            )

    @property
    def held(self) -> int:
        """How many numbers its conditioner keeps for each draw."""
        return self.block.size * (self.block.holds_draws or type(self) is not Exact)

    def point(self, estimate: str) -> dict[str, Array]:
        return self.block.point(estimate)

    def interval(self, ci_prob: float) -> dict[str, Array]:
        """(2, K, L): the ends of each parameter's credible interval."""
        marginals, mean = self.block.named(self.block.posterior.marginals()), self.point("mean")
        ends = {name: each.ppf(tails(ci_prob)[:, None, None]) for name, each in marginals.items()}
        return {
            p.name: np.where(p.certain, mean[p.name], ends[p.name]) for p in self.block.parameters
        }

    def term(self, table: Table, estimate: str, recount: Recount | None = None) -> Term:
        x = cache(lambda: self.block.encode(table))

        def log_likelihood(block: Conjugate) -> Array:
            fast = (
                block.fast(table, estimate) if len(table) > FEW_ROWS and recount is None else None
            )
            return block.log_likelihood(x(), estimate, recount) if fast is None else fast

        if self._vanishing.applies(estimate, recount is not None):
            return Term(*self._vanishing.split(log_likelihood))
        return Term(log_likelihood(self.block))

    def left_out(self, table: Table, recount: Recount) -> Array:
        """(n, K, S or 1): the predictive without the row, given each draw of what is not exact."""
        return Exact.term(self, table, "predictive", recount).logs[..., None]

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        """The working for one row. Where the block is conjugate, it is the closed form's."""
        return self.block.factors(table, estimate)

    def draws(self, rng: np.random.Generator, which: Array, keep: Keep | None = None) -> Draws:
        """The posterior draws with these numbers."""
        return self.block.draw(rng, len(which), keep=keep)

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        return self.block.conditioner(rng, len(which), None)


class Sampled(Exact):
    """Draws from NUTS. The MLE and a conjugate MAP are optima, which need no sampling."""

    def __init__(self, block: Conjugate, draws: Draws) -> None:
        super().__init__(block)
        self.all = {name: np.asfortranarray(draws[name]) for name in block.names}
        self.size = len(self.all[block.names[0]])
        self.plug_ins = {"mean": {name: v.mean(axis=0)[None] for name, v in self.all.items()}}
        for name in (each.name for each in block.unknowns if each.probability):
            mean, effective = average_draws(np.moveaxis(self.all[name], 0, -1))
            exact = log(block.point("mean")[name])
            self.plug_ins["mean"][name] = np.where(effective >= ENOUGH_DRAWS, mean, exact)[None]
        if not block.conjugate:  # classes and columns are independent, so each has a best draw
            best = draws["log_density"].argmax(axis=0)[None]
            self.plug_ins["map"] = {n: np.take_along_axis(v, best, 0) for n, v in self.all.items()}

    def point(self, estimate: str) -> dict[str, Array]:
        if estimate not in self.plug_ins:
            return super().point(estimate)
        draws = self.all if estimate == "mean" else self.plug_ins[estimate]
        return {p.name: p.shown(draws[p.name]).mean(axis=0) for p in self.block.unknowns}

    def interval(self, ci_prob: float) -> dict[str, Array]:
        shown = {p.name: p.shown(self.all[p.name]) for p in self.block.unknowns}
        return {name: np.quantile(draws, tails(ci_prob), axis=0) for name, draws in shown.items()}

    def term(self, table: Table, estimate: str, recount: Recount | None = None) -> Term:
        if recount is not None or estimate not in (*self.plug_ins, "predictive"):
            return super().term(table, estimate, recount)
        estimate = "mean" if self.block.linear else estimate
        columns = len(self.block.positions) if self.block.family.separable else 1
        cells = len(self.block.classes) * columns * (self.size if estimate == "predictive" else 1)
        x = self.block.encode(table)
        both = by_rows(
            lambda x: np.stack(self._averages(x, estimate), axis=1).sum(axis=3), cells, x
        )
        return Term(both[:, 0], weak=both[:, 1] > 0)

    def _averages(self, x: Encoded, estimate: str) -> tuple[Array, Array]:
        """(n, K, d): each column's likelihood averaged over the draws, and where that is weak."""
        draws = self.plug_ins.get(estimate, self.all)
        average, effective = average_draws(self.block.log_terms_at(x, draws))
        weak = (effective < ENOUGH_DRAWS) & (estimate == "predictive")
        if self.block.conjugate and weak.any():
            return np.where(weak, self.block.log_terms(x, estimate), average), np.zeros_like(weak)
        return average, weak

    def left_out(self, table: Table, recount: Recount) -> Array:
        if self.block.conjugate:
            return super().left_out(table, recount)
        return self.block.log_likelihood_at(self.block.encode(table), self.all)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        if self.block.conjugate or estimate == "mle":
            return super().factors(table, estimate)
        logs = self._averages(self.block.encode(table), estimate)[0][0].T
        factors = super().factors(table, "predictive")
        return [replace(f, log_values=own) for f, own in zip(factors, logs, strict=True)]

    def draws(self, rng: np.random.Generator, which: Array, keep: Keep | None = None) -> Draws:
        if keep is None:
            return {name: values[which] for name, values in self.all.items()}
        return {name: self.all[name][..., places][which] for name, places in keep.items()}

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        if self.block.conjugate:
            return self.block.conditioner(rng, len(which), self.draws(rng, which))

        def plain_and_resampled(x: Encoded) -> Array:
            logs = self.block.log_terms_at(x, self.all)
            return np.stack([logs.sum(axis=2), resample(logs, logs).sum(axis=2)], axis=1)[
                ..., which
            ]

        def condition(x: Encoded) -> tuple[Array, Array]:
            both = by_rows(plain_and_resampled, self.block.size * self.size, x)
            return both[:, 0], both[:, 1]

        return condition


class AlphaDraws:
    """Draws of λ, gathered at a few nodes so that predictions need not visit every draw."""

    NODES = 64

    def __init__(self, draws: Array) -> None:
        self.draws = draws
        logs = np.log(draws)
        bins = np.digitize(logs, np.linspace(logs.min(), logs.max(), self.NODES + 1)[1:-1])
        _, self.node, count = np.unique(bins, return_inverse=True, return_counts=True)
        self.nodes = np.exp(np.bincount(self.node, logs) / count)
        self.weights = count / len(draws)

    def between(self, values: Array) -> Array:
        """Values at the nodes, on the last axis, interpolated to every draw."""
        place = np.interp(np.log(self.draws), np.log(self.nodes), np.arange(len(self.nodes)))
        below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
        return values[..., below] + (place - below) * (values[..., above] - values[..., below])


class Mixed(Exact):
    """A Dirichlet block whose λ has a posterior: a mixture of closed forms.

    `block` is the closed form at λ's posterior mean, which gives the MAP.
    """

    block: DirichletBlock
    alpha: AlphaDraws

    def __init__(self, block: DirichletBlock, alpha: AlphaDraws) -> None:
        super().__init__(block.at(float(alpha.draws.mean())))
        self.alpha = alpha
        means = zip(
            alpha.weights, (each.posterior.mean() for each in self._at_nodes()), strict=True
        )
        self.mean = np.asarray(sum(weight * mean for weight, mean in means))

    def _at_nodes(self) -> Iterator[DirichletBlock]:
        return (self.block.at(lam) for lam in self.alpha.nodes)

    def _by_node(self, table: Table, recount: Recount | None) -> Array:
        x = self.block.encode(table)
        return np.dstack([b.log_likelihood(x, "predictive", recount) for b in self._at_nodes()])

    def point(self, estimate: str) -> dict[str, Array]:
        return self.block.named(self.mean) if estimate == "mean" else super().point(estimate)

    def interval(self, ci_prob: float) -> dict[str, Array]:
        """Given λ, each probability is a Beta. Equal counts share their draws."""
        count, total = self.block.data[0], self.block.prior.total
        cells = np.stack([count, total(count) - count, total(1.0) - 1])
        kinds, kind = np.unique(cells.reshape(3, -1), axis=1, return_inverse=True)
        rng, lam, ends = np.random.default_rng(0), self.alpha.draws[:, None], []
        for some in spans(kinds.shape[1], WORKING_CELLS // len(lam)):
            own, rest, others = kinds[:, some]
            draws = rng.beta(own + lam, np.maximum(rest + others * lam, 1e-300))
            ends.append(np.quantile(draws, tails(ci_prob), axis=0))
        return self.block.named(np.hstack(ends)[:, kind].reshape(2, *count.shape))

    def term(self, table: Table, estimate: str, recount: Recount | None = None) -> Term:
        if recount is None and estimate == "predictive":
            return Term(self._by_node(table, None))
        if recount is None and estimate == "mean":
            return Term(self.block.total(self.block.encode(table), np.log(self.mean).T))
        return super().term(table, estimate, recount)

    def left_out(self, table: Table, recount: Recount) -> Array:
        return self.alpha.between(self._by_node(table, recount))

    def draws(self, rng: np.random.Generator, which: Array, keep: Keep | None = None) -> Draws:
        return self.block.at(self.alpha.draws[which, None, None]).draw(rng, len(which), keep=keep)

    def conditioner(self, rng: np.random.Generator, which: Array) -> Conditioner:
        lam = self.alpha.nodes[self.alpha.node[which], None, None]
        return self.block.at(lam).conditioner(rng, len(which), None)
