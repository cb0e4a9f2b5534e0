"""`Parameter`: one unknown, described well enough for any table, plot or export."""

from dataclasses import dataclass, field

import numpy as np

from bayesnb._util.arrays import Array, Values


@dataclass(frozen=True, eq=False)
class Parameter:
    """L values for each class: one for each column, level or word, or each entry of a matrix."""

    name: str  # in `estimates`, ArviZ and PyMC
    dim: str | None  # ArviZ's name for the L axis; the class probabilities have none
    title: str  # in words, such as "mean"
    contrast: str = ""  # what comparing two classes gives, if that is worth showing
    scale: str = ""  # "log ", if it is about the column's logarithm
    probability: bool = False  # then its draws are kept as logs, which cannot underflow
    positive: bool = False

    # The block fills in the rest.
    features: Array = field(default_factory=lambda: np.array([None]))  # (L,) each value's column
    levels: Array = field(default_factory=lambda: np.array([None]))  # (L,) its level, or None
    between: Array | None = None  # (L, 2) its columns, if it is about a pair
    count: Values = np.nan  # (K, L) how often that level or event was seen
    n: Values = np.nan  # (K, L) how many cells it was estimated from
    certain: Array | bool = False  # where it has only one possible value

    @property
    def width(self) -> int:
        """L."""
        return len(self.features)

    @property
    def dims(self) -> tuple[str, ...]:
        """The names of its axes in ArviZ and PyMC."""
        return ("class_label", self.dim) if self.dim else ("class_label",)

    def on_user_scale(self, draws: Array) -> Array:
        """Draws as users see them: a probability in place of its logarithm."""
        if not self.probability:
            return draws
        with np.errstate(over="ignore"):
            return np.exp(draws)
