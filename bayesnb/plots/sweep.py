"""The fit under other values of λ, for the explorer and the smoothing path."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesnb._util.arrays import Array
from bayesnb.data import Rows, Table
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.estimators import BayesianNB
from bayesnb.families.block import Conjugate
from bayesnb.inference.fit import Fit, fit_of
from bayesnb.plots.choosing import Scalar, choose
from bayesnb.results.explanation import one_row

DRAWN_AT_EACH_ALPHA = 2_000_000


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
