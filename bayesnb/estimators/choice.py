"""Choose between the naive model and the semi-naive one, on the same held-out rows."""

from typing import Any, NamedTuple

import numpy as np

from bayesnb._data import Labels, Rows, SampleWeights
from bayesnb._data.labelled import Groups, without_order_check
from bayesnb._data.tokeniser import caching_tokens
from bayesnb._util.arguments import is_keyed
from bayesnb._util.arrays import Array
from bayesnb._util.errors import warn
from bayesnb._util.wording import score
from bayesnb.estimators.holding_out import hold_out_rows, labelled_rows
from bayesnb.estimators.naive import BayesianNB
from bayesnb.estimators.semi_naive import NEIGHBOURS_WARNING, SemiNaiveNB
from bayesnb.estimators.state import check_arguments
from bayesnb.evaluation.calibration import check_calibration, overconfident
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.evaluation.scored_rows import ScoredRows, average
from bayesnb.families.prior import Prior

TOLERANCE = 0.02  # the simpler model is kept if its log loss is within this fraction of the other's


@caching_tokens
def choose_model(
    X: Rows,
    y: Labels,
    groups: Groups = None,
    *,
    sample_weight: SampleWeights = None,
    unlabelled: Rows | None = None,
    **arguments: Any,
) -> BayesianNB | SemiNaiveNB:
    """Fit whichever of `BayesianNB` and `SemiNaiveNB` does better, as `bayesnb fit` does.

    The naive model is kept only if it is not overconfident, and its held-out log loss is within 2%
    of the other's, or lower.

    Parameters
    ----------
    X, y, groups, sample_weight, unlabelled
        As for `SemiNaiveNB.fit`, in memory. Only that model learns from unlabelled rows.
    **arguments
        Those of `BayesianNB`. One that only the naive model takes, such as `inference="mcmc"`,
        settles the choice.

    Returns
    -------
    BayesianNB or SemiNaiveNB
        Fitted to all the rows.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from bayesnb import choose_model
    >>> choose_model(*load_breast_cancer(return_X_y=True))
    SemiNaiveNB()
    """
    naive = BayesianNB(**arguments)
    if needs_naive(naive) and unlabelled is None:
        return naive.fit(X, y, sample_weight)
    choice = compare_models(naive, X, y, sample_weight, groups, "loo", unlabelled=unlabelled)
    if choice.held_out.neighbours_are_alike:
        warn(NEIGHBOURS_WARNING)
    return choice.model


class ModelChoice(NamedTuple):
    """The model that was kept, its held-out rows, and why, in a sentence."""

    model: BayesianNB | SemiNaiveNB
    held_out: HeldOut
    reason: str
    of_naive: HeldOut | None = None  # the naive model's held-out rows, if it was tried and lost


def compare_models(
    naive: BayesianNB,
    X: Rows,
    y: Labels,
    sample_weight: SampleWeights,
    groups: Groups,
    method: str,
    times: Array | None = None,
    unlabelled: Rows | None = None,
    unlabelled_times: Array | None = None,
) -> ModelChoice:
    """Fit an unfitted naive model and its semi-naive twin, and keep one."""
    semi = semi_naive(naive)
    semi.fit(X, y, sample_weight, without_order_check(groups), unlabelled=unlabelled)
    rows = labelled_rows(semi, X, y, sample_weight, groups)
    of_naive = hold_out_rows(semi.naive_, rows, method, times=times)
    if of_naive.grouping.count() < 2:
        return ModelChoice(semi.naive_, of_naive, "Chose the naive model, as the rows are too few.")
    of_semi = hold_out_rows(semi, rows, method, "predictive", times, unlabelled, unlabelled_times)
    naive_scores = ScoredRows.of(of_naive, "predictive")
    semi_scores = ScoredRows.of(of_semi, "predictive")
    # Of a large table, the semi-naive model scores only a sample.
    in_both = np.isin(of_naive.rows.positions[of_naive.weights > 0], of_semi.rows.positions)
    naive_rows = naive_scores.rows[in_both]
    naive_loss = average(naive_rows, naive_rows.log_loss)
    semi_loss = average(semi_scores.rows, semi_scores.rows.log_loss)
    losses = f"held-out log loss is {score(naive_loss)}, against the other's {score(semi_loss)}"
    # The naive model's own verdict uses all its rows, and so may give another log loss.
    if not in_both.all():
        losses += ", on the rows that both scored"
    if naive_loss > (1 + TOLERANCE) * semi_loss + 1e-9:
        reason = f"Chose the semi-naive model: the naive one's {losses}."
        return ModelChoice(semi, of_semi, reason, of_naive)
    if len(overconfident(check_calibration(naive_scores.bounded()))):
        reason = "Chose the semi-naive model: the naive one is overconfident."
        return ModelChoice(semi, of_semi, reason, of_naive)
    reason = f"Chose the naive model: it is not overconfident, and its {losses}."
    return ModelChoice(semi.naive_, of_naive, reason)


def needs_naive(naive: BayesianNB) -> str:
    """Which of the model's arguments the semi-naive model cannot take, in words, if any."""
    arguments = naive.get_params(deep=False)
    declared = arguments["families"]
    families = declared.values() if is_keyed(declared) else [declared]
    argument_sets = [arguments, *(getattr(family, "__dict__", {}) for family in families)]
    values = [value for named in argument_sets for value in named.values()]
    alphas = [named.get("alpha") for named in argument_sets]
    asked = {
        "MCMC": arguments["inference"] == "mcmc",
        "plug-in estimate": arguments["estimate"] != "predictive",
        "Prior": any(isinstance(value, Prior) for value in values),
        "class_alpha": arguments["class_alpha"] is not None,
        "alpha of 0": any(map(_holds_zero, alphas)),
    }
    return next((name for name, is_asked in asked.items() if is_asked), "")


def _holds_zero(alpha: object) -> bool:
    if is_keyed(alpha):
        return any(_holds_zero(value) for _, value in alpha.items())
    return bool(np.any(np.asarray(alpha, dtype=object) == 0))


def semi_naive(naive: BayesianNB) -> SemiNaiveNB:
    """The unfitted model with the same arguments, or an error if they need a naive model."""
    obstacle = needs_naive(naive)
    if obstacle:
        raise ValueError(f"The semi-naive model takes no {obstacle}.")
    arguments = naive.get_params(deep=False)
    shared = SemiNaiveNB().get_params(deep=False).keys() & arguments.keys()
    model = SemiNaiveNB(**{name: arguments[name] for name in shared})
    check_arguments(model)
    return model
