"""The `bayesnb` command. Heavy imports wait until the arguments are parsed, so --help is quick.

`arguments.py` lists the options. Each subcommand is the function `run` in the module of its name.
"""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any, NoReturn

from bayesnb._util.errors import BayesNBWarning, ConvergenceError, printable
from bayesnb.app.cli.arguments import parser


def say(message: object) -> None:
    """Messages go to standard error, so that standard output holds only results."""
    print(printable(message), file=sys.stderr)


def command() -> NoReturn:
    """The whole process, as `bayesnb` and `python -m bayesnb` start it."""
    # Importing makes a million objects and no garbage. Searching them again and again, and once
    # more on leaving, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    # Once glibc has seen a large block freed, it keeps freed memory for the next array. Otherwise
    # it would hand it back each time, and fetching it again takes up to a fifth of the time.
    bytes(30_000_000)
    # An idle OpenBLAS thread spins for 2²⁸ cycles, on a core that our own threads need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one subcommand, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):  # λ, and users' text, whatever the locale
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    os.environ["MPLBACKEND"] = "Agg"  # figures only go to files
    parsed = vars(parser().parse_args(arguments))
    command = parsed.pop("command")
    options = {name: value for name, value in parsed.items() if value is not None}
    try:
        _run(command, options)
    except BrokenPipeError:  # such as `| head`
        return 1
    except KeyboardInterrupt:
        say("bayesnb: interrupted.")
        return 130
    except (ValueError, TypeError, OSError, MemoryError, ConvergenceError) as error:
        one_line = " ".join(str(error).splitlines())
        say(f"bayesnb: {one_line or type(error).__name__}")
        return 1
    finally:
        _flush_or_discard()
    return 0


def _run(command: str, options: dict[str, Any]) -> None:
    with _tidy_exits(), warnings.catch_warnings():
        # Other libraries' notices to programmers are no use to someone at a terminal.
        warnings.simplefilter("ignore")
        warnings.filterwarnings("default", category=BayesNBWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        import_module(f"bayesnb.app.cli.{command}").run(**options)
        sys.stdout.flush()


@contextmanager
def _tidy_exits() -> Iterator[None]:
    """Make a request to stop unwind as Ctrl-C does, so that half-written files are removed."""
    with ExitStack() as restore:
        for request in _unhandled_stop_signals():
            signal.signal(request, _exit_on_signal)
            restore.callback(signal.signal, request, signal.SIG_DFL)
        yield


def _unhandled_stop_signals() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():  # which alone may set handlers
        return []
    requests = [request for request in signal.Signals if request.name in ("SIGTERM", "SIGHUP")]
    return [request for request in requests if signal.getsignal(request) == signal.SIG_DFL]


def _exit_on_signal(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)  # the status that a shell reports for the signal


def _flush_or_discard() -> None:
    """Otherwise Python would try again as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
