import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayesnb import BayesianNB, datasets
from tests.support import assert_mean, every_family


@pytest.fixture(scope="module")
def tree():
    X, y = datasets.penguins()
    yield BayesianNB(draws=100, random_state=0).fit(X, y).to_datatree(X[::10], y[::10])
    plt.close("all")


def test_summary_and_forest_take_the_whole_tree(tree):
    assert "level_prob[Gentoo, island=Biscoe]" in az.summary(tree).index
    assert az.plot_forest(tree).viz["figure"].item().axes


@pytest.mark.parametrize("plot", [az.plot_dist, az.plot_trace, az.plot_prior_posterior])
def test_plots_take_a_selection(tree, plot):
    collection = plot(tree, var_names="mu", coords={"feature": ["bill_depth_mm"]})
    assert len(collection.viz["figure"].item().axes) == 3


def test_predictive_checks(tree):
    assert az.plot_ppc_dist(
        tree, var_names="x", coords={"x_feature": "body_mass_g"}, num_samples=5
    ).viz
    assert az.plot_ppc_rootogram(tree, var_names="y").viz
    assert az.plot_ppc_pava(tree, var_names="y", data_type="categorical").viz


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
