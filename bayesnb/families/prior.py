"""`Prior`: a PyMC distribution by name, which can be written down without importing PyMC."""

from typing import Any

from bayesnb._util.arguments import as_builtin


class Prior:
    """A PyMC distribution, to use in place of a conjugate prior or a fixed λ.

    It can be a `Gaussian`'s or `LogNormal`'s `mu` or `sigma`, a `Poisson`'s `rate`, or an `alpha`.
    The posterior then has no closed form, so the model needs `inference="mcmc"`. The exception is
    `class_prior=Prior("Dirichlet", a=counts)`, which needs no sampling.

    Parameters
    ----------
    name : str
        The distribution's name in PyMC, such as "StudentT". It must be proper, continuous and
        scalar, and allow only positive values unless it is for `mu`. That is checked by `fit`.
    **parameters
        The distribution's parameters, by their names in PyMC. On a column's parameter, each may be
        a number or a mapping from class label to number. They are in the column's own units, or on
        the log scale for a `LogNormal`.

    Examples
    --------
    >>> from bayesnb import Gaussian, Prior
    >>> Gaussian(mu=Prior("StudentT", nu=3, mu=140, sigma=10))
    Gaussian(mu=Prior('StudentT', nu=3, mu=140, sigma=10))
    >>> print(Prior("Normal", mu={"ill": 39, "well": 37}, sigma=1))
    Normal(mu={'ill': 39, 'well': 37}, sigma=1)
    """

    def __init__(self, name: str, **parameters: Any) -> None:
        self.name = name
        self.parameters = parameters

    def __repr__(self) -> str:
        arguments = "".join(f", {key}={value!r}" for key, value in self.parameters.items())
        return f"Prior({self.name!r}{arguments})"

    def __str__(self) -> str:
        arguments = ", ".join(f"{key}={value}" for key, value in self.parameters.items())
        return f"{self.name}({arguments})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prior) and as_builtin(vars(self)) == as_builtin(vars(other))

    def __hash__(self) -> int:
        return hash(self.name)
