"""How to read a file. The names are the same in Python, in a recipe and on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bayesnb._util.arguments import is_sequence, one_of
from bayesnb._util.errors import show
from bayesnb.app.reading.numbers import is_number

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "?")


@dataclass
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
    header_rows: int | None = field(default=None, kw_only=True)  # None recognises those under it

    def __post_init__(self) -> None:
        kinds = {"encoding": str, "delimiter": str, "header": bool, "quotes": bool, "skip": int}
        kinds["header_rows"] = int
        for name, value in vars(self).items():
            if getattr(Options, name) == ():
                setattr(self, name, tuple(map(str, value if is_sequence(value) else [value])))
            elif name in kinds and value is not None and type(value) is not kinds[name]:
                raise TypeError(f"{name} cannot be {show(value)}.")
        if self.skip and self.skip < 0:
            raise TypeError(f"skip cannot be {self.skip}.")
        if self.header_rows is not None and self.header_rows < 1:
            raise ValueError("--header-rows must be 1 or more. For none, use --no-header.")
        if self.header_rows is not None and self.header is False:
            raise ValueError("--header-rows cannot go with --no-header.")
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if self.delimiter in ("tab", "\\t"):
            self.delimiter = "\t"
        if self.delimiter == "space":
            self.delimiter = " "
        if self.delimiter is not None and len(str(self.delimiter)) != 1:
            raise ValueError(
                f"delimiter must be one character, 'tab' or 'space', not {self.delimiter!r}."
            )

    def blanks(self, column: str = "") -> list[str]:
        """What stands for a missing value. `not_missing` holds values, or COLUMN=VALUE."""
        whole = [value for value in self.missing if value.lstrip("-").isdigit()]
        padded = [value + mark + "0" * n for value in whole for mark in ".," for n in (1, 2)]
        if self.decimal == ",":
            padded += [value.replace(".", ",") for value in filter(is_number, self.missing)]
        kept = {value.removeprefix(f"{column}=") for value in self.not_missing}
        return [value for value in (*MISSING, *self.missing, *padded) if value not in kept]


@dataclass(frozen=True)
class Earlier:
    """The file that a model was fitted to. It settles what a file of new rows leaves open."""

    names: Sequence[str]
    target: str | None = None
    header: Sequence[str] = ()  # as it stood in the file, before --names
    delimiter: str | None = None
    decimal: str | None = None
    units: Mapping[str, str] | None = None  # such as % or $, for the columns that had one
    header_rows: Sequence[Sequence[str]] = ()  # each of them, if the header had more than one
