"""Naive Bayes that allows for dependence, by learning a weight for each of its terms.

    log P(y = k | x) = log π_k + b_k + Σ_t w_t · ℓ_tk(x) + constant

Each term ℓ_t is a conjugate log predictive, or something made from several. w_t ≥ 0 is its weight,
and b_k is a class's bias. This is stacking: a logistic regression on the terms' held-out values.

Read `model.py` for that sum, `terms/` for the terms, and `learning.py` and `weights/` for how the
weights are learned. `intervals.py` gives the credible intervals. The forest's trees are in
`decision_trees.py`, `growing.py` and `splitting.py`.

Some words that recur:

- The *sample* is up to 10,000 training rows, from which the terms and the weights are learned.
- A *group* is what must be held out together: a row with its duplicates, or one subject's rows.
- A term's *held-out value* for a row comes from counts that lack the row's group.
- A term's *variance* is what the posterior of its own parameters gives its log likelihood.
"""
