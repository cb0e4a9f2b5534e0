"""Find the parameter that a figure is about, and the model under another λ."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bayesnb.errors import nearest, show
from bayesnb.estimator import BayesianNB
from bayesnb.explanation import one_row
from bayesnb.families.base import Block
from bayesnb.families.dirichlet_block import DirichletBlock
from bayesnb.numerics import Array
from bayesnb.plots.style import short
from bayesnb.target import class_places

SYMBOLS = {"mu": "Mean", "sigma2": "Variance", "rate": "Rate"}
DRAWN_AT_EACH_ALPHA = 2_000_000


@dataclass(frozen=True)
class Parameter:
    """One scalar: `name` of block `number`, for class k, at place j."""

    number: int
    name: str
    k: int
    j: int

    def block(self, model: BayesianNB) -> Any:
        return model.fit_.blocks[self.number]

    def point(self, model: BayesianNB, estimate: str) -> float:
        return float(model.fit_.parts[self.number].point(estimate)[self.name][self.k, self.j])

    def marginal(self, model: BayesianNB, prior: bool = False) -> Any:
        """A frozen SciPy distribution."""
        block = self.block(model)
        whole, shape = block.marginals(prior)[self.name], (len(block.classes), block.width)

        def own(values: Any) -> float:
            return np.broadcast_to(values, shape)[self.k, self.j]

        return whole.dist(*map(own, whole.args), **{k: own(v) for k, v in whole.kwds.items()})

    def title(self, model: BayesianNB) -> str:
        feature, level = (each[self.j] for each in self.block(model).labels())
        label = short(model.classes_[self.k], 20)
        if feature is None:
            return f"P({label})"
        if self.name in SYMBOLS:
            column = self.block(model).scale + short(feature)
            return f"{SYMBOLS[self.name]} of {column} in class {label}"
        value = short(feature, 20) + ("" if level is None else f" = {short(level, 20)}")
        return f"P({value} | {label})"


def choose(
    model: BayesianNB,
    feature: Any = None,
    level: Any = None,
    label: Any = None,
    parameter: str | None = None,
    suits: Callable[[Block], Any] = lambda block: True,
    needs: str = "a parameter",
) -> Parameter:
    """The most informative parameter that fits the description, in its class with fewest rows.

    `suits` says which of a block's places will do, and `needs` says so in words.
    """
    blocks, columns = model._fitted.blocks, model.fit_.statistics.columns
    if feature is not None and feature not in columns:
        raise ValueError(f"The model has no column {show(feature)}. {nearest(feature, columns)}")
    best: tuple[float, int, int] | None = None
    for number, block in enumerate(blocks):
        features, levels = block.labels()
        fits = np.full(block.width, bool(block.names) and parameter in (None, *block.names))
        fits &= suits(block)
        for values, wanted in ((features, feature), (levels, level)):
            fits &= np.array([wanted is None or value == wanted for value in values])
        if fits.any():
            nats = np.where(fits, block.information() if number else -1, -np.inf)
            best = max(best or (-np.inf, 0, 0), (nats.max(), number, int(nats.argmax())))
    if best is None:
        given = {"feature": feature, "level": level, "parameter": parameter}
        asked = ", ".join(f"{key}={show(v)}" for key, v in given.items() if v is not None)
        raise ValueError(f"This needs {needs}, and the model has none{asked and ' with '}{asked}.")
    _, number, j = best
    count, n = blocks[number].counts()
    k = np.where(np.isnan(count), n, count)[:, j].argmin()
    if label is not None:
        k = class_places(np.array([label], dtype=object), model.classes_)[0]
    return Parameter(number, parameter or blocks[number].names[0], int(k), j)


def _smoothed_parameter(
    model: BayesianNB, row: Any, feature: Any, level: Any, label: Any
) -> Parameter:
    """A probability that follows the model's λ: by default, one that the row uses."""

    def follows(block: Block) -> bool:
        return isinstance(block, DirichletBlock) and block.family.alpha is None

    def used(block: Any) -> Any:
        if not follows(block) or block.dim is None:
            return False
        some = np.argsort(-block.information(), kind="stable")[: 4_000_000 // block.width]
        places = np.equal.outer(np.arange(block.width), some) * 1.0
        held = some[block.total(block.encode(row), places)[0] > 0]
        least = block.counts()[0].min(axis=0)[held]  # λ matters most to the smallest counts
        rarest = held if feature is not None else held[least == least.min(initial=np.inf)]
        return np.isin(np.arange(block.width), rarest)

    needs = "a probability that the model's λ smooths"
    try:
        return choose(model, feature, level, label, suits=used if level is None else follows)
    except ValueError:
        return choose(model, feature, level, label, suits=follows, needs=needs)


def _at_alpha(model: BayesianNB, lam: float) -> BayesianNB:
    """The closed form under this λ. A wide model gets fewer draws, as a figure needs many λs."""
    if not all(block.conjugate for block in model.fit_.blocks):
        raise ValueError(
            "Varying λ needs conjugate priors on every column, and this model has others."
        )
    settings = type(model)(**model._arguments())._settings()
    size = sum(block.conditioner_size for block in model.fit_.blocks) * settings.chains
    draws = min(settings.draws, max(DRAWN_AT_EACH_ALPHA // max(size, 1), 50))
    settings = replace(settings, alpha=lam, inference="conjugate", draws=draws)
    seed = model.random_state
    seed = seed if isinstance(seed, int) else model.fit_.solution.seed
    return BayesianNB(**vars(settings), random_state=seed)._adopt(model.fit_.statistics)


class Sweep(NamedTuple):
    """What the explorer and the smoothing path both show."""

    row: Any
    parameter: Parameter
    grid: Array  # round values of λ from 0.01 to 100, with the model's among them
    current: float  # the model's
    fits: list[BayesianNB]  # one for each λ in the grid


def sweep(model: BayesianNB, x: Any, feature: Any, level: Any, label: Any) -> Sweep:
    check_is_fitted(model)
    row = one_row(x, model.fit_.statistics.columns)
    if len(table := model._rows(row)) != 1:
        raise ValueError(f"This takes one row, not {len(table):,}. Pass X.iloc[0] or X[0].")
    parameter = _smoothed_parameter(model, table, feature, level, label)
    current = (float(model.alpha_) if np.ndim(model.alpha_) == 0 else 1.0) or 0.01
    steps = np.outer([0.01, 0.1, 1, 10], [1, 1.5, 2, 3, 5, 7]).round(3)
    grid = np.union1d(np.append(steps, 100), current)
    return Sweep(row, parameter, grid, current, [_at_alpha(model, lam) for lam in grid])
