"""The families. `base.py` says what one must provide; each of the others adds a family or a
piece that several share."""

from bayesnb.families.base import Family
from bayesnb.families.bernoulli import Bernoulli
from bayesnb.families.categorical import Categorical
from bayesnb.families.gaussian import Gaussian
from bayesnb.families.lognormal import LogNormal
from bayesnb.families.multinomial import Multinomial
from bayesnb.families.poisson import Poisson
from bayesnb.families.text import Text

__all__ = [
    "Bernoulli",
    "Categorical",
    "Family",
    "Gaussian",
    "LogNormal",
    "Multinomial",
    "Poisson",
    "Text",
]
