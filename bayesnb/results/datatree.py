"""A fit as ArviZ's DataTree."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from bayesnb import __version__
from bayesnb._util import limits
from bayesnb._util.arguments import is_sequence
from bayesnb._util.arrays import WORKING_CELLS, Array, log_softmax, pick, spans
from bayesnb._util.errors import nearest, show
from bayesnb.data import Table
from bayesnb.families.block import Block, Draws, Encoded, Keep
from bayesnb.inference.coordinates import (
    as_coordinate,
    coordinate,
    coordinates,
    distinct,
    everything,
)
from bayesnb.inference.fit import Fit, Stream
from bayesnb.results.intervals import visit

SAMPLE_DIMS = ("chain", "draw")


def select(fit: Fit, features: object) -> list[Keep]:
    """For each block, the places of the parameters named by column or as "column=level"."""
    keeps, known = everything(fit.blocks), set(fit.statistics.columns)
    if features is None:
        return keeps
    wanted = set(features if is_sequence(features) else [features])
    for block, keep in zip(fit.blocks, keeps, strict=True):
        for each in (each for each in block.parameters if each.dim):
            names = list(map(coordinate, each.features, each.levels))
            known.update(names)
            pairs = zip(each.features, names, strict=True)
            keep[each.name] = np.flatnonzero([a in wanted or b in wanted for a, b in pairs])
    for name in wanted - known:
        raise ValueError(
            f"The model has no feature {show(name)}. {nearest(name, sorted(known, key=str))}"
        )
    return keeps


def _size(keeps: list[Keep]) -> int:
    return sum(len(places) for keep in keeps for places in keep.values())


def probability_draws(fit: Fit, table: Table) -> xr.DataArray:
    shape = (fit.size, len(table), len(fit.classes))
    limits.check_drawn_values(
        np.prod(shape).item(), "The rows' draws", "Pass fewer rows, or use predict_interval."
    )
    values = np.empty(shape)

    def store(rows: slice, _: Array, draws: Array) -> None:
        values[:, rows] = draws.transpose(2, 0, 1)

    visit(fit, table, store)
    coords = {"row": _row_names(table), "class_label": as_coordinate(fit.classes)}
    return _dataset(fit, {"probability": (tuple(coords), values)}, coords)["probability"]


def to_datatree(
    fit: Fit, keeps: list[Keep], table: Table | None = None, y: Array | None = None
) -> xr.DataTree:
    observed = None if table is None or y is None else Observed(fit, keeps, table, y)
    cells = (2 * _size(keeps) + len(table or ())) * len(fit.classes) + (
        observed.size if observed else 0
    )
    limits.check_drawn_values(
        cells * fit.size,
        "The DataTree",
        "Select some columns or words with features=[...], or use fewer rows or draws.",
    )
    groups = _drawn_groups(fit, keeps, observed, prior=False)
    if all(block.proper for block in fit.blocks):
        groups |= _drawn_groups(fit, keeps, observed, prior=True)
    if stats := fit.solution.sample_stats:
        flat = {name: ((), values.ravel()) for name, values in stats.items()}
        groups["sample_stats"] = _dataset(fit, flat, {})
    if table is not None:
        groups["predictions"] = probability_draws(fit, table).to_dataset()
    if observed:
        groups["observed_data"] = xr.Dataset(observed.data, observed.coords)
    return xr.DataTree.from_dict(groups)


def _drawn_groups(
    fit: Fit, keeps: list[Keep], observed: "Observed | None", prior: bool
) -> dict[str, xr.Dataset]:
    """The prior or the posterior, and the groups that come from its draws."""
    group = "prior" if prior else "posterior"
    # The rows' likelihood needs every parameter, whichever are exported.
    drawn = everything(fit.blocks) if observed else keeps
    per_draw = len(fit.classes) * (2 * _size(drawn) + (observed.size if observed else 0))
    slabs: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    dims: dict[str, tuple[str, ...]] = {}
    for span in spans(fit.size, 4 * WORKING_CELLS // per_draw):
        rng = fit.rng(Stream.PRIOR if prior else Stream.POSTERIOR, span.start)
        draws, alphas = fit.draws(rng, np.arange(fit.size)[span], drawn, prior)
        pieces: dict[str, list[Array]] = defaultdict(list)
        for block, own, keep in zip(fit.blocks, draws, keeps, strict=True):
            for each in (p for p in block.unknowns if p.name in block.names and len(keep[p.name])):
                values = own[each.name][..., keep[each.name]] if observed else own[each.name]
                pieces[each.name].append(each.shown(values))
                dims[each.name] = ("class_label", each.dim) if each.dim else ("class_label",)
        for name, parts in pieces.items():
            joined = np.concatenate(parts, axis=2)
            slabs[group][name].append(joined if len(dims[name]) == 2 else joined[..., 0])
        for name, values in alphas.items():
            slabs[group][name].append(values)
        if observed:
            replicates, log_likelihood = observed.replicate(rng, draws)
            for name, values in replicates.items():
                slabs[f"{group}_predictive"][name].append(values)
            if not prior:
                slabs["log_likelihood"]["y"].append(log_likelihood)
    coords: dict[str, Any] = coordinates(fit.blocks, keeps)
    if observed:
        coords |= observed.coords
        dims |= {name: own for name, (own, _) in observed.data.items()}
    return {
        name: _dataset(
            fit,
            {key: (dims.get(key, ()), np.concatenate(values)) for key, values in variables.items()},
            coords,
        )
        for name, variables in slabs.items()
    }


class Observed:
    """Labelled rows, and replicates of them: a label given each row, and a row given each label.

    `x` holds the numeric columns and `x_code` the categorical ones, as places among their levels.
    Words are not replicated.
    """

    def __init__(self, fit: Fit, keeps: list[Keep], table: Table, y: Array) -> None:
        self.fit, self.y = fit, y
        self.encoded = [block.encode(table.quiet()) for block in fit.blocks]
        self.coords = {"row": _row_names(table)}
        self.data: dict[str, tuple[tuple[str, ...], Array]] = {"y": (("row",), y)}
        self.replicated: dict[str, list[tuple[int, Array]]] = defaultdict(list)
        for number, (block, keep) in enumerate(zip(fit.blocks, keeps, strict=True)):
            first = block.parameters[0]
            columns = np.flatnonzero(block.context.columns.isin(first.features[keep[first.name]]))
            if len(columns) and first.dim != "term" and not table.sparse:
                self.replicated["x_code" if first.probability else "x"].append((number, columns))
        for name, members in self.replicated.items():
            names = [c for i, own in members for c in fit.blocks[i].context.columns[own]]
            values = [_as_numbers(fit.blocks[i], self.encoded[i])[:, own] for i, own in members]
            self.coords[f"{name}_feature"] = distinct(map(str, names))
            self.data[name] = (("row", f"{name}_feature"), np.hstack(values))
        self.size = len(y) + 2 * sum(values.size for _, values in self.data.values())

    def replicate(self, rng: np.random.Generator, draws: list[Draws]) -> tuple[Draws, Array]:
        """The replicates, and the (S, n) log P(y | x, θ), for one slab of draws."""
        log_proba = log_softmax(self.fit.log_joint_at(self.encoded, draws)).transpose(2, 0, 1)
        size, n, _ = log_proba.shape
        draw, row = np.divmod(np.arange(size * n), n)
        replicates: Draws = {"y": pick(rng, np.exp(log_proba), draw, row).reshape(size, n)}
        for name, members in self.replicated.items():
            pieces = []
            for i, columns in members:
                x = self.fit.blocks[i].simulate(rng, draws[i], draw, self.y[row])
                pieces.append(_as_numbers(self.fit.blocks[i], x)[:, columns])
            replicates[name] = np.hstack(pieces).reshape(size, n, -1)
        return replicates, log_proba[:, np.arange(n), self.y]


def _as_numbers(block: Block, x: Encoded) -> Array:
    """Levels become their places among the column's levels."""
    if sparse.issparse(x):
        return x.toarray()
    columns = (column for _, column in block.decode(x).items())
    return np.column_stack(
        [c.cat.codes.where(c.notna()) if c.dtype == "category" else c for c in columns]
    )


def _row_names(table: Table) -> Array:
    index = table.index
    simple = index.is_unique and not isinstance(index, pd.MultiIndex)
    return as_coordinate(index.to_numpy()) if simple else np.arange(len(index))


def _dataset(fit: Fit, variables: dict[str, Any], coords: dict[str, Any]) -> xr.Dataset:
    """From arrays whose first axis runs over the draws of all chains."""
    shape = fit.solution.chains, fit.solution.draws
    data = {
        name: ((*SAMPLE_DIMS, *dims), values.reshape(*shape, *values.shape[1:]))
        for name, (dims, values) in variables.items()
    }
    used = {dim for dims, _ in variables.values() for dim in dims}
    coords = {k: v for k, v in coords.items() if (v[0] if isinstance(v, tuple) else k) in used}
    coords |= {dim: np.arange(size) for dim, size in zip(SAMPLE_DIMS, shape, strict=True)}
    attrs = {"inference_library": "bayesnb", "inference_library_version": __version__}
    return xr.Dataset(data, coords, attrs)
