"""`Prior`: a PyMC distribution by name, which can be written down without importing PyMC."""

from typing import Any

from bayesnb._util.arguments import as_builtin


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
