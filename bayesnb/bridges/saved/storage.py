"""The saved file: one netCDF, holding a JSON manifest and plain arrays. docs/format.md has more.

Nothing in a file is run. Only the classes that have a tag can be built from it.
"""

import hashlib
import io
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesnb import __version__
from bayesnb._util import tags
from bayesnb._util.arrays import Array
from bayesnb._util.atomic import replacing
from bayesnb._util.errors import show
from bayesnb.bridges.arviz import datatree
from bayesnb.bridges.saved.migrations import MIGRATIONS
from bayesnb.families.prior import Prior
from bayesnb.model.given import model_from
from bayesnb.model.naive import NaiveModel

FORMAT_VERSION = 3
GROUP = "bayesnb"
SAVED_DRAWS = 1_000_000  # a file includes every parameter's draws up to this many values
SEAL = b"bayesnb sha256:"  # after the netCDF, and before its digest

type PathLike = str | os.PathLike[str]


def _encode(value: Any, arrays: list[Array]) -> Any:
    """JSON in which every list and scalar is itself, and everything else a tagged object."""

    def each(values: Any) -> list[Any]:
        return [_encode(item, arrays) for item in values]

    match value:
        case np.generic():
            return _encode(value.item(), arrays)
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case range():
            return {"range": [value.start, value.stop, value.step]}
        case pd.api.extensions.ExtensionArray():
            return each(value)
        case set() | frozenset():
            return each(sorted(value))
        case dict() | pd.Series():
            return {"dict": [each(item) for item in value.items()]}
        case pd.DataFrame():
            return {"frame": each([value.to_numpy(), value.index, value.columns])}
        case pd.RangeIndex():
            return {"index": _encode(range(value.start, value.stop, value.step), arrays)}
        case pd.Index():
            return {"index": each(value)}
        case np.ndarray() if value.dtype.kind in "fiub":
            arrays.append(value)
            return {"array": [len(arrays) - 1, value.dtype.name, list(value.shape)]}
        case np.ndarray():
            return {
                "objects": [each(value.tolist()), "str" if value.dtype.kind == "U" else "object"]
            }
        case Prior():
            return {"prior": each([value.name, value.parameters])}
        case _ if type(value) in tags.TAGS:
            fields = {tag: getattr(value, n) for tag, n in tags.field_names(type(value)).items()}
            return {"object": each([tags.TAGS[type(value)], fields])}
    raise TypeError(
        f"The model holds {show(value)}, a {type(value).__name__}, which cannot be saved. Names "
        "must be strings or numbers, a family must be one of bayesnb's, and an analyzer one of "
        "scikit-learn's."
    )


def _decode(value: Any, arrays: list[Array], version: int) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays, version) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    content = _decode(content, arrays, version)
    build: dict[str, Any] = {
        "tuple": lambda: tuple(content),
        "range": lambda: range(*content),
        "dict": lambda: dict(content),
        "frame": lambda: pd.DataFrame(*content),
        "index": lambda: pd.Index(content),
        "array": lambda: arrays[content[0]].astype(content[1]).reshape(content[2]),
        "objects": lambda: np.array(content[0], dtype=content[1]),
        "prior": lambda: Prior(content[0], **content[1]),
        "object": lambda: _build(version, *content),
    }
    return build[tag]()


def _build(version: int, tag: str, fields: dict[str, Any]) -> Any:
    for older in range(version, FORMAT_VERSION):
        fields = MIGRATIONS[older](tag, fields)
    names = tags.field_names(tags.CLASSES[tag])
    return tags.CLASSES[tag](**{names[key]: value for key, value in fields.items()})


def _checksum(arrays: list[Array]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")))
    return digest.hexdigest()


def _refuse_nul(tree: xr.DataTree) -> None:
    """netCDF's strings end at a NUL, and h5py's own error does not say which one has it."""
    for group in tree.subtree:
        for coordinate in group.coords.values():
            for text in coordinate.to_numpy().ravel().tolist():
                if isinstance(text, str) and "\0" in text:
                    raise ValueError(
                        f"The model cannot be saved, since {show(text)} holds a NUL character. "
                        "Remove that from the data, and fit again."
                    )


def write(path: PathLike, content: dict[str, object], fit: NaiveModel) -> None:
    """Save `content`, beside some of the fit's draws for ArviZ."""
    small = sum(block.n_parameters for block in fit.blocks) * fit.n_draws <= SAVED_DRAWS
    if not small:
        draws = max(SAVED_DRAWS // 10 // (len(fit.classes) * fit.solution.chains), 1)
        fit = model_from(fit.statistics, fit.settings, fit.solution.shortened(draws))
    tree = datatree.to_datatree(fit, datatree.select(fit, None if small else []), log_prior=False)
    _refuse_nul(tree)
    arrays: list[Array] = []
    manifest = np.frombuffer(json.dumps(_encode(content, arrays)).encode(), np.uint8)
    flat = {"manifest": manifest} | {f"array_{i}": a.ravel() for i, a in enumerate(arrays)}
    tree[GROUP] = xr.Dataset({name: (f"{name}_size", values) for name, values in flat.items()})
    tree.attrs = {
        "bayesnb_format": FORMAT_VERSION,
        "bayesnb_version": __version__,
        "bayesnb_sha256": _checksum(list(flat.values())),
    }
    packed = {name: {"zlib": True, "complevel": 1} for name, v in flat.items() if v.size > 1000}
    # HDF5 crashes when a write fails, so it writes to memory.
    memory = io.BytesIO()
    tree.to_netcdf(memory, engine="h5netcdf", encoding={f"/{GROUP}": packed})
    image = memory.getvalue()
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines([image, SEAL, hashlib.sha256(image).digest()])


def read(path: PathLike) -> dict[str, Any]:
    content = Path(path).read_bytes()
    image, digest = memoryview(content)[: -len(SEAL) - 32], content[-32:]
    # HDF5 can loop for ever on a damaged file, so the seal is checked before HDF5 looks.
    if content.endswith(SEAL + digest) and hashlib.sha256(image).digest() != digest:
        raise damaged(path, "it is damaged (the checksum differs)")
    try:
        with xr.open_datatree(io.BytesIO(content), engine="h5netcdf", phony_dims="sort") as tree:
            attrs = dict(tree.attrs)
            known = attrs.get("bayesnb_format") in (*MIGRATIONS, FORMAT_VERSION)
            stored = {k: v.to_numpy() for k, v in tree[GROUP].data_vars.items()} if known else {}
    except Exception as error:  # HDF5 reports damage under many names
        raise damaged(path, "it is truncated or damaged, or is not a netCDF file") from error
    if "bayesnb_format" not in attrs:
        raise damaged(path, "it is a netCDF file, but was not written by bayesnb's save")
    if not known:
        raise ValueError(
            f"{path} has format version {attrs['bayesnb_format']}, from a newer bayesnb. This "
            f"one reads versions up to {FORMAT_VERSION}: upgrade bayesnb."
        )
    try:
        arrays = [stored[f"array_{i}"] for i in range(len(stored) - 1)]
        if _checksum([stored["manifest"], *arrays]) != attrs["bayesnb_sha256"]:
            raise ValueError("the checksum differs")
        return _decode(json.loads(stored["manifest"].tobytes()), arrays, attrs["bayesnb_format"])
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged(path, f"its contents are damaged ({error})") from error


def damaged(path: PathLike, reason: str) -> ValueError:
    return ValueError(f"{path} cannot be loaded as a model: {reason}.")
