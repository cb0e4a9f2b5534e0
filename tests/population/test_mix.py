"""The sampler of the mix, against exact integration and against truths drawn from the prior."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from bayesnb import BayesianNB, Categorical
from bayesnb.population import mix


def exact_counts(ratios, alpha):
    """P(m rows are in the first of two classes), for (2, n) ratios, with q integrated out."""
    ways = np.ones(1)  # the coefficients of ∏ (r₁ t + r₂)
    for first, second in ratios.T:
        ways = np.convolve(ways, [second, first])
        ways /= ways.max()
    m = np.arange(len(ways))
    with np.errstate(divide="ignore"):
        logs = np.log(ways) + special.betaln(alpha[0] + m, alpha[1] + m[::-1])
    return special.softmax(logs)


@pytest.mark.parametrize(("n_rows", "gap"), [(1, 2.0), (12, 2.0), (300, 1.0), (800, 0.1)])
def test_the_counts_follow_the_exact_posterior(n_rows, gap):
    """At a gap of 0.1 the classes nearly coincide, and Gibbs sweeps alone move far too slowly."""
    rng = np.random.default_rng(0)
    x = rng.normal(gap * (rng.random(n_rows) < 0.8))
    ratios = stats.norm.pdf(x, [[gap], [0]])
    alpha = np.array([0.8, 1.2])
    chains = 600
    copies = np.repeat(ratios[:, None], chains, axis=1).astype(np.float32)
    counts, _ = mix.gibbs(rng, copies, np.ones(n_rows), alpha, 1.0)
    found = np.bincount(counts[:, 0].round().astype(int), minlength=n_rows + 1) / len(counts)
    # Kolmogorov's 1% point, if each chain were worth only two draws.
    distance = np.abs(np.cumsum(found - exact_counts(ratios, alpha))).max()
    assert distance < 1.63 / np.sqrt(2 * chains)


def test_three_classes_are_drawn_with_their_chances():
    ratios = np.tile(np.array([1, 0.5, 0.25], dtype=np.float32)[:, None, None], (1, 1, 40_000))
    q = np.array([[0.2, 0.3, 0.5]])
    counts = mix.count_classes(np.random.default_rng(0), ratios, q, np.full(40_000, 0.5))
    chances = np.array([0.2, 0.15, 0.125]) / 0.475
    assert counts[0] / 20_000 == pytest.approx(chances, abs=4 * 0.5 / np.sqrt(40_000))


def test_the_share_matches_integration_over_the_parameters_too():
    """One column of two levels, where each class's chance of "a" has a Beta posterior."""
    X = pd.DataFrame({"x": list("a" * 32 + "b" * 8 + "a" * 6 + "b" * 34)})
    model = BayesianNB(random_state=0).fit(X, np.repeat([0, 1], 40))
    is_a = np.arange(20) < 13
    result = model.predict_shares(pd.DataFrame({"x": np.where(is_a, "a", "b")}))
    grid = (np.arange(25) + 0.5) / 25
    means = []
    for first in stats.beta.ppf(grid, 33, 9):
        for second in stats.beta.ppf(grid, 7, 35):
            chances = np.array([[first], [second]])
            ratios = np.where(is_a, chances, 1 - chances)
            means.append(exact_counts(ratios, [1, 1]) @ np.arange(21) / 20)
    assert result.misfit == 1
    assert result["share"][0] == pytest.approx(np.mean(means), abs=4 * np.std(means) / np.sqrt(128))


@pytest.mark.parametrize("shift", [True, False])
@pytest.mark.slow
def test_intervals_cover_a_truth_drawn_from_the_prior(shift):
    rng = np.random.default_rng(0)
    runs = 120
    covered = []
    for _ in range(runs):
        prevalence = rng.dirichlet([1, 1])
        chances = rng.uniform(size=(2, 4))
        y = rng.choice(2, 60, p=prevalence)
        model = BayesianNB(Categorical(levels=[0, 1]), class_alpha=1, random_state=0)
        model.partial_fit((rng.random((60, 4)) < chances[y]) * 1, y, classes=[0, 1])
        if shift:
            expected = (np.bincount(y, minlength=2) + 1) / 62
            prevalence = rng.dirichlet(expected + 0.5)
        new_y = rng.choice(2, 100, p=prevalence)
        new_X = (rng.random((100, 4)) < chances[new_y]) * 1
        result = model.predict_shares(new_X, 0.8, shift=shift)
        covered.append(result["lower"][1] - 1e-9 <= new_y.mean() <= result["upper"][1] + 1e-9)
    assert np.mean(covered) == pytest.approx(0.8, abs=3 * np.sqrt(0.8 * 0.2 / runs))
