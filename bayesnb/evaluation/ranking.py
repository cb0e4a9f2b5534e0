"""Which columns tell the classes apart.

A column's worth is the share of the class shares' log loss that it removes by itself, on held-out
rows. Taking it out of the whole model would mislead: a naive model often gains by losing one of two
good columns that repeat each other.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from bayesnb._data import Recount, Table, Target
from bayesnb._data.folds import deal_units
from bayesnb._data.sample import choose_at_random
from bayesnb._data.units import Clusters, Units
from bayesnb._util.arrays import (
    WORKING_CELLS,
    Array,
    divide,
    log,
    log_softmax,
    spans,
    subtract_counts,
)
from bayesnb._util.wording import class_name, quoted
from bayesnb.evaluation.held_out import HeldOut
from bayesnb.evaluation.intervals import independent_rows
from bayesnb.evaluation.scored import WORST_LOSS
from bayesnb.evaluation.scores import Scores
from bayesnb.families.block import Block
from bayesnb.model.naive import NaiveModel
from bayesnb.model.posteriors import Posterior

# A column's evidence counts at the best of these strengths. At full strength, a long text can be so
# overconfident as to seem worthless.
STRENGTHS = (1, 0.5, 0.2, 0.05)
MOST_TERMS = 10_000_000  # past so many, a sample of the rows is scored
LEAST_ROWS = 500
MOST_BINS = 10
LEAST_WORTH = 0.002  # a column with less is not said to matter, however many rows bear it out

# From the places of some scored rows to their (n, K, d) held-out log likelihoods.
type ColumnTerms = Callable[[Array], Array]


def rank_columns(fit: NaiveModel, held_out: HeldOut) -> pd.DataFrame:
    """From the held-out rows of a naive model."""
    shares = fit.class_shares()
    width = sum(len(_term_positions(block)) for block in fit.column_blocks)
    most = max(MOST_TERMS // (len(shares) * max(width, 1)), LEAST_ROWS)
    counted = np.flatnonzero(held_out.weights)
    picked = counted[choose_at_random(counted, most)]
    rows = held_out.rows[picked]
    units = held_out.units[picked]
    table = rows.table.quiet()
    new_gains = partial(Gains, units, held_out.weights[picked], shares)

    by_family = new_gains(len(table.columns))
    for unseen in held_out.unseen:
        places = np.flatnonzero(np.isin(picked, unseen.places))
        recount = None if unseen.recount is None else unseen.recount[picked]
        for posterior in unseen.fit.column_posteriors if len(places) else ():
            if _scored_by_family(fit, posterior.block):
                terms = partial(_family_terms, posterior, table, recount)
                by_family.add(terms, places, _term_positions(posterior.block))
    family_worth = by_family.worth()

    found: list[tuple[object, float, float, str]] = []
    for posterior in fit.column_posteriors:
        block = posterior.block
        names = block.context.columns.tolist()
        worth = family_worth[:, _term_positions(block)]
        if block.kind == "words" and len(names) > 1:
            names = [f"{names[0]} … {names[-1]}"]
        if block.kind != "number":
            found += zip(names, *worth, _by_level(posterior, shares), strict=True)
            continue
        values = pd.DataFrame(table.numbers(block.positions))
        # A skewed number may fit its family badly, yet tell much. Its bins show that. They know
        # nothing of a user's draws, though, so such a model goes by the draws alone.
        if not fit.solution.given:
            by_bins = new_gains(len(names))
            bin_terms = _bin_terms(values, rows.target, units)
            by_bins.add(bin_terms, np.arange(len(picked)), np.arange(len(names)))
            family_is_better = block.family.separable & (worth[0] > by_bins.worth()[0])
            worth = np.where(family_is_better, worth, by_bins.worth())
        found += zip(names, *worth, _by_size(values, rows.target), strict=True)

    found += [(name, 0.0, 0.0, "") for name in fit.unused_columns()]
    ranking = pd.DataFrame(found, columns=["feature", "worth", "error", "direction"])
    return ranking.sort_values("worth", ascending=False, kind="stable", ignore_index=True)


def is_beyond_chance(ranking: pd.DataFrame, result: Scores) -> pd.Series:
    """For each ranked column, whether its worth is more than luck. More columns need more proof."""
    # The log of how much likelier the column makes the labels than the class shares do.
    nats = ranking.worth * result.scores.baseline_log_loss * independent_rows(result.sample)
    is_steady = ranking.worth > np.maximum(2 * ranking.error, LEAST_WORTH)
    return is_steady & (nats > np.log(100 * len(ranking)))


def _term_positions(block: Block) -> Array:
    """A position for each of its terms. Counts of words share one, and go by the first of them."""
    return block.positions[:1] if block.kind == "words" else block.positions


def _scored_by_family(fit: NaiveModel, block: Block) -> bool:
    """Numbers that are modelled together go by their bins, wherever there are bins to go by."""
    return block.family.separable or block.kind != "number" or fit.solution.given


def _family_terms(
    posterior: Posterior, table: Table, recount: Recount | None, places: Array
) -> Array:
    return posterior.column_terms(table.rows(places), None if recount is None else recount[places])


def _bin_terms(values: pd.DataFrame, target: Target, units: Units) -> ColumnTerms:
    """Each column as a categorical over quantile bins, counted in the other observations."""
    n_classes = len(target.classes)
    columns = np.arange(values.shape[1])
    size = int(np.clip(np.sqrt(units.observations.sum() / n_classes), 2, MOST_BINS))
    bins = np.ceil(size * values.rank(pct=True) - 1).fillna(size).to_numpy(dtype=int)
    single_rows = units.kind == "rows"
    folds = np.zeros(len(values), dtype=int) if single_rows else deal_units(units)
    counts = np.zeros((folds.max() + 1, len(columns), size + 1, n_classes))  # the last bin is blank
    cells = folds[:, None], columns, bins, target.codes[:, None]
    np.add.at(counts, cells, units.observations[:, None])
    if not single_rows:
        counts = subtract_counts(counts.sum(axis=0), counts)
    totals = counts[:, :, :size].sum(axis=2)

    def terms(places: Array) -> Array:
        leaving = single_rows & (target.codes[places, None, None] == np.arange(n_classes))
        top = np.maximum(counts[folds[places, None], columns, bins[places]] - leaving, 0) + 1
        bottom = np.maximum(totals[folds[places]] - leaving, 0) + size
        return np.where(bins[places, :, None] < size, np.log(top / bottom), 0).mT

    return terms


class Gains:
    """Running sums of the log loss that each column saves, at each strength, unit by unit."""

    def __init__(self, units: Units, weights: Array, shares: Array, width: int) -> None:
        self.labels = units.labels
        self.weights = weights / weights.sum()
        self.log_shares = np.maximum(log(shares), -WORST_LOSS)
        self.units = units.clusters
        self.unit_weights = self.units.totals(self.weights)
        self.sums, self.products, self.squares = np.zeros((3, len(STRENGTHS), width))

    def add(self, terms: ColumnTerms, places: Array, columns: Array) -> None:
        """Score some columns on the rows at `places`, which must be whole units."""
        most = max(WORKING_CELLS // (len(self.log_shares) * len(columns)), 1)
        places = places[np.argsort(self.units.numbers[places], kind="stable")]
        numbers, starts = np.unique(self.units.numbers[places], return_index=True)
        starts = np.append(starts, len(places))
        for span in spans(len(numbers), most):
            of_units = places[starts[span.start] : starts[span.stop]]
            totals = np.zeros((span.stop - span.start, len(STRENGTHS) * len(columns)))
            for some in (of_units[rows] for rows in spans(len(of_units), most)):
                gains = self.weights[some, None] * self._gains(terms(some), self.labels[some])
                within = np.searchsorted(numbers[span], self.units.numbers[some])
                totals[np.unique(within)] += Clusters.of(within).totals(gains)
            totals = totals.reshape(len(totals), len(STRENGTHS), -1)
            precision = 1 / self.units.sizes[numbers[span]]
            weight = self.unit_weights[numbers[span]]
            self.sums[:, columns] += totals.sum(axis=0)
            self.products[:, columns] += np.tensordot(precision * weight, totals, axes=1)
            self.squares[:, columns] += np.tensordot(precision, totals**2, axes=1)

    def _gains(self, terms: Array, labels: Array) -> Array:
        """(n, strengths × d)."""
        terms = np.nan_to_num(terms, neginf=-1e300)
        terms = np.maximum(terms - terms.max(axis=1, keepdims=True), -1e3)
        true_class = np.arange(len(labels)), labels
        logs = [log_softmax(self.log_shares[:, None] + s * terms)[true_class] for s in STRENGTHS]
        return np.maximum(np.hstack(logs), -WORST_LOSS) - self.log_shares[labels, None]

    def worth(self) -> Array:
        """(2, d): each column's worth, and its standard error."""
        weight_squares = (self.unit_weights**2 / self.units.sizes).sum()
        variance = self.squares - 2 * self.sums * self.products + self.sums**2 * weight_squares
        best = self.sums.argmax(axis=0), np.arange(self.sums.shape[1])
        found = np.array([self.sums[best], np.sqrt(np.maximum(variance[best], 0))])
        return divide(found, -self.weights @ self.log_shares[self.labels], 0)


def _by_level(posterior: Posterior, shares: Array) -> Iterator[str]:
    """For each column, its most telling level or word, and then that for another class."""
    block = posterior.block
    own = block.main_parameter
    theta = np.nan_to_num(posterior.point("mean")[own.name])
    telling = shares[:, None] * rel_entr(theta, shares @ theta + 1e-300) * (own.count > 0)
    column = pd.factorize(own.features)[0] * block.family.separable
    names = np.where(pd.isna(own.levels), own.features, own.levels)
    for places in np.split(np.arange(own.width), np.flatnonzero(np.diff(column)) + 1):
        values, said = telling[:, places], list[str]()
        while len(said) < 2 and values.max() > 1e-12:
            k, j = np.unravel_index(values.argmax(), values.shape)
            said.append(f"{quoted(names[places[j]])} points to {class_name(block.classes[k])}")
            values[k] = values[:, j] = 0
        yield "; ".join(said)


def _by_size(values: pd.DataFrame, target: Target) -> Iterator[str]:
    """For each column of numbers, the classes in which it ranks highest and lowest."""
    centred = values.rank(pct=True) - 0.5
    means, extremes = (each.groupby(target.codes).mean() for each in (centred, centred.abs()))
    for j in values:
        mean, extreme = means[j].dropna(), extremes[j].dropna()
        if values[j].nunique() < 2 or len(mean) < 2:
            yield ""
        elif np.ptp(extreme) > 1.5 * np.ptp(mean):
            label = target.classes[extreme.idxmax()]
            yield f"values far from the middle point to {class_name(label)}"
        else:
            high, low = (class_name(target.classes[k]) for k in (mean.idxmax(), mean.idxmin()))
            yield f"higher points to {high}; lower points to {low}"
