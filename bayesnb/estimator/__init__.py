"""`BayesianNB`. Its methods are in three layers: fitting, predicting and inspecting."""

from typing import Any

from bayesnb.estimator.inspecting import Inspecting
from bayesnb.tags import saved


@saved("BayesianNB")
class BayesianNB(Inspecting):
    """Naive Bayes with a full posterior over its parameters.

    Parameters
    ----------
    families
        None chooses each column's family from the data. One family applies to every column. A
        dict from a column, or a tuple of columns, to a family sets those, and the rest are chosen.
    alpha
        The Dirichlet concentration, which is Laplace's λ: a number ≥ 0, "evidence" to choose it
        from the data, or a `Prior`, which needs MCMC. A family's own `alpha` overrides it.
    class_alpha
        The same for the class probabilities. None shares `alpha`; 0 is scikit-learn's behaviour.
    class_prior
        Fixed class probabilities, in `classes_` order or keyed by label; "uniform"; or
        `Prior("Dirichlet", a=counts)`. The training labels then say nothing about them.
    estimate
        "predictive" integrates the parameters out. "mean", "map" and "mle" plug a point in.
    inference
        "conjugate" for the closed form, or "mcmc" for NUTS.
    loss
        `loss[true][decided]`: an array in `classes_` order, or a DataFrame or dict of dicts,
        which may have extra decisions. None is 0-1 loss.
    draws, chains
        Draws per chain, and chains, under both kinds of inference.
    tune, target_accept, progress
        NUTS's warm-up draws per chain, its target acceptance rate, and its progress bar.
    random_state
        Fixes every draw. With None, each fit picks a seed and keeps it.

    Examples
    --------
    >>> from bayesnb import BayesianNB, datasets
    >>> X, y = datasets.li_hang()
    >>> BayesianNB().fit(X, y).predict_proba([[2, "S"]]) * 43
    array([[28., 15.]])
    """

    def __init__(
        self,
        families: Any = None,
        *,
        alpha: Any = 1.0,
        class_alpha: Any = None,
        class_prior: Any = None,
        estimate: str = "predictive",
        inference: str = "conjugate",
        loss: Any = None,
        draws: int = 1000,
        chains: int = 4,
        tune: int = 500,
        target_accept: float = 0.9,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store the constructor's arguments untouched, as scikit-learn requires."""
        self.__dict__.update({name: v for name, v in arguments.items() if name != "self"})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def load(path: Any) -> BayesianNB:
    """Open a model that `save` wrote."""
    from bayesnb import presets, storage, tags  # noqa: F401 - presets registers its tags

    content = storage.read(path)
    try:
        model = tags.CLASSES[content["estimator"]](**content["arguments"])
        model._adopt(content["statistics"], content["solution"], content["classes_declared"])
        model.metadata_ = content["metadata"]
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise storage.damaged(path, f"its contents make no model ({error!r})") from error
    return model
