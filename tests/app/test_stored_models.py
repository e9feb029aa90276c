"""A model file of each released format version opens, and gives the answers that it gave then.

Never regenerate the files in stored/. A new format version adds its own.
"""

from pathlib import Path

import numpy as np
import pytest

from tests.app.program import columns, succeed

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["probe-v1"])
@pytest.mark.parametrize(
    ("estimator", "options", "tolerance"),
    [("networks", ["--network-only"], 1e-5), ("posterior", [], 0.01)],  # the posterior is sampled
)
def test_stored_model_gives_its_stored_depths(name, estimator, options, tolerance):
    now = succeed("estimate", STORED / f"{name}.json", STORED / f"{name}-frames.csv", *options)
    now, then = columns(now), columns((STORED / f"{name}-{estimator}.csv").read_text())
    assert now["status"].tolist() == then["status"].tolist()
    for column in "depth", "depth_low", "depth_high":
        np.testing.assert_allclose(now[column], then[column], atol=tolerance)
