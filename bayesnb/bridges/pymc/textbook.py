"""The generative PyMC model, with the distributions that a textbook would write.

A parameter that the user's model defines already is used as it is. Arrays here are in the fit's
order, and a user's coordinates may be in another, so `_theirs` and `_ours` go between the two.
"""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from bayesnb._data import Table
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, warn
from bayesnb.bridges.coordinates import Dims, check_dims, places_of, row_names
from bayesnb.bridges.pymc.forms import form_of
from bayesnb.bridges.pymc.forms.base import Tensor, Theta
from bayesnb.bridges.pymc.likelihood import LabelledWriter, Written, sum_out_class
from bayesnb.bridges.pymc.naming import Naming
from bayesnb.bridges.pymc.priors import check_samplable, parameter_arrays
from bayesnb.families.block import Block
from bayesnb.families.prior import Prior
from bayesnb.families.shared.dirichlet_block import DirichletBlock


def textbook_model(
    class_block: Block,
    column_blocks: Sequence[Block],
    table: Table,
    y: Array,
    unlabelled: Table | None = None,
    into: pm.Model | None = None,
) -> pm.Model:
    """Each block's prior, and the likelihood of the rows, in a new model or added to `into`."""
    blocks = [class_block, *column_blocks]
    check_samplable(blocks)
    forms = [form_of(block) for block in blocks]
    if not isinstance(into, pm.Model | None):
        raise TypeError(f"into must be a pm.Model, not a {type(into).__name__}.")
    encoded = [block.encode(table) for block in blocks]
    others = {block: block.encode(unlabelled) for block in column_blocks} if unlabelled else {}
    with pm.Model(model=None) if into is None else into as model:
        theirs, build = list(model.free_RVs), Textbook(model, blocks)
        thetas, labelled = build.priors(), LabelledWriter(build.written, model, row_names(table))
        for form, x in zip(forms, encoded, strict=True):
            labelled.block = form.block
            form.rows(labelled, thetas[form.block], x, y)
        labelled.finish(build.naming)
        if unlabelled:
            model.add_coord("unlabelled_row", row_names(unlabelled))
            logs = sum_out_class(class_block, others, len(unlabelled), thetas, build.written)
            pm.Potential("unlabelled", logs, dims="unlabelled_row")
    used = set(ancestors([*model.observed_RVs, *model.potentials, *build.given.values()]))
    if idle := [variable.name for variable in theirs if variable not in used]:
        warn(
            f"The likelihood does not depend on {listing(idle)}. To replace a prior, give your "
            f"variable, or a pm.Deterministic of it, a name among {listing(build.naming.wholes)}."
        )
    return model


class Textbook:
    """A `Builder`. A parameter that is written in pieces is joined under its own name."""

    math = pm.math
    block: Block  # the one whose prior is being written

    def __init__(self, model: pm.Model, blocks: Sequence[Block]) -> None:
        """Check what the model holds already, before anything is added to it."""
        self.model, self.blocks, self.naming = model, blocks, Naming(blocks)
        self.written: Written = []
        taken = [name for name in ("y", "x", "x_code", "unlabelled") if name in model]
        if taken:
            raise ValueError(
                f"The model has a variable {taken[0]!r} already, and the likelihood needs that "
                "name. Rename it, or start from a new pm.Model if the rows were added before."
            )
        self.order = {
            dim: places_of(labels, model.coords.get(dim, labels), f"The coordinate {dim!r}")
            for dim, labels in self.naming.coords.items()
        }
        variables = self.naming.variables.items()
        self.given = {name: self._ours(name, dims) for name, dims in variables if name in model}
        model.add_coords({k: v for k, v in self.naming.coords.items() if k not in model.coords})

    def priors(self) -> dict[Block, Theta]:
        """Each block's `theta`."""
        thetas = {}
        for block in self.blocks:
            self.block = block
            thetas[block] = form_of(block).prior(self)
        for name, dims in self.naming.wholes.items():
            if name not in self.model:
                self._join(name, dims)
        return thetas

    def _join(self, name: str, dims: Dims) -> None:
        pieces = [piece for piece in self.naming.pieces if piece.whole == name]
        flat = [self._ours(p.name, p.dims).reshape((-1, p.places.size)) for p in pieces]
        places = np.concatenate([piece.start + piece.places.ravel() for piece in pieces])
        joined = _take(pt.concatenate(flat, axis=1), np.argsort(places), 1)
        pm.Deterministic(name, self._theirs(joined, dims), dims=dims)

    def _ours(self, name: str, dims: Dims) -> Tensor:
        variable = self.model[name]
        stated = self.model.named_vars_to_dims.get(variable.name, ())
        check_dims(name, stated, dims)
        variable = _plain(variable, stated).transpose([stated.index(dim) for dim in dims])
        for axis, dim in enumerate(dims):
            if variable.type.shape[axis] not in (None, size := len(self.order[dim])):
                raise ValueError(
                    f"{name!r} has the wrong shape: its {dim!r} has length "
                    f"{variable.type.shape[axis]}, not {size}."
                )
            variable = _take(variable, self.order[dim], axis)
        return variable

    def _theirs(self, values: Tensor, dims: Dims) -> Tensor:
        for axis, dim in enumerate(dims):
            values = _take(values, np.argsort(self.order[dim]), axis)
        return values

    def _add(self, name: str, distribution: str, **parameters: Tensor) -> Tensor:
        """The block's (K, L) part of a parameter: the user's, or else from this distribution."""
        pieces, n_classes, found = self.naming.of(self.block, name), len(self.block.classes), []
        for piece in pieces:
            shape = (n_classes, *piece.places.shape)
            if name in self.given:
                found.append(_columns(self.given[name], piece.start + piece.places))
                continue
            if piece.name not in self.model:
                own = {
                    key: self._theirs(_columns(values, piece.places), piece.dims)
                    for key, values in parameters.items()
                }
                if distribution == "Dirichlet" and shape[-1] == 1:  # a single level is certain
                    pm.Deterministic(piece.name, pt.ones(shape), dims=piece.dims)
                else:
                    getattr(pm, distribution)(piece.name, **own, dims=piece.dims)
            found.append(self._ours(piece.name, piece.dims))
        self.written += zip(pieces, found, strict=True)
        places = np.concatenate([piece.places.ravel() for piece in pieces])
        flat = [each if each.ndim == 2 else each.reshape((n_classes, -1)) for each in found]
        return _take(pt.concatenate(flat, axis=1), np.argsort(places), 1)

    def data(self, values: Tensor) -> Tensor:
        return np.asarray(values)

    def variable(self, name: str, prior: Prior, guess: Array, spread: Tensor) -> Tensor:
        return self._add(
            name, prior.name, **parameter_arrays(prior, self.block.classes, guess.shape[1])
        )

    def derive(self, name: str, value: Tensor, log_jacobian: Tensor) -> Tensor:
        return self._add(name, "Deterministic", var=value)

    def dirichlet(self, block: DirichletBlock) -> Tensor:
        name, rule = block.learned_alpha or ("", None)
        if isinstance(rule, Prior) and name not in self.model:
            getattr(pm, rule.name)(name, **rule.parameters)
        lam = _plain(self.model[name], ()) if isinstance(rule, Prior) else block.prior.alpha
        alpha = lam * np.ones(block.data[0].shape)
        return pt.log(self._add(block.names[0], "Dirichlet", a=alpha))


def _plain(variable: Tensor, dims: Sequence[str]) -> Tensor:
    """A variable of `pymc.dims`, whose axes have names, as a tensor with its axes in this order."""
    return variable.transpose(*dims).values if hasattr(variable.type, "dims") else variable


def _take(values: Tensor, places: Array, axis: int) -> Tensor:
    """Reorder an axis. One that is in order is left alone, which keeps the graph plain."""
    in_order = np.array_equal(places, np.arange(len(places)))
    return values if in_order else values[(slice(None),) * axis + (places,)]


def _columns(values: Tensor, places: Array) -> Tensor:
    """Some places of a (K, L) array. The class probabilities are (K,) or (K, 1)."""
    return values if values.ndim == 1 else values[:, places]
