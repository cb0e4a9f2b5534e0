"""From the statistics of the training rows to a fitted `Model`, its predictions and its intervals.

The symbols are D for the training rows, x for a new row, y for its class, π for the class
probabilities, θ for the columns' parameters, and λ for a Dirichlet prior's pseudo-count. Shapes are
written with n rows, K classes, d columns, L parameters in a class and S draws.

A `Block`, from `families/`, is some columns of one family, with their prior and their statistics.
A `Posterior` is what the model believes of one block's parameters. By default the priors are
conjugate, and every posterior is a `ClosedForm`.

To follow one prediction, as `predict_proba` makes it:

1. `Model.log_proba`, in `base.py`, applies Bayes' rule to the classes' scores.
2. `NaiveModel.naive_sum`, in `naive.py`, gives the scores. It adds one term for the class
   probabilities, and one for each block of columns.
3. `ClosedForm.log_term`, in `posteriors/closed_form.py`, asks the block for its term.
4. The block's `log_likelihood` evaluates the posterior predictive, from `distributions/`. For
   levels, see `families/shared/dirichlet_block.py`, and for numbers `numbers_block.py` beside it.

To follow its interval, as `predict_interval` makes it:

1. `conditioning.py` explains what is drawn, and why.
2. `NaiveModel.sampler` makes S draws of the row's class probabilities, by the steps in that file.
3. `summarise`, in `intervals.py`, takes the quantiles of those draws.

The other files serve rarer cases, and can be skipped at first:

- `solve.py` and `solution.py` build the blocks, and find whatever has no closed form.
- `evidence.py` chooses λ from the data, and `alpha_draws.py` holds a posterior over λ.
- `mcmc.py` samples with NUTS, and `convergence.py` checks the draws.
- `vanishing.py` handles probabilities of exactly zero.
- `given.py` predicts from draws that the user made.
- `priors.py` has the priors' draws, their density and the evidence.

Anything named `_speed` or `fast` gives the same result as the plain code beside it, only sooner.
"""
