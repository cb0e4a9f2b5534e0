"""What the families with a Dirichlet prior share."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesnb.arguments import in_class_order, is_keyed, is_sequence, number, rekey
from bayesnb.errors import UndefinedError, listing, show
from bayesnb.families.base import (
    ENOUGH_DRAWS,
    Block,
    Builder,
    Conditioner,
    Context,
    Draws,
    log_mean,
    rate_information,
)
from bayesnb.families.dirichlet import Dirichlet, pseudo_count, vanishing_ratio
from bayesnb.numerics import Array, average_draws, log, log_gamma_draws, remove
from bayesnb.prior import Prior


def check_alpha(name: str, alpha: Any) -> Any:
    """A concentration: a number, or the rule by which it is learned."""
    if isinstance(alpha, Prior) or (isinstance(alpha, str) and alpha == "evidence"):
        return alpha
    if isinstance(alpha, str):
        raise ValueError(f"{name} must be a number, 'evidence' or a Prior, not {show(alpha)}.")
    return number(name, alpha, "non-negative")


def listed_levels(alpha: Any) -> set[Any]:
    """The levels that a keyed `alpha` names, whether or not it is first keyed by class."""
    if not is_keyed(alpha):
        return set()
    inner = [listed_levels(each) for _, each in alpha.items()]
    return set().union(*inner) or set(alpha.keys())


class DirichletBlock(Block):
    """Probabilities of levels, where a row's log likelihood is a sum of their logs.

    Draws hold log probabilities, since a small α puts most of them below the smallest float.
    """

    linear = True
    contrast = "likelihood ratio"
    dirichlet: Dirichlet

    def __init__(self, family: Any, context: Context, dirichlet: Dirichlet) -> None:
        super().__init__(family, context)
        self.dirichlet = dirichlet
        alpha, name = family.alpha, self.alpha_name()
        if is_keyed(alpha) or is_sequence(alpha):
            self.dirichlet = replace(dirichlet, base=self.uneven_alpha(alpha))
            return
        if alpha is None:
            alpha, name = context.alpha, "alpha"
        alpha = check_alpha("class_alpha" if name == "class_alpha" else "alpha", alpha)
        if isinstance(alpha, float):
            self.dirichlet = replace(dirichlet, lam=alpha)
        else:
            self.learns = (name, alpha)

    def alpha_name(self) -> str:
        """What the block's own λ is called, when it does not share the model's."""
        return f"alpha_{self.positions[0]}"

    def alpha_keys(self) -> Sequence[Any]:
        """What a mapping of concentrations is keyed by, for each of the L parameters."""
        return self.labels()[1].tolist()

    def uneven_alpha(self, alpha: Any) -> Array:
        """Concentrations by position, by level, or by class and then level."""
        if is_keyed(alpha) and any(is_keyed(each) for _, each in alpha.items()):
            rows = in_class_order("alpha", alpha, self.classes)
            return np.stack([self.uneven_alpha(row) for row in rows])
        keys = self.alpha_keys()
        if is_keyed(alpha):
            keyed = rekey(alpha, keys)
            if unknown := keyed.keys() - set(keys):
                raise ValueError(
                    f"alpha has an entry for {listing(unknown)}, which is not a level of "
                    f"{listing(self.context.columns)}. Correct it, or declare it with levels=."
                )
            alpha = [keyed.get(key, self.context.alpha) for key in keys]
        elif not is_sequence(alpha) or len(alpha) != len(keys):
            raise ValueError(f"alpha must have {len(keys)} entries here, not be {show(alpha)}.")
        return np.array([number("Each level's alpha", each, "non-negative") for each in alpha])

    def at(self, lam: Any) -> Self:
        """The block under another λ."""
        other = copy(self)
        other.dirichlet = replace(self.dirichlet, lam=lam)
        return other

    @abstractmethod
    def total(self, x: Any, values: Array) -> Array:
        """(n, m): for each row, the sum of the (L, m) `values` over the levels that it holds."""

    # Parameters

    @property
    def width(self) -> int:
        return self.dirichlet.counts.shape[1]

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return bool(np.all(self.dirichlet.alpha > 0))

    def describe_alpha(self, levels: slice = slice(None)) -> str:
        if self.learns and isinstance(self.learns[1], Prior):
            return f"Dirichlet({self.learns[0]})"
        alpha = np.broadcast_to(self.dirichlet.alpha, self.dirichlet.counts.shape)[:, levels]
        if np.ptp(alpha) == 0:
            return f"Dirichlet({alpha[0, 0]:.4g})"
        rows = alpha[:1] if np.ptp(alpha, axis=0).max() == 0 else alpha
        return f"Dirichlet({'; '.join(listing(row.tolist()) for row in rows[:8])})"

    def counts(self) -> tuple[Array, Array]:
        return self.dirichlet.counts, self.dirichlet.total(self.dirichlet.counts)

    def point(self, estimate: str) -> dict[str, Array]:
        return {self.names[0]: self.dirichlet.point(estimate)}

    def marginals(self, prior: bool = False) -> dict[str, Any]:
        return {self.names[0]: self.dirichlet.marginal(prior)}

    def interval(self, tails: Array) -> dict[str, Array]:
        return {self.names[0]: self.dirichlet.interval(tails)}

    def information(self) -> Array:
        return rate_information(self.class_share(), self.dirichlet.point("mean"))

    def log_evidence(self) -> float:
        return self.dirichlet.log_evidence()

    def check_posterior(self) -> None:
        for k, level in np.argwhere(self.dirichlet.counts + self.dirichlet.alpha == 0)[:1]:
            feature, value = (labels[level] for labels in self.labels())
            where = "" if feature is None else f" with {show(value)} in column {show(feature)}"
            raise UndefinedError(
                f"Class {show(self.classes[k])} has no rows{where} and a concentration of 0, so "
                "its posterior is improper and has no intervals. Use a positive alpha and "
                "class_alpha."
            )

    # Likelihoods of rows

    @cached_property
    def _factors(self) -> dict[str, tuple[Array, Array]]:
        return {}

    def factors(self, estimate: str) -> tuple[Array, Array]:
        """Each level's probability as c·εᵐ: m and log c, each (L, K)."""
        if estimate not in self._factors:
            order, logs = vanishing_ratio(
                *self.dirichlet.fraction(estimate), self.dirichlet.n_levels
            )
            self._factors[estimate] = order.T.copy(), logs.T.copy()
        return self._factors[estimate]

    def log_probabilities(self, estimate: str) -> Array:
        """(L, K)."""
        order, logs = self.factors(estimate)
        return np.where(order > 0, -np.inf, logs)

    def vanishing(self, x: Any, estimate: str) -> tuple[Any, Array]:
        order, logs = self.factors(estimate)
        return self.total(x, order) if order.any() else 0.0, self.total(x, logs)

    def log_likelihood(self, x: Any, estimate: str) -> Array:
        order, logs = self.vanishing(x, estimate)  # zeros are counted apart: 0 · log 0 is 0
        return np.where(order > 0, -np.inf, logs)

    def column_log_likelihood(self, x: Any, estimate: str) -> Array:
        return self.log_likelihood(x, estimate)[:, :, None]

    def fraction_without(
        self, k: Array, level: Array, weight: Array, estimate: str
    ) -> tuple[Array, Array, Array]:
        """A cell's fraction with `weight` taken from its count: the new top, how much the top
        fell, and the old bottom."""
        top, bottom = self.dirichlet.fraction(estimate)
        alpha = np.broadcast_to(self.dirichlet.alpha, top.shape)[k, level]
        reduced = pseudo_count(remove(self.dirichlet.counts[k, level], weight), alpha, estimate)
        return reduced, top[k, level] - reduced, bottom[k, level]

    def tops_without(
        self, level: Array, k: Array, count: Array, estimate: str
    ) -> tuple[Array, ...]:
        """For cells that take `count` of a level out of class k: each class's top, (cells, K),
        before and after; and whether no other row holds the level."""
        counts = self.dirichlet.counts.T[level]
        alpha = np.broadcast_to(self.dirichlet.alpha, self.dirichlet.counts.shape).T[level]
        rest = remove(counts, count[:, None] * (k[:, None] == np.arange(len(self.classes))))
        before, after = (pseudo_count(each, alpha, estimate) for each in (counts, rest))
        return before, after, ~rest.any(axis=1)

    def level_left_out(self, k: Array, level: Array, weight: Array, estimate: str) -> Array:
        """m and log c, stacked, for a level of a class that has lost one row holding it."""
        top, fall, bottom = self.fraction_without(k, level, weight, estimate)
        return np.stack(vanishing_ratio(top, remove(bottom, fall), self.dirichlet.n_levels[level]))

    def ratios(self, level: int, estimate: str) -> list[tuple[str, Any]] | None:
        """A level's probability in each class, as the arithmetic and as an exact Fraction."""
        shape = self.dirichlet.counts.shape
        alphas = np.broadcast_to(self.dirichlet.alpha, shape)[:, level]
        priors = self.dirichlet.total(self.dirichlet.alpha)[:, level]
        counts, totals = (values[:, level] for values in self.counts())
        tops, bottoms = (values[:, level] for values in self.dirichlet.fraction(estimate))
        size = int(self.dirichlet.n_levels[level])
        exact = [[Fraction(v).limit_denominator(10**4) for v in part] for part in (tops, bottoms)]
        if not np.allclose(np.array(exact, dtype=float), [tops, bottoms], rtol=1e-14, atol=0):
            return None
        ratios = []
        for k, (top, bottom) in enumerate(zip(*exact, strict=True)):
            n, total, alpha, prior = counts[k], totals[k], alphas[k], priors[k]
            text = f"{float(top):.12g}/{float(bottom):.12g}"  # not reduced, as in the books
            if bottom == 0:
                text, top, bottom = f"1/{size}", Fraction(1), Fraction(size)
            elif estimate in ("mean", "predictive") and prior > 0:
                text = f"({n:.12g}+{alpha:.12g})/({total:.12g}+{prior:.12g}) = {text}"
            ratios.append((text, top / bottom))
        return ratios

    # Draws

    def draw(
        self, rng: np.random.Generator, size: int, prior: bool = False, keep: Array | None = None
    ) -> Draws:
        if keep is None or len(keep) == self.width:
            return {self.names[0]: self.dirichlet.draw(rng, size, prior)}
        small, places = self.dirichlet.lump(keep)
        return {self.names[0]: small.draw(rng, size, prior)[..., places]}

    def from_sampler(self, draws: Draws) -> Draws:
        return {name: self.dirichlet.normalise(logs) for name, logs in draws.items()}

    def public(self, draws: Draws) -> Draws:
        return {name: np.exp(draws[name]) for name in self.names}

    def to_contrast(self, difference: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.exp(difference)

    def mean_of(self, draws: Draws) -> Draws:
        logs = draws[self.names[0]]
        trusted = average_draws(np.moveaxis(logs, 0, -1))[1] >= ENOUGH_DRAWS
        return {self.names[0]: np.where(trusted, log_mean(logs), log(self.dirichlet.point("mean")))}

    def at_draws(self, logs: Array) -> Any:
        """A function from rows to their (n, K, S) log likelihood under these (S, K, L) draws."""
        size, n_classes, _ = logs.shape
        values = np.ascontiguousarray(logs.T).reshape(self.width, -1)
        return lambda x: self.total(x, values).reshape(-1, n_classes, size)

    def draw_log_likelihood(self, x: Any, draws: Draws) -> Array:
        return self.at_draws(draws[self.names[0]])(x)

    def add_count(self, rng: np.random.Generator, logs: Array) -> Array:
        """Each level's draw, had one more of that level been seen.

        Think of θ as Gammas over their total T. The level's Gamma and T each gain the same
        Exponential E, so θ becomes (θ + E/T) / (1 + E/T).
        """
        gain = self.log_gain(rng, len(logs))
        expand = self.dirichlet.expand
        return np.logaddexp(logs, expand(gain)) - expand(np.logaddexp(0, gain))

    def log_gain(self, rng: np.random.Generator, size: int) -> Array:
        """log(E/T) for each distribution."""
        concentration = self.dirichlet.concentration()
        shape = (size, *concentration.shape[-2:])
        return log(rng.standard_exponential(shape)) - log_gamma_draws(rng, concentration, shape)

    def conditioner(self, rng: np.random.Generator, size: int, draws: Draws | None) -> Conditioner:
        logs = (draws or self.draw(rng, size))[self.names[0]]
        plain, updated = self.at_draws(logs), self.at_draws(self.add_count(rng, logs))
        return lambda x: (plain(x), updated(x))

    # PyMC

    def pymc_prior(self, build: Builder) -> dict[str, Any]:
        return {self.names[0]: build.dirichlet(self)}

    def statistics_log_likelihood(self, build: Builder, theta: dict[str, Any]) -> Any:
        return build.data(self.dirichlet.counts) * theta[self.names[0]]
