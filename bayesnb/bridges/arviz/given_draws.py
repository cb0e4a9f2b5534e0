"""Read the draws that a user passes to `with_posterior`, and check them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bayesnb._util import limits
from bayesnb._util.arrays import (
    Array,
)
from bayesnb._util.errors import ConvergenceError, listing, show
from bayesnb.bridges.coordinates import check_dims, places_of
from bayesnb.bridges.pymc.naming import Naming
from bayesnb.families.block import Block, Draws
from bayesnb.families.parameter import Parameter
from bayesnb.families.shared.dirichlet_block import DirichletBlock
from bayesnb.model.convergence import rhat_limit_by_chance, warn_of_divergences, worst_rhat
from bayesnb.model.naive import NaiveModel
from bayesnb.model.solution import Solution, sampler_statistics

SMALLEST = 1e-300  # in place of a probability that underflowed


def read_posterior(fit: NaiveModel, tree: Any) -> Solution:
    """The draws in ArviZ's DataTree, in the fit's order, provided that they have converged."""
    import xarray as xr

    if not isinstance(tree, xr.DataTree):
        raise TypeError(f"Pass the DataTree that pm.sample returns, not a {type(tree).__name__}.")
    if "posterior" not in tree.children:
        raise ValueError(f"The DataTree has no 'posterior' group, only [{listing(tree.children)}].")
    naming = Naming(fit.blocks)
    posterior = _without_prefixes(tree["posterior"].to_dataset(), naming.wholes)
    if missing := [name for name in naming.wholes if name not in posterior.data_vars]:
        raise ValueError(
            f"The posterior lacks {listing(missing)}. This model needs {listing(naming.wholes)}, "
            "each a variable or a pm.Deterministic. pymc_model(X, y, into=...) adds any that your "
            "model leaves out."
        )
    if not (size := posterior.sizes.get("chain", 1) * posterior.sizes.get("draw", 1)):
        raise ValueError("The posterior has no draws.")
    limits.check_drawn_values(
        size * sum(b.n_parameters for b in fit.blocks), "The draws", "Thin them."
    )
    wholes = {}
    for name, dims in naming.wholes.items():
        check_dims(name, posterior[name].dims, ("chain", "draw", *dims))
        order = {
            dim: places_of(naming.coords[dim], posterior[dim].values, f"The {dim!r} of {name!r}")
            for dim in dims
        }
        values = posterior[name].isel(order).transpose("chain", "draw", *dims).to_numpy()
        wholes[name] = values.astype(float).reshape(size, len(fit.classes), -1)
    samples: list[Draws | None] = []
    for block in fit.blocks:
        own = {}
        for each in (each for each in block.parameters if each.name in block.names):
            start = naming.of(block, each.name)[0].start
            own[each.name] = _checked(
                block, each, wholes[each.name][..., start : start + each.width]
            )
        samples.append(own or None)
    alphas = {name: float(np.mean(lam)) for name, lam in fit.solution.alphas.items()}
    stats = sampler_statistics(tree) if "sample_stats" in tree.children else {}
    shape = posterior.sizes["chain"], posterior.sizes["draw"]
    stats = {name: values for name, values in stats.items() if values.shape == shape}
    solution = Solution(alphas, samples, stats, *shape, fit.solution.seed, given=True)
    _check_convergence(solution, sum(block.n_parameters for block in fit.blocks), tree)
    return solution


def _without_prefixes(posterior: Any, needed: Iterable[str]) -> Any:
    """The posterior with "mine::mu", as `pm.Model("mine")` names it, renamed to "mu".

    Among nested models, the outermost that has the variable is the one meant.
    """
    renamed: dict[str, str] = {}
    for name in needed:
        found = [str(key) for key in posterior.data_vars if str(key).split("::")[-1] == name]
        depth = min((key.count("::") for key in found), default=0)
        outermost = [key for key in found if key.count("::") == depth]
        if len(outermost) > 1:
            raise ValueError(
                f"The posterior has {listing(outermost)}, from different models, and any could be "
                f"{name!r}. Keep one model's variables in it."
            )
        renamed |= dict.fromkeys(outermost, name)
    return posterior.rename_vars(renamed)


def _check_convergence(solution: Solution, n_parameters: int, tree: Any) -> None:
    rhat, name = worst_rhat(solution)
    limit = rhat_limit_by_chance(solution, n_parameters)
    if rhat > limit:
        raise ConvergenceError(
            f"The draws have not converged: R-hat is {rhat:.3g} for {name}, above {limit:.3g}. "
            "Sample with more tune and draws. If chains have swapped the classes' names, as they "
            "can with unlabelled rows, start them at the labelled means with initvals.",
            tree,
        )
    warn_of_divergences(solution.sample_stats)


def _checked(block: Block, parameter: Parameter, draws: Array) -> Array:
    """The draws as a block keeps them, if they are values that the parameter can take."""
    rules = {"be finite": np.isfinite(draws)}
    if parameter.positive:
        rules["be positive"] = draws > 0
    if isinstance(block, DirichletBlock):
        rules["not be negative"] = draws >= 0
        rules["sum to 1"] = np.abs(block.prior.by_level(block.prior.by_group(draws)) - 1) < 1e-4
    for rule, holds in rules.items():
        for _, k, j in np.argwhere(~holds)[:1]:
            column = f" in column {show(parameter.features[j])}" if len(block.positions) else ""
            raise ValueError(
                f"The draws of {parameter.name!r} must {rule}, and some for class "
                f"{show(block.classes[k])}{column} do not."
            )
    return np.log(np.maximum(draws, SMALLEST)) if parameter.probability else draws.copy()
