"""`Reader` goes through a file twice: to survey every column, and then to convert them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb import limits
from bayesnb.errors import listing, nearest, show
from bayesnb.reading import columns, roles
from bayesnb.reading.columns import Column, Wanted
from bayesnb.reading.grid import Grid
from bayesnb.reading.marks import Marks
from bayesnb.reading.options import Earlier, Options
from bayesnb.reading.sources import Piece, Source, open_source
from bayesnb.reading.survey import Survey, flag


class Reader:
    """`wanted` says what is known of some columns. With `earlier`, these are new rows for a model:
    other columns are not read, and empty rows are kept, so that predictions line up."""

    def __init__(
        self,
        data: Path | pd.DataFrame,
        options: Options,
        target: str | None = None,
        wanted: Mapping[str, Wanted] | None = None,
        earlier: Earlier | None = None,
    ) -> None:
        self.options, self.target, self.earlier = options, target, earlier
        self.only_wanted = earlier is not None
        self.wanted = dict(wanted or {}) | dict.fromkeys(options.text, Wanted(columns.TEXT))
        if target is not None:
            self.wanted[target] = Wanted(columns.LABELS)
        if isinstance(data, pd.DataFrame):
            found: Any = Source(pa.Table.from_pandas(data, preserve_index=False))
        else:
            lone = next(iter(self.wanted)) if earlier and len(self.wanted) == 1 else None
            found = open_source(data, options, lone)
        self.delimiter = getattr(found, "delimiter", None)
        typed = isinstance(found, Source)
        self.source = found if typed else Grid(found, options, self.wanted, earlier)
        names = self.source.names
        if options.names and len(options.names) != len(names):
            raise ValueError(f"--names has {len(options.names)} names for {len(names)} columns.")
        names = options.names or (earlier.names if earlier and earlier.header == names else names)
        self.names = [" ".join(name.split()) or f"Unnamed: {j}" for j, name in enumerate(names)]
        self._check_names()
        self.notes: list[str] = []
        self.left_out = dict.fromkeys(options.drop, "of --drop")  # each with its reason
        self.columns: dict[str, Column] = {}
        self.rows, self.characters = 0, 0
        self.labels: set[str] = set()

    def _check_names(self) -> None:
        if twice := [name for name, times in Counter(self.names).items() if times > 1]:
            raise ValueError(
                f"The header has {listing(twice)} more than once. Rename the columns in the file, "
                "or with --names A,B,C."
            )
        if self.target in self.options.drop:
            raise ValueError(f"{show(self.target)} is the target, so it cannot be dropped.")
        if both := set(self.options.drop) & {*self.wanted, *self.options.keep}:
            raise ValueError(f"{listing(both)} is dropped, but another option asks for it.")
        named = [name for names in self.options.columns_named().values() for name in names]
        self.require([*self.wanted, *named])

    def require(self, names: Collection[str]) -> None:
        present = set(self.names)
        for name in names:
            if name not in present:
                others = [other for other in self.names if other not in self.wanted] or self.names
                hints = [nearest(name, others), *self.source.notes[-1:]]
                if any(map(roles.UNNAMED.fullmatch, self.names[1:])):
                    hints.append("If the header is lower down, use --skip.")
                raise ValueError(f"The file has no column {show(name)}. {' '.join(hints)}")

    def _pieces(self, skipped: Counter[str], verbatim: Sequence[str] = ()) -> Iterator[Piece]:
        """With spaces trimmed, blanks as nulls, and no rows that cannot be used. The `verbatim`
        columns come again at the end, with every value kept."""
        blanks, nothing = pa.array(self.options.blanks, pa.string()), pa.scalar(None, pa.string())
        for piece in self.source.pieces():
            cells = [pc.utf8_trim_whitespace(column) for column in piece.columns]
            filled = np.zeros(len(piece.numbers), bool)
            for column in cells:
                filled |= np.asarray(pc.fill_null(pc.not_equal(column, ""), False))
                if filled.all():
                    break
            copies = [cells[self.names.index(name)] for name in verbatim]
            cells = [pc.if_else(pc.is_in(c, blanks), nothing, c) for c in cells] + copies
            kept = filled | self.only_wanted
            if self.target is not None:
                kept = np.asarray(cells[self.names.index(self.target)].is_valid())
            skipped.update(empty=int((~filled).sum()), unlabelled=int((filled & ~kept).sum()))
            if kept.all():
                yield Piece(piece.numbers, cells)
            elif kept.any():
                yield Piece(piece.numbers[kept], [column.filter(kept) for column in cells])

    def survey(self, advance: Callable[[int], None] = lambda rows: None) -> None:
        """Settle `columns`, `left_out`, `rows` and `notes`, or stop at an ambiguity."""
        surveys, skipped = {name: Survey(name) for name in self.names}, Counter[str]()
        for piece in self._pieces(skipped):
            for name, cells in zip(self.names, piece.columns, strict=True):
                self._survey_column(surveys[name], cells, piece)
            self._count(piece)
            advance(len(piece.numbers))
        if not self.rows and not self.only_wanted:
            raise ValueError(
                f"The file has no rows{' with a label' * bool(skipped['unlabelled'])}."
            )
        if self.rows and not self.only_wanted:
            roles.refuse_total(piece)
        self.notes += self.source.notes
        used = [survey for name, survey in surveys.items() if self._is_read(name)]
        self.marks = Marks(self.options.decimal, self.delimiter, used, self.earlier)
        for survey in used:
            self._settle(survey)
        if any(column.mark == "," for column in self.columns.values()) and not self.options.decimal:
            self.notes.append("Read commas in numbers as decimal marks.")
        if not self.only_wanted:
            self._note_left_out()
        if skipped["unlabelled"]:
            self.notes.append(f"Left out {_rows(skipped['unlabelled'])} without a label.")
        if skipped["empty"]:
            verb = "Kept" if self.only_wanted else "Skipped"
            self.notes.append(f"{verb} {_rows(skipped['empty'])} with nothing in any cell.")

    def _count(self, piece: Piece) -> None:
        self.rows += len(piece.numbers)
        self.characters += sum(column.nbytes for column in piece.columns)
        if self.target is not None:
            self.labels.update(pc.unique(piece.columns[self.names.index(self.target)]).to_pylist())
        if len(self.labels) > limits.CLASSES:
            raise ValueError(
                f"The target {show(self.target)} has over {limits.CLASSES:,} different values, "
                "which is past the limit on classes. Check that it is the column to predict."
            )

    def _is_read(self, name: str) -> bool:
        return name in self.wanted if self.only_wanted else name not in self.left_out

    def _survey_column(self, survey: Survey, cells: Any, piece: Piece) -> None:
        name, first = survey.name, not survey.present
        chosen = name in self.wanted or name in self.options.keep
        if name in self.source.unreadable and self._is_read(name):
            raise ValueError(
                f"Column {show(name)} holds {self.source.unreadable[name]} values, which have no "
                f"family. Use {flag('--drop', name)}."
            )
        if name in self.left_out or self.wanted.get(name, Wanted()).kind == columns.TEXT:
            return
        if first or self._is_read(name):
            survey.add(cells, piece.numbers)
        if first and survey.present and not chosen:
            numeric = survey.mostly_numbers and not survey.code and name not in self.source.strings
            if reason := roles.reason_to_leave_out(name, cells.drop_null(), numeric):
                self.left_out[name] = reason

    def _settle(self, survey: Survey) -> None:
        name, wanted = survey.name, self.wanted.get(survey.name, Wanted())
        if not survey.present and name not in self.wanted:
            self.left_out[name] = "it is empty"
            return
        if name in self.source.strings and wanted.kind in (None, columns.EITHER, columns.LABELS):
            wanted = Wanted(columns.LEVELS)
        kind = columns.kind_of(survey, wanted, self.notes)
        self.columns[name] = Column(
            kind,
            self.marks.of(survey) if kind == columns.NUMBERS else ".",
            columns.spellings_of(survey, wanted, self.options) if kind == columns.LEVELS else {},
        )

    def _note_left_out(self) -> None:
        if self.options.drop:
            self.notes.append(f"Left out {listing(self.options.drop)}, because of --drop.")
        for name, reason in islice(self.left_out.items(), len(set(self.options.drop)), None):
            note = f"Left out {show(name)}, because {reason}."
            if reason == roles.DISTINCT:
                note += f" {flag('--family', name + '=text')} reads it as words."
            if reason in (*roles.IDENTIFIERS, roles.DATES, roles.UNITS):
                note += f" {flag('--keep', name)} keeps it."
            if not (reason == "it is empty" and roles.UNNAMED.fullmatch(name)):
                self.notes.append(note)

    def record(self) -> Earlier:
        marks = {c.mark for name, c in self.columns.items() if name in self.marks.separated}
        decimal = marks.pop() if len(marks) == 1 else self.options.decimal
        return Earlier(self.names, self.target, self.source.names, self.delimiter, decimal)

    @property
    def identifiers(self) -> list[str]:
        return [name for name, reason in self.left_out.items() if reason in roles.IDENTIFIERS]

    def frames(self, verbatim: Sequence[str] = ()) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The converted columns, and the `verbatim` ones as text, indexed by row number."""
        for piece in self._pieces(Counter(), verbatim):
            cells = dict(zip(self.names, piece.columns, strict=False))
            converted = {name: column.convert(cells[name]) for name, column in self.columns.items()}
            copies = zip(verbatim, piece.columns[len(self.names) :], strict=True)
            carried = {name: pd.array(copy, dtype="str") for name, copy in copies}
            frame = pd.DataFrame(converted, piece.numbers)
            if self.target is not None:
                frame[self.target] = as_labels(frame[self.target])
            yield frame, pd.DataFrame(carried, piece.numbers)


def as_labels(values: pd.Series) -> pd.Series:
    """Whole numbers as integers, so that the class 1 is not shown as 1.0."""
    if values.dtype == "boolean" and not values.hasnans:
        return values.astype(bool)
    whole = values.dtype == float and ((values % 1 == 0) & (values.abs() < 2**53)).all()
    return values.astype(int) if whole else values


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * int(count != 1)}"
