"""`Column`: what a fitted model takes one column of the table to be."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from bayesnb._data import Level

type Kind = Literal["number", "level", "binary", "words"]
type Scale = Literal["linear", "log", "count"]


class Column(NamedTuple):
    """All that code outside the families needs to know of a column, whatever its family.

    Attributes
    ----------
    name, position
        Its name and its place in the table.
    kind
        A "number" is a measurement or a count of events. A "level" is one of a few categories, and
        a "binary" cell is 0 or 1. "words" are raw text, or the count of one word among several.
    levels
        Those of a "level" or "binary" column, in the model's order.
    scale
        For a "number": "log" if the model sees its logarithm, and "count" if it counts events.
    threshold
        In a "binary" column, a value above this is 1.
    is_text
        Whether its cells are raw text.
    """

    name: Hashable
    position: int
    kind: Kind
    levels: tuple[Level, ...] = ()
    scale: Scale = "linear"
    threshold: float = 0.0
    is_text: bool = False

    @property
    def has_levels(self) -> bool:
        return self.kind in ("level", "binary")
