"""Make `az.loo` of an export agree with the model's own leave-one-out.

Importance sampling forgets a row's label but not its cells, and it fails where one row moves many
parameters, as a text does. A constant added to a row's log likelihood moves that row's estimate by
the same amount. It leaves the importance weights alone, and so Pareto k, the LOO plots and
power-scaling too.
"""

import warnings

import numpy as np
import xarray as xr

from bayesnb._util.arrays import Array
from bayesnb.data import Recount, Table, Target
from bayesnb.inference.fit import Fit
from bayesnb.results.loo import loo_log_proba

NEGLIGIBLE = 1.0  # in the total log score; differences under about 4 decide no comparison
LEAST_DRAWS = 100  # with fewer, importance sampling has no tail to fit


def with_loo_offset(likelihood: xr.Dataset, fit: Fit, table: Table, y: Array) -> xr.Dataset:
    """The `log_likelihood` group, with `loo_offset` added to `y` if `az.loo` would be misled."""
    target = Target(fit.classes, y, np.ones(len(y)))
    table = table.quiet()
    if fit.solution.given or fit.size < LEAST_DRAWS or not _are_training_rows(fit, table, target):
        return likelihood
    log_proba = loo_log_proba(fit, Recount.leaving(table, target), "predictive")
    left_out = log_proba[np.arange(len(y)), y]
    if not (np.isfinite(left_out).all() and np.isfinite(likelihood["y"]).all()):
        return likelihood
    offset = left_out - _arvizs_estimate(likelihood)
    if abs(offset.sum()) < NEGLIGIBLE:
        return likelihood
    return likelihood.assign(y=likelihood["y"] + offset).assign_coords(loo_offset=("row", offset))


def _are_training_rows(fit: Fit, table: Table, target: Target) -> bool:
    trained = fit.statistics
    if not np.array_equal(target.class_count(), trained.class_count):
        return False
    return trained.matches(trained.emptied().add(table, target))


def _arvizs_estimate(likelihood: xr.Dataset) -> Array:
    import arviz as az

    tree = xr.DataTree.from_dict({"log_likelihood": likelihood[["y"]]})
    with warnings.catch_warnings(action="ignore"):  # the user's own call will give them
        return az.loo(tree, pointwise=True, reff=1.0).elpd_i.to_numpy()
