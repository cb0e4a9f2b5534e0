"""Naive Bayes that allows for dependence, by learning how much each piece of evidence counts.

    log P(y = k | x) = log π_k + b_k + Σ_t w_t · ℓ_tk(x) + constant

Each term ℓ_t is a conjugate log predictive, w_t ≥ 0 is its weight, and b_k is a class's bias.

Read `model.py` for that sum, `terms/` for the terms, and `learning.py` and `weights/` for how the
weights are learned. `intervals.py` gives the credible intervals.
"""
