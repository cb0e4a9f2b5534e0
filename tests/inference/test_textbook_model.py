import numpy as np
import pandas as pd
import pymc as pm
import pytest
from numpy.testing import assert_allclose

from bayesnb import BayesianNB, Gaussian, Prior, datasets
from bayesnb.inference.textbook import textbook_model
from tests.support import CASES, every_family


def test_rows_and_statistics_differ_by_a_constant():
    model, X, y = every_family()
    rows = model.fit(X, y).pymc_model(X, y)

    def observe(build, block, theta):
        build.potential(f"sum_{id(block)}", block.pymc_statistics(build, theta))

    models = rows, textbook_model(model.fit_.blocks, observe)
    first, second = (m.compile_logp(mode="FAST_COMPILE") for m in models)
    rng = np.random.default_rng(0)
    shapes = {name: value.shape for name, value in rows.initial_point().items()}
    points = [{name: rng.normal(size=shape) for name, shape in shapes.items()} for _ in range(4)]
    assert np.ptp([first(point) for point in points]) > 1
    assert np.ptp([first(point) - second(point) for point in points]) < 1e-8


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_names_agree_with_the_datatree(case):
    X, y = case.table()
    model, tree = case.model().pymc_model(X, y), case.model(draws=2).fit(X, y).to_datatree()
    assert len(model.observed_RVs) + len(model.potentials) >= 2
    for name, values in tree["posterior"].data_vars.items():
        assert model.named_vars_to_dims[name] == values.dims[2:]


def test_awkward_column_names_and_priors_reach_pymc():
    X, y = datasets.watermelon()
    X = X.set_axis(["chain", "class", "draw", "label", "level", "y", "mu", "m/s"], axis=1)
    family = Gaussian(mu=Prior("StudentT", nu=3, mu=0, sigma=1), sigma=Prior("HalfNormal", sigma=1))
    model = BayesianNB({"mu": family}, alpha=Prior("Gamma", alpha=2, beta=1)).pymc_model(X, y)
    assert set(model.coords["feature"]) == {"mu", "m/s"}
    assert {"alpha", "class_prob", "level_prob", "mu", "sigma2"} <= set(model.named_vars)
    levels = pm.draw(model["level_prob"], mode="FAST_COMPILE", random_seed=0)
    columns = pd.Index(model.coords["level"]).str.split("=").str[0]
    assert_allclose(pd.DataFrame(levels.T).groupby(columns).sum(), 1)
