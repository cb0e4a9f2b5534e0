"""Leave-one-out without refitting: each row is taken out of its class's statistics."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesnb import limits
from bayesnb.errors import UndefinedError, warn
from bayesnb.inference.parts import Mixed, Sampled
from bayesnb.inference.posterior import Posterior, leading_terms
from bayesnb.numerics import WORKING_CELLS, Array, log_softmax, log_sum_exp, spans
from bayesnb.statistics import Statistics
from bayesnb.table import Table
from bayesnb.target import Target


def check_training_rows(statistics: Statistics, table: Table, target: Target) -> None:
    if not statistics.matches(statistics.emptied().add(table, target)):
        raise ValueError(
            "These are not the training rows: their statistics differ from the model's. "
            "Leave-one-out needs the X, y and sample_weight that were fitted, all of them. To "
            "compare or diagnose on other rows, pass method='test'."
        )


def loo_log_proba(posterior: Posterior, table: Table, target: Target, estimate: str) -> Array:
    """(n, K): each row's class probabilities from all the other rows."""
    if estimate == "predictive" and not posterior.conjugate:
        pieces = []
        for rows, log_proba in _log_proba_draws(posterior, table, target):
            # Dividing a draw by P(y | x, θ) makes it forget the row's label. The cap on the
            # weights keeps one draw from deciding the answer (truncated importance sampling).
            weights = -np.take_along_axis(log_proba, target.codes[rows, None, None], axis=1)
            weights[np.isinf(weights)] = 0  # a class prior of zero, which no draw can change
            weights = np.minimum(weights, log_sum_exp(weights, 2) - np.log(posterior.size) / 2)
            pieces.append(log_softmax(log_sum_exp(log_proba + weights, axis=2)[..., 0]))
        return np.concatenate(pieces)
    if estimate != "mle" and not all(block.conjugate for block in posterior.blocks):
        raise UndefinedError(f"Leave-one-out of the {estimate!r} plug-in needs conjugate priors.")
    terms = (b.without_own_row(table, target, estimate) for b in posterior.blocks)
    order, logs = sum(terms, np.array(0.0))
    return log_softmax(leading_terms(order, logs))


def _log_proba_draws(
    posterior: Posterior, table: Table, target: Target
) -> Iterator[tuple[slice, Array]]:
    """(n, K, S): log P(y | x, D less the row, θ), where θ is only what has no closed form."""
    if np.any(target.weights + target.staying != 1):
        raise UndefinedError(
            "Leave-one-out with sample_weight needs conjugate priors. Repeat the rows instead, "
            "or score a test set."
        )
    exact, by_node, sampled = np.zeros((len(table), len(posterior.classes))), [], []
    for part in posterior.parts:
        if isinstance(part, Mixed):
            logs = [
                each.without_own_row(table, target, "predictive")[1] for each in part.at_nodes()
            ]
            by_node.append((np.stack(logs, axis=2), part.alpha))
        elif isinstance(part, Sampled) and not part.block.conjugate:
            sampled.append((part, part.block.encode(table)))
        else:
            exact += part.block.without_own_row(table, target, "predictive")[1]
    for rows in spans(len(table), WORKING_CELLS // (len(posterior.classes) * posterior.size)):
        joint = exact[rows, :, None] + sum(alpha.between(logs[rows]) for logs, alpha in by_node)
        joint = joint + sum(
            part.block.draw_log_likelihood(x[rows], part.all) for part, x in sampled
        )
        yield rows, log_softmax(joint)


def _importance_sampled(logs: Array, chains: int) -> Any:
    """`az.loo` of (n, S) log likelihoods."""
    import arviz as az
    import xarray as xr

    # ArviZ cannot fit a tail to equal weights, as those of a row that is certain in every draw.
    logs = logs - 1e-9 * np.random.default_rng(0).random(logs.shape)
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


def loo(posterior: Posterior, table: Table, target: Target) -> Any:
    import arviz as az
    import xarray as xr

    n, own = len(table), (np.arange(len(table)), target.codes)
    coords = {"row": np.arange(n)}
    if not posterior.conjugate:
        limits.check_drawn_values(n * posterior.size, "Leave-one-out", "Score a test set instead.")
        logs = np.empty((n, posterior.size))
        for rows, log_proba in _log_proba_draws(posterior, table, target):
            logs[rows] = log_proba[np.arange(len(log_proba)), target.codes[rows]]
        if np.isinf(logs).any():
            raise UndefinedError("class_prior rules out some rows' labels, so their loo is −inf.")
        return _importance_sampled(logs, posterior.solution.chains)
    pointwise = loo_log_proba(posterior, table, target, "predictive")[own]
    in_sample = log_softmax(posterior.log_scores(table.plain(), "predictive"))[own]
    with np.errstate(invalid="ignore"):  # alpha=0 can give a label probability zero
        return az.ELPDDataLOO(
            elpd=float(pointwise.sum()),
            se=float(np.sqrt(n * pointwise.var())),
            p=float((in_sample - pointwise).sum()),
            n_samples=posterior.size,
            n_data_points=n,
            scale="log",
            warning=False,
            good_k=0.7,
            elpd_i=xr.DataArray(pointwise, coords, name="y"),
        )
