"""Users' rows and labels, in whatever form they come."""

from bayesnb._data.cells import Level
from bayesnb._data.table import Rows, Table
from bayesnb._data.target import Labels, Recount, SampleWeights, Target

__all__ = ["Labels", "Level", "Recount", "Rows", "SampleWeights", "Table", "Target"]
