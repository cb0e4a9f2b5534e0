"""Who is answered, how much may be sent, what is kept, and how the command starts and stops."""

import re
import signal
import subprocess
import sys

import pytest

from bayesnb import BayesNBWarning
from bayesnb._speed import jit_threshold
from bayesnb.app.cli.serve import listen
from bayesnb.app.serve.access import Access
from bayesnb.app.serve.guards import MAX_BYTES
from bayesnb.app.serve.service import MAX_ROWS, Service
from bayesnb.app.serve.web import STATIC
from tests.app.serve.serving import TOKEN, Client, serving

BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000"])
def test_this_machines_names_are_answered(client, host):
    assert client("/health", headers={"Host": host}).status == 200


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test", "localhost@other.test", "192.0.2.1", ""]
)
def test_another_host_header_is_refused(client, host):
    assert {client(path, headers={"Host": host}).status for path in ("/", "/health")} == {400}


def test_another_sites_page_gets_no_access(client):
    origin = {"Origin": "https://other.test", "Access-Control-Request-Method": "POST"}
    replies = [
        client("/predict", headers=origin, method="OPTIONS"),
        client("/predict", {"rows": []}, origin),
        client("/predict", {"rows": []}, origin | {"Content-Type": "text/plain"}),
    ]
    assert [reply.status for reply in replies] == [405, 200, 415]
    assert not [name for reply in replies for name in reply.headers if "access-control" in name]
    assert "frame-ancestors 'none'" in client("/").headers["Content-Security-Policy"]


def test_no_other_file_is_served(client, saved):
    for path in ("/m.nc", str(saved), "/page/../web.py", "/page/%2e%2e/web.py", "/docs", "/redoc"):
        assert client(path).status == 404


def test_a_token_guards_all_that_tells_of_the_model(saved):
    with serving(saved, allowed=["Models.test"], token=TOKEN) as client:
        for path, body in [
            ("/predict", {"rows": []}),
            ("/explain", {}),
            ("/page/result", {}),
            *((path, None) for path in ("/page/form", "/openapi.json", "/health")),
        ]:
            for wrong in ({}, {"Authorization": "Bearer é"}, {"Authorization": f"Basic {TOKEN}"}):
                assert client(path, body, wrong).status == 401
            assert client(path, body, BEARER | {"Host": "models.test:443"}).status == 200
        assert client("/health", headers=BEARER | {"Host": "other.test"}).status == 400
        assert not any(b"lactate" in client(path).content for path in STATIC)


def test_on_another_host_an_address_is_admitted_but_no_new_name():
    access = Access.of("0.0.0.0", [], TOKEN)
    assert access.admits_host("192.0.2.1:8000")
    assert access.admits_host("[2001:db8::1]")
    assert not access.admits_host("other.test")
    assert not access.admits_authorization("Bearer ")


def test_a_poor_token_or_name_is_named():
    with pytest.raises(ValueError, match="ASCII"):
        Access.of("127.0.0.1", [], "a token with spaces")
    with pytest.warns(BayesNBWarning, match="can be guessed"):
        Access.of("127.0.0.1", [], "1234")
    for name in ("*", "https://models.test/"):
        with pytest.raises(ValueError, match="takes one name"):
            Access.of("127.0.0.1", [name], TOKEN)


def test_too_much_is_refused_at_a_stated_limit(client):
    status, content, _ = client("/predict", {"rows": [{}] * (MAX_ROWS + 1)})
    assert (status, f"{MAX_ROWS:,}" in content["detail"]) == (413, True)
    # The reply comes although the body never does.
    status, content, _ = client("/predict", b"", {"Content-Length": str(MAX_BYTES + 1)})
    assert (status, f"{MAX_BYTES:,}" in content["detail"]) == (413, True)
    assert client("/predict", iter([b" " * MAX_BYTES, b"{}"])).status == 413  # of no stated length


def test_a_failure_is_logged_without_the_row(client, monkeypatch, capfd):
    def fail(self, records):
        raise RuntimeError(str(records))

    monkeypatch.setattr(Service, "predict", fail)
    reply = client("/predict", {"rows": [{"ward": "private"}]})
    logged = capfd.readouterr().err
    assert (reply.status, "RuntimeError" in logged) == (500, True)
    assert "private" not in logged + reply.content["detail"]


def one_line(result):
    status, output, messages = result
    assert (status, output, messages.count("\n")) == (1, "", 1)
    return messages


@pytest.mark.parametrize("option", ["--host=0.0.0.0", "--host=", "--allow-host=models.test"])
def test_reaching_further_needs_a_token(run, monkeypatch, option):
    monkeypatch.delenv("BAYESNB_TOKEN", raising=False)
    monkeypatch.setattr("bayesnb.app.cli.serve.listen", pytest.fail)
    assert "BAYESNB_TOKEN" in one_line(run("serve", "m.nc", option))


def test_a_port_in_use_or_a_missing_file_gets_one_line(run):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in one_line(run("serve", "m.nc", "--port", port))
    assert "--port must be" in one_line(run("serve", "m.nc", "--port", 70_000))
    assert "m.nc" in one_line(run("serve", "m.nc", "--port", 0))


def test_without_the_extra_one_line_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "[serve]" in one_line(run("serve", "m.nc"))


def test_a_server_never_pauses_to_load_numba(run, saved, monkeypatch):
    monkeypatch.setattr(jit_threshold, "TREES", jit_threshold.JitThreshold(1_000_000))
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    assert run("serve", saved, "--port", 0)[0] == 0
    assert not jit_threshold.TREES.is_reached_by(10**12)


@pytest.mark.slow
def test_the_command_serves_logs_nothing_and_stops(saved, tmp_path):
    command = [sys.executable, "-m", "bayesnb", "serve", saved, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        try:
            client = Client(
                int(re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())[1])
            )
            assert client.predict({"age": 4500, "ward": "private"})
            assert client("/predict?ward=private", {"rows": [{"age": "private"}]}).status == 422
            process.send_signal(signal.SIGTERM)
            assert process.communicate(timeout=30)[0] == ""
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())
