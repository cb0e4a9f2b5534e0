"""The generative PyMC model, with the distributions that a textbook would write."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm

from bayesnb.errors import UndefinedError
from bayesnb.families.base import Block
from bayesnb.inference.coordinates import coordinates
from bayesnb.numerics import Array
from bayesnb.prior import Prior


def check_samplable(blocks: list[Block]) -> None:
    for block in blocks:
        if not block.proper:
            raise UndefinedError(
                "A concentration of 0 is no proper prior, so PyMC has nothing to sample. Use a "
                "positive alpha and class_alpha, or inference='conjugate'."
            )
    for block in blocks:
        block.check_priors()
    for name, rule in dict(block.learns for block in blocks if block.learns).items():
        if isinstance(rule, Prior):
            rule.check(name, np.array(["all"]), positive=True)


def textbook_model(blocks: list[Block], observe: Callable[[Any, Block, Any], None]) -> pm.Model:
    """Each block's prior, and whatever likelihood `observe(builder, block, parameters)` adds."""
    check_samplable(blocks)
    coords = coordinates(blocks, [slice(None)] * len(blocks))
    owners = Counter(name for block in blocks for name in block.names)
    shared: dict[tuple[str, Any], list[Any]] = defaultdict(list)
    dims = {name: values for name, (dim, values) in coords.items() if name == dim}
    with pm.Model(coords=dims, model=None) as model:
        for number, block in enumerate(blocks):
            alone = all(owners[name] == 1 for name in block.names)
            build = Textbook(model, block, "" if alone else f"_{number}")
            observe(build, block, block.pymc_prior(build))
            for name in () if alone else block.names:
                shared[name, block.dim].append(model[name + build.suffix])
        for (name, dim), pieces in shared.items():
            pm.Deterministic(name, pm.math.concatenate(pieces, axis=1), dims=("class_label", dim))
    return model


class Textbook:
    """A `Builder`. Blocks that share a parameter's name get a suffix, and are joined later."""

    math = pm.math

    def __init__(self, model: pm.Model, block: Block, suffix: str) -> None:
        self.model, self.block, self.suffix = model, block, suffix
        self.dims = None if suffix else ("class_label", block.dim)

    def data(self, values: Any) -> Any:
        return np.asarray(values)

    def variable(self, name: str, prior: Prior, guess: Any, spread: Any) -> Any:
        parameters = prior.arrays(self.block.classes, self.block.width)
        return getattr(pm, prior.name)(
            name + self.suffix, **parameters, shape=guess.shape, dims=self.dims
        )

    def derive(self, name: str, value: Any, log_jacobian: Any) -> Any:
        return pm.Deterministic(name + self.suffix, value, dims=self.dims)

    def dirichlet(self, block: Any) -> Any:
        name, sizes = block.names[0] + self.suffix, block.dirichlet.sizes
        alpha = np.broadcast_to(block.dirichlet.base, block.dirichlet.counts.shape)
        alpha = self._lam(block) * alpha
        if block.dim is None:
            return pm.math.log(_dirichlet(name, alpha[:, 0], sizes[0], "class_label"))[:, None]
        if len(sizes) == 1:
            return pm.math.log(_dirichlet(name, alpha, sizes[0], self.dims))
        # One variable serves all the columns that have the same number of levels.
        pieces, places = [], []
        for size in np.unique(sizes):
            levels = np.flatnonzero(block.dirichlet.n_levels == size)
            piece = _dirichlet(f"{name}_of_{size}", alpha[:, levels.reshape(-1, size)], size, None)
            pieces.append(piece.reshape((len(block.classes), len(levels))))
            places.append(levels)
        joined = pm.math.concatenate(pieces, axis=1)[:, np.argsort(np.concatenate(places))]
        return pm.math.log(pm.Deterministic(name, joined, dims=self.dims))

    def _lam(self, block: Any) -> Any:
        name, rule = block.learns or ("", None)
        if not isinstance(rule, Prior):
            return block.dirichlet.lam
        if name not in self.model.named_vars:
            getattr(pm, rule.name)(name, **rule.parameters)
        return self.model[name]

    def observe(self, name: str, distribution: str, observed: Array, **parameters: Any) -> None:
        if len(observed):
            getattr(pm, distribution)(name + self.suffix, **parameters, observed=observed)

    def potential(self, name: str, log_density: Any) -> None:
        pm.Potential(name + self.suffix, log_density.sum())


def _dirichlet(name: str, alpha: Any, size: int, dims: Any) -> Any:
    if size == 1:  # a single level is certain
        return pm.Deterministic(name, pm.math.ones_like(alpha), dims=dims)
    return pm.Dirichlet(name, a=alpha, dims=dims)
