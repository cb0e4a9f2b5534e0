"""docs/pymc.md, run as it is written. It is the one test that samples a user's model."""

import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytest

from tests.bridges.arviz.test_datatree import assert_labels_match
from tests.test_docs import blocks

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Found chain dimension")
def test_the_workflow_runs_and_its_claims_hold():
    page = {}
    exec("\n".join(blocks("docs/pymc.md", "python")), page)
    assert len(plt.get_fignums()) >= 9
    plt.close("all")
    az = page["az"]
    assert page["checks"]["r_hat"].astype(float).max() < 1.05
    posterior = page["sampled"]["posterior"].dataset
    assert_labels_match(page["checks"]["mean"], posterior.mean(["chain", "draw"]))
    assert page["divergences"] == 0
    assert page["mean_losses"].idxmin() == "partial pooling"
    assert page["draws"].mean(["chain", "draw"]).std() < page["raw"].std(ddof=0)
    assert "spread" in page["clinic_a"].to_datatree()["posterior"]
    joint, labels = (az.psense_summary(page[name], var_names="mu") for name in ("joint", "tree"))
    assert joint["diagnosis"].str.contains("conflict").sum() > 1
    assert np.allclose(joint["prior"], labels["prior"])
    assert labels["likelihood"].median() < joint["likelihood"].median()

    with page["hierarchy"]:
        prior = pm.sample_prior_predictive(3, compile_kwargs={"mode": "FAST_COMPILE"})
    assert prior["prior_predictive"]["x_code"].dims[2] == "row"
