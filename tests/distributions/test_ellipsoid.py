"""Distances with missing cells, against the matrix without those columns."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bayesnb.distributions.ellipsoid import Ellipsoid


@given(seed=st.integers(0, 1000), n_matrices=st.sampled_from([1, 3]), decades=st.integers(0, 8))
def test_missing_columns_are_left_out_and_regressed_on_the_rest(seed, n_matrices, decades):
    rng = np.random.default_rng(seed)
    units = 10 ** rng.uniform(-decades, decades, 6)
    factors = rng.normal(size=(n_matrices, 6, 9))
    matrices = factors @ factors.mT
    centres = rng.normal(size=(3, 6))
    x = rng.normal(size=(30, 6))
    x[rng.random(x.shape) < np.linspace(0, 1, 30)[:, None]] = np.nan  # from none to all

    ellipsoid = Ellipsoid(centres * units, matrices * np.outer(units, units))
    gaps = ellipsoid.gaps(x * units)[0] / units
    distance = ellipsoid.distance(x * units)
    for i, k in np.ndindex(30, 3):
        known = ~np.isnan(x[i])
        matrix = matrices[k % n_matrices]
        part = matrix[np.ix_(known, known)]
        gap = (x[i] - centres[k])[known]
        log_det = np.log(np.linalg.det(part)) + 2 * np.log(units[known]).sum()
        assert_allclose(distance.q[i, k], gap @ np.linalg.inv(part) @ gap, rtol=1e-8)
        assert_allclose(distance.log_det[i, k % n_matrices], log_det, atol=1e-8)
        assert_allclose(gaps[k, i], matrix[:, known] @ np.linalg.inv(part) @ gap, atol=1e-7)
