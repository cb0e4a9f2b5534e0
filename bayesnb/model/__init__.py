"""From statistics to a fitted `Model`. Start with `base.py`, and then `naive.py`."""
