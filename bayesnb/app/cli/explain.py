"""`bayesnb explain`: one row's decision, factor by factor."""

import re
from pathlib import Path
from typing import Any

from bayesnb._util.errors import listing, show
from bayesnb.app.cli import say, terminal
from bayesnb.app.cli.deciding import open_model
from bayesnb.app.cli.new_rows import NewRows
from bayesnb.app.report.findings import Batch


def run(model: Path, data: Path, row: str, details: bool = False, **given: Any) -> None:
    fitted = open_model(model, given)
    new = NewRows(fitted, data, given)
    new.survey()
    terminal.explain(fitted, _find(new, row.strip()), details)


def _find(new: NewRows, asked: str) -> Batch:
    """`asked` is a row's number, or else an identifier's value, or COLUMN=VALUE."""
    column, equals, value = asked.partition("=")
    if equals and column in new.reader.file.names:
        searched, number = [column], None
    else:
        searched, value = new.identifiers, asked
        number = int(asked) if re.fullmatch("[1-9][0-9]{0,17}", asked) else None
    numbered, named, last = [], list[Batch](), 0
    for batch in new.batches(list(dict.fromkeys([*searched, *new.identifiers]))):
        numbered += [batch.rows([i]) for i in (batch.X.index == number).nonzero()[0]]
        same = (batch.verbatim[searched] == value).any(axis=1).to_numpy(dtype=bool)
        named += [batch.rows([i]) for i in same.nonzero()[0][: 9 - len(named)]]
        last = max(batch.X.index, default=last)
    places = [int(batch.X.index[0]) for batch in named]
    if numbered and places and places != [number]:
        name = next(name for name in searched if named[0].verbatim[name].iloc[0] == value)
        say(f"This is row {number}. For the row whose {name} is {value}, use --row {name}={value}.")
    if numbered or len(named) == 1:
        return (numbered or named)[0]
    if named:
        raise ValueError(
            f"{show(value)} is in the rows {listing(places)}. Give --row one of those."
        )
    nowhere = f"no {show(value)} in {listing(searched)}" if searched else "no identifier column"
    raise ValueError(
        f"The file has no data in row {show(number or asked)}, and {nowhere}. "
        f"{new.reader.file.numbering} The last is {last:,}."
    )
