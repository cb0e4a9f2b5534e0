"""Write tables, pages and figures, whole or not at all, and never over an input."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bayesnb._util.arrays import Array
from bayesnb._util.atomic import replacing
from bayesnb._util.errors import listing
from bayesnb.app.cli import delimited, workbook

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = {
    "--save": (".nc", ".nc4", ".netcdf"),
    "--report": (".html", ".htm"),
    "--json": (".json",),
    "--plot": (".png", ".svg", ".pdf"),
    "--output": (".csv", ".tsv", ".txt", ".xlsx", ".parquet"),
}


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would destroy something."""
    taken = {path: "an input" for path in inputs if path}
    for option, path in outputs.items():
        if path is None:
            continue
        for other, use in taken.items():
            _check_apart(option, path, other, use)
        _check_writable(option, path)
        taken[path] = f"the output of {option}"


def _check_apart(option: str, path: Path, other: Path, use: str) -> None:
    are_linked = path.exists() and other.exists() and path.samefile(other)
    if are_linked or path.resolve() == other.resolve():
        raise ValueError(f"{option} {path} would overwrite {use}. Choose another name.")
    if path.suffix.lower() == ".parquet" and other.resolve() in path.resolve().parents:
        raise ValueError(f"{option} {path} would become part of {use}. Put it elsewhere.")


def _check_writable(option: str, path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{option} {path} is read-only. Choose another name.")
    if path.is_dir() or not os.access(path.resolve().parent, os.W_OK):
        raise ValueError(f"{option} {path} must be a file in a folder that exists and is writable.")
    if path.suffix.lower() not in SUFFIXES[option]:
        raise ValueError(f"{option} {path} must end in one of {listing(SUFFIXES[option])}.")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_figure(path: Path, figure: "Figure") -> None:
    picture = io.BytesIO()  # matplotlib's PDF writer crashes if a write fails
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    with replacing(path) as draft:
        draft.write_bytes(picture.getvalue())


def as_column(labels: Array) -> Array:
    """Labels of mixed types become text, since a column of Parquet has one type."""
    return labels.astype(str) if labels.dtype == object else labels


def _parquet(frames: Iterator[pd.DataFrame], path: Path) -> None:
    # Without pandas's own record of the types, it reads them back as it reads the input's.
    tables = (
        pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        for frame in frames
    )
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def write_table(frames: Iterator[pd.DataFrame], path: Path | None, exact: bool) -> None:
    """Unless `exact`, delimited text is made safe to open in a spreadsheet."""
    if path is None:
        delimited.write(frames, sys.stdout, ",", exact)
        return
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix == ".parquet":
            _parquet(frames, draft)
        elif suffix == ".xlsx":
            workbook.write(frames, draft)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                delimited.write(frames, file, "\t" if suffix == ".tsv" else ",", exact)
