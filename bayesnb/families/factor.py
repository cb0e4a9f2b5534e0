"""The lines of a prediction's working, with exact fractions where the books have them."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from bayesnb._util.arrays import Array
from bayesnb.distributions.dirichlet import Dirichlet, numerator

type Ratios = list[tuple[str, Fraction]]  # for each class: the arithmetic, and its value


@dataclass(frozen=True)
class Factor:
    """One line: for each class, a factor and how it came about."""

    feature: Hashable
    value: object
    log_values: Array
    ratios: Ratios | None = None
    skipped: str = ""  # why it is no evidence
    word: bool = False


def exactly(values: Array) -> list[Fraction] | None:
    """The values as simple fractions, if that is what they are."""
    exact = [Fraction(value).limit_denominator(10**4) for value in values]
    return exact if np.allclose(np.array(exact, dtype=float), values, rtol=1e-14, atol=0) else None


def ratios(posterior: Dirichlet, level: int, estimate: str, times: int = 1) -> Ratios | None:
    """A level's probability in each class, to the power `times`."""
    counts, alpha = posterior.counts, np.broadcast_to(posterior.alpha, posterior.counts.shape)
    top = numerator(counts, alpha, estimate)
    tops, bottoms = exactly(top[:, level]), exactly(posterior.total(top)[:, level])
    if tops is None or bottoms is None:
        return None
    totals, priors, sizes = (posterior.total(each)[:, level] for each in (counts, alpha, 1.0))
    found = []
    for k, (above, below) in enumerate(zip(tops, bottoms, strict=True)):
        if below == 0:
            above, below = Fraction(1), Fraction(int(sizes[k]))
        text = f"{float(above):.12g}/{float(below):.12g}"  # not reduced, as in the books
        if times > 1:
            text = f"({text})^{times}"
        elif estimate in ("mean", "predictive") and priors[k] > 0:
            own = f"({counts[k, level]:.12g}+{alpha[k, level]:.12g})"
            text = f"{own}/({totals[k]:.12g}+{priors[k]:.12g}) = {text}"
        found.append((text, (above / below) ** times))
    return found
