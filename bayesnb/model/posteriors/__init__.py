"""A block's posterior, in each form that it can take. Start with `base.py` and `closed_form.py`.

- `ClosedForm`: the prior is conjugate. This is the default.
- `Sampled`: a family has a `Prior` of the user's, and NUTS sampled it.
- `SampledConjugate`: the prior is conjugate, and `inference="mcmc"` sampled it anyway.
- `OverAlpha`: λ has a `Prior`, so the posterior is a mixture of Dirichlets.
- `Given`: the draws are the user's.
"""

from bayesnb.model.posteriors.base import Posterior
from bayesnb.model.posteriors.closed_form import ClosedForm
from bayesnb.model.posteriors.given import Given
from bayesnb.model.posteriors.over_alpha import OverAlpha
from bayesnb.model.posteriors.sampled import Sampled, SampledConjugate

__all__ = ["ClosedForm", "Given", "OverAlpha", "Posterior", "Sampled", "SampledConjugate"]
