import io
import json
from pathlib import Path

import arviz as az
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import bayesnb
from bayesnb import BayesianNB, Categorical, CategoricalNB, Text, datasets
from tests.support import assert_same_model

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def path(tmp_path):
    BayesianNB(draws=20).fit(*datasets.watermelon()).save(tmp_path / "model.nc")
    return tmp_path / "model.nc"


@pytest.mark.parametrize("name", ["version_1", "version_1_mcmc", "version_1_defaults"])
def test_a_version_1_file_opens(name):
    """These files were written by the first release. Never write them again."""
    model = bayesnb.load(FIXTURES / f"{name}.nc")
    expected = json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))
    X = pd.DataFrame(expected["rows"])
    assert_allclose(model.predict_proba(X), expected["probability"], rtol=1e-9)
    assert model.predict(X).tolist() == expected["decision"]
    assert_allclose(model.estimates()["mean"], expected["mean"], rtol=1e-9)
    assert (model.predict_interval(X)["upper"] > 0).all(axis=None)
    rows = model.class_count_.sum()
    more = model.with_params(inference="conjugate", alpha=1).partial_fit(X, ["a"] * len(X))
    assert more.class_count_.sum() == rows + len(X)


def test_arviz_opens_it(path):
    assert "mu[yes, sugar]" in az.summary(az.from_netcdf(path), kind="stats").index


@pytest.mark.parametrize("labels", [[1, 2], ["1", "2"], [False, True], [1.0, 2.0]])
def test_types_survive(path, labels):
    X = pd.DataFrame({"chain": [1, 2] * 4, "m/s": ["1", "2"] * 4, 3: [True, False] * 4})
    model = BayesianNB(draws=5).fit(X, labels * 4)
    model.save(path)
    loaded = bayesnb.load(path)
    assert repr(loaded.predict(X).tolist()) == repr(labels * 4)
    assert repr(loaded.estimates()["level"].tolist()) == repr(model.estimates()["level"].tolist())
    assert_same_model(loaded, model, X)


def test_any_netcdf_reader_finds_the_arrays(path):
    model = bayesnb.load(path)
    model.metadata_ = {"empty": np.zeros(0), "flags": np.array([True, False] * 1000)}
    model.save(path)
    np.testing.assert_equal(bayesnb.load(path).metadata_, model.metadata_)
    with xr.open_dataset(path, group="bayesnb", engine="h5netcdf") as arrays:
        assert all(array.dims == (f"{name}_size",) for name, array in arrays.items())
        assert b'"flags"' in arrays["manifest"].to_numpy().tobytes()
        assert not arrays.coords


def test_a_preset_comes_back_as_itself(path):
    CategoricalNB(min_categories=4).fit([[0], [1]], [0, 1]).save(path)
    assert bayesnb.load(path).n_categories_.tolist() == [4]


def newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["bayesnb_format"] = 99


def altered(path):
    with h5py.File(path, "r+") as file:
        file["bayesnb/array_0"][0] = 7


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "truncated"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_text("a,b\n1,2\n"), "not a netCDF file"),
        (lambda path: xr.Dataset({"a": 1}).to_netcdf(path, engine="h5netcdf"), "not written by"),
        (newer, "newer bayesnb"),
        (altered, "checksum"),
    ],
)
def test_a_bad_file_is_named(path, damage, message):
    damage(path)
    with pytest.raises(ValueError, match=rf"model\.nc.*{message}"):
        bayesnb.load(path)


def test_a_failed_save_leaves_the_old_file(path):
    resource, before = pytest.importorskip("resource"), path.read_bytes()
    with pytest.raises(TypeError, match="cannot be saved"):
        BayesianNB(Text(analyzer=lambda text: [text])).fit([["a"]], [0]).save(path)
    model, limit = bayesnb.load(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limit[1]))  # as good as a full disk
    try:
        with pytest.raises(OSError, match="too large"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_damage_anywhere_is_found_before_hdf5_reads_it(path):
    whole = path.read_bytes()
    for start in range(0, len(whole) - 1024, 2048):
        path.write_bytes(whole[:start] + b"\1" * 512 + whole[start + 512 :])
        with pytest.raises(ValueError, match="damaged"):
            bayesnb.load(path)


def test_arguments_from_pandas_and_sets_survive(path):
    X, y = pd.DataFrame({"kind": ["a", "b"], "note": ["the cat", "a dog"]}), [0, 1]
    families = {"kind": Categorical(levels=X.kind.unique()), "note": Text(stop_words={"the"})}
    model = BayesianNB(families, draws=5).fit(X, y)
    model.save(path)
    assert_same_model(bayesnb.load(path).merge(model), model.merge(model), X)


def test_a_users_subclass_plays_no_part_in_loading(path):
    class Gaussian(bayesnb.Gaussian):
        def read(self, table, positions, checked=True):
            return -super().read(table, positions)

    X, y = datasets.iris()
    with pytest.raises(TypeError, match="cannot be saved"):
        BayesianNB(Gaussian()).fit(X, y).save(path)
    model = BayesianNB(bayesnb.Gaussian(), draws=5).fit(X, y)
    model.save(path)
    assert_same_model(bayesnb.load(path), model, X)


def test_many_levels_make_a_small_file_that_has_every_parameter(path):
    X = [[f"level {i % 100}"] for i in range(600)]
    model = BayesianNB(Categorical()).fit(X, [i % 7 < 3 for i in range(600)])
    model.save(path)
    assert path.stat().st_size < 2e6  # all the draws would take 13 MB
    saved = az.from_netcdf(path)["posterior"]
    assert dict(saved.sizes) == {"chain": 4, "draw": 123, "class_label": 2, "level": 100}
    assert bayesnb.load(path).predict_interval(X[:3]).equals(model.predict_interval(X[:3]))


@pytest.mark.slow
def test_many_classes_make_a_small_file(path):
    X, y = [[i % 7 + 0.5] for i in range(4000)], [i // 2 for i in range(4000)]
    model = BayesianNB(draws=100).fit(X, y)  # the class probabilities' draws alone are 6 MB
    model.save(path)
    assert path.stat().st_size < 3e6
    assert az.from_netcdf(path)["posterior"]["class_prob"].shape == (4, 12, 2000)
    assert bayesnb.load(path).predict_interval(X[:1]).equals(model.predict_interval(X[:1]))


@pytest.mark.parametrize("how", ["partial_fit", "merge", "merged into"])
@pytest.mark.slow
def test_an_updated_model_reads_files_as_before(run, how):
    Path("a.csv").write_text("x,y\n1.5,a\n2.5,a\n-999,a\n7.5,b\n8.5,b\n9.5,b\n")
    Path("b.csv").write_text("x\n-999\n")
    run("fit", "a.csv", "--target", "y", "--missing=-999", "--save", "m.nc")
    model, X, y = bayesnb.load("m.nc"), pd.DataFrame({"x": [2.0, 2.2]}), ["a", "a"]
    other = BayesianNB().fit(X, y)
    updates = {
        "partial_fit": lambda: model.partial_fit(X, y),
        "merge": lambda: model.merge(other),
        "merged into": lambda: other.merge(model),
    }
    updates[how]().save("m.nc")
    result = pd.read_csv(io.StringIO(run("predict", "m.nc", "b.csv")[1]))
    assert result["probability_a"].item() == pytest.approx(6 / 10)


def test_a_version_1_model_keeps_its_families_as_it_grows(path):
    model = bayesnb.load(FIXTURES / "version_1_defaults.nc")
    X = pd.DataFrame(json.loads((FIXTURES / "version_1_defaults.json").read_text("utf-8"))["rows"])
    X = X.loc[[0] * 200].assign(sentence=[f"here is one more sentence {i}" for i in range(200)])
    model.partial_fit(X, ["a", "b"] * 100).save(path)
    assert bayesnb.load(path).resolved_priors()["family"][1] == "Categorical"


def test_a_version_4_file_opens():
    """A SemiNaiveNB with groups, weights, text and unlabelled rows. Never write it again."""
    model = bayesnb.load(FIXTURES / "version_4.nc")
    expected = json.loads((FIXTURES / "version_4.json").read_text("utf-8"))
    rows = expected["rows"]
    assert_allclose(model.predict_proba(rows), expected["probability"], rtol=1e-9)
    assert_allclose(model.novelty(rows)["p_value"], expected["p_value"], rtol=1e-9)
    assert_allclose(model.predict_interval(rows)["lower"], expected["lower"], rtol=1e-3)
    groups = [f"p{i // 2}" for i in range(len(rows))]  # which are those of the training rows
    assert model.evaluate(rows, expected["labels"], groups=groups).verdict.concerns


def test_a_version_3_model_whose_groups_were_guessed_predicts_as_it_did():
    model = bayesnb.load(FIXTURES / "version_3_runs.nc")
    expected = json.loads((FIXTURES / "version_3_runs.json").read_text("utf-8"))
    X, y = np.array(expected["rows"]), expected["labels"]
    assert_allclose(model.predict_proba(X[:5]), expected["probability"], rtol=1e-9)
    assert_allclose(model.predict_interval(X[:5])["lower"], expected["lower"], rtol=1e-3)
    assert np.isfinite(model.evaluate(X, y, method="loo").scores.log_loss)  # and asks for no groups


def test_a_version_3_file_opens():
    """A SemiNaiveNB with a forest, blanks and an ordered column. Never write it again."""
    model = bayesnb.load(FIXTURES / "version_3.nc")
    expected = json.loads((FIXTURES / "version_3.json").read_text("utf-8"))
    assert_allclose(model.predict_proba(expected["rows"]), expected["probability"], rtol=1e-9)


def test_a_version_2_file_opens():
    """A SemiNaiveNB with every family and every kind of term. Never write it again."""
    model = bayesnb.load(FIXTURES / "version_2.nc")
    expected = json.loads((FIXTURES / "version_2.json").read_text("utf-8"))
    X = pd.DataFrame(expected["rows"])
    assert_allclose(model.predict_proba(X), expected["probability"], rtol=1e-9)
    assert_allclose(model.naive_.predict_proba(X), expected["naive"], rtol=1e-9)
    assert model.partial_fit(X, ["a"] * len(X)).class_count_.sum() == 90 + len(X)
