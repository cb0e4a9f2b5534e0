"""The generative PyMC model, with the distributions that a textbook would write."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pymc as pm

from bayesnb._util.arrays import Array
from bayesnb._util.errors import UndefinedError
from bayesnb.families.block import Conjugate, RowBuilder, Tensor
from bayesnb.families.prior import ALL, Prior
from bayesnb.families.probabilities import DirichletBlock
from bayesnb.inference.coordinates import coordinates, everything


def check_samplable(blocks: list[Conjugate]) -> None:
    for block in blocks:
        if not block.proper:
            raise UndefinedError(
                "A concentration of 0 is no proper prior, so PyMC has nothing to sample. Use a "
                "positive alpha and class_alpha, or inference='conjugate'."
            )
    for block in blocks:
        for name, prior in vars(block.family).items():
            if isinstance(prior, Prior) and name != "alpha":
                prior.check(name, block.classes, positive=name != "mu")
    for name, rule in dict(block.learns for block in blocks if block.learns).items():
        if isinstance(rule, Prior):
            rule.check(name, ALL, positive=True)


def textbook_model(
    blocks: list[Conjugate], observe: Callable[[RowBuilder, Conjugate, dict[str, Tensor]], None]
) -> pm.Model:
    """Each block's prior, and whatever likelihood `observe(builder, block, parameters)` adds."""
    check_samplable(blocks)
    coords = coordinates(blocks, everything(blocks))
    owners = Counter(name for block in blocks for name in block.names)
    shared: dict[tuple[str, str | None], list[Tensor]] = defaultdict(list)
    dims = {name: values for name, (dim, values) in coords.items() if name == dim}
    with pm.Model(coords=dims, model=None) as model:
        for number, block in enumerate(blocks):
            alone = all(owners[name] == 1 for name in block.names)
            build = Textbook(model, block, "" if alone else f"_{number}")
            observe(build, block, block.pymc_prior(build))
            for each in () if alone else block.unknowns:
                shared[each.name, each.dim].append(model[each.name + build.suffix])
        for (name, dim), pieces in shared.items():
            pm.Deterministic(name, pm.math.concatenate(pieces, axis=1), dims=("class_label", dim))
    return model


class Textbook:
    """A `Builder`. Blocks that share a parameter's name get a suffix, and are joined later."""

    math = pm.math

    def __init__(self, model: pm.Model, block: Conjugate, suffix: str) -> None:
        self.model, self.block, self.suffix = model, block, suffix
        self.dims = None if suffix else ("class_label", block.unknowns[0].dim)

    def data(self, values: Tensor) -> Tensor:
        return np.asarray(values)

    def variable(self, name: str, prior: Prior, guess: Array, spread: Tensor) -> Tensor:
        parameters = prior.arrays(self.block.classes, guess.shape[1])
        return getattr(pm, prior.name)(
            name + self.suffix, **parameters, shape=guess.shape, dims=self.dims
        )

    def derive(self, name: str, value: Tensor, log_jacobian: Tensor) -> Tensor:
        return pm.Deterministic(name + self.suffix, value, dims=self.dims)

    def dirichlet(self, block: DirichletBlock) -> Tensor:
        name, sizes = block.names[0] + self.suffix, block.prior.sizes
        alpha = self._lam(block) * np.ones(block.data[0].shape)
        if block.unknowns[0].dim is None:
            return pm.math.log(_dirichlet(name, alpha[:, 0], sizes[0], "class_label"))[:, None]
        if len(sizes) == 1:
            return pm.math.log(_dirichlet(name, alpha, sizes[0], self.dims))
        # One variable serves all the columns that have the same number of levels.
        pieces, places = [], []
        for size in np.unique(sizes):
            levels = np.flatnonzero(np.repeat(sizes, sizes) == size)
            piece = _dirichlet(f"{name}_of_{size}", alpha[:, levels.reshape(-1, size)], size, None)
            pieces.append(piece.reshape((len(block.classes), len(levels))))
            places.append(levels)
        joined = pm.math.concatenate(pieces, axis=1)[:, np.argsort(np.concatenate(places))]
        return pm.math.log(pm.Deterministic(name, joined, dims=self.dims))

    def _lam(self, block: DirichletBlock) -> Tensor:
        name, rule = block.learns or ("", None)
        if not isinstance(rule, Prior):
            return block.prior.alpha
        if name not in self.model.named_vars:
            getattr(pm, rule.name)(name, **rule.parameters)
        return self.model[name]

    def observe(self, name: str, distribution: str, observed: Array, **parameters: Tensor) -> None:
        if len(observed):
            getattr(pm, distribution)(name + self.suffix, **parameters, observed=observed)

    def potential(self, name: str, log_density: Tensor) -> None:
        pm.Potential(name + self.suffix, log_density.sum())


def _dirichlet(name: str, alpha: Tensor, size: int, dims: object) -> Tensor:
    if size == 1:  # a single level is certain
        return pm.Deterministic(name, pm.math.ones_like(alpha), dims=dims)
    return pm.Dirichlet(name, a=alpha, dims=dims)
