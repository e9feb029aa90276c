"""Plant files as people save them give the clean file's rows, or a message."""

import subprocess
import sys
from datetime import datetime, time, timedelta

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bedlevel.app.files import reader
from bedlevel.app.files.plant.durations import parse_step
from bedlevel.app.files.plant.plant import Reading
from bedlevel.app.files.plant.stream import stream_plant
from bedlevel.app.files.plant.whole import read_plant
from bedlevel.app.files.source import Source
from bedlevel.app.files.tags import find_tag, tag_key
from bedlevel.app.probe.files.tables import open_table, read_whole
from bedlevel.app.runtime.errors import InputError
from tests.app.plant_logs import Files, assert_same, at, joined, log
from tests.app.program import ENTRY

NAN = np.nan
TIMES = ["2024-03-13 23:50:00", "2024-03-14 00:00:00", "2024-03-14 00:10:00"]
ALIKE = """semicolon_decimal_comma bom_crlf title_rows units_row day_first month_first newest_first
blank_rows quoted_thousands long_form spaces_and_case dead_tags"""
CELLS = ["1.5,7", "2.5,8", "4.5,9"]


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def form(shared, name, encoding="utf-8-sig"):
    return read_plant([Source(shared / "forms" / f"{name}.csv", encoding)], "purity", Reading())


@pytest.fixture(scope="module")
def clean(shared):
    return form(shared, "clean")


@pytest.mark.parametrize("name", ALIKE.split())
def test_forms_give_the_clean_rows(shared, clean, name):
    plant = form(shared, name)
    assert_same(plant, clean)
    assert list(map(tag_key, plant.tags)) == list(map(tag_key, clean.tags))
    if name not in ("newest_first", "long_form"):
        source = Source(shared / "forms" / f"{name}.csv")
        assert_same(joined(stream_plant(source, "purity", plant.reading, clean.tags)), clean)


def test_forms_with_something_to_say(shared, clean):
    table = np.loadtxt(shared / "forms/clean.csv", delimiter=",", skiprows=1, usecols=range(1, 8))
    assert_array_equal(np.column_stack([clean.values, clean.target]), table)
    assert clean.report == {"target": "purity", "missing_cells": 0, "time_step": "10 min"}
    for name, encoding in [("utf16_tabs", "utf-16"), ("windows_1252", "cp1252")]:
        assert_same(form(shared, name, encoding), clean)
        with pytest.raises(InputError, match="--encoding"):
            form(shared, name)
    with pytest.raises(InputError, match="reflux heads columns 4 and 9"):
        form(shared, "duplicate_columns")
    report = form(shared, "status_words").report
    assert (report["missing_cells"], report["missing_cells_with_target"]) == (42, 48)
    assert [entry["cells"] for entry in report["taken_as_missing"]] == [6] * 7
    assert np.isfinite(form(shared, "sparse_lab").target).sum() == 100
    gap = form(shared, "shutdown_gap")
    assert (len(gap.times), gap.restarts.sum(), gap.report["shutdowns"]) == (520, 2, 1)
    assert form(shared, "dead_tags").report["set_aside"] == [
        {"tag": "spare", "reason": "constant"},
        {"tag": "mode", "reason": "text"},
    ]


@pytest.mark.parametrize(
    ("name", "target", "rows"),
    [("air_quality", "CO(GT)", 9357), ("distillation_cote", "ethanol_concentration", 4408)],
)
def test_raw_files_give_the_cleaned_ones(shared, name, target, rows):
    folder = shared / "data" / name
    raw = read_plant([Source(folder / "raw.csv")], target, Reading(missing=[-200]))
    clean = read_plant([Source(folder / "data.csv")], target, Reading())
    assert len(raw.values) == rows
    assert_array_equal(raw.values[:, [raw.tags.index(tag) for tag in clean.tags]], clean.values)
    assert_array_equal(raw.target, clean.target)


def assert_clean(plant, times=TIMES):
    assert (plant.tags, plant.times) == (["a"], times)
    assert (plant.values.tolist(), plant.target.tolist()) == ([[1.5], [2.5], [4.5]], [7, 8, 9])


@pytest.mark.parametrize(
    ("heading", "spelling"),
    [
        ("time", "%Y-%m-%dT%H:%M:%S.000"),
        ("", "%Y/%m/%d %H:%M"),
        ("Zeit", "%d.%m.%y %H:%M"),
        ("when", "%y-%m-%d %H:%M"),
        ("Time", "%m/%d/%Y %I:%M:%S %p"),
        ("Time", "%d-%b-%y %H:%M:%S"),
        ("Time", '"%a, %d %B %Y %H:%M"'),
        ("Time", '"%b %d, %Y %I:%M %p"'),
        ("Time", "%Y%m%dT%H%M%S"),
        ("Time", "%Y%m%d%H%M%S"),
        ("Date,Time", "%d/%m/%Y,%H.%M.%S"),
        ("Time,Date", "%I:%M %p,%Y-%m-%d 00:00:00"),
        ("Date,Time", "%Y%m%d,%H%M%S"),
        ("Date,Time", "%Y-%m-%d,1899-12-30 %H:%M:%S"),
        ("Year,Month,Day,Hour,Minute", "%Y,%m,%d,%H,%M"),
    ],
)
def test_spellings_of_a_time(files, heading, spelling):
    stamps = [datetime.fromisoformat(text).strftime(spelling) for text in TIMES]
    text = "\n".join([f"{heading},a,y", *map(",".join, zip(stamps, CELLS, strict=True))])
    plant = files.read(text)
    assert_clean(plant)
    assert_clean(files.stream(text, **vars(plant.reading)))


@pytest.mark.parametrize(
    ("heading", "stamps", "times", "step"),
    [
        ("timestamp", "1710373800 1710374400 1710375000", TIMES, 600),
        ("time_ms", "1710373800000 1710374400000 1710375000000", TIMES, 600),
        ("Time", "45364.993056 45365 45365.006944", TIMES, 600),
        ("Time (h)", "0 0.1 0.2", None, 360),
        ("t", "36000 36005 36010", None, 5),
        ("time", "23:50:00 00:00:00 00:10:00", None, 600),
        ("day", "2024-03-13 2024-03-14 2024-03-15", [at(86400 * k) for k in range(3)], 86400),
        (
            "time",
            " ".join(f"2024-03-13T00:00:0{s}" for s in (0, 0.5, 1)),
            [at(0), at(0) + ".5", at(1)],
            0.5,
        ),
    ],
)
def test_other_kinds_of_time(files, heading, stamps, times, step):
    rows = map(",".join, zip(stamps.split(), CELLS, strict=True))
    plant = files.read("\n".join([f"{heading},a,y", *rows]))
    assert_clean(plant, times or stamps.split())
    assert plant.reading.step == step


@pytest.mark.parametrize(
    "text",
    [
        ",a,y\n0,1.5,7\n1,2.5,8\n2,4.5,9\n",
        "Row,a,y\n1,1.5,7\n2,2.5,8\n3,4.5,9\nTotal,8.5,24\n",
        "Report of y over time\nTarget,y,\nInterval,600,\na,y,\nkg/h,%,\n1.5,7,\n2.5,8,\n4.5,9,\n",
        "a;y\n1,5 %;7\n2,5%;8\n4,5 %;9\n(3 rows)\n",
        "# a y\n 1.5  7\n 2.5  8\n# note\n 4.5  9\n",
        "a;y\n1,5 kg/h;7 %\n2,5 kg/h;8 %\n4,5 kg/h;9 %\n",
        "a,y\n１.５,7\n2.5,8\n4.5,9\n",
        "a|y\n1.5|7\na|y\n2.5|8\n\n4.5|9",
        '"a","y"\n"1,5","7"\n"2,5","8"\n"4,5","9"\n',
    ],
)
def test_tables_without_times(files, text):
    assert_clean(files.read(text), None)
    assert_clean(files.stream(text), None)


def test_a_time_heading_on_the_row_of_units(files):
    rows = map(",".join, zip(TIMES, CELLS, strict=True))
    assert_clean(files.read("\n".join([",a,y", "Timestamp,kg/h,%", *rows])))


def test_empty_rows_without_times_are_steps_except_at_the_end(files):
    plant = files.read("a;y\n1 234,567;1\n;\n2;3\n;\n;\n")
    assert_array_equal(plant.values[:, 0], [1234.567, NAN, 2])


def test_negatives_as_in_accounts(files):
    assert files.read("a,y\n(1.5),1\n2.5-,2\n0.5,3\n").values.tolist() == [[-1.5], [-2.5], [0.5]]


def test_words(files):
    cells = ["ON,<0.1,3,1", "off,0.4,Off,2", "Bad,0.5,4,3", "TRUE,>9,-9999.0,-1"]
    plant = files.read("\n".join(["pump,trace,flow,y", *cells]), missing=[-1])
    assert_array_equal(plant.values.T, [[1, 0, NAN, 1], [0.1, 0.4, 0.5, 9], [3, NAN, 4, NAN]])
    assert_array_equal(plant.target, [1, 2, 3, NAN])
    assert plant.report["taken_at_limit"] == [{"tag": "trace", "cells": 2}]
    named = {entry["value"]: entry["tags"] for entry in plant.report["taken_as_missing"]}
    assert named == {"Bad": "pump", "Off": "flow", "-9999": "flow", "-1": "y"}


@pytest.mark.parametrize(("good", "bad"), [("Good", "Bad - comm"), (192, 0), (0, 24)])
def test_long_form_with_a_quality(files, good, bad):
    rows = [(600 * k, "a", k, bad if k == 1 else good) for k in range(4)] + [(700, "y", 5, good)]
    plant = files.read(log(rows, "Timestamp,Tag Name,Value,Quality"), good=["0"] * (good == 0))
    assert_array_equal(plant.values[:, 0], [0, NAN, 2, 3])
    assert_array_equal(plant.target, [NAN, 5, NAN, NAN])
    assert plant.report["taken_as_missing"] == [
        {"value": f"quality {bad}", "cells": 1, "tags": "a"}
    ]


def test_a_counter_and_a_footer_are_named(files):
    rows = [(600 * k, 100 + k, k % 3, k % 5) for k in range(30)]
    plant = files.read(log(rows, "time,scan,a,y") + "Average,1,2,3\n2024-03-13 0")
    assert (plant.tags, len(plant.times)) == (["a"], 30)
    assert plant.report["set_aside"] == [{"tag": "scan", "reason": "row number"}]
    assert (plant.report["footers_skipped"], plant.report["unread_lines"]) == (["Average"], 1)


def test_a_models_tags_come_in_its_order(files):
    plant = files.read("B,x,a [m],c\n1,q,2,\n1,r,3,\n", tags=["a", "c", "b"], step=60)
    assert_array_equal(plant.values, [[2, NAN, 1], [3, NAN, 1]])
    assert (np.isnan(plant.target).all(), plant.reading.step) == (True, 60)
    for read in files.read, files.stream:
        assert read(log([(0, 1, 2), (60, 1, 3)]), tags=[], step=60).values.shape == (2, 0)
        with pytest.raises(InputError, match=r"no tag reflux\. Did you mean refux"):
            read("refux,y\n1,2\n", tags=["reflux"])


def test_a_model_settles_only_what_is_open(files):
    model = {"tags": ["a"], "step": 86400, "date_order": "dmy", "decimal": ","}
    plant = files.read("time;a\n01/02/2024;1,250\n", **model)
    assert (plant.times, plant.values.tolist()) == (["2024-02-01 00:00:00"], [[1.25]])
    plant = files.read("time,a\n01/13/2024,1.250\n", **model)
    assert (plant.times, plant.values.tolist()) == (["2024-01-13 00:00:00"], [[1.25]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("a,y\n", "no rows"),
        ("1,2\n3,4\n", "no header"),
        ("a,yy\n1,2\n", "no tag y. Did you mean yy?"),
        ("a,y (in),y (out)\n1,2,3\n", "Did you mean y (in) or y (out)?"),
        ("a;y\n1,250;2,500\n", "--decimal"),
        ("a,y\n1,2\ny,a\n3,4\n", "a second header"),
        ("a,y\n1,5,2,5\n", "line 2 has 4 cells under 2 headings"),
        ("time,a,y\n01/02/2024,1,2\n02/02/2024,2,3\n", "--date-order dmy or mdy"),
        (
            "time,a,y\n13/02/2024,1,2\n14/02/2024,1,2\n02/15/2024,2,3\n",
            "line 4 is not in the order",
        ),
        ("time,a,y\nnoon,1,2\n", "'noon' under time"),
        (log([(86400 * (k // 5), k, k) for k in range(15)]), "share a time"),
        (f"ta,a,tb,y\n{at(0)},1,{at(5)},2\n", "columns 1 and 3 hold different times"),
        (",".join(f"x{k}" for k in range(10_001)) + "\n" + "1," * 10_001, "10,000 columns"),
    ],
    ids=lambda text: text[:30],
)
def test_message_names_the_cause(files, text, words):
    with pytest.raises(InputError, match=r"0\.csv: ") as caught:
        files.read(text)
    assert words in str(caught.value)


def test_a_huge_grid_is_refused(files):
    with pytest.raises(InputError, match=r"100,000,000 cells\. Give a longer --step"):
        files.read(log([(86400 * k, k, k) for k in range(9)]), step=0.001)


@pytest.mark.parametrize("marks", [",.", ";,", "\t."])
def test_the_quick_way_reads_what_the_careful_way_does(files, monkeypatch, marks):
    rng = np.random.default_rng(0)
    table = rng.normal(0, 1000, (400, 4)).round(2)
    cells = table.astype(str)
    for word in ["", "Bad", "NaN", "9.9e37", "-9999", "1_0"] * 3:
        place = rng.integers(400), rng.integers(4)
        cells[place], table[place] = word, NAN
    text = log([(60 * k, *row) for k, row in enumerate(cells)], "time,a,b,c,y")
    text = text.replace(at(6000), "\ntime,a,b,c,y\n" + at(6000))
    monkeypatch.setattr(reader, "BLOCK_CELLS", 50)
    plant = files.read(text.translate(str.maketrans(",.", marks)))
    assert_array_equal(np.column_stack([plant.values, plant.target]), table)
    assert sum(entry["cells"] for entry in plant.report["taken_as_missing"]) == 15


def test_workbooks(tmp_path, monkeypatch):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in [["Column 1"], [], ["Date", "Time", "a", "y"]]:
        sheet.append(row)
    for k, cells in enumerate([[1.5, 7], ["2,5", 8], [4.5, 9]]):
        stamp = datetime.fromisoformat(TIMES[0]) + timedelta(minutes=10 * k)
        sheet.append([datetime.combine(stamp, time()), stamp.time(), *cells])
    source = Source(tmp_path / "plant.xlsx")
    book.save(source.path)
    assert_clean(read_plant([source], "y", Reading()))
    with open_table(source, ["y", "a"]) as table:
        assert read_whole(table, True).values.tolist() == [[7, 1.5], [8, 2.5], [9, 4.5]]
    source.path.write_text("a,y\n1,2\n")
    with pytest.raises(InputError, match="not a sound workbook"):
        read_plant([source], "y", Reading())
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"\.\[xlsx\]"):
        read_plant([source], "y", Reading())


def test_names():
    tags = ["CO(GT)", "PT08.S1(CO)", "T (in)", "T (out)", "Purity [%]", "T1.1", "T11", "FIC-101.PV"]
    names = ["co(gt)", "pt08_s1 (co)", "T(in)", "t [out]", "purity", "t1_1", "t 11", "fic101 pv"]
    assert [find_tag(name, tags) for name in names] == list(range(8))
    with pytest.raises(InputError, match=r"Did you mean Purity \[%\]"):
        find_tag("Purity [ppm]", tags)


def test_steps():
    assert {parse_step(text) for text in ["600", "10min", "10 m", "00:10:00", " 600 S"]} == {600}
    assert parse_step("0.5h") == 1800
    for text in ["", "0", "-5", "ten", "10 parsecs", "nan", "10:00"]:
        with pytest.raises(ValueError, match="not a time step"):
            parse_step(text)


@pytest.mark.parametrize(
    ("module", "heavy"), [("plant.durations", "numpy"), ("plant.whole", "scipy")]
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, bedlevel.app.files.{module}; sys.exit({heavy!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ENTRY.parent, check=True)


def test_readings_with_no_name_are_no_tag(files):
    rows = [(600 * k, tag, k % 3) for k in range(6) for tag in ("a", "", "y")]
    assert files.read(log(rows, "time,tag,value")).tags == ["a"]
