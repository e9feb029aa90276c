"""A table from Python goes through the same grid and the same sensor as a file."""

import pickle

import numpy as np
import pytest

import bedlevel
from bedlevel.app import api
from tests.app.plants import LINEAR, fit, log, part, predict, rms, stamps, without
from tests.app.program import columns, save, succeed, summary

pandas = pytest.importorskip("pandas")
pytestmark = pytest.mark.usefixtures("in_process")

ROWS = np.r_[:200, 203:400, 500:600]  # They leave a short gap and a shutdown.


def frame(table):
    return pandas.DataFrame(without(table, "time"), pandas.to_datetime(table["time"]))


def assert_same(found, expected):
    for name in "estimate", "low", "high":
        np.testing.assert_allclose(found[name], expected[name], 1e-10)
    for name in "status", "note":
        assert list(found[name]) == list(expected[name])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("sensor"), part(log(), ROWS), *LINEAR)[0]


@pytest.fixture
def sensor(path):
    return bedlevel.load_model(path)


@pytest.fixture
def today():
    """With a lab result in every seventh row, and a tag that is missing for a while."""
    table = log(seed=1)
    table["y"][np.arange(600) % 7 > 0], table["a"][50:53] = np.nan, np.nan
    return part(table, ROWS)


FORMS = {
    "oldest first": frame,
    "newest first": lambda table: frame(table)[::-1],
    "shuffled": lambda table: frame(table).sample(frac=1, random_state=0),
    "a column of times": lambda table: pandas.DataFrame(table)[::-1],
    "an index of text": lambda table: pandas.DataFrame(table).set_index("time")[::-1],
    "an index named as a tag": lambda table: frame(table).rename_axis("f")[::-1],
    "nullable numbers": lambda table: frame(table).convert_dtypes(),
    "a dict of series": lambda table: dict(frame(table)[::-1].items()),
    "a dict": lambda table: table,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_gives_the_commands_model(form, path, tmp_path):
    table = FORMS[form](part(log(), ROWS))
    bedlevel.fit_sensor(table, "y", learner="linear").save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("form", list(FORMS)[:-2])
def test_a_frame_gives_the_commands_rows_on_its_index(form, path, sensor, today):
    table, expected = FORMS[form](today), predict(path, today)
    found = sensor.predict(table)
    assert found.index.equals(table.index)
    assert_same(found.sort_index(), part(expected, np.isin(expected["time"], today["time"])))
    assert {"starting", "held", "ok"} <= set(found["status"])


def test_a_path_gives_the_commands_rows_with_their_times(path, sensor, today, tmp_path):
    found, expected = sensor.predict(save(tmp_path / "p.csv", today)), predict(path, today)
    assert_same(found, expected)
    assert list(found["time"]) == list(expected["time"])


@pytest.mark.filterwarnings("ignore::bedlevel.InputWarning")
@pytest.mark.parametrize("zone", ["Europe/Berlin", None])
def test_both_passes_through_a_repeated_hour_keep_their_own_estimates(zone, sensor):
    table = without(log(rows=60), "time")
    times = pandas.date_range("2024-10-26 22:00", periods=60, freq="10min", tz="Europe/Berlin")
    found = sensor.predict(pandas.DataFrame(table, times if zone else times.tz_localize(None)))
    assert_same(found, sensor.predict(table))


def finer():
    return log(rows=120) | {"time": stamps(120, minutes=3)}


def test_finer_rows_get_the_latest_estimate_and_never_a_later_one(path, sensor):
    expected, table = frame(predict(path, finer())), frame(finer())
    assert_same(sensor.predict(table), expected.reindex(table.index, method="ffill"))


def test_coarser_rows_are_refused(sensor):
    with pytest.raises(bedlevel.InputError, match=r"^the table: .*10 min"):
        sensor.predict(frame(log())[::6])


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize("kind", ["timed", "finer", "untimed"])
def test_many_calls_give_what_one_gives(kind, size, sensor, today):
    some = part(today, np.r_[45:60, 190:210, 390:410])
    table = frame(finer())[:55] if kind == "finer" else frame(some)
    table = table.reset_index(drop=True) if kind == "untimed" else table
    stream, found = sensor.stream(), []
    for start in range(0, len(table), size):
        found.append(stream.predict(table.iloc[start : start + size]))
        with pytest.raises(bedlevel.InputError, match=r"elapsed times|count time differently"):
            stream.predict(table.iloc[:1].set_axis(pandas.to_timedelta([1], "min")))
        stream = pickle.loads(pickle.dumps(stream))
    assert_same(pandas.concat(found), sensor.predict(table))


def test_a_stream_takes_single_values_and_scores_as_the_command(path, sensor, today, tmp_path):
    table, stream = part(today, slice(80)), sensor.stream()
    for row in range(80):
        stream.predict(part(table, row) if row % 2 else frame(table).iloc[row])
    told = summary("sensor", "predict", path, save(tmp_path / "p.csv", table), "-o", tmp_path / "o")
    for name in "rows", "results", "rmse", "bias", "interval_coverage", "refit":
        assert stream.summary[name] == pytest.approx(told[name])
    assert told["results"] > 5


def test_a_late_result_corrects_the_rows_that_follow(sensor):
    table = frame(log(seed=2))
    tags, high = table.drop(columns="y"), table["y"][:300:10] + 1
    stream = sensor.stream()
    stream.predict(tags[:300])
    corrected = stream.predict(tags[300:303], lab=high)["estimate"]
    assert stream.summary["results"] >= 29
    assert (corrected > sensor.predict(tags[:303])["estimate"][300:]).all()


@pytest.mark.parametrize("kind", [np.asarray, pandas.DataFrame])
def test_columns_that_are_only_numbered(kind):
    rows = np.column_stack(list(without(log(), "time").values()))
    rows[5], rows[-1] = np.arange(7), np.nan  # One is like the header, and one is empty.
    sensor = bedlevel.fit_sensor(kind(rows), 6, learner="linear", exclude=[2])
    assert {(tag["tag"], tag["delay"]) for tag in sensor.summary["inputs"]} == {("0", 0), ("1", 3)}
    estimates = np.asarray(sensor.predict(kind(rows[:, :6]))["estimate"])
    assert rms((estimates - rows[:, 6])[20:]) < 0.3


def test_grades_batches_and_a_lab_table(tmp_path):
    table, rows = log(), np.arange(600)
    table |= {"grade": np.where(rows // 40 % 2, "fine", "coarse"), "lot": rows // 50}
    table["y"] += table["grade"] == "fine"
    lab = {"time": stamps(600, offset=2)[::2], "y": table.pop("y")[::2]}
    options = "--batch", "lot", "--lab", save(tmp_path / "lab.csv", lab)
    path, _ = fit(tmp_path, table, *LINEAR, *options)
    given = frame(table).astype({"grade": "category"})
    sensor = bedlevel.fit_sensor(given, "y", lab=frame(lab)["y"], learner="linear", batch="lot")
    sensor.save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == path.read_bytes()
    assert any(tag["tag"].startswith("grade=") for tag in sensor.summary["inputs"])
    assert_same(sensor.predict(given), predict(path, table))


def test_rank(tmp_path):
    plant = save(tmp_path / "p.csv", log())
    expected = columns(succeed("sensor", "rank", plant, "--target", "y", "--exclude", "c"))
    found = bedlevel.rank(frame(log())[::-1], "y", exclude="c")
    pandas.testing.assert_frame_equal(found, pandas.DataFrame(expected), False, rtol=1e-5)


def test_the_first_interface_still_serves(tmp_path):
    rng = np.random.default_rng(0)
    table = {tag: rng.normal(size=1000) for tag in ("feed", "reflux", "steam")}
    table["purity"] = 90 + np.tanh(np.roll(table["reflux"], 4)) + rng.normal(0, 0.05, 1000)
    sensor = api.fit_sensor(table, "purity", exclude=["steam"])
    assert [(tag["tag"], tag["delay"]) for tag in sensor.summary["inputs"]] == [("reflux", 4)]
    sensor.save(tmp_path / "sensor.json")
    result = api.load_sensor(tmp_path / "sensor.json").predict({"reflux": table["reflux"]})
    assert np.std((result["estimate"] - table["purity"])[4:]) < 0.06


def test_late_results_count_once_though_they_come_within_a_step(sensor):
    table, stream = frame(finer()), sensor.stream()
    tags = table.drop(columns="y")
    stream.predict(tags[:41])  # up to 02:00
    for row, results in (41, [10]), (42, [20]), (43, []), (44, [30]), (47, []):
        stream.predict(tags.iloc[[row]], lab=table["y"].iloc[results] if results else None)
    assert stream.summary["results"] == 3


def test_a_stream_takes_calls_that_have_no_new_result(sensor):
    table = frame(log(seed=2, rows=30))
    lab, stream = table.pop("y")[1::4] + 1, sensor.stream()
    rows = [stream.predict(table[t:t], lab=lab[t:t]) for t in table.index]
    assert_same(pandas.concat(rows), sensor.predict(table, lab=lab))
    assert stream.summary["results"] >= 7


def test_results_wait_for_their_rows(sensor):
    table, stream = frame(log(seed=2, rows=60)), sensor.stream()
    lab = table.pop("y")[::5] + 1
    rows = [stream.predict(table[:20], lab=lab), *map(stream.predict, [table[20:40], table[40:]])]
    assert_same(pandas.concat(rows), sensor.predict(table, lab=lab))


def test_a_stream_does_not_hoard_the_results_that_it_has_used(sensor):
    table, stream, sizes = frame(finer()), sensor.stream(), []
    lab = frame(log(rows=2000))["y"].shift(-2000, "10min")
    for start in 0, 12, 24:  # Each call ends within a step.
        stream.predict(table[start : start + 12], lab=lab)
        sizes.append(len(pickle.dumps(stream)))
    assert sizes[-1] - sizes[0] < lab.nbytes


def test_a_stream_goes_on_after_a_wrong_date(sensor):
    table, stream = frame(log(seed=2, rows=70)), sensor.stream()
    stream.predict(table[:50])
    stream.predict(table[50:51].shift(400, "D"))
    with pytest.warns(bedlevel.InputWarning, match="starts afresh"):
        rows = [stream.predict(table[51:60]), stream.predict(table[60:])]
    assert_same(pandas.concat(rows), sensor.predict(table[51:]))


def test_rank_refuses_an_output_that_it_would_not_write(tmp_path):
    with pytest.raises(bedlevel.InputError, match="output is not an option"):
        bedlevel.rank(log(), "y", output=tmp_path / "ranking.csv")


@pytest.mark.parametrize("zones", [("Europe/Berlin", None), (None, "America/New_York")])
def test_a_stream_refuses_times_with_and_without_a_zone(zones, sensor):
    table, stream = frame(log(rows=20)), sensor.stream()
    stream.predict(table[:10].tz_localize(zones[0]))
    with pytest.raises(bedlevel.InputError, match="offset from UTC"):
        stream.predict(table[10:].tz_localize(zones[1]))
    assert_same(stream.predict(table[10:].tz_localize(zones[0])), sensor.predict(table)[10:])


def test_a_stream_refuses_coarser_rows_that_come_singly(sensor):
    table, stream = frame(log())[:60:6], sensor.stream()
    with pytest.raises(bedlevel.InputError, match=r"apart.*10 min"):
        for time in table.index:
            stream.predict(table[time:time])


def test_a_stream_keeps_one_copy_of_a_result_that_is_given_again(sensor):
    table, stream, sizes = frame(log()), sensor.stream(), []
    for row in range(3):
        stream.predict(table[row : row + 1], lab=table["y"])
        sizes.append(len(pickle.dumps(stream)))
    assert sizes[-1] - sizes[0] < table["y"].nbytes


def test_the_index_comes_before_another_column_of_dates(path, sensor, today, tmp_path):
    table = frame(today)
    other = table.assign(serviced=table.index[::-1])
    assert_same(sensor.predict(other), sensor.predict(table))
    chosen = sensor.predict(other, time="serviced")
    assert_same(chosen, sensor.predict(table.set_axis(table.index[::-1])))
    table = frame(part(log(), ROWS)).assign(serviced=pandas.Timestamp("2020-01-01"))
    bedlevel.fit_sensor(table, "y", learner="linear").save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == path.read_bytes()


@pytest.mark.filterwarnings("error")
def test_numbered_rows_with_gaps_or_in_reverse_get_a_warning(sensor):
    timed = pandas.DataFrame(log(rows=30))
    table = timed.drop(columns="time")
    for rows in table[::-1], table.drop(7):
        with pytest.warns(bedlevel.InputWarning, match="does not rise evenly"):
            sensor.predict(rows)
    for rows, time in (table[4::2], None), (timed.drop(7), None), (table.drop(7), "none"):
        assert sensor.predict(rows, time=time).index.equals(rows.index)


def test_options_in_pythons_own_types(sensor):
    table = frame(log()).rename(columns={"c": " c, m3/h "})
    units = pandas.concat([table.assign(unit="A"), (table + 9).assign(unit="B")])
    fitted = bedlevel.fit_sensor(
        units, "y", learner="linear", where={"unit": "A"}, include=[" c, m3/h "]
    )
    assert sorted(tag["tag"] for tag in fitted.summary["inputs"]) == ["a", "b", "c, m3/h"]
    assert "for y from " in repr(fitted)
    with pytest.raises(bedlevel.InputError, match="number of time steps"):
        sensor.predict(table, lab_delay=pandas.Timedelta("30min"))
    with pytest.raises(bedlevel.InputError, match="is a Series"):
        bedlevel.fit_sensor(table, table["y"])
