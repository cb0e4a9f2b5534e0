"""Measurements that vary together within a class.

    Σ ~ InverseWishart(nu0, psi0),   μ | Σ ~ Normal(mu0, Σ/kappa0),   x ~ Normal(μ, Σ)

The predictive is a multivariate t. `distributions/normal_inverse_wishart.py` has the formulas.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesnb._data import Recount, Table, Target
from bayesnb._util import limits
from bayesnb._util.arguments import ByClass, by_class, per_class_text
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    by_rows,
    divide,
    row_generator,
    spans,
    subtract_counts,
)
from bayesnb._util.errors import UndefinedError, listing, show
from bayesnb._util.tags import saved
from bayesnb.distributions.base import PerParameter
from bayesnb.distributions.ellipsoid import Ellipsoid
from bayesnb.distributions.normal_inverse_wishart import NormalInverseWishart, log_student_t
from bayesnb.families.block import (
    Block,
    Conditioner,
    Context,
    Draws,
    Selection,
)
from bayesnb.families.checks.plausible import Extent
from bayesnb.families.factor import Factor
from bayesnb.families.family import Family
from bayesnb.families.gaussian import DEFAULT_A0, Gaussian, GaussianBlock
from bayesnb.families.parameter import Parameter
from bayesnb.families.shared.moments import MultivariateMoments

MOST_COLUMNS = 1000


@saved("MultivariateGaussian")
@dataclass(frozen=True, eq=False, repr=False)
class MultivariateGaussian(Family[MultivariateMoments]):
    """A tuple of d columns with a covariance in each class, under a Normal-inverse-Wishart prior.

    Training uses the rows that have all d cells, and is refused if that would drop most of a
    class's rows. At prediction, blanks are summed out exactly.

    Parameters
    ----------
    mu0
        The prior mean: one number, or one for each column in the table's order.
    kappa0, nu0
        How many rows the prior on the mean, and on the covariance, is worth. `nu0` must be above
        d − 1. Each may be keyed by class label.
    psi0
        The prior scatter: a d × d matrix, its diagonal, or one number for all of that.

    The default prior is centred on independence, and on `Gaussian`'s default for each column, as
    firmly as the evidence chooses. With one column, this is
    `Gaussian(mu0, kappa0, nu0 / 2, psi0 / 2)`.

    Examples
    --------
    >>> from bayesnb import BayesianNB, MultivariateGaussian, datasets
    >>> X, y = datasets.iris()
    >>> BayesianNB({tuple(X.columns): MultivariateGaussian()}).fit(X, y).score(X, y)
    0.98
    """

    mu0: ArrayLike | None = None
    kappa0: ByClass | None = None
    nu0: ByClass | None = None
    psi0: ArrayLike | None = None
    separable: ClassVar[bool] = False
    needs_whole_rows: ClassVar[bool] = True
    measures: ClassVar[bool] = True

    def collect(self, table: Table, positions: Array, target: Target) -> MultivariateMoments:
        if len(positions) > MOST_COLUMNS:
            raise ValueError(
                f"MultivariateGaussian has {len(positions):,} columns, past the limit of "
                f"{MOST_COLUMNS:,}. Split them into groups."
            )
        limits.check_parameters(len(target.classes), len(positions) ** 2)
        x = table.numbers(positions)
        whole = ~np.isnan(x).any(axis=1)
        return MultivariateMoments.of(x[whole], target[whole])

    def extent(self, statistics: MultivariateMoments) -> Extent:
        return statistics.each_column().extent()

    def blocks(self, statistics: MultivariateMoments, context: Context) -> list[Block]:
        d = len(context.columns)
        mu0, psi0 = self._numbers("mu0", (d,)), self._numbers("psi0", (d,), (d, d))
        # As for a Gaussian, the default prior needs a column that varies.
        stated = psi0 is not None and (mu0 is not None or statistics.n.any())
        kept = statistics.each_column().overall[2] | stated
        if d > 1 and not statistics.n.any() and not stated:
            raise ValueError(
                f"No row has all of the columns {listing(context.columns, most=6)}, so their "
                "MultivariateGaussian has nothing to learn from. Leave the emptiest out of it, or "
                "use Gaussian, which skips only the blank cells."
            )
        if not kept.any():
            return []
        statistics, context, d = statistics.select(kept), context.select(kept), int(kept.sum())
        each, classes = Gaussian().prior(statistics.each_column(), context), context.classes
        kappa0, nu0 = 1 / (1 / each.kappa).mean(axis=1), 2 * each.a[:, 0] + d - 1
        if self.kappa0 is not None:
            kappa0 = by_class("kappa0", self.kappa0, classes, "positive")[:, 0]
        if (
            self.nu0 is not None
            and (nu0 := by_class("nu0", self.nu0, classes)[:, 0]).min() <= d - 1
        ):
            raise ValueError(f"nu0 must be above {d - 1} for {d} columns, not {nu0.min():g}.")
        psi = 2 * each.b[0] if psi0 is None else psi0
        psi = np.diag(psi) if psi.ndim == 1 else psi
        if (
            not np.allclose(psi, psi.T)
            or psi.diagonal().min() <= 0
            or Ellipsoid(each.m, psi[None]).flat
        ):
            raise ValueError(
                f"psi0 must be symmetric and positive definite, not {show(self.psi0)}."
            )
        m = each.m if mu0 is None else np.tile(mu0[kept], (len(classes), 1))
        prior = NormalInverseWishart(m, kappa0, nu0, np.tile(psi, (len(classes), 1, 1)))
        if d > 1 and self.nu0 is None and psi0 is None:
            prior = _as_firm_as_the_rows_say(prior, statistics)
        block = MultivariateGaussianBlock(self, context, prior, statistics)
        return [block if d > 1 else block.alone]

    def _numbers(self, name: str, *shapes: tuple[int, ...]) -> Array | None:
        if (given := getattr(self, name)) is None:
            return None
        values = np.asarray(given)
        if (
            values.dtype.kind not in "fiu"
            or values.shape not in ((), *shapes)
            or not np.isfinite(values).all()
        ):
            raise ValueError(
                f"{name} must be a finite number, or an array of shape "
                f"{' or '.join(map(str, shapes))}, not {show(given)}."
            )
        return values * np.ones(values.shape or shapes[0])


def _as_firm_as_the_rows_say(
    prior: NormalInverseWishart, rows: MultivariateMoments
) -> NormalInverseWishart:
    """A loose prior expects strong correlations. With more columns than rows it finds them, in
    noise, and the smallest class wins every row. So the evidence picks from loose to firm."""
    nothing, sd = (
        replace(prior, nu=0 * prior.nu, psi=0 * prior.psi),
        np.sqrt(prior.psi[0].diagonal()),
    )
    seen, nu0 = nothing.update(rows.n, rows.mean, rows.scatter), prior.nu[0]
    choices = [(nu0 + 2 * DEFAULT_A0 * max(r - 1, 0), r) for r in np.logspace(-4, 4, 17).tolist()]
    nu, r = replace(seen, psi=seen.psi / sd / sd[:, None]).likeliest(choices)
    return replace(prior, nu=np.full_like(prior.nu, nu), psi=r * prior.psi)


class MultivariateGaussianBlock(Block):
    """x is (n, d), with NaN for blanks. Σ is shown as its diagonal, and the entries above that."""

    unknowns = (*GaussianBlock.unknowns, Parameter("covariance", "pair", "covariance"))
    prior: NormalInverseWishart
    posterior: NormalInverseWishart

    def __init__(
        self,
        family: Family,
        context: Context,
        prior: NormalInverseWishart,
        moments: MultivariateMoments,
    ) -> None:
        super().__init__(family, context, prior, moments.n, moments.mean, moments.scatter)
        self.pairs = np.triu_indices(len(self.positions), 1)
        self.n_parameters = len(self.classes) * (2 * len(self.positions) + len(self.pairs[0]))
        # What can be said of each column alone is what a Gaussian would say.
        self.alone = GaussianBlock(Gaussian(), context, moments.each_column(), 0.0)
        self.alone.prior = prior.each_column()

    def information(self) -> Array:
        return self.alone.information()

    @cached_property
    def parameters(self) -> list[Parameter]:
        columns = self.context.columns
        names = [f"{columns[i]} × {columns[j]}" for i, j in zip(*self.pairs, strict=True)]
        features, levels = np.array(names, dtype=object), np.full(len(names), None)
        between = columns.to_numpy(dtype=object)[np.column_stack(self.pairs)]
        labels = {"features": features, "levels": levels, "between": between}
        pairs = replace(self.unknowns[2], **labels, n=self.data[0][:, None] + np.zeros(len(names)))
        return [*self.alone.parameters, pairs]

    def by_column(self) -> Block:
        return self.alone

    def by_name(self, values: PerParameter) -> dict[str, Array]:
        if len(values) == len(self.unknowns):  # the marginals, which are apart already
            return super().by_name(values)
        mu, sigma = values
        variances, covariances = np.diagonal(sigma, 0, -2, -1), sigma[..., *self.pairs]
        return {"mu": mu, "sigma2": variances, "covariance": covariances}

    def describe(self, j: int) -> str:
        kappa0, nu0 = per_class_text(self.prior.kappa), per_class_text(self.prior.nu)
        return (
            f"μ ~ Normal(mu0, Σ/{kappa0}), Σ ~ InvWishart({nu0}, psi0) over "
            f"{listing(self.context.columns, most=5)}, from the {self.data[0].sum():,.10g} of "
            f"{self.context.class_count.sum():,.10g} rows with no blank"
        )

    def encode(self, table: Table) -> Array:
        return self.alone.encode(table)

    def decode(self, x: Array) -> pd.DataFrame:
        return pd.DataFrame(x)

    def log_terms(self, x: Array, estimate: str, recount: Recount | None = None) -> Array:
        times = np.zeros((len(x), len(self.classes)))
        if recount is not None:  # a row with a blank was never counted, so it cannot be taken out
            times = recount.by_class(len(self.classes))
            times = np.where(np.isnan(x).any(axis=1, keepdims=True), np.maximum(times, 0), times)
        logs, lost = _log_density(self.posterior, self.data, x, estimate, times)
        rows = subtract_counts(self.context.class_count, -times)
        for i in np.flatnonzero((lost & (times < 0)).any(axis=1)) if recount is not None else ():
            assert recount is not None
            (table, target), k = recount.others(i), recount.k[i, 0]
            rest = self.family.collect(table, self.positions, target)
            data = rest.n, rest.mean, rest.scatter
            exact = _log_density(self.prior.update(*data), data, x[[i]], estimate, 0 * times[[i]])
            logs[i, k] = exact[0][0, k]
        logs = np.where(np.isnan(x).all(axis=1, keepdims=True), 0, logs)
        for _, k in np.argwhere(np.isnan(logs) & ((rows > 0) | (estimate != "mle")))[:1]:
            raise UndefinedError(
                f"Columns {listing(self.context.columns, most=4)} have too few rows, or no spread "
                f"in some direction, in class {show(self.classes[k])}, so the {estimate!r} "
                "estimate gives them no density. Use estimate='predictive', which needs no point."
            )
        return np.where(np.isnan(logs), -np.inf, logs)[..., None]

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        """By the chain rule: each column given those before it."""
        x, d = self.encode(table)[0], len(self.positions)
        totals = self.log_terms(np.where(np.tri(d + 1, d, -1), x, np.nan), estimate)[..., 0]
        with np.errstate(invalid="ignore"):
            steps = np.where(np.isinf(totals[:-1]), 0, np.diff(totals, axis=0))
        return [
            Factor(column, value, step, skipped="blank" if np.isnan(value) else "")
            for column, value, step in zip(self.context.columns, x, steps, strict=True)
        ]

    def draw(
        self,
        rng: np.random.Generator,
        size: int,
        prior: bool = False,
        keep: Selection | None = None,
    ) -> Draws:
        belief, pieces = self.prior if prior else self.posterior, []
        for span in spans(size, WORKING_CELLS // belief.psi.size):
            draws = self.by_name(belief.draw(rng, span.stop - span.start))
            pieces.append({name: draws[name][..., keep[name]] for name in keep} if keep else draws)
        return {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}

    def log_prior(self, draws: Draws) -> Draws:
        """The density is joint, so the means share their part equally, and the variances theirs."""
        both = self.prior.log_pdf(draws["mu"], _covariances(draws))
        mu, sigma2 = (each[..., None] / len(self.positions) + 0 * draws["mu"] for each in both)
        return {"mu": mu, "sigma2": sigma2, "covariance": 0 * draws["covariance"]}

    def log_terms_at(self, x: Array, draws: Draws) -> Array:
        return _log_likelihood(x, draws["mu"], _covariances(draws))[:, :, None]

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """Each row updates the belief about the columns that it has, and has its own seed."""
        plain = draws or self.draw(rng, size)
        seed = int(rng.integers(2**63))
        one_row = np.ones(len(self.classes))

        def after_seeing(row: Array) -> Array:
            present = ~np.isnan(row)
            if not present.any():
                return np.zeros((1, len(self.classes), size))
            values = row[None, present]
            belief = self.posterior.marginal(present).update(one_row, values, np.zeros(1))
            return _log_likelihood(values, *belief.draw(row_generator(seed, values), size))

        def condition(x: Array) -> tuple[Array, Array]:
            return self.log_likelihood_at(x, plain), np.concatenate(
                [after_seeing(row) for row in x]
            )

        return condition

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Array:
        ellipsoids = _ellipsoids(draws["mu"], _covariances(draws))

        def some_rows(which: Array) -> Array:
            noise = rng.normal(size=(len(which), len(self.positions), 1))
            return ellipsoids.centre[which] + (ellipsoids.root[which] @ noise)[..., 0]

        return by_rows(some_rows, ellipsoids.root[0].size, draw * len(self.classes) + y)


def _covariances(draws: Draws) -> Array:
    """(S, K, d, d): Σ, from the draws of its diagonal and of the entries above that."""
    d = draws["mu"].shape[2]
    i, j = np.triu_indices(d, 1)
    sigma = draws["sigma2"][..., None] * np.eye(d)
    sigma[..., i, j] = draws["covariance"]
    sigma[..., j, i] = draws["covariance"]
    return sigma


def _ellipsoids(mu: Array, sigma: Array) -> Ellipsoid:
    """One for each draw and class, end to end."""
    d = mu.shape[2]
    return Ellipsoid(mu.reshape(-1, d), sigma.reshape(-1, d, d))


def _log_likelihood(x: Array, mu: Array, sigma: Array) -> Array:
    """(n, K, S): the multivariate Normal's log density, at draws of μ and Σ."""
    size, n_classes, _ = mu.shape
    ellipsoids = _ellipsoids(mu, sigma)

    def some_rows(x: Array) -> Array:
        q, log_det, cells = ellipsoids.distance(x)
        return -(cells * np.log(2 * np.pi) + log_det + q) / 2

    return by_rows(some_rows, ellipsoids.precision.size, x).reshape(-1, size, n_classes).mT


def _log_density(
    posterior: NormalInverseWishart,
    data: Sequence[Array],
    x: Array,
    estimate: str,
    times: Array,
) -> tuple[Array, Array]:
    """(n, K), with NaN where it is undefined; and where taking the row out left only rounding."""
    n, mean, scatter = data
    if estimate == "mle":
        ellipsoid, weight, divisor = Ellipsoid(mean, scatter), n, n + times
    else:
        ellipsoid, weight, divisor = (
            posterior.ellipsoid,
            posterior.kappa,
            posterior.divisor(estimate) + times,
        )
    before = ellipsoid.distance(x)
    q, log_det, cells = after = before.recounted(weight, times)
    lost = ~(log_det > before.log_det + np.log(1e-4)) | (weight + times < 1e-4 * weight)
    if estimate == "predictive":
        return log_student_t(after, weight + times, posterior.nu + times - x.shape[1] + 1), lost
    logs = -(cells * np.log(divide(2 * np.pi, divisor)) + log_det + divisor * q) / 2
    return np.where(ellipsoid.flat & (estimate == "mle"), np.nan, logs), lost
