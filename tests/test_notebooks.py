"""The lessons run, their exercises can be checked, and what their text says of a number is so.

Each runs in this process, which saves starting a kernel. One also runs in a real kernel.
"""

import re
import warnings

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from scipy import stats

from bayesnb import BayesianNB, smoothing_table
from notebooks.run import LESSONS, execute
from tests.support import Z, assert_share

each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def brier(figure):
    """A learning curve's Brier scores: (sizes,) for the MLE, and for the predictive."""
    mle, *_, predictive = (np.asarray(line.get_ydata()) for line in figure.axes[1].lines)
    return mle, predictive


def lesson_1(model, **_):
    result = model.predict_interval([[2, "S"]]).to_numpy()[0, ::2]
    assert result.round(2).tolist() == [0.65, 0.16, 0.97]  # as lesson 5 quotes them
    assert model.with_params(loss=[[0, 1], [3, 0]]).predict([[2, "S"]]) == 1


def lesson_2(X, y, model, crisp, table, **_):
    assert (X.sugar.idxmax(), y[0]) == (0, "yes")
    assert round(model.explain(crisp).probability[1], 2) == 0.97
    assert table.map_lower.min() > 5 * table.mean_lower.min()
    tiny, *larger = (model.with_params(alpha=lam).log_evidence_ for lam in (0.01, 2, 10, 100))
    assert np.ptp(larger) < 2 < 50 < min(larger) - tiny
    assert smoothing_table([0, 2, 6], lam=4)[["mean", "map"]].iloc[0].tolist() == [0.2, 0.2]


def lesson_3(X, y, model, log_likelihood, mean, SS, n, ninth, student, theirs, variance, **_):
    peak, twice, half = (log_likelihood(mean, SS / n * times) for times in (1, 2, 0.5))
    assert peak > twice > half
    assert_share(np.mean(ninth > 0.6), student.sf(0.6), len(ninth))
    assert student.sf(0.6) > 10 * stats.norm(mean, np.sqrt(SS / n)).sf(0.6)
    assert np.allclose(model.predict_joint_log_proba(X), student.logpdf(X))
    assert np.isclose(theirs.var_.item(), variance)
    first = BayesianNB(model.families).fit(X[:1], y[:1]).estimates().iloc[-1]
    assert (first["mle"], round(first["mean"], 4)) == (0, 0.0246)


def lesson_4(model, surprise, scores, curves, without, errors, **_):
    assert surprise.max().is_monotonic_decreasing
    assert 80 < np.exp(surprise["mean"].max() - surprise["predictive"].max()) < 130
    assert abs(surprise["mean"].median() - surprise["predictive"].median()) < 0.2
    assert scores.log_loss[["mean", "predictive"]].round(3).tolist() == [0.139, 0.138]
    assert set(model.hyperparameters().query("hyperparameter == 'a'").prior) == {2}
    mle, predictive = brier(curves)
    assert np.isnan(mle[0])
    assert np.all(mle[1:4] > predictive[1:4])  # up to 13 birds
    assert np.all(mle[4:] < predictive[4:] - 0.004)
    mle, predictive = brier(without)
    assert np.abs(mle - predictive)[4:].max() < 0.004
    good, bad = "good prior: about 172", "bad prior: about 140"
    assert errors[5, good] < errors[5, "MLE"] < errors[5, bad]
    assert errors[100, bad] > 1.5 * errors[100, "MLE"]


def lesson_5(coverage, careful, X, **_):
    usual, updated = np.transpose(list(coverage.values()))
    assert_share(updated, 0.9, 200)
    assert usual[0] > usual[1] > usual[2]
    assert usual[2] < 0.9 - Z * np.sqrt(0.09 / 200)
    assert np.all((careful.predict(X) == "ask") == (careful.predict_proba(X).max(axis=1) < 0.9))


def lesson_6(truth, copied, mended, diagnosis, weighted, losses, **_):
    def holds(table):
        return ((table.lower < truth) & (truth < table.upper)).tolist()

    assert round(truth, 2) == 0.73
    assert holds(copied) == [True, False, False, False, False]
    assert (copied.upper - copied.lower).is_monotonic_decreasing
    assert round(copied.probability.iloc[0] / (1 - copied.probability.iloc[0])) == 3
    assert diagnosis.overconfident
    assert np.allclose(weighted.term_weights().weight, 1 / 5, atol=0.02)
    assert holds(mended) == [False, True, False, True, True]
    assert mended.probability["tree"] - truth < (mended.probability["naive"] - truth) / 2
    assert losses["SemiNaiveNB"] < losses["BayesianNB"]


def lesson_7(X, model, query, stream, whole, chosen, **_):
    assert model.predict_proba([[query]], "mean")[0, 0].round(4) == 0.6898
    by_hand = 1 / 4 * (2 / 9 * 3 / 10 * 4 / 11) * 2 / 12 * 2 / 13
    assert np.isclose(np.exp(model.predict_joint_log_proba([[query]])[0, 1]), by_hand)
    assert np.allclose(whole.predict_proba(X), stream.predict_proba(X))
    words = stream.estimates().query("parameter == 'term_prob'")
    assert words.level.nunique() > words.n.max()
    assert chosen.alpha_ < 0.5


def lesson_8(az, by_hand, pooled, mixed, summary, errors, models, scores, **_):
    assert np.all(np.abs(summary["mean"] - summary["formula"]) < Z * summary["mcse_mean"])
    for tree in (by_hand, pooled, mixed):
        assert az.rhat(tree).to_dataset().to_dataarray().max() < 1.05
    assert errors["mean"] < errors["mle"]
    before, after = (m.estimates().query("parameter == 'mu'") for m in models.values())
    assert np.all(after.upper - after.lower < (before.upper - before.lower) / 2)
    before, after = scores.values()
    assert after["log_loss"] < before["log_loss"]


@each_lesson
def test_a_lessons_claims_hold_and_its_answer_passes_its_check(path, capsys):
    cells, names = nbformat.read(path, as_version=4).cells, {}
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            exec(cell.source, names)
    assert plt.get_fignums()
    plt.close("all")
    assert capsys.readouterr().out.endswith("Not yet.\n")
    globals()[f"lesson_{path.stem[0]}"](**names)
    (check,) = (cell for cell in cells if "check" in cell.metadata.get("tags", []))
    (answer,) = re.findall(r"<details>.*```python\n(.*?)```", cells[-1].source, re.DOTALL)
    exec(answer + check.source, names)
    assert capsys.readouterr().out == "Right.\n"


def assert_drawn_without_warnings(notebook):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [o.text for cell in cells for o in cell.outputs if o.get("name") == "stderr"] == []
    figures = [cell for cell in cells if re.search(r"plots\.(?!explorer)|\.plot[_(]", cell.source)]
    assert figures
    assert all(any("image/png" in o.get("data", {}) for o in cell.outputs) for cell in figures)


@each_lesson
def test_a_lesson_is_stored_with_its_figures(path):
    assert_drawn_without_warnings(nbformat.read(path, as_version=4))


def test_figures_show_in_a_real_kernel():
    assert_drawn_without_warnings(execute(LESSONS[0]))
