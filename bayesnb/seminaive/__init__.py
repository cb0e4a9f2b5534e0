"""Naive Bayes that allows for dependence: conjugate terms, under a posterior over their weights.

    log P(y = k | x) = log π_k + b_k + Σ_t w_t · ℓ_tk(x) + constant,   every w_t ≥ 0

Start with `fit.py`. `term.py` says what a term is, and `weights.py` how the weights are learned.
"""
