"""Checks on held-out rows: scores, calibration, the verdict, and which columns matter."""
