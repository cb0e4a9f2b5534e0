"""A fit as ArviZ's DataTree."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesnb import __version__, limits
from bayesnb.arguments import is_sequence
from bayesnb.errors import nearest, show
from bayesnb.families.base import Draws
from bayesnb.families.categorical import pick
from bayesnb.inference.coordinates import as_coordinate, coordinate, coordinates, distinct
from bayesnb.inference.fit import Fit, Stream
from bayesnb.intervals import ProbabilityDraws
from bayesnb.numerics import WORKING_CELLS, Array, log_softmax, spans
from bayesnb.simulation import prior_draws
from bayesnb.table import Table

SAMPLE_DIMS = ("chain", "draw")


def select(fit: Fit, columns: pd.Index, features: Any) -> list[Array]:
    """For each block, the places of the parameters named by column or as "column=level"."""
    if features is None:
        return [np.arange(block.width) for block in fit.blocks]
    wanted = set(features if is_sequence(features) else [features])
    known, keeps = set(columns), [np.arange(1)]
    for block in fit.column_blocks:
        owners, levels = block.labels()
        names = list(map(coordinate, owners, levels))
        known.update(names)
        keeps.append(
            np.flatnonzero([a in wanted or b in wanted for a, b in zip(owners, names, strict=True)])
        )
    for name in wanted - known:
        raise ValueError(
            f"The model has no feature {show(name)}. {nearest(name, sorted(known, key=str))}"
        )
    return keeps


def probability_draws(fit: Fit, table: Table) -> xr.DataArray:
    shape = (fit.size, len(table), len(fit.classes))
    limits.check_drawn_values(
        np.prod(shape).item(), "The rows' draws", "Pass fewer rows, or use predict_interval."
    )
    values = np.empty(shape)

    def store(rows: slice, _: Array, draws: Array) -> None:
        values[:, rows] = draws.transpose(2, 0, 1)

    ProbabilityDraws(fit).visit(table, store)
    coords = {"row": _row_names(table), "class_label": as_coordinate(fit.classes)}
    return _dataset(fit, {"probability": (tuple(coords), values)}, coords)["probability"]


def to_datatree(
    fit: Fit, keeps: list[Array], table: Table | None = None, y: Array | None = None
) -> xr.DataTree:
    blocks = fit.blocks
    kept = sum(len(block.names) * len(keep) for block, keep in zip(blocks, keeps, strict=True))
    cells = 2 * kept * len(fit.classes)
    observed = None if table is None or y is None else Observed(fit, keeps, table, y)
    cells += (len(table) * len(fit.classes) if table else 0) + (observed.size if observed else 0)
    limits.check_drawn_values(
        cells * fit.size,
        "The DataTree",
        "Select some columns or words with features=[...], or use fewer rows or draws.",
    )
    groups = _drawn_groups(fit, keeps, observed, prior=False)
    if all(block.proper for block in blocks):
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
    fit: Fit, keeps: list[Array], observed: "Observed | None", prior: bool
) -> dict[str, xr.Dataset]:
    """The prior or the posterior, and the groups that come from its draws."""
    blocks, group = fit.blocks, "prior" if prior else "posterior"
    # The rows' likelihood needs every parameter, whichever are exported.
    drawn = [np.arange(block.width) for block in blocks] if observed else keeps
    per_draw = 2 * len(fit.classes) * sum(map(len, drawn))
    per_draw += observed.size * len(fit.classes) if observed else 0
    slabs: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    dims: dict[str, tuple[str, ...]] = {"class_prob": ("class_label",)}
    for span in spans(fit.size, 4 * WORKING_CELLS // per_draw):
        rng = fit.rng(Stream.PRIOR if prior else Stream.POSTERIOR, span.start)
        if prior:
            draws, alphas = prior_draws(fit, rng, span.stop - span.start, drawn)
        else:
            draws = [
                part.draws(rng, span, keep) for part, keep in zip(fit.parts, drawn, strict=True)
            ]
            alphas = {name: alpha.draws[span] for name, alpha in fit.alphas.items()}
        pieces: dict[str, list[Array]] = defaultdict(list)
        for block, own, keep in zip(blocks, draws, keeps, strict=True):
            for name, values in block.public(own).items() if len(keep) else ():
                pieces[name].append(values[..., keep] if observed else values)
                dims.setdefault(name, ("class_label", str(block.dim)))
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
    coords: dict[str, Any] = coordinates(blocks, keeps)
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

    def __init__(self, fit: Fit, keeps: list[Array], table: Table, y: Array) -> None:
        self.blocks, self.log_joint_at, self.y = fit.blocks, fit.log_joint_at, y
        self.encoded = [block.encode(table.quiet()) for block in self.blocks]
        self.coords: dict[str, Any] = {"row": _row_names(table)}
        self.data: dict[str, Any] = {"y": (("row",), y)}
        self.replicated: dict[str, list[tuple[int, Array]]] = defaultdict(list)
        for number, (block, keep) in enumerate(zip(self.blocks, keeps, strict=True)):
            if block.dim and block.family.separable and len(keep) and not table.sparse:
                columns = np.flatnonzero(block.context.columns.isin(block.labels()[0][keep]))
                self.replicated["x_code" if block.dim == "level" else "x"].append((number, columns))
        for name, members in self.replicated.items():
            names = [c for i, own in members for c in self.blocks[i].context.columns[own]]
            values = [self.blocks[i].observed(table.quiet())[:, own] for i, own in members]
            self.coords[f"{name}_feature"] = distinct(map(str, names))
            self.data[name] = (("row", f"{name}_feature"), np.hstack(values))
        self.size = len(y) + 2 * sum(values.size for _, values in self.data.values())

    def replicate(self, rng: np.random.Generator, draws: list[Draws]) -> tuple[Draws, Array]:
        """The replicates, and the (S, n) log P(y | x, θ), for one slab of draws."""
        log_proba = log_softmax(self.log_joint_at(self.encoded, draws)).transpose(2, 0, 1)
        size, n, _ = log_proba.shape
        draw, row = np.divmod(np.arange(size * n), n)
        replicates: Draws = {"y": pick(rng, np.exp(log_proba), draw, row).reshape(size, n)}
        for name, members in self.replicated.items():
            pieces = []
            for i, columns in members:
                rows = self.blocks[i].simulate(rng, draws[i], draw, self.y[row])
                pieces.append(_as_numbers(rows)[:, columns])
            replicates[name] = np.hstack(pieces).reshape(size, n, -1)
        return replicates, log_proba[:, np.arange(n), self.y]


def _as_numbers(rows: Any) -> Array:
    if not isinstance(rows, pd.DataFrame):
        return rows.toarray()
    return np.column_stack([c.cat.codes if c.dtype == "category" else c for _, c in rows.items()])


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
