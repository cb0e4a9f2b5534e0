"""The Normal and the Student t in one form, so that one loop can serve both."""

from typing import NamedTuple, Self

import numpy as np

from bayesnb._util.arrays import Array
from bayesnb.distributions.normal_inverse_gamma import StudentT


class DensityCoefficients(NamedTuple):
    """The log density is constant − power · f(r²), with r = (x − centre) · scale.

    f(t) is t for the Normal, and log(1 + t) for the Student t.
    """

    centre: Array
    scale: Array
    power: Array
    constant: Array
    student: bool

    @classmethod
    def of_normal(cls, mu: Array, sigma2: Array) -> Self:
        """A variance of zero gives no density, and so NaN."""
        sigma2 = np.where(sigma2 > 0, sigma2, np.nan)
        constant = -np.log(2 * np.pi * sigma2) / 2
        return cls(mu, sigma2**-0.5, np.full_like(mu, 0.5), constant, student=False)

    @classmethod
    def of_student_t(cls, t: StudentT) -> Self:
        return cls(t.centre, 1 / t.width, (t.freedom + 1) / 2, t.log_peak, student=True)
