"""`WeightPosterior`: the learned weights and biases, as draws."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from bayesnb._data.grouping import Grouping
from bayesnb._data.target import class_places
from bayesnb._util.arrays import Array
from bayesnb._util.tags import saved
from bayesnb.seminaive.terms.kind import Term
from bayesnb.seminaive.weights.laplace import Laplace
from bayesnb.seminaive.weights.loss import LogLoss
from bayesnb.seminaive.weights.prior import (
    CERTAIN_SD,
    GROUP_SD,
    SHRINKAGE,
    TERM_SD,
    GaussianPrior,
    are_tokens,
    prior_of,
)

DRAWS = 128  # in ± pairs, which cancel most of the Monte Carlo error in a mean probability
# In the intervals, a weight is at least this factor × its prior mean × FEW_ROWS / (FEW_ROWS + n).
# Without that floor, 90% intervals from 40 rows can cover as little as 65%.
MIN_WEIGHT_FACTOR = 3.5
FEW_ROWS = 40
TEXT_WIDTHS = (4, 16, 64)  # long rows in hundreds of small classes have needed weights of 50
MANY_ROWS = 1_000  # with more, the choice between the two priors no longer matters


@saved("Weights", "mode draws classes inflation spread_weight")
@dataclass(frozen=True, eq=False)
class WeightPosterior:
    mode: Array  # (T + K,); under two priors, the mean of their modes
    draws: Array  # (T + K, draws)
    classes: Array  # whose biases these are
    inflation: Array  # (K,) of the terms' variances: the design effect
    variance_weight: Array  # (T,): what each term's variance is weighted by, in the intervals

    @classmethod
    def fixed(cls, weight: float, n_terms: int, classes: Array) -> Self:
        """Every weight is certain, and there are no biases."""
        mode = np.append(np.full(n_terms, weight), np.zeros(len(classes)))
        return cls(mode, mode[:, None], classes, np.ones(len(classes)), mode[:n_terms])

    @classmethod
    def learn(
        cls,
        loss: LogLoss,
        terms: list[Term],
        classes: Array,
        design_effect: float,
        start: Array | None = None,
    ) -> Self:
        """Find the mode under the prior, and draw around it. A `start` near the mode saves steps.

        A group's rows tell less than as many independent ones would, by the `design_effect`.
        """
        laplace = Laplace.fit(loss.divided(design_effect), prior_of(terms, len(classes)), start)
        laplace = _with_wider_text_prior(laplace, terms)
        mode, draws = _under_mixture_prior(laplace, terms)
        # These two matter only to the intervals.
        inflation = np.full(len(classes), design_effect)
        return cls(mode, draws.T, classes, inflation, _variance_weights(laplace, terms))

    def updated(self, loss: LogLoss, terms: list[Term], frozen: Array) -> Self:
        """After more rows, with this posterior as the prior. `frozen` weights stay as they are."""
        covariance = np.cov(self.draws)
        # The draws are too few to span every direction, and have no variance where a weight is 0.
        extra = np.full(len(self.mode), TERM_SD**2 / 4)
        extra[np.flatnonzero([term.is_untested for term in terms])] = GROUP_SD**2
        covariance += np.diag(extra)
        places = np.flatnonzero(frozen)
        covariance[places] = covariance[:, places] = 0
        covariance[places, places] = CERTAIN_SD**2
        laplace = Laplace.fit(loss, GaussianPrior(self.mode, np.linalg.inv(covariance)))
        draws = laplace.draws(_paired_noise(len(self.mode)))
        variance_weight = np.maximum(self.variance_weight, laplace.mode[: self.n_terms])
        return replace(self, mode=laplace.mode, draws=draws.T, variance_weight=variance_weight)

    @property
    def n_terms(self) -> int:
        return len(self.mode) - len(self.classes)

    @property
    def n_draws(self) -> int:
        return self.draws.shape[1]

    @property
    def weight(self) -> Array:
        return self.mode[: self.n_terms]

    @property
    def weight_draws(self) -> Array:
        return self.draws[: self.n_terms]

    @property
    def bias(self) -> Array:
        return self.mode[self.n_terms :]

    @property
    def bias_draws(self) -> Array:
        return self.draws[self.n_terms :]

    @property
    def has_biases(self) -> bool:
        return bool(self.bias_draws.any())

    def weigh(self, values: Array, has_bias: Array, mixing: Array) -> Array:
        """(n, K, draws): b_k + Σ_t w_t · ℓ_tk at each draw, times each row's `mixing`."""
        n_rows, n_classes, n_terms = values.shape
        flat_values = (mixing[:, None, None] * values).reshape(n_rows * n_classes, n_terms)
        weighted = (flat_values @ self.weight_draws).reshape(n_rows, n_classes, self.n_draws)
        weighted += (mixing * has_bias)[:, None, None] * self.bias_draws
        return weighted

    def among(self, classes: Array) -> Self:
        """The same, for more classes. One that came after the weights were learned has no bias."""
        places = class_places(self.classes, classes)

        def placed(by_class: Array, default: float) -> Array:
            values = np.full((len(classes), *by_class.shape[1:]), default)
            values[places] = by_class
            return values

        return replace(
            self,
            mode=np.concatenate([self.weight, placed(self.bias, 0.0)]),
            draws=np.concatenate([self.weight_draws, placed(self.bias_draws, 0.0)]),
            classes=classes,
            inflation=placed(self.inflation, 1.0),
        )


def _variance_weights(laplace: Laplace, terms: list[Term]) -> Array:
    """With few rows a weight may be small by chance, which must not narrow the intervals."""
    n_rows = laplace.loss.row_weights.sum()
    expected = laplace.prior.mean[: len(terms)]
    minimum = MIN_WEIGHT_FACTOR * expected * FEW_ROWS / (FEW_ROWS + n_rows)
    minimum[[term.is_stated for term in terms]] = 0
    return np.maximum(laplace.mode[: len(terms)], minimum)


def _with_wider_text_prior(laplace: Laplace, terms: list[Term]) -> Laplace:
    """Widen the prior on the token terms' weights, for as long as the marginal likelihood rises.

    A long row has many small values, which the pseudo-counts swamp, and so needs a large weight.
    """
    is_token = np.flatnonzero(are_tokens(terms))
    for width in TEXT_WIDTHS:
        gaps = (laplace.mode - laplace.prior.mean)[is_token]
        if gaps**2 @ laplace.prior.precision.diagonal()[is_token] <= len(gaps):
            break  # they are no further out than this prior expects
        prior = prior_of(terms, laplace.loss.n_classes, text_width=width)
        wider = Laplace.fit(laplace.loss, prior, start=laplace.mode)
        if wider.log_marginal_likelihood <= laplace.log_marginal_likelihood:
            break
        laplace = wider
    return laplace


def _under_mixture_prior(usual: Laplace, terms: list[Term]) -> tuple[Array, Array]:
    """The mode and (DRAWS, T + K) draws, under an equal mixture of the prior and a shrunken one.

    The usual prior alone would find a pattern in any ten rows. Each half gets its own Laplace
    approximation, and they share the draws in proportion to their marginal likelihoods.
    """
    loss = usual.loss
    noise = _paired_noise(len(usual.mode))
    if loss.row_weights.sum() > MANY_ROWS:
        return usual.mode, usual.draws(noise)
    shrunk = Laplace.fit(loss, prior_of(terms, loss.n_classes, SHRINKAGE), usual.mode)
    log_odds = shrunk.log_marginal_likelihood - usual.log_marginal_likelihood
    n_shrunk = 2 * round(DRAWS / 2 * expit(log_odds))
    draws = np.vstack([shrunk.draws(noise[:n_shrunk]), usual.draws(noise[n_shrunk:])])
    proportion = n_shrunk / DRAWS
    return proportion * shrunk.mode + (1 - proportion) * usual.mode, draws


def _paired_noise(size: int) -> Array:
    """(DRAWS, size), in ± pairs. The draws are only a rule for averaging, so the seed is fixed."""
    noise = np.random.default_rng(0).normal(size=(size, DRAWS // 2))
    return np.kron(noise, [1, -1]).T


def find_design_effect(loss: LogLoss, terms: list[Term], grouping: Grouping) -> float:
    """How many times more the weights would vary between samples than independent rows imply.

    It is the mean over the directions in which the Hessian is the identity (Rao and Scott, 1981).
    """
    if grouping.kind == "rows" or not terms:
        return 1.0
    laplace = Laplace.fit(loss, prior_of(terms, loss.n_classes))
    # The symmetric root, since a triangular one would depend on the order of the terms.
    eigenvalues, eigenvectors = np.linalg.eigh(laplace.hessian[: loss.n_terms, : loss.n_terms])
    inverse_root = eigenvectors / np.sqrt(eigenvalues) @ eigenvectors.T
    gradients = loss.row_gradients(laplace.mode) @ inverse_root
    variances = loss.row_weights @ gradients**2
    if not variances.any():
        return 1.0
    return float(np.average(grouping.design_effect(gradients, loss.row_weights), weights=variances))
