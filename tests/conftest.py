import gc
import os

import pytest
from hypothesis import settings

from bayesnb.app.cli import main
from tests.browser import launched_chromium

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")
# As in `cli.command`, which says why. These save a tenth of the suite's time.
gc.set_threshold(100_000)
bytes(30_000_000)


def pytest_collection_finish():
    gc.freeze()  # all that has been imported


@pytest.fixture(scope="module")
def chromium():
    with launched_chromium() as chromium:
        yield chromium


@pytest.fixture
def open_page(chromium):
    """A function from a file to its page, offline. Any error or request fails the test."""
    problems = []

    def open_page(path, width=1200):
        page = chromium.new_page(offline=True, viewport={"width": width, "height": 900})
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(("file", "data")) or problems.append(r.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in chromium.contexts:
        context.close()
    assert not problems


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The command, in a scratch folder: a function to its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
