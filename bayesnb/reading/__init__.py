"""Read tables as people save them, and stop rather than guess."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from bayesnb._util.errors import nearest, show, warn
from bayesnb.reading.columns import EITHER, NUMBERS, Wanted
from bayesnb.reading.options import Options
from bayesnb.reading.reader import Reader, as_labels


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, Parquet or ARFF file as the command line does.

    Identifiers, dates and empty columns are left out, and with `target`, so are rows without a
    label. A warning lists what was left out, and `attrs["notes"]` lists every choice.

    `categorical`, `numeric` and `text` list columns of those kinds, as `--family` would declare
    them. The other options are the command line's: `sheet`, `encoding`, `delimiter`, `decimal`,
    `quotes`, `header`, `skip`, `names`, `missing`, `not_missing`, `drop`, `keep`, `merge_case`
    and `keep_case`.
    """
    known = [field.name for field in fields(Options)]
    for name in options.keys() - set(known):
        raise TypeError(f"read_table has no option {show(name)}. {nearest(name, known)}")
    wanted = {
        name: Wanted(kind)
        for kind, names in ((EITHER, categorical), (NUMBERS, numeric))
        for name in ([names] if isinstance(names, str) else names)
    }
    reader = Reader(Path(path), Options(**options), target, wanted)
    reader.survey()
    table = pd.concat([frame for frame, _ in reader.frames()], ignore_index=True)
    table = pd.DataFrame({name: as_labels(values) for name, values in table.items()})
    declared = [name for name, known in wanted.items() if known.kind == EITHER]
    table = table.astype(dict.fromkeys([*declared, *reader.codes], "category"))
    table.attrs["notes"] = reader.notes
    if losses := [n for n in reader.notes if n.startswith("Left out") and "of --drop" not in n]:
        warn(" ".join(losses))
    return table
