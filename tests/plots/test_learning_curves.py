import numpy as np

from bayesnb import BayesianNB, plots


def test_a_curve_keeps_one_test_set_when_a_class_is_small():
    """The small class is noise, so it is always wrong. It must not leave the test set."""
    y = np.repeat([0, 1, 2], [40, 40, 10])
    X = np.where(y == 1, "b", "a")[:, None]
    model = BayesianNB(class_prior=[0.45, 0.45, 0.1]).fit(X, y)
    errors = plots.learning_curves(model, X, y, repeats=2).axes[0].lines[-1].get_ydata()
    np.testing.assert_allclose(errors, 3 / 27)
