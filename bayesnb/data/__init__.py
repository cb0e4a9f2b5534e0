"""Users' rows and labels, in whatever form they come."""

from bayesnb.data.cells import Level
from bayesnb.data.table import Rows, Table
from bayesnb.data.target import Labels, Recount, Target, Weights

__all__ = ["Labels", "Level", "Recount", "Rows", "Table", "Target", "Weights"]
