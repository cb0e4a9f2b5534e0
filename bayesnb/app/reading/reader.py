"""`Reader` goes through a file twice: to survey every column, and then to convert them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, show
from bayesnb._util.wording import counted
from bayesnb.app.reading import columns, identifiers, missing, roles
from bayesnb.app.reading.columns import Column, Wanted
from bayesnb.app.reading.faults import summary
from bayesnb.app.reading.file import File
from bayesnb.app.reading.marks import Marks
from bayesnb.app.reading.options import Earlier, Options
from bayesnb.app.reading.survey import Survey, flag

JUDGED_CELLS = 2000  # a column's role is judged once it has this many values, or at the end


class Reader:
    """`wanted` says what is known of some columns. With `earlier`, these are new rows for a model,
    and other columns are not read."""

    def __init__(
        self,
        data: Path | pd.DataFrame,
        options: Options,
        target: str | None = None,
        wanted: Mapping[str, Wanted] | None = None,
        earlier: Earlier | None = None,
    ) -> None:
        self.options, self.target, self.earlier = options, target, earlier
        self.wanted = dict(wanted or {}) | dict.fromkeys(options.text, Wanted(columns.TEXT))
        if target is not None:
            self.wanted[target] = self.wanted[target] if earlier else Wanted(columns.LABELS)
        self.file = File(data, options, target, self.wanted, earlier)
        if target in options.drop:
            raise ValueError(f"{show(target)} is the target, so it cannot be dropped.")
        if both := set(options.drop) & {*self.wanted, *options.keep}:
            raise ValueError(f"{listing(both)} is dropped, but another option asks for it.")
        self.file.require([*self.wanted, *options.drop, *options.keep])
        self.file.require([*options.merge_case, *options.keep_case])
        self.notes: list[str] = []
        self.left_out = dict.fromkeys(options.drop, "of --drop")  # each with its reason
        self.columns: dict[str, Column] = {}
        levels = {n for n, w in self.wanted.items() if w.kind in (columns.EITHER, columns.LABELS)}
        self.surveys = {name: Survey(name, name in levels) for name in self.file.names}
        self.sentences: set[str] = set()  # the columns that were found to hold them
        self.codes: list[str] = []  # the columns whose numbers were found to be levels
        self.rows, self.characters = 0, 0
        self.labels: set[str] = set()
        self._candidates: dict[str, identifiers.Candidate] = {}
        for name in self.file.names:
            naming = identifiers.naming_of(name)
            if naming is not None and name not in self.wanted:
                self._candidates[name] = identifiers.Candidate(name, naming)

    def survey(self, advance: Callable[[int], None] = lambda rows: None) -> None:
        """Settle `columns`, `left_out`, `rows` and `notes`, or stop at an ambiguity."""
        file, earlier = self.file, self.earlier
        for piece in file.pieces():
            self.rows += len(piece.numbers)
            self.characters += sum(column.nbytes for column in piece.columns)
            if self.target is not None:
                self._count_labels(piece.columns[file.names.index(self.target)])
            for survey, cells in zip(self.surveys.values(), piece.columns, strict=True):
                self._survey_column(survey, cells, piece.numbers)
            advance(len(piece.numbers))
        if not file.keeps_empty:
            if not self.rows:
                raise ValueError(f"The file has no rows{' with a label' * bool(file.unlabelled)}.")
            roles.refuse_total(piece)
        self.notes += file.raw.notes
        for name, survey in self.surveys.items():
            self._judge(survey)
            self._leave_out_if_identifier(name)
            if self.wanted.get(name, Wanted()).coded:
                survey.set_aside()
                file.blanks[name].update(survey.strays)
        used = [survey for name, survey in self.surveys.items() if self._is_read(name)]
        if not earlier and "NA" not in self.options.missing:
            missing.refuse_doubtful(used, file)
        self.notes += missing.notes(used, file)
        self.marks = Marks(self.options.decimal, file, used)
        self._settle_all(used)
        if any(column.mark == "," for column in self.columns.values()) and not self.options.decimal:
            self.notes.append("Read commas in numbers as decimal marks.")
        if not earlier:
            self._note_left_out()
        if file.raw.weights is not None and self.target is not None:
            self.notes.append("Read the weights that the file gives to its rows.")
        if file.unlabelled:
            self.notes.append(f"Left out {counted(file.unlabelled, 'row')} without a label.")
        if file.weightless:
            self.notes.append(f"Left out {counted(file.weightless, 'row')} with a weight of 0.")
        if file.empty:
            verb = "Kept" if file.keeps_empty else "Skipped"
            self.notes.append(f"{verb} {counted(file.empty, 'row')} with nothing in any cell.")

    def _count_labels(self, cells: pa.Array) -> None:
        self.labels.update(pc.unique(cells).to_pylist())
        if len(self.labels) > limits.CLASSES:
            raise ValueError(
                f"The target {show(self.target)} has over {limits.CLASSES:,} different values, "
                "which is past the limit on classes. Check that it is the column to predict."
            )

    def _is_read(self, name: str) -> bool:
        return name in self.wanted if self.earlier else name not in self.left_out

    def _survey_column(self, survey: Survey, cells: pa.Array, rows: Array) -> None:
        name = survey.name
        if name in self.file.raw.unreadable and self._is_read(name):
            raise ValueError(
                f"Column {show(name)} holds {self.file.raw.unreadable[name]} values, which have no "
                f"family. Use {flag('--drop', name)}."
            )
        if name in self._candidates:
            self._candidates[name].add(cells)
        if name in self.sentences or self.wanted.get(name, Wanted()).kind == columns.TEXT:
            survey.present += len(cells) - cells.null_count
        elif name not in self.left_out and (survey.head is not None or self._is_read(name)):
            if survey.head is not None and name not in self.wanted:
                survey.head.append(cells.drop_null())
            survey.add(cells, rows)
            if survey.present >= JUDGED_CELLS:
                self._judge(survey)
                self._leave_out_if_identifier(name)
            if self._is_read(name) and name not in self.sentences:
                survey.check_size()

    def _judge(self, survey: Survey) -> None:
        """Find, from its first values, whether a column holds sentences or should be left out."""
        name, head, survey.head = survey.name, survey.head, None
        if not head or not survey.present or self.file.strings.get(name):
            return
        numeric = survey.mostly_numbers and not survey.coded and name not in self.file.strings
        leading = name == self.file.names[0]
        role = roles.role_of(name, pa.concat_arrays(head), numeric, self.rows, leading)
        if name in self.file.dates:
            role = roles.DATES
        if role == roles.SENTENCES:
            self.sentences.add(name)
        elif role and name not in self.options.keep:
            self.left_out[name] = role

    def _is_identifier(self, name: str) -> bool:
        if name not in self._candidates or name in self.sentences:
            return False
        return self._candidates[name].is_identifier()

    def _leave_out_if_identifier(self, name: str) -> None:
        if name not in self.options.keep and self._is_identifier(name):
            self.left_out.setdefault(name, roles.IDENTIFIER)

    def _holds_codes(self, survey: Survey) -> bool:
        """Whether a column's numbers are only names, as postcodes are, going by its own name."""
        name = survey.name
        if name in self.wanted or survey.coded or not (survey.mostly_numbers and survey.whole):
            return False
        if self._is_identifier(name):  # and so kept by the user
            return self._candidates[name].repeats()
        return identifiers.names_codes(name)

    def _settle_all(self, used: list[Survey]) -> None:
        faults = {}  # gathered, so that the user need not find them a run at a time
        for survey in used:
            try:
                self._settle(survey)
            except ValueError as fault:
                faults[survey.name] = str(fault)
        if faults:
            raise ValueError(summary(faults, self.surveys, self.file))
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
        late = not (name in self.wanted or self.file.strings.get(name) or survey.mostly_numbers)
        if name in self.sentences or (late and roles.is_text(survey.words, self.rows)):
            wanted = Wanted(columns.TEXT)
            self.notes.append(f"Read {show(name)} as words, because {roles.SENTENCES}.")
        if name in self.file.strings and wanted.kind in (None, columns.EITHER, columns.LABELS):
            wanted = Wanted(columns.LEVELS, self.file.strings[name])
        if wanted.kind is None and self._holds_codes(survey):
            wanted = Wanted(columns.EITHER)
            self.codes.append(name)
            self.notes.append(
                f"Read {show(name)} as levels, since its name says that its numbers are codes. "
                f"{flag('--family', name + '=gaussian')} reads measurements."
            )
        kind = columns.kind_of(survey, wanted, self.notes)
        if self.earlier:
            self._compare(survey, kind, self.earlier)
        column = self.columns[name] = Column(kind)
        if kind == columns.NUMBERS:
            column.mark = self.marks.of(survey)
        if kind == columns.LEVELS:
            column.spellings = columns.spellings_of(survey, wanted, self.options)
        if name != self.target and not self.earlier:
            column.levels = [level for level in wanted.levels if level not in self.options.missing]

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
        header, delimiter = self.file.source.names, self.file.raw.delimiter
        return Earlier(
            self.file.names, self.target, header, delimiter, decimal, units, self.file.header_rows
        )

    @property
    def identifiers(self) -> list[str]:
        """The likeliest first."""
        return [
            name for role in roles.IDENTIFIERS for name, r in self.left_out.items() if r == role
        ]

    @property
    def repeating_identifiers(self) -> list[str]:
        """The identifiers that have a value in more than one row, the likeliest subject first.

        None of them is in the model. One that the user dropped is listed, since its rows still
        belong together.
        """
        found = [
            candidate
            for name, candidate in self._candidates.items()
            if name in self.left_out and self._is_identifier(name) and candidate.repeats()
        ]
        found.sort(key=lambda candidate: candidate.naming)
        return [candidate.name for candidate in found]

    def frames(
        self, verbatim: Sequence[str] = (), typed: bool = False
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """The converted columns, and the `verbatim` ones, indexed by row number.

        Those are text, or with `typed`, have the types that they have in the file.
        """
        types = self.file.types(verbatim) if typed else []
        for piece in self.file.pieces(verbatim, types):
            cells = dict(zip(self.file.names, piece.columns, strict=False))
            converted = {name: column.convert(cells[name]) for name, column in self.columns.items()}
            frame = pd.DataFrame(converted, piece.numbers)
            if self.target is not None:
                frame[self.target] = as_labels(frame[self.target])
            copies = {}
            for name, copy in zip(verbatim, piece.columns[len(cells) :], strict=True):
                dtype = pd.ArrowDtype(copy.type) if typed else "str"
                copies[name] = pd.Series(copy, dtype=dtype).array
            yield frame, pd.DataFrame(copies, piece.numbers)

    def weights(self, rows: pd.Index) -> Array | None:
        """The weights that the file gives to these rows of `frames`, or None if it gives none."""
        weights = self.file.raw.weights
        return None if weights is None else weights[rows.to_numpy(dtype=int) - 1]


def as_labels(values: pd.Series) -> pd.Series:
    """Whole numbers as integers, so that the class 1 is not shown as 1.0."""
    if values.dtype == "boolean" and not values.hasnans:
        return values.astype(bool)
    whole = values.dtype == float and ((values % 1 == 0) & (values.abs() < 2**53)).all()
    return values.astype(int) if whole else values
