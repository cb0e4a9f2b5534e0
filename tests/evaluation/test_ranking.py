import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from bayesnb import BayesianNB, SemiNaiveNB, Text
from bayesnb.evaluation import ranking
from bayesnb.evaluation.words import RATIO_DRAWS


def table(n=600, seed=0):
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.4
    X = {
        "many": rng.integers(n // 3, size=n).astype(str),  # fits the training rows, and no others
        "noise": rng.normal(size=n),
        "skewed": np.exp(rng.normal(-4 * ill, 3)),
        "spread": rng.normal(0, 1 + ill),
        "test": np.where(ill ^ (rng.random(n) < 0.1), "pos", "neg"),
        "same": 1.5,
    }
    return pd.DataFrame(X), np.where(ill, "ill", "well")


@pytest.mark.parametrize("kind", [BayesianNB, SemiNaiveNB])
@pytest.mark.parametrize(("method", "seed"), [("loo", 0), ("test", 1)])
def test_columns_are_ranked_with_their_directions(kind, method, seed):
    found = kind().fit(*table()).rank_columns(*table(seed=seed), method=method)
    assert found.feature[:3].tolist() == ["test", "skewed", "spread"]
    assert (found.worth[3:] <= 2 * found.error[3:]).all()
    assert found.direction[:3].tolist() == [
        "'pos' points to 'ill'; 'neg' points to 'well'",
        "higher points to 'well'; lower points to 'ill'",
        "values far from the middle point to 'ill'",
    ]


def test_worth_is_the_log_loss_that_refits_on_one_column_save(monkeypatch):
    monkeypatch.setattr("bayesnb.evaluation.gains.STRENGTHS", (1,))
    X, y = table(40)
    shares, gains = pd.Series(y).value_counts(normalize=True), []
    for i, others in enumerate(~np.eye(40, dtype=bool)):
        model = BayesianNB(class_prior=shares).fit(X[["test"]][others], y[others])
        gains.append(model.predict_log_proba(X[~others])[0, int(y[i] == "well")])
    gains -= np.log(shares[y].to_numpy())
    found = BayesianNB().fit(X, y).rank_columns(X, y).set_index("feature").loc["test"]
    expected = np.array([gains.mean(), gains.std() / np.sqrt(40)]) / stats.entropy(shares)
    assert_allclose([found.worth, found.error], expected)


def test_a_sample_of_the_rows_is_still_left_out(monkeypatch):
    monkeypatch.setattr(ranking, "MOST_TERMS", 1)
    X, y = table(1500)
    found = BayesianNB().fit(X, y).rank_columns(X, y).set_index("feature")
    assert found.worth["many"] < 2 * found.error["many"] < found.worth["test"]


def test_words_are_ranked_by_what_is_sure():
    texts = ["win now"] * 20 + ["lottery"] + ["lunch now"] * 30 + ["win lunch"] * 2
    model = BayesianNB(Text()).fit(pd.DataFrame({"t": texts}), ["spam"] * 21 + ["ham"] * 32)
    words = model.rank_words(1)
    assert words[["label", "word"]].to_numpy().tolist() == [["ham", "lunch"], ["spam", "win"]]
    spam, ham = stats.beta(21, 24), stats.beta(3, 65)  # the counts of "win" and the rest, plus λ
    for name, share in [("lower", 0.025), ("ratio", 0.5), ("upper", 0.975)]:
        below = integrate.quad(lambda t, r=words[name][1]: spam.cdf(r * t) * ham.pdf(t), 0, 1)[0]
        assert abs(below - share) < 4 * np.sqrt(share * (1 - share) / RATIO_DRAWS)
    assert BayesianNB().fit(*table()).rank_words().empty
