"""The families: how cells become statistics, and which distribution those update.

`family.py` and `block.py` say what a family provides, and `poisson.py` is a short, whole example.
"""

from bayesnb.families.bernoulli import Bernoulli
from bayesnb.families.categorical import Categorical
from bayesnb.families.family import Family
from bayesnb.families.gaussian import Gaussian
from bayesnb.families.lognormal import LogNormal
from bayesnb.families.multinomial import Multinomial
from bayesnb.families.multivariate_gaussian import MultivariateGaussian
from bayesnb.families.poisson import Poisson
from bayesnb.families.text import Text

# What `from bayesnb import …`, recipes and the command's --family offer.
FAMILIES: dict[str, type[Family]] = {
    "Bernoulli": Bernoulli,
    "Categorical": Categorical,
    "Gaussian": Gaussian,
    "LogNormal": LogNormal,
    "Multinomial": Multinomial,
    "MultivariateGaussian": MultivariateGaussian,
    "Poisson": Poisson,
    "Text": Text,
}
