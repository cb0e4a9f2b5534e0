"""From a sample of the rows to the model's structure: which columns get which terms."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bayesnb._data.labelled import LabelledRows
from bayesnb._util.arrays import Array
from bayesnb.families.statistics import Statistics
from bayesnb.model.naive import NaiveModel
from bayesnb.seminaive import tree
from bayesnb.seminaive.bins import Bins, cuts
from bayesnb.seminaive.columns import Columns
from bayesnb.seminaive.joint import LEAST_PRESENT, Joint
from bayesnb.seminaive.term import Design, count_places

MOST_COLUMNS = 100  # with weights of their own, bins, edges and a place in the joint terms
MOST_COVARIANCES = 20_000_000  # classes × columns²


def _nodes(naive: NaiveModel, sample: LabelledRows) -> tuple[dict[int, tree.Node], dict[int, bool]]:
    """How each column would enter the tree; and whether each numeric one is on a log scale."""
    nodes: dict[int, tree.Node] = {}
    logged, weights = dict[int, bool](), sample.target.weights
    bins = int(np.clip(np.sqrt(weights.sum() / len(naive.classes) / 5) + 1e-9, 2, 4))
    columns = [] if sample.table.sparse else naive.columns
    numbers = [column for column in columns if column.kind == "number"]
    if numbers:
        values = sample.table.numbers(np.array([column.position for column in numbers]))
        for column, x in zip(numbers, values.T, strict=True):
            nodes[column.position] = cuts(x, weights, bins)
            logged[column.position] = column.scale == "log"
    for column in columns:
        if column.kind == "level":
            nodes[column.position] = column.levels
        elif column.kind == "binary":
            nodes[column.position] = np.array([column.threshold])
    return dict(sorted(nodes.items())), logged


def _most_informative(nodes: list[tree.Node], positions: Array, sample: LabelledRows) -> Array:
    """Ranking columns by chance differences would flatter their left-out terms. So a column must
    earn its rank, as an edge must, and the places left over go in the table's order."""
    if len(nodes) <= MOST_COLUMNS:
        return np.arange(len(nodes))
    worth = np.zeros(len(nodes))
    for j, codes in enumerate(tree.node_codes(sample.table, positions, nodes).T):
        counts = count_places(codes[:, None], tree.node_size(nodes[j]), sample.target)
        seen = counts.sum(axis=0) + 1
        worth[j] = tree.log_bayes_factors(counts, seen / seen.sum(), np.zeros(1, int)).sum()
    earned = np.where(worth > np.log(len(nodes)), worth, 0).round(6)
    return np.sort(np.argsort(-earned, kind="stable")[:MOST_COLUMNS])


def choose(
    naive: NaiveModel, sample: LabelledRows, kinds: Collection[str], learned: bool
) -> tuple[Columns | None, Statistics]:
    """The columns' terms; and the others' designs, as statistics that have counted no row yet."""
    table, target, (found, logged) = sample.table.quiet(), sample.target, _nodes(naive, sample)
    positions = np.array(list(found), dtype=np.intp)
    own = positions[_most_informative(list(found.values()), positions, sample)]
    numeric = own[np.isin(own, list(logged))]
    x = table.numbers(numeric) if len(numeric) else np.empty((len(table), 0))
    by_evidence = naive.settings.alpha == "evidence"
    layout: list[tuple[Design, Array]] = []
    if "bins" in kinds and len(numeric):
        rows_per_class = target.weights.sum() / len(naive.classes)
        bins = Bins.choose(x, target.weights, rows_per_class)
        layout.append(
            (bins.with_own_alpha(table, numeric, target) if by_evidence else bins, numeric)
        )
    small = np.array([j for j in own if 1 < tree.node_size(found[j]) <= tree.MOST_LEVELS], np.intp)
    if "tree" in kinds and len(small) > 1:
        nodes = [found[j] for j in small]
        forest, used = tree.Tree.choose(nodes, tree.node_codes(table, small, nodes), target)
        forest = replace(forest, bin_alpha=1.0) if by_evidence else forest
        layout += [(forest, small[used])] if len(used) else []
    present = target.weights @ ~np.isnan(x) >= LEAST_PRESENT * target.weights.sum() * (1 - 1e-9)
    varies = np.fmax.reduce(x, axis=0) > np.fmin.reduce(x, axis=0)
    joint = np.flatnonzero(present & varies)[: int(np.sqrt(MOST_COVARIANCES / len(naive.classes)))]
    if "joint" in kinds and len(joint) > 1:
        scales = np.array([logged[j] for j in numeric[joint]])
        layout.append((Joint.choose(x[:, joint], scales, target), numeric[joint]))
    columns = (
        Columns.choose(naive, own, table, target.weights, learned) if "columns" in kinds else None
    )
    return columns, replace(naive.statistics.emptied(), layout=tuple(layout))
