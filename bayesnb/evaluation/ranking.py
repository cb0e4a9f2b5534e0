"""Which columns and words tell the classes apart.

A column's worth is the share of the class shares' log loss that it removes by itself, on held-out
rows. Taking it out of the whole model would mislead: a naive model often gains by losing one of two
good columns that repeat each other.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma, rel_entr

from bayesnb._util.arrays import WORKING_CELLS, Array, divide, log, log_softmax, spans, tails
from bayesnb.data import Recount, Table, Target
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.evaluation.held_out import WORST_LOSS, HeldOut, class_shares
from bayesnb.families.block import Conjugate
from bayesnb.inference.fit import Fit
from bayesnb.results.wording import class_name, quoted

# A column's evidence counts at the best of these strengths. At full strength, a long text can be so
# overconfident as to seem worthless.
STRENGTHS = (1, 0.5, 0.2, 0.05)
MOST_TERMS, LEAST_ROWS = 10_000_000, 500  # past the first, a sample of the rows is scored
MOST_BINS = 10
RATIO_DRAWS = 4000

type Terms = Callable[[slice], Array]  # from some rows to their (n, K, d) held-out log likelihoods


def columns(fit: Fit, held_out: HeldOut) -> pd.DataFrame:
    shares, blocks = class_shares(fit), fit.blocks[1:]
    width = sum(len(block.positions) if block.family.separable else 1 for block in blocks)
    most = max(MOST_TERMS // (len(shares) * max(width, 1)), LEAST_ROWS)
    picked = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(held_out.weights))[:most])
    table, target = held_out.table.quiet().rows(picked), held_out.target[picked]
    rows, leaving = Sample(target, held_out.weights[picked], shares), None
    if held_out.method == "loo":
        every = Recount.leaving(held_out.table.quiet(), held_out.target, most=1)
        leaving = replace(every, k=every.k[picked], times=every.times[picked], rows=picked)
    found: list[tuple[object, float, float, str]] = []
    for block in blocks:
        names, terms = block.context.columns.tolist(), partial(_terms, block, table, leaving)
        if block.parameters[0].probability:
            if not block.family.separable and len(names) > 1:
                names = [f"{names[0]} … {names[-1]}"]
            worth, directions = rows.worth(terms, len(names)), _by_level(block, shares)
        else:  # A skewed number may fit its family badly, yet tell much. Its bins show that.
            values = pd.DataFrame(table.numbers(block.positions))
            worth = rows.worth(_binned(values, target), len(names))
            if block.family.separable:
                own = rows.worth(terms, len(names))
                worth = np.where(own[0] > worth[0], own, worth)
            directions = _by_size(values, target)
        found += zip(names, *worth, directions, strict=True)
    unused = np.setdiff1d(range(len(table.columns)), np.hstack([b.positions for b in fit.blocks]))
    found += [(name, 0.0, 0.0, "") for name in table.columns[unused]]
    ranking = pd.DataFrame(found, columns=["feature", "worth", "error", "direction"])
    return ranking.sort_values("worth", ascending=False, kind="stable", ignore_index=True)


def _terms(block: Conjugate, table: Table, leaving: Recount | None, rows: slice) -> Array:
    x, recount = block.encode(table.rows(rows)), leaving and leaving[rows]
    if block.family.separable:
        return block.log_terms(x, "predictive", recount)
    return block.log_likelihood(x, "predictive", recount)[..., None]


def _binned(values: pd.DataFrame, target: Target) -> Terms:
    """Each column as a categorical over quantile bins, counted in the other rows."""
    n_classes, columns = len(target.classes), np.arange(values.shape[1])
    size = int(np.clip(np.sqrt(len(values) / n_classes), 2, MOST_BINS))
    bins = np.ceil(size * values.rank(pct=True) - 1).fillna(size).to_numpy(dtype=int)
    counts = np.zeros((len(columns), size + 1, n_classes))  # the last bin is for blanks
    np.add.at(counts, (columns, bins, target.codes[:, None]), target.weights[:, None])

    def terms(rows: slice) -> Array:
        own = target.codes[rows, None] == np.arange(n_classes)
        own = own * np.minimum(target.weights[rows, None], 1)
        top = counts[columns, bins[rows]] - own[:, None] + 1
        bottom = counts[:, :size].sum(axis=1) - own[:, None] + size
        return np.where(bins[rows, :, None] < size, np.log(top / bottom), 0).transpose(0, 2, 1)

    return terms


class Sample(NamedTuple):
    """The rows on which columns are scored."""

    target: Target
    weights: Array
    shares: Array

    def worth(self, terms: Terms, width: int) -> Array:
        """(2, d): each column's worth, and its standard error."""
        weight, labels = self.weights / self.weights.sum(), self.target.codes
        squared, prior = weight**2 / self.target.weights, np.maximum(log(self.shares), -WORST_LOSS)
        mean, cross, square = np.zeros((3, len(STRENGTHS), width))
        for rows in spans(len(labels), WORKING_CELLS // (len(prior) * width)):
            logs, label = np.nan_to_num(terms(rows), neginf=-1e300), labels[rows]
            logs = np.maximum(logs - logs.max(axis=1, keepdims=True), -1e3)
            for i, strength in enumerate(STRENGTHS):
                own = log_softmax(prior[:, None] + strength * logs)[np.arange(len(label)), label]
                gain = np.maximum(own, -WORST_LOSS) - prior[label, None]
                mean[i] += weight[rows] @ gain
                cross[i] += squared[rows] @ gain
                square[i] += squared[rows] @ gain**2
        error = np.sqrt(np.maximum(square - 2 * mean * cross + mean**2 * squared.sum(), 0))
        best = mean.argmax(axis=0), np.arange(width)
        return divide(np.array([mean[best], error[best]]), -weight @ prior[labels], 0)


def _by_level(block: Conjugate, shares: Array) -> Iterator[str]:
    """For each column, its most telling level or word, and then that for another class."""
    own = block.parameters[0]
    theta = np.nan_to_num(block.point("mean")[own.name])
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


def words(fit: Fit, most: int, ci_prob: float) -> pd.DataFrame:
    """A word's share of a class's words is a Beta, and so is its share of the other classes'."""
    rng, found = np.random.default_rng(0), []
    for block in fit.blocks:
        if not (isinstance(block.prior, Dirichlet) and block.unknowns[0].dim == "term"):
            continue
        own = block.parameters[0]
        counts, total = np.asarray(own.count), np.sum(own.count, axis=0)
        alphas = np.maximum(np.broadcast_to(block.prior.alpha, counts.shape), 1e-3)
        names = np.where(pd.isna(own.levels), own.features, own.levels)
        for k, label in enumerate(fit.classes.tolist() if len(fit.classes) > 1 else ()):
            a = np.array([counts[k], np.maximum(total - counts[k], 0)]) + alphas[k]
            b = np.maximum(a.sum(axis=1, keepdims=True) - a, 1e-3)
            # The log ratio's mean less two standard deviations picks a shortlist without draws.
            logs = digamma(a) - digamma(a + b)
            rough = logs[0] - logs[1] - 2 * np.sqrt(polygamma(1, a).sum(axis=0))
            seen = np.flatnonzero((counts[k] > 0) & (logs[0] > logs[1]))
            rows = []
            for j in seen[np.argsort(-rough[seen], kind="stable")[: 2 * most]]:
                mine, others = rng.beta(a[:, j], b[:, j], (RATIO_DRAWS, 2)).T
                ends = np.quantile(mine / np.maximum(others, 1e-300), [0.5, *tails(ci_prob)])
                rows.append((own.features[j], label, names[j], counts[k, j], *ends))
            found += sorted(rows, key=lambda row: -row[5])[:most]
    headings = ["feature", "label", "word", "count", "ratio", "lower", "upper"]
    return pd.DataFrame(found, columns=headings)
