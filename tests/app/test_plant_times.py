"""Readings reach the right rows of the time grid, from files and from a stream alike."""

import io
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from bedlevel.app.files.plant.plant import Reading
from bedlevel.app.files.plant.stream import stream_plant
from bedlevel.app.files.source import Source
from bedlevel.app.runtime.errors import InputError
from tests.app.plant_logs import Files, assert_same, at, log

NAN = np.nan
MODEL = {"tags": ["a"], "step": 600, "gap": 6000}
AUTUMN = datetime(2024, 10, 27)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def both(files, text, **options):
    plant = files.read(text, **MODEL | options)
    assert_same(files.stream(text, **MODEL | options), plant)
    return plant


def on_change(seed, count=300):
    rng = np.random.default_rng(seed)
    waits = rng.choice([1, 3, 300, 597, 600, 600, 603, 1200, 9000], count)
    cells = np.where(
        rng.random((count, 2)) < 0.3, "", rng.integers(99, size=(count, 2)).astype(str)
    )
    return [(time, *row) for time, row in zip(np.cumsum(waits), cells, strict=True)]


def test_a_row_takes_the_last_reading_before_it(files):
    rows = [(0, 1, ""), (100, 2, 7), (550, 3, ""), (601, 4, ""), (2400, 5, 8), (9000, 6, "")]
    plant = both(files, log([*rows, (9010, 7, 9)]))
    assert plant.times == [at(time) for time in (0, 600, 1200, 1800, 2400, 9000, 9600)]
    assert_array_equal(plant.values[:, 0], [1, 3, 4, NAN, 5, 6, 7])
    assert_array_equal(plant.target, [NAN, 7, NAN, NAN, 8, NAN, 9])
    assert np.flatnonzero(plant.restarts).tolist() == [0, 5]


@pytest.mark.parametrize("seed", range(4))
def test_stream_and_file_agree_and_later_rows_change_nothing(files, seed):
    rows = on_change(seed)
    whole, part = both(files, log(rows)), files.read(log(rows[:150]), **MODEL)
    count = len(part.times) - 1
    assert part.times[:count] == whole.times[:count]
    assert_array_equal(part.values[:count], whole.values[:count])


@pytest.mark.parametrize("step", [10, 60, 600, 3600])
def test_jitter_leaves_each_row_one_row(files, step):
    times = step * np.arange(200) + np.random.default_rng(step).integers(-1, 2, 200)
    text = log([(time, k % 7, k) for k, time in enumerate(times)])
    plant = files.read(text)
    assert (plant.reading.step, plant.times) == (step, list(map(at, times)))
    assert_array_equal(plant.target, np.arange(200))
    assert_same(files.stream(text, **vars(plant.reading)), plant)


@pytest.mark.parametrize("interval", [1, 5, 60, 300])
def test_finer_data_is_brought_to_the_step(files, interval):
    plant = both(files, log([(time, time, -time) for time in range(0, 1801, interval)]))
    assert plant.values[:, 0].tolist() == (-plant.target).tolist() == [0, 600, 1200, 1800]


def test_absent_rows_come_back_empty(files):
    kept = np.flatnonzero(np.arange(2500) % 7 != 3)
    plant = files.read(log([(60 * k, k / 2, 0, -k) for k in kept], "time,a,spare,y"))
    assert_array_equal(plant.values[kept, 0], kept / 2)
    assert np.isnan(plant.values[3::7]).all()
    assert plant.report["rows_without_readings"] == 2500 - len(kept)


def test_coarser_data_is_refused(files):
    text = log([(1200 * k, k % 3, k) for k in range(9)])
    for read in files.read, files.stream:
        with pytest.raises(InputError, match="20 min apart, and the model's step is 10 min"):
            read(text, **MODEL)
    fitted = files.read(text, step=600)  # but a model reads the data that it was fitted on
    assert_same(files.read(text, tags=["a"], **vars(fitted.reading)), fitted)


def test_a_quiet_spell_is_no_shutdown(files):
    times = np.cumsum(np.random.default_rng(0).exponential(400, 2000)).round()
    times[1000:] += 86400
    plant = files.read(log([(time, k % 7, k) for k, time in enumerate(np.unique(times))]))
    assert (plant.reading.step, plant.restarts.sum()) == (120, 2)


def test_tags_logged_in_turn_keep_their_own_step(files):
    rows = [(600 * k + 200 * n, tag, k % 4) for k in range(9) for n, tag in enumerate("aby")]
    plant = files.read(log(rows, "time,tag,value"))
    assert plant.reading.step == 600
    assert_array_equal(plant.values[:3], [[0, NAN], [1, 0], [2, 1]])
    assert_array_equal(plant.target[:3], [0, 1, 2])


def test_lab_values_join_the_row_before(files):
    text = log([(time, time) for time in (0, 600, 1200, 9000, 9600)], "time,a")
    results = [(-5, 1), (599, 2), (1200, 3), (1300, 4), (5000, 5), (9700, 6), (20_000, 7)]
    lab = log(results[::-1], "Sample time,Y [%]")
    plant = both(files, text, lab=lab)
    assert_array_equal(plant.target, [2, NAN, 3, NAN, 6])
    assert (plant.report["target"], plant.report["target_values_unused"]) == ("Y [%]", 4)
    assert_same(files.read(lab, text), plant)
    with pytest.raises(InputError, match="no time column"):
        files.read("a\n1\n2\n", lab=lab)
    with pytest.raises(InputError, match="offset from UTC"):
        files.read(text, lab="time,y\n2024-03-13T00:00Z,1\n")


def test_files_are_joined_in_time(files):
    rows = [(600 * k, k % 4, k % 3) for k in range(12)]
    extra = log([(600 * k, k % 2) for k in range(12)], "TIME,b")
    plant = files.read(log(rows[5:], "time,A,Y"), log(rows[:7]), extra)
    assert (plant.tags, plant.report["repeated_times"]) == (["a", "b"], 2)
    assert plant.values.tolist() == [[k % 4, k % 2] for k in range(12)]
    assert files.read("a,y\n3,1\n", "y,a\n2,1\n").values.tolist() == [[3], [1]]


def test_one_file_settles_the_dates_of_another(files):
    plant = files.read("time,a\n12/03/2024,1\n13/03/2024,2\n", lab="time,y\n12/03/2024,5\n")
    assert_array_equal(plant.target, [5, NAN])


def test_of_two_readings_at_one_time_the_first_stands(files):
    rows = [(0, 1, 1), (600, 2, 2), (600, 9, 2), (700, 3, ""), (700, 9, 3), (1200, "", "")]
    plant = both(files, log(rows))
    assert plant.values[:, 0].tolist() == plant.target.tolist() == [1, 2, 3]
    assert (plant.report["repeated_times"], plant.report["differing_repeats_dropped"]) == (2, 2)


@pytest.mark.parametrize("step", [600, 3600])
def test_a_clock_put_back_loses_nothing(files, step):
    times = [*range(0, 3 * 3600, step), *range(2 * 3600, 5 * 3600, step)]
    rows = [(time, k % 5) for k, time in enumerate(times)]
    options = {"lab": log([(4 * 3600, 7)], "time,y", AUTUMN), "step": step, "gap": 10 * step}
    plant = both(files, log(rows, "time,a", AUTUMN), **options)
    assert plant.times == [at(time, AUTUMN) for time in times]
    assert plant.values[:, 0].tolist() == [value for _, value in rows]
    assert plant.target[times.index(4 * 3600)] == 7
    assert plant.report["repeated_hours_kept"] == ["2024-10-27 02:00:00"]
    assert_same(files.read(log(rows[::-1], "time,a", AUTUMN), **MODEL | options), plant)
    long = [(time, tag, value) for time, value in rows for tag in "ab"]
    assert_same(files.read(log(long, "time,tag,value", AUTUMN), **MODEL | options), plant)


def test_offsets_are_honoured_and_printed(files):
    times = ["2024-10-27 02:50:00+02:00", "2024-10-27 02:00:00+01:00", "2024-10-27 02:10:00+01:00"]
    text = "time,a\n" + "".join(f"{time},{k}\n" for k, time in enumerate(times))
    plant = both(files, text, lab="time,y\n2024-10-27T01:05Z,4\n")
    assert plant.times == times
    assert_array_equal(plant.target, [NAN, 4, NAN])


def test_a_stream_answers_before_the_next_line_and_survives_bad_ones(monkeypatch, capsys):
    lines = [
        ("Title\ntime,a,y\n,kg/h,%\n" + f"{at(0)},1,", [1]),
        (f"{at(601)},2,", [2]),
        ('\0\xff"garbled', []),
        (f"{at(1800)},4,", [NAN, 4]),
        (f"{at(2400)},5,5,5", [NAN]),
        (f"{at(9e8)},6,", [6]),
        (f"{at(3600)},7,", [NAN, 7]),
        (f"{at(0)},8,", []),
        (f"{at(4200)},9,", [9]),
    ]
    answers = []

    class Line(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            if len(answers) == len(lines):
                return 0
            data = lines[len(answers)][0].encode("latin-1") + b"\n"
            buffer[: len(data)] = data
            answers.append([])
            return len(data)

    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BufferedReader(Line())))
    for plant in stream_plant(Source(Path("-")), "y", Reading(600, 6000), ["a"]):
        answers[-1] += plant.values[:, 0].tolist()
    np.testing.assert_equal(answers, [expected for _, expected in lines])
    assert capsys.readouterr().err.count("warning") == 4


def test_a_stream_must_run_forward(files):
    with pytest.raises(InputError, match="newest row comes first"):
        files.stream(log([(-600 * k, k, k) for k in range(9)]), **MODEL)


@st.composite
def eventful_logs(draw):
    """The text of a log with gaps, shutdowns, repeats, flags, On/Off cells and a clock change."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    step = draw(st.sampled_from([600, 1800, 3600]))
    change = draw(st.sampled_from([-3600, 3600]))
    summer, winter = draw(st.sampled_from([("", ""), (" CEST", " CET"), ("+02:00", "+01:00")]))
    zones = (summer, winter) if change < 0 else (winter, summer)
    late_midnights, jitter = draw(st.booleans()), draw(st.sampled_from([0, 0, 2]))
    waits = rng.choice([0, 0.25, 1, 2, 4, 30], 90, p=[0.12, 0.08, 0.68, 0.06, 0.04, 0.02]) * step
    # The first lines must show the step, and those about the change that it is one.
    waits[:7] = waits[38:42] = step
    times = np.cumsum(waits) + rng.integers(0, jitter + 1, 90)[np.cumsum(waits > 0) - 1]
    lines = [f"time,a,pump,y,{draw(st.sampled_from(['a quality', 'Quality']))}"]
    for k, time in enumerate((times - np.cumsum(waits)[40] + 3 * 3600).tolist()):
        after = time >= 3 * 3600
        stamp = at(time + after * change, AUTUMN)
        if (
            late_midnights
            and stamp.endswith("00:00:00")
            and list(waits[k - 1 : k + 2]) == [step] * 3
        ):
            stamp = at(time + after * change - 86400 * (k > 1), AUTUMN)
        a = rng.choice([f"{k}.5", "", "Off"], p=[0.7, 0.15, 0.15])
        pump, y = rng.choice(["On", "Off", "1"]), rng.choice([f"{k}.25", ""])
        flag = rng.choice(["Good", "Bad"], p=[0.8, 0.2])
        lines.append(f"{stamp}{zones[after]},{a},{pump},{y},{flag}")
    return "\n".join(lines), step


@settings(max_examples=60)
@given(eventful_logs(), st.booleans())
@pytest.mark.slow
def test_file_and_stream_agree_on_any_log(tmp_path_factory, drawn, with_lab):
    (text, step), files = drawn, Files(tmp_path_factory.mktemp("logs"))
    lab = None
    if with_lab and "+" not in text:
        lab = log([(5000 * k + 20, k) for k in range(-9, 9)], "time,y", AUTUMN)
    options = {"step": step, "gap": 10 * step, "tags": ["a", "pump"], "switches": ["pump"]}
    both(files, text, lab=lab, **options)


def test_a_stream_loses_no_lab_value_to_a_late_line(files):
    text = log([(0, 1), (600, 2), (1202, 3), (1800, 4)], "time,a")
    plant = files.stream(text, lab=log([(1200, 7)], "time,y"), **MODEL)
    assert_array_equal(plant.target, [NAN, NAN, 7, NAN])


def test_a_file_may_give_each_tag_a_line_of_its_own(files):
    lines = [("", 1, ""), (2.5, "", ""), ("", "", 7)]
    text = log([(600 * k, *cells) for k in range(4) for cells in lines], "time,a,b,y")
    plant = files.read(text, **MODEL)
    assert (plant.values[:, 0].tolist(), plant.target.tolist()) == ([2.5] * 4, [7] * 4)


def test_a_model_remembers_which_tags_are_switches(files):
    rows = [(600 * k, "Off" if k < 2 else k + 0.5, ["On", "Off"][k % 2], k) for k in range(6)]
    fitted = files.read(text := log(rows, "time,a,pump,y"))
    assert fitted.reading.switches == ["pump"]
    assert_array_equal(fitted.values[:3], [[NAN, 1], [NAN, 0], [2.5, 1]])
    assert_same(files.stream(text, tags=fitted.tags, **vars(fitted.reading)), fitted)


@pytest.mark.parametrize("years", [18, -18])
@pytest.mark.parametrize(
    ("first", "count"), [(0, 1), (0, 3), (0, 10), (0, 40), (2, 2), (20, 2), (20, 40)]
)
def test_wrongly_dated_lines_cost_a_stream_only_themselves(files, years, first, count):
    rows = [(600 * k, k + 0.5, k) for k in range(90)]
    strays = [(time + years * 365 * 86400, -1, -1) for time, *_ in rows[first : first + count]]
    plant = files.stream(log([*rows[:first], *strays, *rows[first + count :]]), **MODEL)
    right = np.array([time.startswith("2024") for time in plant.times])
    kept = right & ~np.isnan(plant.target)
    assert plant.target[kept].tolist() == [*range(first), *range(first + count, 90)]
    assert plant.restarts[right].sum() == 1 + (first > 0 and count >= 10)


def test_a_stream_skips_lines_that_are_sent_again(files):
    rows = [(600 * k, k + 0.5, k) for k in range(60)]
    assert_same(files.stream(log(rows[:50] + rows), **MODEL), files.read(log(rows), **MODEL))


@pytest.mark.parametrize("interval", [600, 120])
@pytest.mark.parametrize("ahead", [[2], [3], [6], [9], [11], [6, 6], [4, 9], [-3], [-9, 5]])
def test_lines_dated_a_little_wrong_cost_a_stream_only_themselves(files, interval, ahead):
    """A row's last answer stands."""
    rows = [(interval * k, k + 0.5, k) for k in range(90)]
    strays = [(interval * (k + by), -1, -1) for k, by in enumerate(ahead, 23)]
    before, after = rows[:23], rows[23 + len(ahead) :]
    plant = files.stream(log(before + strays + after), **MODEL)
    clean = files.read(log(before + after), **MODEL)
    answers = dict(zip(plant.times, plant.target, strict=True))
    np.testing.assert_equal(answers, dict(zip(clean.times, clean.target, strict=True)))
    assert plant.restarts.sum() == 1 + (interval * (1 + ahead[0]) > 6000)


def test_a_stream_skips_lines_that_are_sent_again_across_silences(files):
    rows = [(600 * k, k + 0.5, k) for k in range(300) if k % 9 < 5]
    assert_same(files.stream(log(rows[:150] + rows), **MODEL), files.read(log(rows), **MODEL))


@pytest.mark.parametrize("step", [600, 3600])
def test_a_clock_put_forward_under_its_names_leaves_no_silence(files, step):
    times = [*range(0, 2 * 3600, step), *range(3 * 3600, 6 * 3600, step)]
    lines = (f"{at(t)} {'EST' if t < 7200 else 'EDT'},{k}\n" for k, t in enumerate(times))
    lab = log([(3600, 5), (4 * 3600, 7)], "time,y")
    plant = both(files, "time,a\n" + "".join(lines), lab=lab, step=step, gap=10 * step)
    assert plant.times == list(map(at, times))
    assert_array_equal(plant.values[:, 0], range(len(times)))
    assert plant.target[[times.index(3600), times.index(4 * 3600)]].tolist() == [5, 7]
