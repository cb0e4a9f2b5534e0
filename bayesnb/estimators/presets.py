"""scikit-learn's four classes, as presets of `BayesianNB`: change the import, gain intervals.

The fitted attributes hold the point that `estimate` names. For "predictive" that is the posterior
mean, since the predictive itself plugs in no point.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from bayesnb._data import Rows, Table
from bayesnb._util.arguments import Alpha, ClassPrior, Seed, is_sequence
from bayesnb._util.arrays import Array, log
from bayesnb._util.errors import show
from bayesnb._util.tags import saved
from bayesnb.decisions import LossTable
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.estimators.naive import BayesianNB
from bayesnb.families.bernoulli import Bernoulli
from bayesnb.families.codes import Codes
from bayesnb.families.family import Family
from bayesnb.families.gaussian import Gaussian
from bayesnb.families.multinomial import Multinomial
from bayesnb.families.shared.moments import Moments
from bayesnb.model.base import fit_of
from bayesnb.model.posteriors import Posterior
from bayesnb.model.solution import Settings


@dataclass(eq=False, repr=False, kw_only=True)
class Preset(BayesianNB):
    """The fields of each preset are its constructor's arguments. These are common to all four."""

    class_alpha: Alpha = None
    estimate: str = "predictive"
    inference: str = "conjugate"
    loss: LossTable = None
    draws: int = 1000
    chains: int = 4
    tune: int = 500
    target_accept: float = 0.9
    progress: bool = True
    random_state: Seed = None

    _sparse = True

    def _table(self, X: Rows, columns: pd.Index | None) -> Table:
        table = super()._table(X, columns)
        if table.sparse and not self._sparse:
            raise TypeError(
                f"Sparse data was passed, but {type(self).__name__} needs dense data. Use "
                "MultinomialNB or BernoulliNB, or pass X.toarray()."
            )
        return table

    def _point(self, posterior: Posterior) -> dict[str, Array]:
        return posterior.point(self.estimate.replace("predictive", "mean"))

    @property
    def class_prior_(self) -> Array:
        return self._point(fit_of(self).naive.class_posterior)["class_prob"][:, 0]

    @property
    def class_log_prior_(self) -> Array:
        return log(self.class_prior_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._sparse
        return tags


@saved("GaussianNB")
@dataclass(eq=False, repr=False, kw_only=True)
class GaussianNB(Preset):
    """Gaussian columns. `estimate="mle", var_smoothing=1e-9` is scikit-learn's model."""

    _sparse = False
    _class_prior_argument = "priors"
    priors: ClassPrior = None
    var_smoothing: float = 0.0

    def settings(self, **changes: object) -> Settings:
        family = Gaussian(var_smoothing=self.var_smoothing)
        return super().settings(families=family, alpha=1.0, class_prior=self.priors)

    def _every_column(self, name: str, constant: Array) -> Array:
        """A column that never varies has no posterior, and takes its value from `constant`."""
        values = np.array(np.broadcast_to(constant, (len(self.classes_), self.n_features_in_)))
        for posterior in self.fit_.column_posteriors:
            values[:, posterior.block.positions] = self._point(posterior)[name]
        return values

    @property
    def _moments(self) -> Moments:
        return cast(Moments, fit_of(self).naive.statistics.by_family[0])

    @property
    def epsilon_(self) -> float:
        return cast(Gaussian, fit_of(self).naive.settings.families).epsilon(self._moments)

    @property
    def theta_(self) -> Array:
        return self._every_column("mu", self._moments.overall[0])

    @property
    def var_(self) -> Array:
        return self._every_column("sigma2", np.array(self.epsilon_))

    sigma_ = var_


@dataclass(eq=False, repr=False, kw_only=True)
class DiscreteNB(Preset):
    alpha: Alpha = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    class_prior: ClassPrior = None

    def _family(self, alpha: Alpha) -> Family:
        raise NotImplementedError

    def settings(self, **changes: object) -> Settings:
        alpha = self.alpha
        if not self.force_alpha and np.asarray(alpha).dtype.kind in "fi" and np.min(alpha) >= 0:
            alpha = np.maximum(alpha, 1e-10)
        for name in ("fit_prior", "force_alpha"):
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} must be True or False, not {show(getattr(self, name))}.")
        uniform = self.class_prior is None and not self.fit_prior
        return super().settings(
            families=self._family(alpha if is_sequence(alpha) else None),
            alpha=1.0 if is_sequence(alpha) else alpha,
            class_prior="uniform" if uniform else self.class_prior,
        )

    @property
    def _log_prob(self) -> Array:
        return log(*self._point(*fit_of(self).naive.column_posteriors).values())

    @property
    def _count(self) -> Array:
        return fit_of(self).naive.column_blocks[0].data[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the checks' data are Gaussian blobs
        tags.input_tags.positive_only = not isinstance(self, BernoulliNB)
        tags.input_tags.categorical = isinstance(self, CategoricalNB)
        return tags


@saved("MultinomialNB")
@dataclass(eq=False, repr=False, kw_only=True)
class MultinomialNB(DiscreteNB):
    """Word counts. `estimate="mean", class_alpha=0` is scikit-learn's model."""

    def _family(self, alpha: Alpha) -> Family:
        return Multinomial(alpha, every_column=True)

    feature_count_ = DiscreteNB._count
    feature_log_prob_ = DiscreteNB._log_prob


@saved("BernoulliNB")
@dataclass(eq=False, repr=False, kw_only=True)
class BernoulliNB(DiscreteNB):
    """Presence and absence. `estimate="mean", class_alpha=0` is scikit-learn's model."""

    binarize: float | None = 0.0

    def _family(self, alpha: Alpha) -> Family:
        return Bernoulli(alpha, self.binarize)

    @property
    def feature_count_(self) -> Array:
        return self._count[:, 1::2]

    @property
    def feature_log_prob_(self) -> Array:
        return self._log_prob[:, 1::2]


@saved("CategoricalNB")
@dataclass(eq=False, repr=False, kw_only=True)
class CategoricalNB(DiscreteNB):
    """Category codes. `estimate="mean", class_alpha=0` is scikit-learn's model."""

    _sparse = False
    min_categories: int | Sequence[int] | None = None

    def _family(self, alpha: Alpha) -> Family:
        return Codes(alpha, min_categories=self.min_categories)

    @property
    def n_categories_(self) -> Array:
        return cast(Dirichlet, fit_of(self).naive.column_blocks[0].prior).sizes

    @property
    def category_count_(self) -> list[Array]:
        return np.split(self._count, np.cumsum(self.n_categories_)[:-1], axis=1)

    @property
    def feature_log_prob_(self) -> list[Array]:
        return np.split(self._log_prob, np.cumsum(self.n_categories_)[:-1], axis=1)
