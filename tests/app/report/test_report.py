import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

import bayesnb
from bayesnb.explorer.slider import class_colour

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror=alert(1)>$\\a$"
LONG = "How satisfied were you, on the whole, with the help that you were given in "
TEXT_SIZES = """[...document.querySelectorAll("body *")].filter(e => e.innerText && e.offsetWidth)
    .map(e => parseFloat(getComputedStyle(e).fontSize))"""
OVERFLOWING = """[...document.querySelectorAll("td, th, table, .label, .value")]
    .filter(e => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth)
    .map(e => e.innerText)"""
SPLIT_NUMBERS = """[...document.querySelectorAll("td.n")].filter(e => {
    const range = new Range();
    range.selectNodeContents(e);
    return !e.innerText.includes(" ") && range.getClientRects().length > 1;
}).map(e => e.innerText)"""


@pytest.fixture
def report(run, tmp_path):
    def report(table, *options):
        table.to_csv("t.csv", index=False)
        line = "fit t.csv --target y --draws 50 --report report.html --save m.nc"
        status, _, messages = run(*line.split(), *options)
        assert status == 0, messages
        return tmp_path / "report.html"

    return report


def survey(columns, classes=2):
    rng, y = np.random.default_rng(0), np.arange(120) % classes
    table = pd.DataFrame(rng.normal(y[:, None], 1, (120, columns))).add_prefix(LONG)
    labels = np.array([HOSTILE, *(f"{LONG}{k}" for k in range(1, classes))])
    return table.assign(**{HOSTILE: rng.choice([HOSTILE, "b"], 120), "y": labels[y]})


@pytest.mark.parametrize(
    ("columns", "classes", "model"), [(3, 2, "semi-naive"), (2000, 2, "naive"), (3, 12, "naive")]
)
def test_it_is_legible_on_any_screen(report, open_page, columns, classes, model):
    path = report(survey(columns, classes), "--model", model)
    assert path.stat().st_size < 5e6
    for width in (1200, 390):
        page = open_page(path, width)
        opening = page.inner_text("#verdict") + page.inner_text("#columns")
        assert not re.search("--|Gamma|Dirichlet", opening)
        assert page.locator("#verdict").bounding_box()["y"] < 250
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(OVERFLOWING) == []
        assert page.evaluate(SPLIT_NUMBERS) == []
        assert min(page.evaluate(TEXT_SIZES)) >= 12
        assert HOSTILE in page.inner_text("body")
    names = page.locator("#columns > figure .label").all_inner_texts()
    assert len(set(names)) == len(names) == min(columns + 1, 10)
    pairs = page.evaluate(
        """[...document.querySelectorAll(".call > figure .bar, #learned .bar, [data-class]")]
        .map(e => [e.firstElementChild.innerText,
                   getComputedStyle(e.querySelector("i")).backgroundColor])"""
    )
    assert len(set(map(tuple, pairs))) == len(dict(pairs)) == len({c for _, c in pairs}) > 1
    page.locator("input").press("End")
    assert page.inner_text("[data-show=lam]") == "100"


def test_dark_mode_and_print(report, open_page):
    page = open_page(report(survey(3), "--model", "naive"))

    def brightness(selector, part):
        colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{part}")
        return np.mean([int(each) for each in re.findall(r"\d+", colour)[:3]])

    for media, dark in [("screen", True), ("print", False)]:
        page.emulate_media(media=media, color_scheme="dark")
        assert (brightness("body", "backgroundColor") < 60) == dark
        for text in ("#verdict p", ".note", ".bayesnb-explorer p"):
            assert (brightness(text, "color") > 150) == dark
    breaks = "all => all.map(e => getComputedStyle(e).breakAfter)"
    assert set(page.locator("h2, h3, summary, figcaption").evaluate_all(breaks)) == {"avoid"}
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0


def test_the_least_certain_rows_are_named_as_explain_finds_them(report, run, open_page):
    """Every probability rounds to 1, apart from that of a row with one value."""
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    table = pd.DataFrame(rng.normal(8 * y[:, None], 1, (60, 12))).add_prefix("x")
    table.iloc[41, 1:] = np.nan
    table["note"] = [f"this is the message of case{i} " + "and so on " * 30 for i in range(60)]
    table = table.assign(id=[f"p{i}" for i in range(60)], y=y)
    page = open_page(report(table, "--model", "naive"))
    names = page.locator(".call h3").all_inner_texts()
    assert len(names) == 8
    assert names[0] == "Row 43 (id: p41)"
    assert "message of case41" in page.inner_text(".call blockquote")
    assert run("explain", "m.nc", "t.csv", "--row", 43)[1].startswith(names[0])
    assert "> 0.999" in page.inner_text("#calls")
    assert "1.000" not in page.inner_text("body")


def test_words_have_ratios_and_counts_are_right(report):
    texts = [f"{word} is what message{i} has to say" for i, word in enumerate(["win", "tea"] * 30)]
    page = report(pd.DataFrame({"t": texts, "y": ["spam", "ham"] * 30})).read_text()
    assert "from 1 column and" in page
    assert re.search(r"Words for &#39;spam.*?>win<.*?>×\d+ \([\d.]+ to [\d,]+\)", page, re.DOTALL)
    table = survey(1)
    page = report(table.assign(**{f"copy{j}": table.iloc[:, 0] for j in range(4)})).read_text()
    assert "10 pairs of columns" in page
    assert page.count('data-name="Dependence"') == 10


def test_decisions_that_miss_a_rare_class_are_said_under_the_headline(report):
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.1
    page = report(pd.DataFrame({"x": rng.normal(y), "y": y}), "--model", "naive").read_text()
    assert re.search(r'than guessing.</p>\s*<p class="key">Its decisions miss most', page)


def test_noise_is_not_praised(report):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(90, 5))).add_prefix("x")
    page = report(table.assign(y=["a", "a", "b"] * 30)).read_text()
    assert "does no better than guessing" in page
    assert "No column clearly" in page


def test_what_is_undefined_is_said_and_passed_over(run):
    Path("t.csv").write_text("size,kind,y\n1.5,a,p\n1.5,a,p\n2.5,b,q\n3.5,b,q\n")
    assert run("fit", "t.csv", "--target", "y", "--alpha", 0, "--report", "report.html")[0] == 0
    page = Path("report.html").read_text()
    assert "has no spread" in page
    assert "improper" in page


@pytest.mark.parametrize("labels", ["a", "aaaa", "ab", "abcd"])
def test_the_smallest_tables(report, labels):
    table = pd.DataFrame({"x": list("uvuv")[: len(labels)], "same": 1.5, "y": list(labels)})
    assert "too few rows" in report(table, "--header").read_text()


def test_the_slider_reaches_the_books_three_quarters(run, open_page, tmp_path):
    run("fit", Path(bayesnb.__file__).parents[1] / "models/li_hang.toml", "--report", "r.html")
    page = open_page(tmp_path / "r.html")
    assert "the recipe's first example" in page.inner_text("#smoothing")
    page.locator("input").press("Home")
    assert page.inner_text("[data-show=lam]") == "0"
    assert page.locator("[data-show=probability]").all_inner_texts() == ["0.750", "0.250"]
    assert "credible intervals" in page.inner_text(".bayesnb-explorer")  # no count is 0


def test_the_slider_claims_no_intervals_where_it_has_none(report, open_page):
    table = pd.DataFrame({"u": list("aabbbc"), "v": list("ababab"), "y": list("pppqqq")})
    page = open_page(report(table, "--model", "naive"))
    assert "credible intervals" in page.inner_text(".bayesnb-explorer")
    page.locator("input").press("Home")
    assert "credible intervals" not in page.inner_text(".bayesnb-explorer")
    assert "no intervals" in page.inner_text(".bayesnb-explorer")


def test_short_names_fit_a_small_phone_and_the_threshold_is_in_the_open(report, open_page):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    x = rng.normal(y)
    table = pd.DataFrame({"mean_perimeter": x, "WorstPerimeter": x + rng.normal(0, 0.1, 120)})
    page = open_page(report(table.assign(y=y), "--model", "naive"), 360)
    assert "class 1 from a probability of 0.5." in page.inner_text("#mistakes")
    assert page.locator("[data-name=Dependence]").count() == 1
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_slider_shows_the_naive_models_own_closest_call(report, open_page):
    table = survey(3).pipe(lambda t: t.assign(copy=t.iloc[:, 0], again=t.iloc[:, 0]))
    page = open_page(report(table, "--model", "semi-naive"))
    proba = bayesnb.load("m.nc").naive_.predict_proba(table)
    closest = np.abs(proba[:, 0] - 0.5).argmin()
    assert f"semi-naive one, on its closest call, row {closest + 2}" in page.inner_text(
        "#smoothing"
    )
    assert page.locator("[data-show=probability]").first.inner_text() == f"{proba[closest, 0]:.3f}"
    assert "semi-naive model's closest calls" in page.inner_text("#calls")


def test_there_is_no_slider_where_it_would_move_nothing(report):
    assert "no column here uses it" in report(survey(2).drop(columns=HOSTILE)).read_text()


def test_it_states_how_it_decides_and_shows_calls_near_the_threshold(
    report, run, open_page, tmp_path
):
    table = survey(2).assign(y=["a", "b"] * 60)
    report(table, "--model", "naive")
    run(
        "evaluate",
        "m.nc",
        "t.csv",
        "--threshold",
        "a=0.2",
        "--prevalence",
        "a=0.3",
        "--report",
        "e.html",
    )
    page = open_page(tmp_path / "e.html")
    for words in ("m.nc", "t.csv", "'a' from a probability of 0.2", "0.3 for 'a'"):
        assert words in page.inner_text("#settings")
    proba = bayesnb.load("m.nc").with_class_prior([0.3, 0.7]).predict_proba(table)[:, 0]
    closest = np.abs(np.log(proba / (1 - proba) / 0.25)).argmin()
    assert page.locator(".call h3").first.inner_text() == f"Row {closest + 2}"
    assert f"{table.iloc[closest, 0]:.10g}" in page.locator(".call").first.inner_text()
    assert page.get_attribute("#verdict", "class") != "good"


def test_bars_have_a_scale_and_the_page_has_contents(report, open_page):
    table = survey(1).assign(noise=np.random.default_rng(3).normal(size=120))
    page = open_page(report(table, "--model", "naive"))
    assert page.locator("#columns .ticks").first.inner_text().split()[0] == "0%"
    assert page.locator("#columns > figure .solid").count() == 1
    assert page.locator("#columns > figure .hollow").count() == 2
    links = page.locator("nav a").evaluate_all("all => all.map(a => a.hash.slice(1))")
    assert links == page.locator("section").evaluate_all("all => all.map(s => s.id)")


def test_every_class_colour_shows_on_light_and_dark():
    def luminance(colour):
        channels = np.array(to_rgb(colour))
        linear = np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    for colour in map(class_colour, range(100)):
        assert luminance("#ffffff") / luminance(colour) >= 3
        assert luminance(colour) / luminance("#252a30") >= 3
