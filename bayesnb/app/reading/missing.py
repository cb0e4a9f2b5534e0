"""Markers of missing values: count them, and stop where NA may be North America or Namibia."""

import re
from collections import Counter

from bayesnb._util.errors import listing, show
from bayesnb._util.wording import counted
from bayesnb.app.reading.file import File
from bayesnb.app.reading.options import flag
from bayesnb.app.reading.survey import Survey

_ABBREVIATION = re.compile("(?!(YES|TRUE|FALSE|MALE|LOW|HIGH)$)[A-Z]{2,5}")


def refuse_doubtful(surveys: list[Survey], file: File) -> None:
    """NA is doubtful when it occurs only among values like itself, and is written as they are.

    R's files are told apart, since they put quotes on every string but the missing ones.
    """
    holders = [survey for survey in surveys if file.markers[survey.name]["NA"]]
    if not holders or not all(map(_holds_abbreviations, holders)):
        return
    name = holders[0].name
    abbreviations = _abbreviations(holders[0])
    if not file.raw.quotes("NA") and file.raw.quotes(abbreviations[0]):
        return
    raise ValueError(
        f"Column {show(name)} has 'NA' in {file.markers[name]['NA']:,} "
        f"row(s), beside {listing(abbreviations, 3)}. Use --not-missing NA if it is a value like "
        "those, or --missing NA if it means missing."
    )


def _abbreviations(survey: Survey) -> list[str]:
    return [word for word in survey.words if _ABBREVIATION.fullmatch(word)]


def _holds_abbreviations(survey: Survey) -> bool:
    """Whether most of a column's distinct values are like EU and APAC."""
    return not survey.mostly_numbers and 2 * len(_abbreviations(survey)) > len(survey.words)


def notes(surveys: list[Survey], file: File) -> list[str]:
    """One for each marker that was read as missing."""
    totals = Counter[str]()
    for survey in surveys:
        totals.update(file.markers[survey.name])
    del totals[""]  # an empty cell needs no explanation
    found = []
    for marker, count in totals.items():
        names = [survey.name for survey in surveys if file.markers[survey.name][marker]]
        found.append(
            f"Read {show(marker)} as missing in {counted(count, 'cell')}, in {listing(names)}. "
            f"{flag('--not-missing', marker)} keeps it."
        )
    return found
