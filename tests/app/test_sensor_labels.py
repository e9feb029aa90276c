"""Text columns as inputs, and batches."""

import io

import numpy as np
import pytest

from bedlevel.app.files.plant.plant import Reading
from bedlevel.app.files.plant.whole import read_plant
from bedlevel.app.files.source import Source
from tests.app.plants import drifting, fit, log, part, predict, rms, stamps, without
from tests.app.program import columns, refusal, save, succeed

NAMES = "Red 1", "blue", "x=y"


def graded(seed, names=NAMES, shifts=(0, 3, -2)):
    table, made = log(seed, tags="ab"), np.resize(np.arange(len(names)).repeat(35), 600)
    return table | {"grade": np.array(names, object)[made], "y": table["y"] + np.take(shifts, made)}


def batched(seed):
    """The target is what has been fed so far. The batches differ in length."""
    rng = np.random.default_rng(seed)
    feeds = [2 + drifting(rng, rows) for rows in rng.integers(25, 40, 20)]
    lots = np.repeat([f"lot {k}" for k in range(20)], list(map(len, feeds)))
    y = np.concatenate(list(map(np.cumsum, feeds))) + rng.normal(0, 0.1, len(lots))
    return {"lot": lots, "feed": np.concatenate(feeds), "air": drifting(rng, len(lots)), "y": y}


@pytest.fixture(scope="module")
def by_grade(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("grades"), graded(0))[0]


@pytest.fixture(scope="module")
def by_batch(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("batches"), batched(0), "--batch", "LOT")


def test_each_grade_has_its_shift_however_it_is_spelt_or_logged(by_grade):
    table = graded(1)
    plain = predict(by_grade, without(table, "y"))
    assert rms((plain["estimate"] - table["y"])[5:]) < 0.13
    table["grade"] = np.array([f" {name.upper()}" for name in table["grade"]], object)
    table["grade"][np.arange(600) % 35 > 0] = ""
    table["grade"][40:44] = "#N/A", "Bad Input", "n/a", "I/O Timeout"
    found = predict(by_grade, without(table, "y"))
    for name in "estimate", "high", "status":
        np.testing.assert_array_equal(found[name], plain[name])


@pytest.mark.parametrize(
    "names", [("Normal", "Premium", "Off"), ("100", "2.5", "300X"), ("#2", "Baden", "None")]
)
def test_grades_that_look_like_switches_numbers_or_statuses(names, tmp_path):
    """They are logged on change, each time in a row that has one of the rare results."""
    table, later = graded(0, names), graded(1, names)
    table["grade"][np.arange(600) % 35 > 0], table["y"][np.arange(600) % 5 > 0] = "", np.nan
    model, found = fit(tmp_path, table, "--learner", "linear")
    assert "taken_as_missing" not in found
    assert rms((predict(model, without(later, "y"))["estimate"] - later["y"])[5:]) < 0.4


def test_words_in_one_file_are_no_readings_of_a_tag_that_another_spells_with_a_unit(tmp_path):
    table = log(tags="ab")
    first, second = part(table, slice(50)), part(table, slice(50, None))
    first["a"], second["a (bar)"] = np.resize(["Starting", "Purging"], 50), second.pop("a")
    sources = [Source(save(tmp_path / f"{k}.csv", t)) for k, t in enumerate([first, second])]
    plant = read_plant(sources, "y", Reading())
    assert plant.tags == ["a", "b"]
    np.testing.assert_array_equal(np.isnan(plant.values[:, 0]), np.arange(600) < 50)


@pytest.mark.parametrize("name", ["green", "7"])
def test_an_unseen_grade_is_outside(by_grade, name):
    table = without(graded(1), "y")
    table["grade"][100:] = name
    found = predict(by_grade, table)
    assert set(found["status"][100:]) == {"outside"}
    assert all("grade" in note for note in found["note"][100:])
    assert (found["high"] - found["low"])[110:].min() > 3


def test_a_grade_that_is_first_made_in_the_test_rows_is_learnt(tmp_path):
    table = graded(0)
    table["grade"][-40:], table["y"][-40:] = "new", log(0, tags="ab")["y"][-40:] + 6
    model, _ = fit(tmp_path, table)
    later = graded(1, ["new", "blue"], [6, 3])
    assert rms((predict(model, without(later, "y"))["estimate"] - later["y"])[5:]) < 0.5


def test_options_name_a_column_of_grades(tmp_path):
    _, found = fit(tmp_path, graded(0), "--exclude", "grade", "--learner", "linear")
    assert not any("grade" in entry["tag"] for entry in found["inputs"])
    _, found = fit(tmp_path, graded(0, shifts=[0] * 3), "--include", "Grade", "--learner", "linear")
    assert {entry["tag"] for entry in found["inputs"]} >= {f"grade={name}" for name in NAMES}


def test_text_that_is_no_input(tmp_path):
    table = log(tags="ab")
    table["verdict"] = np.array(["low", "good enough", "high"])[
        np.digitize(table["y"], [89.5, 90.5])
    ]
    table["comment"] = np.array([f"word{k % 30}" for k in range(600)])
    table["a"] = np.where(np.arange(600) < 9, ["Starting", "Calibrating"] * 300, table["a"])
    _, found = fit(tmp_path, table, "--learner", "linear")
    assert {entry["tag"] for entry in found["inputs"]} == {"a", "b"}
    assert {"tag": "comment", "reason": "text"} in found["set_aside"]
    assert found["missing_cells"] == 9


def test_a_running_total_is_learnt_and_whole_batches_are_held_out(by_batch):
    (model, found), table = by_batch, batched(1)
    answers = predict(model, without(table, "y"), "--batch", "LOT")
    assert rms(answers["estimate"] - table["y"]) < 0.15
    lots = batched(0)["lot"]
    assert lots[-found["test_rows"]] != lots[-found["test_rows"] - 1]
    assert {entry["tag"]: entry["direction"] for entry in found["effects"]}["feed"] == "raises"


def test_no_correction_crosses_into_the_next_batch(by_batch):
    table = batched(1)
    second = np.flatnonzero(table["lot"] == "lot 2")
    table["y"] = np.where(table["lot"] == "lot 1", table["y"] + 5, np.nan)
    found, alone = (predict(by_batch[0], t)["estimate"] for t in (table, without(table, "y")))
    assert found[second[0] - 1] - alone[second[0] - 1] > 4
    np.testing.assert_allclose(found[second], alone[second])


def test_batches_in_a_stream_that_goes_on_from_a_file(by_batch, tmp_path, monkeypatch):
    model, table, state = by_batch[0], part(batched(1), slice(120)), ("--state", tmp_path / "s")
    first = predict(model, part(table, slice(50)), *state)
    text = save(tmp_path / "rest.csv", part(table, slice(50, None))).read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    rest = columns(succeed("sensor", "predict", model, "-", *state))
    for name in "estimate", "low":
        np.testing.assert_allclose(np.append(first[name], rest[name]), predict(model, table)[name])


def test_a_column_of_batches_must_be_there(by_batch, tmp_path):
    plant = save(tmp_path / "p.csv", batched(1))
    assert "lot" in refusal("sensor", "rank", plant, "--target", "y", "--batch", "lott")
    plant = save(tmp_path / "p.csv", without(batched(1), "lot"))
    assert "no tag lot" in refusal("sensor", "predict", by_batch[0], plant)


@pytest.mark.parametrize("action", ["fit", "rank"])
def test_a_reading_names_no_batches(tmp_path, action):
    plant = save(tmp_path / "p.csv", log(rows=100))
    options = "--target", "y", "--batch", "A", "-o", tmp_path / "out"
    assert "a starts a new batch in 99 of the 100" in refusal("sensor", action, plant, *options)


def test_batches_of_two_rows_are_read(tmp_path):
    plant = save(tmp_path / "p.csv", log(rows=100) | {"lot": np.arange(50).repeat(2)})
    assert read_plant([Source(plant)], "y", Reading(batch="lot")).restarts.sum() == 50


@pytest.mark.parametrize("lost", [np.r_[:15], np.r_[70:85]], ids=["first rows", "shutdown"])
def test_a_batch_whose_beginning_is_unknown_is_starting(tmp_path, lost):
    table = batched(1)
    table["lot"] = np.repeat(["#1", "#2", "#3"], [35, 55, len(table["y"]) - 90])
    table["y"] = np.concatenate([np.cumsum(feed) for feed in np.split(table["feed"], [35, 90])])
    table = part(table | {"time": stamps(len(table["y"]))}, np.setdiff1d(np.r_[:110], lost))
    timed = batched(0) | {"time": stamps(len(batched(0)["y"]))}
    found = predict(
        fit(tmp_path, timed, "--batch", "lot", "--learner", "linear")[0], without(table, "y")
    )
    wrong = np.abs(found["estimate"] - table["y"]) > 5
    assert wrong.any()
    assert "ok" not in found["status"][wrong]
    assert (table["y"] < found["high"])[wrong].all()
    assert set(found["status"][-15:]) == {"ok"}


def test_a_column_with_the_name_of_the_batchs_age_is_set_aside(tmp_path):
    table = batched(0)
    plant = save(tmp_path / "p.csv", table | {"lot age": table["air"] ** 2})
    assert read_plant([Source(plant)], "y", Reading(batch="lot")).tags == ["lot age", "feed", "air"]


def test_results_only_at_the_ends_of_batches(tmp_path):
    def with_ends(table):
        ends = np.append(table["lot"][1:] != table["lot"][:-1], True)
        return table | {"y": np.where(ends, table["y"], np.nan)}

    lots = [batched(seed) for seed in (0, 2, 3)]
    history = {name: np.concatenate([each[name] for each in lots]) for name in lots[0]}
    model, _ = fit(tmp_path, with_ends(history), "--batch", "lot")
    table = batched(1)
    found = predict(model, with_ends(table))
    assert rms(found["estimate"] - with_ends(table)["y"]) < 0.5
    assert np.abs(found["estimate"] - table["y"])[found["status"] == "ok"].max() < 5
