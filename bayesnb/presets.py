"""scikit-learn's four classes, as presets of `BayesianNB`: change the import, gain intervals.

The fitted attributes hold the point that `estimate` names. For "predictive" that is the posterior
mean, since the predictive itself plugs in no point.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from bayesnb import limits
from bayesnb.arguments import is_sequence, whole_number
from bayesnb.errors import show
from bayesnb.estimator import BayesianNB
from bayesnb.families import Bernoulli, Categorical, Family, Gaussian, Multinomial
from bayesnb.families.base import Block, Context
from bayesnb.families.level_counts import Column, LevelCounts, spread_over
from bayesnb.inference.solution import Settings
from bayesnb.numerics import Array, log
from bayesnb.table import Table
from bayesnb.tags import saved
from bayesnb.target import Target


class Preset(BayesianNB):
    _sparse = True

    def _table(self, X: Any, columns: Any) -> Table:
        table = super()._table(X, columns)
        if table.sparse and not self._sparse:
            raise TypeError(
                f"Sparse data was passed, but {type(self).__name__} needs dense data. Use "
                "MultinomialNB or BernoulliNB, or pass X.toarray()."
            )
        return table

    def _point(self, part: int) -> dict[str, Array]:
        return self._fitted.parts[part].point(self.estimate.replace("predictive", "mean"))

    @property
    def class_prior_(self) -> Array:
        return self._point(0)["class_prob"][:, 0]

    @property
    def class_log_prior_(self) -> Array:
        return log(self.class_prior_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._sparse
        return tags


@saved("GaussianNB")
class GaussianNB(Preset):
    """Gaussian columns. `estimate="mle", var_smoothing=1e-9` is scikit-learn's model."""

    _sparse = False
    _class_prior_argument = "priors"
    priors: Any
    var_smoothing: float

    def __init__(
        self,
        *,
        priors: Any = None,
        var_smoothing: float = 0.0,
        class_alpha: Any = None,
        estimate: str = "predictive",
        inference: str = "conjugate",
        loss: Any = None,
        draws: int = 1000,
        chains: int = 4,
        tune: int = 500,
        target_accept: float = 0.9,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _settings(self, **changes: Any) -> Settings:
        family = Gaussian(var_smoothing=self.var_smoothing)
        return super()._settings(families=family, alpha=1.0, class_prior=self.priors)

    def _every_column(self, name: str, constant: Array) -> Array:
        """A column that never varies has no posterior, and takes its value from `constant`."""
        values = np.array(np.broadcast_to(constant, (len(self.classes_), self.n_features_in_)))
        for block in self.fit_.column_blocks:
            values[:, block.positions] = self._point(1)[name]
        return values

    @property
    def _moments(self) -> Any:
        return self._fitted and self.fit_.statistics.parts[0]

    @property
    def epsilon_(self) -> float:
        moments, family = self._moments, self.fit_.statistics.layout[0][0]
        return family.epsilon(moments)  # type: ignore[attr-defined]

    @property
    def theta_(self) -> Array:
        return self._every_column("mu", self._moments.overall()[0])

    @property
    def var_(self) -> Array:
        return self._every_column("sigma2", np.array(self.epsilon_))

    sigma_ = var_


class DiscreteNB(Preset):
    alpha: Any
    force_alpha: bool
    fit_prior: bool
    class_prior: Any

    def _family(self, alpha: Any) -> Family:
        raise NotImplementedError

    def _settings(self, **changes: Any) -> Settings:
        alpha = self.alpha
        if not self.force_alpha and np.asarray(alpha).dtype.kind in "fi" and np.min(alpha) >= 0:
            alpha = np.maximum(alpha, 1e-10)
        for name in ("fit_prior", "force_alpha"):
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} must be True or False, not {show(getattr(self, name))}.")
        uniform = self.class_prior is None and not self.fit_prior
        return super()._settings(
            families=self._family(alpha if is_sequence(alpha) else None),
            alpha=1.0 if is_sequence(alpha) else alpha,
            class_prior="uniform" if uniform else self.class_prior,
        )

    @property
    def _log_prob(self) -> Array:
        return log(*self._point(1).values())

    @property
    def _count(self) -> Array:
        return self._fitted.blocks[1].counts()[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the checks' data are Gaussian blobs
        tags.input_tags.positive_only = not isinstance(self, BernoulliNB)
        tags.input_tags.categorical = isinstance(self, CategoricalNB)
        return tags


@saved("MultinomialNB")
class MultinomialNB(DiscreteNB):
    """Word counts. `estimate="mean", class_alpha=0` is scikit-learn's model."""

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        class_alpha: Any = None,
        estimate: str = "predictive",
        inference: str = "conjugate",
        loss: Any = None,
        draws: int = 1000,
        chains: int = 4,
        tune: int = 500,
        target_accept: float = 0.9,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _family(self, alpha: Any) -> Family:
        return Multinomial(alpha, every_column=True)

    feature_count_ = DiscreteNB._count
    feature_log_prob_ = DiscreteNB._log_prob


@saved("BernoulliNB")
class BernoulliNB(DiscreteNB):
    """Presence and absence. `estimate="mean", class_alpha=0` is scikit-learn's model."""

    binarize: float | None

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        class_alpha: Any = None,
        estimate: str = "predictive",
        inference: str = "conjugate",
        loss: Any = None,
        draws: int = 1000,
        chains: int = 4,
        tune: int = 500,
        target_accept: float = 0.9,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _family(self, alpha: Any) -> Family:
        return Bernoulli(alpha, self.binarize)

    @property
    def feature_count_(self) -> Array:
        return self._count[:, 1::2]

    @property
    def feature_log_prob_(self) -> Array:
        return self._log_prob[:, 1::2]


@saved("Codes")
@dataclass(frozen=True, eq=False, repr=False)
class Codes(Categorical):
    """Categorical, with the levels 0 up to each column's largest code, or `min_categories`."""

    min_categories: Any = None
    truncates: ClassVar[bool] = True  # as scikit-learn does

    def collect(self, table: Table, positions: Array, target: Target) -> LevelCounts:
        counts = super().collect(table, positions, target)
        if all(type(level) is int and level >= 0 for level in chain(*counts.levels)):
            return counts
        columns = zip(positions, counts.columns(), strict=True)
        whole = [_truncate(table.name(position), column) for position, column in columns]
        return LevelCounts.join(whole, len(target.classes))

    def declares(self, table: Table, position: int, levels: Sequence[Any]) -> Array:
        least = (
            self.min_categories[position]
            if is_sequence(self.min_categories)
            else self.min_categories
        )
        return np.arange(len(levels)) < max(len(levels) - 1, least or 1)

    def blocks(self, statistics: LevelCounts, context: Context) -> list[Block]:
        least: Any = 1 if self.min_categories is None else self.min_categories
        least = list(least) if is_sequence(least) else [least] * len(context.columns)
        if len(least) != len(context.columns):
            raise ValueError(f"min_categories needs {len(context.columns)} entries, one a column.")
        columns, total = [], 0
        for name, column, size in zip(context.columns, statistics.columns(), least, strict=True):
            size = max(whole_number("min_categories", size, 1), max(column[0], default=0) + 1)
            limits.check_levels([size], [name])
            limits.check_parameters(len(context.classes), total := total + size)
            levels = tuple(range(size))
            columns.append((levels, spread_over(column, levels)))
        return super().blocks(LevelCounts.join(columns, len(context.classes)), context)


def _truncate(what: str, column: Column) -> Column:
    levels, counts = column
    for level in levels:
        if isinstance(level, str):
            raise ValueError(
                f"{what} holds {show(level)}, but CategoricalNB takes the codes 0, 1, 2 and so "
                "on. BayesianNB(Categorical()) takes any levels."
            )
        if level < 0:
            raise ValueError(f"Negative values in data cannot be codes. {what} holds {level}.")
    codes, code = np.unique([int(level) for level in levels], return_inverse=True)
    merged = np.zeros((len(counts), len(codes)))
    np.add.at(merged.T, code, counts.T)
    return tuple(codes.tolist()), merged


@saved("CategoricalNB")
class CategoricalNB(DiscreteNB):
    """Category codes. `estimate="mean", class_alpha=0` is scikit-learn's model."""

    _sparse = False
    min_categories: Any

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
        class_alpha: Any = None,
        estimate: str = "predictive",
        inference: str = "conjugate",
        loss: Any = None,
        draws: int = 1000,
        chains: int = 4,
        tune: int = 500,
        target_accept: float = 0.9,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _family(self, alpha: Any) -> Family:
        return Codes(alpha, min_categories=self.min_categories)

    @property
    def n_categories_(self) -> Array:
        return self._fitted.blocks[1].dirichlet.sizes  # type: ignore[attr-defined]

    @property
    def category_count_(self) -> list[Array]:
        return np.split(self._count, np.cumsum(self.n_categories_)[:-1], axis=1)

    @property
    def feature_log_prob_(self) -> list[Array]:
        return np.split(self._log_prob, np.cumsum(self.n_categories_)[:-1], axis=1)
