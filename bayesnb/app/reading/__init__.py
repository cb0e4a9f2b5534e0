"""Read tables as people save them, and stop rather than guess."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from bayesnb._util.errors import nearest, show, warn
from bayesnb.app.reading.columns import EITHER, NUMBERS, Wanted
from bayesnb.app.reading.options import Options
from bayesnb.app.reading.reader import Reader, as_labels


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    categorical: str | Sequence[str] = (),
    numeric: str | Sequence[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """Read a table from a file, as the command line does.

    Identifiers, dates and empty columns are left out, and a warning lists them.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, xlsx, xls, ods, Parquet, JSON Lines, ARFF, SPSS or Stata file, or a folder of
        Parquet. Text may be compressed, as in `table.tsv.gz`.
    target : str, optional
        The column of labels. Rows without a label are left out.
    categorical, numeric : str or list of str
        Columns of those kinds, as `--family` would declare them.
    **options
        `text`, which lists columns of free text, and the command line's `sheet`, `encoding`,
        `delimiter`, `decimal`, `quotes`, `header`, `header_rows`, `skip`, `names`, `missing`,
        `not_missing`, `drop`, `keep`, `merge_case` and `keep_case`.

    Returns
    -------
    pandas.DataFrame
        `attrs["notes"]` lists every choice that was made. If an ARFF file gives its rows weights,
        they are in `attrs["weights"]`, and if its rows are sparse, so are its numeric columns.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "melons.csv")
    ...     _ = path.write_text("sugar;ripe\\n0,46;yes\\n0,09;no\\n")
    ...     read_table(path, target="ripe")
       sugar ripe
    0   0.46  yes
    1   0.09   no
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
    table = pd.concat([_stored(frame, reader) for frame, _ in reader.frames()])
    weights = reader.weights(table.index)
    table = table.reset_index(drop=True)
    table = pd.DataFrame({name: as_labels(values) for name, values in table.items()})
    declared = [name for name, known in wanted.items() if known.kind == EITHER]
    table = table.astype(dict.fromkeys([*declared, *reader.codes], "category"))
    table.attrs["notes"] = reader.notes
    losses = [n for n in reader.notes if n.startswith("Left out") and "of --drop" not in n]
    if weights is not None:
        table.attrs["weights"] = tuple(weights.tolist())  # pandas cannot compare arrays in attrs
        losses.append("The file gives its rows weights. Pass attrs['weights'] as sample_weight.")
    if losses:
        warn(" ".join(losses))
    return table


def _stored(frame: pd.DataFrame, reader: Reader) -> pd.DataFrame:
    """A piece of the table, with its measurements sparse if the file's rows are."""
    if not reader.file.raw.sparse:
        return frame
    levels = {name for name, known in reader.wanted.items() if known.kind != NUMBERS}
    levels.update(reader.codes)
    columns = {}
    for name, values in frame.items():
        if values.dtype == float and name not in levels:
            columns[name] = pd.arrays.SparseArray(values.to_numpy(), fill_value=0.0)
        else:
            columns[name] = values.array
    return pd.DataFrame(columns, frame.index)
