"""Whether MCMC draws can be trusted, be they from our own sampler or from the user's."""

import numpy as np
from scipy import special

from bayesnb._util.arrays import Array
from bayesnb._util.errors import warn
from bayesnb.model.solution import Solution

RHAT_LIMIT = 1.05
LOOSEST_RHAT_LIMIT = 1.2
FALSE_ALARM = 1e-4


def warn_of_divergences(sample_stats: dict[str, Array]) -> None:
    diverging = sample_stats.get("diverging", np.zeros(0))
    if diverging.any():
        warn(
            f"NUTS had {np.count_nonzero(diverging):,} divergences in {diverging.size:,} draws, so "
            "it may have missed part of the posterior. Raise target_accept towards 0.99, or use "
            "firmer priors."
        )


def rhat_limit_by_chance(solution: Solution, n_parameters: int) -> float:
    """`RHAT_LIMIT`, or more for chains so short that even independent draws would exceed it.

    For those, R-hat² = 1 + (F − 1)/n, with F from an analysis of variance of half-chains of n.
    """
    halves = 2 * max(solution.chains, 2)
    n = max(solution.chains * solution.draws // halves, 2)
    ratio = special.fdtri(halves - 1, halves * (n - 1), 1 - FALSE_ALARM / max(n_parameters, 1))
    return float(np.clip(np.sqrt(1 + (ratio - 1) / n), RHAT_LIMIT, LOOSEST_RHAT_LIMIT))


def worst_rhat(solution: Solution) -> tuple[float, str]:
    """The largest R-hat, and the parameter that has it."""
    import arviz as az

    draws = [item for sample in solution.block_draws if sample for item in sample.items()]
    draws += [(name, lam) for name, lam in solution.alphas.items() if np.ndim(lam)]
    worst = (1.0, "")
    for name, values in draws:
        # A single chain is compared with itself, half against half.
        chains = max(solution.chains, 2)
        length = len(values) // chains
        if not length:  # one draw is a point, with nothing to disagree with
            continue
        values = values[: chains * length].reshape(chains, length, -1)
        values = values[..., np.ptp(values, axis=(0, 1)) > 0]  # a single level is certain
        if values.size and name != "log_density":
            with np.errstate(all="ignore"):
                rhat = np.nan_to_num(az.rhat(values, chain_axis=0, draw_axis=1), nan=np.inf)
            worst = max(worst, (float(rhat.max()), name))
    return worst
