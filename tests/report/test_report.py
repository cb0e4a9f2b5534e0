import numpy as np
import pandas as pd
import pytest

HOSTILE = "</script><img src=x onerror=alert(1)>$\\a$"


@pytest.mark.parametrize("columns", [2, 2000])
def test_the_report_in_a_browser(run, open_page, tmp_path, columns):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    table = pd.DataFrame(rng.normal(y[:, None] / 4, 1, (60, columns - 1))).add_prefix("x")
    table[HOSTILE], table["y"] = rng.choice([HOSTILE, "b"], 60), np.array([HOSTILE, "plain"])[y]
    table.to_csv("t.csv", index=False)
    assert run("fit", "t.csv", "--target", "y", "--draws", 100, "--report", "report.html")[0] == 0
    assert (tmp_path / "report.html").stat().st_size < 5e6
    for width in (1200, 375):
        page = open_page(tmp_path / "report.html", width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("h2").count() == 6
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 5
        assert HOSTILE in page.inner_text("body")
    page.locator("input").press("End")
    assert page.inner_text("[data-show=lam]") == "100"


def test_what_is_undefined_is_said_and_passed_over(run, tmp_path):
    (tmp_path / "t.csv").write_text("size,kind,y\n1.5,a,p\n1.5,a,p\n2.5,b,q\n3.5,b,q\n")
    assert run("fit", "t.csv", "--target", "y", "--alpha", 0, "--report", "report.html")[0] == 0
    page = (tmp_path / "report.html").read_text()
    assert "has no spread" in page
    assert "improper" in page
