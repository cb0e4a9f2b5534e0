"""The posterior over the weights w ≥ 0 and the biases b: a Bayesian logistic regression.

Its inputs are the terms' held-out values, so a term cannot win weight by having memorised its rows.
θ stands for all the unknowns: the T weights, and then the K biases.

Take one term, whose held-out values favour one of two classes by 9 to 1 in every row. If that class
is right only 3 times in 4, the loss is least at w = ½, since 9^½ = 3. Two copies of the term would
get ¼ each.

A held-out value leans slightly against its row's own label, which a negative weight could exploit.
So the mode is kept at w ≥ 0. The draws around it are not cut off, since that would bias them up.

`prior.py` and `loss.py` are the two halves of Bayes' rule. `newton.py` finds the posterior's mode,
`laplace.py` puts a Gaussian around it, and `posterior.py` ties those steps together. Their
constants were chosen by trial, on public tables and on made-up problems with known probabilities.
"""
