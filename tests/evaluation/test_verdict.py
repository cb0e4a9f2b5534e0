"""The verdict, on probabilities whose faults are known."""

import numpy as np
import pytest
from scipy.special import expit, log_expit
from sklearn.metrics import roc_auc_score

from bayesnb import BayesianNB, datasets
from bayesnb.data import Table, Target
from bayesnb.evaluation.held_out import HeldOut, score_rows
from bayesnb.evaluation.verdict import judge
from bayesnb.results.wording import chance, chances, counted


def verdict(n, truth=2.0, said=2.0, offset=0.0, naive=True, repeats=1):
    """The true log odds are `truth`·x + `offset`, and the model's are `said`·x + `offset`."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    y = (rng.random(n) < expit(truth * x + offset)) * 1
    target = Target.of(y, np.full(n, repeats), n)
    held_out = HeldOut("test", Table.of(x[:, None]), target, np.ones(n), None)
    rows = score_rows(held_out, log_expit(np.outer(said * x + offset, [-1, 1])))
    return judge(rows, np.bincount(y) / n, roc_auc_score(y, x), naive)


@pytest.mark.parametrize(
    ("arguments", "skill", "trust", "advice"),
    [
        ({"n": 2000}, "better", "yes", "use it"),
        ({"n": 60, "truth": 4, "said": 4}, "better", "unclear", "collect more"),
        ({"n": 12}, "unclear", "unclear", "collect more"),
        ({"n": 12, "repeats": 0.5}, "unclear", "unclear", "collect more"),
        ({"n": 2000, "said": 6}, "better", "no", "semi-naive"),
        ({"n": 2000, "said": 6, "naive": False}, "better", "no", "only as a ranking"),
        ({"n": 2000, "said": 1, "naive": False}, "better", "roughly", "allow for"),
        ({"n": 2000, "truth": 0, "said": 0.01}, "no better", "no", "look for columns"),
        ({"n": 200, "truth": 0, "said": 1}, "no better", "no", "look for columns"),
        ({"n": 4000, "truth": 1, "said": 6, "offset": -3}, "ranks", "no", "semi-naive"),
    ],
)
def test_each_case(arguments, skill, trust, advice):
    found = verdict(**arguments)
    assert (found.skill, found.trust) == (skill, trust)
    assert advice in found.advice


def test_a_weight_is_so_many_rows_of_evidence():
    assert verdict(12, repeats=100).skill == "better"


def test_the_watermelons_are_not_praised():
    X, y = datasets.watermelon()
    result = BayesianNB().fit(X, y).evaluate(X, y, method="loo")
    assert (result.verdict.skill, result.verdict.trust) == ("unclear", "no")
    assert "0.801, against 0.691" in str(result)


@pytest.mark.parametrize("n", [15, 60, 400])
def test_noise_is_not_praised(n):
    rng, y, praised = np.random.default_rng(0), np.arange(n) % 3 == 0, 0
    for X in rng.normal(size=(30, n, 5)):
        found = BayesianNB().fit(X, y).evaluate(X, y, method="loo").verdict
        praised += found.skill in ("better", "ranks") or found.trust == "yes"
    assert praised <= 1  # at a rate of 1%, two in 30 would come 4% of the time


def test_wording():
    assert [counted(1, "column"), counted(1200, "class")] == ["1 column", "1,200 classes"]
    assert [chance(0.99951), chance(1e-9), chance(0.5)] == ["> 0.999", "< 0.001", "0.500"]
    assert chances(0.9999, 1) == "> 0.999"
