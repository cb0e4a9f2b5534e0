"""The posterior's mode, by Newton's method with the weights kept at or above zero."""

import numpy as np
import scipy

from bayesnb._util.arrays import Array
from bayesnb.seminaive.weights.loss import LogLoss
from bayesnb.seminaive.weights.prior import GaussianPrior

MAX_STEPS = 100  # a safeguard, since about ten are usual
MIN_GAIN = 1e-4  # in nats: a step that promises less is not taken


def find_mode(
    loss: LogLoss, prior: GaussianPrior, start: Array | None = None
) -> tuple[Array, Array]:
    """The θ with the least loss plus prior cost, and that sum's Hessian there."""

    def cost(theta: Array) -> float:
        return loss(theta) + prior.cost(theta)

    # At zero no probability is near 0 or 1, where the Hessian would vanish.
    theta = np.zeros(len(prior.mean)) if start is None else start
    current_cost = cost(theta)
    for _ in range(MAX_STEPS):
        gradient, hessian = loss.derivatives(theta)
        gradient = gradient + prior.precision @ (theta - prior.mean)
        hessian = hessian + prior.precision
        hessian += 1e-12 * np.diag(hessian.diagonal())  # or rounding could hide the prior's part
        step = _minimise_quadratic(theta, gradient, hessian, loss.n_classes) - theta
        promised_gain = -gradient @ step
        if promised_gain < MIN_GAIN:
            break
        # Armijo's rule: halve the step until it gives a little of what it promised.
        for size in 0.5 ** np.arange(40):
            new_cost = cost(theta + size * step)
            if new_cost <= current_cost - 1e-4 * size * promised_gain:
                break
        theta = theta + size * step
        current_cost = new_cost
    return theta, hessian


def _minimise_quadratic(theta: Array, gradient: Array, hessian: Array, n_classes: int) -> Array:
    """Where the cost's quadratic approximation around θ is least, given that w ≥ 0.

    With the Hessian as RᵀR, that is a least-squares problem: make Rθ near to `goal`. R is upper
    triangular, so with the biases first, its lower rows are a problem in the weights alone.
    """
    order = np.roll(np.arange(len(theta)), n_classes)
    # NumPy's Cholesky, since SciPy's BLAS has threads of its own that would compete with NumPy's.
    root = np.linalg.cholesky(hessian[np.ix_(order, order)]).T
    goal = root @ theta[order] - scipy.linalg.solve_triangular(root, gradient[order], trans="T")
    b = slice(None, n_classes)
    w = slice(n_classes, None)
    weights = np.empty(0)
    if len(theta) > n_classes:
        weights, _ = scipy.optimize.nnls(root[w, w], goal[w], maxiter=30 * len(theta))
    biases = scipy.linalg.solve_triangular(root[b, b], goal[b] - root[b, w] @ weights)
    return np.append(weights, biases)
