"""Looking inside a fitted model, checking it, and saving it. The work is done elsewhere."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from bayesnb import description, simulation, tables
from bayesnb.arguments import one_of, probability, whole_number
from bayesnb.checking import comparison, diagnosis, loo
from bayesnb.checking.held_out import HeldOut
from bayesnb.estimator.fitting import as_generator
from bayesnb.estimator.predicting import Predicting
from bayesnb.explanation import Explanation, explain, one_row
from bayesnb.inference.evidence import chosen_alphas, with_alpha
from bayesnb.inference.fit import Fit
from bayesnb.inference.solve import build_blocks
from bayesnb.numerics import Array, log_softmax
from bayesnb.table import Table
from bayesnb.tags import TAGS
from bayesnb.target import Target

SAVED_DRAWS = 1_000_000  # a file includes draws for ArviZ up to this many values


class Inspecting(Predicting):
    @property
    def _fitted(self) -> Fit:
        check_is_fitted(self)
        return self.fit_

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        return description.describe(type(self).__name__, self.fit_, self.fit_.statistics)

    @property
    def log_evidence_(self) -> float:
        """The exact log marginal likelihood of the training rows and labels."""
        return self._fitted.log_evidence()

    @property
    def alpha_(self) -> Any:
        """The λ in use: as given, as chosen by the evidence, or its posterior mean."""
        alphas = self._fitted.solution.alphas
        return (
            float(np.mean(alphas["alpha"]))
            if "alpha" in alphas
            else self._fitted_arguments.get("alpha", 1.0)
        )

    def resolved_priors(self) -> pd.DataFrame:
        """Each column's family and resolved prior, as `print(model)` shows them."""
        rows = description.priors(self._fitted, self.fit_.statistics)
        return pd.DataFrame(rows, columns=["column", "family", "prior"])

    def estimates(self, ci_prob: float = 0.95) -> pd.DataFrame:
        """A row for each parameter: its counts, MLE, MAP, posterior mean and interval."""
        return tables.estimates(self._fitted, probability("ci_prob", ci_prob))

    def contrasts(self, a: Any, b: Any, ci_prob: float = 0.95) -> pd.DataFrame:
        """Class `a` against `b`: each level's likelihood ratio, and each difference in means.

        `prob_greater` is the probability that a's is the larger, and `prob_direction` that of the
        likelier direction.
        """
        return tables.contrasts(self._fitted, a, b, probability("ci_prob", ci_prob))

    def explain(self, x: Any, estimate: str | None = None) -> Explanation:
        """One prediction, factor by factor. The row may be a dict, a Series or a flat list."""
        fit = self._fitted
        table = self._rows(one_row(x, self.fit_.statistics.columns))
        return explain(fit, self.loss_, table, self._estimate(estimate))

    def to_datatree(self, X: Any = None, y: Any = None, features: Any = None) -> Any:
        """ArviZ's DataTree, with `posterior`, `prior`, and `sample_stats` after MCMC.

        X adds `predictions`. With y too, it gains `observed_data`, `log_likelihood` and the
        predictive groups. `features` keeps some columns, or some levels named as "color=green".
        """
        from bayesnb import datatree

        keeps = datatree.select(self._fitted, self.fit_.statistics.columns, features)
        if X is None and y is not None:
            raise ValueError("y needs its rows: pass X too.")
        table = None if X is None else self._rows(X)
        codes = None if table is None or y is None else self._labelled(table, y, None).codes
        tree = datatree.to_datatree(self.fit_, keeps, table, codes)
        if table is not None:
            table.give_warnings()
        return tree

    def pymc_model(self, X: Any, y: Any) -> Any:
        """The generative `pm.Model`, with these rows observed.

        A fitted model gives its own priors. Otherwise they are resolved from X and y.
        """
        from bayesnb.inference.textbook import textbook_model

        if self.__sklearn_is_fitted__():
            statistics, blocks = self.fit_.statistics, self.fit_.blocks
        else:
            statistics = self._collect(X, y, None, None)
            blocks = build_blocks(statistics, self._settings())
            alphas = chosen_alphas(blocks)
            blocks = [with_alpha(block, alphas) for block in blocks]
        table = self._table(X, statistics.columns)
        codes = Target.of(y, None, len(table)).among(statistics.classes).codes
        return textbook_model(
            blocks, lambda build, block, theta: block.observe_rows(build, theta, table, codes)
        )

    def sample(
        self, n: int, *, prior: bool = False, one_draw: bool = False, random_state: Any = None
    ) -> tuple[Any, Any]:
        """New rows and their labels, `(X, y)`, from the posterior or the prior predictive.

        Each row has its own draw of the parameters. With `one_draw`, they share one, as the rows
        of a real data set do. Without `random_state`, the model's is used.
        """
        rng = as_generator(self.random_state if random_state is None else random_state)
        n = whole_number("n", n, 1)
        return simulation.sample(self._fitted, self.fit_.statistics, n, prior, one_draw, rng)

    def _labelled(self, table: Table, y: Any, sample_weight: Any) -> Target:
        target = Target.of(y, sample_weight, len(table))
        target.check_comparable(self.classes_)
        return target.among(self.classes_)

    def _held_out(
        self, X: Any, y: Any, sample_weight: Any, method: str, estimate: str = "predictive"
    ) -> HeldOut:
        """The rows that have weight. `estimate` is the one whose warnings the user hears."""
        table, fit = self._rows(X), self.fit_
        target = self._labelled(table, y, sample_weight)
        if not target.weights.all():
            table, target = table.rows(target.weights > 0), target[target.weights > 0]
        if one_of("method", method, ("loo", "test")) == "loo":
            loo.check_training_rows(self.fit_.statistics, table, target)
            left_out = partial(loo.loo_log_proba, fit, table, target.one_repeat())
            return HeldOut(method, table, target, fit.emphasis()[target.codes], left_out)

        def log_proba(each: str) -> Array:
            rows = table if each == estimate else table.quiet()
            result = self._each_chunk(rows, lambda x: log_softmax(fit.log_scores(x, each)))
            if each == estimate:
                table.give_warnings()
            return result

        return HeldOut(method, table, target, np.ones(len(table)), log_proba)

    def loo(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Leave-one-out log P(y | x) of the training rows, as ArviZ's ELPD object.

        It is exact under conjugate priors, and otherwise from `az.loo`. A row leaves with all its
        weight, and counts once in the total.
        """
        rows = self._held_out(X, y, sample_weight, "loo")
        return loo.loo(self.fit_, rows.table, rows.target)

    def compare_estimates(
        self, X: Any, y: Any, sample_weight: Any = None, *, method: str = "loo"
    ) -> pd.DataFrame:
        """Score the MLE, MAP, posterior mean and predictive on the same rows.

        `method="loo"` takes the training rows, and `"test"` any others. `zero_rows` counts rows
        whose true class was given probability zero. A weight counts as that many repeats.
        """
        return comparison.compare(self._held_out(X, y, sample_weight, method, self.estimate))

    def diagnose(
        self, X: Any, y: Any, sample_weight: Any = None, *, method: str = "loo"
    ) -> diagnosis.Diagnosis:
        """Check the naive assumption: overconfidence, and dependent pairs of columns."""
        rows = self._held_out(X, y, sample_weight, method)
        return diagnosis.diagnose(self.fit_, rows)

    def save(self, path: Any) -> None:
        """Write one netCDF file, atomically. `bayesnb.load` and `az.from_netcdf` open it."""
        from bayesnb import datatree, storage

        arguments, fit = self._arguments(), self.fit_
        if isinstance(arguments["random_state"], np.random.RandomState | np.random.Generator):
            arguments["random_state"] = fit.solution.seed
        content = {
            "estimator": next(TAGS[c] for c in type(self).__mro__ if c in TAGS),
            "arguments": arguments,
            "statistics": self.fit_.statistics,
            "solution": fit.solution,
            "classes_declared": self._classes_declared,
            "metadata": self.metadata_,
        }
        small = sum(block.size for block in fit.blocks) * fit.size <= SAVED_DRAWS
        if not small:
            draws = max(SAVED_DRAWS // 10 // (len(self.classes_) * fit.solution.chains), 1)
            fit = Fit(fit.statistics, fit.settings, fit.solution.shortened(draws))
        keeps = datatree.select(fit, self.fit_.statistics.columns, None if small else [])
        storage.write(path, content, datatree.to_datatree(fit, keeps))
