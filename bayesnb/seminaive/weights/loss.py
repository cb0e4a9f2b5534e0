"""How badly some weights and biases predict the labels of held-out rows."""

from copy import copy
from typing import Self

import numpy as np
from scipy import sparse

from bayesnb._data import Target
from bayesnb._util.arrays import WORKING_CELLS, Array, by_rows, log_sum_exp, softmax, spans

# The Hessian leaves out a class in a row if it has less than these shares of both the row's doubt
# and the class's mean doubt. With 77 classes, that changes it by about 1%, and halves its cost.
NEGLIGIBLE_IN_ROW = 1e-4
NEGLIGIBLE_IN_CLASS = 1e-2


class LogLoss:
    """Minus the log likelihood of the labels, as a function of θ.

    Parameters
    ----------
    values
        (n, K, T): the terms' held-out values.
    target
        The rows' labels, and how much each row counts.
    log_shares
        (K,): the log of each class's proportion of these rows, which stands in for log π.
    """

    def __init__(self, values: Array, target: Target, log_proportions: Array) -> None:
        self.n_rows, self.n_classes, self.n_terms = values.shape
        self.labels = target.codes
        self.row_weights = target.weights
        self.log_proportions = log_proportions
        # Only differences between classes matter. With the true class at 0, the gradient is simple.
        of_true_class = values[np.arange(self.n_rows), self.labels]
        self.values = values - of_true_class[:, None]
        # By θ's bytes. A search under another prior starts where the last one ended.
        self._last_derivatives: dict[bytes, tuple[Array, Array]] = {}

    def divided(self, divisor: float) -> Self:
        """The loss of rows that each count for less."""
        loss = copy(self)
        loss.row_weights = self.row_weights / divisor
        loss._last_derivatives = {}
        return loss

    def __call__(self, theta: Array) -> float:
        return self.at_many(theta[None])[0]

    def at_many(self, thetas: Array) -> Array:
        """(m,): the loss at each of m values of θ."""

        def of_rows(values: Array, labels: Array) -> Array:
            logits = self._logits(values, thetas)
            of_true_class = logits[np.arange(len(labels)), labels]
            return log_sum_exp(logits, axis=1)[:, 0] - of_true_class

        cells_per_row = 8 * self.n_classes * len(thetas)  # so that they stay in the cache
        return self.row_weights @ by_rows(of_rows, cells_per_row, self.values, self.labels)

    def _logits(self, values: Array, thetas: Array) -> Array:
        """(n, K, m), from some rows' values."""
        weights = thetas.T[: self.n_terms]
        biases = thetas.T[self.n_terms :]
        flat_values = values.reshape(len(values) * self.n_classes, self.n_terms)
        logits = (flat_values @ weights).reshape(len(values), self.n_classes, len(thetas))
        logits += biases + self.log_proportions[:, None]
        return logits

    def _proba(self, values: Array, theta: Array) -> Array:
        return softmax(self._logits(values, theta[None])[..., 0])

    def row_gradients(self, theta: Array) -> Array:
        """(n, T): the gradient of each row's loss in the weights."""
        return _mean_values(self.values, self._proba(self.values, theta))

    def derivatives(self, theta: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian in θ.

        As in any logistic regression, the Hessian adds up each row's covariance of its inputs, with
        the class drawn from the row's probabilities. A bias's input is 1 for its class, or else 0.
        The arrays are kept, so a caller must not change them.
        """
        if known := self._last_derivatives.get(theta.tobytes()):
            return known
        cells_per_row = 16 * self.n_classes * max(self.n_terms, 1)  # so that they stay in the cache
        gradient = np.zeros(len(theta))
        hessian = np.zeros((len(theta), len(theta)))
        for rows in spans(self.n_rows, max(WORKING_CELLS // cells_per_row, len(theta))):
            of_rows = self._derivatives_of_rows(theta, rows)
            gradient += of_rows[0]
            hessian += of_rows[1]
        self._last_derivatives = {theta.tobytes(): (gradient, hessian)}
        return gradient, hessian

    def _derivatives_of_rows(self, theta: Array, rows: slice) -> tuple[Array, Array]:
        values = self.values[rows]
        row_weights = self.row_weights[rows]
        proba = self._proba(values, theta)
        weighted_proba = row_weights[:, None] * proba
        means = _mean_values(values, proba)
        expected_counts = weighted_proba.sum(axis=0)
        observed_counts = np.bincount(self.labels[rows], row_weights, self.n_classes)
        gradient = np.append(row_weights @ means, expected_counts - observed_counts)

        doubt = weighted_proba * (1 - proba)  # the variance of each row's count in each class
        matters = weighted_proba > NEGLIGIBLE_IN_ROW * doubt.max(axis=1, keepdims=True)
        matters |= weighted_proba > NEGLIGIBLE_IN_CLASS * doubt.sum(axis=0) / max(len(doubt), 1)
        row, k = np.nonzero(matters)
        centred = values[row, k]
        centred -= means[row]
        roots = np.sqrt(weighted_proba[row, k])
        centred *= roots[:, None]
        of_weights = centred.T @ centred
        # From the same entries, or leaving out the negligible ones could make it indefinite.
        entries = np.arange(len(k) + 1)
        by_class = sparse.csc_array((roots, k, entries), (self.n_classes, len(k))) @ centred
        by_row = sparse.csc_array((roots, row, entries), (len(values), len(k))) @ centred
        mixed = by_class - proba.T @ by_row
        # Each row of this sums to zero. That gives its diagonal without cancellation in heavy rows.
        of_biases = -weighted_proba.T @ proba
        np.fill_diagonal(of_biases, 0)
        np.fill_diagonal(of_biases, -of_biases.sum(axis=1))
        return gradient, np.block([[of_weights, mixed.T], [mixed, of_biases]])


def _mean_values(values: Array, proba: Array) -> Array:
    """(n, T): each term's mean over the classes, which is the gradient of the row's loss."""
    return (proba[:, None] @ values)[:, 0]
