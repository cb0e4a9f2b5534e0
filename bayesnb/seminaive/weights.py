"""The posterior over the weights w ≥ 0 and the biases b: a Bayesian logistic regression.

Its inputs are the terms' leave-one-out values, so a term cannot win weight by having memorised its
rows. The posterior is taken to be a Gaussian around its mode, which is Laplace's approximation.
θ is w and then b.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, optimize, stats

from bayesnb._data import Target
from bayesnb._data.units import Units
from bayesnb._util.arrays import Array, by_rows, log_softmax
from bayesnb._util.tags import saved
from bayesnb.seminaive.term import Label

DRAWS = 128
GROUP_SD = BIAS_SD = 0.5
TERM_SD = 0.06  # how far a weight strays from its group's


@saved("Weights", "mode draws classes inflation")
@dataclass(frozen=True, eq=False)
class Weights:
    mode: Array  # (T + K,)
    draws: Array  # (T + K, draws)
    classes: Array
    inflation: Array  # (K,) of the terms' spread, since the rows tell less than their counts say

    @classmethod
    def fixed(cls, weight: float, n_terms: int, classes: Array) -> "Weights":
        mode = np.r_[np.full(n_terms, weight), np.zeros(len(classes))]
        return cls(mode, mode[:, None], classes, np.ones(len(classes)))

    @classmethod
    def learn(
        cls, terms: Array, labels: list[Label], target: Target, offset: Array, units: Units
    ) -> "Weights":
        """From (n, K, T) held-out terms. `offset` is each class's log share of these rows."""
        loss, n_terms = Loss(terms, target, offset), len(labels)
        prior = _prior(labels, len(offset))
        mode, hessian = _find_mode(loss, *prior)
        design_effect = 1.0
        if units.kind != "rows":  # a unit's rows tell less than as many independent ones would
            design_effect = _design_effect(loss, mode, hessian, units)
            target = replace(target, weights=target.weights / design_effect)
            loss = Loss(terms, target, offset)
            mode, hessian = _find_mode(loss, *prior, start=mode)
        free = np.r_[mode[:n_terms] > 1e-9, np.ones(len(offset), bool)]  # a weight at 0 stays there
        # The draws are only a rule for integrating, so their seed is fixed. They come in ± pairs.
        noise = np.random.default_rng(0).normal(size=(len(mode), DRAWS // 2))[free]
        errors, root = np.zeros((len(mode), DRAWS)), np.linalg.cholesky(hessian[np.ix_(free, free)])
        errors[free] = np.linalg.solve(root.T, np.kron(noise, [1, -1]))
        # Where classes separate, the loss is a cliff and not a bowl. Pull back draws that fell off.
        limit, far = loss.at(mode[:, None]) + stats.chi2.ppf(0.99, free.sum()) / 2, np.arange(DRAWS)
        while len(far := far[loss.at(mode[:, None] + errors[:, far]) > limit]):
            errors[:, far] /= 2
        # Akaike's correction: each fitted weight flatters the fit by about one row's worth.
        inflation = 1 + free[:n_terms].sum() / max(target.weights.sum(), 1)
        return cls(
            mode,
            mode[:, None] + errors,
            target.classes,
            np.full(len(offset), inflation * design_effect),
        )


def _design_effect(loss: "Loss", mode: Array, hessian: Array, units: Units) -> float:
    """How many times more the weights would vary between samples than independent rows imply.

    It is the mean over the directions in which the Hessian is the identity (Rao and Scott, 1981).
    """
    gradients = loss.row_gradients(mode)
    n_terms = gradients.shape[1]
    if not n_terms:
        return 1.0
    whitened = gradients @ np.linalg.inv(np.linalg.cholesky(hessian[:n_terms, :n_terms])).T
    sizes = loss.repeats @ whitened**2
    if not sizes.any():
        return 1.0
    return float(np.average(units.design_effect(whitened, loss.repeats), weights=sizes))


def _prior(labels: list[Label], n_classes: int) -> tuple[Array, Array]:
    """θ's mean and precision. A weight is its group's, plus a little of its own."""
    groups = np.array([label.group for label in labels], dtype=str)
    covariance = GROUP_SD**2 * (groups[:, None] == groups) + TERM_SD**2 * np.eye(len(groups))
    mean = np.r_[[label.expected for label in labels], np.zeros(n_classes)]
    return mean, linalg.block_diag(np.linalg.inv(covariance), np.eye(n_classes) / BIAS_SD**2)


class Loss:
    """Minus the log likelihood of the labels."""

    def __init__(self, terms: Array, target: Target, offset: Array) -> None:
        self.own = np.arange(len(terms)), target.codes
        self.terms = terms - terms[self.own][:, None]  # only differences between classes matter
        self.repeats, self.offset = target.weights, offset

    def _log_proba(self, theta: Array) -> Array:
        """(n, K, m), for m values of θ."""
        n, n_classes, n_terms = self.terms.shape
        logits = self.terms.reshape(n * n_classes, n_terms) @ theta[:n_terms]
        return log_softmax(
            logits.reshape(n, n_classes, -1) + theta[n_terms:] + self.offset[:, None]
        )

    def at(self, theta: Array) -> Array:
        cells = len(self.terms) * len(self.offset)
        return by_rows(
            lambda some: -self.repeats @ self._log_proba(some.T)[self.own], cells, theta.T
        )

    def row_gradients(self, theta: Array) -> Array:
        """(n, T): the gradient of each row's loss in the weights."""
        proba = np.exp(self._log_proba(theta[:, None])[..., 0])
        return (proba[:, None] @ self.terms)[:, 0]

    def derivatives(self, theta: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian."""
        p = np.exp(self._log_proba(theta[:, None])[..., 0])
        mass, mean = self.repeats[:, None] * p, (p[:, None] @ self.terms)[:, 0]
        residual = mass.sum(axis=0) - np.bincount(self.own[1], self.repeats, p.shape[1])
        row, k = np.nonzero(p > 1e-8)  # with many classes, most add nothing
        centred = self.terms[row, k]
        centred -= mean[row]
        centred *= np.sqrt(mass[row, k, None])
        mixed = (mass.T[:, None] @ self.terms.transpose(1, 0, 2))[:, 0] - mass.T @ mean
        biases = np.diag(mass.sum(axis=0)) - mass.T @ p
        hessian = np.block([[centred.T @ centred, mixed.T], [mixed, biases]])
        return np.r_[self.repeats @ mean, residual], hessian


def _newton_step(theta: Array, gradient: Array, hessian: Array, n_classes: int) -> Array:
    """To the least point of the quadratic, with w ≥ 0. The biases go first, and are solved out."""
    order = np.roll(np.arange(len(theta)), n_classes)
    # NumPy's, since SciPy's BLAS has threads of its own, and the two sets would fight.
    root = np.linalg.cholesky(hessian[np.ix_(order, order)]).T
    b, w = np.split(np.arange(len(theta)), [n_classes])
    goal = root @ theta[order] - linalg.solve_triangular(root, gradient[order], trans="T")
    weights = (
        optimize.nnls(root[np.ix_(w, w)], goal[w], maxiter=30 * len(theta))[0] if len(w) else w
    )
    biases = linalg.solve_triangular(root[np.ix_(b, b)], goal[b] - root[np.ix_(b, w)] @ weights)
    return np.r_[weights, biases] - theta


def _find_mode(
    loss: Loss, mean: Array, precision: Array, start: Array | None = None
) -> tuple[Array, Array]:
    """The mode, and the Hessian there. By default it starts from zero, where no probability is
    saturated."""

    def cost(theta: Array) -> float:
        return loss.at(theta[:, None])[0] + (theta - mean) @ precision @ (theta - mean) / 2

    theta = np.zeros(len(mean)) if start is None else start
    now = cost(theta)
    for _ in range(100):
        gradient, hessian = loss.derivatives(theta)
        gradient, hessian = gradient + precision @ (theta - mean), hessian + precision
        hessian += 1e-12 * np.diag(hessian.diagonal())  # or rounding could hide the prior's part
        step = _newton_step(theta, gradient, hessian, len(loss.offset))
        if -gradient @ step < 1e-4:
            break
        for size in 0.5 ** np.arange(40):
            if (then := cost(theta + size * step)) <= now + 1e-4 * size * gradient @ step:
                break
        theta, now = theta + size * step, then
    return theta, hessian
