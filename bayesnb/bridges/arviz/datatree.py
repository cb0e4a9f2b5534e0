"""A fit as ArviZ's DataTree."""

from collections import defaultdict
from typing import Any

import numpy as np
import xarray as xr

from bayesnb import __version__
from bayesnb._data import Table
from bayesnb._util import limits
from bayesnb._util.arguments import is_sequence
from bayesnb._util.arrays import WORKING_CELLS, Array, spans
from bayesnb._util.errors import nearest, show
from bayesnb.bridges.arviz.observed import Observed
from bayesnb.bridges.coordinates import (
    as_coordinate,
    coordinate,
    coordinates,
    row_names,
    select_all,
)
from bayesnb.families.block import Draws, Selection
from bayesnb.model.base import Model, Stream
from bayesnb.model.intervals import visit_draws
from bayesnb.model.naive import NaiveModel

SAMPLE_DIMS = ("chain", "draw")


def select(fit: NaiveModel, features: object) -> list[Selection]:
    """For each block, the places of the parameters named by column or as "column=level"."""
    keeps, known = select_all(fit.blocks), set(fit.statistics.columns)
    if features is None:
        return keeps
    wanted = set(features if is_sequence(features) else [features])
    for block, keep in zip(fit.blocks, keeps, strict=True):
        for each in (each for each in block.parameters if each.dim):
            names = list(map(coordinate, each.features, each.levels))
            known.update(names)
            pairs = zip(each.features, names, strict=True)
            named = np.array([a in wanted or b in wanted for a, b in pairs])
            if each.between is not None:
                named |= [wanted.issuperset(pair) for pair in each.between]
            keep[each.name] = np.flatnonzero(named)
    for name in wanted - known:
        raise ValueError(
            f"The model has no feature {show(name)}. {nearest(name, sorted(known, key=str))}"
        )
    return keeps


def _size(keeps: list[Selection]) -> int:
    return sum(len(places) for keep in keeps for places in keep.values())


def probability_draws(fit: Model, table: Table) -> xr.DataArray:
    shape = (fit.n_draws, len(table), len(fit.classes))
    limits.check_drawn_values(
        np.prod(shape).item(), "The rows' draws", "Pass fewer rows, or use predict_interval."
    )
    values = np.empty(shape)

    def store(rows: Array, _: Array, draws: Array) -> None:
        values[:, rows] = draws.transpose(2, 0, 1)

    visit_draws(fit, table, store)
    coords = {"row": row_names(table), "class_label": as_coordinate(fit.classes)}
    return _dataset(fit, {"probability": (tuple(coords), values)}, coords)["probability"]


def to_datatree(
    fit: NaiveModel,
    keeps: list[Selection],
    table: Table | None = None,
    y: Array | None = None,
    joint: bool = False,
    log_prior: bool = True,
) -> xr.DataTree:
    observed = None if table is None or y is None else Observed(fit, keeps, table, y, joint)
    cells = (3 * _size(keeps) + len(table or ())) * len(fit.classes)
    limits.check_drawn_values(
        (cells + (observed.size if observed else 0)) * fit.n_draws,
        "The DataTree",
        "Select some columns or words with features=[...], or use fewer rows or draws.",
    )
    has_prior = all(block.proper for block in fit.blocks) and not fit.solution.given
    groups = _drawn_groups(fit, keeps, observed, "posterior", log_prior and has_prior)
    if has_prior:
        groups |= _drawn_groups(fit, keeps, observed, "prior")
    if stats := fit.solution.sample_stats:
        flat = {name: ((), values.ravel()) for name, values in stats.items()}
        groups["sample_stats"] = _dataset(fit, flat, {})
    if table is not None:
        groups["predictions"] = probability_draws(fit, table).to_dataset()
    if observed:
        groups["observed_data"] = xr.Dataset(observed.data, observed.coords)
        # `az.loo` wants one variable here, and ArviZ's LOO plots one for each that is observed.
        # Both are content if the cells' terms are held as coordinates.
        groups["log_likelihood"] = groups["log_likelihood"].set_coords(list(observed.replicated))
    return xr.DataTree.from_dict(groups)


def _drawn_groups(
    fit: NaiveModel,
    keeps: list[Selection],
    observed: Observed | None,
    group: str,
    log_prior: bool = False,
) -> dict[str, xr.Dataset]:
    """The prior or the posterior, and the groups that come from its draws."""
    prior, whole = group == "prior", _size(keeps) == _size(select_all(fit.blocks))
    # The rows' likelihood needs every parameter, whichever are exported.
    drawn = select_all(fit.blocks) if observed else keeps
    per_draw = len(fit.classes) * (2 * _size(drawn) + (observed.size if observed else 0))
    slabs: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    for span in spans(fit.n_draws, 4 * WORKING_CELLS // per_draw):
        rng = fit.rng(Stream.PRIOR if prior else Stream.POSTERIOR, span.start)
        which = np.arange(fit.n_draws)[span]
        if prior:
            draws, alphas = fit.priors("The prior group").draws(rng, len(which), drawn)
        else:
            draws, alphas = fit.draws(rng, which, drawn)
        shown = [
            {
                each.name: each.on_user_scale(
                    own[each.name][..., keep[each.name] if observed else slice(None)]
                )
                for each in block.unknowns
                if each.name in block.names and len(keep[each.name])
            }
            for block, own, keep in zip(fit.blocks, draws, keeps, strict=True)
        ]
        slab = {group: _joined(shown) | alphas}
        if log_prior and (whole or observed):
            terms, of_alphas = fit.priors("The log_prior group").log_density(draws, alphas)
            # A selection has no coordinates for the other terms, so each parameter's are added up.
            slab["log_prior"] = of_alphas | {
                name: own if whole else own.reshape(len(own), -1).sum(axis=1)
                for name, own in _joined(terms).items()
            }
        if observed:
            slab[f"{group}_predictive"], logs = observed.replicate(rng, draws, not prior)
            slab["log_likelihood"] = logs
        for name, variables in slab.items():
            for key, values in variables.items():
                slabs[name][key].append(values)
    dims: dict[str, tuple[str, ...]] = {
        each.name: each.dims for block in fit.blocks for each in block.unknowns
    }
    coords: dict[str, Any] = coordinates(fit.blocks, keeps)
    if observed:
        coords |= observed.coords
        dims |= {name: own for name, (own, _) in observed.data.items()} | {"x_row": ("row",)}
    return {
        name: _dataset(
            fit,
            {
                key: (dims[key] if v[0].ndim > 1 else (), np.concatenate(v))
                for key, v in variables.items()
            },
            coords,
        )
        for name, variables in slabs.items()
    }


def _joined(blocks: list[Draws]) -> Draws:
    """Each parameter's (S, K, L) arrays, end to end. The class probabilities are (S, K)."""
    names = dict.fromkeys(name for own in blocks for name in own)
    joined = {name: np.dstack([own[name] for own in blocks if name in own]) for name in names}
    return {name: v[..., 0] if name == "class_prob" else v for name, v in joined.items()}


def _dataset(fit: Model, variables: dict[str, Any], coords: dict[str, Any]) -> xr.Dataset:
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
