"""What the families of numbers share, where each column has parameters of its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import (
    Array,
    Values,
    by_rows,
    log,
    row_generator,
    softmax,
    subtract_counts,
)
from bayesnb._util.errors import UndefinedError, show
from bayesnb.distributions.base import Elementwise
from bayesnb.families.block import Block, Conditioner, Draws, Selection
from bayesnb.families.checks.plausible import Plausible
from bayesnb.families.factor import Factor
from bayesnb.families.parameter import Parameter


class NumbersBlock(Block):
    """x is (n, d), with NaN for blanks. Each array in `data` is (K, d), and the first counts cells.

    The formulas all come from the prior, so a subclass adds little.
    """

    prior: Elementwise
    posterior: Elementwise
    count: Values = np.nan  # for the table of estimates
    lacks = "no values"  # what a class without an MLE has

    @cached_property
    def plausible(self) -> Plausible | None:
        """The values that get no warning, if the family can say."""
        return None

    def cell_data(self, x: Array) -> Sequence[Values]:
        """`data` for one value alone. By default that is a count and a sum."""
        return 1.0, x

    def recounted(self, x: Array, recount: Recount) -> Sequence[Array]:
        """`data` for the classes `recount.k`, with each row counted again."""
        pairs = zip(self.data, self.cell_data(np.nan_to_num(x)), strict=True)
        times = recount.times[..., None] * ~np.isnan(x)
        return [subtract_counts(total[recount.k], -times * own) for total, own in pairs]

    def log_density(self, x: Array, estimate: str, prior: Elementwise, *data: Array) -> Array:
        """Elementwise, with NaN where the estimate is undefined."""
        if estimate == "predictive":
            posterior = self.posterior if data[0] is self.data[0] else prior.update(*data)
            return posterior.log_predictive(x)
        return prior.log_likelihood(x, *self.by_name(prior.estimate(estimate, *data)).values())

    @cached_property
    def parameters(self) -> list[Parameter]:
        features, n = self.context.columns.to_numpy(dtype=object), self.data[0]
        labels = {"features": features, "levels": np.full(len(features), None)}
        return [replace(each, **labels, count=self.count, n=n) for each in self.unknowns]

    def information(self) -> Array:
        """From how far apart the classes' predictives are, so that it has no units: the mean
        entropy that a value removes, over values that the classes might give."""
        rng, (n_classes, d) = np.random.default_rng(0), self.data[0].shape
        share = self.context.class_count / self.context.class_count.sum()
        y = np.searchsorted(np.cumsum(share), (np.arange(200) + 0.5) / 200)
        x = self.simulate(rng, self.draw(rng, 1), 0 * y, y)

        def gains(x: Array) -> Array:
            belief = softmax(self.log_terms(x, "predictive") + log(share)[:, None])
            return rel_entr(belief, share[:, None]).sum(axis=1)

        return by_rows(gains, n_classes * d, x).mean(axis=0)

    def encode(self, table: Table) -> Array:
        x = self.family.read(table, self.positions)
        if self.plausible:
            self.plausible.check(table, self.positions, x)
        return x

    def decode(self, x: Array) -> pd.DataFrame:
        return pd.DataFrame(x)

    def log_terms(self, x: Array, estimate: str, recount: Recount | None = None) -> Array:
        x, rows = x[:, None], self.context.class_count
        terms = self.log_density(x, estimate, self.prior, *self.data)
        if recount is not None:
            own = self.log_density(x, estimate, self.prior[recount.k], *self.recounted(x, recount))
            terms[np.arange(len(x))[:, None], recount.k] = own
            rows = subtract_counts(rows, -recount.by_class(len(rows)))
        terms = np.where(np.isnan(x), 0, terms)
        if estimate == "predictive":
            return terms
        # Under the MLE, a class with no rows at all is simply impossible.
        needed = (rows > 0)[..., None] | (estimate != "mle")
        for _, k, j in np.argwhere(np.isnan(terms) & needed)[:1]:
            cause = self.lacks if estimate == "mle" else "too few rows for its prior"
            raise UndefinedError(
                f"Column {show(self.context.columns[j])} has {cause} in class "
                f"{show(self.classes[k])}, so the {estimate!r} estimate gives it no density. Use "
                "estimate='predictive', which needs no such point."
            )
        return np.where(np.isnan(terms), -np.inf, terms)

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        values = table.numbers(self.positions)[0]
        terms = self.log_terms(self.encode(table), estimate)[0].T
        return [
            Factor(column, value, term, skipped="blank" if np.isnan(value) else "")
            for column, value, term in zip(self.context.columns, values, terms, strict=True)
        ]

    def draw(
        self,
        rng: np.random.Generator,
        size: int,
        prior: bool = False,
        keep: Selection | None = None,
    ) -> Draws:
        belief = self.prior if prior else self.posterior
        return self.by_name((belief[:, keep[self.names[0]]] if keep else belief).draw(rng, size))

    def log_terms_at(self, x: Array, draws: Draws) -> Array:
        return self._log_densities_at(x, draws)

    def _log_densities_at(self, x: Array, draws: Draws) -> Array:
        """Of x itself, which may be a function of the cells, such as their logarithm."""
        theta = [np.moveaxis(draws[name], 0, -1) for name in self.names]
        x = x[:, None, :, None]
        return np.where(np.isnan(x), 0, self.prior.log_likelihood(x, *theta))

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """Each value in each column gets its own updated posterior, and its own seed."""
        plain = draws or self.draw(rng, size)
        seed = int(rng.integers(2**63))

        def at_plain_draws(x: Array) -> Array:
            return self._log_densities_at(x, plain).sum(axis=2)

        def after_seeing(value: Array, j: int) -> Array:
            belief = self.posterior[:, np.array(j)].update(*self.cell_data(value))
            theta = self.by_name(belief.draw(row_generator(seed, np.array([j, value])), size))
            return belief.log_likelihood(value, *theta.values()).T

        def condition(x: Array) -> tuple[Array, Array]:
            updated = np.zeros((len(x), len(self.classes), size))
            for j, column in enumerate(x.T):
                for value in np.unique(column[~np.isnan(column)]):
                    updated[column == value] += after_seeing(value, j)
            return by_rows(at_plain_draws, self.n_parameters * size, x), updated

        return condition
