"""The evidence panel names a peak only where there is one."""

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from bayesnb import BayesianNB, datasets, plots


def panel(X, y, **arguments):
    """The title, and the λ of each dot."""
    figure = plots.smoothing_path(BayesianNB(draws=20, **arguments).fit(X, y), X.iloc[0])
    plt.close(figure)
    ax = figure.axes[2]
    return ax.get_title(), [line.get_xdata()[0] for line in ax.lines if line.get_marker() == "o"]


@pytest.mark.parametrize(
    ("X", "y", "ending"),
    [
        (*datasets.li_hang(), "edge, λ = 100"),
        (pd.DataFrame({"x": list("ab" * 9)}), [0, 1] * 9, "edge, λ = 0.01"),
        (pd.DataFrame({"x": list("ab")}), [0, 1], "the same for every λ"),
    ],
    ids=["rising", "falling", "flat"],
)
def test_no_peak(X, y, ending):
    title, dots = panel(X, y, **({} if len(X) == 15 else {"class_prior": "uniform"}))
    assert "no peak" in title
    assert title.endswith(ending)
    assert dots == []


def test_a_peak_is_where_the_evidence_chooses():
    X, y = datasets.watermelon()
    title, (dot,) = panel(X, y)
    assert title.endswith(f"peak near λ = {dot:g}")
    assert 1 / 1.5 < dot / BayesianNB(alpha="evidence").fit(X, y).alpha_ < 1.5  # the grid's step
