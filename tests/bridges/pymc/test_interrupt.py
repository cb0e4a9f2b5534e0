"""Ctrl-C while NUTS runs: a real signal, sent once the sampler reports that it has got so far."""

import os
import signal
from threading import Lock

import nutpie
import pytest

from bayesnb import BayesianNB, datasets

pytestmark = pytest.mark.slow

LONG = 300_000
PHASES = {"warm-up": {"tune": LONG, "draws": 10}, "sampling": {"tune": 10, "draws": LONG}}


@pytest.fixture
def ctrl_c(monkeypatch):
    once, original = Lock(), nutpie.sample

    def press(chains):
        if any(chain.finished_draws > 50 for chain in chains) and once.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)

    def sample(*arguments, **keywords):
        return original(*arguments, **keywords, progress_callback=press, progress_rate=10)

    monkeypatch.setattr(nutpie, "sample", sample)
    # A process started in the background inherits a handler that ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("phase", PHASES)
def test_the_model_is_unchanged(ctrl_c, phase):
    X, y = datasets.li_hang()
    model = BayesianNB(progress=False, random_state=0).fit(X[1:], y[1:])
    before = model.predict_interval(X)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(inference="mcmc", chains=1, **PHASES[phase]).fit(X, y)
    assert model.predict_interval(X).equals(before)


def test_the_command_exits_with_130_and_saves_nothing(ctrl_c, run, tmp_path):
    X, y = datasets.li_hang()
    X.assign(label=y).to_csv("rows.csv", index=False)
    options = ["--target", "label", "--inference", "mcmc", "--draws", LONG, "--save", "model.nc"]
    status, _, messages = run("fit", "rows.csv", *options)
    assert status == 130
    assert "interrupted" in messages
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]
