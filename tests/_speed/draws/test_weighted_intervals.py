"""A semi-naive model's fast intervals are the quantiles of its plain draws."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bayesnb import SemiNaiveNB, datasets
from bayesnb._speed.draws.weighted_intervals import EqualTails
from bayesnb._util.arrays import equal_tails
from bayesnb.seminaive.intervals import LogitSampler

# Single precision rounds to 6e-8, a few times over, and the logits here reach a few hundred. The
# Monte Carlo error of the same ends is over 1e-2.
RTOL = 2e-4


def sampler_of(rng, n_classes, n_draws, n_weight_draws):
    weights = SimpleNamespace(n_draws=n_weight_draws)
    model = SimpleNamespace(classes=range(n_classes), n_draws=n_draws, weights=weights)
    return LogitSampler(model, rng)


def quantiles(draws, ci_prob):
    return np.moveaxis(np.quantile(draws, equal_tails(ci_prob), axis=-1), 0, 1)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 1000),
    n_classes=st.sampled_from([1, 2, 3, 9]),
    n_draws=st.sampled_from([1, 2, 5, 128, 1000]),
    n_weight_draws=st.sampled_from([1, 128]),
    gap=st.sampled_from([0, 1, 8, 60]),
    variance=st.sampled_from([0, 0.1, 20]),
    ci_prob=st.sampled_from([0.01, 0.5, 0.95, 0.9999]),
)
def test_the_ends_are_the_plain_draws_quantiles(
    seed, n_classes, n_draws, n_weight_draws, gap, variance, ci_prob
):
    rng = np.random.default_rng(seed)
    sampler = sampler_of(rng, n_classes, n_draws, n_weight_draws)
    # The weights' draws are a mixture of two parts, as they are when the rows are few.
    scales = rng.choice([0.05, 1], n_weight_draws)
    logits = gap * rng.normal(size=(6, n_classes, 1)) * scales - 1000
    variances = variance * rng.random((6, n_classes))
    draws = sampler._draws(logits, variances)
    expected = quantiles(draws, ci_prob)

    ends = EqualTails(sampler.uniform, sampler.noise, n_weight_draws, ci_prob)(logits, variances)
    assert_allclose(ends[:, 1:], expected, RTOL, 1e-300)
    # Near 1, it is the distance from 1 that must be right. That needs the likeliest class.
    rows = np.arange(6)
    likeliest = ends[:, 0].argmax(axis=1)
    assert_allclose(1 - ends[rows, 1:, likeliest], 1 - expected[rows, :, likeliest], RTOL, 1e-15)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("logit", "variance"), [(-np.inf, 1), (-1e200, 1), (-1e200, 1e199)])
def test_a_class_that_is_ruled_out_gets_zero(n_classes, logit, variance):
    sampler = sampler_of(np.random.default_rng(0), n_classes, 400, 128)
    logits = np.zeros((1, n_classes, 128))
    logits[:, 0] = logit
    variances = np.ones((1, n_classes))
    variances[:, 0] = variance
    ends = EqualTails(sampler.uniform, sampler.noise, 128, 0.95)(logits, variances)
    assert_allclose(ends[:, 1:], quantiles(sampler._draws(logits, variances), 0.95), RTOL)


@pytest.mark.parametrize(
    ("table", "loss"),
    [
        (datasets.watermelon, None),
        (datasets.watermelon, [[0, 1], [7, 0.5]]),
        (datasets.iris, None),
        (datasets.iris, [[0, 1, 4], [7, 0, 1], [2, 2, 0]]),
    ],
)
def test_intervals_and_risks_agree_with_predict_draws_in_any_batch(table, loss):
    X, y = table()
    model = SemiNaiveNB(terms=["columns"], loss=loss, draws=100, random_state=0).fit(X, y)
    draws = model.predict_draws(X).stack(sample=("chain", "draw")).to_numpy()
    for method, drawn in [
        (model.predict_interval, draws),
        (model.predict_risk, model.loss_.risk(draws)),
    ]:
        found = method(X, ci_prob=0.9)
        ends = np.stack([found["lower"], found["upper"]], axis=1)
        assert_allclose(ends, quantiles(drawn, 0.9), RTOL, 1e-7)
        assert_allclose(method(X[5:6], ci_prob=0.9), found[5:6], 1e-12)
    assert_allclose(model.predict_interval(X)["probability"], model.predict_proba(X))
