"""--model: choose between the naive model and the semi-naive one."""

from collections.abc import Callable
from dataclasses import replace

from bayesnb.estimators import BayesianNB, SemiNaiveNB
from bayesnb.estimators.base import Classifier
from bayesnb.evaluation.held_out import average, gain
from bayesnb.families.prior import Prior
from bayesnb.report.findings import Findings
from bayesnb.results.wording import score

CHOICES = ("auto", "naive", "semi-naive")
STANDARD_ERRORS = 2


def semi_naive(naive: BayesianNB) -> SemiNaiveNB:
    """The unfitted model with the same arguments, or an error if they need a naive model."""
    given = naive.get_params(deep=False)
    asked = {
        "MCMC": given["inference"] == "mcmc",
        "plug-in estimate": given["estimate"] != "predictive",
        "Prior": any(isinstance(value, Prior) for value in given.values()),
        "class_alpha": given["class_alpha"] is not None,
    }
    for name in filter(asked.get, asked):
        raise ValueError(f"The semi-naive model takes no {name}.")
    model = SemiNaiveNB(**{name: given[name] for name in SemiNaiveNB().get_params().keys() & given})
    model.settings()
    return model


def choose(kind: str, model: BayesianNB, fit: Callable[[Classifier], Findings]) -> Findings:
    """`fit` fits a model to the file, and scores it on held-out rows."""
    if kind != "auto":
        return fit(model if kind == "naive" else semi_naive(model))
    naive = fit(model)
    try:
        weighted = fit(semi_naive(model))
    except (TypeError, ValueError) as error:
        naive.choice = f"Chose the naive model. {error}"
        return naive
    rows = weighted.evaluation.rows  # of a large table, these are only a sample
    rival = naive.evaluation.rows.log_loss.loc[rows.index]
    lead, error_of_lead = gain(rows, rival)
    own, other = score(average(rows, rows.log_loss)), score(average(rows, rival))
    if lead > max(STANDARD_ERRORS * error_of_lead, 1e-9):
        weighted.choice = (
            f"Chose the semi-naive model, whose held-out log loss of {own} is clearly better than "
            f"the naive model's {other}."
        )
        return weighted
    naive.choice = (
        f"Chose the naive model, whose held-out log loss of {other} is not clearly worse than the "
        f"semi-naive model's {own}."
    )
    if lead <= 0:  # so the verdict must not send the user to it
        naive.evaluation = replace(naive.evaluation, naive=False)
    return naive
