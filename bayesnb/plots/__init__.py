"""One-call figures. Each takes a fitted model, and returns a Matplotlib figure."""

from bayesnb.plots.checks import learning_curves, reliability
from bayesnb.plots.densities import normal_inverse_gamma, predictive, prior_posterior, simplex
from bayesnb.plots.forest import forest
from bayesnb.plots.rows import decision_map, evidence, predictions
from bayesnb.plots.slider import explorer
from bayesnb.plots.smoothing import smoothing_path
from bayesnb.plots.weights import term_weights

__all__ = [
    "decision_map",
    "evidence",
    "explorer",
    "forest",
    "learning_curves",
    "normal_inverse_gamma",
    "predictions",
    "predictive",
    "prior_posterior",
    "reliability",
    "simplex",
    "smoothing_path",
    "term_weights",
]
