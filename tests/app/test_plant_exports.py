"""One log as vendors' systems export it gives the same rows, or a refusal that names an option."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bedlevel.app.commands.arguments import build_parser, time_format
from bedlevel.app.commands.plant_options import plant_to_learn_from
from bedlevel.app.files.plant.plant import Plant, Reading
from bedlevel.app.files.plant.stamps import parse_stamp
from bedlevel.app.files.plant.whole import read_plant
from bedlevel.app.files.source import Source
from bedlevel.app.files.tags import stem
from bedlevel.app.probe.files.tables import open_table, read_whole
from bedlevel.app.runtime.errors import InputError
from bedlevel.app.sensor.results import with_true_results
from tests.app.plant_logs import Files, assert_same, at, log
from tests.app.program import attempt, refusal, succeed, summary


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.fixture
def exports(shared, monkeypatch):
    monkeypatch.chdir(shared / "exports")


def learnt(command, target="purity"):
    """What `sensor fit` learns from."""
    if ".xlsx" in command:
        pytest.importorskip("openpyxl")
    words = ["sensor", "fit", *command.split(), "--target", target, "-o", "unused"]
    return plant_to_learn_from(build_parser().parse_args(words))


def assert_twins(plant, twin):
    assert list(map(stem, plant.tags)) == list(map(stem, twin.tags))
    assert [time[:19] for time in plant.times] == twin.times
    for name in "values", "target", "restarts":
        assert_array_equal(getattr(plant, name), getattr(twin, name), name)


CLEAN = """unix_stamp.csv midnight.csv notes_first.xlsx longer_alarms.xlsx path_long.csv
typed_long.csv panel_long.csv two_line_headings.csv spaced_dates.csv zone_name.csv
zone_brackets.csv logger.csv"""


@pytest.mark.parametrize("name", CLEAN.split())
def test_the_clean_rows(exports, name):
    assert_twins(learnt(name), learnt("clean.csv"))


@pytest.mark.parametrize("name", ["word", "good", "status", "detail", "wide"])
def test_the_blanked_rows(exports, name):
    assert_twins(learnt(f"quality_{name}.csv"), learnt("blanked.csv"))


@pytest.mark.parametrize(
    ("name", "option", "twin"),
    [
        ("two_logs.xlsx", "--sheet March", "clean.csv"),
        ("stacked.csv", "--where unit=2", "clean.csv"),
        ("quality_mostly_doubtful.csv", "--good 0", "mostly_blanked.csv"),
    ],
)
def test_an_open_question_names_its_option(exports, name, option, twin):
    with pytest.raises(InputError, match=option.split()[0]):
        learnt(name)
    assert_twins(learnt(f"{name} {option}"), learnt(twin))


def test_stacked_units_are_refused_by_the_column_that_parts_them(exports):
    with pytest.raises(InputError, match="--where unit="):
        learnt("stacked.csv")


def test_a_labs_time_is_that_of_its_sample(exports):
    twin = learnt("tags.csv --lab lab.csv")
    assert_twins(learnt("tags.csv --lab lab_reported_first.csv"), twin)
    assert_twins(learnt("interpolated.csv"), twin)


def test_a_coarse_copy_is_set_aside(exports, tmp_path):
    ranking = summary("sensor", "rank", "coarse_copy.csv", "--target", "purity")
    assert ranking["set_aside"] == [{"tag": "penalty", "reason": "it is a copy of the target"}]


def test_refusals_give_the_true_cause(exports):
    with pytest.raises(InputError, match="--target is given twice"):
        learnt("clean.csv --target steam")
    with pytest.raises(InputError, match="it has no header"):
        learnt("no_header.csv")


def test_commas_in_headings(exports):
    plant = learnt("logger_commas_in_headings.csv --date-order ymd", "RH")
    assert plant.tags == ["Temp, C (S/N: 1)"]
    assert (plant.times[0], plant.values[0, 0], plant.target[0]) == (at(0), 18.788, 89.393)


@pytest.mark.parametrize("name", ["clock_change_named.csv", "clock_change_at_midnight.csv"])
def test_a_repeated_hour_is_kept(exports, name):
    plant, table = learnt(name), np.loadtxt(name, delimiter=",", skiprows=1, usecols=(1, 2, 3))
    assert_array_equal(np.column_stack([plant.values, plant.target]), table)


ROWS = [(600 * k, k % 4 + 0.5, k % 3 + 0.5) for k in range(12)]


def test_two_times_are_a_question_unless_their_names_settle_it(files):
    clean, rows = files.read(log(ROWS)), [(t + 7200, at(t), a, y) for t, a, y in ROWS]
    for headings in "Reported,Sampled", "ServerTimestamp,SourceTimestamp", "Approved,time":
        assert_same(files.read(log(rows, f"{headings},a,y")), clean)
    for headings in "time,Pulled", "end,Pulled", "Reported,Pulled":
        with pytest.raises(InputError, match="--time 'Pulled'"):
            files.read(log(rows, f"{headings},a,y"))
        assert_same(files.read(log(rows, f"{headings},a,y"), time=["pulled"]), clean)
    twice = [(t, 1710288000 + t, at(t)[:10], a, y) for t, a, y in ROWS]
    assert_same(files.read(log(twice, "time,epoch,day,a,y")), clean)


@pytest.mark.parametrize("scale", [1, 1000, 10**9])
def test_a_rising_unix_stamp_is_a_time_under_any_heading(files, scale):
    text = "a,x,y\n" + "".join(f"{a},{(1710288000 + t) * scale},{y}\n" for t, a, y in ROWS)
    plant = files.read(text)
    assert_same(plant, files.read(log(ROWS)))
    assert_same(files.stream(text, **vars(plant.reading)), plant)
    assert files.read("x,y\n" + "".join(f"{1.7e9 + a},{y}\n" for _, a, y in ROWS)).tags == ["x"]


def test_a_large_totaliser_does_not_displace_a_named_time(files):
    text = "time,total,a,y\n" + "".join(f"{t},{1.7e9 + t * t},{a},{y}\n" for t, a, y in ROWS)
    assert files.read(text).times == [str(t) for t, _, _ in ROWS]


@pytest.mark.parametrize("zones", [("CEST", "CET"), ("EDT", "EST"), ("MESZ", "MEZ")])
@pytest.mark.parametrize("order", [list, reversed, sorted])
def test_a_named_zone_tells_the_passes_apart_on_any_day(files, zones, order):
    stamps = [f"{at(t)} {zones[0]}" for t in range(7200, 18000, 600)]
    stamps += [f"{at(t)} {zones[1]}" for t in range(14400, 25200, 600)]
    lines = order([f"{stamp},{k % 5},{k}\n" for k, stamp in enumerate(stamps)])
    assert_array_equal(files.read("time,a,y\n" + "".join(lines)).target, range(len(stamps)))


def test_a_column_for_each_type_of_value(files):
    rows = [row for t, a, y in ROWS for row in [(t, "a", "NULL", a), (t, "y", int(y), "")]]
    plant = files.read(log(rows, "time,tagpath,intvalue,floatvalue"))
    assert_same(plant, files.read(log([(t, a, int(y)) for t, a, y in ROWS])))
    with pytest.raises(InputError, match=r"different values.*--long tag,"):
        files.read(log([(0, "y", 1, 2)], "time,tag,RawValue,Value"))


def workbook(path, sheets, epoch=None):
    book = pytest.importorskip("openpyxl").Workbook()
    book.epoch = epoch or book.epoch
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return Source(path)


@pytest.mark.parametrize("epoch", [datetime(1899, 12, 30), datetime(1904, 1, 1)])
def test_serial_days_count_from_the_workbooks_epoch(files, tmp_path, epoch):
    days = [[(datetime.fromisoformat(at(t)) - epoch) / timedelta(1), a, y] for t, a, y in ROWS]
    source = workbook(tmp_path / "b.xlsx", {"log": [["time", "a", "y"], *days]}, epoch)
    assert_same(read_plant([source], "y", Reading()), files.read(log(ROWS)))


def test_the_sheet_is_the_one_with_the_columns_needed(files, tmp_path):
    sheets = {
        "Limits": [["tag", "low"], ["y", 0], ["a", 0], *[["other", k] for k in range(99)]],
        "Tags": [["time", "a"], *[[at(t), a] for t, a, _ in ROWS]],
        "Lab": [["time", "y"], *[[at(t), y] for t, _, y in ROWS]],
    }
    source = workbook(tmp_path / "b.xlsx", sheets)
    assert_same(read_plant([source], "y", Reading(), source, ["a"]), files.read(log(ROWS)))
    with pytest.raises(InputError, match="Limits or Tags or Lab"):
        read_plant([source], "y", Reading(), source)
    with open_table(source, ["y"]) as table:
        assert read_whole(table, True).values[:, 0].tolist() == [y for _, _, y in ROWS]
    with pytest.raises(InputError, match=r"no sheet Tag\. Did you mean Tags"):
        read_plant([Source(source.path, sheet="Tag")], "y", Reading())


def test_line_breaks_in_quoted_cells(files):
    rows = [(t, a, y, '"seen,\nvalve, pump, tank, and line"') for t, a, y in ROWS]
    plant = files.read(log(rows, 'time,"a\n(K)","y\r\n(%)",note'))
    assert_same(plant, files.read(log(ROWS)))
    assert_same(files.stream(log(ROWS, 'time,"a\n(K)",y'), step=600), plant)


def test_a_model_keeps_its_options(tmp_path):
    rng = np.random.default_rng(0)
    start, lines = datetime(2024, 1, 1), ["seen,when,line,what,x,q"]
    for k, a in enumerate(rng.normal(size=120)):
        when = f"{start + timedelta(hours=k):%j/%Y+%H}"
        for tag, value in ("a", a), ("y", 2 * a + 0.1 * rng.normal()):
            lines += [f"{at(k)},{when},{n},{tag},{value if n == 'B' else k},fine" for n in "AB"]
    (plant := tmp_path / "plant.csv").write_text("\n".join(lines))
    options = {"--time": "when", "--time-format": "%j/%Y+%H", "--long": "what,x,q"}
    options |= {"--good": "fine", "--where": "line=b"}
    words = [word for pair in options.items() for word in pair]
    fit = ["sensor", "fit", plant, "--target", "y", "--learner", "linear", "-o", tmp_path / "m"]
    assert summary(*fit, *words)["rmse"] < 0.2
    answers = succeed("sensor", "predict", tmp_path / "m", plant)
    assert answers == succeed("sensor", "predict", tmp_path / "m", plant, *words)
    assert answers.splitlines()[2].startswith("2024-01-01 01:00:00,")
    assert json.loads((tmp_path / "m").read_text())["reading"]["where"] == ["line=b"]
    misspelt = attempt("sensor", "predict", tmp_path / "m", plant, "--where", "lien=B")
    assert (misspelt.code, misspelt.err.endswith("Did you mean line?\n")) == (2, True)
    for option, value, cause in [
        ("--where", "line=C", "no row has line=C"),
        ("--where", "line", "not COLUMN=VALUE"),
        ("--long", "what", "not TAG,VALUE"),
        ("--time-format", "%Q", "no format"),
    ]:
        assert cause in refusal("sensor", "predict", tmp_path / "m", plant, option, value)


def results(target):
    rows = len(target)
    plant = Plant([], np.empty((rows, 0)), target, np.arange(rows) == 0, report={"target": "y"})
    return with_true_results(plant).target


@pytest.mark.parametrize(("period", "digits"), [(2, 3), (3, 4), (6, 2), (12, 9), (48, 3)])
def test_only_the_corners_of_an_interpolated_target_are_results(period, digits):
    rows = np.arange(0, 100 * period, period)
    real = np.random.default_rng(period).normal(90, 1, 100).round(digits)
    found = results(np.interp(np.arange(100 * period), rows, real).round(digits))
    assert np.isfinite(found[rows]).mean() > 0.85
    assert np.isfinite(np.delete(found, rows)).sum() <= 3


@pytest.mark.parametrize("digits", [0, 1, 2, 3, 4, 12])
@pytest.mark.parametrize("period", [30, 300])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_smooth_target_is_not_interpolated(digits, period, noise):
    t = np.arange(3000) / period
    target = 9 * np.sin(t) + 4 * np.sin(2.7 * t) + np.random.default_rng(0).normal(0, noise, 3000)
    assert np.isfinite(results(target.round(digits))).all()


@pytest.mark.parametrize("step", [0.25, 0.5, 2, 100 / 4096])
@pytest.mark.parametrize("period", [8, 30, 300])
def test_a_quantised_target_is_not_interpolated(step, period):
    t = np.arange(3000) / period
    counts = np.rint(60 * np.sin(t) + 25 * np.sin(2.7 * t))
    for target in step * counts, (step * counts).round(2):
        assert np.isfinite(results(target)).all()


@pytest.mark.parametrize("noise", [0.002, 0.02, 0.2])
@pytest.mark.parametrize("period", [10, 100])
def test_a_measured_target_that_follows_ramps_is_not_interpolated(noise, period):
    rng, corners = np.random.default_rng(period), np.arange(0, 3001, period)
    ramps = np.interp(np.arange(3000), corners, rng.normal(90, 3, len(corners)))
    assert np.isfinite(results((ramps + rng.normal(0, noise, 3000)).round(3))).all()


def test_one_straight_line_is_not_interpolated():
    assert np.isfinite(results(0.37 * np.arange(600))).all()


@pytest.mark.parametrize("form", ["%Y年%m月%d日 %H時%M分", "%j/%Y %H:%M", "%Hh%M on %d %b %Y"])
def test_an_unreadable_time_under_any_heading_is_refused(files, form):
    lines = (f"{datetime.fromisoformat(at(t)):{form}},{a},{y}\n" for t, a, y in ROWS)
    text = "pulled,a,y\n" + "".join(lines)
    for read in files.read, files.stream:
        with pytest.raises(InputError, match=r"under pulled is no time.*--time-format"):
            read(text, step=600)
        assert_same(read(text, step=600, time_format=form), files.read(log(ROWS)))


@pytest.mark.parametrize(
    ("form", "text", "year"),
    [("%b %d %H:%M", "Mar 10 14:30", 1900), ("%F %T", "2024-03-10 14:30:00", 2024)],
)
def test_formats_with_no_year_or_with_a_whole_date(form, text, year):
    seconds = (datetime(year, 3, 10) - datetime(1970, 1, 1)).total_seconds()
    day, *_, clock, _, _ = parse_stamp(text, time_format(form))
    assert (day, clock) == (1e6 * seconds, 1e6 * 14.5 * 3600)


def test_a_label_is_no_time(files):
    text = "lot,a,y\n" + "".join(f"S-2024-{t},{a},{y}\n" for t, a, y in ROWS)
    assert files.read(text).report["set_aside"] == [{"tag": "lot", "reason": "text"}]


@pytest.mark.parametrize("rise", [0.1, 1e-5])
def test_a_totaliser_is_not_taken_for_the_time(files, rise):
    text = "kWh,a,y\n" + "".join(f"{1.2e9 + t + rise * t * t},{a},{y}\n" for t, a, y in ROWS)
    with pytest.raises(InputError, match="--time 'kWh' or --time none"):
        files.read(text)
    plant = files.read(text, time=["none"])
    assert (plant.tags, plant.times, len(plant.target)) == (["kWh", "a"], None, len(ROWS))


def test_a_samples_time_of_day_does_not_lose_to_a_later_stamp(files):
    lab = log([(t + 7200, at(t)[11:16], y) for t, _, y in ROWS], "Reported,Sampled,y")
    with pytest.raises(InputError, match="Sampled has no date"):
        files.read(log(ROWS, "time,a,b"), lab=lab)
    alike = "".join(f"13/03/2024 {at(t)[11:]},{at(t)[11:16]},{a},{y}\n" for t, a, y in ROWS)
    assert_same(files.read("time,Sampled,a,y\n" + alike), files.read(log(ROWS)))


def test_a_constant_stamp_is_no_rival_and_every_rival_is_offered(files):
    rows = [(-60, at(t), a, y) for t, a, y in ROWS]
    assert_same(files.read(log(rows, "_start,_time,a,y")), files.read(log(ROWS)))
    with pytest.raises(InputError, match="'In' or --time 'Out' or --time 'Taken'"):
        files.read(log([(t, at(t + 60), at(t - 60), y) for t, _, y in ROWS], "In,Out,Taken,y"))


def test_sample_points_are_not_mixed(files, capsys):
    rows = [row for t, _, y in ROWS for row in [(t, "Top", y), (t + 60, "Feed", -y)]]
    tags, lab = log(ROWS, "time,a,b"), log(rows, "Sampled,Sample Point,y")
    with pytest.raises(InputError, match="--where 'Sample Point=Top'"):
        files.read(tags, lab=lab)
    plant = files.read(tags, lab=lab, where=["Sample Point=Top"])
    assert (plant.target.tolist(), capsys.readouterr().err) == ([y for *_, y in ROWS], "")


def test_files_that_name_different_zones_are_not_joined(files):
    def zoned(tag, heading="time", zone=""):
        return f"{heading},{tag}\n" + "".join(f"{at(t)}{zone},{a}\n" for t, a, _ in ROWS)

    for tags, lab in [
        (zoned("a", zone=" CST"), zoned("y", zone=" EST")),
        (zoned("a", '"Date Time, GMT-05:00"'), zoned("y", "Time (UTC)")),
    ]:
        with pytest.raises(InputError, match="different time zones"):
            files.read(tags, lab=lab)
    for lab in zoned("y", zone=" CEST"), zoned("y"):
        assert np.isfinite(files.read(zoned("a", zone=" CET"), lab=lab).target).all()


def test_a_target_that_truly_runs_in_straight_lines_can_be_kept(files, capsys):
    ramps = np.interp(np.arange(300), [0, 70, 160, 230, 299], [80, 95, 85, 99, 90]).round(3)
    text = log([(600 * k, k % 7, y) for k, y in enumerate(ramps)])
    assert np.isfinite(with_true_results(files.read(text)).target).sum() <= 5
    assert "--good 'y=*'" in capsys.readouterr().err
    assert_array_equal(with_true_results(files.read(text, good=["y=*"])).target, ramps)
