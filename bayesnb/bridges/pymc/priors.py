"""What a `Prior` can do once PyMC is loaded."""

from collections.abc import Sequence
from inspect import signature

import numpy as np

from bayesnb._util.arguments import by_class
from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError, nearest, show
from bayesnb.families.block import Block, alpha_rules
from bayesnb.families.prior import Prior

ALL = np.array(["all"])  # in place of the classes, for a prior that they share


def parameter_arrays(prior: Prior, classes: Array, columns: int) -> dict[str, Array]:
    """Each of the distribution's parameters, as a (classes, columns) array."""
    arrays = {}
    for name, value in prior.parameters.items():
        # A family's own prior has that shape already, as an array or a PyMC expression.
        is_expression = hasattr(value, "owner")
        if is_expression or getattr(value, "ndim", 0) == 2:
            arrays[name] = value
        else:
            for_each_class = by_class(f"{name} of {prior!r}", value, classes)
            arrays[name] = np.repeat(for_each_class, columns, axis=1)
    return arrays


def draw(
    prior: Prior, rng: np.random.Generator, size: int, classes: Array = ALL, columns: int = 1
) -> Array:
    """Draws of shape (size, classes, columns)."""
    import pymc as pm

    parameters = parameter_arrays(prior, classes, columns)
    variable = getattr(pm, prior.name).dist(**parameters, shape=(size, len(classes), columns))
    return pm.draw(variable, random_seed=rng, mode="FAST_COMPILE")


def log_pdf(prior: Prior, values: Array, classes: Array) -> Array:
    """The log density at values of shape (size, classes, columns)."""
    import pymc as pm

    parameters = parameter_arrays(prior, classes, values.shape[2])
    variable = getattr(pm, prior.name).dist(**parameters)
    return pm.logp(variable, values).eval(mode="FAST_COMPILE")


def _check_names(prior: Prior) -> None:
    """Refuse a distribution, or a parameter of it, that PyMC does not have."""
    import pymc as pm

    distributions = [name for name in dir(pm) if hasattr(getattr(pm, name), "dist")]
    if prior.name not in distributions:
        raise ValueError(
            f"PyMC has no distribution {show(prior.name)}. {nearest(prior.name, distributions)}"
        )
    # PyMC passes over a keyword that it does not know, and uses the default in its place.
    accepted = signature(getattr(pm, prior.name).dist).parameters.keys() - {"args", "kwargs"}
    unknown = sorted(prior.parameters.keys() - accepted)
    if unknown:
        name = unknown[0]
        raise ValueError(f"{prior.name} has no parameter {show(name)}. {nearest(name, accepted)}")


def check(prior: Prior, parameter: str, classes: Array, positive: bool) -> None:
    """Refuse what NUTS could not sample as a prior on `parameter`."""
    import pymc as pm

    _check_names(prior)
    try:
        values = draw(prior, np.random.default_rng(0), 100, classes, 1)
        with pm.Model(model=None) as model:
            variable = getattr(pm, prior.name)("x", **parameter_arrays(prior, classes, 1))
    except (TypeError, ValueError, NotImplementedError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"{prior!r} cannot be the prior on {parameter}: {reason}") from error
    is_continuous = values.dtype.kind == "f" and not np.isnan(values).any()
    is_scalar = variable.owner.op.ndim_supp == 0
    if not (is_continuous and is_scalar):
        raise ValueError(f"The prior on {parameter} must be continuous and scalar: {prior!r}.")
    is_unbounded = model.rvs_to_transforms[variable] is None
    if positive and (values.min() < 0 or is_unbounded):
        raise ValueError(
            f"{parameter} is positive, but {prior!r} allows negative values. "
            "Use a distribution such as HalfNormal, LogNormal or Gamma."
        )


def check_samplable(blocks: Sequence[Block]) -> None:
    """Refuse any prior of these blocks that PyMC could not sample."""
    if not all(block.proper for block in blocks):
        raise UndefinedError(
            "A concentration of 0 is no proper prior, so PyMC has nothing to sample. Use a "
            "positive alpha and class_alpha, or inference='conjugate'."
        )
    for block in blocks:
        for name, prior in block.family.stated_priors().items():
            check(prior, name, block.classes, positive=name != "mu")
    for name, rule in alpha_rules(blocks).items():
        if isinstance(rule, Prior):
            check(rule, name, ALL, positive=True)
