"""How to read a file. The names are the same in Python, in a recipe and on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bayesnb._util.arguments import is_sequence, one_of
from bayesnb._util.errors import show
from bayesnb.reading.numbers import is_number

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "?")


@dataclass(frozen=True)
class Options:
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None  # None expects a header, and stops if it looks like data
    quotes: bool | None = None  # False reads " as an ordinary character
    skip: int | None = None  # rows above the table; None recognises a title
    names: Sequence[str] = ()
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    merge_case: Sequence[str] = ()
    keep_case: Sequence[str] = ()
    text: Sequence[str] = field(default=(), kw_only=True)  # columns of free text

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if self.__dataclass_fields__[name].default == ():
                values = value if is_sequence(value) else [value]
                object.__setattr__(self, name, tuple(map(str, values)))
        kinds = {"encoding": str, "delimiter": str, "header": bool, "quotes": bool, "skip": int}
        for name, kind in kinds.items():
            value = getattr(self, name)
            if value is not None and (
                type(value) is not kind or (kind is int and "-" in str(value))
            ):
                raise TypeError(f"{name} cannot be {show(value)}.")
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and len(str(self.delimiter)) != 1:
            raise ValueError(
                f"delimiter must be one character or 'tab', not {show(self.delimiter)}."
            )

    def blanks(self, column: str = "") -> list[str]:
        """What stands for a missing value. `not_missing` holds values, or COLUMN=VALUE."""
        whole = [value for value in self.missing if value.lstrip("-").isdigit()]
        padded = [value + mark + "0" * n for value in whole for mark in ".," for n in (1, 2)]
        padded += [
            v.replace(".", ",") for v in self.missing if self.decimal == "," and is_number(v)
        ]
        return [
            value
            for value in (*MISSING, *self.missing, *padded)
            if value not in self.not_missing and f"{column}={value}" not in self.not_missing
        ]

    def columns_named(self) -> Mapping[str, Any]:
        return {k: getattr(self, k) for k in ("drop", "keep", "merge_case", "keep_case", "text")}


@dataclass(frozen=True)
class Earlier:
    """The file that a model was fitted to. It settles what a file of new rows leaves open."""

    names: Sequence[str]
    target: str | None = None
    header: Sequence[str] = ()  # as it stood in the file, before --names
    delimiter: str | None = None
    decimal: str | None = None
    units: Mapping[str, str] | None = None  # such as % or $, for the columns that had one
