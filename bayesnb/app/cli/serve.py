"""`bayesnb serve`: a saved model as a web page and an API."""

import errno
import hashlib
import os
import socket
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayesnb._speed import jit_threshold
from bayesnb._util.errors import show
from bayesnb.app.cli import say
from bayesnb.app.serve.access import TOKEN_VARIABLE, Access

if TYPE_CHECKING:
    from uvicorn import Server

MAX_PORT = 65_535


def run(model: Path, host: str, port: int, allow_host: Sequence[str] = (), **given: Any) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ValueError(
            'serve needs the extra "serve". Install it with pip install "bayesnb[serve]", or '
            'from a clone with pip install ".[serve]".'
        )
    access = Access.of(host, allow_host, os.environ.get(TOKEN_VARIABLE, ""))
    with listen(host, port) as listener:
        server = server_of(model, access, given)
        # Otherwise numba would load at about the 10,000th row, with a pause and 100 MB more.
        jit_threshold.TREES.never_reach()
        name = f"[{host}]" if ":" in host else host
        token = f" It asks for the token in {TOKEN_VARIABLE}." if access.token else ""
        address = f"http://{name}:{listener.getsockname()[1]}/"
        say(f"Serving {model} at {address} until Ctrl-C.{token}")
        server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    """The socket is opened here, and not by uvicorn, so that a failure is one line, and quick."""
    if not 0 <= port <= MAX_PORT:
        raise ValueError(f"--port must be from 0 to {MAX_PORT}, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OSError(f"Port {port} is in use. Choose another with --port.") from error
        raise OSError(f"Cannot listen on {show(host)}, port {port}: {error.strerror}.") from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_of(path: Path, access: Access, given: dict[str, Any]) -> "Server":
    """`given` holds any of `loss`, `threshold` and `prevalence`."""
    # These wait, so that a mistake in the options is told at once, and a missing extra in one line.
    from bayesnb.app.cli.deciding import open_model
    from bayesnb.app.serve import web
    from bayesnb.app.serve.about import about
    from bayesnb.app.serve.service import Service

    model = open_model(path, dict(given))
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    service = Service(model)
    service.case({})  # fills the model's caches, so that the first request is as quick as any
    return web.server_for(web.make_app(service, about(model, given), checksum, access))
