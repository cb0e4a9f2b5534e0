"""The scikit-learn classifiers. They check arguments and hold a `Model`; the work is done below."""

from bayesnb.estimators.base import load
from bayesnb.estimators.choice import choose_model
from bayesnb.estimators.naive import BayesianNB
from bayesnb.estimators.presets import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from bayesnb.estimators.semi_naive import SemiNaiveNB

__all__ = [
    "BayesianNB",
    "BernoulliNB",
    "CategoricalNB",
    "GaussianNB",
    "MultinomialNB",
    "SemiNaiveNB",
    "choose_model",
    "load",
]
