"""A semi-naive model's novelty scores, and its reference of held-out training rows.

The scores are those of `generative/surprise.py`. Here the numeric columns have a multivariate t,
and the doubt is the weighted model's. A text's score is minus the greatest cosine between its
TF-IDF and a class's totals, if the model has those.
"""

import numpy as np

from bayesnb._data import Recount, Table
from bayesnb._util.arrays import WORKING_CELLS, Array, divide, spans
from bayesnb.generative.novelty import Detector
from bayesnb.generative.reference import Reference, ReferenceRows, numbers_kept, weighted_sample
from bayesnb.generative.surprise import N_SCORES, RowTerms, Scorer
from bayesnb.seminaive.all_terms import AllTerms
from bayesnb.seminaive.held_out import HeldOutTerms, LeaveLaterRowOut
from bayesnb.seminaive.model import Learned, WeightedModel
from bayesnb.seminaive.terms.joint import ClassCovariance
from bayesnb.seminaive.terms.sample import TrainingSample
from bayesnb.seminaive.terms.tokens import TokenTerms
from bayesnb.seminaive.weights.posterior import WeightPosterior


class WeightedDetector(Detector):
    fit: WeightedModel

    def __init__(self, fit: WeightedModel, reference: Reference) -> None:
        super().__init__(fit)
        self.reference = reference.among(fit.classes)

    def terms(self, table: Table) -> RowTerms:
        values = self.fit.terms.values(table)
        return _row_terms(self.scorer, self.fit.terms, self.fit.weights, table, values, None)


def _row_terms(
    scorer: Scorer,
    all_terms: AllTerms,
    weights: WeightPosterior,
    table: Table,
    values: Array,
    recount: Recount | None,
) -> RowTerms:
    """`values` are the (n, K, T) values of `all_terms` for these rows."""
    terms = scorer.cell_terms(table, recount)
    tokens = {
        term_set.tfidf.source.positions[0]: term_set
        for term_set in all_terms.sets
        if isinstance(term_set, TokenTerms)
    }
    for b, bag in enumerate(scorer.bags):
        if bag.positions[0] in tokens:
            scores = -tokens[bag.positions[0]].cosines(table, recount).max(axis=1)
        else:
            scores, _ = bag.score(table, recount)
        terms = scorer.with_bag(terms, b, scores, 0.0)
    for term_set, numbers in all_terms.numbered_sets():
        if isinstance(term_set, ClassCovariance):
            joint = values[..., numbers.start] + term_set.log_jacobian(table)[:, None]
            others = terms.logs @ ~np.isin(scorer.positions, term_set.positions)
            terms = terms._replace(log_density=joint + others)
    # The mode ranks rows as the draws would, for much less work.
    return terms._replace(logits=values @ weights.weight + weights.mode[len(all_terms) :])


def held_out_reference(
    held_out: HeldOutTerms,
    weights: WeightPosterior,
    class_count: Array,
    n_kept: Array | None = None,
) -> Reference:
    """The scores of some of the sample's rows, each from statistics that lack the row's group.

    `class_count` is that of the rows from which the sample was drawn.
    """
    sample = held_out.sample
    grouping = sample.grouping
    classes = sample.naive.classes
    # The sample over-represents small classes, and the reference must not.
    in_sample = np.bincount(grouping.labels, grouping.weights, len(classes))
    sizes = divide(class_count, in_sample, 0)[grouping.labels]
    sizes *= grouping.weights
    rows, row_weights = weighted_sample(sizes * grouping.observations.sum() / sizes.sum())

    whole = Scorer(sample.naive)
    if n_kept is None:
        n_kept = numbers_kept(whole)
    column_order = sample.column_order(np.arange(len(sample.table.columns)))
    scores = np.empty((len(rows), 1 + len(n_kept), N_SCORES), dtype=np.float32)
    n_known = np.empty(len(rows), dtype=np.int32)
    random = np.random.default_rng(0).random
    for all_terms, places, recount in held_out.without(rows):
        scorer = whole if all_terms.naive is sample.naive else Scorer(all_terms.naive)
        order = scorer.order_of_terms(column_order)
        max_rows = min(4 * WORKING_CELLS // max(scorer.entropy.size, 1), 4 * all_terms.chunk_rows)
        for span in spans(len(places), max_rows):
            chunk = rows[places[span]]
            table = sample.table.rows(chunk)
            values = held_out.of_rows(chunk)
            of_chunk = None if recount is None else recount[span]
            terms = _row_terms(scorer, all_terms, weights, table, values, of_chunk)
            priorities = np.empty(terms.is_known.shape)
            priorities[:, order] = random(priorities.shape)
            scored = ReferenceRows.of(scorer, terms, priorities, n_kept)
            scores[places[span]], n_known[places[span]] = scored
    return Reference(scores, n_known, n_kept, row_weights, grouping.labels[rows], classes)


def renewed_reference(
    learned: Learned, earlier: WeightedModel, sample: TrainingSample
) -> Reference | None:
    """The earlier model's reference, joined by a sample of the rows that have been added since.

    The counts of `learned` and of the sample's naive model include those rows.
    """
    if earlier.learned.reference is None:
        return None
    classes = sample.naive.classes
    held_out = LeaveLaterRowOut(sample, learned.statistics, earlier.learned.statistics)
    class_count = sample.naive.statistics.class_count
    added = class_count - earlier.statistics.with_classes(classes).class_count
    weights = learned.weights.usual.among(classes)
    later = held_out_reference(held_out, weights, added, earlier.learned.reference.n_kept)
    return earlier.learned.reference.merge(later, added.sum() / class_count.sum())
