"""The posterior as rows arrive. Each is the prior for the next row."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from bayesnb._data import Labels, Rows, Target
from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, whole_number
from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError, show
from bayesnb.distributions.normal_inverse_gamma import NormalInverseGamma
from bayesnb.families.shared.dirichlet_block import DirichletBlock
from bayesnb.model.base import fit_of
from bayesnb.plots.choosing import Scalar, choose, urn
from bayesnb.plots.columns import regions
from bayesnb.plots.densities import grid_for
from bayesnb.plots.style import COLOURS, Canvas, Size, legend, one_panel, short, styled

SHARE = 0.8  # of the belief, inside each outline of a mean and variance

type After = Callable[[int], Any]  # from a number of rows to the belief after them


def _sightings(own: Scalar, X: Rows, y: Labels) -> tuple[int, After]:
    """How many rows bear on the value, and the belief after each number of them."""
    table, block = own.fit.read(X), own.block
    codes = Target.of(y, None, len(table)).among(own.fit.classes).codes
    x = block.encode(table)[np.flatnonzero(codes == own.k)]
    if block is own.fit.class_block:
        learned = block.data[0].any()  # a class prior from elsewhere ignores the labels
        return _counted(own, codes == own.k, np.full(len(codes), float(learned)))
    if isinstance(block, DirichletBlock):
        level = np.arange(own.parameter.width) == own.j
        group = block.prior.by_level(block.prior.by_group(level * 1.0))
        return _counted(own, *block.sum_over_levels(x, np.column_stack([level, group])).T)
    own.marginal()  # which refuses a value with no curve
    needed = x[:, [own.j]] if block.family.separable else x
    values = x[~np.isnan(needed).any(axis=1), own.j]
    prior = own.column_belief(prior=True)

    def after(n: int) -> Any:
        seen = values[:n]
        if n and isinstance(prior, NormalInverseGamma):
            return prior.update(np.array(n), seen.mean(), n * seen.var())
        return prior.update(n, seen.sum()) if n else prior

    return len(values), after


def _counted(own: Scalar, hits: Array, tries: Array) -> tuple[int, After]:
    a, b = own.marginal(prior=True).args
    hits, misses = hits[tries > 0], (tries - hits)[tries > 0]
    return len(hits), lambda n: stats.beta(a + hits[:n].sum(), b + misses[:n].sum())


@styled
def updating(
    source: object,
    X: Rows | None = None,
    y: Labels | None = None,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    *,
    parameter: str | None = None,
    alpha: Alpha | None = None,
    steps: int = 5,
    ax: Axes | None = None,
    figsize: Size = None,
) -> Canvas:
    """The prior, and the posterior after more and more rows, with the earlier ones fading.

    `source` is a fitted model, which gives the prior, with the rows X and y in their order of
    arrival. Or it is a list such as `["white", "red", "white"]`, with the prior `alpha`. A Gaussian
    column shows its mean and variance together, unless `parameter` names one. `steps` is the most
    posteriors to draw. The rest is as for `prior_posterior`.
    """
    if hasattr(source, "fit"):
        if X is None or y is None or alpha is not None:
            raise ValueError("A model keeps no rows, so pass X and y. It has its own alpha.")
        own = choose(fit_of(source).naive, feature, level, label, parameter)
        title = own.title
    elif is_sequence(source) and len(source) and X is None:
        counts = pd.Series(source).value_counts(sort=False).to_dict()
        counts |= {
            each: 0 for each in (alpha.keys() if is_keyed(alpha) else ()) if each not in counts
        }
        own = urn(list(counts), np.array(list(counts.values())), alpha, level)
        X, y = [[each] for each in source], [0] * len(source)
        title = f"P({short(own.parameter.levels[own.j])})"
    else:
        raise TypeError(f"Pass a model with X and y, or a list of levels, not {show(source)}.")
    block = own.fit.priors("Drawing the update").blocks[own.number]
    if not (own.exact and block.proper) or own.of(own.parameter.certain):
        raise UndefinedError(
            f"{title} has no update to draw. That needs a proper, conjugate prior, and for a "
            "probability two levels or more, which a keyed alpha can name."
        )
    rows, after = _sightings(own, X, y)
    sizes = np.geomspace(max(rows, 1), 1, whole_number("steps", steps, 1)).round().astype(int)
    sizes = np.unique([0, *np.minimum(sizes, rows)])
    canvas, ax = one_panel(ax, figsize, 4.4)
    looks: list[dict[str, Any]] = [{"color": COLOURS["prior"], "ls": "--", "label": "prior"}]
    for n, strength in zip(sizes[1:], np.linspace(1, 0.25, len(sizes) - 1)[::-1], strict=True):
        name = f"after {n:,} row{'s' * int(n != 1)}"
        looks.append(
            {"color": COLOURS["mean"], "alpha": strength, "lw": 1 + 1.5 * strength, "label": name}
        )
    beliefs = [after(n) for n in sizes]
    if isinstance(beliefs[0], NormalInverseGamma) and parameter is None:
        _outlines(ax, beliefs, looks)
        ax.set_title(f"{SHARE:.0%} regions for {title.removeprefix('Mean of ')}")
    else:
        if not own.parameter.probability:
            beliefs = [own.marginal_under(belief) for belief in beliefs]
        _curves(ax, beliefs, looks)
        ax.set(xlabel=title, ylabel="density")
    legend(canvas, ax, columns=3)
    return canvas


def _curves(ax: Axes, beliefs: list[Any], looks: list[dict[str, Any]]) -> None:
    (last, top), earlier = grid_for(beliefs[-1]), beliefs[len(beliefs) // 2]
    x = np.union1d(last, np.linspace(earlier.ppf(0.01), earlier.ppf(0.95), 300))
    for belief, look in zip(beliefs, looks, strict=True):
        ax.plot(x, belief.pdf(x), **look)
    ax.fill_between(x, beliefs[-1].pdf(x), color=COLOURS["posterior"], alpha=0.25, lw=0)
    ax.set_ylim(0, 1.1 * max(top, *(min(b.pdf(x[30:-30]).max(), 2 * top) for b in beliefs)))


def _outlines(ax: Axes, beliefs: list[NormalInverseGamma], looks: list[dict[str, Any]]) -> None:
    for belief, look in zip(beliefs, looks, strict=True):
        mu, sigma2, logs, heights = regions(belief, np.array([SHARE]))
        contour = ax.contour(mu, sigma2, logs, heights)  # only to find the outline
        outline = np.asarray(contour.get_paths()[0].vertices)
        contour.remove()
        ax.plot(*outline.T, **look)
    ax.fill(*outline.T, color=COLOURS["posterior"], alpha=0.25, lw=0)
    ax.set(xlabel="mean μ", ylabel="variance σ²", yscale="log")
