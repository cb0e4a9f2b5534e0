"""Gaussian columns.

    σ² ~ InverseGamma(a0, b0),   μ | σ² ~ Normal(mu0, σ²/kappa0),   x ~ Normal(μ, σ²)

The posterior has the same form, and the predictive is a Student t: the fewer rows a class has,
the heavier its tails. `normal_inverse_gamma.py` has the formulas.
"""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesnb import limits
from bayesnb.arguments import Sign, by_class, is_keyed, number
from bayesnb.errors import UndefinedError, show
from bayesnb.families.base import (
    Block,
    Builder,
    Conditioner,
    Context,
    Draws,
    Family,
    per_class_text,
)
from bayesnb.families.moments import Moments, moments_without
from bayesnb.families.normal_inverse_gamma import (
    DEFAULT_A0,
    Curve,
    NormalInverseGamma,
    Quadratic,
    default_b0,
)
from bayesnb.families.plausible import Plausible
from bayesnb.numerics import Array, divide, remove
from bayesnb.prior import Prior
from bayesnb.table import Table
from bayesnb.tags import saved
from bayesnb.target import Target


@saved("Gaussian")
@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Family):
    """Measurements, with a Normal-InverseGamma prior on each class's mean and variance.

    Each of `mu0`, `kappa0`, `a0` and `b0` is a number, a mapping from class label to number, or
    None for a weak, unit-free default taken from the data. `ddof=1` divides the MLE's variance by
    n − 1, as textbooks do. `mu` and `sigma` take any `Prior` instead, and need MCMC.
    `var_smoothing` adds that share of the largest column variance to every class's.
    """

    mu0: Any = None
    kappa0: Any = None
    a0: Any = None
    b0: Any = None
    ddof: float = 0
    _: KW_ONLY
    mu: Prior | None = None
    sigma: Prior | None = None
    var_smoothing: float = 0

    @classmethod
    def from_guess(cls, mean: Any, sd: Any, n: Any) -> Self:
        """The prior of someone who has seen `n` rows with this mean and standard deviation.

        Both are in the column's own units. Each argument may be keyed by class label.
        """
        keyed = [value for value in (mean, sd, n) if is_keyed(value)]
        labels = np.array(list(keyed[0].keys()) if keyed else [None], dtype=object)
        rows, spread = by_class("n", n, labels, "positive"), by_class("sd", sd, labels, "positive")
        centre, variance = cls._on_own_scale(by_class("mean", mean, labels), spread**2)
        values = (centre, rows, rows / 2, rows * variance / 2)
        by_label: list[Any] = [
            dict(zip(labels, value[:, 0].tolist(), strict=True)) for value in values
        ]
        return cls(*(value if keyed else value[None] for value in by_label))

    @staticmethod
    def _on_own_scale(mean: Array, variance: Array) -> tuple[Array, Array]:
        return mean, variance

    def read(self, table: Table, positions: Array) -> Array:
        """The values that are Gaussian."""
        return table.numbers(positions)

    def read_unchecked(self, table: Table, positions: Array) -> Array:
        return table.unchecked_numbers(positions)

    def collect(self, table: Table, positions: Array, target: Target) -> Moments:
        limits.check_parameters(len(target.classes), 2 * len(positions))
        if table.large:
            from bayesnb.kernels.gaussian import moments

            if fields := moments(self.read_unchecked(table, positions), target):
                return Moments(*fields)
        return Moments.of(self.read(table, positions), target)

    def epsilon(self, statistics: Moments) -> float:
        share = number("var_smoothing", self.var_smoothing, "non-negative")
        return share * float(statistics.overall()[1].max())

    def informative(self, statistics: Moments) -> Array:
        """The columns with a prior: the default needs a column that varies."""
        varies, seen = statistics.overall()[2], statistics.n.any(axis=0)
        has_scale = self.b0 is not None or self.sigma is not None
        has_centre = self.mu0 is not None or self.mu is not None
        return varies | (has_scale & (seen | has_centre))

    def blocks(self, statistics: Moments, context: Context) -> list[Block]:
        number("ddof", self.ddof, "non-negative")
        for name, replaced in (("mu", ("mu0", "kappa0")), ("sigma", ("a0", "b0"))):
            prior = getattr(self, name)
            if prior is not None and not isinstance(prior, Prior):
                raise TypeError(
                    f"{name} must be a Prior, not {show(prior)}. For numbers, use "
                    f"{' and '.join(replaced)}, or from_guess."
                )
            if prior is not None and any(getattr(self, other) is not None for other in replaced):
                raise ValueError(
                    f"{name} replaces {' and '.join(replaced)}. Give one or the other."
                )
        kept = self.informative(statistics)
        block = self.block(context.select(kept), statistics.select(kept), self.epsilon(statistics))
        return [block] if kept.any() else []

    def block(self, context: Context, statistics: Moments, epsilon: float) -> Block:
        return GaussianBlock(self, context, statistics, epsilon)

    def prior(self, statistics: Moments, context: Context) -> NormalInverseGamma:
        def given(name: str, default: Any, sign: Sign = "positive") -> Array:
            value = getattr(self, name)
            chosen = default if value is None else by_class(name, value, context.classes, sign)
            return np.broadcast_to(chosen, statistics.n.shape)

        mean, variance, varies = statistics.overall()
        for j in np.flatnonzero(varies & (variance < limits.MAGNITUDE**-2))[:1]:
            raise ValueError(
                f"Column {show(context.columns[j])} varies by under {1 / limits.MAGNITUDE:g}, "
                "which is too little to square. Rescale it."
            )
        a0 = given("a0", DEFAULT_A0)
        shapes, which = np.unique(a0, return_inverse=True)
        scales = np.array([default_b0(statistics, shape) for shape in shapes])
        b0 = given("b0", np.take_along_axis(scales, which, axis=0) if a0.size else 1.0)
        kappa0 = given("kappa0", np.minimum(1, divide(b0, a0 * variance, 1)))
        return NormalInverseGamma(given("mu0", mean, ""), kappa0, a0, b0)


class GaussianBlock(Block):
    """x is (n, d), with NaN for blanks.

    With a `Prior`, `posterior` is the default conjugate one, and only guides the sampler.
    """

    names = ("mu", "sigma2")
    dim = "feature"

    def __init__(
        self, family: Gaussian, context: Context, statistics: Moments, epsilon: float
    ) -> None:
        super().__init__(family, context)
        self.statistics = statistics
        self.epsilon = epsilon
        self.scatter = statistics.scatter + statistics.n * epsilon
        self.prior = family.prior(statistics, context)
        self.posterior = self.prior.update(statistics.n, statistics.mean, self.scatter)
        self.conjugate = family.mu is None and family.sigma is None

    def log_jacobian(self, x: Array) -> Any:
        """What turns the density of x into the density of the user's value."""
        return 0.0

    def describe(self, column: int) -> str:
        mu0, kappa0, a0, b0 = (per_class_text(values[:, column]) for values in self.prior)
        mu = self.family.mu or f"Normal({mu0}, σ²/{kappa0})"
        sigma = f"σ ~ {self.family.sigma}" if self.family.sigma else f"σ² ~ InvGamma({a0}, {b0})"
        return f"μ ~ {mu}, {sigma}"

    def counts(self) -> tuple[Array, Array]:
        return np.full_like(self.scatter, np.nan), self.statistics.n

    def _point(
        self, posterior: NormalInverseGamma, n: Array, mean: Array, scatter: Array, estimate: str
    ) -> tuple[Array, Array]:
        if estimate == "mle":
            return np.where(n > 0, mean, np.nan), divide(scatter, n - self.family.ddof)
        return posterior.mu, posterior.variance(estimate)

    def point(self, estimate: str) -> dict[str, Array]:
        moments = self.statistics.n, self.statistics.mean, self.scatter
        return dict(zip(self.names, self._point(self.posterior, *moments, estimate), strict=True))

    def marginals(self, prior: bool = False) -> dict[str, Any]:
        return (self.prior if prior else self.posterior).marginals()

    def information(self) -> Array:
        share, mu, sigma2 = self.class_share(), self.posterior.mu, self.posterior.variance("map")
        overall = (share * (sigma2 + (mu - (share * mu).sum(axis=0)) ** 2)).sum(axis=0)
        return 0.5 * (share * np.log(overall / sigma2)).sum(axis=0)

    def log_evidence(self) -> float:
        n = self.statistics.n
        jacobian = n * self.log_jacobian(self.statistics.mean)
        return float((self.prior.log_evidence(self.posterior, n) + jacobian).sum())

    # Likelihoods of rows

    def encode(self, table: Table) -> Array:
        x = self.family.read(table, self.positions)
        self.plausible.check(table, self.positions, x)
        return x

    @cached_property
    def plausible(self) -> Plausible:
        return Plausible.around(*self.statistics.summary())

    @cached_property
    def _predictive(self) -> Curve:
        return self.posterior.predictive()

    def _plug_in(self, mu: Array, sigma2: Array, k: Array, needed: Array, estimate: str) -> Curve:
        """A Normal for each cell, whose class is k. Cells not `needed` get a density of zero."""
        defined = sigma2 > 0
        for i, j in np.argwhere(needed & ~defined)[:1]:
            cause = "has no spread" if estimate == "mle" else "has too few rows for its prior"
            raise UndefinedError(
                f"Column {show(self.context.columns[j])} {cause} in class "
                f"{show(self.classes[k[i]])}, so the {estimate!r} variance is zero or undefined. "
                "Use estimate='predictive', which needs no such point."
            )
        curve = Curve.normal(np.nan_to_num(mu), np.where(defined, sigma2, 1))
        return curve._replace(constant=np.where(defined, curve.constant, -np.inf))

    def curve(self, estimate: str) -> Curve:
        if estimate == "predictive":
            return self._predictive
        needed = (self.context.class_count[:, None] > 0) | (estimate != "mle")
        mu, sigma2 = self.point(estimate).values()
        return self._plug_in(mu, sigma2, np.arange(len(mu)), needed, estimate)

    def column_log_likelihood(self, x: Array, estimate: str) -> Array:
        x = x[:, None]
        return np.where(np.isnan(x), 0, self.curve(estimate).log_density(x) + self.log_jacobian(x))

    def compiled_log_likelihood(self, table: Table, estimate: str) -> Array | None:
        from bayesnb.kernels.gaussian import sum_log_density

        x = self.family.read_unchecked(table, self.positions)
        if (found := sum_log_density(x, self.curve(estimate), self.plausible)) is None:
            return None
        (total, odd), jacobian = found, self.log_jacobian(x)
        self.plausible.select(odd).check(table, self.positions[odd], x[:, odd])
        if np.isscalar(jacobian):
            return total
        return total + np.nansum(jacobian, axis=1, keepdims=True)

    def left_out(self, x: Array, target: Target, estimate: str) -> tuple[Any, Array]:
        k, present = target.codes, ~np.isnan(x)
        n, mean, scatter = moments_without(self.statistics, x, target)
        scatter += n * self.epsilon
        prior = NormalInverseGamma(*(values[k] for values in self.prior))
        posterior = prior.update(n, mean, scatter)
        if estimate == "predictive":
            curve = posterior.predictive()
        else:
            others = remove(self.context.class_count[k], target.weights)[:, None] > 0
            mu, sigma2 = self._point(posterior, n, mean, scatter, estimate)
            curve = self._plug_in(mu, sigma2, k, present & (others | (estimate != "mle")), estimate)
        return 0.0, np.where(present, curve.log_density(x) + self.log_jacobian(x), 0).sum(axis=1)

    # Draws

    def draw(
        self, rng: np.random.Generator, size: int, prior: bool = False, keep: Array | None = None
    ) -> Draws:
        kept = slice(None) if keep is None else keep
        mu, kappa, a, b = (values[:, kept] for values in (self.prior if prior else self.posterior))
        if self.family.sigma:
            sigma2 = self.family.sigma.draw(rng, size, self.classes, mu.shape[1]) ** 2
        else:  # the floor keeps a very vague prior's draws finite
            sigma2 = b / np.maximum(rng.standard_gamma(a, (size, *a.shape)), 1e-90)
        if self.family.mu:
            return {
                "mu": self.family.mu.draw(rng, size, self.classes, mu.shape[1]),
                "sigma2": sigma2,
            }
        return {"mu": rng.normal(mu, np.sqrt(sigma2 / kappa)), "sigma2": sigma2}

    def _standardise(self, draws: Draws) -> tuple[Array, Array]:
        """g = b/σ² and s = (μ − mu)/σ, so that (x − μ)/σ = √g · (x − mu)/√b − s."""
        sigma2 = draws["sigma2"]
        return self.posterior.b / sigma2, (draws["mu"] - self.posterior.mu) / np.sqrt(sigma2)

    def draw_log_likelihood(self, x: Array, draws: Draws) -> Array:
        quadratic = Quadratic(*self._standardise(draws))
        return quadratic(x[:, None] - self.posterior.mu, self.posterior.b)

    def column_draw_log_likelihood(self, x: Array, draws: Draws) -> Array:
        mu, sigma2 = (np.moveaxis(draws[name], 0, -1).copy() for name in self.names)
        x = x[:, None, :, None]
        density = Curve.normal(mu, sigma2).log_density(x) + self.log_jacobian(x)
        return np.where(np.isnan(x), 0, density)

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        """One more value adds a Gamma(½) to g and narrows s, whatever the value is. The value
        itself only moves mu and b, so every row can use the same random numbers."""
        mu, kappa, _, b = self.posterior
        g, s = self._standardise(draws or self.draw(rng, size))
        shrink = kappa / (kappa + 1)
        plain = Quadratic(g, s)
        updated = Quadratic(g + rng.standard_gamma(0.5, g.shape), s * np.sqrt(shrink))

        def condition(x: Array) -> tuple[Array, Array]:
            gap = x[:, None] - mu
            return plain(gap, b), updated(shrink * gap, b + shrink * gap**2 / 2)

        return condition

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        return pd.DataFrame(rng.normal(draws["mu"][draw, y], np.sqrt(draws["sigma2"][draw, y])))

    # PyMC

    def pymc_prior(self, build: Builder) -> dict[str, Any]:
        mu0, kappa0, a0, b0 = self.prior
        centre, kappa, a, b = self.posterior
        if self.family.sigma:
            guess = np.sqrt(b / a)
            sigma = build.variable("sigma", self.family.sigma, guess, guess / np.sqrt(4 * a))
            sigma2 = build.derive("sigma2", sigma**2, build.math.log(2 * sigma))
        else:
            prior = Prior("InverseGamma", alpha=a0, beta=b0)
            sigma2 = build.variable("sigma2", prior, b / a, b / a**1.5)
        sigma = build.math.sqrt(sigma2)
        prior = self.family.mu or Prior("Normal", mu=mu0, sigma=sigma / build.data(np.sqrt(kappa0)))
        mu = build.variable("mu", prior, centre, sigma / build.data(np.sqrt(kappa)))
        return {"mu": mu, "sigma2": sigma2}

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        x = self.encode(table)
        row, column = np.nonzero(~np.isnan(x))
        mu, sigma2 = theta["mu"][y[row], column], theta["sigma2"][y[row], column]
        self.observe_values(build, x[row, column], mu, build.math.sqrt(sigma2))
        if self.epsilon:
            build.potential("var_smoothing", -self.epsilon / (2 * sigma2))

    def observe_values(self, build: Builder, x: Array, mu: Any, sigma: Any) -> None:
        build.observe("x", "Normal", x, mu=mu, sigma=sigma)

    def statistics_log_likelihood(self, build: Builder, theta: dict[str, Any]) -> Any:
        n, mean, scatter = map(build.data, (self.statistics.n, self.statistics.mean, self.scatter))
        squares = scatter + n * (mean - theta["mu"]) ** 2
        return -n / 2 * build.math.log(theta["sigma2"]) - squares / (2 * theta["sigma2"])
