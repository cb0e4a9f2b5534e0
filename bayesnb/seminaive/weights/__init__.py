"""The posterior over the weights w ≥ 0 and the biases b: a Bayesian logistic regression.

Its inputs are the terms' held-out values, so a term cannot win weight by having memorised its rows.
θ stands for all the unknowns: the T weights, and then the K biases.

`prior.py` and `loss.py` are the two halves of Bayes' rule. `newton.py` finds the posterior's mode,
`laplace.py` puts a Gaussian around it, and `posterior.py` ties those steps together.
"""
