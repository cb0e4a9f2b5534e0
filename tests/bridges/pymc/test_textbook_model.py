"""The PyMC model, checked by its log density, which needs no sampling."""

from importlib import import_module

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp

from bayesnb import BayesianNB, BayesNBWarning, Gaussian, Prior, datasets
from bayesnb.bridges.pymc.forms import form_of
from bayesnb.bridges.pymc.textbook_priors import TextbookPriors
from tests.support import CASES, every_family

MU = ("class_label", "feature")


def at_random_points(model, outputs, count=3):
    """The values of some expressions, at the same random points for any model of these names."""
    outputs, rng = model.replace_rvs_by_values(outputs), np.random.default_rng(0)
    function = model.compile_fn(
        outputs, inputs=model.value_vars, mode="FAST_COMPILE", on_unused_input="ignore"
    )
    variables = sorted(model.free_RVs, key=lambda variable: variable.name)
    shapes = {}
    for variable in variables:
        shape = [len(model.coords[dim]) for dim in model.named_vars_to_dims[variable.name]]
        shape[-1] -= "simplex" in model.rvs_to_values[variable].name
        shapes[model.rvs_to_values[variable].name] = shape
    return [function({k: rng.normal(size=v) for k, v in shapes.items()}) for _ in range(count)]


def test_rows_and_statistics_differ_by_a_constant():
    model, X, y = every_family(n=9)
    X = X.drop(columns=list(joint := tuple("rst")))  # NUTS never samples a covariance
    del model.families[joint]
    rows = model.fit(X, y).pymc_model(X, y)
    build = TextbookPriors(pm.Model(), model.fit_.blocks)
    with build.model as sums:
        terms = [form_of(part.block).statistics(build, part.theta) for part in build.write()]
        total = sum(term.sum() for term in terms)
    first, second = at_random_points(rows, [rows.datalogp]), at_random_points(sums, [total])
    assert np.ptp(first) > 1
    assert np.ptp(np.subtract(first, second)) < 1e-8


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_family_has_the_datatrees_names_and_sums_out_the_class(case):
    X, y = case.table(n=9)
    fitted = case.model(draws=2, chains=1).fit(X, y)
    model, tree = fitted.pymc_model(X, y, unlabelled=X[:4]), fitted.to_datatree()
    names = list(tree["posterior"].data_vars)
    for name in names:
        assert model.named_vars_to_dims[name] == tree["posterior"][name].dims[2:]
    points = at_random_points(model, [model[name] for name in [*names, "unlabelled"]], 2)
    gaps = []
    for *values, unlabelled in points:
        point = tree.isel(draw=[0])
        for name, value in zip(names, values, strict=True):
            point["posterior"][name].values[:] = value
        joint = fitted.with_posterior(point).predict_joint_log_proba(X[:4], "mean")
        gaps.append(unlabelled - logsumexp(joint, axis=1))
    assert_allclose(*gaps, atol=1e-9)  # such as the multinomial coefficient


def test_every_observed_cell_is_found_by_its_coordinates():
    X, y = datasets.penguins()
    X, y = X[::8].copy(), y[::8]
    X.iloc[1, 1] = np.nan
    model, cells = BayesianNB().pymc_model(X, y), 0
    for variable in (each for each in model.observed_RVs if each.name != "y"):
        rows, columns = (list(model.coords[d]) for d in model.named_vars_to_dims[variable.name])
        values, own = model.rvs_to_values[variable].data, X.loc[rows, columns]
        if "code" in variable.name:
            levels = model.coords[variable.name.replace("x_code", "level")]
            values, own = np.array(levels)[values], own.astype(str)
        assert (own == values).all(axis=None)
        cells += values.size
    assert cells == X.notna().sum(axis=None).sum()
    assert set(model.named_vars_to_dims) == set(model.named_vars)


def test_own_variables_are_matched_by_label_in_any_order():
    X, y = datasets.watermelon()
    X = X[["color", "surface", "density", "sugar"]]
    family = Gaussian(0.5, 1, {"no": 2, "yes": 3}, 0.1)
    model = BayesianNB({("density", "sugar"): family}, class_alpha={"no": 1, "yes": 4}).fit(X, y)
    with pm.Model(coords={k: v[::-1] for k, v in model.coords().items()}) as own:
        pm.Normal("mu", 0, 2, dims=MU[::-1])
    assert model.pymc_model(X, y, into=own) is own
    names = ["mu", "sigma2", "class_prob", "level_prob"]
    outputs = [own.logp(jacobian=False), *(own[name] for name in names)]
    ((logp, *values),) = at_random_points(own, outputs, 1)
    mu, sigma2, share, levels = (
        pd.DataFrame(value, *(own.coords[dim] for dim in own.named_vars_to_dims[name]))
        for name, value in zip(names, values, strict=True)
    )
    numbers = ["density", "sugar"]
    terms = [
        stats.norm.logpdf(mu, 0, 2),
        stats.invgamma.logpdf(sigma2.loc[["no", "yes"]], [[2], [3]], scale=0.1),
        stats.beta.logpdf(share.loc["yes"], 4, 1),
        2 * np.log(2),  # each class's flat Dirichlet over three colours
        np.log(share.loc[y]),
        stats.norm.logpdf(X[numbers], mu.T.loc[y, numbers], np.sqrt(sigma2.loc[y, numbers])),
        [np.log(levels.loc[k, f"{c}={X[c][i]}"]) for i, k in y.items() for c in X.columns[:2]],
    ]
    assert_allclose(logp, sum(np.sum(np.asarray(term)) for term in terms))


@pytest.mark.parametrize(
    ("coords", "variable", "message"),
    [
        ({}, {"name": "mu", "dims": "feature"}, "'mu' has the wrong shape"),
        ({}, {"name": "mu", "shape": (2, 2)}, "'mu' has the wrong shape"),
        ({}, {"name": "mu", "shape": (2, 5), "dims": MU}, "'feature' has length 5, not 2"),
        ({"feature": ["density", "salt"]}, {"name": "c"}, "lacks 'sugar' and has the extra 'salt'"),
        ({}, {"name": "y"}, "has a variable 'y' already"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_and_left_alone(coords, variable, message):
    X, y = datasets.watermelon()
    model = BayesianNB().fit(X, y)
    with pm.Model(coords=model.coords() | coords) as own:
        pm.Normal(**variable)
    with pytest.raises(ValueError, match=message):
        model.pymc_model(X, y, into=own)
    assert len(own.named_vars) == 1


def test_a_prior_under_another_name_gets_a_warning():
    X, y = datasets.iris()
    model = BayesianNB().fit(X, y)
    with pm.Model(coords=model.coords()) as own:
        pm.HalfNormal("sigma", dims=MU)
    with pytest.warns(BayesNBWarning, match="does not depend on 'sigma'.*'sigma2'"):
        model.pymc_model(X, y, into=own)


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


def own_model(model, name="", distributions=pm):
    """Priors on `mu`, with its dims in the other order, on `class_prob` and on λ."""
    with pm.Model(name, coords=model.coords()) as mine:
        centre = distributions.Normal("centre", 0.5, 1, dims="feature")
        shift = distributions.Normal("shift", 0, 1, dims=MU[::-1])
        spread = centre[:, None] if distributions is pm else centre
        distributions.Deterministic("mu", spread + shift, dims=MU[::-1])
        distributions.HalfNormal("sigma2", 1, dims=MU)
        distributions.HalfNormal("alpha", 1, dims=())
    return mine


@pytest.mark.filterwarnings("ignore:.*experimental")
@pytest.mark.parametrize(
    ("name", "module"), [("mine", "pymc"), ("", "pymc.dims"), ("a", "pymc.dims")]
)
@pytest.mark.slow
def test_a_named_model_and_pymc_dims_give_the_same_model(name, module):
    X, y = datasets.watermelon()
    X = X[["color", "surface", "density", "sugar"]]
    model = BayesianNB(alpha=Prior("HalfNormal", sigma=1))
    fitted = BayesianNB().fit(X, y)
    plain = model.pymc_model(X, y, into=own_model(fitted), unlabelled=X[:2])
    other = own_model(fitted, name, import_module(module))
    model.pymc_model(X, y, into=other, unlabelled=X[:2])
    rng = np.random.default_rng(0)
    point = {key: rng.normal(size=value.shape) for key, value in plain.initial_point().items()}
    expected = plain.compile_logp(mode="FAST_COMPILE")(point)
    renamed = {other.name_for(key): value for key, value in point.items()}
    assert other.compile_logp(mode="FAST_COMPILE")(renamed) == pytest.approx(expected)
    with pytest.raises(ValueError, match="has a variable 'y' already"):
        model.pymc_model(X, y, into=other)
