"""Laplace smoothing beside the two Bayesian estimates that equal it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, number, probability
from bayesnb._util.arrays import Array, divide, equal_tails
from bayesnb._util.errors import listing, show
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.families.shared.dirichlet_block import dirichlet_blocks
from bayesnb.inspection.tables import parameter_rows
from bayesnb.model.base import fit_of


def smoothing_table(source: object, lam: Alpha = 1, ci_prob: float = 0.95) -> pd.DataFrame:
    """Show that λ-smoothing = the mean under Dirichlet(λ) = the MAP under Dirichlet(λ + 1).

    `source` is a fitted model, or plain counts such as `{"white": 7, "red": 3}`. The columns are
    `count`, `n`, `mle`, `smoothed` (the formula (count + λ) / (n + Sλ)), `mean`, `map`, and the
    intervals under the two priors: `mean_lower`, `mean_upper`, `map_lower` and `map_upper`.
    Plain counts also take a `lam` for each level, such as `{"white": 5, "red": 1}`.
    """
    probability("ci_prob", ci_prob)
    if not hasattr(source, "fit"):
        levels, counts = plain_counts(source)
        alpha = plain_prior("lam", lam, levels)
        numbers = _identity(Dirichlet(alpha, counts[None], np.array([len(counts)])), ci_prob)
        columns = {name: values[0] for name, values in numbers.items()}
        return pd.DataFrame({"level": pd.Series(levels, dtype=object), **columns})
    fit, lam, pieces = fit_of(source).naive, number("lam", lam, "non-negative"), []
    for block in dirichlet_blocks(fit.blocks):
        parameter = block.main_parameter
        smoothed = replace(block.prior, alpha=lam, counts=np.asarray(parameter.count))
        pieces.append(parameter_rows(parameter, fit.classes, **_identity(smoothed, ci_prob)))
    return pd.concat(pieces, ignore_index=True)


def plain_counts(source: object) -> tuple[list[object], Array]:
    """The levels and their counts, from a mapping or a sequence."""
    pairs = list(
        source.items() if is_keyed(source) else enumerate(source) if is_sequence(source) else ()
    )
    if not pairs:
        raise TypeError(
            f"Pass a fitted model, or counts such as {{'white': 7, 'red': 3}}, not {show(source)}."
        )
    counts = [number(f"The count of {show(level)}", n, "non-negative") for level, n in pairs]
    return [level for level, _ in pairs], np.array(counts)


def plain_prior(name: str, alpha: Alpha, levels: list[object]) -> Array:
    """Each level's concentration, from one number, a sequence or a mapping."""
    if is_keyed(alpha):
        if set(alpha.keys()) != set(levels):
            raise ValueError(
                f"{name} names {listing(alpha.keys())}, but the levels are {listing(levels)}. Give "
                "each level a count and a concentration."
            )
        alpha = [alpha[level] for level in levels]
    values = list(alpha) if is_sequence(alpha) else [alpha] * len(levels)
    if len(values) != len(levels):
        raise ValueError(f"{name} has {len(values)} entries, for {len(levels)} levels.")
    return np.array([number(name, value, "non-negative") for value in values])


def _identity(smoothed: Dirichlet, ci_prob: float) -> dict[str, Array]:
    count, lam = smoothed.counts, smoothed.alpha
    n, size, one_more = smoothed.total(count), smoothed.total(1.0), replace(smoothed, alpha=lam + 1)
    numbers = {"count": count, "n": n, "mle": smoothed.mle(count)}
    numbers |= {"smoothed": divide(count + lam, n + smoothed.total(lam))}
    numbers |= {"mean": smoothed.mean(), "map": one_more.mode()}
    for name, posterior in (("mean", smoothed), ("map", one_more)):
        ends = posterior.marginals().ppf(equal_tails(ci_prob)[:, None, None])
        numbers[f"{name}_lower"], numbers[f"{name}_upper"] = np.where(size == 1, 1.0, ends)
    return numbers
