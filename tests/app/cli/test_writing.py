"""A write that fails or is stopped leaves nothing behind."""

import gc
import os
import signal
import sys
from pathlib import Path

import pandas as pd
import pytest

from bayesnb import BayesianNB, datasets
from bayesnb._util.atomic import replacing
from bayesnb.app.cli import predict

resource = pytest.importorskip("resource")


@pytest.fixture
def inputs(run):
    X, y = datasets.iris()
    pd.concat([X, y], axis=1).to_csv("t.csv", index=False)
    BayesianNB(draws=10).fit(X, y).save("m.nc")
    return sorted(Path().iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"predict m.nc t.csv --output p.{suffix}" for suffix in ("csv", "xlsx", "parquet")),
        *(f"fit t.csv --target species --plot p.{suffix}" for suffix in ("png", "pdf")),
    ],
)
@pytest.mark.slow
def test_a_full_disk_gives_one_line(run, inputs, monkeypatch, arguments):
    monkeypatch.setattr(sys, "unraisablehook", (tracebacks := []).append)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        status, _, messages = run(*arguments.split())
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, tracebacks, sorted(Path().iterdir())) == (1, [], inputs)
    assert messages.endswith(f"File too large: '{arguments.split()[-1]}'\n")


@pytest.mark.parametrize("output", ["p.csv", "p.xlsx", "p.parquet"])
def test_sigterm_leaves_nothing(run, inputs, monkeypatch, output):
    def stop(*_):
        assert len(list(Path().iterdir())) > len(inputs)
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(predict, "_table", stop)
    with pytest.raises(SystemExit, match="143"):
        run("predict", "m.nc", "t.csv", "--output", output)
    assert sorted(Path().iterdir()) == inputs
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_the_synced_handle_is_writable_as_windows_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda handle: os.write(handle, b"s"))
    with replacing(tmp_path / "file") as draft:
        draft.write_text("x")
    assert (tmp_path / "file").read_text() == "s"
