"""`SoftSensorRegressor` within scikit-learn's tools."""

import numpy as np
import pytest

from bedlevel import InputError, SoftSensorRegressor
from tests.app.plants import fit, log, predict, rms, without

pandas = pytest.importorskip("pandas")
pytest.importorskip("sklearn")

FEW_ROWS = "it fits fewer than the 20 rows that a test on the newest results needs"
ORDER = "an estimate depends on the rows before it, if the check's data leads to a delay"
CANNOT_PASS = {
    "check_n_features_in_after_fitting": FEW_ROWS,
    "check_regressors_no_decision_function": FEW_ROWS,
    "check_fit2d_1feature": FEW_ROWS,
    "check_methods_sample_order_invariance": ORDER,
    "check_methods_subset_invariance": ORDER,
}


@pytest.fixture
def plant():
    frame = pandas.DataFrame(log())
    frame.index = pandas.to_datetime(frame.pop("time"))
    return frame.drop(columns="y"), frame["y"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_estimator_checks(in_process):
    from sklearn.utils import estimator_checks

    sensor = SoftSensorRegressor()
    results = estimator_checks.check_estimator(sensor, expected_failed_checks=CANNOT_PASS)
    assert sum(result["status"] == "passed" for result in results) > 40
    for result in results:
        if CANNOT_PASS.get(result["check_name"]) == FEW_ROWS:
            assert "Give at least 20 rows" in str(result["exception"])
    estimator_checks.check_dataframe_column_names_consistency("SoftSensorRegressor", sensor)


@pytest.mark.slow
def test_a_search_over_a_pipeline_finds_the_delay(plant):
    from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), SoftSensorRegressor(learner="linear"))
    grid = {"softsensorregressor__max_delay": [0, 5]}
    search = GridSearchCV(pipeline, grid, cv=TimeSeriesSplit(2), error_score="raise", n_jobs=2)
    assert list(search.fit(*plant).best_params_.values()) == [5]
    assert search.best_score_ > 0.8
    assert search.best_estimator_[-1].get_support(indices=True).tolist() == [0, 1]


def test_a_frame_gives_the_commands_model_in_any_order_of_rows(in_process, plant, tmp_path):
    from sklearn.metrics import r2_score

    (X, y), (path, _) = plant, fit(tmp_path, log(), "--learner", "linear")
    sensor = SoftSensorRegressor(learner="linear").fit(X[::-1], y[::-1])
    sensor.sensor_.save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == path.read_bytes()
    expected = predict(path, without(log(), "y"))["estimate"]
    np.testing.assert_allclose(sensor.predict(X[::-1]), expected[::-1], 1e-10)
    assert sensor.feature_names_in_[sensor.get_support()].tolist() == ["a", "b"]
    assert sensor.score(X, y) == pytest.approx(r2_score(y, expected))


def test_an_array_with_few_results_and_a_column_that_looks_like_a_time(in_process, plant):
    X, y = np.column_stack([plant[0], 1.7e9 - np.arange(600) ** 2]), plant[1].to_numpy()
    sensor = SoftSensorRegressor(learner="linear").fit(X, np.where(np.arange(600) % 3, np.nan, y))
    assert not hasattr(sensor, "feature_names_in_")
    assert sensor.get_support().tolist() == [True, True] + [False] * 5
    assert rms(sensor.predict(X) - y) < 0.3 < rms(sensor.predict(X[::-1])[::-1] - y)


def test_clone_and_bad_use(plant):
    from sklearn.base import clone

    sensor = clone(SoftSensorRegressor(exclude=["c"]).set_params(selector="laso"))
    assert repr(sensor) == "SoftSensorRegressor(selector='laso', exclude=['c'])"
    for call, words in [
        (lambda: sensor.fit(*plant), "Did you mean lasso"),
        (lambda: sensor.set_params(maxdelay=3), "Did you mean max_delay"),
        (lambda: SoftSensorRegressor().fit(plant[0], plant[1][1:]), "each of 600 rows"),
        (lambda: SoftSensorRegressor().fit(plant[0], plant[1][::-1]), "in another order"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
