import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from bayesnb import BayesianNB, datasets


@pytest.mark.parametrize(
    ("as_table", "as_labels"), [(pl.from_pandas, pl.from_pandas), (pa.table, pa.array)]
)
def test_polars_and_arrow_give_what_pandas_gives(as_table, as_labels):
    X, y = datasets.penguins()
    expected = BayesianNB(draws=50, random_state=0).fit(X, y).predict_interval(X[:5])
    model = BayesianNB(draws=50, random_state=0).fit(as_table(X), as_labels(y))
    reordered = as_table(X[:5].iloc[:, ::-1])
    assert_frame_equal(model.predict_interval(reordered), expected)
