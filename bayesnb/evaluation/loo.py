"""Leave-one-out without refitting: each row is taken out of its class's statistics.

Under conjugate priors that is exact. What was sampled cannot be updated by a formula, so its draws
are weighted by importance sampling instead.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesnb._data import Recount, Table, Target
from bayesnb._util import limits
from bayesnb._util.arrays import Array, log_softmax, log_sum_exp
from bayesnb._util.errors import UndefinedError, warn
from bayesnb.families.statistics import Statistics
from bayesnb.model.naive import NaiveModel


def check_training_rows(statistics: Statistics, table: Table, target: Target) -> None:
    """Refuse other rows, which cannot be taken out of statistics that never held them."""
    of_these_rows = statistics.emptied().add(table, target)
    if not statistics.matches(of_these_rows):
        raise ValueError(
            "These are not the training rows: their statistics differ from the model's. "
            "Leave-one-out needs the X, y and sample_weight that were fitted, all of them. To "
            "compare or diagnose on other rows, pass method='test'."
        )


def loo_log_proba(fit: NaiveModel, recount: Recount, estimate: str) -> Array:
    """(n, K): each row's class probabilities from all the other rows."""
    if estimate == "predictive" and not fit.conjugate:
        return _importance_sampled_log_proba(fit, recount)
    if estimate != "mle" and any(block.family.stated_priors() for block in fit.blocks):
        raise UndefinedError(f"Leave-one-out of the {estimate!r} plug-in needs conjugate priors.")
    pieces = []
    for rows, chunk in recount.table.quiet().chunks(fit.chunk_rows):
        log_scores = fit.log_scores(chunk, estimate, recount[rows])
        pieces.append(log_softmax(log_scores))
    return np.vstack(pieces)


def _importance_sampled_log_proba(fit: NaiveModel, recount: Recount) -> Array:
    """(n, K). Weighting each draw by 1 / P(y | x, θ) undoes its update by the row's label."""
    pieces = []
    for rows, log_proba in _log_proba_draws(fit, recount):
        log_weights = -np.take_along_axis(log_proba, recount.k[rows, None], axis=1)  # (n, 1, S)
        log_weights[np.isinf(log_weights)] = 0  # a class prior of zero, which no draw can change
        log_weights *= -recount.times[rows, None]  # the row's copies leave with it
        # Truncated importance sampling: no weight may pass √S times the mean, so that one draw
        # cannot decide the answer.
        log_cap = log_sum_exp(log_weights, axis=2) - np.log(fit.n_draws) / 2
        log_weights = np.minimum(log_weights, log_cap)
        log_weighted_sum = log_sum_exp(log_proba + log_weights, axis=2)[..., 0]
        pieces.append(log_softmax(log_weighted_sum))
    return np.concatenate(pieces)


def _log_proba_draws(fit: NaiveModel, recount: Recount) -> Iterator[tuple[slice, Array]]:
    """(n, K, S): log P(y | x, D less the row, θ), where θ is only what has no closed form."""
    for rows, log_joint in fit.left_out_draws(recount):
        yield rows, log_softmax(log_joint)


def loo(fit: NaiveModel, table: Table, target: Target) -> Any:
    """ArviZ's ELPD object. The ELPD is the sum of the rows' log P(y | x, all the other rows)."""
    recount = Recount.leaving(table, target)
    if fit.conjugate:
        return _exact_elpd(fit, recount, target)
    return _pareto_smoothed_elpd(_label_log_likelihoods(fit, recount, target), fit.solution.chains)


def _exact_elpd(fit: NaiveModel, recount: Recount, target: Target) -> Any:
    import arviz as az
    import xarray as xr

    n_rows = len(recount.table)
    rows = np.arange(n_rows)
    left_out = loo_log_proba(fit, recount, "predictive")[rows, target.codes]
    log_scores = fit.log_scores(recount.table.without_kernels(), "predictive")
    in_sample = log_softmax(log_scores)[rows, target.codes]
    with np.errstate(invalid="ignore"):  # alpha=0 can give a label probability zero
        return az.ELPDDataLOO(
            elpd=float(left_out.sum()),
            se=float(np.sqrt(n_rows * left_out.var())),
            p=float((in_sample - left_out).sum()),  # the effective number of parameters
            n_samples=fit.n_draws,
            n_data_points=n_rows,
            scale="log",
            warning=False,
            good_k=0.7,
            elpd_i=xr.DataArray(left_out, {"row": rows}, name="y"),
        )


def _label_log_likelihoods(fit: NaiveModel, recount: Recount, target: Target) -> Array:
    """(n, S): the log probability of each row's own label, at each draw."""
    if np.any(target.weights != 1):
        raise UndefinedError(
            "Leave-one-out with sample_weight needs conjugate priors. Repeat the rows instead, "
            "or score a test set."
        )
    n_rows = len(recount.table)
    limits.check_drawn_values(n_rows * fit.n_draws, "Leave-one-out", "Score a test set instead.")
    logs = np.empty((n_rows, fit.n_draws))
    for rows, log_proba in _log_proba_draws(fit, recount):
        logs[rows] = log_proba[np.arange(len(log_proba)), target.codes[rows]]
    if np.isinf(logs).any():
        raise UndefinedError("class_prior rules out some rows' labels, so their loo is −inf.")
    return logs


def untied(logs: Array, rng: np.random.Generator) -> Array:
    """Log likelihoods, moved by under 10⁻¹⁰ so that no two are equal.

    ArviZ cannot fit a tail to equal weights, as those of a row that is certain in every draw.
    """
    return logs - 1e-10 * rng.random(logs.shape)


def _pareto_smoothed_elpd(logs: Array, chains: int) -> Any:
    """`az.loo`, which is Pareto-smoothed importance sampling, of (n, S) log likelihoods."""
    import arviz as az
    import xarray as xr

    n_rows = len(logs)
    logs = untied(logs, np.random.default_rng(0))
    by_chain = logs.T.reshape(chains, -1, n_rows)
    group = xr.Dataset({"y": (("chain", "draw", "row"), by_chain)}, {"row": np.arange(n_rows)})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter")  # ours is given below
        result = az.loo(xr.DataTree.from_dict({"log_likelihood": group}), pointwise=True, reff=1.0)

    # Pareto k is the shape of the weights' tail. It is harmless if no weight is twice another.
    weights_differ = np.ptp(logs, axis=1) > np.log(2)
    result.pareto_k = result.pareto_k.where(weights_differ, 0)
    n_rough = int((result.pareto_k > result.good_k).sum())
    result.warning = n_rough > 0
    if result.warning:
        warn(
            f"Leave-one-out is rough for {n_rough:,} of {n_rows:,} rows, whose Pareto k is above "
            f"{result.good_k:.2g}: each moves the posterior too far for importance sampling."
        )
    return result
