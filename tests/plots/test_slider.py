import pandas as pd
import pytest

from bayesnb import BayesianNB, datasets, plots


def test_the_page_follows_the_keyboard_with_the_librarys_numbers(open_page, tmp_path):
    X, y = datasets.watermelon()
    row = {"sound": "crisp", "texture": "clear"}
    plots.explorer(BayesianNB(random_state=0).fit(X, y), row).save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    ticks, curves = page.inner_text(".ticks"), set()
    page.keyboard.press("Tab")
    for key, lam in [("Shift", 1), ("ArrowRight", 1.5), ("Home", 0.01), ("End", 100)]:
        page.keyboard.press(key)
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
            assert list(map(float, shown)) == pytest.approx(
                result[name].iloc[0].tolist(), abs=0.000501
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
