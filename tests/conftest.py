import os
import shutil

import pytest
from hypothesis import settings

from bayesnb.app.cli import main

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def open_page():
    """A function from a file to its page, offline. Any error or request fails the test."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        stop = pytest.fail if os.environ.get("BAYESNB_REQUIRE_BROWSER") else pytest.skip
        stop("Chromium is not installed, so this page is not tested in a browser.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        chromium, problems = playwright.chromium.launch(executable_path=browser, args=flags), []

        def open_page(path, width=1200):
            page = chromium.new_page(offline=True, viewport={"width": width, "height": 900})
            page.on("pageerror", lambda error: problems.append(error))
            page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
            page.on(
                "request", lambda r: r.url.startswith(("file", "data")) or problems.append(r.url)
            )
            page.goto(path.as_uri())
            return page

        yield open_page
        chromium.close()
    assert not problems


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The command, in a scratch folder: a function to its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
