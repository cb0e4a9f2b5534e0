"""The families: how cells become statistics, and which distribution those update.

A column goes through three objects:

    Family       what the user declares, such as `Gaussian()`. Its `collect` reduces the rows to…
    Sufficient   the sufficient statistics, such as counts. The family's `blocks` turns those into…
    Block        a prior from `distributions/` with the statistics that update it. Its
                 `log_likelihood` is the columns' term in the naive Bayes sum.

`family.py` and `block.py` say what these provide, and `poisson.py` is a short, whole example. To
follow one prediction, read:

    categorical   categorical.py, shared/dirichlet_block.py, distributions/dirichlet.py
    Gaussian      gaussian.py, shared/numbers_block.py, distributions/normal_inverse_gamma.py

On a first reading, take `estimate` to be "predictive" and `recount` to be None, and skip `checks/`.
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
