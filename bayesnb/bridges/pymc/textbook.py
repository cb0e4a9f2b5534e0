"""The generative PyMC model, with the distributions that a textbook would write."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
from pytensor.graph.traversal import ancestors

from bayesnb._data import Table
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing, warn
from bayesnb.bridges.coordinates import row_names
from bayesnb.bridges.pymc.forms import form_of
from bayesnb.bridges.pymc.forms.base import Tensor
from bayesnb.bridges.pymc.groups import GROUP, known_groups, place_rows
from bayesnb.bridges.pymc.likelihood import LabelledWriter, sum_out_class
from bayesnb.bridges.pymc.priors import check_samplable
from bayesnb.bridges.pymc.textbook_priors import TextbookPriors
from bayesnb.families.block import Block

RESERVED_NAMES = ("y", "x", "x_code", "unlabelled")


class EncodedRows:
    """Rows as each block encodes them, with each row's place along the dimension `group`."""

    def __init__(
        self,
        blocks: Sequence[Block],
        table: Table,
        argument: str,
        groups: Any,
        known: pd.Index | None,
    ) -> None:
        """`groups` is the user's `argument` of that name, and `known` the model's groups."""
        self.names = row_names(table)
        self.by_block = [block.encode(table) for block in blocks]
        if known is None:
            self.groups = np.zeros(len(table), dtype=int)
        else:
            self.groups = place_rows(argument, groups, len(table), known)


def textbook_model(
    blocks: Sequence[Block],
    table: Table,
    y: Array,
    *,
    into: pm.Model | None = None,
    groups: Any = None,
    unlabelled: Table | None = None,
    unlabelled_groups: Any = None,
) -> pm.Model:
    """Each block's prior, and the likelihood of the rows, in a new model or added to `into`.

    The classes' block comes first. Everything is checked before `into` is changed.
    """
    check_samplable(blocks)
    for block in blocks:
        form_of(block)  # refuses a family that has none
    model = _model_to_fill(into)
    _check_unlabelled_groups(groups, unlabelled, unlabelled_groups)
    known = None if groups is None else _groups_of(model)
    labelled_rows = EncodedRows(blocks, table, "groups", groups, known)
    if unlabelled:
        other_rows = EncodedRows(blocks, unlabelled, "unlabelled_groups", unlabelled_groups, known)
    users_variables = list(model.free_RVs)

    with model:
        priors = TextbookPriors(model, blocks, known)
        parameters = priors.write()
        writer = LabelledWriter(model, priors.naming, labelled_rows.names)
        for block_parameters, x in zip(parameters, labelled_rows.by_block, strict=True):
            writer.add_block(block_parameters, x, y, labelled_rows.groups)
        writer.finish()
        if unlabelled:
            model.add_coord("unlabelled_row", other_rows.names)
            logs = sum_out_class(parameters, other_rows.by_block, other_rows.groups)
            pm.Potential("unlabelled", logs, dims="unlabelled_row")

    _warn_of_unused(users_variables, priors)
    return model


def _model_to_fill(into: pm.Model | None) -> pm.Model:
    if into is None:
        return pm.Model(model=None)
    if not isinstance(into, pm.Model):
        raise TypeError(f"into must be a pm.Model, not a {type(into).__name__}.")
    taken = [name for name in RESERVED_NAMES if name in into]
    if taken:
        raise ValueError(
            f"The model has a variable {taken[0]!r} already, and the likelihood needs that "
            "name. Rename it, or start from a new pm.Model if the rows were added before."
        )
    return into


def _check_unlabelled_groups(groups: Any, unlabelled: Table | None, unlabelled_groups: Any) -> None:
    if unlabelled_groups is not None and (groups is None or unlabelled is None):
        raise ValueError("unlabelled_groups needs both groups and unlabelled.")
    if groups is not None and unlabelled and unlabelled_groups is None:
        raise ValueError("The unlabelled rows need groups too. Pass them as unlabelled_groups.")


def _groups_of(model: pm.Model) -> pd.Index:
    """The names along the dimension `group`, which one of the user's variables must have."""
    if not any(GROUP in dims for dims in model.named_vars_to_dims.values()):
        raise ValueError(
            "groups would change nothing, since no variable has the dimension 'group'. Pass into= "
            "a pm.Model in which a parameter has it, as in dims=('group', 'class_label')."
        )
    labels = model.coords.get(GROUP)
    if labels is None:
        raise ValueError(
            "The dimension 'group' has no labels to match groups with. Give the pm.Model "
            "coords=model.coords() | {'group': labels}."
        )
    return known_groups(labels)


def _warn_of_unused(users_variables: list[Tensor], priors: TextbookPriors) -> None:
    """A prior under a name that we do not look for would otherwise be passed over in silence."""
    model = priors.model
    outputs = [*model.observed_RVs, *model.potentials, *priors.users_parameters.values()]
    used = set(ancestors(outputs))
    unused = [variable.name for variable in users_variables if variable not in used]
    if unused:
        warn(
            f"The likelihood does not depend on {listing(unused)}. To replace a prior, give your "
            f"variable, or a pm.Deterministic of it, a name among {listing(priors.naming.wholes)}."
        )
