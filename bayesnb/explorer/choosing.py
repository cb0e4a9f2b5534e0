"""Find the one number that a figure is about."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from bayesnb._data.target import class_places
from bayesnb._util.arguments import Alpha
from bayesnb._util.arrays import Array
from bayesnb._util.errors import nearest, show
from bayesnb._util.wording import short
from bayesnb.estimators import BayesianNB
from bayesnb.families.block import Block
from bayesnb.families.categorical import Categorical
from bayesnb.families.parameter import Parameter
from bayesnb.inspection.smoothing import plain_prior
from bayesnb.model.base import Stream
from bayesnb.model.naive import NaiveModel
from bayesnb.model.posteriors import Posterior

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen

type Suits = Callable[[Block], Array | bool]  # which of a block's places will do


@dataclass(frozen=True)
class Scalar:
    """One number among a model's parameters, such as P(sound = crisp | ripe)."""

    fit: NaiveModel
    number: int  # of its block, in `fit.blocks`
    parameter: Parameter  # which has (K, L) values
    k: int  # its class, among the K
    j: int  # its column, level or word, among the L

    @property
    def posterior(self) -> Posterior:
        return self.fit.posteriors[self.number]

    @property
    def block(self) -> Block:
        return self.posterior.block

    @property
    def feature(self) -> Any:
        """Its column's name, or None for a class probability."""
        return self.parameter.features[self.j]

    @property
    def level(self) -> Any:
        """Its level or word, if it has one."""
        return self.parameter.levels[self.j]

    def of(self, values: Array | float) -> float:
        """Its entry in anything that broadcasts to (K, L)."""
        shape = (len(self.fit.classes), self.parameter.width)
        return float(np.broadcast_to(values, shape)[self.k, self.j])

    def point(self, estimate: str) -> float:
        """Its "mle", "map" or "mean"."""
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
        """(S,): its draws from the posterior, or from the prior."""
        fit = self.fit
        # The model draws all its blocks together, so ask the others for as little as possible.
        keeps = [{unknown.name: np.arange(1) for unknown in block.unknowns} for block in fit.blocks]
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
        """The posterior, or prior, of this one column of numbers in this one class."""
        return self.belief(prior)[np.array(self.k), np.array(self.j)]

    def marginal(self, prior: bool = False) -> "rv_frozen":
        """The posterior, or prior, of this value alone."""
        return self.marginal_under(self.belief(prior))

    def marginal_under(self, belief: Any) -> "rv_frozen":
        """This value's distribution, under a prior or posterior for its block or for its column."""
        marginal = self.block.by_name(belief.marginals())[self.parameter.name]
        if not isinstance(marginal, scipy.stats.distributions.rv_frozen):
            raise ValueError(
                f"A {self.parameter.title} has no density in closed form. Plot its draws, with "
                "az.plot_prior_posterior(model.to_datatree())."
            )
        arguments = [self.of(values) for values in marginal.args]
        keywords = {name: self.of(values) for name, values in marginal.kwds.items()}
        return marginal.dist(*arguments, **keywords)

    @property
    def title(self) -> str:
        label = short(self.fit.classes[self.k], 20)
        if self.feature is None:
            return f"P({label})"
        if not self.parameter.probability:
            column = self.parameter.scale + short(self.feature)
            return f"{self.parameter.title.capitalize()} of {column} in class {label}"
        if self.level is None:
            return f"P({short(self.feature, 20)} | {label})"
        return f"P({short(self.feature, 20)} = {short(self.level, 20)} | {label})"


def urn(levels: list[object], counts: Array, alpha: Alpha | None, level: Hashable) -> Scalar:
    """One level's probability, by default the first's, in a model of plain counts."""
    prior = plain_prior("alpha", 1 if alpha is None else alpha, levels)
    family = Categorical(dict(zip(levels, prior, strict=True)), levels)
    # A row for each level, weighted by its count. A row of missing values lets counts of 0 be
    # fitted too.
    rows = [[value] for value in (*levels, None)]
    weights = np.append(counts, 1)
    model = BayesianNB(family).fit(rows, [0] * len(rows), weights)
    return choose(model.fit_, 0, levels[0] if level is None else level)


def matching(parameter: Parameter, feature: Hashable, level: Hashable) -> Array:
    """(L,): which of a parameter's values have this column and level. None matches any."""
    matches = np.ones(parameter.width, dtype=bool)
    if feature is not None:
        matches &= np.array([name == feature for name in parameter.features], dtype=bool)
    if level is not None:
        matches &= np.array([value == level for value in parameter.levels], dtype=bool)
    return matches


def _parameter_named(block: Block, name: str | None) -> Parameter | None:
    """The block's unknown of that name, or its first if there is no name."""
    for parameter in block.parameters:
        if parameter.name in block.names and name in (None, parameter.name):
            return parameter
    return None


def _class_to_show(fit: NaiveModel, parameter: Parameter, j: int, label: Hashable) -> int:
    """The class named, or else the one with the least data, where the prior matters most."""
    if label is not None:
        return int(class_places(np.array([label], dtype=object), fit.classes)[0])
    seen = np.where(np.isnan(parameter.count), parameter.n, parameter.count)
    return int(seen[:, j].argmin())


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

    `suits` says which of a block's values the figure can draw. `needs` says the same in words,
    for the error when there are none.
    """
    columns = fit.statistics.columns
    if feature is not None and feature not in columns:
        raise ValueError(f"The model has no column {show(feature)}. {nearest(feature, columns)}")
    candidates = []
    for number, block in enumerate(fit.blocks):
        unknown = _parameter_named(block, parameter)
        if unknown is None:
            continue
        allowed = matching(unknown, feature, level) & suits(block)
        if not allowed.any():
            continue
        if block is fit.class_block:
            information = np.full(unknown.width, -1.0)  # so that any column is preferred
        else:
            information = np.resize(block.information(), unknown.width)
        information = np.where(allowed, information, -np.inf)
        candidates.append((information.max(), number, int(information.argmax()), unknown))
    if not candidates:
        given = {"feature": feature, "level": level, "parameter": parameter}
        asked = [f"{name}={show(value)}" for name, value in given.items() if value is not None]
        detail = " with " + ", ".join(asked) if asked else ""
        raise ValueError(f"This needs {needs}, and the model has none{detail}.")
    _, number, j, unknown = max(candidates)
    return Scalar(fit, number, unknown, _class_to_show(fit, unknown, j, label), j)
