"""Where only a few columns can be shown, they are those that tell most about the class."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from bayesnb import BayesianNB, plots


@pytest.fixture(scope="module")
def fitted():
    """Among 70 columns of noise, one differs in its mean and one, less so, in its spread."""
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = pd.DataFrame(rng.normal(0, 100, (400, 70))).add_prefix("noise")
    X.insert(65, "mean", rng.normal(6 * y))
    X.insert(62, "spread", rng.normal(0, 1 + 2 * y))
    return BayesianNB(draws=20, random_state=0).fit(X, y), X, y


def test_the_decision_map(fitted):
    figure = plots.decision_map(*fitted)
    plt.close(figure)
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("mean", "spread")


def test_the_diagnosis(fitted):
    model, X, y = fitted
    pairs = model.diagnose(X, y).pairs
    examined = {*pairs["first"], *pairs["second"]}
    assert {"mean", "spread"} < examined < set(X)
