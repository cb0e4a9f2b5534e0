"""The page, in a real browser, as a clerk would use it."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from bayesnb import BayesianNB, Text
from tests.app.serve.serving import MARKUP, TOKEN, serving, visits


@pytest.fixture
def visit(chromium):
    """A function from a client to its page. An error, or a request elsewhere, fails the test."""
    page = chromium.new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))

    def visit(client, width=1200):
        address = f"http://127.0.0.1:{client.port}/"
        page.on("request", lambda sent: sent.url.startswith(address) or problems.append(sent.url))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        return page

    yield visit
    page.close()
    assert not problems


def field(page, name):
    return page.get_by_label(name, exact=True)


def result(page):
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    return " ".join(page.locator("#result").inner_text().split())


def chance(client, row, label="ill"):
    (prediction,) = client.predict(row)
    probability, lower, upper = (prediction[k][label] for k in ("probability", "lower", "upper"))
    return f"{label} {probability:.1%} ({lower:.1%} to {upper:.1%})"


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_case_is_filled_in_and_cleared(visit, client, model):
    page = visit(client)
    assert "No decision yet" in result(page)
    assert model.metadata_["verdict"]["evidence"] in page.locator("#about").inner_text()
    low, high = map(float, re.search(r"Usually (\S+) to (\S+)", page.inner_text("#case")).groups())
    assert visits().age.between(low, high).mean() == pytest.approx(0.9, abs=0.05)

    field(page, "age").fill("58")
    field(page, "ward").select_option(MARKUP)
    row = {"age": 58, "ward": MARKUP}
    shown = result(page)
    assert f"Decision: {client.predict(row)[0]['decision']}" in shown
    assert chance(client, row) in shown
    assert re.search(r"Points to ill age is 58 [\d.]+ to 1", shown)
    assert f"Points to well ward is {MARKUP}" in shown
    assert page.locator("img").count() == 0
    best = model.value_of_information(row).feature[0]
    assert best.startswith(page.locator("#next button").first.inner_text())

    page.get_by_role("button", name="New case").click()
    assert "No decision yet" in result(page)
    assert field(page, "age").input_value() == ""


def test_each_kind_of_field_sends_its_raw_value(visit, client):
    page = visit(client)
    field(page, "lactate: not recorded").check()
    field(page, "seen").fill("03/02/2024 14:30")
    field(page, "fee").fill("$1,614.93")
    field(page, "cover").fill("１５")
    field(page, "cough").check()
    field(page, "stays").select_option("Another number…")
    field(page, "stays: another number").fill("4")
    row = {"lactate": None, "seen": "2024-02-03 14:30", "fee": 1614.93, "cover": 0.15, "stays": 4}
    assert chance(client, row | {"signs": "cough"}) in result(page)
    assert "lactate is not recorded" in result(page)
    assert "Read as Saturday and hour 14" in page.inner_text("#case")
    assert field(page, "age: not recorded").count() == 0  # where it would tell nothing
    page.get_by_label("None of these").check()
    assert chance(client, row | {"signs": "other"}) in result(page)


def test_a_wild_value_is_warned_of_and_a_bad_one_leaves_no_result(visit, client):
    page = visit(client)
    field(page, "age").fill("580")
    assert "age: 580 is out of range" in result(page)
    assert "unlike the training cases, most of all in age" in result(page)
    field(page, "age").fill("old")
    assert result(page) == "No result First correct age"
    expect(field(page, "age")).to_have_attribute("aria-invalid", "true")


def test_a_slow_reply_never_overwrites_a_newer_one(visit, client):
    page = visit(client)
    result(page)
    held = []
    page.route("**/result", lambda route: route.continue_() if held else held.append(route))
    with page.expect_request("**/result"):
        field(page, "age").fill("40")
    field(page, "age").fill("58")
    assert chance(client, {"age": 58}) in result(page)
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.wait_for_timeout(200)
    assert chance(client, {"age": 58}) in result(page)


def test_a_lost_or_changed_server_leaves_no_old_result(visit, client):
    page = visit(client)
    result(page)
    page.route("**/result", lambda route: route.abort())
    field(page, "age").fill("40")
    assert result(page) == "No result The server cannot be reached."
    page.route("**/result", lambda route: route.fulfill(json={"stamp": "another model's"}))
    field(page, "age").fill("41")
    assert "Reload the page" in result(page)


def test_it_works_by_keyboard_behind_a_token(visit, saved, client):
    with serving(saved, token=TOKEN) as guarded:
        page = visit(guarded)
        expect(field(page, "Access token")).to_be_focused()
        assert "lactate" not in page.content()
        page.keyboard.type("wrong\n")
        expect(page.get_by_role("alert")).to_have_text("That is not the token.")
        page.keyboard.type(f"{TOKEN}\n")
        expect(field(page, "age")).to_be_focused()
        page.keyboard.type("58")
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowDown")
        assert chance(client, {"age": 58, "ward": field(page, "ward").input_value()}) in result(
            page
        )
        page.locator("#next button").first.press("Enter")
        assert page.evaluate("document.activeElement.closest('.field:not(.filled)') !== null")


def test_on_a_phone_in_the_dark_and_in_print(visit, client):
    page = visit(client, width=320)
    field(page, "age").fill("58")
    result(page)
    assert fits_its_width(page)
    expect(page.locator("#brief")).to_be_in_viewport()
    expect(page.locator("#brief")).to_contain_text("Decision: ")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 25, 29)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert " ".join(page.inner_text("#case").split()) == "The case age58 Other fields are unknown."


def test_many_columns_and_classes_and_a_text(visit, tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(462) % 77
    X = pd.DataFrame(rng.choice(["是", "否"], (462, 320)), columns=[f"指标{j}" for j in range(320)])
    X = X.assign(**{"__proto__": y + rng.normal(size=462), MARKUP: [f"about topic{k}" for k in y]})
    labels = [f"<b>a_long_name_of_a_class_{k}</b>" for k in y]
    BayesianNB({MARKUP: Text()}, draws=25).fit(X, labels).save(tmp_path / "m.nc")
    with serving(tmp_path / "m.nc") as client:
        page = visit(client, width=360)
        assert "The other 72 outcomes together" in result(page)
        page.get_by_role("button", name="__proto__").click()  # which is past those that are listed
        page.keyboard.type("40.2")
        field(page, "Find a field").fill("IMG")
        expect(page.locator(".field")).to_have_count(1)
        field(page, MARKUP).fill("topic40 <script>alert(1)</script>")
        shown = result(page)
        assert "Decision: <b>a_long_name_of_a_class_40</b>" in shown
        assert "has wording such as 'topic40'" in shown
        assert "__proto__40.2" in page.locator("#entered").text_content()
        assert fits_its_width(page)
