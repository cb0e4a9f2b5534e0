"""`Prior`: a PyMC distribution by name, which can be written down without importing PyMC."""

from inspect import signature
from typing import Any

import numpy as np

from bayesnb._util.arguments import as_builtin, by_class
from bayesnb._util.arrays import Array
from bayesnb._util.errors import nearest, show

ALL = np.array(["all"])  # in place of the classes, for a prior that they share


class Prior:
    """A PyMC distribution, such as `Prior("StudentT", nu=3, mu=140, sigma=10)`.

    On a column's parameter, each of the distribution's parameters may be keyed by class label.
    """

    def __init__(self, name: str, **parameters: Any) -> None:
        self.name = name
        self.parameters = parameters

    def __repr__(self) -> str:
        arguments = "".join(f", {key}={value!r}" for key, value in self.parameters.items())
        return f"Prior({self.name!r}{arguments})"

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{k}={v}' for k, v in self.parameters.items())})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prior) and as_builtin(vars(self)) == as_builtin(vars(other))

    def __hash__(self) -> int:
        return hash(self.name)

    def arrays(self, classes: Array, columns: int) -> dict[str, Array]:
        """Each of the distribution's parameters, for every class and column."""
        return {
            key: value
            # A family's own prior has them already, as an array or a PyMC expression.
            if getattr(value, "ndim", 0) == 2 or hasattr(value, "owner")
            else np.repeat(by_class(f"{key} of {self!r}", value, classes), columns, axis=1)
            for key, value in self.parameters.items()
        }

    def draw(
        self, rng: np.random.Generator, size: int, classes: Array = ALL, columns: int = 1
    ) -> Array:
        """Draws of shape (size, classes, columns)."""
        import pymc as pm

        shape = (size, len(classes), columns)
        variable = getattr(pm, self.name).dist(**self.arrays(classes, columns), shape=shape)
        return pm.draw(variable, random_seed=rng, mode="FAST_COMPILE")

    def log_pdf(self, values: Array, classes: Array) -> Array:
        """The log density at values of shape (size, classes, columns)."""
        import pymc as pm

        variable = getattr(pm, self.name).dist(**self.arrays(classes, values.shape[2]))
        return pm.logp(variable, values).eval(mode="FAST_COMPILE")

    def check(self, parameter: str, classes: Array, positive: bool) -> None:
        """Refuse what NUTS could not sample as a prior on `parameter`."""
        import pymc as pm

        known = [name for name in dir(pm) if hasattr(getattr(pm, name), "dist")]
        if self.name not in known:
            raise ValueError(
                f"PyMC has no distribution {show(self.name)}. {nearest(self.name, known)}"
            )
        # PyMC passes over a keyword that it does not know, and uses the default in its place.
        takes = signature(getattr(pm, self.name).dist).parameters.keys() - {"args", "kwargs"}
        for key in self.parameters.keys() - takes:
            raise ValueError(f"{self.name} has no parameter {show(key)}. {nearest(key, takes)}")
        try:
            values = self.draw(np.random.default_rng(0), 100, classes, 1)
            with pm.Model(model=None) as model:
                variable = getattr(pm, self.name)("x", **self.arrays(classes, 1))
        except (TypeError, ValueError, NotImplementedError) as error:
            reason = str(error).splitlines()[0]
            raise ValueError(f"{self!r} cannot be the prior on {parameter}: {reason}") from error
        if values.dtype.kind != "f" or np.isnan(values).any() or variable.owner.op.ndim_supp:
            raise ValueError(f"The prior on {parameter} must be continuous and scalar: {self!r}.")
        if positive and (values.min() < 0 or model.rvs_to_transforms[variable] is None):
            raise ValueError(
                f"{parameter} is positive, but {self!r} allows negative values. "
                "Use a distribution such as HalfNormal, LogNormal or Gamma."
            )
