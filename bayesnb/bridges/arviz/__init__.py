"""A fitted model as the DataTree that ArviZ reads."""
