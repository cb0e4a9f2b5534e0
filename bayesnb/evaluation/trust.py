"""Can the probabilities be trusted?

Praise needs evidence. Finding no fault in a few rows is not the same as finding that there is none,
so the rows must also be enough to rule a grave fault out.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnb._util.arrays import log
from bayesnb._util.wording import percent
from bayesnb.evaluation import calibration
from bayesnb.evaluation.calibration import GRAVE_ODDS, LIKELIEST, ODDS
from bayesnb.evaluation.causes import moved_mix
from bayesnb.evaluation.scores import Scores
from bayesnb.evaluation.sentences import class_names, describe_check

NEGLIGIBLE = 0.01  # of the rows
SLACK = 0.005
LARGE_BAND = 0.1
GRAVE_POINTS = 0.15

USE_IT = "Next, use it on new rows, and score it again when their labels are known."
ALLOW_FOR_IT = "Next, use it on new rows, but allow for that error where a decision is close."
COLLECT_MORE = "Next, collect more labelled rows. Until then, read a probability only as a ranking."
TRY_SEMI_NAIVE = "Next, try the semi-naive model, which allows for columns that repeat each other."


class Trust(NamedTuple):
    answer: str
    sentence: str
    advice: str


def judge_trust(result: Scores, checks: pd.DataFrame, skill: str) -> Trust:
    """The first of these that holds gives the answer."""
    sample = result.sample
    if np.count_nonzero(sample.shares) < 2:
        advice = "Next, score rows that include every class."
        return Trust("unclear", "Rows of one class cannot show whether to trust it.", advice)
    is_worse = sample.gain_over(-log(sample.shares)[sample.labels]).value < 0
    wrong_mix = _wrong_mix(result) if checks.hint.any() or is_worse else None
    if wrong_mix:
        return wrong_mix
    if result.circumstances.oversampled and skill != "no better":
        return _oversampled(result, *result.circumstances.oversampled)
    if len(grave_faults(checks)):
        return _grave_fault(result, calibration.worst(grave_faults(checks)))
    if skill == "no better":
        sentence = "Do not rely on its probabilities. They say no more than the class shares."
        return Trust("no", sentence, "")
    if is_worse:
        sentence = "Do not trust its probabilities. They score worse than the class shares."
        return Trust("no", sentence, _remedy(result))
    if checks.fault.any():
        return _mild_fault(result, calibration.worst(checks[checks.fault]))
    if checks.hint.any():
        return _possible_fault(result, calibration.worst(checks[checks.hint]))
    return _trust_without_fault(result, checks, skill)


def _remedy(result: Scores, otherwise: str = COLLECT_MORE) -> str:
    return TRY_SEMI_NAIVE if result.suggests_semi_naive else otherwise


def _grave_fault(result: Scores, check: pd.Series) -> Trust:
    fault = "They are overconfident" if check.bold else "They are wrong for a whole class"
    record = describe_check(result.classes, check)
    return Trust("no", f"Do not trust its probabilities. {fault}: {record}.", _remedy(result))


def _mild_fault(result: Scores, check: pd.Series) -> Trust:
    fault = "bold" if check.bold else "cautious"
    record = describe_check(result.classes, check)
    sentence = f"Its probabilities are only roughly right. Some are too {fault}: {record}."
    return Trust("roughly", sentence, _remedy(result, ALLOW_FOR_IT))


def _possible_fault(result: Scores, check: pd.Series) -> Trust:
    fault = "overconfident" if check.bold else "wrong"
    sentence = f"Its probabilities may be {fault}: {describe_check(result.classes, check)}."
    return Trust("unclear", sentence, _remedy(result) if check.bold else COLLECT_MORE)


def _trust_without_fault(result: Scores, checks: pd.DataFrame, skill: str) -> Trust:
    negligible = negligible_classes(checks, len(result.classes))
    lacking = unproven(checks[~checks.label.isin(negligible)], result.sample.weights.sum())
    if skill != "better" or len(lacking):
        scarce = lacking.label[lacking.family == "total"].tolist()
        which = f" of {class_names(result, scarce)}" if scarce and skill == "better" else ""
        noun = "rows" if result.sample.units.kind == "rows" else "independent rows"
        sentence = f"There are too few {noun}{which} to tell whether to trust its probabilities."
        return Trust("unclear", sentence, COLLECT_MORE)
    confident = checks[checks.family == "confident"]
    record = "each class is about as common as it expects"
    if len(confident):
        record += f", and {describe_check(result.classes, confident.iloc[0])}"
    sentence = f"Its probabilities can be trusted on rows like these: {record}."
    if negligible:
        sentence += (
            f" That leaves out {class_names(result, negligible)}, with too few rows to check."
        )
    return Trust("yes", sentence, USE_IT)


def _wrong_mix(result: Scores) -> Trust | None:
    """Training rows have the model's own mix, so only other rows can have moved."""
    moved = None if result.method == "loo" else moved_mix(result.sample, result.shares)
    if moved is None:
        return None
    sentence = (
        "Do not trust its probabilities here. The mix of classes has moved: "
        f"{class_names(result, [moved.label])} is {percent(moved.now)} of these rows, and the "
        f"model expects {percent(moved.before)}."
    )
    if moved.is_mended:
        advice = (
            "Next, move the model to the new prevalence with with_class_prior, which mends its "
            "probabilities on these rows. For rows without labels, predict_shares finds the "
            "prevalence."
        )
    else:
        advice = (
            "Moving the model to the new prevalence with with_class_prior does not mend them by "
            "itself. Next, fit it to rows like these"
            + (", and try the semi-naive model." if result.suggests_semi_naive else ".")
        )
    return Trust("no", sentence, advice)


def _oversampled(result: Scores, k: int, times: float) -> Trust:
    sentence = (
        "Do not trust its probabilities. Copies or weights make each row of "
        f"{class_names(result, [k])} count {times:.3g} times over, so they are for a mix of "
        "classes that new rows will not have."
    )
    advice = (
        "Next, move the model to the real prevalence with with_class_prior, and score it again."
    )
    return Trust("no", sentence, advice)


def class_trust(result: Scores, checks: pd.DataFrame, overall: str) -> tuple[str, ...]:
    """A class is not praised on its own while the model as a whole is in doubt."""
    if len(result.classes) <= 2:
        return (overall,) * len(result.classes)
    answers = []
    for _, of_class in checks[checks.label != LIKELIEST].groupby("label"):
        answer = judge_checks(of_class, result.sample.weights.sum())
        answers.append("unclear" if answer == "yes" and overall in ("no", "unclear") else answer)
    return tuple(answers)


def judge_checks(checks: pd.DataFrame, n_rows: float) -> str:
    """ "no", "roughly", "unclear" or "yes", from `check_calibration`'s table or a part of it."""
    if len(grave_faults(checks)):
        return "no"
    if checks.fault.any():
        return "roughly"
    return "unclear" if checks.hint.any() or len(unproven(checks, n_rows)) else "yes"


def grave_faults(checks: pd.DataFrame) -> pd.DataFrame:
    """A class's total is wrong, or bold probabilities are out by a factor of two in their odds."""
    is_grave = (checks.family == "total") | (checks.bold & (checks.odds > GRAVE_ODDS))
    return checks[checks.fault & is_grave]


def unproven(checks: pd.DataFrame, n_rows: float) -> pd.DataFrame:
    """The checks whose 90% interval reaches a grave fault, for want of rows.

    That is a class twice or half as common as the model says; a factor of 1.5 in the mistakes among
    its confident predictions, give or take one row in 200; or 15 points in a band
    that holds a tenth of the rows.
    """
    lower, upper = calibration.true_shares(checks)
    said = checks.said.to_numpy()
    share_of_rows = checks.rows.to_numpy() / n_rows
    slack = SLACK / share_of_rows
    may_be_bold = 1 - lower > (1 - said) * ODDS + slack
    may_be_cautious = 1 - upper < (1 - said) / ODDS - slack
    may_be_grave = {
        "total": (upper > GRAVE_ODDS * said) | (lower < said / GRAVE_ODDS),
        "confident": may_be_bold | may_be_cautious,
        "band": (np.maximum(upper - said, said - lower) > GRAVE_POINTS)
        & (share_of_rows > LARGE_BAND),
    }
    in_family = [checks.family == family for family in may_be_grave]
    return checks[np.select(in_family, list(may_be_grave.values()), False)]


def negligible_classes(checks: pd.DataFrame, n_classes: int) -> list[int]:
    """Among several classes, those too rare to check, or to hold back praise for the others."""
    totals = checks[checks.family == "total"]
    is_rare = np.maximum(totals.said, totals.seen) < NEGLIGIBLE
    rare = totals[
        is_rare & ~totals.hint & totals.index.isin(unproven(totals, totals.rows.max()).index)
    ]
    return rare.label.tolist() if n_classes - len(rare) >= 2 else []
