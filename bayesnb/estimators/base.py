"""`Classifier`: predictions, intervals, decisions and checks, for any fitted model."""

import os
from abc import abstractmethod
from collections.abc import Callable, Hashable
from copy import copy, deepcopy
from dataclasses import replace
from functools import cache, partial, wraps
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from bayesnb._data import Labels, Rows, SampleWeights, Table, Target
from bayesnb._data.labelled import Groups, LabelledRows
from bayesnb._data.names import warn_if_names_differ
from bayesnb._data.target import as_weights
from bayesnb._data.units import Units, find_units
from bayesnb._util.arguments import (
    ESTIMATES,
    ClassPrior,
    as_builtin,
    one_of,
    probability,
    whole_number,
)
from bayesnb._util.arrays import Array, log_softmax, softmax
from bayesnb._util.tags import CLASSES, TAGS
from bayesnb._util.threads import map_chunks
from bayesnb.bridges import dask_partitions
from bayesnb.decisions import Loss
from bayesnb.estimators import nested_arguments
from bayesnb.evaluation import diagnosis, loo, ranking, words
from bayesnb.evaluation.evaluation import Evaluation
from bayesnb.evaluation.held_out import METHODS, HeldOut, hold_out_naive, on_test_rows
from bayesnb.families.prior import Prior
from bayesnb.model import intervals
from bayesnb.model.base import Model, fit_of
from bayesnb.population import NewRows, Shares

if TYPE_CHECKING:
    import xarray as xr


def lazy_on_dask[F: Callable[..., Any]](method: F) -> F:
    @wraps(method)
    def wrapper(self: Any, X: Rows, *args: Any, **kwargs: Any) -> Any:
        if not dask_partitions.is_dask(X):
            return method(self, X, *args, **kwargs)
        # A copy, so that a later partial_fit cannot change a pending result.
        return dask_partitions.lazily(partial(_call, copy(self), method.__name__, args, kwargs), X)

    return wrapper  # type: ignore[return-value]


def _call(model: Any, name: str, args: Any, kwargs: Any, X: Rows) -> Any:
    return getattr(model, name)(X, *args, **kwargs)


class Classifier(ClassifierMixin, BaseEstimator):
    estimate: str
    fit_: Model
    loss_: Loss
    metadata_: dict[str, Any]  # how the command read the training file

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn reads the signature on every call, which is a tenth of a small fit."""
        return super()._get_param_names()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The model's arguments, as in scikit-learn.

        Parameters
        ----------
        deep
            Whether to add the families' own arguments, under the names that `set_params` takes.

        Returns
        -------
        dict
            Each argument's value, by name.

        Examples
        --------
        >>> from bayesnb import BayesianNB, Gaussian
        >>> BayesianNB({"age": Gaussian(kappa0=2)}).get_params()["families__age__kappa0"]
        2
        """
        arguments = super().get_params(deep)
        if not deep:
            return arguments
        return arguments | nested_arguments.nested_arguments(arguments.get("families"))

    def set_params(self, **params: Any) -> Self:
        """Change arguments for the next fit, as in scikit-learn.

        Parameters
        ----------
        **params
            The constructor's arguments, or a family's: `families__kappa0` for a single family, and
            `families__age__kappa0` for that of the column "age". `families__age` replaces that
            column's family.

        Returns
        -------
        self

        Examples
        --------
        >>> from bayesnb import BayesianNB, Gaussian
        >>> BayesianNB({"age": Gaussian()}).set_params(families__age__kappa0=5)
        BayesianNB(families={'age': Gaussian(kappa0=5)})
        """
        changes = {
            name: value
            for name, value in params.items()
            if name.startswith(nested_arguments.PREFIX)
        }
        if changes and "families" in self._get_param_names():
            families = params.get("families", vars(self)["families"])
            params = {name: value for name, value in params.items() if name not in changes}
            params["families"] = nested_arguments.with_nested_arguments(families, changes)
        return super().set_params(**params)

    def _set_fitted(self, fit: Model, loss: Loss) -> None:
        """Set every fitted attribute. Nothing is set before this, so an error changes nothing."""
        statistics = fit.statistics
        self._fitted_arguments = deepcopy(self.get_params(deep=False))
        self.fit_ = fit
        self.loss_ = loss
        self.metadata_ = {}
        self.classes_ = statistics.classes
        self.class_count_ = statistics.class_count
        self.decisions_ = loss.decisions
        self.n_features_in_ = len(statistics.columns)
        self.__dict__.pop("feature_names_in_", None)
        if statistics.columns.inferred_type == "string":
            self.feature_names_in_ = statistics.columns.to_numpy(dtype=object)

    def _arguments(self) -> dict[str, Any]:
        """The arguments as they were at the fit. Only `estimate` acts after it."""
        fit_of(self)
        fitted = deepcopy(self._fitted_arguments)
        return fitted | {"estimate": self.estimate} if "estimate" in fitted else fitted

    def __sklearn_is_fitted__(self) -> bool:
        return "fit_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _table(self, X: Rows, columns: pd.Index | None) -> Table:
        table = Table.of(X, columns, type(self).__name__)
        warn_if_names_differ(X, table, type(self).__name__)
        return table

    def _rows(self, X: Rows) -> Table:
        """X, with its columns matched to the fit's."""
        columns = fit_of(self).statistics.columns
        if dask_partitions.is_dask(X):
            raise TypeError("This method needs its rows in memory. Pass some, as X.head(1000).")
        return self._table(X, columns)

    def _estimate(self, estimate: str | None) -> str:
        return one_of("estimate", self.estimate if estimate is None else estimate, ESTIMATES)

    def _each_chunk(self, table: Table, function: Callable[[Table], Array]) -> Array:
        """(n, K), a chunk of rows at a time."""
        result = np.empty((len(table), len(self.classes_)))

        def fill(piece: tuple[slice, Table]) -> None:
            result[piece[0]] = function(piece[1])

        if len(table):
            list(map_chunks(fill, table.chunks(self.fit_.chunk_rows), table.threads))
        return result

    def _predict(
        self, X: Rows, estimate: str | None, normalise: Callable[[Array], Array] | None
    ) -> Array:
        table, chosen = self._rows(X), self._estimate(estimate)
        if normalise is None:
            result = self._each_chunk(table, lambda x: self.fit_.log_joint(x, chosen))
        else:
            result = self._each_chunk(table, lambda x: normalise(self.fit_.log_scores(x, chosen)))
        table.give_warnings()
        return result

    @lazy_on_dask
    def predict_joint_log_proba(self, X: Rows, estimate: str | None = None) -> Array:
        """(rows, classes): log p(y, x). `estimate` overrides the model's, here and below."""
        return self._predict(X, estimate, None)

    @lazy_on_dask
    def predict_log_proba(self, X: Rows, estimate: str | None = None) -> Array:
        """(rows, classes): log p(y | x)."""
        return self._predict(X, estimate, log_softmax)

    @lazy_on_dask
    def predict_proba(self, X: Rows, estimate: str | None = None) -> Array:
        """(rows, classes): p(y | x), in `classes_` order."""
        return self._predict(X, estimate, softmax)

    @lazy_on_dask
    def predict(self, X: Rows, estimate: str | None = None) -> Array:
        """The decision with the least expected loss. Without `loss`, the most probable class."""
        proba = self.predict_proba(X, estimate)
        return self.loss_.decide(proba)

    def score(self, X: Rows, y: Labels, sample_weight: SampleWeights = None) -> float:
        """Accuracy. A decision that is no class, such as a referral, counts as wrong."""
        decided = np.asarray(self.predict(X)).astype(object)
        labels = np.asarray(y) if dask_partitions.is_dask(y) else y
        target = Target.of(labels, sample_weight, len(decided))
        target.check_comparable(self.classes_)
        right = decided == target.classes.astype(object)[target.codes]
        return float(np.average(right, weights=target.weights))

    def _intervals(self, X: Rows, ci_prob: float, ci_kind: str, risk: bool) -> pd.DataFrame:
        asked = probability("ci_prob", ci_prob), one_of("ci_kind", ci_kind, ("eti", "hdi"))
        table, labels = self._rows(X), self.decisions_ if risk else self.classes_
        result = intervals.summarise(
            self.fit_, table, *asked, self.loss_.risk if risk else np.asarray
        )
        table.give_warnings()
        columns = pd.MultiIndex(
            levels=[["risk" if risk else "probability", "lower", "upper"], pd.Index(labels)],
            codes=np.divmod(np.arange(3 * len(labels)), len(labels)),
            names=[None, "decision" if risk else "class_label"],
        )
        return pd.DataFrame(result.reshape(-1, len(columns)), table.index, columns, copy=False)

    @lazy_on_dask
    def predict_interval(
        self, X: Rows, ci_prob: float = 0.95, ci_kind: str = "eti"
    ) -> pd.DataFrame:
        """`["probability"]`, `["lower"]` and `["upper"]`, each rows × classes.

        `ci_kind` is "eti" for equal tails or "hdi" for the shortest interval. The probability is
        the posterior predictive, whatever `estimate` is. It is a mean, so near 0 or 1 it can lie
        just outside its interval.
        """
        return self._intervals(X, ci_prob, ci_kind, risk=False)

    @lazy_on_dask
    def predict_risk(self, X: Rows, ci_prob: float = 0.95, ci_kind: str = "eti") -> pd.DataFrame:
        """`["risk"]`, `["lower"]` and `["upper"]`: each decision's expected loss."""
        return self._intervals(X, ci_prob, ci_kind, risk=True)

    def bayes_risk(self, X: Rows, sample_weight: SampleWeights = None) -> float:
        """The model's own belief about its mean loss on these rows. It needs no labels.

        An overconfident model believes too low a figure. `evaluate` gives the realised cost.
        """
        proba = np.asarray(self.predict_proba(X, "predictive"))
        weights = as_weights(sample_weight, len(proba))
        if not weights.any():
            raise ValueError("bayes_risk needs a row with a positive weight.")
        return float(np.average(self.loss_.risk(proba).min(axis=1), weights=weights))

    def predict_draws(self, X: Rows) -> "xr.DataArray":
        """Draws of the class probabilities: a DataArray (chain, draw, row, class_label)."""
        from bayesnb.bridges.arviz.datatree import probability_draws

        table = self._rows(X)
        draws = probability_draws(self.fit_, table)
        table.give_warnings()
        return draws

    def predict_shares(
        self,
        X: Rows,
        ci_prob: float = 0.95,
        *,
        shift: bool = True,
        sample_weight: SampleWeights = None,
    ) -> Shares:
        """Each class's share of some unlabelled rows, with an interval.

        Counting decisions, or averaging probabilities, is pulled towards the training mix. This
        finds the rows' own mix. It assumes that each class looks as it did in training, so it also
        checks for `drift`, and relies on the rows less if it finds some.

        Parameters
        ----------
        X
            The rows, in memory. Of more than 20,000, a sample is used.
        ci_prob
            The probability that each interval holds.
        shift
            Whether the mix of classes may have moved. False says that the rows come from the
            population that the model expects, which gives narrower intervals.
        sample_weight
            A whole-number weight is the same as repeating the row.

        Returns
        -------
        Shares
            A DataFrame with a row for each of `classes_`, and the columns `share`, `lower` and
            `upper`. Print it for plain words, or pass it to `with_class_prior`.

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> X, y = datasets.iris()
        >>> model = SemiNaiveNB(random_state=0).fit(X[::2], y[::2])
        >>> model.predict_shares(X[21:100:2]).share.round(1).to_dict()
        {'setosa': 0.4, 'versicolor': 0.6, 'virginica': 0.0}
        """
        return self._new_rows(X, sample_weight).shares(ci_prob, shift)

    def drift(self, X: Rows, sample_weight: SampleWeights = None) -> pd.DataFrame:
        """Which columns have moved since training, by more than a new mix of classes explains.

        It compares the shares of levels, words and blanks, and each number's mean and spread. It
        needs no labels and no training rows.

        Parameters
        ----------
        X, sample_weight
            As for `predict_shares`.

        Returns
        -------
        DataFrame
            A row for each `feature`, worst first. `misfit` is a chi-square over its degrees of
            freedom: about 1 or less without drift, and NaN if the column could not be checked.
            `drifted` is true if it is over 3, and beyond chance for so many columns. `change`
            gives the largest gap in words.

        Examples
        --------
        >>> from bayesnb import BayesianNB, datasets
        >>> X, y = datasets.penguins()
        >>> in_kilograms = X.assign(body_mass_g=X["body_mass_g"] / 1000)
        >>> BayesianNB().fit(X, y).drift(in_kilograms).query("drifted").feature.tolist()
        ['body_mass_g']
        """
        return self._new_rows(X, sample_weight).drift()

    def _new_rows(self, X: Rows, sample_weight: SampleWeights) -> NewRows:
        rows = NewRows(fit_of(self))
        rows.add_table(self._rows(X), sample_weight)
        return rows

    def count_unseen(self, X: Rows) -> pd.Series:
        """For each column, how many levels or words in X are new, and so no evidence."""
        table = self._rows(X)
        for block in self.fit_.naive.column_blocks:
            block.encode(table)
        return pd.Series(table.count_unseen(), table.columns, name="unseen")

    def _labelled(
        self, X: Rows, y: Labels, sample_weight: SampleWeights, groups: Groups = None
    ) -> LabelledRows:
        table = self._rows(X)
        target = Target.of(y, sample_weight, len(table)).among(self.classes_)
        return LabelledRows.of(table, target, groups)

    def held_out(
        self,
        X: Rows,
        y: Labels,
        sample_weight: SampleWeights,
        method: str,
        groups: Groups = None,
        estimate: str = "predictive",
    ) -> HeldOut:
        """The rows that have weight, with probabilities from a model that has not seen them.

        Every check and plot scores these. `estimate` is the one whose warnings are given.
        """
        rows = self._labelled(X, y, sample_weight, groups)
        if one_of("method", method, METHODS) == "test":
            return on_test_rows(self.fit_, rows, find_units(rows), estimate)
        loo.check_training_rows(self.fit_.statistics, rows.table, rows.target)
        units = find_units(rows)
        held_out = self._hold_out(rows, units, method)
        if method == "loo" and held_out.units.kind == "runs":
            independent = replace(rows, independent=True)
            single_rows = partial(self._hold_out, independent, units.as_single_rows(), method)
            return replace(held_out, single_rows=single_rows)
        return held_out

    def _hold_out(self, rows: LabelledRows, units: Units, method: str) -> HeldOut:
        return hold_out_naive(self.fit_.naive, rows, units, method)

    def diagnose(
        self,
        X: Rows,
        y: Labels,
        sample_weight: SampleWeights = None,
        *,
        method: str = "loo",
        groups: Groups = None,
    ) -> diagnosis.Diagnosis:
        """Check for overconfidence, dependent pairs of columns, and leaks.

        Parameters
        ----------
        X, y, sample_weight, method, groups
            As for `evaluate`, except that the rows are the training rows by default.

        Returns
        -------
        Diagnosis
            Print it for the plain words.

        Examples
        --------
        >>> from bayesnb import BayesianNB, datasets
        >>> X, y = datasets.iris()
        >>> BayesianNB().fit(X, y).diagnose(X, y).flagged
        True
        """
        held_out = self.held_out(X, y, sample_weight, method, groups)
        return diagnosis.diagnose(self.fit_, held_out)

    def evaluate(
        self,
        X: Rows,
        y: Labels,
        sample_weight: SampleWeights = None,
        *,
        method: str = "test",
        groups: Groups = None,
        pos_label: Hashable = None,
    ) -> Evaluation:
        """Score the model on labelled rows. Print the result for a verdict in plain words.

        Parameters
        ----------
        X, y, sample_weight
            The rows and their labels. A whole weight counts as that many repeats.
        method
            "test" for rows that the model has not seen. "loo" for the training rows, each of which
            is then predicted without its copies, its group or its run of neighbours. "forward" for
            training rows in order of time, each stretch of which is predicted from those before it.
        groups
            Each row's group, such as its patient. None looks for runs of neighbouring rows that
            resemble each other, and False says that the rows are independent.
        pos_label
            For two classes, the one that `thresholds` is about. By default it is the rarer.

        Returns
        -------
        Evaluation
            Its `scores` are `accuracy`, `log_loss`, `brier`, `auc` and the realised `cost`, each
            with a `baseline_` from the class shares alone. It also has `intervals`, `verdict`,
            `confusion`, `by_class`, `calibration` and, for two classes, `thresholds`.

        Examples
        --------
        >>> from bayesnb import BayesianNB, datasets
        >>> X, y = datasets.iris()
        >>> BayesianNB().fit(X, y).evaluate(X, y, method="loo").verdict.headline
        'The model does better than guessing.'
        """
        held_out = self.held_out(X, y, sample_weight, method, groups, self._estimate(None))
        return self.evaluate_held_out(held_out, pos_label)

    def evaluate_held_out(self, held_out: HeldOut, pos_label: Hashable = None) -> Evaluation:
        """`evaluate`, for rows that `held_out` has given."""
        result = Evaluation.of(held_out, self.estimate, self.fit_, self.loss_, pos_label)
        # The command records the leaks that it saw, which a few new rows could not show again.
        named = self.metadata_.get("leaks", ())
        return result.given(leaks=tuple(dict.fromkeys([*named, *result.circumstances.leaks])))

    def rank_columns(
        self,
        X: Rows,
        y: Labels,
        sample_weight: SampleWeights = None,
        *,
        method: str = "loo",
        groups: Groups = None,
    ) -> pd.DataFrame:
        """The columns, best first, by what each tells of the class on held-out rows.

        Parameters
        ----------
        X, y, sample_weight, method, groups
            As for `evaluate`, except that the rows are the training rows by default.

        Returns
        -------
        DataFrame
            `worth` is the share of the class shares' log loss that the `feature` removes by itself:
            0 for nothing and 1 for certainty. `error` is its standard error, and `direction` says
            which values point to which class.

        Examples
        --------
        >>> from bayesnb import BayesianNB, datasets
        >>> X, y = datasets.iris()
        >>> BayesianNB().fit(X, y).rank_columns(X, y).feature[0]
        'petal width (cm)'
        """
        held_out = self.naive_estimator().held_out(X, y, sample_weight, method, groups)
        return ranking.rank_columns(self.fit_.naive, held_out)

    def rank_words(self, most: int = 10, ci_prob: float = 0.95) -> pd.DataFrame:
        """For each text column and class, the `most` words that point to it most surely.

        `ratio` is how many times commoner the word is in that class than in the others. The words
        are in order of its `lower` bound, so one that was seen only once does not lead.
        """
        asked = whole_number("most", most, 1), probability("ci_prob", ci_prob)
        return words.rank_words(fit_of(self).naive, *asked)

    def with_class_prior(
        self, class_prior: ClassPrior = None, *, counts: ClassPrior = None
    ) -> Self:
        """A new model for another prevalence, with all else as it is.

        Give probabilities, or Dirichlet `counts` if the prevalence is itself uncertain. Either is
        in `classes_` order or keyed by label, and the training labels no longer count.
        """
        if (class_prior is None) == (counts is None):
            raise ValueError("Give either class_prior (probabilities) or counts, not both.")
        if counts is not None:
            return self._with_class_prior(Prior("Dirichlet", a=as_builtin(counts)))
        if isinstance(class_prior, Shares):
            return self._with_class_prior(class_prior.class_prior)
        return self._with_class_prior(class_prior)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one netCDF file, atomically. `bayesnb.load` and `az.from_netcdf` open it."""
        from bayesnb.bridges.saved import storage

        arguments = self._arguments()
        if isinstance(arguments["random_state"], np.random.RandomState | np.random.Generator):
            arguments["random_state"] = self.fit_.solution.seed
        tag = next(TAGS[cls] for cls in type(self).__mro__ if cls in TAGS)
        content = {"estimator": tag, "arguments": arguments, "metadata": self.metadata_}
        storage.write(path, content | self._saved(), self.fit_.naive)

    @abstractmethod
    def naive_estimator(self) -> Any:
        """The fitted `BayesianNB` of the same rows, which may be this estimator itself."""

    @abstractmethod
    def _with_class_prior(self, prior: ClassPrior) -> Self: ...

    @abstractmethod
    def _saved(self) -> dict[str, object]:
        """What the arguments leave for a file to hold, and `_restore` to take back."""

    @abstractmethod
    def _restore(self, saved: dict[str, Any]) -> None: ...


def require_naive(model: Classifier, what: str) -> None:
    if not fit_of(model).is_naive:
        raise TypeError(f"{what} is about naive Bayes' own estimates. Pass model.naive_.")


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save` wrote."""
    from bayesnb.bridges.saved import storage

    content = storage.read(path)
    try:
        model = CLASSES[content["estimator"]](**content["arguments"])
        model._restore(content)
        model.metadata_ = content["metadata"]
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise storage.damaged(path, f"its contents make no model ({error!r})") from error
    return model
