from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy import stats

from bayesnb import BayesianNB, datasets, plots
from bayesnb.plots import style
from tests.support import every_family

FIGURES = {
    "forest": lambda model, X, y: plots.forest(model),
    "prior_posterior": lambda model, X, y: plots.prior_posterior(model),
    "simplex": lambda model, X, y: plots.simplex(model),
    "predictive": lambda model, X, y: plots.predictive(model, X=X, y=y),
    "normal_inverse_gamma": lambda model, X, y: plots.normal_inverse_gamma(model),
    "updating": lambda model, X, y: plots.updating(model, X, y),
    "smoothing_path": lambda model, X, y: plots.smoothing_path(model, X.iloc[0]),
    "predictions": lambda model, X, y: plots.predictions(model, X),
    "evidence": lambda model, X, y: plots.evidence(model, X.iloc[0]),
    "decision_map": lambda model, X, y: plots.decision_map(model, X, y),
    "learning_curves": lambda model, X, y: plots.learning_curves(model, X, y, repeats=2),
    "reliability": lambda model, X, y: plots.reliability(model, X, y),
}


@pytest.fixture(autouse=True)
def tidy():
    before = dict(plt.rcParams)
    yield
    plt.close("all")
    assert dict(plt.rcParams) == before


def awkward():
    """Eight classes, and long names that would be an error if they were read as mathematics."""
    rng, y = np.random.default_rng(0), np.arange(80) % 8
    X = pd.DataFrame({f"$\\no{j}$ " + "long name " * 8: rng.normal(y) for j in range(30)})
    X["$_$"] = rng.choice([f"$\\x{i}$ " + "w" * 50 for i in range(3)], 80)
    return BayesianNB(), X, np.array([f"_$\\y{k}$ " + "class " * 9 for k in y])


def chinese():
    if not style._cjk_font():
        pytest.skip("No CJK font is installed.")
    return BayesianNB(), *datasets.watermelon(chinese=True)


def drawn_texts(figure):
    texts, original = [], Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Text, "draw", lambda self, renderer: (texts.append(self), original(self, renderer))
        )
        figure.canvas.draw()
    return [text for text in dict.fromkeys(texts) if text.get_visible() and text.get_text().strip()]


@pytest.mark.parametrize("name", FIGURES)
@pytest.mark.parametrize("data", [every_family, awkward, chinese])
@pytest.mark.filterwarnings("error:Glyph", "error:constrained_layout")
@pytest.mark.slow
def test_labels_are_neither_clipped_nor_overlapping(name, data):
    model, X, y = data()
    figure = FIGURES[name](model.set_params(draws=50, random_state=0).fit(X, y), X, y)
    boxes = [(text, text.get_window_extent().padded(-1)) for text in drawn_texts(figure)]
    assert len(boxes) > 5
    assert [t for t, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(s, t) for (s, a), (t, b) in combinations(boxes, 2) if a.overlaps(b)] == []


def test_the_urn_is_drawn_exactly():
    lines = plots.prior_posterior({"white": 7, "red": 3}, alpha=2).axes[0].lines
    curves = {line.get_label(): line.get_data() for line in lines}
    x, posterior = curves["posterior"]
    assert_allclose(posterior, stats.beta.pdf(x, 9, 5))
    assert_allclose(curves["prior"][1], stats.beta.pdf(x, 2, 2))
    assert_allclose(curves["likelihood (area 1)"][1], stats.beta.pdf(x, 8, 4), rtol=1e-4)
    marks = {line.get_label(): to_hex(line.get_color()) for line in lines[3:]}
    assert list(marks) == ["MLE 0.7", "MAP 0.6667", "posterior mean 0.6429"]
    assert list(marks.values()) == [style.COLOURS[name] for name in ("mle", "map", "mean")]


def test_the_forest_puts_each_mle_on_its_own_row():
    model = BayesianNB().fit(*datasets.li_hang())
    ax = next(ax for ax in plots.forest(model).axes if "X2" in ax.get_title())
    table = model.estimates().query("feature == 'X2'")
    names = [f"{row.level} | {row.label}" for row in table.itertuples()]
    assert [label.get_text() for label in ax.get_yticklabels()] == names
    assert_allclose(next(x for x in ax.lines if x.get_label() == "MLE").get_xdata(), table["mle"])
    draws = model.fit_.n_draws
    means = np.vstack([dots.get_offsets() for dots in ax.collections])
    assert means[:, 1].tolist() == list(range(6))
    assert_allclose(
        means[:, 0], table["mean"], atol=5 * 0.16 / np.sqrt(draws)
    )  # no sd is above 0.16


def test_a_wide_model_says_what_it_shows():
    model, X, y = awkward()
    title = plots.forest(model.fit(X, y)).get_suptitle()
    assert "6 largest of 8 classes" in title
    assert "most informative of 33" in title


def test_a_figure_that_does_not_apply_says_why():
    with pytest.raises(ValueError, match="three levels"):
        plots.simplex(BayesianNB().fit(*datasets.iris()))
