"""Find the one number that a figure is about."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats.distributions import rv_frozen

from bayesnb._data.target import class_places
from bayesnb._util.arguments import Alpha
from bayesnb._util.arrays import Array
from bayesnb._util.errors import nearest, show
from bayesnb.estimators import BayesianNB
from bayesnb.families.block import Block
from bayesnb.families.categorical import Categorical
from bayesnb.families.parameter import Parameter
from bayesnb.inspection.smoothing import plain_prior
from bayesnb.model.base import Stream
from bayesnb.model.naive import NaiveModel
from bayesnb.model.posteriors import Posterior
from bayesnb.plots.style import short

type Suits = Callable[[Block], Array | bool]  # which of a block's places will do


@dataclass(frozen=True)
class Scalar:
    """One value of a parameter of a fit's block number `number`: class k's, at place j."""

    fit: NaiveModel
    number: int
    parameter: Parameter
    k: int
    j: int

    @property
    def posterior(self) -> Posterior:
        return self.fit.posteriors[self.number]

    @property
    def block(self) -> Block:
        return self.posterior.block

    def of(self, values: Array | float) -> float:
        shape = (len(self.fit.classes), self.parameter.width)
        return float(np.broadcast_to(values, shape)[self.k, self.j])

    def point(self, estimate: str) -> float:
        return self.of(self.posterior.point(estimate)[self.parameter.name])

    def why_missing(self, estimate: str) -> str:
        """Why an estimate is NaN. Given draws come with no density, so their MAP is not sought."""
        if estimate == "map" and self.fit.solution.given:
            return "not computed"
        return "undefined"

    @property
    def exact(self) -> bool:
        """Whether its block's closed form is the posterior."""
        return self.posterior.has_closed_form and not self.fit.solution.given

    def draws(self, prior: bool = False) -> Array:
        fit = self.fit
        keeps = [{each.name: np.arange(1) for each in block.unknowns} for block in fit.blocks]
        keeps[self.number][self.parameter.name] = np.array([self.j])
        if self.block.family.separable:  # a column's parameters are drawn together
            keeps[self.number] = dict.fromkeys(keeps[self.number], np.array([self.j]))
        rng = fit.rng(Stream.PRIOR)
        if prior:
            draws, _ = fit.priors("Drawing the prior").draws(rng, fit.n_draws, keeps)
        else:
            draws, _ = fit.draws(rng, np.arange(fit.n_draws), keeps)
        return self.parameter.on_user_scale(draws[self.number][self.parameter.name][:, self.k, 0])

    def belief(self, prior: bool = False) -> Any:
        """The closed-form posterior, or prior, of the whole block."""
        if prior:
            return self.fit.priors("Drawing the prior").blocks[self.number].prior
        return self.block.posterior

    def column_belief(self, prior: bool = False) -> Any:
        """The same for this one column of numbers, in this one class."""
        return self.belief(prior)[np.array(self.k), np.array(self.j)]

    def marginal(self, prior: bool = False) -> rv_frozen:
        """The same for this value alone."""
        return self.marginal_under(self.belief(prior))

    def marginal_under(self, belief: Any) -> rv_frozen:
        """This value's distribution, under a belief about its block or about its column."""
        marginal = self.block.by_name(belief.marginals())[self.parameter.name]
        if not isinstance(marginal, rv_frozen):
            raise ValueError(
                f"A {self.parameter.title} has no density in closed form. Plot its draws, with "
                "az.plot_prior_posterior(model.to_datatree())."
            )
        keywords = {name: self.of(values) for name, values in marginal.kwds.items()}
        return marginal.dist(*map(self.of, marginal.args), **keywords)

    @property
    def title(self) -> str:
        own, label = self.parameter, short(self.fit.classes[self.k], 20)
        feature, level = own.features[self.j], own.levels[self.j]
        if feature is None:
            return f"P({label})"
        if own.probability:
            value = short(feature, 20) + ("" if level is None else f" = {short(level, 20)}")
            return f"P({value} | {label})"
        return f"{own.title.capitalize()} of {own.scale}{short(feature)} in class {label}"


def urn(levels: list[object], counts: Array, alpha: Alpha | None, level: Hashable) -> Scalar:
    """One level's probability, by default the first's, in a model of plain counts."""
    prior = plain_prior("alpha", 1 if alpha is None else alpha, levels)
    family = Categorical(dict(zip(levels, prior, strict=True)), levels)
    weights = np.append(counts, 1)  # one blank row is added, so that zeros can be fitted too
    model = BayesianNB(family).fit(
        [[each] for each in (*levels, None)], [0] * len(weights), weights
    )
    return choose(model.fit_, 0, levels[0] if level is None else level)


def choose(
    fit: NaiveModel,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    parameter: str | None = None,
    suits: Suits = lambda block: True,
    needs: str = "a parameter",
) -> Scalar:
    """The most informative value that fits the description, in its class with the fewest rows.

    `needs` says in words what `suits`.
    """
    columns, found = fit.statistics.columns, []
    if feature is not None and feature not in columns:
        raise ValueError(f"The model has no column {show(feature)}. {nearest(feature, columns)}")
    for number, block in enumerate(fit.blocks):
        for own in [
            p for p in block.parameters if p.name in block.names and parameter in (None, p.name)
        ][:1]:
            fits = np.full(own.width, suits(block))
            for values, wanted in ((own.features, feature), (own.levels, level)):
                fits &= wanted is None or np.array([value == wanted for value in values])
            if fits.any():
                nats = np.where(
                    fits,
                    np.resize(block.information(), own.width)
                    if block is not fit.class_block
                    else -1,
                    -np.inf,
                )
                found.append((nats.max(), number, int(nats.argmax()), own))
    if not found:
        given = {"feature": feature, "level": level, "parameter": parameter}
        asked = ", ".join(f"{key}={show(v)}" for key, v in given.items() if v is not None)
        raise ValueError(f"This needs {needs}, and the model has none{asked and ' with '}{asked}.")
    _, number, j, own = max(found)
    k = np.where(np.isnan(own.count), own.n, own.count)[:, j].argmin()
    if label is not None:
        k = class_places(np.array([label], dtype=object), fit.classes)[0]
    return Scalar(fit, number, own, int(k), j)
