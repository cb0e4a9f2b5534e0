"""A posterior that the user sampled, under priors of their own.

Such priors may tie columns and classes together, so a product of averages is no longer the average
of the product. Everything here works on whole draws θ₁ … θ_S:

    p(y, x | D) ≈ (1/S) Σₛ p(y, x | θₛ)

The query row is data too, so its interval weights draw s by p(x | θₛ).
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util import limits
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    average_draws,
    log_sum_exp,
    resample,
    softmax,
    spans,
)
from bayesnb._util.errors import ConvergenceError, UndefinedError, listing, show
from bayesnb.families.block import Conjugate, Draws
from bayesnb.families.parameter import Parameter
from bayesnb.families.probabilities import DirichletBlock
from bayesnb.families.statistics import Statistics
from bayesnb.families.working import Factor
from bayesnb.model.convergence import rhat_limit_by_chance, warn_of_divergences, worst_rhat
from bayesnb.model.coordinates import Naming, check_dims, places_of
from bayesnb.model.fit import COULD_MATTER, Fit, Joint, Sampler, Stream
from bayesnb.model.parts import ENOUGH_DRAWS, Exact, Sampled, Term, log_density_at
from bayesnb.model.solution import Settings, Solution, sampler_statistics

FEW_DRAWS = (
    f"a class's likelihood rests on fewer than {ENOUGH_DRAWS} effective draws, so the "
    "probabilities and intervals are rough. Such rows are far from the training data, or have many "
    "columns or words. Sample more draws."
)
SMALLEST = 1e-300  # in place of a probability that underflowed


def fit_from(statistics: Statistics, settings: Settings, solution: Solution | int) -> Fit:
    """The kind of `Fit` that this solution needs."""
    given = isinstance(solution, Solution) and solution.given
    return (GivenFit if given else Fit)(statistics, settings, solution)


class Given(Sampled):
    """One block's share of the draws. Only the MLE, which needs no prior, is the closed form's."""

    def __init__(self, block: Conjugate, draws: Draws) -> None:
        Exact.__init__(self, block)
        self.all, self.size = draws, len(draws[block.names[0]])
        means = {
            p.name: average_draws(np.moveaxis(draws[p.name], 0, -1))[0]
            if p.probability
            else draws[p.name].mean(axis=0)
            for p in block.unknowns
        }
        self.plug_ins = {"mean": {name: mean[None] for name, mean in means.items()}}

    def check_proper(self) -> None:
        """Draws that exist came from a proper posterior."""

    def point(self, estimate: str) -> dict[str, Array]:
        if estimate == "map":
            return {name: np.full(own.shape[1:], np.nan) for name, own in self.all.items()}
        return super().point(estimate)

    def term(self, table: Table, estimate: str, recount: Recount | None = None) -> Term:
        if estimate == "mle":
            return Exact.term(self, table, estimate, recount)
        return Term(
            log_density_at(self.block, self.block.encode(table), self.plug_ins["mean"])[..., 0]
        )

    def factors(self, table: Table, estimate: str) -> list[Factor]:
        if estimate == "mle":
            return self.block.factors(table, estimate)
        if isinstance(self.block, DirichletBlock):
            at_mean = self.block.at(self.point("mean")[self.block.names[0]])
            at_mean.data = (np.zeros_like(self.block.data[0]),)
            return [replace(each, ratios=None) for each in at_mean.factors(table, "mean")]
        logs = self.block.log_terms_at(
            self.block.encode(table), self.plug_ins.get(estimate, self.all)
        )
        averages = average_draws(logs)[0][0].T
        if not self.block.family.separable:
            return [Factor(f"({listing(self.block.context.columns, most=4)})", None, averages[0])]
        pairs = zip(self.block.factors(table, "predictive"), averages, strict=True)
        return [replace(factor, log_values=own) for factor, own in pairs]


class GivenFit(Fit):
    sampled_part = Given
    remainder = "ties between the parameters"

    def __init__(
        self, statistics: Statistics, settings: Settings, solution: Solution | int
    ) -> None:
        super().__init__(statistics, settings, solution)
        self.conjugate, self.keeps_draws = False, True

    def require_priors(self, what: str) -> None:
        raise UndefinedError(
            f"{what} needs the priors, and a model made by with_posterior has only draws. Use the "
            "model that it was made from, or change the PyMC model and sample again."
        )

    @cached_property
    def whole(self) -> list[Draws]:
        """Every block's draws. `with_class_prior` leaves the class probabilities to be drawn."""
        rng = self.rng(Stream.POSTERIOR)
        return [
            part.all if isinstance(part, Given) else part.draws(rng, np.arange(self.size))
            for part in self.parts
        ]

    def _at_draws(self, table: Table, most: int | None = None) -> Iterator[tuple[slice, Array]]:
        """(n, K, S): log p(y, x | θₛ), a few rows at a time."""
        encoded = [block.encode(table) for block in self.blocks]
        for rows in spans(len(table), most or WORKING_CELLS // (len(self.classes) * self.size)):
            yield rows, self.log_joint_at([x[rows] for x in encoded], self.whole)

    def _average(self, table: Table, joint: Array) -> Array:
        logs, effective = average_draws(np.maximum(joint, -1e300))
        # A class matters if one of its effective draws can move the probabilities.
        weak = (effective < ENOUGH_DRAWS) & (softmax(logs) / effective > COULD_MATTER)
        table.note(FEW_DRAWS, np.count_nonzero(weak.any(axis=1)))
        return np.where(logs > -1e300, logs, -np.inf)

    def joint(self, table: Table, estimate: str, recount: Recount | None = None) -> Joint:
        if estimate == "map":
            self.require_priors("The MAP")
        if recount is not None and estimate != "mle":
            self.require_priors(f"Leave-one-out of the {estimate!r} plug-in")
        if estimate != "predictive":
            return super().joint(table, estimate, recount)
        logs = np.vstack([self._average(table, joint) for _, joint in self._at_draws(table)])
        return Joint(logs, 0.0, logs, {})

    def left_out_draws(self, recount: Recount) -> Iterator[tuple[slice, Array]]:
        return self._at_draws(recount.table.quiet())

    def sampler(self) -> Sampler:
        def sample(table: Table, most: int) -> Iterator[tuple[slice, Array, Array]]:
            for rows, joint in self._at_draws(table, most):
                draws = resample(softmax(joint), log_sum_exp(joint, axis=1))
                yield rows, softmax(self._average(table, joint)), draws

        return sample


def read_posterior(fit: Fit, tree: Any) -> Solution:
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
    limits.check_drawn_values(size * sum(b.size for b in fit.blocks), "The draws", "Thin them.")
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
    _check_convergence(solution, sum(block.size for block in fit.blocks), tree)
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


def _checked(block: Conjugate, parameter: Parameter, draws: Array) -> Array:
    """The draws as a block keeps them, if they are values that the parameter can take."""
    rules = {"be finite": np.isfinite(draws)}
    if parameter.positive:
        rules["be positive"] = draws > 0
    if isinstance(block, DirichletBlock):
        rules["not be negative"] = draws >= 0
        rules["sum to 1"] = np.abs(block.prior.by_level(block.prior.by_group(draws)) - 1) < 1e-4
    for rule, holds in rules.items():
        for _, k, j in np.argwhere(~holds)[:1]:
            column = "" if parameter.dim is None else f" in column {show(parameter.features[j])}"
            raise ValueError(
                f"The draws of {parameter.name!r} must {rule}, and some for class "
                f"{show(block.classes[k])}{column} do not."
            )
    return np.log(np.maximum(draws, SMALLEST)) if parameter.probability else draws.copy()
