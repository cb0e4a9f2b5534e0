"""One-call figures. Most take a fitted model, and all but `explorer` return a Matplotlib figure.

They follow your Matplotlib style and font size. Each takes `figsize=`. To draw into a figure of
your own, a one-panel plot takes `ax=`, and the others take `figure=`, which may be a subfigure.
"""

from bayesnb.explorer.slider import explorer
from bayesnb.plots.arriving import updating
from bayesnb.plots.checks import learning_curves, reliability
from bayesnb.plots.densities import prior_posterior
from bayesnb.plots.forest import forest
from bayesnb.plots.gaussian import normal_inverse_gamma, predictive
from bayesnb.plots.generative import novelty, value_of_information
from bayesnb.plots.plane import decision_map
from bayesnb.plots.rows import evidence, predictions
from bayesnb.plots.shares import shares
from bayesnb.plots.smoothing import smoothing_path
from bayesnb.plots.triangle import simplex
from bayesnb.plots.weights import term_weights

__all__ = [
    "decision_map",
    "evidence",
    "explorer",
    "forest",
    "learning_curves",
    "normal_inverse_gamma",
    "novelty",
    "predictions",
    "predictive",
    "prior_posterior",
    "reliability",
    "shares",
    "simplex",
    "smoothing_path",
    "term_weights",
    "updating",
    "value_of_information",
]
