import matplotlib.pyplot as plt
import pytest

from bayesnb import BayesianNB, datasets
from bayesnb.plots.shares import shares


def test_it_draws_the_largest_shares_and_names_the_drift():
    X, y = datasets.penguins()
    result = BayesianNB().fit(X, y).predict_shares(X[100:].assign(year=2009))
    (ax,) = shares(result, most=2).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Gentoo", "Chinstrap"]
    found, training = (list(line.get_xdata()) for line in ax.lines)
    assert found == result["share"][["Gentoo", "Chinstrap"]].tolist()
    assert training == pytest.approx([124 / 344, 68 / 344])
    assert "2 largest of 3" in ax.get_title()
    assert "Drifted since training: year" in ax.get_title()
    plt.close("all")


def test_it_refuses_a_model():
    with pytest.raises(TypeError, match="result of predict_shares, not a BayesianNB"):
        shares(BayesianNB())
