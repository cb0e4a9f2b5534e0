"""Laplace smoothing beside the two Bayesian estimates that equal it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesnb._util.arguments import Alpha, is_keyed, is_sequence, number, probability
from bayesnb._util.arrays import Array, divide, equal_tails
from bayesnb._util.errors import listing, show
from bayesnb.distributions.dirichlet import Dirichlet
from bayesnb.families.shared.dirichlet_block import dirichlet_blocks
from bayesnb.inspection.tables import parameter_rows
from bayesnb.model.naive import NaiveModel, naive_of

ESTIMATE_NAMES = {"mean": "posterior mean", "map": "MAP"}


class _TableWithPriors(pd.DataFrame):
    """A DataFrame that prints `attrs["priors"]` beneath it: the prior of each estimate it holds."""

    @property
    def _constructor(self) -> type["_TableWithPriors"]:
        return _TableWithPriors  # so that a selection of rows or columns still names its priors

    def _legend(self) -> list[str]:
        priors = self.attrs.get("priors", {})
        shown = {str(column).partition("_")[0] for column in self.columns}
        return [
            f"{estimate}: the {ESTIMATE_NAMES[estimate]} under {prior}"
            for estimate, prior in priors.items()
            if estimate in shown
        ]

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self._legend()])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()
        return table and f"{table}<p>{'<br>'.join(self._legend())}</p>"


def smoothing_table(source: object, lam: Alpha = 1, ci_prob: float = 0.95) -> pd.DataFrame:
    """Show that Laplace smoothing is a Bayesian estimate, in two ways.

    Take a column of S levels, in which one level was seen `count` times among `n` values. Smoothing
    with the pseudo-count λ estimates its probability as (count + λ) / (n + Sλ). That is the
    posterior mean under a Dirichlet(λ) prior, and also the posterior mode, or MAP, under
    Dirichlet(λ + 1). The two priors agree on the estimate, but not on its interval.

    A model's `estimates` uses the model's one prior for both, so its MAP differs from this one.

    Parameters
    ----------
    source : fitted model, dict or sequence
        A model, whose class probabilities, levels and words are all listed. Or plain counts, such
        as ``{"white": 7, "red": 3}`` or ``[7, 3]``.
    lam : float, dict or sequence, default=1
        λ, which is at least 0. A model's own `alpha` is not used. Plain counts also take one for
        each level, such as ``{"white": 5, "red": 1}``.
    ci_prob : float, default=0.95
        The probability in each equal-tailed credible interval.

    Returns
    -------
    pandas.DataFrame
        A row for each `level`. For a model there is one for each level in each class, which is also
        named by `parameter`, `feature` and `label`. The other columns are:

        - `count` and `n`, as above, and `mle`, which is their ratio.
        - `smoothed`, from the formula above.
        - `mean`, `mean_lower` and `mean_upper`: the posterior mean and interval under Dirichlet(λ).
        - `map`, `map_lower` and `map_upper`: the mode and interval under Dirichlet(λ + 1).

        The two priors are printed beneath the table, and are in ``attrs["priors"]``.

    Examples
    --------
    >>> from bayesnb import smoothing_table
    >>> table = smoothing_table({"white": 7, "red": 3})
    >>> table[["level", "mle", "smoothed", "mean", "map"]].round(3)
       level  mle  smoothed   mean    map
    0  white  0.7     0.667  0.667  0.667
    1    red  0.3     0.333  0.333  0.333
    mean: the posterior mean under Dirichlet(1)
    map: the MAP under Dirichlet(2)
    """
    probability("ci_prob", ci_prob)
    if hasattr(source, "fit"):
        return _table_of_model(naive_of(source), lam, ci_prob)
    return _table_of_counts(source, lam, ci_prob)


def _table_of_model(fit: NaiveModel, lam: Alpha, ci_prob: float) -> pd.DataFrame:
    alpha = number("lam", lam, "non-negative")
    pieces = []
    for block in dirichlet_blocks(fit.blocks):
        parameter = block.main_parameter
        posterior = replace(block.prior, alpha=alpha, counts=np.asarray(parameter.count))
        pieces.append(parameter_rows(parameter, fit.classes, **_estimates(posterior, ci_prob)))
    return _with_priors(pd.concat(pieces, ignore_index=True), np.array([alpha]))


def _table_of_counts(source: object, lam: Alpha, ci_prob: float) -> pd.DataFrame:
    levels, counts = plain_counts(source)
    alpha = plain_prior("lam", lam, levels)
    posterior = Dirichlet(alpha, counts[None], np.array([len(counts)]))  # one class, one column
    columns = {name: values[0] for name, values in _estimates(posterior, ci_prob).items()}
    return _with_priors(pd.DataFrame({"level": pd.Series(levels, dtype=object), **columns}), alpha)


def _with_priors(table: pd.DataFrame, lam: Array) -> pd.DataFrame:
    named = _TableWithPriors(table)
    named.attrs["priors"] = {"mean": _dirichlet_name(lam), "map": _dirichlet_name(lam + 1)}
    return named


def _dirichlet_name(concentrations: Array) -> str:
    """With one number, if all the levels share it."""
    if np.ptp(concentrations) == 0:
        concentrations = concentrations[:1]
    return f"Dirichlet({', '.join(f'{alpha:g}' for alpha in concentrations)})"


def _estimates(posterior: Dirichlet, ci_prob: float) -> dict[str, Array]:
    """The table's (K, L) numbers, from the posterior under Dirichlet(λ)."""
    count = posterior.counts
    lam = posterior.alpha
    n = posterior.total(count)
    under_lam_plus_one = replace(posterior, alpha=lam + 1)
    mean_lower, mean_upper = _interval(posterior, ci_prob)
    map_lower, map_upper = _interval(under_lam_plus_one, ci_prob)
    return {
        "count": count,
        "n": n,
        "mle": posterior.mle(count),
        "smoothed": divide(count + lam, n + posterior.total(lam)),
        "mean": posterior.mean(),
        "map": under_lam_plus_one.mode(),
        "mean_lower": mean_lower,
        "mean_upper": mean_upper,
        "map_lower": map_lower,
        "map_upper": map_upper,
    }


def _interval(posterior: Dirichlet, ci_prob: float) -> Array:
    """(2, K, L). The probability of a column's only level is certainly 1."""
    ends = posterior.quantiles(equal_tails(ci_prob)[:, None, None])
    n_levels = posterior.total(1.0)
    return np.where(n_levels == 1, 1.0, ends)


def plain_counts(source: object) -> tuple[list[object], Array]:
    """The levels and their counts, from a mapping or a sequence."""
    pairs: list[tuple[object, object]] = []
    if is_keyed(source):
        pairs = list(source.items())
    elif is_sequence(source):
        pairs = list(enumerate(source))
    if not pairs:
        raise TypeError(
            f"Pass a fitted model, or counts such as {{'white': 7, 'red': 3}}, not {show(source)}."
        )
    levels = [level for level, _ in pairs]
    counts = [number(f"The count of {show(level)}", n, "non-negative") for level, n in pairs]
    return levels, np.array(counts)


def plain_prior(name: str, alpha: Alpha, levels: list[object]) -> Array:
    """Each level's concentration, from one number, a sequence or a mapping."""
    if is_keyed(alpha):
        if set(alpha.keys()) != set(levels):
            raise ValueError(
                f"{name} names {listing(alpha.keys())}, but the levels are {listing(levels)}. Give "
                "each level a count and a concentration."
            )
        alpha = [alpha[level] for level in levels]
    values = list(alpha) if is_sequence(alpha) else [alpha] * len(levels)
    if len(values) != len(levels):
        raise ValueError(f"{name} has {len(values)} entries, for {len(levels)} levels.")
    return np.array([number(name, value, "non-negative") for value in values])
