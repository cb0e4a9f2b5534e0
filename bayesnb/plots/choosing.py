"""Find the one number that a figure is about, and the fit under another λ."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.stats.distributions import rv_frozen

from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.errors import nearest, show
from bayesnb.estimator import BayesianNB
from bayesnb.explanation import one_row
from bayesnb.families.block import Conjugate
from bayesnb.families.parameter import Parameter
from bayesnb.inference.fit import Fit, fit_of
from bayesnb.inference.parts import Exact
from bayesnb.numerics import Array
from bayesnb.plots.style import short
from bayesnb.table import Rows, Table
from bayesnb.target import class_places

DRAWN_AT_EACH_ALPHA = 2_000_000

type Suits = Callable[[Conjugate], Array | bool]  # which of a block's places will do


@dataclass(frozen=True)
class Scalar:
    """One value of a parameter of a fit's part number `number`: class k's, at place j."""

    fit: Fit
    number: int
    parameter: Parameter
    k: int
    j: int

    @property
    def part(self) -> Exact:
        return self.fit.parts[self.number]

    def of(self, values: Array | float) -> float:
        shape = (len(self.fit.classes), self.parameter.width)
        return float(np.broadcast_to(values, shape)[self.k, self.j])

    def point(self, estimate: str) -> float:
        return self.of(self.part.point(estimate)[self.parameter.name])

    def marginal(self, prior: bool = False) -> rv_frozen:
        block = self.part.block
        whole = block.named((block.prior if prior else block.posterior).marginals())[
            self.parameter.name
        ]
        return whole.dist(
            *map(self.of, whole.args), **{k: self.of(v) for k, v in whole.kwds.items()}
        )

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


def choose(
    fit: Fit,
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
                    fits, np.resize(block.information(), own.width) if own.dim else -1, -np.inf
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


def _smoothed(fit: Fit, row: Table, feature: Hashable, level: Hashable, label: Hashable) -> Scalar:
    """A probability that follows the model's λ: by default, one that the row uses."""

    def follows(block: Conjugate) -> bool:
        return isinstance(block.prior, Dirichlet) and block.family.alpha is None

    def used(block: Conjugate) -> Array | bool:
        own = block.parameters[0]
        if not follows(block) or own.dim is None:
            return False
        # Each "draw" has a log probability of 1 for one level, so it counts the row's uses of it.
        some = np.argsort(-block.information(), kind="stable")[: 4_000_000 // own.width]
        draws = np.equal.outer(some, np.arange(own.width))[:, None] * 1.0
        held = some[block.log_likelihood_at(block.encode(row), {own.name: draws})[0, 0] > 0]
        least = np.min(own.count, axis=0)[held]  # λ matters most to the smallest counts
        rarest = held if feature is not None else held[least == least.min(initial=np.inf)]
        return np.isin(np.arange(own.width), rarest)

    needs = "a probability that the model's λ smooths"
    try:
        return choose(fit, feature, level, label, suits=used if level is None else follows)
    except ValueError:
        return choose(fit, feature, level, label, suits=follows, needs=needs)


class Sweep(NamedTuple):
    """What the explorer and the smoothing path both show."""

    row: Table
    grid: Array  # round values of λ from 0.01 to 100, with the model's among them
    current: float  # the model's
    scalars: list[Scalar]  # one probability, in the closed form at each λ in the grid


def sweep(model: BayesianNB, x: Rows, feature: Hashable, level: Hashable, label: Hashable) -> Sweep:
    fit = fit_of(model)
    if len(row := fit.read(one_row(x, fit.statistics.columns))) != 1:
        raise ValueError(f"This takes one row, not {len(row):,}. Pass X.iloc[0] or X[0].")
    own = _smoothed(fit, row, feature, level, label)
    if not all(block.conjugate for block in fit.blocks):
        raise ValueError(
            "Varying λ needs conjugate priors on every column, and this model has others."
        )
    current = (float(model.alpha_) if np.ndim(model.alpha_) == 0 else 1.0) or 0.01
    steps = np.outer([0.01, 0.1, 1, 10], [1, 1.5, 2, 3, 5, 7]).round(3)
    grid = np.union1d(np.append(steps, 100), current)
    # A wide model gets fewer draws, as a figure needs many λs.
    draws = max(DRAWN_AT_EACH_ALPHA // max(sum(fit.held) * fit.settings.chains, 1), 50)
    settings = replace(fit.settings, inference="conjugate", draws=min(fit.settings.draws, draws))
    fits = (Fit(fit.statistics, replace(settings, alpha=lam), fit.solution.seed) for lam in grid)
    return Sweep(row, grid, current, [replace(own, fit=each) for each in fits])
