"""Leave-one-out against a plain `fit` on the other rows, which learns its own levels and words."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from bayesnb import (
    BayesianNB,
    Bernoulli,
    BernoulliNB,
    Categorical,
    CategoricalNB,
    Gaussian,
    LogNormal,
    Multinomial,
    MultinomialNB,
    Poisson,
    Text,
)
from tests.support import ESTIMATES

ROWS = 15


def rare(rng, *shape):
    """Whole numbers, of which many turn up once."""
    return np.minimum(rng.zipf(1.5, (ROWS, *shape)), 40)


def strings(rng):
    return pd.DataFrame(rare(rng, 2)).astype(str).mask(rng.random((ROWS, 2)) < 0.1)


def texts(rng):
    return pd.DataFrame(
        {"t": [" ".join(f"w{i}" for i in row) for row in rare(rng, 7) * rare(rng, 7)]}
    )


def counts(rng):
    return rng.poisson(2 / np.arange(1, 21) ** 1.5, (ROWS, 20))


def codes(rng):
    """Few enough values to be taken for codes without any one row, and one of them rare."""
    values = rng.permutation([0, 2, 3, 7])[:3]
    return np.c_[rng.permutation(np.repeat(values, [1, 6, 8]))]


# Gaussian and Poisson priors are stated, since leave-one-out holds the resolved priors fixed.
MODELS = {
    "strings": (BayesianNB(), strings),
    "category": (BayesianNB(), lambda rng: strings(rng).astype("category")),
    "declared numbers": (BayesianNB(Categorical()), lambda rng: rare(rng, 2)),
    "declared levels": (BayesianNB(Categorical(levels=range(9))), lambda rng: rare(rng, 2)),
    "chosen codes": (BayesianNB(), codes),
    "sentences": (BayesianNB(), texts),
    "listed words": (BayesianNB(Text(alpha={f"w{i}": 2 for i in range(20)})), texts),
    "counts": (BayesianNB(Multinomial()), counts),
    "sparse fractions": (BayesianNB(), lambda rng: sparse.csr_array(counts(rng) * 0.7)),
    "listed counts": (BayesianNB(Multinomial([2] * 20)), counts),
    "bernoulli": (BayesianNB(Bernoulli(binarize=0)), counts),
    "poisson": (BayesianNB(Poisson(2, 1)), counts),
    "gaussian": (BayesianNB(Gaussian(1, 0.5, 3, 2)), lambda rng: rng.standard_cauchy((ROWS, 2))),
    "lognormal": (BayesianNB(LogNormal(1, 0.5, 3, 2)), lambda rng: rng.lognormal(size=(ROWS, 2))),
    "CategoricalNB": (CategoricalNB(min_categories=[1, 30]), lambda rng: rare(rng, 2)),
    "MultinomialNB": (MultinomialNB(), counts),
    "BernoulliNB": (BernoulliNB(), counts),
}


@pytest.mark.parametrize(("model", "make"), MODELS.values(), ids=MODELS)
@pytest.mark.filterwarnings("ignore:In 1 of 1 rows")
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), alpha=st.sampled_from([0.3, 1, 2.5]), weighted=st.booleans())
@pytest.mark.filterwarnings("ignore:In the training rows")
def test_it_equals_a_plain_fit_on_the_other_rows(model, make, seed, alpha, weighted):
    rng, model = np.random.default_rng(seed), clone(model).set_params(alpha=alpha)
    X, y = make(rng), np.arange(ROWS) % 3
    weights = rng.uniform(1, 1.2, ROWS) if weighted else np.ones(ROWS)
    rows = X.iloc if isinstance(X, pd.DataFrame) else X
    logs = np.empty((len(ESTIMATES), ROWS, 3))
    for i in range(ROWS):
        others = np.delete(np.arange(ROWS), i)
        model.fit(rows[others], y[others], weights[others])
        logs[:, i] = [model.predict_log_proba(rows[[i]], estimate)[0] for estimate in ESTIMATES]
    model.fit(X, y, weights)
    assert_allclose(model.loo(X, y, weights).elpd_i, logs[-1, range(ROWS), y], rtol=0, atol=1e-9)
    if not weighted:
        brier = ((np.exp(logs) - np.eye(3)[y]) ** 2).sum(axis=2).mean(axis=1)
        assert_allclose(model.compare_estimates(X, y)["brier"], brier, rtol=1e-9)
