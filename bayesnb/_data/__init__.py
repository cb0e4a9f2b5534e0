"""Users' rows and labels, in whatever form they come."""

from bayesnb._data.cells import Level
from bayesnb._data.recount import Recount
from bayesnb._data.table import Rows, Table
from bayesnb._data.target import Labels, SampleWeights, Target

__all__ = ["Labels", "Level", "Recount", "Rows", "SampleWeights", "Table", "Target"]
