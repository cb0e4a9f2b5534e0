"""Each family's form in PyMC. A family without one works everywhere but in `pymc_model`."""

from typing import Any

from bayesnb._util.errors import UndefinedError
from bayesnb.bridges.pymc.forms.base import Form, SampledForm
from bayesnb.bridges.pymc.forms.dirichlet import (
    BernoulliForm,
    CategoricalForm,
    ClassForm,
    FixedClassForm,
    MultinomialForm,
)
from bayesnb.bridges.pymc.forms.gaussian import GaussianForm, LogNormalForm
from bayesnb.bridges.pymc.forms.multivariate_gaussian import MultivariateGaussianForm
from bayesnb.bridges.pymc.forms.poisson import PoissonForm
from bayesnb.families.bernoulli import BernoulliBlock
from bayesnb.families.block import Block
from bayesnb.families.categorical import CategoricalBlock
from bayesnb.families.class_prior import ClassBlock, FixedClassBlock
from bayesnb.families.gaussian import GaussianBlock
from bayesnb.families.lognormal import LogNormalBlock
from bayesnb.families.multinomial import MultinomialBlock
from bayesnb.families.multivariate_gaussian import MultivariateGaussianBlock
from bayesnb.families.poisson import PoissonBlock
from bayesnb.families.text import TextBlock

FORMS: dict[type[Block], type[Form[Any]]] = {
    BernoulliBlock: BernoulliForm,
    CategoricalBlock: CategoricalForm,
    ClassBlock: ClassForm,
    FixedClassBlock: FixedClassForm,
    GaussianBlock: GaussianForm,
    LogNormalBlock: LogNormalForm,
    MultinomialBlock: MultinomialForm,
    MultivariateGaussianBlock: MultivariateGaussianForm,
    PoissonBlock: PoissonForm,
    TextBlock: MultinomialForm,
}


def form_of(block: Block) -> Form[Any]:
    if type(block) not in FORMS:
        raise UndefinedError(f"{type(block.family).__name__} has no form in PyMC.")
    return FORMS[type(block)](block)


def sampled_form_of(block: Block) -> SampledForm[Any] | None:
    """The form that NUTS samples, or None if the block is to keep its exact draws."""
    if type(block) not in FORMS and not block.family.stated_priors():
        return None
    form = form_of(block)
    return form if isinstance(form, SampledForm) else None
