"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

LOG_SECONDS = 5


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each further number of rows."""
    if sys.stderr.isatty():
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(doing, total=total)
            yield lambda rows: bar.advance(task, rows)
        return
    done, last = 0, time.monotonic()

    def advance(rows: int) -> None:
        nonlocal done, last
        done += rows
        if time.monotonic() - last > LOG_SECONDS:
            last = time.monotonic()
            print(f"{doing}: {done:,}{f' of {total:,}' if total else ''} rows", file=sys.stderr)

    yield advance
