"""The λ explorer. The library works out every frame here, and the page only shows them."""

import os
from collections.abc import Hashable, Iterable
from colorsys import hls_to_rgb
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from bayesnb._data import Rows, Table
from bayesnb._util.arrays import Array, softmax
from bayesnb._util.atomic import replacing
from bayesnb._util.errors import UndefinedError, printable
from bayesnb._util.tails import beta_cdf, beta_quantile
from bayesnb._util.wording import chance, counted
from bayesnb.distributions.dirichlet import numerator
from bayesnb.estimators import BayesianNB
from bayesnb.estimators.base import Classifier
from bayesnb.estimators.state import naive_estimator
from bayesnb.explorer.choosing import Scalar
from bayesnb.explorer.sweep import sweep
from bayesnb.inspection.explanation import factor_name
from bayesnb.model.intervals import summarise
from bayesnb.model.naive import NaiveModel

CURVE_POINTS = 160  # smooth to the eye, and small to embed for every λ
MAX_CLASSES_DRAWN = 6  # one for each colour
MAX_VALUES_NAMED = 8  # so that the sentence stays short
# A page may be light or dark, so all these colours are of middling brightness.
COLOURS = {
    "mle": "#d55e00",
    "map": "#cc79a7",
    "mean": "#2b8fd6",
    "prior": "#e69f00",
    "posterior": "#56b4e9",
}
CLASS_COLOURS = ["#9d5bd2", "#1fa0b8", "#b5833c", "#e8596f", "#4a9e3a", "#5b7fe8"]
LUMINANCE = 0.22  # which has a contrast of over 3 with both white and near black
TEMPLATES = Environment(loader=PackageLoader("bayesnb.explorer"), autoescape=True, trim_blocks=True)


def class_colour(k: int) -> str:
    """Class k's colour on any page. Past the list, the golden angle keeps the hues apart."""
    if k < len(CLASS_COLOURS):
        return CLASS_COLOURS[k]
    hue = k * 137.508 % 360 / 360
    shades = np.array([hls_to_rgb(hue, light, 0.6) for light in np.linspace(0.2, 0.8, 121)])
    # The relative luminance of sRGB colours, by which contrast is measured.
    luminance = ((shades + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    shade = shades[np.abs(luminance - LUMINANCE).argmin()]
    return "#" + bytes(round(255 * channel) for channel in shade).hex()


@dataclass(frozen=True, repr=False)
class Explorer:
    """The λ slider that `plots.explorer` returns. It shows itself in a notebook.

    Parameters
    ----------
    html : str
        A fragment of HTML, which needs neither Python nor the network. It is kept as `html`.

    Examples
    --------
    >>> from bayesnb import BayesianNB, datasets, plots
    >>> X, y = datasets.watermelon()
    >>> model = BayesianNB(draws=100).fit(X, y)
    >>> "<svg" in plots.explorer(model, X.iloc[0]).html
    True
    """

    html: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return "<The λ explorer: show it in a notebook, or call .save('explorer.html')>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the slider as a web page.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.

        Examples
        --------
        >>> from bayesnb import BayesianNB, datasets, plots
        >>> X, y = datasets.li_hang()
        >>> slider = plots.explorer(BayesianNB(draws=100).fit(X, y), X.iloc[0])
        >>> slider.save("explorer.html")  # doctest: +SKIP
        """
        page = TEMPLATES.get_template("explorer_page.html").render(explorer=self.html)
        with replacing(path) as draft:
            draft.write_text(page, encoding="utf-8")


def _formulas(scalar: Scalar, lam: float) -> dict[str, str]:
    """Each estimate's formula, with the numbers filled in."""
    posterior = scalar.belief()
    count = scalar.of(scalar.parameter.count)
    total = scalar.of(scalar.parameter.n)
    n_levels = int(scalar.of(posterior.total(1.0)))
    numerators = numerator(posterior.counts, lam, "map")
    top = scalar.of(numerators)
    bottom = scalar.of(posterior.total(numerators))
    if top == count + (lam - 1) and np.isclose(bottom, total + n_levels * (lam - 1)):
        mode = (
            f"({count:.10g} + {lam:.4g} − 1) / ({total:.10g} + {n_levels}×{lam:.4g} − {n_levels})"
        )
    else:
        mode = f"{top:.6g} / {bottom:.6g}, with negative terms raised to 0"
    return {
        "mle": f"{count:.10g} / {total:.10g}",
        "map": mode,
        "mean": f"({count:.10g} + {lam:.4g}) / ({total:.10g} + {n_levels}×{lam:.4g})",
    }


def _finite(values: Iterable[float]) -> list[float | None]:
    """Six figures of each value, with None for NaN, which JSON lacks."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]


def _beta_shapes(scalar: Scalar, prior: bool = False) -> list[float]:
    """Those of the probability's marginal."""
    return [scalar.of(shape) for shape in scalar.belief(prior).beta_shapes()]


def _curve(scalar: Scalar, edges: Array, prior: bool) -> list[float | None]:
    """The mean density between each pair of edges, so that no spike can slip between points."""
    cumulative = beta_cdf(edges, *_beta_shapes(scalar, prior))
    density = np.diff(cumulative) / np.diff(edges)
    return _finite(density.round(3))


def _prediction(fit: NaiveModel, row: Table, ci_prob: float) -> Array:
    """(3, K): the probabilities and their intervals. With λ = 0, a count of 0 leaves none."""
    try:
        return summarise(fit, row, ci_prob)[0]
    except UndefinedError:
        if fit.settings.alpha:
            raise
        return np.repeat(softmax(fit.log_scores(row, "predictive")), 3, axis=0)


def _title(scalar: Scalar) -> str:
    """As `scalar.title`, but with no name cut short, since a page can wrap its text."""
    label = scalar.fit.classes[scalar.k]
    if scalar.feature is None:
        return printable(f"P({label})")
    if scalar.level is None:
        return printable(f"P({scalar.feature} | {label})")
    return printable(f"P({scalar.feature} = {scalar.level} | {label})")


def _describe_row(naive: BayesianNB, row: Table) -> str:
    """A sentence that names the row's values."""
    explained = naive.explain(row.data, "predictive")
    class_factor, *factors = explained.factors
    used = [factor for factor in factors if factor.value is not None and not factor.skipped]
    strongest = replace(explained, factors=[class_factor, *used]).strongest(MAX_VALUES_NAMED)
    names = ", ".join(
        printable(factor_name(factor)) for factor in strongest[1 : MAX_VALUES_NAMED + 1]
    )
    if len(used) > MAX_VALUES_NAMED:
        return f"The {MAX_VALUES_NAMED} strongest of the row's {len(used):,} values: {names}."
    sentence = f"The row has {counted(len(used), 'value')} that the model uses"
    return f"{sentence}: {names}." if used else f"{sentence}."


def _axis_range(scalars: list[Scalar]) -> tuple[float, float]:
    """The axis holds still as the slider moves, so it must suit the posterior at every λ."""
    tails = np.array([0.001, 0.999])
    ends = np.nan_to_num([beta_quantile(tails, *_beta_shapes(each)) for each in scalars], nan=1)
    margin = 0.1 * np.ptp(ends)
    if margin == 0 or margin > 0.03:
        return 0, 1
    return max(ends.min() - margin, 0), min(ends.max() + margin, 1)


def _frame(scalar: Scalar, lam: float, edges: Array, prediction: Array) -> dict[str, Any]:
    """All that the page shows at one λ. `prediction` is (3, classes shown)."""
    formulas = _formulas(scalar, lam)
    points = _finite(scalar.point(estimate) for estimate in formulas)
    return {
        "lam": float(lam),
        "prior": _curve(scalar, edges, prior=True),
        "posterior": _curve(scalar, edges, prior=False),
        "formulas": formulas,
        "estimates": dict(zip(formulas, points, strict=True)),
        "classes": [_finite(numbers) for numbers in prediction.T],
        "is_improper": bool(lam == 0 and (prediction[1] == prediction[2]).all()),
        "texts": [[chance(number) for number in numbers] for numbers in prediction.T],
    }


def explorer(
    model: Classifier,
    x: Rows,
    feature: Hashable = None,
    level: Hashable = None,
    label: Hashable = None,
    ci_prob: float = 0.95,
) -> Explorer:
    """Make a slider for λ, which moves one probability's prior and posterior, and a prediction.

    By default the probability is the one through which λ changes the prediction most. The slider
    uses the closed form at about 25 values of λ, with fewer draws for a wide model.

    Parameters
    ----------
    model : BayesianNB or SemiNaiveNB
        A fitted model. For a `SemiNaiveNB`, the slider shows the naive model inside it.
    x : dict, Series, list or table of one row
        The row to predict.
    feature : column name, optional
        The column of the probability to follow.
    level : optional
        Its level or word.
    label : optional
        Its class.
    ci_prob : float, default 0.95
        The probability that each credible interval holds.

    Returns
    -------
    Explorer
        It shows itself in a notebook. `html` is its source, and `save(path)` writes a page.

    Examples
    --------
    >>> from bayesnb import BayesianNB, datasets, plots
    >>> X, y = datasets.watermelon()
    >>> model = BayesianNB(draws=100).fit(X, y)
    >>> slider = plots.explorer(model, X.iloc[0], "sound", "crisp", "yes")
    >>> "P(sound = crisp | yes)" in slider.html
    True
    """
    row, grid, current, scalars = sweep(model, x, feature, level, label, from_zero=True)
    naive = naive_estimator(model)
    likeliest_first = np.argsort(-naive.predict_log_proba(row.data, "predictive")[0], kind="stable")
    classes = np.sort(likeliest_first[:MAX_CLASSES_DRAWN])
    low, high = _axis_range(scalars[1:])  # at λ = 0 the posterior may be improper
    edges = np.linspace(low, high, CURVE_POINTS + 1)
    frames = []
    for lam, scalar in zip(grid, scalars, strict=True):
        prediction = _prediction(scalar.fit, row.quiet(), ci_prob)[:, classes]
        frames.append(_frame(scalar, lam, edges, prediction))
    html = TEMPLATES.get_template("explorer.html").render(
        data={"frames": frames, "low": low, "high": high},
        start=int(np.searchsorted(grid, current)),
        parameter=_title(scalars[0]),
        ticks=[f"{tick:.3g}" for tick in np.linspace(low, high, 5)],
        values=_describe_row(naive, row),
        classes=[(printable(model.classes_[k]), class_colour(k)) for k in classes],
        every_class=len(model.classes_),
        colours=COLOURS,
        percent=f"{ci_prob:.0%}",
        draws=f"{scalars[0].fit.n_draws:,}",
    )
    return Explorer(html)
