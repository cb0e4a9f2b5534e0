"""Draw a class's log likelihood as one number, in place of all the parameters behind it.

It is a sum of independent terms, so it is nearly Normal, and its cumulants are known. A cubic in
one standard Normal z can match the first four (Fleishman, 1978):

    mean + sd · (a·z + b·(z² − 1) + c·(z³ − 3z))

A row takes this short cut only if the error in its intervals' ends is under their Monte Carlo
error. Other rows get the exact draws.
"""

import numpy as np

from bayesnb._util.arrays import Array, divide

# The error grows as the cube of the skewness, and Monte Carlo error falls as the root of the draws.
MOST_SKEW, AT_DRAWS = 1.2, 4000


def cubics(cumulants: Array, size: int) -> tuple[Array, Array]:
    """From (n, K, 2, 4) cumulants, the (n, K, 2, 4) coefficients of 1, z, z² and z³; and (n,)
    whether they will do for `size` draws."""
    mean, variance, third, fourth = np.moveaxis(cumulants, -1, 0)
    sd = np.sqrt(np.maximum(variance, 0))
    skew, kurtosis = divide(third, sd**3, 0), divide(fourth, sd**4, 0)
    a, b, c = 1 + 0 * sd, 0 * sd, 0 * sd
    for _ in range(8):  # each line is one of the cubic's cumulants, solved for its leading term
        b = skew / (6 * a * a + 36 * a * c + 8 * b * b + 108 * c * c)
        slope = a * (a * a + 9 * a * c + 24 * b * b) + c * (54 * a * c + 90 * b * b + 135 * c * c)
        c = (c + (kurtosis / 24 - 2 * b * b * (a * a + b * b)) / slope) / 2
        a = np.sqrt(1 - 2 * b * b - 6 * c * c)
    coefficients = np.stack([mean - sd * b, sd * (a - 3 * c), sd * b, sd * c], axis=-1)
    most = MOST_SKEW * min(AT_DRAWS / size, 1) ** (1 / 6)
    good = (np.abs(skew) <= most) & (np.abs(kurtosis) <= 2.5 * most**2)
    return coefficients, (good & np.isfinite(cumulants).all(axis=-1)).all(axis=(1, 2))


class Direct:
    """Every row meets the same z, so its batch cannot change its interval."""

    def __init__(self, rng: np.random.Generator, class_prob: Array) -> None:
        """`class_prob` has log π's (2, K, S) exact draws: plain, and updated."""
        z = np.broadcast_to(rng.normal(size=class_prob.shape[1:]), class_prob.shape)
        self.terms = np.stack([np.ones_like(z), z, z * z, z * z * z, class_prob], axis=2)

    def __call__(self, coefficients: Array) -> Array:
        """(2, n, K, S) log joints."""
        left = np.concatenate([coefficients, np.ones_like(coefficients[..., :1])], axis=-1)
        both = np.empty((2, len(coefficients), *self.terms.shape[1::2]))
        np.matmul(left.transpose(2, 1, 0, 3).copy(), self.terms, out=both.transpose(0, 2, 1, 3))
        return both
