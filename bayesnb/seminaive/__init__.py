"""Naive Bayes that allows for dependence, by learning how much each piece of evidence counts.

    log P(y = k | x) = log π_k + b_k + Σ_t w_t · ℓ_tk(x) + constant

Each term ℓ_t is one piece of evidence: a conjugate log predictive, or something made from several.
w_t ≥ 0 is its weight, and b_k is a class's bias.

Read `model.py` for that sum, `terms/` for the terms, and `learning.py` and `weights/` for how the
weights are learned. `intervals.py` gives the credible intervals.

Some words that recur:

- The *sample* is up to 10,000 training rows, which choose the terms and teach the weights.
- A *unit* is what must be held out together: a row with its copies, or one subject's rows.
- A term's *held-out value* for a row comes from counts that lack the row's unit.
- A row's *fullness* is how many of its columns give evidence. To *thin* a row is to hide cells.
- A term's *spread* is the variance that its own parameters' uncertainty gives it.
"""
