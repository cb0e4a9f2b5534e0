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
    if not sys.stderr.isatty():
        yield Log(doing, total).advance
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda rows: bar.advance(task, rows)


class Log:
    """Counts rows, and prints the count every few seconds."""

    def __init__(self, doing: str, total: int | None) -> None:
        self.doing = doing
        self.of_total = f" of {total:,}" if total else ""
        self.done = 0
        self.last_printed = time.monotonic()

    def advance(self, rows: int) -> None:
        self.done += rows
        if time.monotonic() - self.last_printed > LOG_SECONDS:
            self.last_printed = time.monotonic()
            print(f"{self.doing}: {self.done:,}{self.of_total} rows", file=sys.stderr)
