"""Columns of measurements.

    σ² ~ InverseGamma(a0, b0),   μ | σ² ~ Normal(mu0, σ²/kappa0),   x ~ Normal(μ, σ²)

The posterior has the same form, and the predictive is a Student t: the fewer rows a class has,
the heavier its tails. `distributions/normal_inverse_gamma.py` has the formulas.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, astuple, dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from bayesnb import _speed
from bayesnb._data import Recount, Table, Target
from bayesnb._util import limits
from bayesnb._util.arguments import ByClass, Sign, by_class, is_keyed, number, per_class_text
from bayesnb._util.arrays import Array, Values, divide
from bayesnb._util.errors import show
from bayesnb._util.tags import saved
from bayesnb.distributions.base import Elementwise
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma
from bayesnb.families.block import (
    Context,
    Draws,
)
from bayesnb.families.checks.plausible import Extent, Plausible
from bayesnb.families.family import Family
from bayesnb.families.parameter import Parameter
from bayesnb.families.prior import Prior
from bayesnb.families.shared.moments import Moments
from bayesnb.families.shared.numbers_block import NumbersBlock

DEFAULT_A0 = 2.0


@saved("Gaussian")
@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Family[Moments]):
    """Measurements, with a Normal-InverseGamma prior on each class's mean and variance.

    Each of `mu0`, `kappa0`, `a0` and `b0` is a number, a mapping from class label to number, or
    None for a weak, unit-free default taken from the data. `ddof=1` divides the MLE's variance by
    n − 1, as textbooks do. `mu` and `sigma` take any `Prior` instead, and need MCMC.
    `var_smoothing` adds that share of the largest column variance to every class's.
    """

    mu0: ByClass | None = None
    kappa0: ByClass | None = None
    a0: ByClass | None = None
    b0: ByClass | None = None
    ddof: float = 0
    _: KW_ONLY
    mu: Prior | None = None
    sigma: Prior | None = None
    var_smoothing: float = 0
    measures: ClassVar[bool] = True

    @classmethod
    def from_guess(cls, mean: ByClass, sd: ByClass, n: ByClass) -> Self:
        """The prior of someone who has seen `n` rows with this mean and standard deviation.

        Both are in the column's own units. Each argument may be keyed by class label.
        """
        keyed = [value for value in (mean, sd, n) if is_keyed(value)]
        labels = np.array(list(keyed[0].keys()) if keyed else [None], dtype=object)
        rows, spread = by_class("n", n, labels, "positive"), by_class("sd", sd, labels, "positive")
        centre, variance = cls._on_own_scale(by_class("mean", mean, labels), spread**2)

        def argument(values: Array) -> Mapping[Hashable, float] | float:
            return dict(zip(labels, values[:, 0].tolist(), strict=True)) if keyed else values.item()

        return cls(
            argument(centre), argument(rows), argument(rows / 2), argument(rows * variance / 2)
        )

    @staticmethod
    def _on_own_scale(mean: Array, variance: Array) -> tuple[Array, Array]:
        return mean, variance

    def read(self, table: Table, positions: Array, checked: bool = True) -> Array:
        """The values that are Gaussian. A kernel checks them for itself."""
        return table.numbers(positions) if checked else table.unchecked_numbers(positions)

    def collect(self, table: Table, positions: Array, target: Target) -> Moments:
        limits.check_parameters(len(target.classes), 2 * len(positions))
        fields = _speed.moments(self.read(table, positions, checked=False), target, table.large)
        return Moments(*fields) if fields else Moments.of(self.read(table, positions), target)

    def extent(self, statistics: Moments) -> Extent:
        return statistics.extent()

    def epsilon(self, statistics: Moments) -> float:
        """What `var_smoothing` adds to every variance."""
        share = number("var_smoothing", self.var_smoothing, "non-negative")
        return share * float(statistics.overall[1].max())

    def blocks(self, statistics: Moments, context: Context) -> list["GaussianBlock"]:
        number("ddof", self.ddof, "non-negative")
        for name, replaced in (("mu", ("mu0", "kappa0")), ("sigma", ("a0", "b0"))):
            prior, both = getattr(self, name), " and ".join(replaced)
            if prior is not None and not isinstance(prior, Prior):
                raise TypeError(
                    f"{name} must be a Prior, not {show(prior)}. For numbers, use {both}, or "
                    "from_guess."
                )
            if prior is not None and any(getattr(self, other) is not None for other in replaced):
                raise ValueError(f"{name} replaces {both}. Give one or the other.")
        # The default prior needs a column that varies.
        has_scale = self.b0 is not None or self.sigma is not None
        has_centre = statistics.n.any(axis=0) | (self.mu0 is not None or self.mu is not None)
        kept = statistics.overall[2] | (has_scale & has_centre)
        block = self.block(context.select(kept), statistics.select(kept), self.epsilon(statistics))
        return [block] if kept.any() else []

    def block(self, context: Context, statistics: Moments, epsilon: float) -> "GaussianBlock":
        return GaussianBlock(self, context, statistics, epsilon)

    def prior(self, statistics: Moments, context: Context) -> NormalInverseGamma:
        def given(name: str, default: Array | float, sign: Sign = "positive") -> Array:
            value = getattr(self, name)
            chosen = default if value is None else by_class(name, value, context.classes, sign)
            return np.broadcast_to(chosen, statistics.n.shape)

        mean, variance, varies = statistics.overall
        for j in np.flatnonzero(varies & (variance < limits.MAGNITUDE**-2))[:1]:
            raise ValueError(
                f"Column {show(context.columns[j])} varies by under {1 / limits.MAGNITUDE:g}, "
                "which is too little to square. Rescale it."
            )
        a0 = given("a0", DEFAULT_A0)
        shapes = a0[:, 0].tolist() if a0.size else []
        scales = {shape: default_b0(statistics, shape) for shape in set(shapes)}
        b0 = given("b0", np.array([scales[shape] for shape in shapes]) if shapes else 1.0)
        kappa0 = given("kappa0", np.minimum(1, divide(b0, a0 * variance, 1)))
        return NormalInverseGamma(given("mu0", mean, ""), kappa0, a0, b0)


def default_b0(moments: Moments, a0: float) -> Array:
    """The scale that the evidence favours for each column, pulled lightly to the pooled variance.

    a0 times the pooled variance would be simpler, but it inflates a tight class beside a wide one.
    """
    spread = (moments.n > 1) & (moments.maximum > moments.minimum)
    pooled = divide(moments.scatter.sum(axis=0), np.maximum(moments.n - 1, 0).sum(axis=0))
    _, variance, varies = moments.overall
    start = a0 * np.where(spread.any(axis=0), pooled, np.where(varies, variance, 1.0))
    shape = np.where(spread, a0 + (moments.n - 1) / 2, 0)
    top, half_scatter = a0 * spread.sum(axis=0) + 1, moments.scatter / 2
    b0 = start
    for _ in range(10_000):
        previous, b0 = b0, top / ((shape / (b0 + half_scatter)).sum(axis=0) + 1 / start)
        if (np.abs(b0 - previous) <= 1e-14 * b0).all():
            break
    return b0


class GaussianBlock(NumbersBlock):
    """`data` is each class's count, mean and scatter."""

    unknowns: ClassVar[tuple[Parameter, ...]] = (
        Parameter("mu", "feature", "mean", contrast="difference in means"),
        Parameter("sigma2", "feature", "variance", positive=True),
    )
    prior: NormalInverseGamma
    posterior: NormalInverseGamma
    lacks = "no spread"

    def __init__(
        self, family: Gaussian, context: Context, moments: Moments, epsilon: float
    ) -> None:
        data = moments.n, moments.mean, moments.scatter + moments.n * epsilon
        super().__init__(family, context, family.prior(moments, context), *data)
        self.moments, self.epsilon = moments, epsilon

    @cached_property
    def plausible(self) -> Plausible:
        return Plausible.around(*self.moments.summary())

    def describe(self, j: int) -> str:
        mu0, kappa0, a0, b0 = map(per_class_text, astuple(self.prior[:, np.array(j)]))
        mu = self.family.mu or f"Normal({mu0}, σ²/{kappa0})"
        sigma = f"σ ~ {self.family.sigma}" if self.family.sigma else f"σ² ~ InvGamma({a0}, {b0})"
        return f"μ ~ {mu}, {sigma}"

    def point(self, estimate: str) -> dict[str, Array]:
        return self.by_name(self.prior.estimate(estimate, *self._with_ddof(estimate, *self.data)))

    def _with_ddof(self, estimate: str, n: Array, mean: Array, scatter: Array) -> list[Array]:
        return [
            n,
            mean,
            scatter * divide(n, n - self.family.ddof) if estimate == "mle" else scatter,
        ]

    def information(self) -> Array:
        share = self.context.class_count[:, None] / self.context.class_count.sum()
        mu, sigma2 = self.posterior.mode()
        overall = (share * (sigma2 + (mu - (share * mu).sum(axis=0)) ** 2)).sum(axis=0)
        return 0.5 * (share * np.log(overall / sigma2)).sum(axis=0)

    def cell_data(self, x: Array) -> Sequence[Values]:
        return 1.0, x, 0.0

    def recounted(self, x: Array, recount: Recount) -> Sequence[Array]:
        n, mean, scatter = self.moments.recounted(
            x, recount, lambda rows: self.family.read(rows, self.positions)
        )
        return n, mean, scatter + n * self.epsilon

    def log_density(self, x: Array, estimate: str, prior: Elementwise, *data: Array) -> Array:
        return super().log_density(x, estimate, prior, *self._with_ddof(estimate, *data))

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Array:
        return rng.normal(draws["mu"][draw, y], np.sqrt(draws["sigma2"][draw, y]))
