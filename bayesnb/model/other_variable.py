"""`OtherVariable`: draws of a PyMC variable of the user's that the classifier does not use."""

from dataclasses import dataclass, replace

from bayesnb._util.arrays import Array
from bayesnb._util.tags import saved


@saved("OtherVariable", "values labels")
@dataclass(frozen=True, eq=False)
class OtherVariable:
    """A hyperparameter, say. It is kept so that it can be exported and saved with the rest."""

    values: Array  # (chains, draws, ...)
    labels: dict[str, Array]  # along each dimension after the draws, in the order of the axes

    def shortened(self, draws: int) -> "OtherVariable":
        """The first `draws` of each chain."""
        return replace(self, values=self.values[:, :draws])
