"""Short cuts for the draws behind an interval.

Each has the distribution of the plain draws, except that `direct.py` only comes within their Monte
Carlo error. `weighted_intervals.py` takes the very same draws.
"""
