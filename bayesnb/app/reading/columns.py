"""Decide how each surveyed column is read, or stop where the file is ambiguous."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, show
from bayesnb.app.reading.numbers import is_number, parse
from bayesnb.app.reading.options import Options
from bayesnb.app.reading.survey import Survey, flag

NUMBERS, LEVELS, TRUTHS, TEXT = "numbers", "levels", "true or false", "text"
EITHER = "numbers or levels"  # a declared Categorical, where "5more" is no mistake
LABELS = "labels"  # the same for the target
MOST_GRADES = 20  # a target with this few fractions, such as 1.5 and 2.5, is not continuous
LONGEST_REMEDY = 100  # characters, past which an option is not spelt out


@dataclass(frozen=True)
class Wanted:
    """What is known of a column before it is read: from the user, or from a fitted model."""

    kind: str | None = None
    levels: Collection[str] = ()
    strict: bool = False  # whether a model is already fitted to this kind
    coded: bool = False  # whether its numbers or truths are levels there, so that text is unseen


@dataclass
class Column:
    kind: str
    mark: str = "."
    spellings: dict[str, str] = field(default_factory=dict)
    levels: Sequence[str] = ()  # if the file declares them

    def convert(self, cells: pa.Array) -> Array | pd.api.extensions.ExtensionArray:
        if self.kind == NUMBERS:
            return parse(cells, self.mark).to_numpy(zero_copy_only=False)
        if self.kind == TRUTHS:
            place = pc.index_in(pc.utf8_lower(cells), pa.array(["true", "1", "false", "0"]))
            return pd.array(pc.less(place, 2), dtype="boolean")
        if self.spellings:
            place = pc.index_in(cells, pa.array(list(self.spellings)))
            cells = pc.coalesce(pc.take(pa.array(list(self.spellings.values())), place), cells)
        text = pd.Series(cells, dtype="str").array
        return pd.Categorical(text, self.levels) if self.levels else text


def _only_names(survey: Survey, kind: str) -> bool:
    """Whether levels that look like numbers would be spoilt as numbers: 1.1 beside 1.10, or 5%."""
    values = parse(pa.array(list(survey.sample), pa.string()), survey.marks[0]).to_numpy()
    fractions = values[values % 1 != 0]
    few = len(values) <= min(MOST_GRADES, survey.present / 2)
    grades = kind == LABELS and len(fractions) and few
    return bool(grades or survey.units - {""} or len(set(fractions)) < len(fractions))


def kind_of(survey: Survey, wanted: Wanted, notes: list[str]) -> str:
    name = show(survey.name)
    if wanted.kind in (LEVELS, TEXT):
        return wanted.kind
    if survey.present and survey.truths:
        return TRUTHS
    if wanted.kind == TRUTHS:
        return NUMBERS if survey.present and survey.marks else TRUTHS  # 0 and 1 are the same levels
    if wanted.kind in (EITHER, LABELS) and survey.marks and _only_names(survey, wanted.kind):
        return LEVELS
    coded = survey.coded if wanted.kind is None else survey.code and wanted.kind != NUMBERS
    if survey.marks and coded and not survey.separated:
        if wanted.kind is None:
            notes.append(
                f"Read {name} as levels, since {show(survey.code)} looks like a code. "
                f"{flag('--family', survey.name + '=gaussian')} reads numbers."
            )
        return LEVELS
    if survey.marks:
        if len(survey.units) > 1:
            raise ValueError(
                f"Column {name} mixes numbers with the units {listing(sorted(survey.units))}. "
                f"Write them alike, or use {flag('--family', survey.name + '=categorical')}."
            )
        if unit := "".join(survey.units):
            how = "with 45% as 0.45" if unit == "%" else f"without the {unit}"
            notes.append(f"Read {name} as numbers, {how}.")
        return NUMBERS
    numeric = wanted.kind is None and survey.mostly_numbers and not survey.graded
    if numeric or wanted.kind == NUMBERS:
        row, value = survey.stray[max(survey.stray, key=survey.numbers.__getitem__)]
        raise ValueError(
            f"Column {name} holds numbers, but row {row:,} has {show(value)}. Correct it, or use "
            f"{' or '.join(_remedies(survey, value, wanted.strict))}."
        )
    if wanted.kind is None and survey.mostly_numbers:
        word = survey.words.most_common(1)[0][0]
        notes.append(
            f"Read {name} as levels, since it has a few numbers and words such as {show(word)}. "
            f"{flag('--missing', word)} reads that as blank."
        )
    return LEVELS


def _remedies(survey: Survey, value: str, fitted: bool) -> list[str]:
    """For text among numbers, the likeliest first."""
    if is_number(value):  # with the other decimal mark
        return ["--decimal"]
    words = [word for word, _ in survey.words.most_common(5)]
    blank = " ".join(flag("--missing", word) for word in words)
    if len(blank) > LONGEST_REMEDY:
        blank = "--missing VALUE"
    name = survey.name if len(survey.name) <= LONGEST_REMEDY / 2 else "COLUMN"
    levels = flag("--family", f"{name}=categorical")
    drop = flag("--drop", name)
    if fitted:
        return [blank]
    if len(survey.sample) <= min(30, survey.present / 2) and any(map(str.isdigit, "".join(words))):
        return [levels, blank, drop]  # such as 20+
    return [drop, levels] if len(survey.words) > len(words) else [blank, levels, drop]


def spellings_of(survey: Survey, wanted: Wanted, options: Options) -> dict[str, str]:
    """Yes and yes are one level, but the genotypes Aa and AA are two. Only the user can tell."""
    spellings = {} if survey.name in options.keep_case else survey.spellings(wanted.levels)
    for rare, usual in spellings.items() if survey.name not in options.merge_case else ():
        if normalize("NFC", rare) == normalize("NFC", usual):
            continue  # é as one character or as two
        raise ValueError(
            f"Column {show(survey.name)} has {show(usual)} and {show(rare)}, which differ only by "
            f"case or letter form. Use {flag('--merge-case', survey.name)} if they are one "
            f"level, or {flag('--keep-case', survey.name)} if they are two."
        )
    return spellings
