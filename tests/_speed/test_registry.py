"""Every registered fast path against the block's own plain method."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bayesnb._speed import FastPaths, paths_for, registry
from tests.support import CASES, ESTIMATES, assert_mean, assert_share

pytestmark = pytest.mark.filterwarnings("ignore::bayesnb.BayesNBWarning")
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
seeds = st.integers(0, 10**6)


def test_every_registered_block_is_among_the_cases():
    blocks = [case.model().fit(*case.table()).fit_.column_blocks[0] for case in CASES.values()]
    assert registry.FAST_PATHS.keys() <= set(map(type, blocks))


def test_a_subclass_inherits_no_fast_path():
    case = CASES["gaussian"]
    (block,) = case.model().fit(*case.table()).fit_.column_blocks
    block.__class__ = type("Changed", (type(block),), {})
    assert type(paths_for(block)) is FastPaths


@every_case
@given(seeds, st.sampled_from([0, 0.1]), st.sampled_from(ESTIMATES))
@pytest.mark.slow
def test_the_log_likelihood(case, seed, blanks, estimate):
    X, y = case.table(60, seed, blanks)
    fit = case.model().fit(X, y).fit_
    (block,) = fit.column_blocks
    expected = block.log_likelihood(block.encode(fit.read(X)), estimate)
    found = paths_for(block).log_likelihood(fit.read(X), estimate)
    if found is not None:  # which hands the rows back to the plain formula
        assert_allclose(found, expected, rtol=1e-10)


@every_case
@given(seeds)
def test_the_log_likelihood_at_draws(case, seed):
    X, y = case.table(seed=seed)
    fit = case.model().fit(X, y).fit_
    (block,) = fit.column_blocks
    x = block.encode(fit.read(X))
    draws = block.draw(np.random.default_rng(seed), 5)
    expected = block.log_terms_at(x, draws).sum(axis=2)
    assert_allclose(paths_for(block).log_likelihood_at(x, draws), expected, rtol=1e-9, atol=1e-9)


@every_case
@pytest.mark.slow
def test_intervals_are_those_of_updating_the_posterior_with_each_row(case, monkeypatch):
    model = case.model(draws=5000).fit(*case.table(12, blanks=0))
    X, _ = case.table(6, seed=1, blanks=0.2)
    ends = model.predict_interval(X, ci_prob=0.8)
    fast = model.predict_draws(X).to_numpy().reshape(20_000, 6, 3)
    monkeypatch.setattr(registry, "FAST_PATHS", {})
    plain = copy.deepcopy(model).predict_draws(X).to_numpy().reshape(20_000, 6, 3)
    assert (plain != fast).any() or type(case.family).__name__ == "Poisson"  # which has only one
    for name, share in (("lower", 0.1), ("upper", 0.9)):
        assert_share((plain < ends[name].to_numpy()).mean(axis=0), share, 10_000)


@every_case
@pytest.mark.slow
def test_seeing_the_row_raises_its_likelihood_by_as_much(case):
    """With few columns that hardly moves an interval, so it is compared by itself."""
    fit = case.model().fit(*case.table(12, blanks=0)).fit_
    (block,) = fit.column_blocks
    x = block.encode(fit.read(case.table(6, seed=1, blanks=0.2)[0]))
    rng = np.random.default_rng(0)
    plain, updated = block.conditioner(rng, 20_000, None)(x)
    fast_plain, fast_updated = paths_for(block).conditioner(rng, 20_000, None)(x)
    difference = (updated - plain) - (fast_updated - fast_plain)
    assert_mean(np.moveaxis(difference, -1, 0), 0)
