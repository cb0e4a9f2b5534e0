"""Leave-one-out without refitting: each row is taken out of its class's statistics."""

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
    if not statistics.matches(statistics.emptied().add(table, target)):
        raise ValueError(
            "These are not the training rows: their statistics differ from the model's. "
            "Leave-one-out needs the X, y and sample_weight that were fitted, all of them. To "
            "compare or diagnose on other rows, pass method='test'."
        )


def loo_log_proba(fit: NaiveModel, recount: Recount, estimate: str) -> Array:
    """(n, K): each row's class probabilities from all the other rows."""
    if estimate == "predictive" and not fit.conjugate:
        pieces = []
        for rows, log_proba in _log_proba_draws(fit, recount):
            # Dividing a draw by P(y | x, θ) makes it forget the row's label. The cap on the
            # weights keeps one draw from deciding the answer (truncated importance sampling).
            weights = -np.take_along_axis(log_proba, recount.k[rows, None], axis=1)
            weights[np.isinf(weights)] = 0  # a class prior of zero, which no draw can change
            weights *= -recount.times[rows, None]  # the row's copies leave with it
            weights = np.minimum(weights, log_sum_exp(weights, 2) - np.log(fit.n_draws) / 2)
            pieces.append(log_softmax(log_sum_exp(log_proba + weights, axis=2)[..., 0]))
        return np.concatenate(pieces)
    if estimate != "mle" and any(block.family.stated_priors() for block in fit.blocks):
        raise UndefinedError(f"Leave-one-out of the {estimate!r} plug-in needs conjugate priors.")
    chunks = recount.table.quiet().chunks(fit.chunk_rows)
    return np.vstack(
        [log_softmax(fit.log_scores(x, estimate, recount[rows])) for rows, x in chunks]
    )


def _log_proba_draws(fit: NaiveModel, recount: Recount) -> Iterator[tuple[slice, Array]]:
    """(n, K, S): log P(y | x, D less the row, θ), where θ is only what has no closed form."""
    return ((rows, log_softmax(joint)) for rows, joint in fit.left_out_draws(recount))


def untied(logs: Array, rng: np.random.Generator) -> Array:
    """Log likelihoods, moved by under 10⁻¹⁰ so that no two are equal.

    ArviZ cannot fit a tail to equal weights, as those of a row that is certain in every draw.
    """
    return logs - 1e-10 * rng.random(logs.shape)


def _importance_sampled(logs: Array, chains: int) -> Any:
    """`az.loo` of (n, S) log likelihoods."""
    import arviz as az
    import xarray as xr

    logs = untied(logs, np.random.default_rng(0))
    values = ("chain", "draw", "row"), logs.T.reshape(chains, -1, len(logs))
    group = xr.Dataset({"y": values}, {"row": np.arange(len(logs))})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter")
        result = az.loo(xr.DataTree.from_dict({"log_likelihood": group}), pointwise=True, reff=1.0)
    # Nor does the tail's shape matter while no weight is even twice another.
    result.pareto_k = result.pareto_k.where(np.ptp(logs, axis=1) > np.log(2), 0)
    rough = int((result.pareto_k > result.good_k).sum())
    result.warning = rough > 0
    if rough:
        warn(
            f"Leave-one-out is rough for {rough:,} of {len(logs):,} rows, whose Pareto k is above "
            f"{result.good_k:.2g}: each moves the posterior too far for importance sampling."
        )
    return result


def loo(fit: NaiveModel, table: Table, target: Target) -> Any:
    import arviz as az
    import xarray as xr

    n, own = len(table), (np.arange(len(table)), target.codes)
    coords, recount = {"row": np.arange(n)}, Recount.leaving(table, target)
    if not fit.conjugate:
        if np.any(target.weights != 1):
            raise UndefinedError(
                "Leave-one-out with sample_weight needs conjugate priors. Repeat the rows instead, "
                "or score a test set."
            )
        limits.check_drawn_values(n * fit.n_draws, "Leave-one-out", "Score a test set instead.")
        logs = np.empty((n, fit.n_draws))
        for rows, log_proba in _log_proba_draws(fit, recount):
            logs[rows] = log_proba[np.arange(len(log_proba)), target.codes[rows]]
        if np.isinf(logs).any():
            raise UndefinedError("class_prior rules out some rows' labels, so their loo is −inf.")
        return _importance_sampled(logs, fit.solution.chains)
    pointwise = loo_log_proba(fit, recount, "predictive")[own]
    in_sample = log_softmax(fit.log_scores(table.without_kernels(), "predictive"))[own]
    with np.errstate(invalid="ignore"):  # alpha=0 can give a label probability zero
        return az.ELPDDataLOO(
            elpd=float(pointwise.sum()),
            se=float(np.sqrt(n * pointwise.var())),
            p=float((in_sample - pointwise).sum()),
            n_samples=fit.n_draws,
            n_data_points=n,
            scale="log",
            warning=False,
            good_k=0.7,
            elpd_i=xr.DataArray(pointwise, coords, name="y"),
        )
