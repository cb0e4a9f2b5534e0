"""A block's posterior, in each form that it can take. Start with `base.py` and `closed_form.py`."""

from bayesnb.model.posteriors.base import Posterior
from bayesnb.model.posteriors.closed_form import ClosedForm
from bayesnb.model.posteriors.given import Given
from bayesnb.model.posteriors.over_alpha import OverAlpha
from bayesnb.model.posteriors.sampled import Sampled, SampledConjugate

__all__ = ["ClosedForm", "Given", "OverAlpha", "Posterior", "Sampled", "SampledConjugate"]
