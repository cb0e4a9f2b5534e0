"""Read and add the variables of a PyMC model that may be the user's own.

The user's dimensions, and the labels along them, may be in any order. So every tensor that is read
here is put in the fit's order, and every tensor that is written is put back in the model's. In the
fit's order, a parameter that differs between groups has one more axis, at the front.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayesnb._util.arrays import Array
from bayesnb.bridges.coordinates import Dims, check_dims, places_of
from bayesnb.bridges.pymc.forms.base import Tensor
from bayesnb.bridges.pymc.groups import GROUP
from bayesnb.bridges.pymc.naming import Naming


class Variables:
    """A model's variables, by name. The `dims` that its methods take never include `group`."""

    def __init__(self, model: pm.Model, naming: Naming, groups: pd.Index | None) -> None:
        self.model = model
        self.groups = groups
        # For each dimension, where each of the fit's labels is among the model's.
        self.order = {
            dim: places_of(labels, model.coords.get(dim, labels), f"The coordinate {dim!r}")
            for dim, labels in naming.coords.items()
        }
        if groups is not None:
            self.order[GROUP] = np.arange(len(groups))

    def __contains__(self, name: str) -> bool:
        return name in self.model

    def stated_dims(self, name: str) -> Dims:
        """The dimensions that the variable was given, in the model's order."""
        dims = tuple(self.model.named_vars_to_dims.get(self.model[name].name, ()))
        if GROUP in dims and self.groups is None:
            raise ValueError(
                f"{name!r} has the dimension 'group', so each row needs a group. Pass "
                "groups=, with a label for each row."
            )
        return dims

    def read(self, name: str, dims: Dims) -> Tensor:
        """The variable in the fit's order."""
        stated = self.stated_dims(name)
        if GROUP in stated:
            dims = (GROUP, *dims)
        check_dims(name, stated, dims)
        values = _as_tensor(self.model[name], stated)
        values = values.transpose([stated.index(dim) for dim in dims])
        for axis, dim in enumerate(dims):
            length = values.type.shape[axis]  # None if PyMC does not know it yet
            if length not in (None, len(self.order[dim])):
                raise ValueError(
                    f"{name!r} has the wrong shape: its {dim!r} has length {length}, not "
                    f"{len(self.order[dim])}."
                )
            values = reorder(values, self.order[dim], axis)
        return values

    def read_alpha(self, name: str) -> Tensor:
        """A λ, in a shape that broadcasts against (K, L) arrays."""
        if GROUP in self.stated_dims(name):
            return self.read(name, ())[:, None, None]
        return _as_tensor(self.model[name], ())

    def add(self, distribution: str, name: str, dims: Dims, **parameters: Tensor) -> None:
        """Add a variable, which differs between groups if one of its parameters does."""
        if any(values.ndim > len(dims) for values in parameters.values()):
            all_dims = (GROUP, *dims)
        else:
            all_dims = dims
        reordered = {key: self._in_model_order(values, dims) for key, values in parameters.items()}
        getattr(pm, distribution)(name, **reordered, dims=all_dims)

    def for_every_group(self, values: Tensor, ndim: int) -> Tensor:
        """The values with an axis for the groups. Without one, they have `ndim` axes."""
        if values.ndim > ndim:
            return values
        return pt.broadcast_to(values, (len(self.order[GROUP]), *values.shape))

    def _in_model_order(self, values: Tensor, dims: Dims) -> Tensor:
        first_axis = values.ndim - len(dims)
        for axis, dim in enumerate(dims, start=first_axis):
            values = reorder(values, np.argsort(self.order[dim]), axis)
        return values


def _as_tensor(variable: Tensor, dims: Sequence[str]) -> Tensor:
    """A variable of `pymc.dims`, whose axes have names, as a tensor with its axes in this order."""
    has_named_axes = hasattr(variable.type, "dims")
    return variable.transpose(*dims).values if has_named_axes else variable


def reorder(values: Tensor, places: Array, axis: int) -> Tensor:
    """Take these places along an axis. One that is in order is left alone, for a plainer graph."""
    if np.array_equal(places, np.arange(len(places))):
        return values
    index: list[slice | Array] = [slice(None)] * values.ndim
    index[axis] = places
    return values[tuple(index)]
