"""A column whose cells are mostly unseen gets a warning, unless that is to be expected."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from bayesnb import BayesianNB, BayesNBWarning, CategoricalNB, SemiNaiveNB, Text, datasets
from bayesnb._data import table

X, Y = datasets.penguins()
SHOUTED = X.assign(island=X["island"].astype(str).str.upper())


@pytest.mark.parametrize("kind", [BayesianNB, SemiNaiveNB])
@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.predict(SHOUTED),
        lambda model: model.predict_interval(SHOUTED),
        lambda model: model.predict_draws(SHOUTED),
        lambda model: model.evaluate(SHOUTED, Y),
        lambda model: model.to_datatree(SHOUTED, Y),
        lambda model: model.predict(dd.from_pandas(SHOUTED, npartitions=1)).compute(),
    ],
)
def test_another_letter_case_is_named_once(kind, call):
    model = kind(draws=10).fit(X, Y)
    message = "In 344 of 344 rows, column 'island' .* unseen .* 'BISCOE', where .* had 'Biscoe'"
    with pytest.warns(BayesNBWarning, match=message) as caught:
        call(model)
    assert len(caught) == 1


@pytest.mark.parametrize("kind", [BayesianNB, SemiNaiveNB])
@pytest.mark.parametrize("island", ["dream", "Dream "])
def test_one_row_is_enough_if_training_had_another_spelling(kind, island):
    with pytest.warns(BayesNBWarning, match="In 1 of 1 rows.*training had 'Dream'"):
        kind().fit(X, Y).explain({"island": island})


def test_blanks_do_not_hide_a_new_coding():
    rows = X.assign(sex=["M", "F", None, None, None, None, None, None] * 43)
    with pytest.warns(BayesNBWarning, match="In 86 of 344 rows, column 'sex'"):
        BayesianNB().fit(X, Y).predict(rows)


@pytest.mark.parametrize("large", [0, table.LARGE_CELLS])
@pytest.mark.parametrize("estimate", ["mle", "predictive"])
def test_chunks_and_kernels_count_each_cell_once(large, estimate, monkeypatch):
    codes = np.arange(3000)[:, None] % 2 * np.ones(2, int)
    model = CategoricalNB(estimate=estimate).fit(codes, codes[:, 0])
    monkeypatch.setattr(table, "LARGE_CELLS", large)
    monkeypatch.setattr(table, "CHUNK_CELLS", 1)
    codes[500:, 1] += 10
    with pytest.warns(BayesNBWarning, match="In 2,500 of 3,000 rows, column 1") as caught:
        model.predict(codes)
    assert len(caught) == 1


def test_texts_in_another_language_are_named():
    model = BayesianNB(Text()).fit(pd.DataFrame({"note": ["very good", "very bad"] * 50}), Y[:100])
    with pytest.warns(BayesNBWarning, match="In 4 of 5 rows, column 'note'.*One is 'sehr'"):
        model.predict(pd.DataFrame({"note": ["sehr gut", "sehr mies"] * 2 + ["very nice"]}))


def test_a_few_new_levels_and_a_column_of_names_get_none():
    named = X.assign(name=[f"bird{number}" for number in range(len(X))])
    model = BayesianNB().fit(named[::2], Y[::2])
    rows = named[1::2].assign(island=["Anvers", "Dream", "Biscoe", "Dream"] * 43)
    assert model.count_unseen(rows)[["name", "island"]].tolist() == [172, 43]
    assert model.score(rows, Y[1::2]) > 0.8
    assert model.predict(rows[:1]).shape == (1,)
