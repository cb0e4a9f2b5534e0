"""Which blocks have fast paths. A subclass inherits none, since it may change the formula."""

from bayesnb._speed import FastPaths
from bayesnb._speed.dirichlet import CategoricalPaths, DirichletPaths, MultinomialPaths
from bayesnb._speed.gaussian import GaussianPaths, LogNormalPaths
from bayesnb._speed.multivariate_gaussian import MultivariateGaussianPaths
from bayesnb.families.bernoulli import BernoulliBlock
from bayesnb.families.block import Block
from bayesnb.families.categorical import CategoricalBlock
from bayesnb.families.gaussian import GaussianBlock
from bayesnb.families.lognormal import LogNormalBlock
from bayesnb.families.multinomial import MultinomialBlock
from bayesnb.families.multivariate_gaussian import MultivariateGaussianBlock
from bayesnb.families.text import TextBlock

FAST_PATHS: dict[type[Block], type[FastPaths]] = {
    BernoulliBlock: DirichletPaths,
    CategoricalBlock: CategoricalPaths,
    GaussianBlock: GaussianPaths,
    LogNormalBlock: LogNormalPaths,
    MultinomialBlock: MultinomialPaths,
    MultivariateGaussianBlock: MultivariateGaussianPaths,
    TextBlock: MultinomialPaths,
}
