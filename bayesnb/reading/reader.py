"""`Reader` goes through a file twice: to survey every column, and then to convert them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._util import limits
from bayesnb._util.errors import listing, nearest, show
from bayesnb.reading import columns, missing, roles
from bayesnb.reading.columns import Column, Wanted
from bayesnb.reading.grid import Grid
from bayesnb.reading.marks import Marks
from bayesnb.reading.options import Earlier, Options
from bayesnb.reading.sources import Delimited, Piece, Source, open_source
from bayesnb.reading.survey import Survey, flag

JUDGED_CELLS = 2000  # a column's role is judged once it has this many values, or at the end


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
        self.quoted = found.quotes if isinstance(found, Delimited) else lambda value: False
        typed = isinstance(found, Source)
        self.source = found if typed else Grid(found, options, self.wanted, earlier)
        names = self.source.names
        if options.names and len(options.names) != len(names):
            raise ValueError(f"--names has {len(options.names)} names for {len(names)} columns.")
        if earlier and list(earlier.header) == names:
            names = list(earlier.names)
        names = list(options.names) or names
        self.names = [" ".join(name.split()) or f"Unnamed: {j}" for j, name in enumerate(names)]
        self._check_names()
        own = dict(zip(self.source.names, self.names, strict=True))
        self.strings = {own[name] for name in self.source.strings}
        self.declared = {own[name]: found.levels[name] for name in found.levels} if typed else {}
        self.notes: list[str] = []
        self.left_out = dict.fromkeys(options.drop, "of --drop")  # each with its reason
        self.columns: dict[str, Column] = {}
        levels = {n for n, w in self.wanted.items() if w.kind in (columns.EITHER, columns.LABELS)}
        self.surveys = {name: Survey(name, name in levels) for name in self.names}
        self.sentences: list[str] = []  # the columns that were found to hold them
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

    def _blanks(self, name: str) -> Any:
        """NA is no blank where the model or the file has it as a level."""
        levels = {*self.wanted.get(name, Wanted()).levels, *self.declared.get(name, ())}
        levels -= {"", *self.options.missing}
        blanks = {*self.options.blanks(name), *self.surveys[name].strays}
        return pa.array(list(blanks - levels), pa.string())

    def _pieces(
        self, skipped: Counter[str] | None, verbatim: Sequence[str] = ()
    ) -> Iterator[Piece]:
        """With spaces trimmed, blanks as nulls, and no rows that cannot be used. The `verbatim`
        columns come again at the end, with every value kept. Given `skipped`, all that is counted.
        """
        blanks, nothing = list(map(self._blanks, self.names)), pa.scalar(None, pa.string())
        for piece in self.source.pieces():
            cells = [pc.utf8_trim_whitespace(column) for column in piece.columns]
            filled = np.zeros(len(piece.numbers), bool)
            for column in cells:
                filled |= np.asarray(pc.fill_null(pc.not_equal(column, ""), False))
                if filled.all():
                    break
            copies = [cells[self.names.index(name)] for name in verbatim]
            for j, survey in enumerate(self.surveys.values()):
                if not pc.any(blank := pc.is_in(cells[j], blanks[j])).as_py():
                    continue
                if skipped is not None:
                    found = pc.value_counts(cells[j].filter(blank)).to_pylist()
                    survey.markers.update({each["values"]: each["counts"] for each in found})
                cells[j] = pc.if_else(blank, nothing, cells[j])
            cells += copies
            kept = filled | self.only_wanted
            if self.target is not None:
                kept = np.asarray(cells[self.names.index(self.target)].is_valid())
            if skipped is not None:
                skipped.update(empty=int((~filled).sum()), unlabelled=int((filled & ~kept).sum()))
            if kept.all():
                yield Piece(piece.numbers, cells)
            elif kept.any():
                yield Piece(piece.numbers[kept], [column.filter(kept) for column in cells])

    def survey(self, advance: Callable[[int], None] = lambda rows: None) -> None:
        """Settle `columns`, `left_out`, `rows` and `notes`, or stop at an ambiguity."""
        skipped = Counter[str]()
        for piece in self._pieces(skipped):
            self._count(piece)
            for survey, cells in zip(self.surveys.values(), piece.columns, strict=True):
                self._survey_column(survey, cells, piece)
            advance(len(piece.numbers))
        if not self.rows and not self.only_wanted:
            raise ValueError(
                f"The file has no rows{' with a label' * bool(skipped['unlabelled'])}."
            )
        if self.rows and not self.only_wanted:
            roles.refuse_total(piece)
        self.notes += self.source.notes
        for survey in self.surveys.values():
            self._judge(survey)
            if self.wanted.get(survey.name, Wanted()).coded:
                survey.set_aside()
        used = [survey for name, survey in self.surveys.items() if self._is_read(name)]
        if not self.only_wanted and "NA" not in self.options.missing:
            missing.refuse_doubtful(used, self.quoted)
        self.notes += missing.notes(used)
        pointed = {name for j, name in enumerate(self.names) if j in self.source.pointed}
        self.marks = Marks(self.options.decimal, self.delimiter, used, pointed, self.earlier)
        self._settle_all(used)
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
        name = survey.name
        if name in self.source.unreadable and self._is_read(name):
            raise ValueError(
                f"Column {show(name)} holds {self.source.unreadable[name]} values, which have no "
                f"family. Use {flag('--drop', name)}."
            )
        if name in self.sentences or self.wanted.get(name, Wanted()).kind == columns.TEXT:
            survey.present += len(cells) - cells.null_count
        elif name not in self.left_out and (survey.head is not None or self._is_read(name)):
            if survey.head is not None and name not in self.wanted:
                survey.head.append(cells.drop_null())
            survey.add(cells, piece.numbers)
            if survey.present >= JUDGED_CELLS:
                self._judge(survey)
            if self._is_read(name) and name not in self.sentences:
                survey.check_size()

    def _judge(self, survey: Survey) -> None:
        """Find, from its first values, whether a column holds sentences or should be left out."""
        name, head, survey.head = survey.name, survey.head, None
        if not head or not survey.present or name in self.declared:
            return
        numeric = survey.mostly_numbers and not survey.coded and name not in self.strings
        role = roles.role_of(
            name, pa.concat_arrays(head), numeric, self.rows, name == self.names[0]
        )
        if role == roles.SENTENCES:
            self.sentences.append(name)
        elif role and name not in self.options.keep:
            self.left_out[name] = role

    def _settle_all(self, used: list[Survey]) -> None:
        faults = []  # all in one message, so that the user need not find them a run at a time
        for survey in used:
            try:
                self._settle(survey)
            except ValueError as fault:
                faults.append(str(fault))
        if faults:
            raise ValueError(" ".join(faults))
        if list(self.columns) == [self.target]:
            for name in [n for n, reason in self.left_out.items() if reason == roles.DISTINCT]:
                del self.left_out[name]
                self.columns = {name: Column(columns.TEXT)} | self.columns
                self.notes.append(f"Read {show(name)} as words, because nothing else is left.")

    def _settle(self, survey: Survey) -> None:
        name, wanted = survey.name, self.wanted.get(survey.name, Wanted())
        if not survey.present and name not in self.wanted:
            self.left_out[name] = "it is empty"
            return
        # Comments may come only far down the file.
        late = not (name in self.wanted or name in self.declared or survey.mostly_numbers)
        if name in self.sentences or (late and roles.is_text(survey.words, self.rows)):
            wanted = Wanted(columns.TEXT)
            self.notes.append(f"Read {show(name)} as words, because {roles.SENTENCES}.")
        if name in self.strings and wanted.kind in (None, columns.EITHER, columns.LABELS):
            wanted = Wanted(columns.LEVELS, self.declared.get(name, ()))
        kind = columns.kind_of(survey, wanted, self.notes)
        if self.earlier:
            self._compare(survey, kind, self.earlier)
        self.columns[name] = Column(
            kind,
            self.marks.of(survey) if kind == columns.NUMBERS else ".",
            columns.spellings_of(survey, wanted, self.options) if kind == columns.LEVELS else {},
            [level for level in wanted.levels if level not in self.options.missing]
            if name != self.target and not self.earlier
            else (),
        )

    def _compare(self, survey: Survey, kind: str, earlier: Earlier) -> None:
        """Say where new rows are unlike the fit's."""
        name, unit = show(survey.name), "".join(survey.units)
        if not survey.present and not survey.strays and self.rows > 1:
            self.notes.append(f"Column {name} is blank in all {self.rows:,} rows: no evidence.")
        if not survey.present or kind != columns.NUMBERS or earlier.units is None:
            return
        if unit != (before := earlier.units.get(survey.name, "")):
            self.notes.append(
                f"Warning: column {name} had {before or 'no unit'} for the fit, but has "
                f"{unit or 'no unit'} here. Check that the numbers are on one scale"
                + (": 10% is read as 0.1, and 10 as 10." if "%" in (unit, before) else ".")
            )

    def _note_left_out(self) -> None:
        """The most promising columns first."""
        for reason in (*roles.REASONS, "it is empty"):
            for name in (name for name, why in self.left_out.items() if why == reason):
                note = f"Left out {show(name)}, because {reason}."
                if reason == roles.DISTINCT:
                    note += f" {flag('--family', name + '=text')} reads it as words."
                if reason in roles.REASONS:
                    note += f" {flag('--keep', name)} keeps it."
                if reason in roles.REASONS or not roles.UNNAMED.fullmatch(name):
                    self.notes.append(note)
        if self.options.drop:
            self.notes.append(f"Left out {listing(self.options.drop)}, because of --drop.")

    def record(self) -> Earlier:
        marks = {c.mark for name, c in self.columns.items() if name in self.marks.separated}
        decimal = marks.pop() if len(marks) == 1 else self.options.decimal
        numeric = [self.surveys[n] for n, c in self.columns.items() if c.kind == columns.NUMBERS]
        units = {survey.name: unit for survey in numeric if (unit := "".join(survey.units))}
        return Earlier(self.names, self.target, self.source.names, self.delimiter, decimal, units)

    @property
    def identifiers(self) -> list[str]:
        return [name for name, reason in self.left_out.items() if reason in roles.IDENTIFIERS]

    def frames(self, verbatim: Sequence[str] = ()) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The converted columns, and the `verbatim` ones as text, indexed by row number."""
        for piece in self._pieces(None, verbatim):
            cells = dict(zip(self.names, piece.columns, strict=False))
            converted = {name: column.convert(cells[name]) for name, column in self.columns.items()}
            copies = zip(verbatim, piece.columns[len(self.names) :], strict=True)
            carried = {name: pd.Series(copy, dtype="str").array for name, copy in copies}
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
