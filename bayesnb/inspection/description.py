"""A fitted model in words: each column's family and its resolved prior."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from bayesnb._util.errors import listing, printable
from bayesnb.families.block import Block, alpha_rules
from bayesnb.model.evidence import LARGEST_ALPHA, SMALLEST_ALPHA
from bayesnb.model.naive import NaiveModel

MOST_LINES = 40


def priors(fit: NaiveModel) -> Iterator[tuple[str, str, str]]:
    """The name, family and prior of the class, of each learned λ, and of each column in order."""

    def prior(block: Block, j: int) -> str:
        drawn = given and fit.solution.block_draws[fit.blocks.index(block)]
        return "as in the PyMC model" if drawn else block.describe(j)

    given = fit.solution.given
    yield "(class)", "Categorical", prior(fit.class_block, 0)
    for name, rule in ({} if given else alpha_rules(fit.blocks)).items():
        lam = fit.solution.alphas[name]
        if np.ndim(lam):
            yield f"({name})", "", f"{rule}; posterior mean {np.mean(lam):.4g}"
        else:
            at_edge = lam in (SMALLEST_ALPHA, LARGEST_ALPHA)
            edge = ", at the edge of the range searched" if at_edge else ""
            yield f"({name})", "", f"{lam:.4g}, chosen by the evidence{edge}"
    owners = {
        position: (block, j)
        for block in fit.blocks
        for j, position in enumerate(block.positions.tolist())
    }
    for position, column in enumerate(fit.statistics.columns):
        if position not in owners:
            yield str(column), "none", "no evidence: constant or blank in training"
            continue
        block, j = owners[position]
        family = type(block.family).__name__
        if block.family.separable or len(block.positions) == 1:
            yield str(column), family, prior(block, j)
        elif j == 0:
            yield f"{column} … {block.context.columns[-1]}", family, prior(block, j)


def describe(title: str, fit: NaiveModel) -> str:
    rows = [[printable(text) for text in row] for row in islice(priors(fit), MOST_LINES + 1)]
    statistics = fit.statistics
    method = "MCMC" if fit.solution.sample_stats else "closed form"
    method = f"{fit.n_draws:,} given draws" if fit.solution.given else method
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
