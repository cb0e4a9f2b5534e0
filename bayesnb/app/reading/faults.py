"""One short message for all the columns that could not be read."""

from collections.abc import Mapping

from bayesnb._util.errors import listing, show
from bayesnb.app.reading.file import File
from bayesnb.app.reading.survey import Survey

MOST_CHARACTERS = 450  # of the faults that are given in full


def summary(faults: Mapping[str, str], surveys: Mapping[str, Survey], file: File) -> str:
    """`faults` holds each column's own message."""
    words = {name: surveys[name].first_word for name in faults}
    on_top = {name: word for name, word in words.items() if word and file.header_option(word[0])}
    if on_top:
        name, (row, text) = next(iter(on_top.items()))
        hint = f"If row {row} is part of the header, use {file.header_option(row)}."
        if len(on_top) == 1:
            return f"{_first_few(faults)} {hint}"
        return (
            f"Row {row} has text in {len(on_top)} columns of numbers, such as {show(text)} in "
            f"{show(name)}. {hint} If it is data, correct it, or use --missing."
        )
    return _first_few(faults)


def _first_few(faults: Mapping[str, str]) -> str:
    first, *others = faults
    message = faults[first]
    while others and len(message) + len(faults[others[0]]) < MOST_CHARACTERS:
        message += " " + faults[others.pop(0)]
    return f"{message} Also check {listing(others, 2)}." if others else message
