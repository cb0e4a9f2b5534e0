"""Tail probabilities and quantiles, as `scipy.stats` gives them.

That module takes a quarter of a second to import, and only wraps these functions.
"""

import numpy as np
from scipy import special

from bayesnb._util.arrays import Array, Values


def normal_quantile(p: Values) -> Array:
    return special.ndtri(p)


def t_quantile(p: Values, degrees_of_freedom: Values) -> Array:
    return special.stdtrit(degrees_of_freedom, p)


def beta_quantile(p: Values, a: Values, b: Values) -> Array:
    return _if_proper(a, b, special.betaincinv(a, b, p))


def beta_cdf(x: Values, a: Values, b: Values) -> Array:
    return _if_proper(a, b, special.betainc(a, b, x))


def _if_proper(a: Values, b: Values, values: Array) -> Array:
    """NaN unless both of a Beta's shapes are positive."""
    return np.where(np.minimum(a, b) > 0, values, np.nan)


def inverse_gamma_quantile(p: Values, shape: Values) -> Array:
    with np.errstate(divide="ignore", over="ignore"):  # a tiny shape has no finite upper quantile
        return 1 / special.gammainccinv(shape, p)


def chi2_quantile(p: Values, degrees_of_freedom: Values) -> Array:
    return special.chdtri(degrees_of_freedom, 1 - p)


def t_upper_tail(t: Values, degrees_of_freedom: Values) -> Array:
    return special.stdtr(degrees_of_freedom, -t)


def chi2_upper_tail(x: Values, degrees_of_freedom: Values) -> Array:
    return special.chdtrc(degrees_of_freedom, np.maximum(x, 0))
