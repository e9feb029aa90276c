"""A sensor goes on where it stopped, and takes lab results whenever they come."""

import io
import json
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.app.plants import fit, log, part, predict, rms, stamps, without
from tests.app.program import attempt, columns, refusal, save, slow, start, succeed, summary


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request, tmp_path_factory):
    options = "--recipe", request.param, "--include", "a,b", "--lab-delay", 3
    return fit(tmp_path_factory.mktemp("sensor"), log(), *options)[0]


@pytest.fixture
def table():
    """It reads 2 high, and has a result in every sixth row, a freeze, a silence and a shutdown."""
    table = log(1, 160, "ab")
    table["y"] = np.where(np.arange(160) % 6, np.nan, table["y"] + 2)
    table["b"][50:70] = table["b"][50]
    return part(table, np.r_[:80, 83:110, 130:160])


@pytest.fixture
def stream(monkeypatch, tmp_path):
    """Runs a sensor on the lines of a table. `before(k)` is called before line k is read."""

    def run(model, table, *options, before=lambda k: None):
        lines = save(tmp_path / "stream.csv", table).read_bytes().splitlines(keepends=True)

        class Line(io.RawIOBase):
            count = 0

            def readable(self):
                return True

            def readinto(self, buffer):
                before(self.count - 1)
                data, self.count = b"".join(lines[self.count : self.count + 1]), self.count + 1
                buffer[: len(data)] = data
                return len(data)

        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Line())))
        result = attempt("sensor", "predict", model, "-", "--json", *options)
        assert result.code == 0, result.err
        return columns(result.out), json.loads(result.err.splitlines()[-1])

    return run


def joined(*parts):
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, values in expected.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[name], values, rtol=0, atol=1e-8, err_msg=name)
        else:
            assert found[name].tolist() == values.tolist()


CLOCKS = {
    "dates": lambda table: table,
    "none": lambda table: without(table, "time"),
    "times of day": lambda table: table | {"time": np.array([t[11:] for t in table["time"]])},
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize(
    "ways", ["file stream file stream file", slow("stream file stream file stream")]
)
def test_several_runs_print_what_one_does(model, table, stream, tmp_path, ways, clock):
    """The cuts fall while a result is due, in the freeze, at the silence and at the shutdown."""
    table, state, found = CLOCKS[clock](table), ("--state", tmp_path / "state"), []
    for way, rows in zip(ways.split(), np.split(np.arange(137), [13, 55, 80, 107]), strict=True):
        run = predict if way == "file" else lambda *args: stream(*args)[0]
        found.append(run(model, part(table, rows), *state))
    assert_same(joined(*found), predict(model, table))


def test_runs_go_on_through_a_change_of_the_clock(model, stream, tmp_path):
    first = datetime(2024, 10, 27)
    times = [first + timedelta(minutes=10 * k - 60 * (k >= 18)) for k in range(40)]
    table, state = log(2, 40) | {"time": np.array(list(map(str, times)))}, tmp_path / "state"
    runs = [
        stream(model, part(table, rows), "--state", state)[0] for rows in np.split(np.r_[:30], [18])
    ]
    runs.append(predict(model, part(table, slice(30, None)), "--state", state))
    assert_same(joined(*runs), predict(model, table))


@pytest.mark.parametrize("way", ["file", "stream"])
def test_an_export_that_overlaps_the_last_gives_its_new_rows_and_results(
    model, table, stream, tmp_path, way
):
    state, early = ("--state", tmp_path / "state"), part(table, np.r_[:39])
    early["y"][36] = np.nan  # It is due in row 39.
    run = predict if way == "file" else lambda *args: stream(*args)[0]
    found = run(model, early, *state), run(model, part(table, slice(10, None)), *state)
    assert_same(joined(*found), predict(model, table))


def test_a_state_survives_a_kill(model, table, tmp_path):
    header, *lines = save(tmp_path / "plant.csv", table).read_text().splitlines(keepends=True)
    state = "--state", tmp_path / "state"
    with start("sensor", "predict", model, "-", *state, stdin=subprocess.PIPE) as process:
        process.stdin.write(header + "".join(lines[:60]))
        process.stdin.flush()
        answers = "".join(process.stdout.readline() for _ in range(61))
        process.kill()
    rest = predict(model, part(table, slice(60, None)), *state)
    assert_same(joined(columns(answers), rest), predict(model, table))


def test_states_that_are_refused_and_left_as_they_are(model, table, tmp_path):
    state, output = tmp_path / "state", tmp_path / "out.csv"
    plant = save(tmp_path / "p.csv", table)
    succeed("sensor", "predict", model, plant, "--state", state, "-o", output)
    text, answers = state.read_text(), output.read_text()
    other = fit(tmp_path, log(3), "--learner", "linear")[0]
    untimed = save(tmp_path / "untimed.csv", without(table, "time"))
    for words, content, arguments in [
        ("another model", text, [other, plant]),
        ("answered all its rows", text, [model, plant]),
        ("no times", text, [model, untimed]),
        ("damaged", text[:-99], [model, plant]),
        ("damaged", text.replace("AAAA", "AAAB", 1), [model, plant]),
        ("no sensor's state", model.read_text(), [model, plant]),
        ("another version", text.replace('"version": 1', '"version": 9'), [model, plant]),
    ]:
        state.write_text(content)
        assert words in refusal("sensor", "predict", *arguments, "--state", state, "-o", output)
        assert (state.read_text(), output.read_text()) == (content, answers)
    assert "also an input" in refusal("sensor", "predict", model, plant, "--state", plant)


def assert_same_estimates(found, expected):
    """A result that is later than the model's delay leaves the interval wider."""
    np.testing.assert_allclose(found["estimate"], expected["estimate"], rtol=0, atol=1e-8)


def with_late_lines(table, late):
    """Each result moves to a line of its own, which comes just before the row `late` rows on."""
    known = np.flatnonzero(~np.isnan(table["y"]))
    rows, own = np.arange(len(table["y"])), part(table, known)
    own |= {tag: own[tag] * np.nan for tag in own.keys() - {"time", "y"}}
    lines = joined(table | {"y": rows * np.nan}, own)
    return part(lines, np.argsort(np.append(rows, known + late - 0.5)))


def test_a_result_on_a_late_line_acts_as_in_the_finished_file(model, table, stream):
    table = part(table, np.r_[:80])
    found, scores = stream(model, with_late_lines(table, 18))
    assert_same_estimates(found, predict(model, table, "--lab-delay", 18))
    assert scores["results"] == 14
    assert scores["rmse"] == pytest.approx(rms(found["estimate"] - table["y"]))


def test_late_lines_in_the_night_of_a_sunday_are_no_change_of_the_clock(model, stream):
    times = [str(datetime(2024, 10, 27) + timedelta(minutes=10 * k)) for k in range(40)]
    table = log(2, 40, "ab") | {"time": np.array(times)}
    table["y"][np.arange(40) % 6 > 0] = np.nan
    lines, expected = with_late_lines(table, 5), predict(model, table, "--lab-delay", 5)
    assert_same_estimates(stream(model, lines)[0], expected)
    assert_same(predict(model, lines, "--lab-delay", 5), expected)


@pytest.mark.parametrize("opening", ["", "time,y\n"])
def test_results_that_are_appended_to_the_labs_file(model, table, stream, tmp_path, opening):
    """Each is half written when the line before its own arrives."""
    table, lab = part(table, np.r_[:80]), tmp_path / "lab.csv"
    lab.write_text(opening)

    def append(k):
        for late, piece in (17, slice(-9)), (18, slice(-9, None)):
            if 0 <= k - late < 80 and not np.isnan(y := table["y"][k - late]):
                line = f"{table['time'][k - late]},{y:.9f}\n"
                lab.write_text((lab.read_text() or "time,y\n") + line[piece])

    found, _ = stream(model, without(table, "y"), "--lab", lab, before=append)
    assert_same_estimates(found, predict(model, table, "--lab-delay", 18))


def test_a_lab_file_gives_a_later_run_the_results_that_it_has_gained(model, table, tmp_path):
    tags, results = without(table, "y"), {name: table[name] for name in ("time", "y")}
    state = "--state", tmp_path / "state"
    found = [
        predict(
            model,
            part(tags, rows),
            *state,
            "--lab",
            save(tmp_path / "lab.csv", part(results, known)),
        )
        for rows, known in [(np.r_[:39], np.r_[:36]), (np.r_[39:137], np.r_[:137])]
    ]
    assert_same(joined(*found), predict(model, table))


@pytest.mark.parametrize("way", ["file", "stream"])
def test_an_overlap_that_reaches_back_past_a_shutdown(model, table, stream, tmp_path, way):
    state = "--state", tmp_path / "state"
    run = predict if way == "file" else lambda *args: stream(*args)[0]
    found = run(model, part(table, slice(112)), *state), run(model, table, *state)
    assert_same(joined(*found), predict(model, table))


def test_a_late_result_for_no_row_leaves_a_stream_as_it_was(model, table, stream):
    """One was sampled before the stream began, and one during its shutdown."""
    table, strays = part(table, slice(40, None)), part(table, [0, 0])
    strays |= {"a": np.full(2, np.nan), "b": np.full(2, np.nan), "time": stamps(160)[[5, 120]]}
    lines = part(joined(table, strays), np.r_[:2, 97, 2:70, 98, 70:97])
    assert_same(stream(model, lines)[0], predict(model, table))


@pytest.mark.parametrize("way", ["file", "stream"])
def test_a_result_between_two_jittered_rows_counts_once(model, stream, tmp_path, way):
    """Row 20 comes 5 s early, and the sample was taken after it but before its nominal time."""
    tags, lab = without(log(1, 40, "ab"), "y"), tmp_path / "lab.csv"
    tags["time"][20], text = "2024-03-13 03:19:55", "time,y\n2024-03-13 03:19:58,91\n"
    lab.write_text(text)
    if way == "stream":
        grow = lambda k: k == 30 and lab.write_text(text + "2024-03-13 04:00:00,90\n")  # noqa: E731
        assert stream(model, tags, "--lab", lab, before=grow)[1]["results"] == 2
    else:
        options = "--lab", lab, "--state", tmp_path / "state", "-o", tmp_path / "out.csv"
        halves = (save(tmp_path / "p.csv", part(tags, rows)) for rows in np.split(np.r_[:40], 2))
        assert sum(summary("sensor", "predict", model, p, *options)["results"] for p in halves) == 1


def test_a_model_with_no_time_step_puts_no_new_result_on_an_old_row(table, tmp_path):
    model = fit(tmp_path, without(log(), "time"), "--learner", "linear")[0]
    table["y"][:42] = np.nan
    lab = "--lab", save(tmp_path / "lab.csv", {name: table[name] for name in ("time", "y")})
    tags, state = without(table, "y"), ("--state", tmp_path / "state")
    found = [predict(model, part(tags, rows), *lab, *state) for rows in (np.r_[:39], np.r_[39:137])]
    assert_same_estimates(
        part(joined(*found), slice(39, None)), part(predict(model, tags, *lab), slice(39, None))
    )


def test_a_wrongly_dated_last_line_does_not_block_the_state(model, table, tmp_path):
    early, state = part(table, np.r_[:40]), ("--state", tmp_path / "state")
    early["time"][-1] = early["time"][-1].replace("2024", "2025")
    predict(model, early, *state)
    runs = [predict(model, part(table, rows), *state) for rows in (np.r_[30:60], np.r_[50:137])]
    assert_same(joined(*runs), predict(model, part(table, slice(39, None))))


def test_a_stream_warns_once_as_soon_as_a_refit_is_due(model, tmp_path, monkeypatch):
    table = log(3, 100, "ab")
    table["y"] += 3 * (-1) ** np.arange(100)
    text = save(tmp_path / "plant.csv", table).read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    assert attempt("sensor", "predict", model, "-").err.count("warning: Fit again") == 1


def test_the_stored_state_still_opens(tmp_path):
    """It has answered the plant's first 30 lines. A new version of the format adds its own file."""
    stored = Path(__file__).parent / "stored"
    state = shutil.copy(stored / "sensor-state-v1.json", tmp_path)
    files = stored / "sensor-v1-default.json", stored / "sensor-v1-default-plant.csv"
    found = columns(succeed("sensor", "predict", *files, "--state", state))
    answers = columns((stored / "sensor-v1-default-answers.csv").read_text())
    rest = part(answers, slice(-len(found["time"]), None))
    assert 0 < len(rest["time"]) <= len(answers["time"]) - 30
    assert_same(without(found, "note"), rest)
