"""A `SemiNaiveNB`'s weights and biases, as variables of a DataTree's posterior."""

import xarray as xr

from bayesnb.bridges.coordinates import unique_names
from bayesnb.model.base import Stream
from bayesnb.seminaive.model import WeightedModel
from bayesnb.seminaive.showing import term_name


def with_weights(posterior: xr.Dataset, model: WeightedModel) -> xr.Dataset:
    """The naive model's posterior, with `weight` and `bias` added."""
    shape = (model.solution.chains, model.solution.draws)
    # The weights have their own number of draws, so they are resampled to the posterior's shape.
    which = model.rng(Stream.POSTERIOR).integers(model.weights.n_draws, size=shape)
    weights = model.weights.weight_draws.T[which].clip(0)
    biases = model.weights.bias_draws.T[which]
    terms = model.terms.descriptions
    names = unique_names(term_name(term.kind, term.feature, term.parent) for term in terms)
    return posterior.assign_coords(weighted_term=names).assign(
        weight=(("chain", "draw", "weighted_term"), weights),
        bias=(("chain", "draw", "class_label"), biases),
    )
