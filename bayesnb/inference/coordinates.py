"""Readable names for parameters, shared by the DataTree and the PyMC model.

Users' names appear only as coordinate values, so no column can clash with a variable.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from bayesnb._util.arrays import Array
from bayesnb.families.block import Block, Keep


def coordinate(feature: object, level: object) -> str:
    return str(feature) if level is None else f"{feature}={level}"


def as_coordinate(values: Array) -> Array:
    return values.astype(str) if values.dtype.kind in "OT" else values


def distinct(names: Iterable[str]) -> Array:
    """Number the repeats: the columns 1 and "1" read the same."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return np.array(result, dtype=str)


def everything(blocks: Sequence[Block]) -> list[Keep]:
    return [{each.name: np.arange(each.width) for each in block.parameters} for block in blocks]


def coordinates(blocks: Sequence[Block], keeps: Sequence[Keep]) -> dict[str, tuple[str, Array]]:
    """Each coordinate's dimension and values, for the parameters `keeps` of each block."""
    labels: dict[str, list[tuple[object, object]]] = {}
    for block, keep in zip(blocks, keeps, strict=True):
        for dim, each in {each.dim: each for each in block.parameters if each.dim}.items():
            kept = zip(each.features[keep[each.name]], each.levels[keep[each.name]], strict=True)
            labels.setdefault(dim, []).extend(kept)
    coords = {"class_label": ("class_label", as_coordinate(blocks[0].classes))}
    for dim, pairs in labels.items():
        if pairs:
            coords[dim] = (dim, distinct(coordinate(*pair) for pair in pairs))
    if pairs := labels.get("level", []):
        # Each level's column. `az.summary` fails on a coordinate that only some parameters have,
        # unless it has this name, which xarray overwrites when it stacks them.
        coords["variable"] = ("level", np.array([str(feature) for feature, _ in pairs]))
    return coords
