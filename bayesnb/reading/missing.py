"""Markers of missing values: count them, and stop where NA may be North America or Namibia."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from bayesnb._util.errors import listing, show
from bayesnb.reading.survey import Survey, flag

_ABBREVIATION = re.compile("(?!(YES|TRUE|FALSE|MALE|LOW|HIGH)$)[A-Z]{2,5}")


def refuse_doubtful(surveys: list[Survey], quoted: Callable[[str], bool]) -> None:
    """NA is doubtful when it occurs only among values like itself, and is written as they are.

    `quoted` tells R's files apart, which put quotes on every string but the missing ones.
    """
    holders = [survey for survey in surveys if survey.markers["NA"]]
    alike = [list(filter(_ABBREVIATION.fullmatch, survey.words)) for survey in holders]
    for survey, codes in zip(holders, alike, strict=True):
        if 2 * len(codes) <= len(survey.words) or survey.mostly_numbers:
            return
    if holders and (quoted("NA") or not quoted(alike[0][0])):
        raise ValueError(
            f"Column {show(holders[0].name)} has 'NA' in {holders[0].markers['NA']:,} row(s), "
            f"beside {listing(alike[0], 3)}. Use --not-missing NA if it is a value like those, or "
            "--missing NA if it means missing."
        )


def notes(surveys: list[Survey]) -> list[str]:
    """One for each marker that was read as missing."""
    totals: Mapping[str, int] = sum((survey.markers for survey in surveys), Counter())
    return [
        f"Read {show(marker)} as missing in {count:,} cell{'s' * (count > 1)}, in "
        f"{listing(survey.name for survey in surveys if survey.markers[marker])}. "
        f"{flag('--not-missing', marker)} keeps it."
        for marker, count in totals.items()
        if marker
    ]
