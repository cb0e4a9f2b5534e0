"""Markers of missing values: count them, and stop where NA may be North America or Namibia."""

import re
from collections import Counter

from bayesnb._util.errors import listing, show
from bayesnb.app.reading.file import File
from bayesnb.app.reading.survey import Survey, flag

_ABBREVIATION = re.compile("(?!(YES|TRUE|FALSE|MALE|LOW|HIGH)$)[A-Z]{2,5}")


def refuse_doubtful(surveys: list[Survey], file: File) -> None:
    """NA is doubtful when it occurs only among values like itself, and is written as they are.

    R's files are told apart, since they put quotes on every string but the missing ones.
    """
    holders = [survey for survey in surveys if file.markers[survey.name]["NA"]]
    alike = [list(filter(_ABBREVIATION.fullmatch, survey.words)) for survey in holders]
    for survey, codes in zip(holders, alike, strict=True):
        if 2 * len(codes) <= len(survey.words) or survey.mostly_numbers:
            return
    if holders and (file.raw.quotes("NA") or not file.raw.quotes(alike[0][0])):
        raise ValueError(
            f"Column {show(name := holders[0].name)} has 'NA' in {file.markers[name]['NA']:,} "
            f"row(s), beside {listing(alike[0], 3)}. Use --not-missing NA if it is a value like "
            "those, or --missing NA if it means missing."
        )


def notes(surveys: list[Survey], file: File) -> list[str]:
    """One for each marker that was read as missing."""
    totals = sum((file.markers[survey.name] for survey in surveys), Counter[str]())
    return [
        f"Read {show(marker)} as missing in {count:,} cell{'s' * (count > 1)}, in "
        f"{listing(survey.name for survey in surveys if file.markers[survey.name][marker])}. "
        f"{flag('--not-missing', marker)} keeps it."
        for marker, count in totals.items()
        if marker
    ]
