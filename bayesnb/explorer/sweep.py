"""The fit under other values of λ, for the explorer and the smoothing path."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from bayesnb._data import Rows, Table
from bayesnb._data.one_row import one_row
from bayesnb._util.arrays import Array, log
from bayesnb.estimators.base import Classifier
from bayesnb.estimators.state import naive_estimator
from bayesnb.explorer.choosing import Scalar, choose, matching
from bayesnb.families.block import Block
from bayesnb.families.shared.dirichlet_block import DirichletBlock, dirichlet_blocks
from bayesnb.model.naive import NaiveModel, naive_of
from bayesnb.model.solution import Settings

DRAWN_AT_EACH_ALPHA = 2_000_000  # random numbers, at most
MIN_ALPHA = 0.01  # two powers of ten on either side of Laplace smoothing
MAX_ALPHA = 100


class Sweep(NamedTuple):
    """What the explorer and the smoothing path both show."""

    row: Table
    grid: Array  # round values of λ up to 100, with the model's among them
    current: float  # the model's λ
    scalars: list[Scalar]  # one probability, in the closed form at each λ in the grid


def sweep(
    model: Classifier,
    x: Rows,
    feature: Hashable,
    level: Hashable,
    label: Hashable,
    from_zero: bool = False,
) -> Sweep:
    """Solve the model again at each λ. That needs only its counts, and none of its rows."""
    fit = naive_of(model)
    row = fit.read(one_row(x, fit.statistics.columns))
    if len(row) != 1:
        raise ValueError(f"This takes one row, not {len(row):,}. Pass X.iloc[0] or X[0].")
    scalar = _most_moved(fit, row, feature, level, label)
    if any(block.family.stated_priors() for block in fit.blocks):
        raise ValueError(
            "Varying λ needs conjugate priors on every column, and this model has others."
        )
    least = 0.0 if from_zero else MIN_ALPHA
    alpha = naive_estimator(model).alpha_
    current = float(alpha) if isinstance(alpha, Real) else 1.0
    if current == 0:
        current = least
    round_values = np.outer([0.01, 0.1, 1, 10], [1, 1.5, 2, 3, 5, 7]).round(3)
    grid = np.union1d(round_values, [least, MAX_ALPHA, current])
    settings = replace(fit.settings, inference="conjugate", alpha=current)
    settings = replace(settings, draws=_affordable_draws(fit, settings, row))
    scalars = []
    for lam in grid:
        refitted = NaiveModel(fit.statistics, replace(settings, alpha=lam), fit.solution.seed)
        scalars.append(replace(scalar, fit=refitted))
    return Sweep(row, grid, current, scalars)


def smooths_a_column(fit: NaiveModel) -> bool:
    """Whether the model's λ does more than smooth the class probabilities."""
    return any(_uses_models_alpha(block) for block in fit.column_blocks)


def _uses_models_alpha(block: Block) -> bool:
    return isinstance(block, DirichletBlock) and block.family.alpha is None


def _most_moved(
    fit: NaiveModel, row: Table, feature: Hashable, level: Hashable, label: Hashable
) -> Scalar:
    """The probability through which λ most moves the odds of the row's two likeliest classes.

    It is sought among those that fit the description.
    """
    needs = "a probability that the model's λ smooths"
    best = choose(fit, feature, level, label, suits=_uses_models_alpha, needs=needs)
    classes = np.argsort(-fit.log_scores(row, "predictive")[0], kind="stable").tolist()
    if label is not None:
        classes.remove(best.k)
        classes.insert(0, best.k)
    pair = classes[:2]
    largest_effect = 0.0
    for block in dirichlet_blocks(fit.column_blocks):
        if not _uses_models_alpha(block):
            continue
        parameter = block.main_parameter
        lightly_smoothed = log(block.with_alpha(MIN_ALPHA).posterior.mean()[pair])
        heavily_smoothed = log(block.with_alpha(MAX_ALPHA).posterior.mean()[pair])
        moved = lightly_smoothed - heavily_smoothed  # (2, L)
        effect = np.ptp(moved, axis=0) * matching(parameter, feature, level)  # on the log odds
        if level is None:
            effect *= block.level_counts(block.encode(row))[0]
        j = int(effect.argmax())
        if effect[j] > largest_effect:
            largest_effect = effect[j]
            k = pair[int(np.abs(moved[:, j]).argmax())] if label is None else pair[0]
            best = Scalar(fit, fit.blocks.index(block), parameter, k, j)
    return best


def _affordable_draws(fit: NaiveModel, settings: Settings, row: Table) -> int:
    """Draws in each chain. A wide model or a long text gets fewer, as a figure needs many λs."""
    n_words = 0
    for posterior in fit.posteriors:
        if not posterior.block.holds_draws:  # it draws for the row's own words instead
            n_words += posterior.block.encode(row).size
    posteriors = NaiveModel(fit.statistics, settings, 0).posteriors
    n_kept = sum(posterior.values_kept for posterior in posteriors)
    numbers_per_draw = n_kept + 4 * n_words * len(fit.classes)
    affordable = DRAWN_AT_EACH_ALPHA // max(numbers_per_draw * settings.chains, 1)
    return min(settings.draws, max(affordable, 50))
