"""A block's posterior, in each of the three forms that it can take."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesnb.families.base import ENOUGH_DRAWS, Block, Conditioner, Draws, Factor
from bayesnb.numerics import WORKING_CELLS, Array, average_draws, by_rows, resample, spans
from bayesnb.table import Table
from bayesnb.target import Target

type Interval = dict[str, Array]  # each (2, K, L): the lower and upper ends


def tails(ci_prob: float) -> Array:
    return np.array([(1 - ci_prob) / 2, (1 + ci_prob) / 2])


class Exact:
    """The closed form."""

    def __init__(self, block: Block) -> None:
        self.block = block

    def point(self, estimate: str) -> dict[str, Array]:
        return self.block.point(estimate)

    def interval(self, ci_prob: float) -> Interval:
        return self.block.interval(tails(ci_prob))

    def log_likelihood(self, table: Table, estimate: str) -> tuple[Array, Any]:
        """(n, K), and where it rests on too few draws."""
        fast = self.block.compiled_log_likelihood(table, estimate) if table.large else None
        if fast is not None:
            return fast, False
        return self.block.log_likelihood(self.block.encode(table), estimate), False

    def working(self, table: Table, estimate: str) -> list[Factor]:
        """The factors of one row. Where the block is conjugate they are its closed form's."""
        return self.block.working(table, estimate)

    def draws(self, rng: np.random.Generator, span: Any, keep: Array | None = None) -> Draws:
        """Posterior draws number `span`, of the parameters at `keep`."""
        return self.block.draw(rng, span.stop - span.start, keep=keep)

    def conditioner(self, rng: np.random.Generator, span: slice) -> Conditioner:
        return self.block.conditioner(rng, span.stop - span.start, None)

    def left_out(self, table: Table, target: Target, rows: slice) -> Array:
        return self.block.without_own_row(table, target, "predictive")[1][rows, :, None]


class Sampled(Exact):
    """Draws from NUTS. The MLE and a conjugate MAP are optima, which need no sampling."""

    def __init__(self, block: Block, draws: Draws) -> None:
        super().__init__(block)
        self.all = {name: np.asfortranarray(values) for name, values in draws.items()}
        self.size = len(self.all[block.names[0]])
        self.plug_ins = {"mean": block.mean_of(self.all)}
        if not block.conjugate:  # classes and columns are independent, so each has a best draw
            best = self.all["log_density"].argmax(axis=0)[None]
            self.plug_ins["map"] = {
                n: np.take_along_axis(self.all[n], best, 0) for n in block.names
            }

    def point(self, estimate: str) -> dict[str, Array]:
        if estimate == "mean":
            return {name: v.mean(axis=0) for name, v in self.block.public(self.all).items()}
        if estimate in self.plug_ins:
            return {name: v[0] for name, v in self.block.public(self.plug_ins[estimate]).items()}
        return super().point(estimate)

    def interval(self, ci_prob: float) -> Interval:
        public = self.block.public(self.all)
        return {name: np.quantile(draws, tails(ci_prob), axis=0) for name, draws in public.items()}

    def log_likelihood(self, table: Table, estimate: str) -> tuple[Array, Any]:
        if estimate == "predictive" and self.block.linear:
            estimate = "mean"
        if estimate != "predictive" and estimate not in self.plug_ins:
            return super().log_likelihood(table, estimate)

        def summed(x: Any) -> Array:
            return np.stack(self.column_log_likelihood(x, estimate), axis=1).sum(axis=3)

        columns = len(self.block.positions) if self.block.family.separable else 1
        cells = len(self.block.classes) * columns * (self.size if estimate == "predictive" else 1)
        both = by_rows(summed, self.block.encode(table), cells)
        return both[:, 0], both[:, 1] > 0

    def column_log_likelihood(self, x: Any, estimate: str) -> tuple[Array, Array]:
        """(n, K, d): each column's likelihood averaged over the draws, and where that is weak."""
        draws = self.plug_ins.get(estimate, self.all)
        average, effective = average_draws(self.block.column_draw_log_likelihood(x, draws))
        weak = (effective < ENOUGH_DRAWS) & (estimate == "predictive")
        if self.block.conjugate and weak.any():
            exact = self.block.column_log_likelihood(x, estimate)
            return np.where(weak, exact, average), np.zeros_like(weak)
        return average, weak

    def working(self, table: Table, estimate: str) -> list[Factor]:
        if self.block.conjugate or estimate == "mle":
            return super().working(table, estimate)
        logs = self.column_log_likelihood(self.block.encode(table), estimate)[0][0].T
        factors = super().working(table, "predictive")
        return [replace(f, log_values=own) for f, own in zip(factors, logs, strict=True)]

    def draws(self, rng: np.random.Generator, span: Any, keep: Array | None = None) -> Draws:
        kept = slice(None) if keep is None else keep
        return {name: self.all[name][span][..., kept] for name in self.block.names}

    def conditioner(self, rng: np.random.Generator, span: slice) -> Conditioner:
        if self.block.conjugate:
            return self.block.conditioner(rng, span.stop - span.start, self.draws(rng, span))

        def plain_and_resampled(x: Any) -> Array:
            logs = self.block.column_draw_log_likelihood(x, self.all)
            return np.stack([logs.sum(axis=2), resample(logs, logs).sum(axis=2)], axis=1)[..., span]

        def condition(x: Any) -> tuple[Array, Array]:
            both = by_rows(plain_and_resampled, x, self.block.size * self.size)
            return both[:, 0], both[:, 1]

        return condition

    def left_out(self, table: Table, target: Target, rows: slice) -> Array:
        if self.block.conjugate:
            return super().left_out(table, target, rows)
        return self.block.draw_log_likelihood(self.block.encode(table.rows(rows)), self.all)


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

    block: Any

    def __init__(self, block: Any, alpha: AlphaDraws) -> None:
        super().__init__(block.at(float(alpha.draws.mean())))
        self.alpha = alpha
        means = (each.dirichlet.point("mean") for each in self.at_nodes())
        self.mean: Any = sum(
            weight * mean for weight, mean in zip(alpha.weights, means, strict=True)
        )

    def at_nodes(self) -> Any:
        return (self.block.at(lam) for lam in self.alpha.nodes)

    def point(self, estimate: str) -> dict[str, Array]:
        return {self.block.names[0]: self.mean} if estimate == "mean" else super().point(estimate)

    def interval(self, ci_prob: float) -> Interval:
        """Given λ, each probability is a Beta. Equal counts share their draws."""
        count, total = self.block.counts()
        cells = np.stack(
            np.broadcast_arrays(count, total - count, self.block.dirichlet.n_levels - 1)
        )
        kinds, kind = np.unique(cells.reshape(3, -1), axis=1, return_inverse=True)
        rng, lam = np.random.default_rng(0), self.alpha.draws[:, None]
        ends = []
        for some in spans(kinds.shape[1], WORKING_CELLS // len(lam)):
            own, rest, others = kinds[:, some]
            draws = rng.beta(own + lam, np.maximum(rest + others * lam, 1e-300))
            ends.append(np.quantile(draws, tails(ci_prob), axis=0))
        return {self.block.names[0]: np.hstack(ends)[:, kind].reshape(2, *count.shape)}

    def log_likelihood(self, table: Table, estimate: str) -> tuple[Array, Any]:
        """For the plug-ins. The predictive is not a product over blocks: see `Fit`."""
        if estimate == "mean":
            return self.block.total(self.block.encode(table), np.log(self.mean).T), False
        return super().log_likelihood(table, estimate)

    def node_log_likelihood(self, table: Table) -> Array:
        """(n, K, nodes): the predictive given each λ."""
        x = self.block.encode(table)
        return np.stack([each.log_likelihood(x, "predictive") for each in self.at_nodes()], axis=2)

    def draws(self, rng: np.random.Generator, span: Any, keep: Array | None = None) -> Draws:
        lam = self.alpha.draws[span, None, None]
        return self.block.at(lam).draw(rng, len(lam), keep=keep)

    def conditioner(self, rng: np.random.Generator, span: slice) -> Conditioner:
        lam = self.alpha.nodes[self.alpha.node[span], None, None]
        return self.block.at(lam).conditioner(rng, len(lam), None)

    def left_out(self, table: Table, target: Target, rows: slice) -> Array:
        logs = [b.without_own_row(table, target, "predictive")[1][rows] for b in self.at_nodes()]
        return self.alpha.between(np.stack(logs, axis=2))
