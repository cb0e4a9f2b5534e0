"""The ways to a fitted model. Each gathers statistics, and ends in `_adopt`."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from bayesnb import partitions
from bayesnb.arguments import ESTIMATES, one_of, plain, whole_number
from bayesnb.decisions import Loss
from bayesnb.errors import ConvergenceError, listing, warn
from bayesnb.inference.fit import Fit
from bayesnb.inference.solution import Settings, Solution
from bayesnb.prior import Prior
from bayesnb.statistics import Statistics, lay_out
from bayesnb.table import Table
from bayesnb.target import Target, as_classes

RHAT_LIMIT = 1.05
LIGHT_WEIGHT = 0.05  # weights with a lower mean were probably meant as shares


def as_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    elif random_state is not None and not isinstance(random_state, np.random.Generator):
        whole_number("random_state", random_state, 0)
    return np.random.default_rng(random_state)


class Fitting(ClassifierMixin, BaseEstimator):
    estimate: str
    loss: Any
    random_state: Any
    metadata_: dict[str, Any]  # how the command read the training file

    _class_prior_argument = "class_prior"

    def _settings(self, **changes: Any) -> Settings:
        own = {f.name: getattr(self, f.name) for f in fields(Settings) if f.name not in changes}
        return Settings(**own, **changes)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X: a DataFrame, array, sparse matrix or list of rows, in memory or in Dask.

        A whole-number weight is the same as repeating the row. An error leaves the model as it was.
        """
        return self._adopt(self._collect(X, y, sample_weight, None))

    def fit_batches(self, batches: Iterable[tuple[Any, ...]]) -> Self:
        """Fit to batches of `(X, y)` or `(X, y, sample_weight)`, running inference once."""
        statistics = None
        for X, y, *weights in batches:
            statistics = self._collect(X, y, weights[0] if weights else None, statistics)
        if statistics is None:
            raise ValueError("There are no batches to fit.")
        return self._adopt(statistics)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows. The result is the model that one `fit` to all the rows would give.

        `classes` declares every class for good; without it, a new label adds a class.
        """
        statistics = self._collect(
            X, y, sample_weight, self.fit_.statistics if self.__sklearn_is_fitted__() else None
        )
        closed = getattr(self, "_classes_declared", False)
        if (
            classes is not None
            and closed
            and as_classes(classes).tolist() != self.classes_.tolist()
        ):
            raise ValueError(
                f"classes={listing(classes)} differs from the earlier {listing(self.classes_)}."
            )
        if closed or classes is not None:
            statistics = statistics.with_classes(self.classes_ if closed else as_classes(classes))
        metadata = getattr(self, "metadata_", {})
        self._adopt(statistics, classes_declared=closed or classes is not None)
        self.metadata_ = metadata
        return self

    def merge(self, other: Self) -> Self:
        """A new model, fitted to the rows of both. Their priors must be set alike."""
        if type(other) is not type(self):
            raise TypeError(f"A {type(self).__name__} cannot merge with a {type(other).__name__}.")
        own, theirs = self._arguments(), other._arguments()
        for name in sorted(own.keys() - {"random_state", "progress", "estimate", "families"}):
            if plain(own[name]) != plain(theirs[name]):
                raise ValueError(
                    f"The models differ in {name}: {own[name]!r} against {theirs[name]!r}. Bring "
                    "them into line with with_params."
                )
        closed = self._classes_declared and other._classes_declared
        statistics = self.fit_.statistics.merge(other.fit_.statistics)
        model = type(self)(**own)._adopt(statistics, classes_declared=closed)
        model.metadata_ = _unite(self.metadata_, other.metadata_)
        return model

    def with_params(self, **changes: Any) -> Self:
        """A new model of the same rows with other arguments, such as `alpha` or `inference`."""
        model = type(self)(**self._arguments()).set_params(**changes)
        model._check_layout(self.fit_.statistics)
        same_posterior = changes.keys() <= {"loss", "estimate", "progress"}
        solution = self.fit_.solution if same_posterior else None
        return self._hand_on(model._adopt(self.fit_.statistics, solution))

    def with_class_prior(self, class_prior: Any = None, *, counts: Any = None) -> Self:
        """A new model for another prevalence, with the columns' posteriors as they are.

        Give probabilities, or Dirichlet `counts` if the prevalence is itself uncertain. Either is
        in `classes_` order or keyed by label, and the training labels no longer count.
        """
        if (class_prior is None) == (counts is None):
            raise ValueError("Give either class_prior (probabilities) or counts, not both.")
        prior = class_prior if counts is None else Prior("Dirichlet", a=plain(counts))
        arguments = self._arguments() | {self._class_prior_argument: prior, "class_alpha": None}
        solution = self.fit_.for_another_class_prior()
        return self._hand_on(type(self)(**arguments)._adopt(self.fit_.statistics, solution))

    def _hand_on(self, model: Self) -> Self:
        model._classes_declared, model.metadata_ = self._classes_declared, dict(self.metadata_)
        return model

    def _arguments(self) -> dict[str, Any]:
        """The arguments as they were at the fit. Only `estimate` acts after it."""
        check_is_fitted(self)
        return deepcopy(self._fitted_arguments) | {"estimate": self.estimate}

    def _check_layout(self, statistics: Statistics) -> None:
        columns = statistics.columns
        statistics.check_layout(
            columns, lay_out(self._settings().families, columns, statistics.sparse)
        )

    def _table(self, X: Any, columns: Any) -> Table:
        return Table.of(X, columns, type(self).__name__)

    def _collect(self, X: Any, y: Any, weights: Any, earlier: Statistics | None) -> Statistics:
        families = deepcopy(self._settings().families)
        if earlier:
            self._check_layout(earlier)
        if partitions.is_dask(X):
            statistics = partitions.collect(X, y, weights, families, earlier)
            rows = 2  # at least; they are not counted
        else:
            table = self._table(X, earlier and earlier.columns)
            target = Target.of(y, weights, len(table))
            statistics = (earlier or Statistics.start(table, families)).add(table, target)
            rows = int(np.count_nonzero(target.weights)) if weights is not None else 0
        total = statistics.class_count.sum()
        if rows > 1 and 0 < total < max(1.001, LIGHT_WEIGHT * rows):
            warn(
                f"sample_weight sums to {total:.3g}. Weights count rows, so the prior will swamp "
                "the data. Scale them to sum to the number of rows."
            )
        return statistics

    def _adopt(
        self,
        statistics: Statistics,
        solution: Solution | None = None,
        classes_declared: bool = False,
    ) -> Self:
        """Become the model of these statistics. Nothing is assigned until all has succeeded."""
        if not statistics.parts:
            raise ValueError("Found 0 samples to fit: X has no rows, or every weight is zero.")
        one_of("estimate", self.estimate, ESTIMATES)
        arguments = deepcopy(self.get_params(deep=False))
        settings, loss = deepcopy(self._settings()), Loss.of(self.loss, statistics.classes)
        fit = Fit(
            statistics, settings, solution or int(as_generator(self.random_state).integers(2**63))
        )
        if solution is None:
            _check_convergence(fit)
        self.fit_, self.loss_ = fit, loss
        self.classes_, self.class_count_ = statistics.classes, statistics.class_count
        self.decisions_, self.n_features_in_ = loss.decisions, len(statistics.columns)
        self.metadata_ = {}
        self._fitted_arguments, self._classes_declared = arguments, classes_declared
        self.__dict__.pop("feature_names_in_", None)
        if statistics.columns.inferred_type == "string":
            self.feature_names_in_ = statistics.columns.to_numpy(dtype=object)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "fit_" in vars(self)


def _unite(first: Any, second: Any) -> Any:
    """Both models' metadata. Markers and other tuples add up, and otherwise the first's stands."""
    if isinstance(first, dict) and isinstance(second, dict):
        return second | {key: _unite(value, second.get(key)) for key, value in first.items()}
    if isinstance(first, tuple) and isinstance(second, tuple):
        return tuple(dict.fromkeys(first + second))
    return first


def _check_convergence(fit: Fit) -> None:
    if not fit.solution.sample_stats:
        return
    from bayesnb.datatree import to_datatree
    from bayesnb.inference.nuts import worst_rhat

    rhat, name = worst_rhat(fit.solution)
    if rhat > RHAT_LIMIT:
        # Only what NUTS sampled: summed-out Dirichlets may be far too many to export.
        sampled = zip(fit.blocks, fit.solution.samples, strict=True)
        keeps = [np.arange(b.width if draws or b.dim is None else 0) for b, draws in sampled]
        raise ConvergenceError(
            f"MCMC has not converged: R-hat is {rhat:.3g} for {name}, above {RHAT_LIMIT}. Raise "
            "tune and draws, check that the priors suit the columns' units, or use "
            "inference='conjugate'. This error's .datatree holds the run, for az.plot_trace.",
            to_datatree(fit, keeps),
        )
