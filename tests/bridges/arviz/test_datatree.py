import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

from bayesnb import BayesianNB, Categorical, Gaussian, SemiNaiveNB, datasets
from tests.support import Z, assert_mean, every_family


def assert_labels_match(column, expected):
    """Each row of a column of `az.summary` has the value that its label picks from a Dataset."""
    found = {}
    for name, values in expected.data_vars.items():
        for place in np.ndindex(values.shape):
            labels = [str(values[dim].values[i]) for dim, i in zip(values.dims, place, strict=True)]
            found[f"{name}[{', '.join(labels)}]" if labels else name] = values.values[place]
    assert_allclose(column.astype(float), [found[label] for label in column.index])


@pytest.fixture(scope="module")
def tree():
    X, y = datasets.penguins()
    yield BayesianNB(draws=100, random_state=0).fit(X, y).to_datatree(X[::10], y[::10])
    plt.close("all")


@pytest.mark.slow
def test_summary_and_forest_take_the_whole_tree(tree):
    assert "level_prob[Gentoo, island=Biscoe]" in az.summary(tree).index
    assert az.plot_forest(tree).viz["figure"].item().axes


def test_plots_take_a_selection(tree):
    collection = az.plot_trace(tree, var_names="mu", coords={"feature": ["bill_depth_mm"]})
    assert len(collection.viz["figure"].item().axes) == 3


def test_loo_plots_take_every_observed_variable(tree):
    assert set(az.loo_pit(tree).data_vars) == {"y", "x", "x_code"}
    sex = tree.sel(x_code_feature="sex")
    assert az.plot_ppc_rootogram(sex, var_names="x_code").viz
    island = tree.sel(x_code_feature="island")
    assert az.plot_loo_pava(island, var_names="x_code", data_type="categorical").viz


def test_loo_takes_rows_that_are_certain_in_every_draw():
    X, y = np.r_[0:10, 1000:1010][:, None] + 0.5, [0] * 10 + [1] * 10
    result = az.loo(BayesianNB(draws=100, random_state=0).fit(X, y).to_datatree(X, y))
    assert abs(result.elpd) < 1e-8


@pytest.mark.parametrize("group", ["log_prior", "log_likelihood"])
def test_power_scaling_gives_the_closed_form_refit(group):
    X, y = datasets.watermelon()
    X, power = X[["color", "sugar"]], 1.15

    def fitted(p=1.0, weight=1.0):
        """A prior to the power p. The Normal's σ⁻¹ and the InverseGamma's σ⁻² go into a0."""
        alpha = 1 + p * (3 - 1)
        normal = Gaussian(0.5, 4 * p, p * (3 + 1.5) - 1.5, 0.1 * p)
        families = {"color": Categorical(alpha), "sugar": normal}
        model = BayesianNB(families, class_alpha=alpha, draws=10_000, random_state=0)
        return model.fit(X, y, np.full(len(y), weight))

    tree = fitted().to_datatree(X, y, joint=True)
    logs = sum(v.to_numpy().reshape(40_000, -1).sum(axis=1) for v in tree[group].data_vars.values())
    weights, moved = softmax((power - 1) * logs), 0
    refit = fitted(power) if group == "log_prior" else fitted(weight=power)
    for name, rows in refit.estimates().groupby("parameter"):
        draws = tree["posterior"][name].to_numpy().reshape(40_000, 2, -1)
        gaps = draws.transpose(0, 2, 1).reshape(40_000, -1) - rows["mean"].to_numpy()
        error = np.sqrt(weights**2 @ gaps**2)
        assert np.all(np.abs(weights @ gaps) < Z * error)
        moved = max(moved, np.max(np.abs(gaps.mean(axis=0)) / error))
    assert moved > 3 * Z


def test_the_log_prior_is_normalised_and_whole_in_a_selection():
    X, y = datasets.li_hang()
    model = BayesianNB(alpha=2.5, draws=1, chains=1, random_state=0).fit(X, y)
    tree = model.to_datatree(X, y)
    levels = tree["posterior"]["level_prob"].to_numpy().reshape(4, 3)
    expected = stats.dirichlet.logpdf(levels.T, [2.5] * 3).sum()
    assert_allclose(tree["log_prior"]["level_prob"].sum(), expected)
    assert_allclose(model.to_datatree(X, y, ["X1"])["log_prior"]["level_prob"], [[expected]])


def test_levels_are_selected_by_column(tree):
    island = tree["posterior"]["level_prob"].sel(variable="island")
    assert island["level"].values.tolist() == ["island=Biscoe", "island=Dream", "island=Torgersen"]
    assert_allclose(island.sum("level"), 1)


def test_log_likelihood_is_at_the_posterior_draws():
    X, y = (part[50:] for part in datasets.iris())
    tree = BayesianNB(draws=5).fit(X, y).to_datatree(X[:1], y[:1])
    draws = tree["posterior"]
    density = stats.norm.pdf(X.iloc[0], draws["mu"], np.sqrt(draws["sigma2"])).prod(axis=-1)
    joint = draws["class_prob"].to_numpy() * density
    assert_allclose(np.exp(tree["log_likelihood"]["y"][..., 0]), joint[..., 0] / joint.sum(axis=-1))


def test_a_selection_keeps_the_marginals():
    model, X, y = every_family()
    posterior = model.fit(X, y).to_datatree(features=["note=cat", "u"])["posterior"]
    assert set(posterior.data_vars) == {"class_prob", "term_prob", "mu", "sigma2"}
    means = model.estimates().query("level == 'cat'")["mean"].to_numpy()
    assert_mean(posterior["term_prob"].to_numpy().reshape(-1, 3), means)
    assert set(model.to_datatree(X[:3], y[:3]).children) >= {"prior_predictive", "observed_data"}
    with pytest.raises(ValueError, match="Did you mean 'colour'"):
        model.to_datatree(features=["color"])


def test_arviz_refuses_to_scale_a_flat_prior():
    tree = BayesianNB(draws=100).fit(*datasets.li_hang()).to_datatree()
    with pytest.raises(ValueError, match="All tail values are the same"):
        az.psense(tree)


def exports(tmp_path):
    model, X, y = every_family(draws=5, chains=2)
    model.fit(X, y).save(tmp_path / "model.nc")
    yield model.to_datatree(X, y)
    yield model.to_datatree(X[:4], y[:4], features=["colour", "u", "v"], joint=True)
    yield az.from_netcdf(tmp_path / "model.nc")
    X, y = datasets.penguins()
    yield SemiNaiveNB(draws=5, chains=2).fit(X, y).to_datatree(X[:4], y[:4])


@pytest.mark.slow
def test_summaries_put_each_number_beside_its_own_label(tmp_path):
    checked = set()
    for tree in exports(tmp_path):
        for group in (name for name in tree.children if "draw" in tree[name].dims):
            names = list(tree[group].data_vars)
            for order in (None, names[::-1]):
                summary = az.summary(tree, order, group=group, kind="stats", round_to="none")
                assert_labels_match(summary["mean"], tree[group].dataset.mean(["chain", "draw"]))
            checked.add(group)
    assert checked >= {"posterior", "prior", "log_prior", "posterior_predictive", "predictions"}
