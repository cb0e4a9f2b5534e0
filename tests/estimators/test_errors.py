"""Bad input names its cause, and leaves a fitted model as it was."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from bayesnb import (
    BayesianNB,
    Bernoulli,
    Categorical,
    CategoricalNB,
    Gaussian,
    LogNormal,
    Multinomial,
    Poisson,
    Prior,
    Text,
)

X = pd.DataFrame({"size": [1.0, -2.5, 3.0, 4.0], "kind": ["a", "b", "a", "b"]})
Y = [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpha": -1}, "alpha must be .* not -1"),
        ({"alpha": np.nan}, "alpha must be .* not nan"),
        ({"alpha": "auto"}, "'evidence'"),
        ({"class_alpha": -1}, "class_alpha"),
        ({"class_prior": [-1, 2]}, "class_prior .* not -1"),
        ({"class_prior": [0.5, 0.6]}, "sum to 1"),
        ({"class_prior": [0.5, 0.5], "class_alpha": 2}, "one of the two"),
        ({"estimate": "median"}, "estimate must be one of"),
        ({"inference": "vi"}, "inference must be one of"),
        ({"draws": 0}, "draws"),
        ({"draws": 10**8}, "limit of 10,000,000 draws"),
        ({"loss": [[0, 1]]}, "loss has 1 entries"),
        ({"loss": [[0, np.inf], [1, 0]]}, "loss .* not inf"),
        ({"families": {"sise": Gaussian()}}, "'sise'.*Did you mean 'size'"),
        ({"families": {"size": Gaussian}}, "instance"),
        ({"families": {"size": Gaussian(), ("size",): Poisson()}}, "more than once"),
        ({"families": {"kind": Gaussian()}}, "'kind' holds strings"),
        ({"families": {"size": Gaussian(kappa0=0)}}, "kappa0"),
        ({"families": {"size": Multinomial()}}, r"'size' holds -2\.5"),
        ({"families": {"size": Poisson()}}, r"'size' holds -2\.5"),
        ({"families": {"size": LogNormal()}}, r"'size' holds -2\.5"),
        ({"families": {"size": Bernoulli()}}, "binarize"),
        ({"families": {"size": Text()}}, "Text takes strings"),
        ({"families": {"kind": Categorical({"z": 1}, levels=["a", "b"])}}, "'z'"),
        ({"families": {"size": Gaussian(mu=Prior("Cauchy", alpha=0, beta=1))}}, "not conjugate"),
        ({"alpha": Prior("LogNormal", mu=0, sigma=1)}, "inference='mcmc'"),
        ({"alpha": 0, "inference": "mcmc"}, "no proper prior"),
        ({"alpha": Prior("Normal", mu=0, sigma=1), "inference": "mcmc"}, "negative values"),
        ({"alpha": Prior("LogNormal", sigmaa=1), "inference": "mcmc"}, "Did you mean 'sigma'"),
        ({"alpha": Prior("Lognormel"), "inference": "mcmc"}, "Did you mean"),
    ],
)
def test_bad_arguments(arguments, message):
    model = BayesianNB().fit(X, Y)
    before = model.predict_interval(X)
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(**arguments).fit(X, Y)
    assert model.set_params(estimate="predictive").predict_interval(X).equals(before)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"y": [0, None, np.nan, 1]}, "no label .* in 2 of 4 rows"),
        ({"y": [0.1, 0.2, 0.3, 0.4]}, "continuous"),
        ({"y": [0, 1]}, "4 rows but y has 2"),
        ({"y": [0, "1", 0, 1]}, "one type"),
        ({"sample_weight": [1, -1, 1, 1]}, "sample_weight holds -1"),
        ({"X": X.assign(size=[1, np.inf, 2, 3])}, "'size' holds inf"),
        ({"X": X.assign(size=[1, "two", 2, 3])}, "'size' has numbers .* strings .*'two'"),
        ({"X": X.assign(size=pd.Timestamp("2020-01-01"))}, "'size' holds datetime"),
        ({"X": X.set_axis(["size", "size"], axis=1)}, "More than one column"),
        ({"X": [1, 2, 3, 4]}, "Reshape your data"),
    ],
)
def test_bad_data(method, data, message):
    model = BayesianNB().fit(X, Y)
    before = pickle.dumps(model)
    with pytest.raises((ValueError, TypeError), match=message):
        getattr(model, method)(**({"X": X, "y": Y} | data))
    assert pickle.dumps(model) == before


def test_codes_queried_as_strings():
    model = BayesianNB(Categorical()).fit(pd.DataFrame({"code": [1, 2, 1, 2]}), Y)
    with pytest.raises(
        ValueError, match=r"'code' has numbers \(int 1\) and then strings \(str '1'"
    ):
        model.predict(pd.DataFrame({"code": ["1", "2"]}))


def test_strings_after_numbers_in_a_later_batch():
    with pytest.raises(ValueError, match=r"'size' has numbers .* strings"):
        BayesianNB().fit(X, Y).partial_fit(X.assign(size="big"), Y)


def test_limits():
    with pytest.raises(ValueError, match="limit of 10,000 classes"):
        BayesianNB().fit(np.zeros((10_001, 1)), np.arange(10_001))
    with pytest.raises(ValueError, match=r"'id' has 100,001 levels"):
        BayesianNB().fit(pd.DataFrame({"id": np.arange(100_001).astype(str)}), np.zeros(100_001))
    with pytest.raises(ValueError, match="limit of 100,000,000 parameters"):
        BayesianNB().fit(sparse.csr_array((200, 10**6)), np.arange(200))
    wide = sparse.csr_array(np.ones((2, 50_000)))
    with pytest.raises(ValueError, match="inference='conjugate'"):
        BayesianNB(inference="mcmc").fit(wide, [0, 1])
    model = BayesianNB().fit(wide, [0, 1])
    with pytest.raises(ValueError, match="features="):
        model.to_datatree()
    assert model.to_datatree(features=[0, 1])["posterior"].sizes["term"] == 2


class LazyFrame:
    def collect(self):
        return X


@pytest.mark.parametrize(
    ("family", "rows", "message"),
    [
        (None, [[1], ["g"], [True], [1]], r"numbers \(int 1\) and then strings \(str 'g'\)"),
        (Categorical(levels=[1, "g", True]), [[1]] * 4, r"levels has numbers .* strings"),
        (None, LazyFrame(), r"X is a LazyFrame.*\.collect\(\)"),
        (None, (row for row in [[1]] * 4), "X is a generator"),
    ],
)
def test_odd_input_is_named(family, rows, message):
    with pytest.raises((ValueError, TypeError), match=message):
        BayesianNB(family).fit(rows, Y)


def test_an_identifier_is_refused_before_all_its_rows_are_read():
    ids = pd.DataFrame({"id": np.arange(400_000).astype(str)})
    for family in (None, Categorical()):
        with pytest.raises(ValueError, match=r"'id' has 1\d\d,\d\d\d levels or more"):
            BayesianNB(family).fit(ids, np.zeros(len(ids)))


@pytest.mark.parametrize("model", [BayesianNB(), BayesianNB(Categorical()), CategoricalNB()])
@pytest.mark.slow
def test_too_many_parameters_are_refused_before_they_take_memory(model):
    X = pd.DataFrame(np.tile(np.c_[np.arange(10_000) % 9000], 12))
    tracemalloc.start()
    with pytest.raises(ValueError, match="limit of 100,000,000 parameters"):
        model.fit(X if isinstance(model, CategoricalNB) else X.astype(str), np.arange(10_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
