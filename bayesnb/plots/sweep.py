"""The fit under other values of λ, for the explorer and the smoothing path."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from bayesnb._data import Rows, Table
from bayesnb._util.arrays import Array, log
from bayesnb.estimators.base import Classifier
from bayesnb.families.block import Block
from bayesnb.families.shared.dirichlet_block import DirichletBlock, dirichlet_blocks
from bayesnb.inspection.explanation import one_row
from bayesnb.model.base import fit_of
from bayesnb.model.naive import NaiveModel
from bayesnb.plots.choosing import Scalar, choose

DRAWN_AT_EACH_ALPHA = 2_000_000
LEAST, MOST = 0.01, 100  # the ends of the range of λ


def _follows(block: Block) -> bool:
    return isinstance(block, DirichletBlock) and block.family.alpha is None


def smooths_a_column(fit: NaiveModel) -> bool:
    """Whether the model's λ does more than smooth the class probabilities."""
    return any(map(_follows, fit.column_blocks))


def _smoothed(
    fit: NaiveModel, row: Table, feature: Hashable, level: Hashable, label: Hashable
) -> Scalar:
    """A probability that follows the model's λ. By default it is the one through which λ moves
    the row's odds the most, between its two likeliest classes."""
    needs = "a probability that the model's λ smooths"
    best, most = choose(fit, feature, level, label, suits=_follows, needs=needs), 0.0
    order = np.argsort(-fit.log_scores(row, "predictive")[0], kind="stable").tolist()
    pair = list(dict.fromkeys(order if label is None else [best.k, *order]))[:2]
    for block in filter(_follows, dirichlet_blocks(fit.column_blocks)):
        number = fit.blocks.index(block)
        own = block.main_parameter
        light, heavy = (log(block.with_alpha(lam).posterior.mean()[pair]) for lam in (LEAST, MOST))
        moved = light - heavy  # (2, L): how far λ moves each log probability
        in_row = block.level_counts(block.encode(row))[0]
        size = np.ptp(moved, axis=0) * (in_row if level is None else 1)
        for values, wanted in ((own.features, feature), (own.levels, level)):
            size *= wanted is None or np.array([value == wanted for value in values])
        if size[j := int(size.argmax())] > most:
            k = pair[int(np.abs(moved[:, j]).argmax()) if label is None else 0]
            best, most = Scalar(fit, number, own, k, j), size[j]
    return best


class Sweep(NamedTuple):
    """What the explorer and the smoothing path both show."""

    row: Table
    grid: Array  # round values of λ up to 100, with the model's among them
    current: float  # the model's
    scalars: list[Scalar]  # one probability, in the closed form at each λ in the grid


def sweep(
    model: Classifier,
    x: Rows,
    feature: Hashable,
    level: Hashable,
    label: Hashable,
    from_zero: bool = False,
) -> Sweep:
    fit = fit_of(model).naive
    if len(row := fit.read(one_row(x, fit.statistics.columns))) != 1:
        raise ValueError(f"This takes one row, not {len(row):,}. Pass X.iloc[0] or X[0].")
    own = _smoothed(fit, row, feature, level, label)
    if any(block.family.stated_priors() for block in fit.blocks):
        raise ValueError(
            "Varying λ needs conjugate priors on every column, and this model has others."
        )
    alpha = model.naive_estimator().alpha_
    least = 0.0 if from_zero else LEAST
    current = float(alpha) or least if isinstance(alpha, Real) else 1.0
    steps = np.outer([0.01, 0.1, 1, 10], [1, 1.5, 2, 3, 5, 7]).round(3)
    grid = np.union1d(np.append(steps, [least, MOST]), current)
    # A wide model or a long text gets fewer draws, as a figure needs many λs.
    drawn_by_row = [
        posterior.block for posterior in fit.posteriors if not posterior.fast.holds_draws
    ]
    words = sum(block.encode(row).size for block in drawn_by_row)
    settings = replace(fit.settings, inference="conjugate", alpha=current)
    posteriors = NaiveModel(fit.statistics, settings, 0).posteriors
    drawn = sum(posterior.values_kept for posterior in posteriors) + 4 * words * len(fit.classes)
    draws = max(DRAWN_AT_EACH_ALPHA // max(drawn * settings.chains, 1), 50)
    settings = replace(settings, draws=min(settings.draws, draws))
    fits = (
        NaiveModel(fit.statistics, replace(settings, alpha=lam), fit.solution.seed) for lam in grid
    )
    return Sweep(row, grid, current, [replace(own, fit=each) for each in fits])
