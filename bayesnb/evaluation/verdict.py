"""Is the model any good, can its probabilities be trusted, and what should be done next?

Praise needs evidence. With few rows, finding no fault is not the same as finding none there.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from bayesnb._util.arrays import Array, log
from bayesnb.evaluation.calibration import CONFIDENT, FALSE_ALARM, Errors, by_confidence, lump
from bayesnb.evaluation.held_out import average, gain
from bayesnb.results.wording import counted, percent, score

LUCK = 0.002  # the chance below which a lead over guessing is not put down to luck
FEW_ROWS, FEW_RARE = 30, 10  # in all, and outside the commonest class: too few to rule a lead out
ROWS_TO_TRUST, RARE_TO_TRUST = 100, 20
GAP = 0.05  # between how sure the model is and how often it is right: a smaller one is no fault

HEADLINES = {
    "better": "The model does better than guessing.",
    "ranks": "The model ranks rows better than chance, but predicts no better than guessing.",
    "no better": "The model does no better than guessing.",
    "unclear": "There are too few rows to tell whether the model does better than guessing.",
}


@dataclass(frozen=True)
class Verdict:
    """`skill` is "better", "ranks", "no better" or "unclear". `trust` is "yes", "roughly",
    "no" or "unclear". The other fields are sentences."""

    skill: str
    trust: str
    headline: str
    evidence: str
    probabilities: str
    advice: str

    def sentences(self) -> list[str]:
        return [self.headline, self.evidence, self.probabilities, self.advice]


def judge(rows: pd.DataFrame, shares: Array, auc: float, naive: bool) -> Verdict:
    """From held-out rows, as `score_rows` gives them, and the class shares to be beaten."""
    guessed, guess_loss = rows.label == shares.argmax(), -log(shares)[rows.label]
    sizes = np.bincount(rows.label, rows.repeats * (rows.weight > 0))
    skill = _skill(rows, guessed, guess_loss, sizes, auc)
    loss, baseline = average(rows, rows.log_loss), average(rows, guess_loss)
    trust, probabilities = _trust(rows, sizes, skill, loss, baseline)
    evidence = (
        f"On {counted(sizes.sum(), 'held-out row')}, its accuracy is "
        f"{percent(average(rows, rows.right))}, against {percent(average(rows, guessed))} for "
        f"always naming the commonest class. Its log loss, where lower is better, is "
        f"{score(loss)}, against {score(baseline)} for the class shares alone."
    )
    return Verdict(
        skill, trust, HEADLINES[skill], evidence, probabilities, _advice(skill, trust, naive)
    )


def _skill(
    rows: pd.DataFrame, guessed: pd.Series, guess_loss: Array, sizes: Array, auc: float
) -> str:
    n, sizes = sizes.sum(), sizes[sizes > 0]
    if len(sizes) < 2:
        return "unclear"
    # A sign test, on the rows that only one of the model and the guess gets right.
    either = (rows.right & ~guessed, guessed & ~rows.right)
    wins, losses = (np.rint(rows.weight @ each / lump(rows)) for each in either)
    luck = stats.binom.sf(wins - 1, wins + losses, 0.5)
    lead, error = gain(rows, guess_loss)
    # n × lead is the log of how much likelier the labels are under the model than under the guess.
    if luck < LUCK or (lead > 2 * error and n * lead > -np.log(LUCK)):
        return "better"
    auc_error = np.sqrt(np.mean((n + 1) / (12 * sizes * (n - sizes))) / (len(sizes) - 1))
    if auc > 0.5 + 4 * auc_error and lead <= 0:
        return "ranks"
    promising = luck < 0.1 or (lead > 0 and lead + 2 * error > 0.05 * average(rows, guess_loss))
    return "unclear" if promising or n < FEW_ROWS or n - sizes.max() < FEW_RARE else "no better"


def _trust(
    rows: pd.DataFrame, sizes: Array, skill: str, loss: float, baseline: float
) -> tuple[str, str]:
    errors = Errors.of(rows)
    record = (
        f"of the {counted(errors.rows, 'row')} on which it is at least {CONFIDENT:.0%} sure, it "
        f"expects to get {errors.expected:,.0f} wrong, and gets {errors.made:,.0f} wrong"
    )
    if errors.overconfident:
        return "no", f"Do not trust its probabilities. They are overconfident: {record}."
    if loss > 1.02 * baseline:
        return "no", "Do not trust its probabilities. They score worse than the class shares."
    if skill in ("no better", "ranks"):
        return "no", "Do not rely on its probabilities. They say no more than the class shares."
    if fault := _worst_band(rows):
        return fault
    enough = sizes.sum() >= ROWS_TO_TRUST and sizes.sum() - sizes.max() >= RARE_TO_TRUST
    suspect = errors.surprise < 0.05 and errors.made > 1.25 * errors.expected
    if suspect:
        return "unclear", f"Its probabilities may be overconfident: {record}."
    if skill == "unclear" or not enough:
        return "unclear", "There are too few rows to tell whether to trust its probabilities."
    return "yes", (
        "Its probabilities can be trusted on rows like these: "
        f"{record if errors.rows >= FEW_ROWS else 'it is right about as often as it expects'}."
    )


def _worst_band(rows: pd.DataFrame) -> tuple[str, str] | None:
    """Where being right is rarer or commoner than the model says, beyond chance, if anywhere."""
    bands = by_confidence(rows)
    n = np.rint(bands.rows / lump(rows))
    right, count = np.rint(n * bands.accuracy), stats.binom(n, bands.confidence.clip(0, 1))
    surprise = np.minimum(count.cdf(right), count.sf(right - 1))
    gap = (bands.confidence - bands.accuracy).abs()
    sure_but_wrong = (bands.confidence > 0.99) & (bands.accuracy < 0.98)
    faults = gap[(surprise < FALSE_ALARM / 2) & ((gap > GAP) | sure_but_wrong)]
    if faults.empty:
        return None
    worst = faults.index[-1]  # the surest, since those are the rows that people act on
    band = bands.loc[worst]
    record = (
        f"on {counted(band.rows, 'row')} it is {percent(band.confidence)} sure on average, and "
        f"right in {percent(band.accuracy)}."
    )
    if sure_but_wrong[worst] or band.confidence - band.accuracy > 3 * GAP:
        return "no", f"Do not trust its probabilities. They are overconfident: {record}"
    fault = "bold" if band.confidence > band.accuracy else "cautious"
    return "roughly", f"Its probabilities are only roughly right. Some are too {fault}: {record}"


def _advice(skill: str, trust: str, naive: bool) -> str:
    if skill == "unclear":
        return "Next, collect more labelled rows. Do not act on its predictions until then."
    if skill == "no better":
        return "Next, look for columns that bear on the label. Do not act on its predictions."
    if trust == "yes":
        return "Next, use it on new rows, and score it again when their labels are known."
    if trust != "unclear" and naive:
        return "Next, try the semi-naive model, which allows for columns that repeat each other."
    if trust == "roughly":
        return "Next, use it on new rows, but allow for that error where a decision is close."
    return "Next, collect more labelled rows. Until then, read a probability only as a ranking."
