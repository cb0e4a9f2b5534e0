"""`SemiNaiveNB`: the model to act on."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from bayesnb._data import Labels, Rows, SampleWeights, Table
from bayesnb._data.labelled import Groups
from bayesnb._data.sample import Census, Sample
from bayesnb._data.target import class_codes
from bayesnb._data.tokeniser import caching_tokens
from bayesnb._data.unlabelled import UnlabelledRows
from bayesnb._util import arguments as check
from bayesnb._util.arguments import Alpha, ClassPrior, Seed
from bayesnb._util.errors import UndefinedError, listing, show, warn
from bayesnb._util.tags import saved
from bayesnb.bridges import dask_partitions
from bayesnb.decisions import LossTable
from bayesnb.estimators.base import Classifier
from bayesnb.estimators.batches import Batch, BatchReader, every_piece
from bayesnb.estimators.naive import BayesianNB
from bayesnb.estimators.state import after_change
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.families.layout import Families
from bayesnb.families.prior import Prior
from bayesnb.model.base import fit_of
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive import showing
from bayesnb.seminaive.learning import TermSettings, add_rows, learn_from_batches, take_census
from bayesnb.seminaive.model import Learned, WeightedModel
from bayesnb.seminaive.novelty import WeightedDetector
from bayesnb.seminaive.terms import KINDS
from bayesnb.seminaive.terms.bags import word_positions
from bayesnb.seminaive.terms.unlabelled import Unlabelled
from bayesnb.seminaive.updating import Memory, Reservoir
from bayesnb.seminaive.validation import cross_validate

if TYPE_CHECKING:
    import xarray as xr

CHANGEABLE = {"loss", "class_prior", "draws", "chains", "random_state"}  # without a new fit
NEIGHBOURS_WARNING = (
    "Neighbouring rows resemble each other, as one subject's visits would. If they do share a "
    "subject, the model is overconfident on new subjects. Pass groups= with each row's subject, or "
    'groups="neighbours" if there is no identifier. If the rows are independent, pass groups=False.'
)
UNUSED_WARNING = (
    "The unlabelled rows were not used. They are of use only if they outnumber the labelled rows, "
    "without counting repeated texts, empty ones or those that a labelled row has."
)


@saved("SemiNaiveNB")
class SemiNaiveNB(Classifier):
    """Naive Bayes that allows for dependent columns, so that its intervals can be trusted.

    It adds up weighted terms: each column, its bins and its missingness, a tree of dependences, a
    joint Gaussian and a forest. The weights are learned on held-out rows, so five copies of a
    column share the weight of one.

    Parameters
    ----------
    families
        As for `BayesianNB`. Their priors must be conjugate.
    terms
        The kinds of term to use, from "columns", "bins", "tree", "joint", "forest", "blanks" and
        "tokens".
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
    >>> model = SemiNaiveNB().fit(X[::3], y[::3])
    >>> model.score(X[1::3], y[1::3]) > 0.97
    True
    """

    estimate = "predictive"
    fit_: WeightedModel
    _memory: Memory | None = None
    # Under scikit-learn's metadata routing, groups that a splitter is given reach the fit too.
    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__partial_fit: ClassVar = {"groups": True}

    def __init__(
        self,
        families: Families = None,
        *,
        terms: Collection[str] = tuple(KINDS),
        weights: str | float = "learned",
        alpha: Alpha = 1.0,
        class_prior: ClassPrior = None,
        loss: LossTable = None,
        draws: int = 1000,
        chains: int = 4,
        random_state: Seed = None,
    ) -> None:
        self.families = families
        self.terms = terms
        self.weights = weights
        self.alpha = alpha
        self.class_prior = class_prior
        self.loss = loss
        self.draws = draws
        self.chains = chains
        self.random_state = random_state

    def _settings(self) -> TermSettings:
        """What the arguments say of the terms. It checks every argument."""
        kinds = _checked_kinds(self.terms)
        fixed_weight = _checked_weight(self.weights)
        if not isinstance(self.alpha, str):
            check.number("SemiNaiveNB's alpha", self.alpha, "positive")
        _check_conjugate(self._naive()._settings().families)
        return TermSettings(kinds, fixed_weight)

    def _naive(self) -> BayesianNB:
        """An unfitted naive model with the same arguments."""
        arguments = self.get_params(deep=False)
        del arguments["terms"], arguments["weights"]
        return BayesianNB(**arguments)

    def fit(
        self,
        X: Rows,
        y: Labels,
        sample_weight: SampleWeights = None,
        groups: Groups = None,
        *,
        unlabelled: Rows | None = None,
    ) -> Self:
        """Fit the model. An error leaves it as it was.

        Parameters
        ----------
        X, y
            A DataFrame, array, sparse matrix or list of rows, in memory or in Dask; and the labels.
        sample_weight
            A whole-number weight is the same as repeating the row.
        groups
            Each row's group, such as its patient. The weights are then learned on whole groups held
            out. "neighbours" takes stretches of neighbouring rows as the groups. None warns if
            neighbouring rows resemble each other, and False says that they are independent.
        unlabelled
            More rows, in memory and without labels, for semi-supervised learning. Only their text
            or word counts are read, so a DataFrame may lack the other columns. They must outnumber
            the labelled rows, and count only as far as they help to predict held-out ones.

        Returns
        -------
        self

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> X, y = datasets.penguins()
        >>> SemiNaiveNB().fit(X.drop(columns="year"), y, groups=X["year"])
        SemiNaiveNB()
        """
        return self.fit_batches([(X, y, sample_weight, groups)], unlabelled=unlabelled)

    @caching_tokens
    def fit_batches(self, batches: Iterable[Batch], *, unlabelled: Rows | None = None) -> Self:
        """Fit to more rows than memory holds. It goes through the batches up to three times.

        Parameters
        ----------
        batches
            A list, or anything that can be iterated afresh. Each batch is `(X, y)`, which
            `sample_weight` and then `groups` may follow.
        unlabelled
            As for `fit`.

        Returns
        -------
        self

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> X, y = datasets.penguins()
        >>> SemiNaiveNB().fit_batches([(X[:200], y[:200]), (X[200:], y[200:])]).class_count_
        array([152.,  68., 124.])
        """
        self._settings()
        if isinstance(batches, Iterator):
            raise TypeError(
                "SemiNaiveNB goes through the batches more than once, so they cannot be a "
                "generator. Pass a list, or an object whose __iter__ starts afresh."
            )
        first_pass = WithCensus(batches)
        naive = self._naive().fit_batches(first_pass)
        _check_proper(naive)
        fit = naive.fit_
        every_row = partial(every_piece, batches, fit.statistics.columns, fit.classes)
        settings = self._settings()
        if unlabelled is not None:
            settings = settings._replace(unlabelled=_read_unlabelled(unlabelled, fit))
        learned = learn_from_batches(fit, first_pass.census, every_row, settings)
        if unlabelled is not None and not _uses_unlabelled(learned):
            warn(UNUSED_WARNING)
        if first_pass.census.head.neighbours_are_alike:
            warn(NEIGHBOURS_WARNING)
        return self._set_fitted_from(naive, learned)

    @caching_tokens
    def partial_fit(
        self,
        X: Rows,
        y: Labels,
        classes: Labels | None = None,
        sample_weight: SampleWeights = None,
        groups: Groups = None,
    ) -> Self:
        """Add rows, and learn again whenever they have grown or changed enough.

        It holds up to 50,000 of its rows in memory, though never in a file or a pickle. So a model
        that only `partial_fit` has fitted stays close to one `fit` to all the rows. After `fit` or
        `load`, the new rows update the counts and the weights, and choose the terms afresh once
        they are twice as many as the earlier ones.

        Parameters
        ----------
        X, y, sample_weight, groups
            As for `fit`.
        classes
            Declares every class for good. Without it, a new label adds a class.

        Returns
        -------
        self

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> X, y = datasets.iris()
        >>> model = SemiNaiveNB().partial_fit(X[:50], y[:50]).partial_fit(X[50:], y[50:])
        >>> model.score(X, y) > 0.95
        True
        """
        self._settings()
        is_fitted = self.__sklearn_is_fitted__()
        batch = X, y, sample_weight, groups
        naive = self._naive_to_update(X)._add_batch(batch, classes, always_sketch=True)
        _check_proper(naive)
        memory = self._remember(batch, naive)
        # The terms and the weights are those of the first fit, whatever has been set since.
        arguments = self._arguments() if is_fitted else self.get_params(deep=False)
        fixed = {name: arguments[name] for name in ("terms", "weights")}

        learned = None
        if is_fitted:
            new_rows = partial(every_piece, [batch], naive.fit_.statistics.columns, naive.classes_)
            statistics = add_rows(self.fit_.learned.statistics, new_rows)
            learned = replace(self.fit_.learned, statistics=statistics)
        if learned is None or memory.is_due(naive.fit_):
            learned, memory = memory.learn(naive.fit_, learned, SemiNaiveNB(**fixed)._settings())

        metadata = self.metadata_ if is_fitted else {}
        self._set_fitted_from(naive, learned, memory)
        self._fitted_arguments |= fixed
        self.metadata_ = after_change(metadata)
        return self

    def _naive_to_update(self, X: Rows) -> BayesianNB:
        """A copy, so that an error leaves this model as it was."""
        if not self.__sklearn_is_fitted__():
            return self._naive()
        if not dask_partitions.is_dask(X):  # so that an error names this class
            Table.of(X, self.fit_.statistics.columns, type(self).__name__)
        return copy(self.naive_).set_params(**self._naive().get_params(deep=False))

    def _remember(self, batch: Batch, naive: BayesianNB) -> Memory:
        reader = BatchReader(naive.fit_.statistics.columns)
        if self._memory is not None:
            reader.start = self._memory.next_position
        sample = reader.of_batch(batch, Reservoir.of, Reservoir.merge)
        has_warned = self._memory is not None and self._memory.sample.neighbours_are_alike
        if sample.neighbours_are_alike and not has_warned:
            warn(NEIGHBOURS_WARNING)
        if self._memory is not None:
            return self._memory.add(sample, reader.start)
        return Memory.start(sample, reader.start, getattr(self, "fit_", None))

    def _set_fitted_from(
        self, naive: BayesianNB, learned: Learned, memory: Memory | None = None
    ) -> Self:
        self._set_fitted(WeightedModel(naive.fit_, learned), naive.loss_)
        self.naive_ = naive
        self._memory = memory
        return self

    def _derive(self, naive: BayesianNB, **changes: object) -> Self:
        arguments: dict[str, Any] = self._arguments() | changes
        model = type(self)(**arguments)._set_fitted_from(naive, self.fit_.learned, self._memory)
        model.metadata_ = after_change(self.metadata_)
        return model

    def with_params(self, **changes: object) -> Self:
        """A new model of the same rows, with some arguments changed.

        Parameters
        ----------
        **changes
            Any of `loss`, `class_prior`, `draws`, `chains` and `random_state`. The weights depend
            on the other arguments, so those need a new fit.

        Returns
        -------
        SemiNaiveNB

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> SemiNaiveNB().fit(*datasets.iris()).with_params(class_prior="uniform")
        SemiNaiveNB(class_prior='uniform')
        """
        if others := sorted(changes.keys() - CHANGEABLE):
            raise ValueError(f"The weights depend on {others[0]}, so changing it needs a new fit.")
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

    def _detector(self) -> WeightedDetector:
        if self.fit_.learned.reference is None:
            raise UndefinedError(
                "This model was saved by an earlier version, without the held-out scores that "
                "novelty needs. Fit it again."
            )
        return WeightedDetector(self.fit_, self.fit_.learned.reference)

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        naive = str(self.naive_).replace("BayesianNB, by closed form", type(self).__name__, 1)
        return "\n".join([naive, *showing.describe(self.fit_)])

    def term_weights(self, ci_prob: float = 0.95) -> pd.DataFrame:
        """How much each term counts: 1 is in full, as in naive Bayes, and 0 is not at all.

        Parameters
        ----------
        ci_prob
            The probability that each interval holds.

        Returns
        -------
        DataFrame
            A row for each term. `term` is its kind, `feature` its column, and `parent` the column
            that an edge of the tree comes from. Then come `weight`, `lower` and `upper`.

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> model = SemiNaiveNB(terms=["columns"]).fit(*datasets.iris())
        >>> model.term_weights().feature.tolist()
        ['sepal length (cm)', 'sepal width (cm)', 'petal length (cm)', 'petal width (cm)']
        """
        fit_of(self)
        return showing.term_weights(self.fit_, check.probability("ci_prob", ci_prob))

    @caching_tokens
    def explain(self, x: Rows, estimate: str | None = None) -> showing.WeightedExplanation:
        """One prediction, with each column's naive factor beside its weighted one.

        Parameters
        ----------
        x
            One row: a dict, a Series or a list. Columns that a dict leaves out are unknown.
        estimate
            Only "predictive", which is the default.

        Returns
        -------
        Explanation
            Print it. `to_frame()` has the logs of the factors, and `naive` the unweighted working.

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> model = SemiNaiveNB().fit(*datasets.penguins())
        >>> model.explain({"island": "Biscoe", "body_mass_g": 5600}).decision
        'Gentoo'
        """
        table = self._one_row(x, "explain")
        self._estimate(estimate)
        return showing.explain(self.fit_, self.loss_, table)

    def to_datatree(
        self, X: Rows | None = None, y: Labels | None = None, features: object = None
    ) -> "xr.DataTree":
        """The DataTree of `naive_`, for ArviZ. Its posterior gains `weight` and `bias`.

        There is no `log_likelihood`, since `az.loo` would not allow for the choice of the terms.
        Use `evaluate` instead.

        Parameters
        ----------
        X
            Rows whose class probabilities, by this model, become the group `predictions`.
        y
            Their labels, which become `observed_data`.
        features
            The columns whose parameters to keep. By default, all.

        Returns
        -------
        xarray.DataTree

        Examples
        --------
        >>> from bayesnb import SemiNaiveNB, datasets
        >>> tree = SemiNaiveNB(draws=10).fit(*datasets.iris()).to_datatree()
        >>> tree["posterior"]["weight"].dims
        ('chain', 'draw', 'weighted_term')
        """
        from bayesnb.bridges.arviz.weights import with_weights

        fit_of(self)
        if X is None and y is not None:
            raise ValueError("y needs its rows: pass X too.")
        tree = self.naive_.to_datatree(features=features)
        tree["posterior"] = with_weights(tree["posterior"].to_dataset(), self.fit_)
        if X is None:
            return tree
        draws = self.predict_draws(X)
        tree["predictions"] = draws.to_dataset()
        if y is not None:
            codes = class_codes(y, draws.sizes["row"], self.classes_)
            tree["observed_data"] = draws["row"].copy(data=codes).to_dataset(name="y")
        return tree

    def _groups_for_scoring(self, groups: Groups) -> Groups:
        fitted_with = self.fit_.learned.group_kind
        if groups is not None or fitted_with == "rows":
            return groups
        if fitted_with == "neighbours":
            return "neighbours"
        raise ValueError(
            "The model was fitted with groups, so holding out its training rows needs them "
            "too. Pass the same groups=, or groups=False to score single rows."
        )

    def _unlabelled_for_scoring(self, X: Rows | None) -> UnlabelledRows | None:
        if not _uses_unlabelled(self.fit_.learned):
            return None
        if X is None:
            raise ValueError(
                "The model was fitted with unlabelled rows, so holding out its training rows needs "
                "them too. Pass the same unlabelled=."
            )
        return _read_unlabelled(X, self.fit_.naive)

    def _hold_out(self, sample: Sample, unlabelled: UnlabelledRows | None) -> HeldOut:
        settings = type(self)(**self._arguments())._settings()
        return cross_validate(self.fit_, settings._replace(unlabelled=unlabelled), sample)

    def _saved(self) -> dict[str, object]:
        return self.naive_._saved() | {"learned": self.fit_.learned}

    def _restore(self, saved: dict[str, Any]) -> None:
        naive = self._naive()
        naive._restore(saved)
        self._set_fitted_from(naive, saved["learned"])


def _read_unlabelled(X: Rows, naive: NaiveModel) -> UnlabelledRows:
    return UnlabelledRows.of(X, naive.statistics.columns, word_positions(naive))


def _uses_unlabelled(learned: Learned) -> bool:
    return any(isinstance(kind, Unlabelled) for kind, _ in learned.statistics.layout)


def _checked_kinds(terms: object) -> list[str]:
    kinds = [terms] if isinstance(terms, str) else terms
    if not isinstance(kinds, Collection) or not len(kinds):
        raise ValueError(f"terms must list some of {listing(KINDS)}, not {show(kinds)}.")
    return [check.one_of("Each of terms", kind, tuple(KINDS)) for kind in kinds]


def _checked_weight(weights: object) -> float | None:
    if isinstance(weights, str):
        check.one_of("weights, unless a number,", weights, ["learned"])
        return None
    return check.number("weights", weights, "non-negative")


def _check_proper(naive: BayesianNB) -> None:
    if not all(block.proper for block in naive.fit_.blocks):
        raise ValueError("SemiNaiveNB needs every alpha to be positive.")


def _check_conjugate(families: Any) -> None:
    for family in families.values() if check.is_keyed(families) else [families]:
        arguments = getattr(family, "__dict__", {}).values()
        if any(isinstance(argument, Prior) for argument in arguments):
            raise ValueError(f"SemiNaiveNB needs conjugate priors, and {family!r} has a Prior.")


class WithCensus:
    """Hands on the batches, and takes their census meanwhile, which saves a pass."""

    census: Census

    def __init__(self, batches: Iterable[Batch]) -> None:
        self.batches = batches

    def __iter__(self) -> Iterator[Batch]:
        reader = BatchReader()
        for number, batch in enumerate(self.batches):
            yield batch  # first, so that the naive model's checks speak of any bad input
            census = reader.of_batch(batch, take_census, Census.merge)
            self.census = self.census.merge(census) if number else census
