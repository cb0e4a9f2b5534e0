"""Which columns of some new rows no mix of the training classes would give.

The mix is fitted to the columns' averages by least squares. The classifier plays no part, so an
overconfident one raises no false alarm. What is left of each average's gap is judged by a
chi-square, whose variance has both the new rows' error and the training rows'.

Shapes are written with K classes and F averages. A check is one aspect of one column, such as its
mean, its missing values, or the proportions of all its levels.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from bayesnb._data import Table
from bayesnb._data.tokeniser import caching_tokens
from bayesnb._util.arrays import Array, divide, starts_of
from bayesnb._util.errors import printable
from bayesnb._util.wording import figure, in_words, percent, quoted
from bayesnb.families.predictive import WordPredictive
from bayesnb.model.base import Model
from bayesnb.population.margins import Margins, Sums, margins_of
from bayesnb.population.new_topics import find_excesses

LARGE_MISFIT = 3.0  # with many rows, a smaller one is significant but of little consequence
FALSE_ALARMS = 0.01  # the chance of naming any column at all, when none has drifted
REFITS = 10  # the reweighting settles in a few


@dataclass(frozen=True)
class Drift:
    table: pd.DataFrame  # a row for each column, worst first
    misfit: float  # φ: the columns' mean misfit, weighted by what they tell, and at least 1

    @property
    def tempering(self) -> float:
        """The exponent of each row's likelihood for the mix. The power 2 was chosen by trial."""
        return 1 / self.misfit**2


class Comparison:
    """All the columns' `Margins`, end to end."""

    def __init__(self, margins: list[Margins], class_count: Array) -> None:
        self.exposure = np.hstack([part.exposure for part in margins])
        self.means = np.hstack([part.means for part in margins])
        self.variances = np.hstack([part.variances for part in margins])
        self.new = Sums(*np.hstack([np.array(part.new) for part in margins]))
        self.observed = divide(self.new.x, self.new.e, 0)
        self.exposure_per_row = divide(self.exposure, class_count[:, None], 0)
        self.training_mix = class_count / class_count.sum()
        self.is_comparable = (self.new.e > 1e-9) & self.exposure.any(axis=0)

        # For each check: its `Margins`, and where its averages start in that.
        self.checks: list[tuple[Margins, int]] = []
        sizes = []
        for part in margins:
            size = len(part.positions) if part.sums_to_one else 1
            for start in range(0, len(part.positions), size):
                self.checks.append((part, start))
                sizes.append(size)
        self.sizes = np.array(sizes)
        self.starts = starts_of(sizes)
        in_use = self.is_comparable & ((self.new.x != 0) | self.means.any(axis=0))
        self.degrees = np.maximum(self.by_check(in_use.astype(int)) - 1, 1)

    def by_check(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def at(self, mix: Array) -> tuple[Array, Array, Array]:
        """Each (F,): the average that this mix gives, the variance of one unit of exposure about
        it, and the variance of its gap from the new rows' average."""
        parts = self.parts_of_classes(mix)
        expected = (parts * self.means).sum(axis=0)
        in_training = (parts * (self.variances + (self.means - expected) ** 2)).sum(axis=0)
        new = self.new
        in_new_rows = divide(new.xx - 2 * expected * new.xe + expected**2 * new.ee, new.e, 0)
        # With heavy tails, either set of rows may have missed the rare values, so take the larger.
        variance = np.maximum(in_training, in_new_rows)
        training_error = divide(parts**2 * np.maximum(self.variances, variance), self.exposure, 0)
        return expected, variance, divide(variance, new.e, 0) + training_error.sum(axis=0)

    def parts_of_classes(self, mix: Array) -> Array:
        """(K, F): each class's part in each average. A class that is often missing has less."""
        exposure = mix[:, None] * self.exposure_per_row
        return divide(exposure, exposure.sum(axis=0), 0)

    def squared_gaps(self, mix: Array) -> Array:
        """(F,): in standard errors. A check's chi-square is their sum."""
        expected, _, error = self.at(mix)
        return np.where(self.is_comparable, divide((self.observed - expected) ** 2, error, 0), 0)

    def misfits(self, mix: Array) -> Array:
        """Each check's chi-square over its degrees of freedom, which is about 1 without drift."""
        return self.by_check(self.squared_gaps(mix)) / self.degrees

    def fit_mix(self) -> Array:
        """(K,): by iteratively reweighted least squares.

        A check that fits badly counts less, or one drifted column would put the blame on others.
        """
        mix = self.training_mix
        variance_inflation = np.ones(len(self.checks))
        for _ in range(REFITS):
            error = self.at(mix)[2] * np.repeat(variance_inflation, self.sizes)
            scale = np.sqrt(error) * (mix @ self.exposure_per_row) * self.is_comparable
            # The gaps are linear in the mix: Σₖ qₖ · exposureₖ · (meanₖ − observed).
            gaps = divide(self.exposure_per_row * (self.means - self.observed), scale, 0)
            fitted = _least_squares_mix(gaps, self.training_mix > 0)
            mix = 0.999999 * fitted + 0.000001 * self.training_mix  # so that no average is 0/0
            variance_inflation = np.maximum(self.misfits(mix) / LARGE_MISFIT, 1)
        return mix

    def separations(self) -> Array:
        """For each check, how much of its variance in training lay between the classes."""
        parts = self.parts_of_classes(self.training_mix)
        between = (parts * (self.means - (parts * self.means).sum(axis=0)) ** 2).sum(axis=0)
        total = between + (parts * self.variances).sum(axis=0)
        by_chance = divide(np.count_nonzero(parts, axis=0) - 1, self.exposure.sum(axis=0), 0)
        return np.maximum(self.by_check(divide(between, total, 0) - by_chance * (total > 0)), 0)


def _least_squares_mix(gaps: Array, is_allowed: Array) -> Array:
    """The q ≥ 0 that sums to 1 and makes |q @ gaps| least, for (K, F) gaps.

    The gaps are proportional to q, so a loose pull on its sum, and then rescaling, is exact.
    """
    matrix = np.vstack([gaps[is_allowed].T, np.ones(is_allowed.sum())])
    wanted = np.zeros(len(matrix))
    wanted[-1] = 1
    mix = np.zeros(len(gaps))
    mix[is_allowed] = scipy.optimize.nnls(matrix, wanted, maxiter=100 * len(gaps))[0]
    if not mix.any():  # the gaps are so vast that the pull was lost in rounding
        mix[is_allowed] = 1
    return mix / mix.sum()


@caching_tokens
def check_drift(model: Model, table: Table, weights: Array) -> Drift:
    """Compare each column of the table with the training rows'."""
    margins = list(margins_of(model, table, weights))
    if not margins:
        return Drift(_by_column(model, []), 1.0)
    comparison = Comparison(margins, model.statistics.class_count)
    mix = comparison.fit_mix()
    misfits = comparison.misfits(mix)
    is_checked = comparison.by_check(comparison.is_comparable.astype(int)) > 0
    chances = scipy.special.chdtrc(comparison.degrees, misfits * comparison.degrees)  # χ² tails
    drifted = (misfits > LARGE_MISFIT) & (chances * is_checked.sum() < FALSE_ALARMS)  # Bonferroni

    expected = comparison.at(mix)[0]
    squared_gaps = comparison.squared_gaps(mix)
    findings = []
    for check in np.flatnonzero(is_checked):
        part, start_in_part = comparison.checks[check]
        start = comparison.starts[check]
        worst = int(squared_gaps[start : start + comparison.sizes[check]].argmax())
        averages = comparison.observed[start + worst], expected[start + worst]
        change = _change(part, start_in_part + worst, *averages)
        findings.append((part.positions[start_in_part], misfits[check], drifted[check], change))
    # These have no say in the misfit below, which would then rest on a single noisy rate.
    for excess in find_excesses(model, table, weights, mix):
        if excess.p_value * (is_checked.sum() + 1) < FALSE_ALARMS:
            findings.append((excess.position, excess.chi_square, True, excess.description))

    # A column that tells nothing of the class, such as a date, can drift without doing harm.
    # So can the rate of missing values, unless the model takes missingness to be informative.
    matters = is_checked.copy()
    if model.is_naive:
        matters &= np.array([part.aspect != "missing" for part, _ in comparison.checks])
    importance = comparison.separations() * matters
    misfit = divide(misfits @ importance, importance.sum(), 1)
    return Drift(_by_column(model, findings), max(float(misfit), 1.0))


def _change(margins: Margins, place: int, observed: float, expected: float) -> str:
    """One average's gap, in words."""
    match margins.aspect:
        case "words":
            return "the words' frequencies"
        case "spread":
            return f"spread {np.sqrt(divide(observed, expected, np.inf)):.2g} times that expected"
        case "mean" | "mean logarithm":
            centre = np.broadcast_to(margins.centres, margins.positions.shape)[place]
            scale = np.broadcast_to(margins.scales, margins.positions.shape)[place]
            means = centre + scale * np.array([observed, expected])
            means[np.abs(means) < 1e-12 * scale] = 0  # which they are, but for rounding
            return f"{margins.aspect} {figure(means[0])}, expected {figure(means[1])}"
    label = margins.labels[place] if margins.labels else margins.aspect
    return printable(f"{label} in {percent(observed)} of rows, expected {percent(expected)}")


def _by_column(model: Model, findings: list[tuple[int, float, bool, str]]) -> pd.DataFrame:
    """A row for each column, with its worst check, or the reason that it has none."""
    rows = {}
    names = dict(enumerate(model.statistics.columns))
    for position in model.statistics.columns.get_indexer(model.unused_columns()):
        rows[position] = (np.nan, False, "not checked: constant or missing in training")
    for predictive in model.predictives:
        positions = predictive.positions.tolist()
        if isinstance(predictive, WordPredictive) and len(positions) > 1:  # checked together
            names[positions[0]] = f"({len(positions):,} columns of counts)"
            positions = positions[:1]
        rows |= dict.fromkeys(positions, (np.nan, False, "not checked: nothing to compare"))
    for position, misfit, drifted, change in sorted(findings, key=lambda row: (row[2], row[1])):
        rows[position] = (misfit, drifted, change)

    records = [(names[position], *rows[position]) for position in sorted(rows)]
    table = pd.DataFrame(records, columns=["feature", "misfit", "drifted", "change"])
    return table.sort_values(["drifted", "misfit"], ascending=False, ignore_index=True)


def describe_drift(drift: pd.DataFrame) -> str:
    """A sentence that names the drifted columns of a `drift` table, or "" if there are none."""
    names = [printable(quoted(name)) for name in drift["feature"][drift["drifted"]]]
    if not names:
        return ""
    if len(names) == 1:
        return f"Column {names[0]} has drifted: no mix of the training classes would give it."
    return (
        f"Columns {in_words(names, 5)} have drifted: no mix of the training classes would give "
        "them."
    )
