"""What a `SemiNaiveNB` learned: as a table, as text and for ArviZ; and one prediction's working."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from bayesnb._data import Table
from bayesnb._util.errors import printable
from bayesnb.decisions import Loss
from bayesnb.inspection.explanation import Explanation, decimal, factor_name
from bayesnb.seminaive.fit import WeightedModel

MOST_LINES = 40


def term_weights(fit: WeightedModel, ci_prob: float) -> pd.DataFrame:
    names = [(each.kind, each.feature, each.parent) for each in fit.labels]
    reach = stats.norm.ppf((1 + ci_prob) / 2) * fit.weight_draws.std(axis=1)
    table = pd.DataFrame(names, columns=["term", "feature", "parent"], dtype=object)
    lower, upper = np.maximum(fit.weight - reach, 0), fit.weight + reach
    return table.assign(weight=fit.weight, lower=lower, upper=upper)


def term_name(kind: str, feature: object, parent: object) -> str:
    return f"{kind}: {feature}" + (f" given {parent}" if kind == "tree" else "")


def describe(fit: WeightedModel) -> Iterator[str]:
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


def explain(fit: WeightedModel, loss: Loss, table: Table) -> WeightedExplanation:
    fit.log_scores(table)  # which collects the row's warnings
    table.give_warnings()
    naive = Explanation.of(fit.classes, loss, "predictive", fit.unweighted_factors(table))
    factors = fit.factors(table, "predictive")
    return WeightedExplanation.of(fit.classes, loss, "predictive", factors, naive=naive)
