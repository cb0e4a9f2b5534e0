"""Which is the decimal mark? 1,234 is over a thousand in some countries and under two in others."""

from bayesnb._util.errors import show
from bayesnb.app.reading.delimited import NO_DELIMITER
from bayesnb.app.reading.file import File
from bayesnb.app.reading.survey import Survey


class Marks:
    """The `pointed` columns hold a workbook's or Parquet's own numbers, unlike its text."""

    def __init__(self, given: str | None, file: File, surveys: list[Survey]) -> None:
        self.given, self.delimiter, self.earlier = given, file.raw.delimiter, file.earlier
        self.pointed = {name for j, name in enumerate(file.names) if j in file.raw.pointed}
        typed = [survey for survey in surveys if survey.name not in self.pointed]
        self.separated = {survey.name for survey in typed if survey.separated}
        certain = {survey.marks[0] for survey in typed if len(survey.marks) == 1}
        self.usual = certain.pop() if len(certain) == 1 else None

    def of(self, survey: Survey) -> str:
        forced = "." if survey.name in self.pointed else self.given
        if forced and forced not in survey.marks:
            row, value = survey.stray[forced]
            raise ValueError(
                f"Column {show(survey.name)} has {show(value)} in row {row:,}, which is no number "
                f"when the decimal mark is '{forced}'. Correct it, or check --decimal."
            )
        if forced or len(survey.marks) == 1 or not survey.separated:
            return forced or survey.marks[0]
        if mark := self.usual or self._from_context(survey.separated):
            return mark
        raise ValueError(
            f"In column {show(survey.name)}, {show(survey.separated)} could be a decimal or a "
            "number of thousands. Name the decimal mark: --decimal . or --decimal ,"
        )

    def _from_context(self, example: str) -> str | None:
        natural = "," if self.delimiter == ";" else "."
        if self.earlier and (mark := self.earlier.decimal):
            if self.delimiter in (self.earlier.delimiter, NO_DELIMITER, None):
                return mark
            if mark != natural and (self.earlier.delimiter or mark == ","):
                return None
        return natural if natural in example else None
