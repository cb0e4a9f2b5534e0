import json

import numpy as np
import pandas as pd
import pytest

from bayesnb import BayesianNB, Text, datasets, plots
from bayesnb.explorer.sweep import sweep

pytestmark = pytest.mark.slow


def test_the_page_follows_the_keyboard_with_the_librarys_numbers(open_page, tmp_path):
    X, y = datasets.watermelon()
    row = {"sound": "crisp", "texture": "clear"}
    plots.explorer(BayesianNB(random_state=0).fit(X, y), row).save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    ticks, curves = page.inner_text(".ticks"), set()
    page.keyboard.press("Tab")
    for key, lam in [("Shift", 1), ("ArrowRight", 1.5), ("Home ArrowRight", 0.01), ("End", 100)]:
        for pressed in key.split():
            page.keyboard.press(pressed)
        model = BayesianNB(alpha=lam, random_state=0).fit(X, y)
        assert float(page.inner_text("[data-show=lam]")) == lam
        crisp = model.estimates().query("level == 'crisp' and label == 'yes'").iloc[0]
        for name in ("mle", "map", "mean"):
            shown = page.inner_text(f"[data-estimate={name}] [data-show=value]")
            assert float(shown.lstrip("= ")) == float(f"{crisp[name]:.4g}")
        assert f"(0 + {lam}) / (8 + 3×{lam})" in page.inner_text("[data-estimate=mean]")
        result = model.predict_interval(pd.DataFrame([row], columns=X.columns))
        for name in ("probability", "lower", "upper"):
            shown = page.locator(f"[data-show={name}]").all_inner_texts()
            assert [float(each.lstrip("<> ")) for each in shown] == pytest.approx(
                result[name].iloc[0].clip(0.001, 0.999).tolist(), abs=0.000501
            )
        curves.add(page.get_attribute("[data-curve=posterior]", "d"))
    assert len(curves) == 4
    assert page.inner_text(".ticks") == ticks


def test_two_explorers_share_a_page_and_text_stays_text(open_page, tmp_path):
    hostile = "</script>'\"><img src=x onerror=alert(1)>"
    X = pd.DataFrame({hostile: [hostile, "b", "b"]})
    html = plots.explorer(BayesianNB().fit(X, [hostile, "<b>", "<b>"]), X[:1]).html
    (tmp_path / "page.html").write_text(f"<meta charset=utf-8>{html}{html}", encoding="utf-8")
    page = open_page(tmp_path / "page.html")
    page.locator("input").last.press("End")
    assert page.locator("[data-show=lam]").all_inner_texts() == ["1", "100"]
    assert hostile in page.inner_text("body")
    assert page.locator("img").count() == 0


def test_it_picks_what_moves_the_rows_odds_most():
    """'zebra' is the rarest word, but 'prize' is the one whose zero count decides the row."""
    texts = ["prize today"] * 30 + ["zebra today"] + ["lunch today"] * 40 + ["other"] * 5
    X, y = pd.DataFrame({"t": texts}), ["spam"] * 31 + ["ham"] * 40 + ["rare"] * 5
    model = BayesianNB(Text(), draws=20).fit(X, y)
    own = sweep(model, {"t": "zebra prize today lunch lunch"}, None, None, None).scalars[0]
    assert (own.parameter.levels[own.j], model.classes_[own.k]) == ("lunch", "spam")
    own = sweep(model, {"t": "zebra prize today today"}, None, None, "ham").scalars[0]
    assert (own.parameter.levels[own.j], model.classes_[own.k]) == ("prize", "ham")


def test_saved_alone_it_explains_itself_and_survives_the_back_button(open_page, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("uv"), (3000, 14))).add_prefix("c")
    plots.explorer(BayesianNB(draws=20).fit(X, X.c0), X[:1]).save(tmp_path / "page.html")
    (tmp_path / "other.html").write_text("elsewhere")
    page = open_page(tmp_path / "page.html")
    assert page.inner_text("h1") == "Smoothing is a prior"
    assert "8 strongest of the row's 14 values" in page.inner_text("body")
    for key in ("Home", "End"):  # no curve is flat, apart from the improper one at λ = 0
        page.locator("input").press(key)
        page.locator("input").press("ArrowRight")
        points = page.get_attribute("[data-curve=posterior]", "d").split()[1:]
        assert min(float(point.split(",")[1]) for point in points) < 0.1
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    frames = json.loads(page.get_attribute(".bayesnb-explorer", "data-model"))["frames"]
    assert (
        float(page.inner_text("[data-show=lam]")) == frames[int(page.input_value("input"))]["lam"]
    )
