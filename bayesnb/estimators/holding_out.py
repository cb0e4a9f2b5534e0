"""From an estimator and users' labelled rows to the `HeldOut` that every check and plot scores."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

from bayesnb._data import Labels, Rows, SampleWeights, Target
from bayesnb._data.folds import in_periods
from bayesnb._data.labelled import Groups, LabelledRows
from bayesnb._data.sample import Sample
from bayesnb._data.unlabelled import UnlabelledRows
from bayesnb._util.arguments import one_of
from bayesnb._util.arrays import Array
from bayesnb._util.errors import warn
from bayesnb.estimators.state import Estimator, naive_estimator
from bayesnb.evaluation.evaluation import Evaluation, with_verdict
from bayesnb.evaluation.held_out import METHODS, HeldOut, on_test_rows
from bayesnb.evaluation.loo import check_training_rows
from bayesnb.evaluation.overlap import find_overlap
from bayesnb.evaluation.scores import score_held_out, with_circumstances
from bayesnb.model.base import fit_of

UNDATED_WARNING = (
    "The unlabelled rows may be later than the scored ones, so the forward method did without "
    "them. Its scores are those of a model that had none."
)


def hold_out(
    estimator: Estimator,
    X: Rows,
    y: Labels,
    sample_weight: SampleWeights,
    method: str,
    groups: Groups = None,
    estimate: str = "predictive",
    times: Array | None = None,
    unlabelled: Rows | None = None,
    unlabelled_times: Array | None = None,
) -> HeldOut:
    """The rows that have weight, with probabilities from a model that has not seen them.

    `estimate` is the one whose warnings are given. If the rows are known to be in order of time,
    `times` says which of them were recorded at once, and `unlabelled_times` is on the same scale.
    """
    fit_of(estimator)  # refuses an unfitted one
    if one_of("method", method, METHODS) != "test":
        groups = estimator._groups_for_scoring(groups)
    rows = labelled_rows(estimator, X, y, sample_weight, groups)
    return hold_out_rows(estimator, rows, method, estimate, times, unlabelled, unlabelled_times)


def hold_out_rows(
    estimator: Estimator,
    rows: LabelledRows,
    method: str,
    estimate: str = "predictive",
    times: Array | None = None,
    unlabelled: Rows | None = None,
    unlabelled_times: Array | None = None,
) -> HeldOut:
    """The same, for rows that have been read. Several estimators can then share their sorting."""
    fit = fit_of(estimator)
    is_test = method == "test"
    are_alike = rows.neighbours_are_alike
    predict: Callable[[LabelledRows], HeldOut]
    if is_test:
        predict = partial(on_test_rows, fit, warned=estimate)
    else:
        check_training_rows(fit.statistics, rows.table, rows.target)
        extra = estimator._unlabelled_for_scoring(unlabelled)
        if method == "forward":
            row_times = rows.positions if times is None else times[rows.positions]
            rows = in_periods(rows, row_times)
            if extra is not None and unlabelled_times is None:
                warn(UNDATED_WARNING)
                extra = None
            elif extra is not None:
                extra = extra.in_periods_of(rows, row_times, unlabelled_times)
        predict = partial(_of_training_rows, estimator, extra)

    if method == "forward" or times is not None:
        # No later neighbour is trained on, but tests must not count neighbours one by one.
        return predict(rows.in_stretches() if are_alike else rows)
    if not are_alike:
        return predict(rows)

    held_out = replace(predict(rows), neighbours_are_alike=True)
    stretches = rows.in_stretches()
    if is_test:
        return replace(held_out, in_stretches=partial(on_test_rows, fit, stretches, warned=""))
    if fit.solution.given or not stretches.has_several_groups:  # so nothing can be refitted
        return held_out
    return replace(held_out, in_stretches=partial(predict, stretches))


def labelled_rows(
    estimator: Estimator, X: Rows, y: Labels, sample_weight: SampleWeights, groups: Groups = None
) -> LabelledRows:
    """With the fitted estimator's columns and classes."""
    table = estimator._rows(X)
    target = Target.of(y, sample_weight, len(table)).among(estimator.classes_)
    return LabelledRows.of(table, target, groups)


def _of_training_rows(
    estimator: Estimator, unlabelled: UnlabelledRows | None, rows: LabelledRows
) -> HeldOut:
    return estimator._hold_out(Sample.of_all(rows), unlabelled)


def evaluate_held_out(
    estimator: Estimator, held_out: HeldOut, pos_label: Hashable = None, estimate: str | None = None
) -> Evaluation:
    """`evaluate`, for rows that `hold_out` has given."""
    estimate = estimate or estimator.estimate
    scores = score_held_out(held_out, estimate, estimator.fit_, estimator.loss_, pos_label)
    result = with_verdict(scores)
    # The command records the leaks that it saw, which a few new rows could not show again.
    recorded = estimator.metadata_.get("leaks", ())
    leaks = dict.fromkeys([*recorded, *result.circumstances.leaks])  # in order, once each
    result = with_circumstances(result, leaks=tuple(leaks))
    if held_out.method != "test":
        return result
    return with_circumstances(
        result, overlap=find_overlap(naive_estimator(estimator)._sketch, held_out.rows)
    )
