import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from sklearn.base import clone

from bayesnb import BayesianNB, GaussianNB, datasets
from tests.support import assert_same_model, every_family


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as local, Client(local):
        yield


@pytest.mark.slow
def test_a_dataframe_gives_the_same_model():
    model, X, y = every_family(90, alpha="evidence")
    table = X.assign(label=y, weight=np.arange(90) % 4).sort_values("label", ignore_index=True)
    lazy = dd.from_pandas(table, npartitions=7)
    lazy, table = lazy[lazy.index.to_series() >= 15], table[15:]  # which empties a partition
    whole = clone(model).fit(table[X.columns], table.label, table.weight)
    model.fit(lazy[list(X.columns)], lazy.label, lazy.weight)
    assert model.alpha_ == pytest.approx(whole.alpha_)
    assert_allclose(model.predict_proba(X), whole.predict_proba(X), rtol=1e-6)
    assert model.fit_.statistics.matches(whole.fit_.statistics)


def test_an_array_gives_the_same_model():
    X, y = (part.to_numpy() for part in datasets.iris())
    model = GaussianNB().fit(da.from_array(X, chunks=(40, 2)), y)
    assert_same_model(model, GaussianNB().fit(X, y), X)
    assert model.score(da.from_array(X, chunks=50), y) == model.score(X, y)


@pytest.mark.slow
def test_prediction_is_lazy():
    X, y = datasets.penguins()
    model, lazy = BayesianNB(draws=50).fit(X, y), dd.from_pandas(X, npartitions=3)
    assert_allclose(model.predict_proba(lazy).compute(), model.predict_proba(X))
    assert model.predict(lazy).compute().tolist() == model.predict(X).tolist()
    pd.testing.assert_frame_equal(model.predict_interval(lazy).compute(), model.predict_interval(X))
    pending = model.predict_proba(lazy.assign(bill_depth_mm=np.inf))
    with pytest.raises(ValueError, match="'bill_depth_mm' holds inf"):
        pending.compute()
