"""`BayesianNB`: the textbook's naive Bayes."""

from collections.abc import Hashable, Iterable
from copy import deepcopy
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from bayesnb._data import Labels, Rows, SampleWeights, Target
from bayesnb._data.labelled import Groups
from bayesnb._data.target import as_classes
from bayesnb._util import arguments as check
from bayesnb._util.arguments import ESTIMATES, Alpha, ClassPrior, Seed, as_builtin, as_generator
from bayesnb._util.arrays import Array
from bayesnb._util.errors import ConvergenceError, listing, warn
from bayesnb._util.tags import saved
from bayesnb.bridges import dask_partitions
from bayesnb.bridges.coordinates import Naming, select_all
from bayesnb.decisions import Loss, LossTable
from bayesnb.estimators.base import Classifier
from bayesnb.evaluation import comparison, loo
from bayesnb.families.checks.dropped_rows import Dropped, add_dropped, check_dropped
from bayesnb.families.checks.intake import Intake
from bayesnb.families.statistics import Families, Statistics, lay_out
from bayesnb.inspection import description, simulation, tables, updates
from bayesnb.inspection.explanation import Explanation, explain, one_row
from bayesnb.model.base import fit_of
from bayesnb.model.convergence import RHAT_LIMIT, worst_rhat
from bayesnb.model.evidence import chosen_alphas, with_alpha
from bayesnb.model.given import model_from
from bayesnb.model.naive import NaiveModel
from bayesnb.model.posteriors import OverAlpha
from bayesnb.model.solution import Settings, Solution
from bayesnb.model.solve import build_class_block, build_column_blocks

if TYPE_CHECKING:
    import arviz as az
    import pymc as pm
    import xarray as xr

LIGHT_WEIGHT = 0.05  # weights with a lower mean were probably meant as shares


@saved("BayesianNB")
class BayesianNB(Classifier):
    """Naive Bayes with a full posterior over its parameters.

    Parameters
    ----------
    families
        None chooses each column's family from the data. One family applies to every column. A
        dict from a column, or a tuple of columns, to a family sets those, and the rest are chosen.
    alpha
        The Dirichlet concentration, which is Laplace's λ: a number ≥ 0, "evidence" to choose it
        from the data, or a `Prior`, which needs MCMC. A family's own `alpha` overrides it.
    class_alpha
        The same for the class probabilities. None shares `alpha`; 0 is scikit-learn's behaviour.
    class_prior
        Fixed class probabilities, in `classes_` order or keyed by label; "uniform"; or
        `Prior("Dirichlet", a=counts)`. The training labels then say nothing about them.
    estimate
        "predictive" integrates the parameters out. "mean", "map" and "mle" plug a point in.
    inference
        "conjugate" for the closed form, or "mcmc" for NUTS.
    loss
        `loss[true][decided]`: an array in `classes_` order, or a DataFrame or dict of dicts,
        which may have extra decisions. None is 0-1 loss.
    draws, chains
        Draws per chain, and chains, under both kinds of inference.
    tune, target_accept, progress
        NUTS's warm-up draws per chain, its target acceptance rate, and its progress bar.
    random_state
        Fixes every draw. With None, each fit picks a seed and keeps it.

    Examples
    --------
    >>> from bayesnb import BayesianNB, datasets
    >>> X, y = datasets.li_hang()
    >>> BayesianNB().fit(X, y).predict_proba([[2, "S"]]) * 43
    array([[28., 15.]])
    """

    fit_: NaiveModel
    _class_prior_argument = "class_prior"

    def __init__(
        self,
        families: Families = None,
        *,
        alpha: Alpha = 1.0,
        class_alpha: Alpha = None,
        class_prior: ClassPrior = None,
        estimate: str = "predictive",
        inference: str = "conjugate",
        loss: LossTable = None,
        draws: int = 1000,
        chains: int = 4,
        tune: int = 500,
        target_accept: float = 0.9,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.families = families
        self.alpha = alpha
        self.class_alpha = class_alpha
        self.class_prior = class_prior
        self.estimate = estimate
        self.inference = inference
        self.loss = loss
        self.draws = draws
        self.chains = chains
        self.tune = tune
        self.target_accept = target_accept
        self.progress = progress
        self.random_state = random_state

    def settings(self, **changes: Any) -> Settings:
        """The arguments that shape a fit, checked."""
        own = {f.name: getattr(self, f.name) for f in fields(Settings) if f.name not in changes}
        return Settings(**own, **changes)

    def fit(self, X: Rows, y: Labels, sample_weight: SampleWeights = None) -> Self:
        """Fit to X: a DataFrame, array, sparse matrix or list of rows, in memory or in Dask.

        A whole-number weight is the same as repeating the row. An error leaves the model as it was.
        """
        return self.fit_batches([(X, y, sample_weight)])

    def fit_batches(self, batches: Iterable[tuple[Any, ...]]) -> Self:
        """Fit to batches of `(X, y)` or `(X, y, sample_weight)`, running inference once.

        A fourth item, the groups, is passed over: only `SemiNaiveNB` needs them to fit.
        """
        intake = None
        for X, y, *weights in batches:
            earlier = None if intake is None else intake.statistics
            batch = self._collect(X, y, weights[0] if weights else None, earlier)
            intake = batch if intake is None else intake.then(batch)
        if intake is None:
            raise ValueError("There are no batches to fit.")
        intake.check()
        return self._fit_statistics(intake.statistics, dropped=intake.dropped)

    def partial_fit(
        self, X: Rows, y: Labels, classes: Labels | None = None, sample_weight: SampleWeights = None
    ) -> Self:
        """Add rows. The result is the model that one `fit` to all the rows would give.

        `classes` declares every class for good; without it, a new label adds a class.
        """
        fitted = self.__sklearn_is_fitted__()
        before = self.fit_.priors("partial_fit").statistics if fitted else None
        intake = self._collect(X, y, sample_weight, before)
        statistics = intake.statistics
        earlier = self.classes_ if fitted and self._classes_declared else None
        declared = earlier if classes is None else as_classes(classes)
        if declared is not None:
            if earlier is not None and declared.tolist() != earlier.tolist():
                raise ValueError(
                    f"classes={listing(declared)} differs from the earlier {listing(earlier)}."
                )
            statistics = statistics.with_classes(declared)
        metadata = getattr(self, "metadata_", {})
        dropped = add_dropped(self._dropped if fitted else {}, intake.dropped)
        replace(intake, dropped=dropped).check(before, more_to_come=True)
        self._fit_statistics(statistics, classes_declared=declared is not None, dropped=dropped)
        self.metadata_ = metadata
        return self

    def merge(self, other: Self) -> Self:
        """A new model, fitted to the rows of both. Their priors must be set alike."""
        if type(other) is not type(self):
            raise TypeError(f"A {type(self).__name__} cannot merge with a {type(other).__name__}.")
        own, theirs = self._arguments(), other._arguments()
        first = self.fit_.priors("merge").statistics
        second = other.fit_.priors("merge").statistics
        for name in sorted(own.keys() - {"random_state", "progress", "estimate", "families"}):
            if as_builtin(own[name]) != as_builtin(theirs[name]):
                raise ValueError(
                    f"The models differ in {name}: {own[name]!r} against {theirs[name]!r}. Bring "
                    "them into line with with_params."
                )
        closed = self._classes_declared and other._classes_declared
        statistics = first.merge(second)
        dropped = add_dropped(self._dropped, other._dropped)
        check_dropped(statistics, dropped, more_to_come=True)
        model = type(self)(**own)._fit_statistics(
            statistics, classes_declared=closed, dropped=dropped
        )
        model.metadata_ = _unite(self.metadata_, other.metadata_)
        return model

    def with_params(self, **changes: object) -> Self:
        """A new model of the same rows with other arguments, such as `alpha` or `inference`."""
        model = type(self)(**self._arguments()).set_params(**changes)
        model._check_layout(self.fit_.statistics)
        if refitted := changes.keys() - {"loss", "estimate", "progress"}:
            priors = self.fit_.priors(f"Changing {listing(sorted(refitted))}")
            return self._copy_history_to(model._fit_statistics(priors.statistics))
        return self._copy_history_to(
            model._fit_statistics(self.fit_.statistics, self.fit_.solution)
        )

    def with_posterior(self, tree: "xr.DataTree") -> Self:
        """A new model that predicts from the draws in `tree`, such as `pm.sample()` returns.

        The posterior needs each of the parameters that `to_datatree` exports, with the same dims.
        Coordinates are matched by label. The new model knows no priors, so it has no MAP, and
        refuses whatever would need a refit.

        Chains that disagree raise `ConvergenceError`, and divergences get a warning.
        """
        from bayesnb.bridges.arviz.given_draws import read_posterior

        solution = read_posterior(fit_of(self).naive, tree)
        return self._copy_history_to(
            type(self)(**self._arguments())._fit_statistics(self.fit_.statistics, solution)
        )

    def _with_class_prior(self, prior: ClassPrior) -> Self:
        arguments = self._arguments()
        arguments |= {self._class_prior_argument: prior, "class_alpha": None}
        solution = self.fit_.solution.without_class_draws()
        return self._copy_history_to(
            type(self)(**arguments)._fit_statistics(self.fit_.statistics, solution)
        )

    def _copy_history_to(self, model: Self) -> Self:
        """Give a model of the same rows what the statistics do not record of them."""
        model._classes_declared = self._classes_declared
        model.metadata_ = dict(self.metadata_)
        model._dropped = self._dropped
        return model

    def _check_layout(self, statistics: Statistics) -> None:
        columns = statistics.columns
        statistics.check_layout(
            columns, lay_out(self.settings().families, columns, statistics.sparse)
        )

    def _intake_of(
        self,
        families: Families,
        start: Statistics | None,
        X: Rows,
        y: Labels,
        weights: SampleWeights,
    ) -> Intake:
        table = self._table(X, start and start.columns)
        target = Target.of(y, weights, len(table))
        return Intake.of(start or Statistics.start(table, families), table, target)

    def _collect(
        self, X: Rows, y: Labels, weights: SampleWeights, earlier: Statistics | None
    ) -> Intake:
        families = deepcopy(self.settings().families)
        if earlier:
            self._check_layout(earlier)
        if dask_partitions.is_dask(X):
            each = partial(self._intake_of, families, earlier and earlier.emptied())
            intake = dask_partitions.map_reduce(each, Intake.merge, X, y, weights)
            if earlier:
                intake = replace(intake, statistics=earlier.merge(intake.statistics))
            rows = 2  # at least
        else:
            intake = self._intake_of(families, earlier, X, y, weights)
            rows = 0 if weights is None else int(np.count_nonzero(np.asarray(weights, float)))
        total = intake.statistics.class_count.sum()
        if rows > 1 and 0 < total < max(1.001, LIGHT_WEIGHT * rows):
            warn(
                f"sample_weight sums to {total:.3g}. Weights count rows, so the prior will swamp "
                "the data. Scale them to sum to the number of rows."
            )
        return intake

    def _fit_statistics(
        self,
        statistics: Statistics,
        solution: Solution | None = None,
        classes_declared: bool = False,
        dropped: Dropped | None = None,
    ) -> Self:
        """Fit to these statistics. Nothing is assigned until all has succeeded."""
        if not statistics.by_family:
            raise ValueError("Found 0 samples to fit: X has no rows, or every weight is zero.")
        check.one_of("estimate", self.estimate, ESTIMATES)
        settings, loss = deepcopy(self.settings()), Loss.of(self.loss, statistics.classes)
        fit = model_from(
            statistics, settings, solution or int(as_generator(self.random_state).integers(2**63))
        )
        if solution is None and fit.solution.sample_stats:
            _check_convergence(fit)
        self._set_fitted(fit, loss)
        self._classes_declared = classes_declared
        self._dropped = dropped or {}  # not saved, so a loaded model starts the count again
        return self

    def naive_estimator(self) -> Self:
        return self

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        return description.describe(type(self).__name__, self.fit_)

    @property
    def log_evidence_(self) -> float:
        """The exact log marginal likelihood of the training rows and labels."""
        return fit_of(self).naive.priors("log_evidence_").log_evidence()

    @property
    def alpha_(self) -> Alpha:
        """The λ in use: as given, as chosen by the evidence, or its posterior mean."""
        alphas = fit_of(self).naive.priors("Reading or varying λ").alphas
        given = self._fitted_arguments.get("alpha", 1.0)
        return float(np.mean(alphas["alpha"])) if "alpha" in alphas else given

    def resolved_priors(self) -> pd.DataFrame:
        """Each column's family and resolved prior, as `print(model)` shows them."""
        rows = description.priors(fit_of(self).naive)
        return pd.DataFrame(rows, columns=["column", "family", "prior"])

    def hyperparameters(self) -> pd.DataFrame:
        """Each conjugate prior's numbers beside its posterior's.

        `hyperparameter` is "alpha" for a Dirichlet; "m", "kappa", "a" or "b" for a
        Normal-InverseGamma; and "shape" or "rate" for a Gamma. The class probabilities have no
        `feature`. What is under a `Prior` has no such numbers, and is left out.
        """
        return updates.hyperparameters(fit_of(self).naive)

    def explain_update(
        self, feature: Hashable = None, label: Hashable = None
    ) -> updates.UpdateWorking:
        """The arithmetic from a column's prior to its posterior, in one class or in each.

        Without `feature`, it is that of the class probabilities.

        Examples
        --------
        >>> from bayesnb import BayesianNB, datasets
        >>> BayesianNB().fit(*datasets.li_hang()).explain_update(label=1)
        Class 1
          α = α₀ + count = 1 + 9 = 10
        """
        return updates.explain_update(fit_of(self).naive, feature, label)

    def estimates(self, ci_prob: float = 0.95) -> pd.DataFrame:
        """A row for each parameter: its counts, MLE, MAP, posterior mean and interval."""
        return tables.estimates(fit_of(self).naive, check.probability("ci_prob", ci_prob))

    def contrasts(self, a: Hashable, b: Hashable, ci_prob: float = 0.95) -> pd.DataFrame:
        """Class `a` against `b`: each level's likelihood ratio, and each difference in means.

        `prob_greater` is the probability that a's is the larger, and `prob_direction` that of the
        likelier direction.
        """
        return tables.contrasts(fit_of(self).naive, a, b, check.probability("ci_prob", ci_prob))

    def explain(self, x: Rows, estimate: str | None = None) -> Explanation:
        """One prediction, factor by factor. The row may be a dict, a Series or a flat list."""
        fit = fit_of(self)
        table = self._rows(one_row(x, self.fit_.statistics.columns))
        return explain(fit, self.loss_, table, self._estimate(estimate))

    def to_datatree(
        self,
        X: Rows | None = None,
        y: Labels | None = None,
        features: object = None,
        *,
        joint: bool = False,
    ) -> "xr.DataTree":
        """ArviZ's DataTree, with `posterior`, `prior`, `log_prior`, and `sample_stats` after MCMC.

        X adds `predictions`. With y too, it gains `observed_data`, `log_likelihood` and the
        predictive groups. `features` keeps some columns, or some levels named as "color=green".

        The log likelihood is log P(y | x, θ), which `az.loo` needs. Prefer `loo`, which is exact.
        `joint=True` adds log p(x | θ), which `az.psense_summary` needs.
        That cannot see a flat prior such as Dirichlet(1), and fails if every prior is flat: use
        `plots.smoothing_path` for λ.
        """
        from bayesnb.bridges.arviz import datatree

        keeps = datatree.select(fit_of(self).naive, features)
        if X is None and y is not None:
            raise ValueError("y needs its rows: pass X too.")
        if joint and y is None:
            raise ValueError("joint=True is about the rows' likelihood: pass X and y too.")
        if X is None:
            return datatree.to_datatree(self.fit_, keeps)
        table = self._rows(X)
        codes = None if y is None else Target.of(y, None, len(table)).among(self.classes_).codes
        tree = datatree.to_datatree(self.fit_, keeps, table, codes, joint)
        table.give_warnings()
        return tree

    def coords(self) -> dict[str, list[Any]]:
        """The labels of the parameters' dimensions, for `pm.Model(coords=...)`."""
        return Naming(fit_of(self).naive.blocks).coords

    def pymc_model(
        self, X: Rows, y: Labels, *, into: "pm.Model | None" = None, unlabelled: Rows | None = None
    ) -> "pm.Model":
        """The generative `pm.Model`, with these rows observed.

        Parameters
        ----------
        X, y
            The labelled rows. An unfitted model resolves its priors from them. The variable `y`
            has the class prior alone, so its log likelihood is not log P(y | x).
        into
            A `pm.Model` that defines some parameters, such as `mu`, in your own way. It gains the
            other priors and the likelihood, and is returned.
        unlabelled
            More rows, whose class is summed out.

        Examples
        --------
        ::

            with pm.Model(coords=model.coords()) as own:
                centre = pm.Normal("centre", 0, 10, dims="feature")
                pm.Normal("mu", centre, 1, dims=("class_label", "feature"))
            with model.pymc_model(X, y, into=own):
                tree = pm.sample()
            model.with_posterior(tree).predict_interval(X)
        """
        from bayesnb.bridges.pymc.textbook import textbook_model

        if self.__sklearn_is_fitted__():
            statistics = self.fit_.statistics
            class_block = self.fit_.class_block
            column_blocks = self.fit_.column_blocks
        else:
            intake = self._collect(X, y, None, None)
            intake.check()
            statistics = intake.statistics
            column_blocks = build_column_blocks(statistics, self.settings())
            class_block = build_class_block(statistics, self.settings())
            alphas = chosen_alphas([class_block, *column_blocks])
            class_block = with_alpha(class_block, alphas)
            column_blocks = [with_alpha(block, alphas) for block in column_blocks]
        table = self._table(X, statistics.columns)
        codes = Target.of(y, None, len(table)).among(statistics.classes).codes
        others = None if unlabelled is None else self._table(unlabelled, statistics.columns)
        return textbook_model(class_block, column_blocks, table, codes, others, into)

    def sample(
        self, n: int, *, prior: bool = False, one_draw: bool = False, random_state: Seed = None
    ) -> tuple[pd.DataFrame | sparse.csr_array, Array]:
        """New rows and their labels, `(X, y)`, from the posterior or the prior predictive.

        Each row has its own draw of the parameters. With `one_draw`, they share one, as the rows
        of a real data set do. Without `random_state`, the model's is used.
        """
        rng = as_generator(self.random_state if random_state is None else random_state)
        n = check.whole_number("n", n, 1)
        return simulation.sample(fit_of(self).naive, n, prior, one_draw, rng)

    def loo(self, X: Rows, y: Labels, sample_weight: SampleWeights = None) -> "az.ELPDDataLOO":
        """Leave-one-out log P(y | x) of the training rows, as ArviZ's ELPD object.

        It is exact under conjugate priors, and otherwise from `az.loo`. A row leaves with all its
        weight, and counts once in the total.
        """
        rows = self._labelled(X, y, sample_weight)
        loo.check_training_rows(self.fit_.statistics, rows.table, rows.target)
        return loo.loo(self.fit_, rows.table, rows.target)

    def compare_estimates(
        self,
        X: Rows,
        y: Labels,
        sample_weight: SampleWeights = None,
        *,
        method: str = "loo",
        groups: Groups = None,
    ) -> pd.DataFrame:
        """Score the MLE, MAP, posterior mean and predictive on the same held-out rows.

        Parameters
        ----------
        X, y, sample_weight, method, groups
            As for `evaluate`, except that the rows are the training rows by default.

        Returns
        -------
        DataFrame
            For each estimate: `accuracy`, `log_loss`, `brier`, and `zero_rows`, which counts rows
            whose true class was given probability zero. `note` says why one is undefined.

        Examples
        --------
        >>> from bayesnb import BayesianNB, datasets
        >>> X, y = datasets.watermelon()
        >>> BayesianNB().fit(X, y).compare_estimates(X, y).zero_rows.tolist()
        [2.0, 2.0, 0.0, 0.0]
        """
        return comparison.compare(self.held_out(X, y, sample_weight, method, groups, self.estimate))

    def _saved(self) -> dict[str, object]:
        fit, declared = self.fit_, self._classes_declared
        return {
            "statistics": fit.statistics,
            "solution": fit.solution,
            "classes_declared": declared,
        }

    def _restore(self, saved: dict[str, Any]) -> None:
        self._fit_statistics(saved["statistics"], saved["solution"], saved["classes_declared"])


def _unite(first: Any, second: Any) -> Any:
    """Both models' metadata. Markers and other tuples add up, and otherwise the first's stands."""
    if isinstance(first, dict) and isinstance(second, dict):
        return second | {key: _unite(value, second.get(key)) for key, value in first.items()}
    if isinstance(first, tuple) and isinstance(second, tuple):
        return tuple(dict.fromkeys(first + second))
    return first


def _check_convergence(fit: NaiveModel) -> None:
    from bayesnb.bridges.arviz.datatree import to_datatree

    rhat, name = worst_rhat(fit.solution)
    if rhat > RHAT_LIMIT:
        # Only what NUTS sampled: summed-out Dirichlets may be far too many to export.
        keeps = select_all(fit.blocks)
        for posterior, keep in zip(fit.posteriors, keeps, strict=True):
            if isinstance(posterior, OverAlpha) and posterior is not fit.class_posterior:
                keep.update(dict.fromkeys(keep, np.arange(0)))
        raise ConvergenceError(
            f"MCMC has not converged: R-hat is {rhat:.3g} for {name}, above {RHAT_LIMIT}. Raise "
            "tune and draws, check that the priors suit the columns' units, or use "
            "inference='conjugate'. This error's .datatree holds the run, for az.plot_trace.",
            to_datatree(fit, keeps),
        )
