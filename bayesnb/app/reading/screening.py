"""Sort out the columns that are free text, and those that must be left out of the model."""

from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa

from bayesnb._util.errors import listing, show
from bayesnb.app.reading import roles
from bayesnb.app.reading.columns import Wanted
from bayesnb.app.reading.file import File
from bayesnb.app.reading.identifiers import Candidate, names_codes, naming_of
from bayesnb.app.reading.options import Options, flag
from bayesnb.app.reading.survey import Survey


class Screening:
    """Judges each column once, by its first values. A `wanted` column is taken as it is."""

    def __init__(self, file: File, options: Options, wanted: Mapping[str, Wanted]) -> None:
        self._file = file
        self._options = options
        self._wanted = wanted
        self.left_out = dict.fromkeys(options.drop, "of --drop")  # each with its reason
        self.sentences: set[str] = set()  # the columns that were found to hold them
        self.unjudged = set(file.names)
        self._first_values: dict[str, list[pa.Array]] = defaultdict(list)
        self._candidates: dict[str, Candidate] = {}  # the columns with an identifier's name
        for name in file.names:
            naming = naming_of(name)
            if naming is not None and name not in wanted:
                self._candidates[name] = Candidate(name, naming)

    def add(self, name: str, cells: pa.Array) -> None:
        """Take in more of a column, if anything about it is still to be found out."""
        if name in self._candidates:
            self._candidates[name].add(cells)
        if name in self.unjudged and name not in self._wanted and name not in self.left_out:
            self._first_values[name].append(cells.drop_null())

    def judge(self, survey: Survey, rows: int) -> None:
        """Decide on a column, of which so many `rows` have been read."""
        name = survey.name
        role = self._role_of(survey, rows)
        self.unjudged.discard(name)
        if role == roles.SENTENCES:
            self.sentences.add(name)
        elif name in self._options.keep:
            return
        elif role is not None:
            self.left_out[name] = role
        elif self._is_identifier(name):
            self.left_out.setdefault(name, roles.IDENTIFIER)

    def _role_of(self, survey: Survey, rows: int) -> str | None:
        name = survey.name
        first_values = self._first_values.pop(name, None)
        has_declared_levels = self._file.strings.get(name)
        if not first_values or not survey.present or has_declared_levels:
            return None
        if name in self._file.dates:
            return roles.DATES
        numeric = survey.mostly_numbers and not survey.coded and name not in self._file.strings
        leading = name == self._file.names[0]
        return roles.role_of(name, pa.concat_arrays(first_values), numeric, rows, leading)

    def _is_identifier(self, name: str) -> bool:
        if name not in self._candidates or name in self.sentences:
            return False
        return self._candidates[name].is_identifier()

    def holds_codes(self, survey: Survey) -> bool:
        """Whether a column's numbers are only names, as postcodes are, going by its own name."""
        name = survey.name
        if name in self._wanted or survey.coded or not (survey.mostly_numbers and survey.whole):
            return False
        if self._is_identifier(name):  # and so kept by the user
            return self._candidates[name].repeats()
        return names_codes(name)

    def left_out_for(self, reason: str) -> list[str]:
        return [name for name, its_reason in self.left_out.items() if its_reason == reason]

    def repeating_identifiers(self) -> list[str]:
        found = [
            candidate
            for name, candidate in self._candidates.items()
            if name in self.left_out and self._is_identifier(name) and candidate.repeats()
        ]
        found.sort(key=lambda candidate: candidate.naming)
        return [candidate.name for candidate in found]

    def notes(self) -> list[str]:
        """One for each column that was left out, with those most worth keeping first."""
        notes = []
        for reason in roles.REASONS:
            for name in self.left_out_for(reason):
                note = f"Left out {show(name)}, because {reason}."
                if reason == roles.DISTINCT:
                    note += f" {flag('--family', name + '=text')} reads it as words."
                notes.append(f"{note} {flag('--keep', name)} keeps it.")
        for name in self.left_out_for(roles.EMPTY):
            if not roles.UNNAMED.fullmatch(name):
                notes.append(f"Left out {show(name)}, because {roles.EMPTY}.")
        if self._options.drop:
            notes.append(f"Left out {listing(self._options.drop)}, because of --drop.")
        return notes
