"""The verdict in plain words: is the model any good, can it be trusted, and what should come next?

`skill.py` and `trust.py` have the rules. This adds what could make them mislead, and the advice.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesnb._util.wording import in_words, quoted
from bayesnb.evaluation import calibration, sentences
from bayesnb.evaluation.leaks import describe_leaks
from bayesnb.evaluation.scores import Scores
from bayesnb.evaluation.skill import judge_skill
from bayesnb.evaluation.trust import ALLOW_FOR_IT, USE_IT, Trust, class_trust, judge_trust


@dataclass(frozen=True)
class Verdict:
    """What the scores mean for someone who would act on the model.

    Attributes
    ----------
    skill
        "better", "ranks", "no better" or "unclear".
    trust
        "yes", "roughly", "no" or "unclear".
    class_trust
        The same for each class's probabilities, in the order of the classes.
    headline, evidence, held_out, probabilities, decisions, advice
        Sentences. `decisions` is empty if there is nothing to say of them.
    warnings
        Sentences on why the scores may mislead.

    Examples
    --------
    >>> from bayesnb import BayesianNB, datasets
    >>> X, y = datasets.iris()
    >>> BayesianNB().fit(X, y).evaluate(X, y, method="loo").verdict.skill
    'better'
    """

    skill: str
    trust: str
    class_trust: tuple[str, ...]
    headline: str
    warnings: tuple[str, ...]
    evidence: str
    held_out: str
    probabilities: str
    decisions: str
    advice: str

    @property
    def is_ready(self) -> bool:
        """Whether nothing stands in the way of using the model."""
        return self.advice == USE_IT

    def sentences(self) -> list[str]:
        """The headline, any warnings, and then the rest, in the order that they are printed."""
        answers = [self.evidence, self.held_out, self.probabilities, self.decisions, self.advice]
        return [self.headline, *self.warnings, *filter(None, answers)]


class Doubt(NamedTuple):
    """A reason why the scores may flatter the model. It rules out praise."""

    warning: str
    advice: str


def judge(result: Scores) -> Verdict:
    circumstances = result.circumstances
    skill = judge_skill(result.sample, result.ranking.lead, result.method == "loo")
    if circumstances.are_training_rows and skill != "no better":
        skill = "unclear"
    checks = calibration.check_calibration(result.sample)
    doubts = _doubts(result)
    found = judge_trust(result, checks, skill)
    if doubts and found.answer != "no":
        found = Trust("unclear", "These rows cannot show whether to trust its probabilities.", "")
    poor_decisions = sentences.poor_decisions(result) if skill in ("better", "ranks") else ""
    advice = doubts[0].advice if doubts else _advice(result, skill, found, poor_decisions)
    return Verdict(
        skill=skill,
        trust=found.answer,
        class_trust=class_trust(result, checks, found.answer),
        headline=sentences.headline(result, skill),
        warnings=tuple(doubt.warning for doubt in doubts),
        evidence=sentences.evidence(result),
        held_out=sentences.how_held_out(result),
        probabilities=found.sentence,
        decisions=" ".join(filter(None, [sentences.decision_scores(result), poor_decisions])),
        advice=advice,
    )


def _doubts(result: Scores) -> list[Doubt]:
    circumstances = result.circumstances
    doubts = []
    if circumstances.are_training_rows:
        warning = (
            "These are the rows that the model was fitted to, so they are not held out, and every "
            "score here flatters it."
        )
        doubts.append(Doubt(warning, "Next, score other rows, or hold these out in turn."))
    if circumstances.leaks:
        names = in_words(list(map(quoted, circumstances.leaks)))
        advice = f"Next, fit again without {names}, unless known at the time of prediction."
        doubts.append(Doubt(describe_leaks(circumstances.leaks), advice))
    if circumstances.runs_stayed_in:
        warning = (
            "Neighbouring rows resemble each other, and a model of given draws cannot be fitted "
            "without them, so the scores may flatter it."
        )
        doubts.append(Doubt(warning, "Next, score rows that it has not seen."))
    return doubts


def _advice(result: Scores, skill: str, found: Trust, poor_decisions: str) -> str:
    blanks = result.circumstances.telling_blanks
    if blanks and (found.answer != "no" or skill != "better"):
        return _blanks_advice(result)
    if np.count_nonzero(result.sample.shares) < 2:
        return found.advice
    if skill == "no better":
        return "Next, look for columns that bear on the label. Do not act on its predictions."
    if skill == "unclear":
        return "Next, collect more labelled rows. Do not act on its predictions until then."
    if poor_decisions and found.advice in (USE_IT, ALLOW_FOR_IT):
        return (
            "Next, set the costs of its mistakes, or a threshold, before you act on its decisions."
        )
    return f"{found.advice} {_blanks_advice(result)}" if blanks else found.advice


def _blanks_advice(result: Scores) -> str:
    names = in_words(list(map(quoted, result.circumstances.telling_blanks)))
    return (
        f"A blank in {names} predicts the label, but the model takes it as no evidence. Next, give "
        "such blanks a level of their own, and fit again."
    )
