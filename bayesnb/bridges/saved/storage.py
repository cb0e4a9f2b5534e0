"""The saved file: one netCDF, holding a JSON manifest and plain arrays. docs/format.md has more.

Nothing in a file is run. `manifest.py` turns a model's contents into JSON and back.
"""

import hashlib
import io
import json
import os
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from bayesnb._util.arrays import Array
from bayesnb._util.atomic import replacing
from bayesnb._util.errors import show
from bayesnb._version import __version__
from bayesnb.bridges.arviz import datatree
from bayesnb.bridges.coordinates import select
from bayesnb.bridges.saved import manifest
from bayesnb.bridges.saved.migrations import MIGRATIONS
from bayesnb.model.given import model_from
from bayesnb.model.naive import NaiveModel

FORMAT_VERSION = 4
READABLE_VERSIONS = (*MIGRATIONS, FORMAT_VERSION)
GROUP = "bayesnb"
SEAL = b"bayesnb sha256:"  # after the netCDF, and before its digest
DIGEST_BYTES = 32
COMPRESSED_FROM = 1000  # values in an array
ONLY_A_DIMENSION = "This is a netCDF dimension but not a netCDF variable."  # as the format words it

# The draws that are saved for ArviZ. `load` needs none of them.
MAX_SAVED_VALUES = 1_000_000  # with more, the columns' parameters are left out
USUAL_SAVED_VALUES = 100_000  # with more, the chains are shortened
MIN_DRAWS = 100  # in a shortened chain that has the columns' parameters

type PathLike = str | os.PathLike[str]


def write(path: PathLike, content: dict[str, object], fit: NaiveModel) -> None:
    """Save `content`, beside some of the fit's draws for ArviZ."""
    tree = _draws_for_arviz(fit)
    _refuse_nul(tree)
    variables = _as_flat_arrays(content)
    tree.attrs = {
        "bayesnb_format": FORMAT_VERSION,
        "bayesnb_version": __version__,
        "bayesnb_sha256": _checksum(list(variables.values())),
    }
    memory = io.BytesIO()  # since HDF5 crashes when a write fails
    _write_tree(memory, tree)
    _append_arrays(memory, variables)
    netcdf = memory.getvalue()
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines([netcdf, SEAL, hashlib.sha256(netcdf).digest()])


def _write_tree(memory: io.BytesIO, tree: xr.DataTree) -> None:
    """As `to_netcdf` would. That imports Dask if it can, which takes longer than saving."""
    with h5netcdf.File(memory, "w") as file:
        for node in tree.subtree:
            store = xr.backends.H5NetCDFStore(file, group=node.path, mode="w")
            node.to_dataset(inherit=False).dump_to_store(store)


def _append_arrays(memory: io.BytesIO, variables: dict[str, Array]) -> None:
    """In HDF5, which lies beneath netCDF. Through xarray, each would take five times as long."""
    with h5py.File(memory, "r+") as file:
        group = file.create_group(GROUP, track_order=True)
        for name, array in variables.items():
            stored = array.view(np.int8) if array.dtype == bool else array  # netCDF has no booleans
            compression = 1 if array.size > COMPRESSED_FROM else None
            variable = group.create_dataset(name, data=stored, compression=compression)
            dimension = group.create_dataset(f"{name}_size", array.shape, "f4")
            dimension.make_scale(f"{ONLY_A_DIMENSION}{array.size:10}")
            variable.dims[0].attach_scale(dimension)


def _draws_for_arviz(fit: NaiveModel) -> xr.DataTree:
    """Random digits do not compress, so all the draws would be most of the file."""
    solution = fit.solution
    n_parameters = sum(block.n_parameters for block in fit.blocks)
    features: list[str] | None = None
    if n_parameters * fit.n_draws > MAX_SAVED_VALUES:
        features = []  # which leaves the class probabilities and λ
        draws = max(USUAL_SAVED_VALUES // (len(fit.classes) * solution.chains), 1)
    elif solution.sample_stats or solution.given:
        draws = solution.draws  # a sampler's diagnostics need its whole chains
    else:
        draws = max(USUAL_SAVED_VALUES // max(n_parameters * solution.chains, 1), MIN_DRAWS)
    if draws < solution.draws:
        fit = model_from(fit.statistics, fit.settings, solution.shortened(draws))
    keeps = select(fit.blocks, fit.statistics.columns, features)
    return datatree.to_datatree(fit, keeps, log_prior=False)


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


def _as_flat_arrays(content: dict[str, object]) -> dict[str, Array]:
    """By name: the manifest's bytes, and then the arrays that it refers to."""
    arrays: list[Array] = []
    text = json.dumps(manifest.encode(content, arrays))
    variables = {"manifest": np.frombuffer(text.encode(), np.uint8)}
    for number, array in enumerate(arrays):
        variables[f"array_{number}"] = array.ravel()
    return variables


def _checksum(arrays: list[Array]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        little_endian = array.dtype.newbyteorder("<")
        digest.update(np.ascontiguousarray(array, little_endian))
    return digest.hexdigest()


def read(path: PathLike) -> dict[str, Any]:
    """The `content` that `write` was given."""
    file_bytes = Path(path).read_bytes()
    _check_seal(path, file_bytes)
    attrs, variables = _open_netcdf(path, file_bytes)
    if "bayesnb_format" not in attrs:
        raise damaged(path, "it is a netCDF file, but was not written by bayesnb's save")
    version = attrs["bayesnb_format"]
    if version not in READABLE_VERSIONS:
        raise ValueError(
            f"{path} has format version {version}, from a newer bayesnb. This "
            f"one reads versions up to {FORMAT_VERSION}: upgrade bayesnb."
        )
    try:
        arrays = [variables[f"array_{number}"] for number in range(len(variables) - 1)]
        if _checksum([variables["manifest"], *arrays]) != attrs["bayesnb_sha256"]:
            raise ValueError("the checksum differs")
        return manifest.decode(json.loads(variables["manifest"].tobytes()), arrays, version)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged(path, f"its contents are damaged ({error})") from error


def _check_seal(path: PathLike, file_bytes: bytes) -> None:
    """HDF5 can loop for ever on a damaged file, so this comes first. Version 1 has no seal."""
    digest = file_bytes[-DIGEST_BYTES:]
    if not file_bytes.endswith(SEAL + digest):
        return
    netcdf = memoryview(file_bytes)[: -len(SEAL) - DIGEST_BYTES]
    if hashlib.sha256(netcdf).digest() != digest:
        raise damaged(path, "it is damaged (the checksum differs)")


def _open_netcdf(path: PathLike, file_bytes: bytes) -> tuple[dict[Any, Any], dict[Any, Array]]:
    """The file's attributes, and bayesnb's arrays if its version is one that can be read."""
    try:
        with h5netcdf.File(io.BytesIO(file_bytes), "r", phony_dims="sort") as file:
            attrs = dict(file.attrs)
        if attrs.get("bayesnb_format") not in READABLE_VERSIONS:
            return attrs, {}
        with h5py.File(io.BytesIO(file_bytes)) as file:  # ten times as fast for the arrays
            group = file[GROUP]
            return attrs, {name: group[name][()] for name in group if not name.endswith("_size")}
    except Exception as error:  # HDF5 reports damage under many names
        raise damaged(path, "it is truncated or damaged, or is not a netCDF file") from error


def damaged(path: PathLike, reason: str) -> ValueError:
    return ValueError(f"{path} cannot be loaded as a model: {reason}.")
