"""Checks of a fitted model: leave-one-out, the four estimates compared, the naive assumption."""
