"""The class probabilities π, as a block with no columns.

π ~ Dirichlet(α),   y ~ Categorical(π)
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from bayesnb.arguments import in_class_order, number
from bayesnb.errors import listing
from bayesnb.families.base import Builder, Conditioner, Context, Draws, Factor
from bayesnb.families.categorical import Categorical, pick
from bayesnb.families.dirichlet import Dirichlet, vanishing_ratio
from bayesnb.families.dirichlet_block import DirichletBlock
from bayesnb.numerics import Array, log
from bayesnb.prior import Prior
from bayesnb.table import Table
from bayesnb.target import Target


def class_block(class_prior: Any, class_alpha: Any, context: Context) -> "ClassBlock":
    classes = context.classes
    if class_prior is None:
        return ClassBlock(class_alpha, context, context.class_count)
    if class_alpha is not None and not (np.isscalar(class_alpha) and class_alpha == 0):
        raise ValueError("class_prior leaves class_alpha nothing to do. Give one of the two.")
    if isinstance(class_prior, Prior):
        if class_prior.name != "Dirichlet" or set(class_prior.parameters) != {"a"}:
            raise ValueError(
                f"class_prior takes probabilities or Prior('Dirichlet', a=counts), not "
                f"{class_prior!r}."
            )
        counts = in_class_order("class_prior", class_prior.parameters["a"], classes)
        counts = [number("Each count of class_prior", count, "positive") for count in counts]
        return KnownClassBlock(counts, context)
    if isinstance(class_prior, str) and class_prior == "uniform":
        class_prior = np.full(len(classes), 1 / len(classes))
    values = in_class_order("class_prior", class_prior, classes)
    values = [number("Each entry of class_prior", value, "non-negative") for value in values]
    if abs(sum(values) - 1) > 1e-5:
        raise ValueError(
            f"class_prior must sum to 1, but {listing(values)} sums to {sum(values):g}. For "
            "Dirichlet counts, use with_class_prior(counts=...) or Prior('Dirichlet', a=...)."
        )
    return FixedClassBlock([value / sum(values) for value in values], context)


@dataclass(frozen=True, eq=False)
class AcrossClasses(Dirichlet):
    """A single distribution, whose levels are the K rows of (K, 1) arrays."""

    @property
    def n_levels(self) -> Array:
        return self.sizes

    def reduce(self, values: Array, operation: np.ufunc = np.add) -> Array:
        return operation.reduce(values, axis=-2, keepdims=True)

    def expand(self, values: Array) -> Array:
        return np.repeat(values, self.sizes[0], axis=-2)


class ClassBlock(DirichletBlock):
    """π learned from the labels. x is (n, 0)."""

    names: tuple[str, ...] = ("class_prob",)
    dim = None

    def __init__(self, alpha: Any, context: Context, counts: Array) -> None:
        dirichlet = AcrossClasses(counts[:, None], np.array([len(counts)]))
        super().__init__(Categorical(alpha), context, dirichlet)

    def alpha_name(self) -> str:
        return "class_alpha"

    def uneven_alpha(self, alpha: Any) -> Array:
        values = in_class_order("class_alpha", alpha, self.classes)
        return np.array([[number("class_alpha", value, "non-negative")] for value in values])

    def labels(self) -> tuple[Array, Array]:
        return np.array([None]), np.array([None])

    def describe(self, column: int) -> str:
        return self.describe_alpha().replace(";", ",")

    def encode(self, table: Table) -> Array:
        return np.empty((len(table), 0))

    def total(self, x: Array, values: Array) -> Array:
        return np.broadcast_to(values, (len(x), values.shape[1]))

    def compiled_log_likelihood(self, table: Table, estimate: str) -> Array | None:
        return self.total(self.encode(table), self.log_probabilities(estimate))

    def left_out(self, x: Array, target: Target, estimate: str) -> tuple[Any, Array]:
        # Every class's fraction has the same bottom, so Bayes' rule cancels its fall.
        top, _, bottom = self.fraction_without(target.codes, np.array(0), target.weights, estimate)
        return vanishing_ratio(top, bottom, len(self.classes))

    def working(self, table: Table, estimate: str) -> list[Factor]:
        logs = self.log_likelihood(self.encode(table), estimate)[0]
        return [Factor(None, None, logs, self.ratios(0, estimate))]

    def add_count(self, rng: np.random.Generator, logs: Array) -> Array:
        # The other classes keep their plain draws, so the common divisor is left to Bayes' rule.
        return np.logaddexp(logs, self.log_gain(rng, len(logs)))

    def simulate(self, rng: np.random.Generator, draws: Draws, draw: Array, y: Array) -> Any:
        """The class codes themselves."""
        return pick(rng, np.exp(draws["class_prob"]).transpose(0, 2, 1), draw, np.zeros_like(draw))

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        build.observe("y", "Categorical", y, p=build.math.exp(theta["class_prob"][:, 0]))


class KnownClassBlock(ClassBlock):
    """π ~ Dirichlet(counts) from elsewhere. The training labels say nothing about it."""

    def __init__(self, counts: list[float], context: Context) -> None:
        super().__init__(counts, context, np.zeros(len(counts)))

    def describe(self, column: int) -> str:
        return f"{super().describe(column)}, not updated by the labels"

    def point(self, estimate: str) -> dict[str, Array]:
        return super().point("mean" if estimate == "mle" else estimate)

    def factors(self, estimate: str) -> tuple[Array, Array]:
        return super().factors("mean" if estimate == "mle" else estimate)

    def ratios(self, level: int, estimate: str) -> list[tuple[str, Any]] | None:
        return super().ratios(level, "mean" if estimate == "mle" else estimate)

    def left_out(self, x: Array, target: Target, estimate: str) -> tuple[Any, Array]:
        order, logs = self.factors(estimate)
        return order[0, target.codes], logs[0, target.codes]

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        """The labels were chosen by design, so they have no likelihood."""


class FixedClassBlock(KnownClassBlock):
    """π given exactly. It is no parameter, and every draw of it is the same."""

    names = ()
    proper = True

    def __init__(self, probabilities: list[float], context: Context) -> None:
        super().__init__(probabilities, context)
        self.probabilities = np.array(probabilities)[:, None]
        self.dirichlet = replace(self.dirichlet, base=1.0)

    def describe(self, column: int) -> str:
        return "fixed at " + ", ".join(f"{value:.4g}" for value in self.probabilities[:8, 0])

    def point(self, estimate: str) -> dict[str, Array]:
        return {"class_prob": self.probabilities}

    def factors(self, estimate: str) -> tuple[Array, Array]:
        return np.zeros((1, len(self.classes))), log(self.probabilities.T)

    def ratios(self, level: int, estimate: str) -> list[tuple[str, Any]] | None:
        exact = [Fraction(value).limit_denominator(10**4) for value in self.probabilities[:, 0]]
        if not np.allclose(np.array(exact, float), self.probabilities[:, 0], rtol=1e-14, atol=0):
            return None
        return [(str(value), value) for value in exact]

    def interval(self, tails: Array) -> dict[str, Array]:
        return {"class_prob": np.stack([self.probabilities] * 2)}

    def log_evidence(self) -> float:
        seen = self.context.class_count > 0
        return float(self.context.class_count[seen] @ log(self.probabilities[seen, 0]))

    def draw(
        self, rng: np.random.Generator, size: int, prior: bool = False, keep: Array | None = None
    ) -> Draws:
        return {"class_prob": np.tile(log(self.probabilities), (size, 1, 1))}

    def draw_log_likelihood(self, x: Array, draws: Draws) -> Array:
        return self.at_draws(draws["class_prob"])(x)

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        fixed = self.at_draws(self.draw(rng, size)["class_prob"])
        return lambda x: (fixed(x), fixed(x))

    def pymc_prior(self, build: Builder) -> dict[str, Any]:
        return {"class_prob": log(self.probabilities)}

    def observe_rows(self, build: Builder, theta: dict[str, Any], table: Table, y: Array) -> None:
        ClassBlock.observe_rows(self, build, theta, table, y)

    def statistics_log_likelihood(self, build: Builder, theta: dict[str, Any]) -> Any:
        return build.math.zeros((1, 1))
