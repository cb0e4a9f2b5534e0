"""Decide how each surveyed column is read, or stop where the file is ambiguous."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb.errors import show
from bayesnb.reading.numbers import parse
from bayesnb.reading.options import Options
from bayesnb.reading.survey import Survey, flag

NUMBERS, LEVELS, TRUTHS, TEXT = "numbers", "levels", "true or false", "text"
EITHER = "numbers or levels"  # a label or a declared Categorical, where "5more" is no mistake


@dataclass(frozen=True)
class Wanted:
    """What is known of a column before it is read: from the user, or from a fitted model."""

    kind: str | None = None
    levels: Collection[str] = ()
    strict: bool = False  # whether a model is already fitted to this kind


@dataclass(frozen=True)
class Column:
    kind: str
    mark: str = "."
    spellings: dict[str, str] = field(default_factory=dict)

    def convert(self, cells: Any) -> Any:
        if self.kind == NUMBERS:
            return parse(cells, self.mark).to_numpy(zero_copy_only=False)
        if self.kind == TRUTHS:
            return pd.array(pc.equal(pc.utf8_lower(cells), "true"), dtype="boolean")
        if self.spellings:
            place = pc.index_in(cells, pa.array(list(self.spellings)))
            cells = pc.coalesce(pc.take(pa.array(list(self.spellings.values())), place), cells)
        return pd.array(cells, dtype="str")


def kind_of(survey: Survey, wanted: Wanted, notes: list[str]) -> str:
    name = show(survey.name)
    if wanted.kind in (LEVELS, TEXT):
        return wanted.kind
    if survey.present and survey.truths:
        return TRUTHS
    if wanted.kind == TRUTHS:
        if survey.present and survey.marks:
            return NUMBERS  # 0 and 1, which are the same levels
        return LEVELS if survey.present else TRUTHS
    if survey.marks and wanted.kind != NUMBERS and survey.code and not survey.separated:
        if wanted.kind is None:
            notes.append(
                f"Read {name} as levels, since {show(survey.code)} looks like a code. "
                f"{flag('--family', survey.name + '=gaussian')} reads numbers."
            )
        return LEVELS
    if survey.marks and (wanted.kind != EITHER or len(survey.units) == 1):
        survey.check_units()
        if unit := "".join(survey.units):
            notes.append(
                f"Read {name} as numbers, "
                + ("with 45% as 0.45." if unit == "%" else f"without the {unit}.")
            )
        return NUMBERS
    if wanted.kind == NUMBERS or (wanted.kind is None and survey.mostly_numbers):
        row, value = survey.first_stray()
        remedies = [flag("--missing", value[:60])]
        if not wanted.strict:
            remedies += [
                flag("--family", f"{survey.name}=categorical"),
                flag("--drop", survey.name),
            ]
        raise ValueError(
            f"Column {name} holds numbers, but row {row:,} has {show(value)}. Correct it, or use "
            f"{' or '.join(remedies)}."
        )
    return LEVELS


def usual_mark(surveys: Iterable[Survey]) -> str | None:
    """The decimal mark of the columns that leave no doubt, if they agree."""
    marks = {survey.marks[0] for survey in surveys if len(survey.marks) == 1}
    return marks.pop() if len(marks) == 1 else None


def mark_of(survey: Survey, options: Options, usual: str | None, delimiter: str | None) -> str:
    """1,234 is over a thousand in some countries and under two in others."""
    if options.decimal and options.decimal not in survey.marks:
        row, value = survey.stray[options.decimal]
        raise ValueError(
            f"Column {show(survey.name)} has {show(value)} in row {row:,}, which is no number "
            f"with --decimal '{options.decimal}'."
        )
    if options.decimal or len(survey.marks) == 1 or not survey.separated:
        return options.decimal or survey.marks[0]
    if "." in survey.separated and delimiter is None:  # a workbook's own numbers have points
        return "."
    if usual and delimiter:
        return usual
    natural = "," if delimiter == ";" else "."
    if natural in survey.separated:
        return natural
    raise ValueError(
        f"In column {show(survey.name)}, {show(survey.separated)} could be a decimal or a number "
        "of thousands. Name the decimal mark: --decimal . or --decimal ,"
    )


def spellings_of(survey: Survey, wanted: Wanted, options: Options) -> dict[str, str]:
    """Yes and yes are one level, but the genotypes Aa and AA are two. Only the user can tell."""
    spellings = {} if survey.name in options.keep_case else survey.spellings(wanted.levels)
    if spellings and survey.name not in options.merge_case:
        rare, usual = next(iter(spellings.items()))
        raise ValueError(
            f"Column {show(survey.name)} has {show(usual)} and {show(rare)}, which differ only by "
            f"case or letter form. Use {flag('--merge-case', survey.name)} if they are one "
            f"level, or {flag('--keep-case', survey.name)} if they are two."
        )
    return spellings
