"""What a `SemiNaiveNB` learned: as a table, as text and for ArviZ; and one prediction's working."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from bayesnb._data import Table
from bayesnb._util.arrays import Array, softmax
from bayesnb._util.errors import printable
from bayesnb.decisions import Loss
from bayesnb.families.working import Factor
from bayesnb.inspection.explanation import Explanation, decimal, factor_name
from bayesnb.seminaive.columns import ColumnTerms
from bayesnb.seminaive.fit import WeightedFit

MOST_LINES = 40


def term_weights(fit: WeightedFit, ci_prob: float) -> pd.DataFrame:
    names = [(each.kind, each.feature, each.parent) for each in fit.labels]
    reach = stats.norm.ppf((1 + ci_prob) / 2) * fit.weight_draws.std(axis=1)
    table = pd.DataFrame(names, columns=["term", "feature", "parent"], dtype=object)
    lower, upper = np.maximum(fit.weight - reach, 0), fit.weight + reach
    return table.assign(weight=fit.weight, lower=lower, upper=upper)


def term_name(kind: str, feature: object, parent: object) -> str:
    return f"{kind}: {feature}" + (f" given {parent}" if kind == "tree" else "")


def describe(fit: WeightedFit) -> Iterator[str]:
    """The lines that follow the naive model's."""
    table = term_weights(fit, 0.95)
    yield "Weights of the terms (term_weights() lists them)"
    for kind, own in table.groupby("term", sort=False):
        used = f"{np.count_nonzero(own.weight):,} of {len(own):,} in use"
        yield f"  {kind:8} {used}, with a mean weight of {own.weight.mean():.2f}"
    edges, children = table[table.term == "tree"], defaultdict(list)
    for child, parent, weight in zip(edges.feature, edges.parent, edges.weight, strict=True):
        children[parent].append((child, weight))

    def branch(parent: object, indent: str) -> Iterator[str]:
        for i, (child, weight) in enumerate(children[parent], start=1):
            last = i == len(children[parent])
            yield f"{indent}{'└─' if last else '├─'} {printable(child)} ({weight:.2f})"
            yield from branch(child, indent + ("   " if last else "│  "))

    roots = [parent for parent in list(children) if parent not in set(edges.feature)]
    lines = [line for root in roots for line in (f"  {printable(root)}", *branch(root, "  "))]
    yield "The tree of dependences, with each edge's weight" if lines else "The tree has no edges."
    yield from lines[:MOST_LINES]
    if len(lines) > MOST_LINES:
        yield f"  … and {len(lines) - MOST_LINES:,} more lines."


@dataclass(frozen=True, eq=False, repr=False)
class WeightedExplanation(Explanation):
    """Each factor is scaled so that its best class has 1. `naive` has them unweighted."""

    naive: Explanation

    @property
    def title(self) -> str:
        return "Each factor as naive Bayes counts it → as it is weighted"

    def grid(self) -> list[list[str]]:
        before = {
            (each.feature, each.value): each.log_values
            for each in self.naive.factors
            if not each.skipped
        }
        rows = [["", *map(str, self.classes)]]
        for factor in self.telling():
            cells = [decimal(value, 3) for value in factor.log_values]
            if (naive := before.get((factor.feature, factor.value))) is not None:
                cells = [f"{decimal(a, 3)} → {b}" for a, b in zip(naive, cells, strict=True)]
            rows.append(
                [factor_name(factor), *(["skipped"] * len(cells) if factor.skipped else cells)]
            )
        joint = zip(self.naive.log_joint, self.log_joint, strict=True)
        result = zip(self.naive.probability, self.probability, strict=True)
        rows.append(["the product", *(f"{decimal(a, 3)} → {decimal(b, 3)}" for a, b in joint)])
        return [*rows, ["P(class | row)", *(f"{a:.5g} → {b:.5g}" for a, b in result)]]


def _column_factors(fit: WeightedFit, table: Table) -> Iterator[tuple[Factor, float]]:
    """Each naive factor, and the weight that it gets."""
    terms = next((each for each in fit.terms if isinstance(each, ColumnTerms)), None)
    for block in (part.block for part in fit.naive.column_parts):
        weights, factors = np.zeros(len(block.positions)), block.factors(table, "predictive")
        if terms is not None:
            weights = np.append(fit.weight[: len(terms.labels)], 0)[
                terms.columns.term[block.positions]
            ]
            for second, scale in terms.second_term(block, block.encode(table)):
                weights += fit.weight[second] * scale
        if not block.family.separable or table.sparse:
            yield from ((factor, weights[0]) for factor in factors)
            continue
        listed = {
            factor.feature: factor for factor in factors
        }  # a wide Bernoulli lists only its 1s
        logs = block.log_terms(block.encode(table), "predictive")[0].T
        for column, own, weight in zip(block.context.columns, logs, weights, strict=True):
            yield listed.get(column, Factor(column, 0, own)), weight


def explain(fit: WeightedFit, loss: Loss, table: Table) -> WeightedExplanation:
    """A column's weighted factor includes its bins, and the edge of the tree that leads to it."""
    log_proba = fit.log_scores(table)[0]
    table.give_warnings()
    extra: dict[object, Array] = defaultdict(lambda: np.zeros(len(fit.classes)))
    for label, weight, values in zip(fit.labels, fit.weight, fit.values(table)[0].T, strict=True):
        if label.kind != "columns":
            extra[label.feature] += weight * values
    places = {column: position for position, column in enumerate(table.columns)}
    pairs = sorted(
        _column_factors(fit, table), key=lambda pair: places.get(pair[0].feature, len(places))
    )
    prior = Factor(None, None, fit.log_prior)
    naive = [prior, *(replace(factor, ratios=None) for factor, _ in pairs)]
    weighted = [prior] + [
        replace(own, log_values=weight * own.log_values + extra.pop(own.feature, 0))
        for own, (_, weight) in zip(naive[1:], pairs, strict=True)
    ]
    weighted += [Factor(name, None, logs) for name, logs in extra.items()]
    biased = bool(fit.bias_draws.any() and fit.values(table).any())
    weighted += [Factor("(each class's bias)", None, fit.bias)] * biased
    for factors in (naive, weighted):
        factors[1:] = [
            replace(f, log_values=f.log_values - f.log_values.max()) for f in factors[1:]
        ]
    if biased:
        with np.errstate(invalid="ignore"):  # a class prior of zero
            rest = log_proba - np.sum([factor.log_values for factor in weighted], axis=0)
        rest = np.nan_to_num(rest - rest[log_proba.argmax()])
        weighted.append(Factor("(uncertainty in the weights)", None, rest))

    def working[E: Explanation](kind: type[E], factors: list[Factor], **more: Explanation) -> E:
        joint = np.sum([factor.log_values for factor in factors], axis=0)
        proba = softmax(joint[None])
        risk = None if loss.table is None else pd.Series(loss.risk(proba)[0], loss.decisions)
        return kind(
            "predictive", fit.classes, factors, joint, proba[0], loss.decide(proba)[0], risk, **more
        )

    return working(WeightedExplanation, weighted, naive=working(Explanation, naive))
