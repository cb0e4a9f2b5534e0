"""`SemiNaiveNB`: the model to act on."""

from collections.abc import Callable, Collection, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bayesnb._util import arguments as check
from bayesnb._util.arguments import Alpha, ClassPrior, Seed
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, show
from bayesnb._util.tags import saved
from bayesnb.data import Labels, Rows, Table, Target, Weights, partitions
from bayesnb.data.target import class_places
from bayesnb.estimators.base import Classifier
from bayesnb.estimators.naive import BayesianNB
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.families.prior import Prior
from bayesnb.families.statistics import Families
from bayesnb.inference.coordinates import distinct
from bayesnb.inference.fit import Fit, Stream, fit_of
from bayesnb.results.decisions import LossTable
from bayesnb.results.explanation import check_one_row, one_row
from bayesnb.seminaive import folds, showing
from bayesnb.seminaive.fit import Learned, WeightedFit
from bayesnb.seminaive.term import KINDS, smoothing

if TYPE_CHECKING:
    import xarray as xr

type Batch = tuple[Any, ...]  # X, y, and perhaps weights


@saved("SemiNaiveNB")
class SemiNaiveNB(Classifier):
    """Naive Bayes that allows for dependent columns, so that its intervals can be trusted.

    It weighs the evidence of each column, of its bins, of a tree of dependences and of a joint
    Gaussian. The weights are learned from leave-one-out values, so five copies of a column share
    the weight of one.

    Parameters
    ----------
    families
        As for `BayesianNB`. Their priors must be conjugate.
    terms
        The kinds of term to use, from "columns", "bins", "tree" and "joint".
    weights
        "learned", or a number, which fixes every weight and drops the classes' biases.
    alpha
        Laplace's λ: a positive number, or "evidence".
    class_prior, loss, draws, chains, random_state
        As for `BayesianNB`. `random_state` changes only the intervals' draws.

    Attributes
    ----------
    naive_
        The `BayesianNB` of the same rows.

    Examples
    --------
    >>> from bayesnb import SemiNaiveNB, datasets
    >>> X, y = datasets.penguins()
    >>> model = SemiNaiveNB().fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.97
    True
    """

    estimate = "predictive"
    _predictor: WeightedFit

    def __init__(
        self,
        families: Families = None,
        *,
        terms: Collection[str] = KINDS,
        weights: str | float = "learned",
        alpha: Alpha = 1.0,
        class_prior: ClassPrior = None,
        loss: LossTable = None,
        draws: int = 1000,
        chains: int = 4,
        random_state: Seed = None,
    ) -> None:
        self._keep(locals())

    def settings(self) -> tuple[list[str], float | None]:
        """The kinds of term and any fixed weight, with every argument checked."""
        given = self.get_params(deep=False)
        kinds = [given["terms"]] if isinstance(given["terms"], str) else given["terms"]
        if not isinstance(kinds, Collection) or not len(kinds):
            raise ValueError(f"terms must list some of {listing(KINDS)}, not {show(kinds)}.")
        kinds = [check.one_of("Each of terms", kind, KINDS) for kind in kinds]
        if isinstance(weights := given["weights"], str):
            check.one_of("weights, unless a number,", weights, ["learned"])
        if not isinstance(given["alpha"], str):
            check.number("SemiNaiveNB's alpha", given["alpha"], "positive")
        families = self._naive().settings().families
        for family in families.values() if check.is_keyed(families) else [families]:
            if any(isinstance(each, Prior) for each in getattr(family, "__dict__", {}).values()):
                raise ValueError(f"SemiNaiveNB needs conjugate priors, and {family!r} has a Prior.")
        return kinds, None if weights == "learned" else check.number(
            "weights", weights, "non-negative"
        )

    def _naive(self) -> BayesianNB:
        own = self.get_params(deep=False)
        return BayesianNB(**{k: v for k, v in own.items() if k not in ("terms", "weights")})

    def fit(self, X: Rows, y: Labels, sample_weight: Weights = None) -> Self:
        """Fit to X: a DataFrame, array, sparse matrix or list of rows, in memory or in Dask.

        A whole-number weight is the same as repeating the row. An error leaves the model as it was.
        """
        return self.fit_batches([(X, y, sample_weight)])

    def fit_batches(self, batches: Iterable[Batch]) -> Self:
        """Fit to batches of `(X, y)` or `(X, y, sample_weight)`, in three passes."""
        settings = self.settings()
        if isinstance(batches, Iterator):
            raise TypeError(
                "SemiNaiveNB goes through the batches more than once, so they cannot be a "
                "generator. Pass a list, or an object whose __iter__ starts afresh."
            )
        return self._learn(self._naive().fit_batches(batches), batches, *settings)

    def partial_fit(
        self, X: Rows, y: Labels, classes: Labels | None = None, sample_weight: Weights = None
    ) -> Self:
        """Add rows to every term's statistics. The bins, the tree and the weights stay as they are.

        On an unfitted model it is `fit`, so the first rows choose those. `classes` is as for
        `BayesianNB`.
        """
        batches, settings = [(X, y, sample_weight)], self.settings()
        if not self.__sklearn_is_fitted__():
            return self._learn(
                self._naive().partial_fit(X, y, classes, sample_weight), batches, *settings
            )
        if not partitions.is_dask(X):
            self._rows(X)  # so that an error names this class
        naive = copy(self.naive_).partial_fit(X, y, classes, sample_weight)
        learned = self._predictor.learned.with_rows(partial(_each_piece, batches, naive.fit_))
        arguments, metadata = self._fitted_arguments, self.metadata_
        self._adopt(naive, learned)
        self._fitted_arguments, self.metadata_ = arguments, metadata
        return self

    def _learn(
        self, naive: BayesianNB, batches: Iterable[Batch], kinds: list[str], weight: float | None
    ) -> Self:
        if not all(block.proper for block in naive.fit_.blocks):
            raise ValueError("SemiNaiveNB needs every alpha to be positive.")
        rows = partial(_each_piece, batches, naive.fit_)
        return self._adopt(naive, Learned.of(naive.fit_, rows, kinds, weight))

    def _adopt(self, naive: BayesianNB, learned: Learned) -> Self:
        self._become(naive.fit_, naive.loss_, WeightedFit(naive.fit_, learned))
        self.naive_ = naive
        return self

    def _derive(self, naive: BayesianNB, **changes: object) -> Self:
        arguments: dict[str, Any] = self._arguments() | changes
        model = type(self)(**arguments)._adopt(naive, self._predictor.learned)
        model.metadata_ = dict(self.metadata_)
        return model

    def with_params(self, **changes: object) -> Self:
        """A new model with another `loss`, `class_prior`, `draws`, `chains` or `random_state`."""
        for name in changes.keys() - {"loss", "class_prior", "draws", "chains", "random_state"}:
            raise ValueError(f"The weights depend on {name}, so changing it needs a new fit.")
        fit_of(self)
        return self._derive(self.naive_.with_params(**changes), **changes)

    def _with_class_prior(self, prior: ClassPrior) -> Self:
        fit_of(self)
        return self._derive(self.naive_.with_class_prior(prior), class_prior=prior)

    def _estimate(self, estimate: str | None) -> str:
        if estimate not in (None, "predictive"):
            raise ValueError(
                f"SemiNaiveNB has no estimate {show(estimate)}. Its naive_ has all four."
            )
        return "predictive"

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        naive = str(self.naive_).replace("BayesianNB, by closed form", type(self).__name__, 1)
        return "\n".join([naive, *showing.describe(self._predictor)])

    def term_weights(self, ci_prob: float = 0.95) -> pd.DataFrame:
        """A row for each term: `term`, `feature`, `parent`, `weight`, `lower` and `upper`.

        A weight of 1 counts the term in full, as naive Bayes would, and 0 leaves it out.
        """
        fit_of(self)
        return showing.term_weights(self._predictor, check.probability("ci_prob", ci_prob))

    def explain(self, x: Rows, estimate: str | None = None) -> showing.WeightedExplanation:
        """One prediction, with each column's naive factor beside its weighted one."""
        table = self._rows(one_row(x, fit_of(self).statistics.columns))
        self._estimate(estimate)
        check_one_row(table)
        return showing.explain(self._predictor, self.loss_, table)

    def to_datatree(
        self, X: Rows | None = None, y: Labels | None = None, features: object = None
    ) -> "xr.DataTree":
        """`naive_`'s DataTree, whose posterior gains `weight` and `bias`.

        X adds this model's `predictions`, and y `observed_data`. There is no `log_likelihood`,
        since `az.loo` would not allow for the choice of the bins and the tree: use `evaluate`.
        """
        fit_of(self)
        tree, fit = (
            self.naive_.to_datatree(None, y if X is None else None, features),
            self._predictor,
        )
        shape = fit.solution.chains, fit.solution.draws
        turn = fit.naive.rng(Stream.POSTERIOR).integers(fit.weight_draws.shape[1], size=shape)
        names = distinct(
            showing.term_name(each.kind, each.feature, each.parent) for each in fit.labels
        )
        tree["posterior"] = (
            tree["posterior"]
            .dataset.assign_coords(weighted_term=names)
            .assign(
                weight=(("chain", "draw", "weighted_term"), fit.weight_draws.T[turn].clip(0)),
                bias=(("chain", "draw", "class_label"), fit.bias_draws.T[turn]),
            )
        )
        if X is not None:
            tree["predictions"] = (draws := self.predict_draws(X)).to_dataset()
            if y is not None:
                codes = Target.of(y, None, draws.sizes["row"]).among(self.classes_).codes
                tree["observed_data"] = draws["row"].copy(data=codes).to_dataset(name="y")
        return tree

    def _left_out(self, table: Table, target: Target) -> HeldOut:
        fit, (kinds, weight) = self.fit_, type(self)(**self._arguments()).settings()

        def fit_and_predict(rows: Table, labels: Target, test: Table) -> Array:
            settings = replace(fit.settings, alpha=smoothing(fit))
            naive = Fit(fit.statistics.emptied().add(rows, labels), settings, 0)
            learned = Learned.of(naive, lambda each, merge: each(rows, labels), kinds, weight)
            weighted = WeightedFit(naive, learned)
            return np.vstack([weighted.log_scores(x) for _, x in test.chunks(weighted.chunk_rows)])

        table, target, log_proba = folds.cross_validate(table, target, fit_and_predict)
        return HeldOut("loo", table, target, fit.emphasis()[target.codes], lambda _: log_proba)

    def _saved(self) -> dict[str, object]:
        return self.naive_._saved() | {"learned": self._predictor.learned}

    def _restore(self, saved: dict[str, Any]) -> None:
        naive = self._naive()
        naive._restore(saved)
        self._adopt(naive, saved["learned"])


def _of_piece[T](
    each: Callable[[Table, Target], T],
    columns: pd.Index,
    classes: Array,
    X: Rows,
    y: Labels,
    weights: Weights = None,
) -> T:
    table = Table.of(X, columns)
    target = Target.of(y, weights, len(table))
    return each(
        table,
        Target(
            classes,
            np.append(class_places(target.classes, classes), -1)[target.codes],
            target.weights,
        ),
    )


def _each_piece[T](
    batches: Iterable[Batch],
    fit: Fit,
    each: Callable[[Table, Target], T],
    merge: Callable[[T, T], T],
) -> T:
    """A `Pass` over batches, any of which may be in Dask."""
    of_piece = partial(_of_piece, each, fit.statistics.columns, fit.classes)
    results = (
        partitions.map_reduce(of_piece, merge, X, y, weights[0] if weights else None)
        if partitions.is_dask(X)
        else of_piece(X, y, *weights)
        for X, y, *weights in batches
    )
    return reduce(merge, results)
