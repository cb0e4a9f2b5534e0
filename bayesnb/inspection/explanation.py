"""One prediction, laid out as a textbook would."""

import html
import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
import pandas as pd
from rich.cells import cell_len
from scipy import sparse

from bayesnb._data import Table
from bayesnb._util.arrays import Array, softmax
from bayesnb._util.errors import listing, nearest, printable, show
from bayesnb.decisions import Loss
from bayesnb.families.factor import Factor
from bayesnb.model.base import Model
from bayesnb.model.log_term import ALL_ZERO

MOST_FACTORS = 20
LONGEST_FRACTION = 10**12
TITLES = {
    "mle": "MLE",
    "map": "MAP",
    "mean": "posterior mean",
    "predictive": "posterior predictive",
}


def one_row(x: Any, columns: pd.Index) -> Any:
    """A dict, a Series or a flat list as a table. Columns that a dict leaves out are blank."""
    if isinstance(x, Mapping):
        for name in x.keys() - set(columns):
            if len(set(columns) - x.keys()):  # beside a full row, an extra key is no typo
                raise ValueError(f"The model has no column {show(name)}. {nearest(name, columns)}")
        return pd.DataFrame([[x.get(name) for name in columns]], columns=columns, dtype=object)
    if isinstance(x, pd.Series):
        return x.astype(object).to_frame().T
    if sparse.issparse(x):
        return x.reshape(1, -1) if x.ndim == 1 else x
    if isinstance(x, str):
        return [[x]]
    return [list(x)] if np.ndim(np.array(x, dtype=object)) == 1 else x


def check_one_row(table: Table) -> None:
    if len(table) != 1:
        raise ValueError(f"explain takes one row, not {len(table):,}. Pass X.iloc[0] or X[0].")


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Print it, or leave it last in a notebook cell. `to_frame` gives the numbers."""

    estimate: str
    classes: Array
    factors: list[Factor]  # the class probabilities first
    log_joint: Array
    probability: Array
    decision: object
    risk: pd.Series | None

    @classmethod
    def of(
        cls,
        classes: Array,
        loss: Loss,
        estimate: str,
        factors: list[Factor],
        log_joint: Array | None = None,
        log_scores: Array | None = None,
        **more: Any,
    ) -> Self:
        """Apply Bayes' rule and the loss to one row's factors. `more` are a subclass's fields.

        `log_joint` is the factors' product unless it is given. `log_scores` replaces it in Bayes'
        rule, for a row in which every class has probability zero.
        """
        if log_joint is None:
            log_joint = np.sum([factor.log_values for factor in factors], axis=0)
        probability = softmax(np.atleast_2d(log_joint if log_scores is None else log_scores))
        decision = loss.decide(probability)[0]
        risk = None if loss.table is None else pd.Series(loss.risk(probability)[0], loss.decisions)
        return cls(estimate, classes, factors, log_joint, probability[0], decision, risk, **more)

    @property
    def title(self) -> str:
        return f"Prediction by the {TITLES[self.estimate]}"

    @property
    def fractions(self) -> list[Fraction] | None:
        """Each class's joint as an exact fraction, where the arithmetic is rational."""
        ratios = [factor.ratios or [] for factor in self.factors if not factor.skipped]
        if not all(ratios):
            return None
        return [Fraction(math.prod(v for _, v in own)) for own in zip(*ratios, strict=True)]

    def to_frame(self) -> pd.DataFrame:
        """The log of each factor, for each class. Its columns sum to the log joint."""
        names = pd.Index([factor_name(factor) for factor in self.factors], name="factor")
        return pd.DataFrame([factor.log_values for factor in self.factors], names, self.classes)

    def telling(self, most: int = MOST_FACTORS) -> list[Factor]:
        """The factors, or if there are many, those that best separate the two leading classes."""
        first, *rest = self.factors
        if len(rest) <= most and not any(factor.word for factor in rest):
            return self.factors
        leaders = np.argsort(-self.probability)[:2]
        logs = np.maximum([factor.log_values[leaders] for factor in rest], -1e300)
        order = np.argsort(-np.ptp(logs, axis=1), kind="stable")
        shown, others = [rest[i] for i in order[:most]], [rest[i] for i in order[most:]]
        if others:
            product = np.sum([factor.log_values for factor in others], axis=0)
            shown.append(Factor(f"{len(others):,} less telling factors", None, product))
        return [first, *shown]

    def grid(self) -> list[list[str]]:
        """The working as text: a header, a row for each factor, the joint and the result."""
        rows = [["", *map(str, self.classes)]]
        for factor in self.telling():
            if factor.skipped:
                cells = ["skipped"] * len(self.classes)
            elif factor.ratios:
                cells = [text for text, _ in factor.ratios]
            else:
                cells = [decimal(value) for value in factor.log_values]
            rows.append([factor_name(factor), *cells])
        joint, result = [decimal(v) for v in self.log_joint], [f"{p:.5g}" for p in self.probability]
        exact = self.fractions
        if exact and max(each.denominator for each in exact) < LONGEST_FRACTION:
            joint = [_with_fraction(f, text) for f, text in zip(exact, joint, strict=True)]
            if total := sum(exact):
                result = [
                    _with_fraction(f / total, text) for f, text in zip(exact, result, strict=True)
                ]
        return [*rows, ["joint (the product)", *joint], ["P(class | row)", *result]]

    def notes(self) -> list[str]:
        said = []
        for factor in self.factors:
            if factor.skipped == "blank":
                said.append(f"{factor.feature} is blank, so it is skipped.")
            elif factor.skipped == "unseen":
                said.append(f"{factor_name(factor)} was not seen in training, so it is skipped.")
            elif factor.skipped:
                said.append(f"{factor.feature} never varied in training, so it is skipped.")
            elif len(vetoed := self.classes[np.isneginf(factor.log_values)]):
                said.append(
                    f"The zero for {factor_name(factor)} vetoes {listing(vetoed)}, whatever the "
                    "other columns say."
                )
        if len(said) > MOST_FACTORS:
            said[MOST_FACTORS:] = [f"… and {len(said) - MOST_FACTORS:,} more such notes."]
        if np.isneginf(self.log_joint).all():
            said.append("Every class is vetoed, so the result is the limit of a vanishing λ.")
        if self.risk is not None:
            losses = ", ".join(f"{name} {value:.4g}" for name, value in self.risk.items())
            said.append(f"Expected loss of each decision: {losses}.")
        return [*said, f"Decision: {self.decision}."]

    def __repr__(self) -> str:
        rows = [[printable(cell) for cell in row] for row in self.grid()]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "   ".join(
                c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)
            ).rstrip()
            for row in rows
        ]
        rule = "─" * (sum(widths) + 3 * (len(widths) - 1))
        body = [self.title, lines[0], rule, *lines[1:-2], rule, *lines[-2:]]
        return "\n".join([*body, *map(printable, self.notes())])

    def _repr_html_(self) -> str:
        header, *rows = [[html.escape(cell) for cell in row] for row in self.grid()]
        body = "".join(
            f"<tr><th scope='row'>{name}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
            for name, *cells in rows
        )
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes())
        # The classes keep Jupyter from reading a user's $ as mathematics.
        return (
            "<div class='bayesnb-working tex2jax_ignore mathjax_ignore'><table>"
            f"<caption>{self.title}</caption>"
            f"<thead><tr>{''.join(f'<th>{cell}</th>' for cell in header)}</tr></thead>"
            f"<tbody>{body}</tbody></table>{notes}</div>"
        )


def factor_name(factor: Factor) -> str:
    if factor.feature is None:
        return "P(class)"
    if factor.value is None or factor.skipped == "blank":
        return str(factor.feature)
    value = f"{factor.value:.10g}" if isinstance(factor.value, float) else factor.value
    return f"{factor.feature}{':' if factor.word else ' ='} {value}"


def decimal(log_value: float, digits: int = 5) -> str:
    """exp(log_value), even where that is too small for a float."""
    if not np.isfinite(log_value) or abs(log_value) < 700:
        return f"{np.exp(log_value):.{digits}g}"
    exponent, mantissa = divmod(log_value / np.log(10), 1)
    return f"{10**mantissa:.{digits - 1}g}e{exponent:+.0f}"


def _with_fraction(value: Fraction, text: str) -> str:
    return str(value) if value.denominator == 1 else f"{value} = {text}"


def explain(fit: Model, loss: Loss, table: Table, estimate: str) -> Explanation:
    check_one_row(table)
    log_scores = fit.log_scores(table, estimate)[0]
    table.notes = [note for note in table.notes if note[0] != ALL_ZERO]  # the working says so
    table.give_warnings()
    log_joint = fit.log_joint(table, estimate)[0]
    factors = fit.factors(table, estimate)
    return Explanation.of(fit.classes, loss, estimate, factors, log_joint, log_scores)
