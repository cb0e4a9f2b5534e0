"""Rows that can be matched to the model's columns only by position get scikit-learn's warning."""

import dask.array as da
import pandas as pd
import pytest
from scipy import sparse

from bayesnb import BayesianNB, BayesNBWarning, GaussianNB, SemiNaiveNB, datasets, plots

X, Y = datasets.iris()
ARRAY = X.to_numpy()
UNNAMED = "X does not have valid feature names, but {} was fitted with feature names"
NAMED = "X has feature names, but {} was fitted without feature names"
CALLS = {
    "predict": lambda model, rows: model.predict(rows),
    "score": lambda model, rows: model.score(rows, Y),
    "predict_interval": lambda model, rows: model.predict_interval(rows),
    "predict_draws": lambda model, rows: model.predict_draws(rows),
    "evaluate": lambda model, rows: model.evaluate(rows, Y),
    "rank_columns": lambda model, rows: model.rank_columns(rows, Y),
    "count_unseen": lambda model, rows: model.count_unseen(rows),
    "to_datatree": lambda model, rows: model.to_datatree(rows, Y),
    "partial_fit": lambda model, rows: model.partial_fit(rows, Y),
}


@pytest.mark.parametrize("kind", [BayesianNB, GaussianNB, SemiNaiveNB])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_method_warns_in_both_directions(kind, call):
    for trained, given, message in [(X, ARRAY, UNNAMED), (ARRAY, X, NAMED)]:
        model = kind(draws=5).fit(trained, Y)
        with pytest.warns(BayesNBWarning, match=message.format(".*NB")):
            call(model, given)
        call(model, trained)


@pytest.mark.parametrize(
    "form",
    [pd.DataFrame, sparse.csr_array, da.from_array, lambda a: a.tolist(), lambda a: a.astype("O")],
)
def test_every_form_without_names_is_warned_of_once(form):
    model = GaussianNB().fit(X, Y) if form is pd.DataFrame else BayesianNB().fit(X, Y)
    with pytest.warns(BayesNBWarning, match=UNNAMED.format(type(model).__name__)) as caught:
        model.predict(form(ARRAY))
    assert len(caught) == 1


def test_a_plot_warns_too():
    with pytest.warns(BayesNBWarning, match=UNNAMED.format("the model")):
        plots.predictive(BayesianNB().fit(X, Y), X.columns[0], ARRAY, Y)


def test_rows_typed_by_hand_or_matched_by_name_get_no_warning():
    model = BayesianNB().fit(X, Y)
    expected = model.predict_proba(X[:1])
    assert (model.predict_proba([ARRAY[0].tolist()]) == expected).all()
    assert (model.predict_proba([X.iloc[0].to_dict()]) == expected).all()
    assert (model.predict_proba(X.iloc[:1, ::-1]) == expected).all()
    assert str(model.explain(ARRAY[0].tolist())) == str(model.explain(X.iloc[0]))
    assert len(BayesianNB().fit(X.iloc[:, :1], Y).predict([[5.0], [7.0]])) == 2
    assert len(BayesianNB().fit(ARRAY, Y).predict(pd.DataFrame(ARRAY))) == 150
