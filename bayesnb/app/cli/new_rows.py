"""A file of new rows for a saved model, read as the fit's file was."""

import codecs
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import pandas as pd

from bayesnb._data import Table, Target
from bayesnb._util.arrays import WORKING_CELLS, spans
from bayesnb._util.errors import BayesNBWarning, show, warn
from bayesnb.app.cli import say
from bayesnb.app.cli.holding import HOLDING_KEYS, Holding
from bayesnb.app.cli.progress import progress
from bayesnb.app.reading.columns import LEVELS, NUMBERS, TEXT, TRUTHS, Wanted
from bayesnb.app.reading.formats import WORKBOOKS
from bayesnb.app.reading.options import Earlier, Options
from bayesnb.app.reading.reader import Reader
from bayesnb.app.reading.survey import flag
from bayesnb.app.report.findings import Batch
from bayesnb.estimators.base import Classifier
from bayesnb.evaluation.batches import are_training_batches
from bayesnb.model.base import Model, fit_of

ROWS_AT_ONCE = 20_000


class NewRows:
    """`given` holds the command line's reading options, and perhaps its `target`."""

    def __init__(
        self, model: Classifier, data: Path, given: dict[str, Any], labelled: bool = False
    ) -> None:
        self.model, self.fit, record = model, fit_of(model), model.metadata_
        self.holding = Holding.of(given)
        given = {name: value for name, value in given.items() if name not in HOLDING_KEYS}
        wanted, names = _wanted(self.fit), list(map(str, self.fit.statistics.columns))
        earlier, target = Earlier(**record.get("file", {"names": names})), None
        if labelled:
            if (target := given.pop("target", earlier.target)) is None:
                raise ValueError("The model does not know the labels' column. Use --target.")
            if target in names:
                raise ValueError(f"The model predicts from {show(target)}, so it is no target.")
            # A column that was constant in training may vary now.
            wanted = dict.fromkeys(names, Wanted()) | wanted
            wanted[target] = _holding(model.classes_.tolist())
        workbooks = not earlier.delimiter and data.suffix.lower() in WORKBOOKS
        if workbooks and earlier.decimal == ",":  # their text and their numbers must agree
            given = {"decimal": ","} | given
        options = _options(record.get("reading", {}), given, data, wanted)
        self.reader = Reader(data, options, target, wanted, earlier)
        self.holding.check(self.reader)

    def survey(self, carry: Sequence[str] = (), strict: bool = False) -> None:
        """With `strict`, text among codes is refused. Otherwise it counts as unseen."""
        reader = self.reader
        reader.file.require(carry)
        with progress("Reading") as advance:
            reader.survey(advance)
        for name, survey in reader.surveys.items():
            for word in survey.strays if strict or name == reader.target else ():
                raise ValueError(
                    f"Column {show(name)} has {show(word)}, but had no such text for the fit. "
                    f"Correct it, or use {flag('--missing', word[:60])}."
                )
        for name in set(carry) & reader.file.raw.unreadable.keys():
            raise ValueError(f"Column {show(name)} is not text or numbers, so it cannot be copied.")
        if reader.target is not None:
            self.holding = self.holding.remembered(self.model.metadata_, reader)
        for note in reader.notes:
            say(note)

    @property
    def identifiers(self) -> list[str]:
        """The fit has judged its own columns: one that was dropped there may be private."""
        record, file = self.model.metadata_, self.reader.file
        dropped = record.get("dropped", ())
        judged = {name.casefold() for name in (*record.get("file", {}).get("names", ()), *dropped)}
        new = [name for name in self.reader.identifiers if name.casefold() not in judged]
        usable = set(file.names) - {*dropped, *file.raw.unreadable}
        return [name for name in (*record.get("identifiers", ()), *new) if name in usable]

    def batches(self, verbatim: Sequence[str] = (), typed: bool = False) -> Iterator[Batch]:
        """The `verbatim` columns are text, or with `typed`, have the file's own types."""
        columns, reader = self.fit.statistics.columns, self.reader
        nothing = [(pd.DataFrame(), pd.DataFrame(columns=verbatim))]
        for frame, copied in reader.frames(verbatim, typed) if reader.rows else nothing:
            # Columns that were no evidence in training need not be in the file.
            X = frame.reindex(columns=list(map(str, columns))).set_axis(columns, axis=1)
            yield Batch(X, frame.get(reader.target, pd.Series(index=frame.index)), copied)

    def each[T](
        self,
        doing: str,
        work: Callable[[Batch], T],
        verbatim: Sequence[str] = (),
        typed: bool = False,
    ) -> Iterator[T]:
        """Work on a few rows at a time. What is unseen, and each warning, is said once for all."""
        reader, most = self.reader, min(ROWS_AT_ONCE, WORKING_CELLS // len(self.fit.classes))
        unseen = Counter({name: survey.strays.total() for name, survey in reader.surveys.items()})
        doubts = Counter[str]()
        batches = self.batches(verbatim, typed)
        with progress(doing, reader.rows) as advance:
            for batch in (b.rows(span) for b in batches for span in spans(len(b.X), most)):
                with catch_warnings(record=True, action="always", category=BayesNBWarning) as held:
                    unseen.update(self.model.count_unseen(batch.X).to_dict())
                    result = work(batch)
                # Several calls may warn of the same rows, so a cause is counted once.
                found = [each.message for each in held if isinstance(each.message, BayesNBWarning)]
                doubts.update({each.cause or str(each): each.rows for each in found})
                yield result
                advance(len(batch.X))
        for name, count in (+unseen).items():
            text = f"Column {show(name)} has {count:,} unseen value(s) or word(s)"
            nearest = name in reader.wanted and reader.wanted[name].kind == NUMBERS
            codes = " Where the fit chose the family, a number counts as the nearest seen."
            say(f"{text}, taken as no evidence.{codes * nearest}")
        for cause, count in doubts.items():
            warn(f"In {count:,} of {reader.rows:,} rows, {cause}" if count else cause)

    def are_training_rows(self) -> bool:
        trained = self.fit.statistics
        weighted = self.reader.file.raw.weights is not None
        if not weighted and self.reader.rows != trained.class_count.sum():
            return False
        batches = (
            (Table.of(X, trained.columns), Target.of(y, self.reader.weights(y.index), len(y)))
            for X, y, _ in self.batches()
        )
        return are_training_batches(trained, batches)


def _holding(levels: list[Any]) -> Wanted:
    """How to read a column that has these levels in the model."""
    if isinstance(levels[0], str):
        return Wanted(LEVELS, levels, strict=True)
    return Wanted(TRUTHS if isinstance(levels[0], bool) else NUMBERS, strict=True, coded=True)


def _wanted(fit: Model) -> dict[str, Wanted]:
    """A model made in Python has no record of its file, but knows what its columns are."""
    wanted = {}
    for column in fit.columns:
        if column.has_levels:
            wanted[str(column.name)] = _holding(list(column.levels))
        else:
            wanted[str(column.name)] = Wanted(TEXT if column.is_text else NUMBERS, strict=True)
    return wanted


def _options(
    remembered: dict[str, Any], given: dict[str, Any], data: Path, columns: Collection[str]
) -> Options:
    """The fit's options, where the command line and the file itself say nothing else."""
    if "header_rows" in given:  # even if the fit's file had no header
        given = {"header": True} | given
    options = dict(given)
    if not data.exists():
        raise FileNotFoundError(f"There is no file {data}.")
    for name, value in remembered.items():
        if isinstance(value, tuple):
            kept = [each for each in value if "case" not in name or each in columns]
            if name == "not_missing":
                kept = [each for each in kept if each not in given.get("missing", ())]
            options[name] = [*kept, *given.get(name, ())]
        elif name not in given and not (name == "encoding" and _states_encoding(data)):
            options[name] = value
            say(f"Reading with {name} = {show(value)}, as for the fit.")
    return Options(**options)


def _states_encoding(data: Path) -> bool:
    """Whether the file has a byte-order mark, or a format that records its own encoding."""
    if not data.is_file() or data.suffix.lower() in (*WORKBOOKS, ".jsonl", ".ndjson"):
        return True
    with data.open("rb") as file:
        return file.read(4).startswith((codecs.BOM_UTF8, b"PAR1"))
