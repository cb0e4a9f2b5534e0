"""A fitted model in words: each column's family and its resolved prior."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from bayesnb.errors import listing, printable
from bayesnb.inference.evidence import LARGEST, SMALLEST, sharing
from bayesnb.inference.fit import Fit
from bayesnb.statistics import Statistics

MOST_LINES = 40


def priors(fit: Fit, statistics: Statistics) -> Iterator[tuple[str, str, str]]:
    """The name, family and prior of the class, of each learned λ, and of each column in order."""
    yield "(class)", "Categorical", fit.blocks[0].describe(0)
    for name, blocks in sharing(fit.blocks).items():
        lam, rule = fit.solution.alphas[name], blocks[0].learns[1]
        if np.ndim(lam):
            yield f"({name})", "", f"{rule}; posterior mean {lam.mean():.4g}"
        else:
            edge = ", at the edge of the range searched" if lam in (SMALLEST, LARGEST) else ""
            yield f"({name})", "", f"{lam:.4g}, chosen by the evidence{edge}"
    owners: dict[int, tuple[Any, int]] = {
        position: (block, j)
        for block in fit.blocks
        for j, position in enumerate(block.positions.tolist())
    }
    for position, column in enumerate(statistics.columns):
        if position not in owners:
            yield str(column), "none", "no evidence: constant or blank in training"
            continue
        block, j = owners[position]
        family = type(block.family).__name__
        if block.family.separable or len(block.positions) == 1:
            yield str(column), family, block.describe(j)
        elif j == 0:
            yield f"{column} … {block.context.columns[-1]}", family, block.describe(j)


def describe(title: str, fit: Fit, statistics: Statistics) -> str:
    rows = [
        [printable(text) for text in row] for row in islice(priors(fit, statistics), MOST_LINES + 1)
    ]
    method = "MCMC" if fit.solution.sample_stats else "closed form"
    lines = [
        f"{title}, by {method}: {statistics.class_count.sum():,.10g} rows, "
        f"{len(statistics.columns):,} columns, classes {listing(statistics.classes)}"
    ]
    width = max(len(name) for name, _, _ in rows)
    lines += [
        f"  {name:{width}}  {family:11}  {prior}" for name, family, prior in rows[:MOST_LINES]
    ]
    if len(rows) > MOST_LINES:
        lines.append("  … and more: resolved_priors() lists every column.")
    return "\n".join(lines)
