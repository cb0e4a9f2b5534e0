"""Models made by `with_posterior`. The tied model here is Normal throughout, so it is exact."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

import bayesnb
from bayesnb import BayesianNB, BayesNBWarning, ConvergenceError, Gaussian, UndefinedError, datasets
from tests.support import CASES, Z, assert_mean, assert_share

pytestmark = pytest.mark.filterwarnings("ignore:.*effective draws")
D = 4
TIED = 0.9 * np.ones((D, D)) + 0.1 * np.eye(D)  # the prior's covariance of one class's means
LABELS = np.array([0, 0, 1, 1])


def exact_posterior(rows):
    """The mean and covariance of a class's means, when every variance is 1."""
    covariance = np.linalg.inv(np.linalg.inv(TIED) + len(rows) * np.eye(D))
    return covariance @ rows.sum(axis=0), covariance


def exact_draws(rng, X, y, size):
    return np.stack([rng.multivariate_normal(*exact_posterior(X[y == k]), size) for k in (0, 1)], 1)


def tied(model, mu):
    dims = ("chain", "draw", "class_label", "feature")
    variables = {"mu": (dims, mu[None]), "sigma2": (dims, np.ones_like(mu)[None])}
    return model.with_posterior(
        xr.DataTree.from_dict({"posterior": xr.Dataset(variables, model.coords())})
    )


def first_class(x, mu):
    return softmax(-((x - mu) ** 2).sum(axis=-1) / 2, axis=-1)[..., 0]


def fitted(X):
    return BayesianNB(Gaussian(), class_prior="uniform").fit(X, LABELS)


def test_a_tied_model_agrees_with_exact_integration():
    rng, size = np.random.default_rng(0), 100_000
    X, x = rng.normal(LABELS[:, None], size=(4, D)), np.full(D, 1.7)
    mu = exact_draws(rng, X, LABELS, size)
    model, beliefs = tied(fitted(X), mu), [exact_posterior(X[k == LABELS]) for k in (0, 1)]
    joint = np.array([stats.multivariate_normal.pdf(x, m, c + np.eye(D)) / 2 for m, c in beliefs])
    terms = stats.norm.pdf(x, mu).prod(axis=2) / 2
    error = terms.std(axis=0) / np.sqrt(size)
    assert np.all(np.abs(np.exp(model.predict_joint_log_proba([x])[0]) - joint) < Z * error)
    by_column = stats.norm.pdf(x, mu).mean(axis=0).prod(axis=1) / 2
    assert np.abs((by_column - joint) / error).max() > 3 * Z

    # Exactly conditioned on the row: it joins each class in turn, as often as it belongs there.
    counts = rng.multinomial(size, joint / joint.sum())
    seen = [
        exact_draws(rng, np.vstack([X, x]), np.append(LABELS, k), n) for k, n in enumerate(counts)
    ]
    truth, weights = first_class(x, np.vstack(seen)), terms.sum(axis=1)
    effective = 1 / (1 / size + (weights**2).sum() / weights.sum() ** 2)
    result = model.predict_interval([x], ci_prob=0.8)
    assert_share((truth < result["lower"].iloc[0, 0]).mean(), 0.1, effective)
    assert_share((truth > result["upper"].iloc[0, 0]).mean(), 0.1, effective)
    working = model.explain(x).to_frame()
    assert working.index[-1] == "(ties between the parameters)"
    assert_allclose(working.sum(), model.predict_joint_log_proba([x])[0])


@pytest.mark.slow
def test_a_tied_models_intervals_cover_the_truth():
    rng, covered = np.random.default_rng(0), []
    model = fitted(rng.normal(size=(4, D)))  # the draws alone decide its predictions
    for _ in range(300):
        truth = rng.multivariate_normal(np.zeros(D), TIED, 2)
        X, x = rng.normal(truth[LABELS]), rng.normal(truth[rng.integers(2)])
        result = tied(model, exact_draws(rng, X, LABELS, 1000)).predict_interval([x], ci_prob=0.9)
        _, lower, upper = result.to_numpy()[0, ::2]
        covered.append(lower <= first_class(x, truth) <= upper)
    assert_share(np.mean(covered), 0.9, len(covered))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@pytest.mark.slow
def test_draws_from_the_closed_form_give_it_back(case, tmp_path):
    X, y = case.table()
    exact, batches = case.model(draws=250, chains=20).fit(X, y), []
    tree = exact.to_datatree()
    backwards = {dim: slice(None, None, -1) for dim in tree["posterior"].dims if dim != "chain"}
    for chain in range(20):
        model = exact.with_posterior(tree.isel(backwards | {"chain": [chain]}))
        batches.append(np.exp(model.predict_joint_log_proba(X[:4])))
    assert_mean(np.array(batches), np.exp(exact.predict_joint_log_proba(X[:4])))
    for estimate in ("mle", "mean", "predictive"):
        logs = model.explain(X.iloc[0], estimate).to_frame().sum()
        assert_allclose(logs, model.predict_joint_log_proba(X[:1], estimate)[0])
    assert_allclose(
        model.predict_draws(X).mean(["chain", "draw"]), model.predict_proba(X), atol=0.05
    )
    model.save(tmp_path / "model.nc")
    loaded = bayesnb.load(tmp_path / "model.nc")
    pd.testing.assert_frame_equal(loaded.predict_interval(X), model.predict_interval(X))
    assert "prior" not in loaded.to_datatree(X, y).children


@pytest.fixture(scope="module")
def melons():
    X, y = datasets.watermelon()
    exact = BayesianNB(random_state=0).fit(X := X[["color", "density", "sugar"]], y)
    return exact, exact.to_datatree(), X, y


def test_it_decides_and_checks_from_the_draws(melons):
    exact, tree, X, y = melons
    model = exact.with_posterior(tree)
    assert set(model.with_params(loss=[[0, 1e6], [1, 0]]).predict(X)) == {"no"}
    odds = model.with_class_prior([0.5, 0.5]).predict_proba(X) * [1, 3]
    moved = model.with_class_prior([0.25, 0.75]).predict_proba(X)
    assert_allclose(moved, odds / odds.sum(axis=1, keepdims=True))
    assert set(model.with_class_prior([0, 1]).predict(X)) == {"yes"}
    assert model.estimates()["map"].isna().all()
    assert model.compare_estimates(X, y)["log_loss"].isna().tolist() == [False, True, True, False]
    assert "4,000 given draws" in str(model)
    with pytest.warns(BayesNBWarning, match="In 1 of 2 rows.*effective draws"):
        model.predict_interval(X[:2].assign(sugar=[0.2, 1.5]))


@pytest.mark.parametrize(
    "call",
    [
        lambda model, X, y: model.partial_fit(X, y),
        lambda model, X, y: BayesianNB(random_state=0).fit(X, y).merge(model),
        lambda model, X, y: model.with_params(alpha=2),
        lambda model, X, y: model.log_evidence_,
        lambda model, X, y: model.predict(X, "map"),
        lambda model, X, y: model.sample(1, prior=True),
        lambda model, X, y: bayesnb.plots.explorer(model, X[:1]),
    ],
)
def test_what_needs_the_priors_is_refused(melons, call):
    exact, tree, X, y = melons
    with pytest.raises(UndefinedError, match="with_posterior has only draws"):
        call(exact.with_posterior(tree), X, y)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.drop_vars("sigma2"), "lacks 'sigma2'"),
        (lambda d: d.assign(mu=d.mu.mean("class_label")), "'mu' has the wrong shape"),
        (lambda d: d.isel(feature=[0]), "'feature' of 'mu' lacks 'sugar'"),
        (lambda d: d.assign_coords(class_label=["no", "ripe"]), "lacks 'yes' .* extra 'ripe'"),
        (lambda d: d.assign(sigma2=-d.sigma2), "'sigma2' must be positive"),
        (lambda d: d.assign(mu=d.mu * np.nan), "'mu' must be finite"),
        (lambda d: d.assign(level_prob=d.level_prob / 2), "must sum to 1.*column 'color'"),
    ],
)
def test_draws_that_do_not_fit_are_refused(melons, spoil, message):
    exact, tree, *_ = melons
    spoiled = xr.DataTree.from_dict({"posterior": spoil(tree["posterior"].to_dataset())})
    with pytest.raises(ValueError, match=message):
        exact.with_posterior(spoiled)


def as_tree(posterior, **groups):
    return xr.DataTree.from_dict({"posterior": posterior, **groups})


def with_swapped_classes(posterior, where):
    swapped = posterior.copy(data={k: v.values[:, :, ::-1] for k, v in posterior.items()})
    return swapped.where(where, posterior)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda d: with_swapped_classes(d, d.chain == 0),
        lambda d: with_swapped_classes(d, d.draw < 500).isel(chain=[0]),
        lambda d: d.assign(sigma2=d.sigma2 * (1 + 3 * d.draw / 1000)),
        lambda d: d.isel(draw=[0] * 100).assign_coords(draw=range(100)),
    ],
    ids=["one chain swapped", "a lone chain swapped half way", "drifting", "stuck"],
)
def test_chains_that_have_not_converged_are_refused(melons, spoil):
    exact, tree, *_ = melons
    spoiled = as_tree(spoil(tree["posterior"].to_dataset()))
    with pytest.raises(ConvergenceError, match="have not converged: R-hat is") as caught:
        exact.with_posterior(spoiled)
    assert caught.value.datatree is spoiled


def test_divergences_get_one_warning(melons, tmp_path):
    exact, tree, *_ = melons
    diverging = np.arange(4000).reshape(4, 1000) < 7
    sample_stats = xr.Dataset({"diverging": (("chain", "draw"), diverging)})
    with pytest.warns(BayesNBWarning, match="7 divergences in 4,000 draws"):
        model = exact.with_posterior(as_tree(tree["posterior"].dataset, sample_stats=sample_stats))
    model.with_class_prior([0.5, 0.5]).save(tmp_path / "model.nc")
    bayesnb.load(tmp_path / "model.nc")


def test_a_named_models_draws_are_found(melons):
    exact, tree, X, _ = melons
    posterior = tree["posterior"].to_dataset()
    named = posterior.rename_vars({name: f"mine::{name}" for name in posterior})
    nested = named.assign({"mine::hyper::mu": posterior["mu"] + 5})
    expected = exact.with_posterior(tree).predict_proba(X)
    assert_allclose(exact.with_posterior(as_tree(nested)).predict_proba(X), expected)
    with pytest.raises(ValueError, match="'mine::mu', 'yours::mu', from different models"):
        exact.with_posterior(as_tree(named.assign({"yours::mu": posterior["mu"]})))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_columns_are_ranked_by_the_given_draws(case):
    X, y = case.table(300)
    exact = case.model(draws=100).fit(X[:200], y[:200])
    posterior = exact.to_datatree()["posterior"].to_dataset()
    best = exact.with_posterior(as_tree(posterior)).rank_columns(X[200:], y[200:], method="test")
    assert best.worth[0] > 0.02

    # Draws in which every class is like the first leave no column any worth.
    alike = posterior.drop_vars("class_prob").isel(class_label=[0, 0, 0])
    alike = alike.assign_coords(class_label=exact.classes_).assign(class_prob=posterior.class_prob)
    ranking = exact.with_posterior(as_tree(alike)).rank_columns(X[200:], y[200:], method="test")
    assert set(ranking.feature) == set(best.feature)
    assert_allclose(ranking.worth, 0, atol=1e-9)


def test_a_columns_terms_are_its_likelihood_averaged_over_the_draws(melons):
    exact, tree, X, _ = melons
    fit = exact.with_posterior(tree).fit_
    levels, numbers = (posterior.column_terms(fit.read(X)) for posterior in fit.column_posteriors)
    draws = tree["posterior"].to_dataset().stack(sample=["chain", "draw"])
    values = X[["density", "sugar"]].to_numpy()[:, None, :, None]
    densities = stats.norm.pdf(values, draws.mu, np.sqrt(draws.sigma2))
    assert_allclose(np.exp(numbers), densities.mean(axis=-1))
    chances = draws.level_prob.mean("sample").sel(level=[f"color={color}" for color in X.color])
    assert_allclose(np.exp(levels[..., 0]), chances.T)


def test_ranking_the_training_rows_is_refused(melons):
    exact, tree, X, y = melons
    with pytest.raises(UndefinedError, match=r"only draws.*method='test'"):
        exact.with_posterior(tree).rank_columns(X, y)


def test_the_commands_take_a_model_of_given_draws(melons, run, tmp_path):
    exact, tree, X, y = melons
    exact.with_posterior(tree).save(tmp_path / "given.nc")
    X.assign(ripe=y)[1:].to_csv(tmp_path / "rows.csv", index=False)
    labelled = ["given.nc", "rows.csv", "--target", "ripe"]
    status, out, _ = run(
        "evaluate", *labelled, "--details", "--report", "r.html", "--json", "r.json"
    )
    assert status == 0
    assert "Which columns matter" in out
    assert "with_posterior has only draws" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert run("predict", "given.nc", "rows.csv")[0] == 0
    assert run("explain", "given.nc", "rows.csv", "--row", "2")[0] == 0
    status, _, messages = run("update", *labelled, "--save", "updated.nc")
    assert status != 0
    assert "only draws" in " ".join(messages.split())
