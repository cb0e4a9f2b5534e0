"""JSON Lines: an object to a line, whose keys name the columns."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayesnb.app.reading.sources import Piece, Row, Source, in_pieces
from bayesnb.app.reading.text import read_lines


class _Fraction(str):
    """A number that is not whole, as it was written."""


_DECODER = json.JSONDecoder(parse_float=_Fraction, parse_int=str, parse_constant=str)


class JsonLines(Source):
    """Values are read as text, as in a CSV, since one key may hold both 12 and "N/A"."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.encoding = encoding
        types_by_key = self._value_types()
        if not types_by_key:
            raise ValueError("The file has no rows.")
        super().__init__(pa.schema([]))
        self.names = list(types_by_key)
        for j, (name, types) in enumerate(types_by_key.items()):
            if _Fraction in types:
                self.pointed.add(j)
            if list in types:
                self.unreadable[name] = "list"
            elif dict in types:
                self.unreadable[name] = "object"

    def _value_types(self) -> dict[str, set[type]]:
        """The types found under each key. It takes a whole pass, since any line may add a key."""
        types: dict[str, set[type]] = {}
        for record in self._records():
            for key, value in record.items():
                types.setdefault(key, set()).add(type(value))
        return types

    def _records(self) -> Iterator[dict[str, Any]]:
        with closing(read_lines(self.path, self.encoding)) as lines:
            for number, line in enumerate(lines, start=1):
                if line.strip():
                    yield self._record(number, line)

    def _record(self, number: int, line: str) -> dict[str, Any]:
        fault = f"Line {number:,} of {self.path} is not a JSON object"
        try:
            record = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "It is nested too deeply")
            raise ValueError(f"{fault}: {cause}. JSON Lines has one on each line.") from error
        if not isinstance(record, dict):
            raise ValueError(f"{fault}. JSON Lines has one on each line.")
        return record

    def _rows(self) -> Iterator[Row]:
        for number, record in enumerate(self._records(), start=1):
            yield number, [_text(record.get(name)) for name in self.names]

    def pieces(self) -> Iterator[Piece]:
        return in_pieces(self._rows(), len(self.names))


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return ""
    # A post that was cut short may end in half of an emoji, which UTF-8 cannot hold.
    return value if value.isascii() else value.encode(errors="replace").decode()
