"""From statistics to a `Fit`, by closed form or by MCMC. Start with `fit.py`."""
