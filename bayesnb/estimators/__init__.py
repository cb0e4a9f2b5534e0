"""The scikit-learn classifiers. They check arguments and hold a `Fit`; the work is done below."""

from bayesnb.estimators.naive import BayesianNB, load
from bayesnb.estimators.presets import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

__all__ = ["BayesianNB", "BernoulliNB", "CategoricalNB", "GaussianNB", "MultinomialNB", "load"]
