"""The scikit-learn classifiers. They check arguments and hold a `Fit`; the work is done below."""

from bayesnb.estimator.naive import BayesianNB, load
from bayesnb.estimator.presets import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

__all__ = ["BayesianNB", "BernoulliNB", "CategoricalNB", "GaussianNB", "MultinomialNB", "load"]
