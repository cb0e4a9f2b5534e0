import pytest

from bayesnb.seminaive.terms import forest


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    """These tests are of files, pages and messages, which a smaller forest serves as well."""
    monkeypatch.setattr(forest, "TREES", 15)
