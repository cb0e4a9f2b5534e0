"""The package's errors and warnings, and the wording that they share."""

import difflib
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import Any


class BayesNBWarning(UserWarning):
    """A result was given, but something about it needs the user's attention.

    A warning about some of the rows has their number as `rows`, and the reason as `cause`.
    """

    def __init__(self, message: str, rows: int = 0, cause: str = "") -> None:
        super().__init__(message)
        self.rows, self.cause = rows, cause


class UndefinedError(ValueError, AttributeError):
    """The quantity does not exist for this model, such as the MLE of a zero variance.

    It is an AttributeError too, so that `hasattr(model, "log_evidence_")` answers False.
    """


class ConvergenceError(RuntimeError):
    """The chains disagree. `datatree` holds the run, for diagnosis in ArviZ."""

    def __init__(self, message: str, datatree: Any = None) -> None:
        super().__init__(message)
        self.datatree = datatree


def warn(message: str, rows: int = 0, cause: str = "") -> None:
    """Warn, pointing at the user's line."""
    warning = BayesNBWarning(message, rows, cause)
    warnings.warn(warning, skip_file_prefixes=(str(Path(__file__).parents[1]),))


def show(value: Any) -> str:
    """A user's value as it goes into a message: quoted, short, and free of NumPy's wrappers."""
    text = repr(value.item() if getattr(value, "ndim", None) == 0 else value)
    return text if len(text) <= 60 else text[:57] + "..."


def listing(values: Iterable[Any], most: int = 8) -> str:
    shown = [show(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def nearest(name: Any, names: Iterable[Any]) -> str:
    """A sentence that offers the names closest to a mistyped one."""
    known = {str(candidate): candidate for candidate in names}
    close = difflib.get_close_matches(str(name), known, n=3)
    if close:
        return f"Did you mean {' or '.join(show(known[match]) for match in close)}?"
    return f"The choices are {listing(known.values())}."


def printable(value: Any) -> str:
    """A user's text with control characters spelt out, so that a terminal cannot obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def warnings_ignored() -> AbstractContextManager[None]:
    """For work whose warnings have been given already."""
    return warnings.catch_warnings(action="ignore", category=BayesNBWarning)
