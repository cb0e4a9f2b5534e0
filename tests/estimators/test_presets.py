import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from bayesnb import BayesianNB, BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB, SemiNaiveNB

ESTIMATORS = [BayesianNB(), GaussianNB(), CategoricalNB(), MultinomialNB(), BernoulliNB()]
rng = np.random.default_rng(0)
Y = rng.integers(3, size=90)
X = rng.poisson(1 + Y[:, None] * [0, 1, 2, 0.5])
WEIGHTS = rng.uniform(0.5, 2, 90)


@parametrize_with_checks([*ESTIMATORS, SemiNaiveNB()])
@pytest.mark.slow
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def assert_same_attributes(ours, theirs):
    for name, value in vars(theirs).items():
        if name.endswith("_"):
            pairs = [(getattr(ours, name), value)]
            for own, other in zip(*pairs[0], strict=True) if isinstance(value, list) else pairs:
                assert_allclose(own, other, rtol=1e-10, err_msg=name)


@pytest.mark.parametrize("arguments", [{}, {"priors": [0.2, 0.3, 0.5]}, {"var_smoothing": 0.1}])
def test_gaussian_matches(arguments):
    arguments = {"var_smoothing": 1e-9} | arguments
    ours = GaussianNB(estimate="mle", **arguments).fit(X, Y)
    theirs = naive_bayes.GaussianNB(**arguments).fit(X, Y)
    assert_allclose(ours.predict_joint_log_proba(X), theirs.predict_joint_log_proba(X), rtol=1e-12)
    assert_same_attributes(ours, theirs)
    assert_allclose(ours.sigma_, theirs.var_)


@pytest.mark.parametrize(
    "arguments", [{}, {"alpha": 0.3}, {"fit_prior": False}, {"class_prior": [0.2, 0.3, 0.5]}]
)
@pytest.mark.parametrize(
    ("preset", "own", "form"),
    [
        (CategoricalNB, {}, np.array),
        (CategoricalNB, {}, lambda x: x * 0.7),
        (CategoricalNB, {"min_categories": [20, 1, 15, 1]}, np.array),
        (MultinomialNB, {}, sparse.csr_matrix),
        (MultinomialNB, {"alpha": [0.1, 1, 2, 3]}, lambda x: x / 3),
        (BernoulliNB, {}, sparse.csc_array),
        (BernoulliNB, {"binarize": 1.5}, np.array),
    ],
)
def test_the_discrete_presets_match(preset, own, form, arguments):
    ours = preset(estimate="mean", class_alpha=0, **arguments | own).fit(form(X), Y, WEIGHTS)
    theirs = getattr(naive_bayes, preset.__name__)(**arguments | own).fit(form(X), Y, WEIGHTS)
    assert_allclose(ours.predict_proba(form(X)), theirs.predict_proba(form(X)), rtol=1e-11)
    assert_same_attributes(ours, theirs)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_meta_estimators(estimator):
    pipeline = make_pipeline(FunctionTransformer(np.abs), estimator)
    grid = {f"{pipeline.steps[1][0]}__estimate": ["mean", "predictive"]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", error_score="raise").fit(X, Y)
    assert CalibratedClassifierCV(search.best_estimator_).fit(X, Y).score(X, Y) > 0.45


@pytest.mark.parametrize("threshold", [-0.5, 0, 2.5])
def test_sampled_rows_lie_on_both_sides_of_the_threshold(threshold):
    rows, _ = BernoulliNB(binarize=threshold, random_state=0).fit(X - 1, Y).sample(200)
    assert 0 < (rows > threshold).mean(axis=None) < 1
