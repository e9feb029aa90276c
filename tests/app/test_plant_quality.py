"""A reading that its historian flags is no reading."""

import io
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bedlevel.app.runtime.errors import InputError
from tests.app import plants
from tests.app.plant_logs import Files, assert_same, log
from tests.app.program import columns, succeed

FLAGGED = [False, True, True, True, False, True]  # Bad readings are the commoner.
BLANKED = [0, np.nan, np.nan, np.nan, 4, np.nan]


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def long(headings, good, bad):
    rows = [(600 * k, "a", k, bad if flag else good) for k, flag in enumerate(FLAGGED)]
    return log([*rows, (0, "y", 5, good)], f"time,tag,value,{headings}")


def wide(heading, good, bad):
    rows = [(600 * k, k % 3, k, bad if flag else good) for k, flag in enumerate(FLAGGED)]
    return log(rows, f"time,y,a,{heading}")


@pytest.mark.parametrize(
    ("headings", "good", "bad", "codes"),
    [
        ("IP_TREND_QSTATUS", "Good", "Bad", []),
        ("StatusCode", "GoodClamped", "BadSensorFailure", []),
        ("Good,Questionable", "True,False", "False,False", []),
        ("Good,Questionable", "True,False", "True,True", []),
        ("QualityDetail", 192, 24, []),
        ("Quality", 192, 216, ["192"]),
        ("Quality,QualityDetail", "0,192", "16,192", ["0"]),
    ],
)
def test_long_form(files, headings, good, bad, codes):
    plant = files.read(long(headings, good, bad), good=codes, step=600)
    assert_array_equal(plant.values[:, 0], BLANKED)
    assert plant.target[0] == 5


@pytest.mark.parametrize(
    "heading", ["a quality", "A.Status", "a_flag", "a (Quality)", "Quality (a)", "a QStatus"]
)
@pytest.mark.parametrize(
    ("good", "bad", "codes"), [("Good", "Bad", []), (192, 0, []), ("", "bad", []), (0, 16, ["0"])]
)
def test_wide_form_in_a_file_and_a_stream(files, heading, good, bad, codes):
    text = wide(heading, good, bad)
    plant = files.read(text, good=codes, step=600)
    assert plant.tags == ["a"]
    assert_array_equal(plant.values[:, 0], BLANKED)
    assert_array_equal(plant.target, np.arange(6) % 3)
    assert_same(files.stream(text, **vars(plant.reading)), plant)


def test_codes_do_not_hide_a_long_form_with_unknown_headings(files):
    text = long("quality", 192, 24).replace("tag,", "path,")
    assert_array_equal(files.read(text, step=600).values[:, 0], BLANKED)


def test_no_code_is_good_for_being_common(files):
    for text in long("Quality", 0, 16), wide("a quality", 0, 16):
        with pytest.raises(InputError, match=r"uality holds .* 0, 16.*--good"):
            files.read(text)
    with pytest.raises(InputError, match="--good"):
        files.stream(wide("a quality", 0, 16), step=600)


def test_one_code_throughout_flags_nothing(files, capsys):
    assert_array_equal(files.read(long("Validity", 1, 1)).values[:, 0], range(6))
    assert "Validity is 1 throughout" in capsys.readouterr().err


def test_a_garbled_flag_costs_a_stream_one_reading(files):
    plant = files.stream(wide("a quality", "Good", "Go#d"), step=600)
    assert_array_equal(plant.values[:, 0], BLANKED)


@pytest.mark.parametrize("column", [("a status", "On", "Off"), ("a quality", 0.97, 0.9)])
def test_a_tag_that_is_named_like_a_flag(files, column):
    plant = files.read(wide(*column))
    assert plant.tags == ["a", column[0]]
    assert_array_equal(plant.values[:, 0], range(6))


def test_a_further_column_that_varies_is_refused_until_an_option_settles_it(files, capsys):
    text = long("origin", "scan", "typed")
    with pytest.raises(InputError, match=r"origin is both 'scan' and 'typed' for a.*--where"):
        files.read(text)
    for options in {"where": ["origin=scan"]}, {"long": ["tag", "value", "origin"]}:
        plant = files.read(text, step=600, good=["scan"], **options)
        assert_array_equal(plant.values[:5, 0], BLANKED[:5])
    assert_array_equal(files.read(text, long=["tag", "value"]).values[:, 0], range(6))
    assert "origin is both" in capsys.readouterr().err


def test_a_further_column_that_is_constant_for_each_tag_is_named(files):
    rows = [(600 * k, tag, k, unit) for k in range(4) for tag, unit in [("a", "K"), ("y", "%")]]
    aside = files.read(log(rows, "time,tag,value,unit")).report["set_aside"]
    assert aside == [{"tag": "unit", "reason": "not used in the long form"}]


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [("Quality", "Good", "Bad"), ("Data quality", 192, 0), ("IsValid", 1, 0), ("QC", "", "err")],
)
def test_a_flag_on_a_whole_row(files, heading, good, bad):
    text = wide(heading, good, bad)
    plant = files.read(text, step=600)
    assert plant.tags == ["a"]
    assert_array_equal(plant.values[:, 0], BLANKED)
    assert_array_equal(np.isnan(plant.target), FLAGGED)
    assert_same(files.stream(text, **vars(plant.reading)), plant)


def test_a_column_that_says_good_is_a_flag_whatever_its_last_word(files):
    plant = files.read(wide("a.health", "Good", "Bad").replace(",a,", ",a.PV,"), step=600)
    assert_array_equal(plant.values[:, 0], BLANKED)


def test_a_bare_heading_after_each_tag_judges_that_tag(files):
    rows = [(600 * k, k % 3, 192, k, 0 if flag else 192) for k, flag in enumerate(FLAGGED)]
    plant = files.read(log(rows, "time,y,Quality,a,Quality"), step=600)
    assert_array_equal(plant.values[:, 0], BLANKED)
    assert_array_equal(plant.target, np.arange(6) % 3)


def test_a_second_code_far_down_a_file_is_not_missed(files):
    rows = [(60 * k, k % 7, k % 5, 0 if k < 1500 else 192) for k in range(1600)]
    with pytest.raises(InputError, match="0, 192"):
        files.read(log(rows, "time,a,y,a quality"))


def test_a_model_keeps_its_good_codes(tmp_path, monkeypatch):
    table, bad = plants.log(tags="ab"), np.arange(600) % 50 == 7
    flagged = table | {"a": table["a"] + bad, "a quality": np.where(bad, 16, 0)}
    model, _ = plants.fit(tmp_path, flagged, "--good", "0,1", "--learner", "linear")
    assert json.loads(model.read_text())["reading"]["good"] == ["0", "1"]
    expected = plants.predict(model, table | {"a": np.where(bad, np.nan, table["a"])})["estimate"]
    assert_array_equal(plants.predict(model, flagged)["estimate"], expected)
    text = model.with_name("plant.csv").read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    live = columns(succeed("sensor", "predict", model, "-"))
    np.testing.assert_allclose(live["estimate"], expected)


def test_a_q_of_0_and_1_is_a_flag(files):
    with pytest.raises(InputError, match=r"a_q holds .*--good"):
        files.read(wide("a_q", 1, 0))
    plant = files.read(wide("a_q", 1, 0), good=["1"], step=600)
    assert_array_equal(plant.values.T, [BLANKED])
    assert_same(files.stream(wide("a_q", 1, 0), **vars(plant.reading)), plant)
    assert files.read(wide("a_q", 1410, 1423)).tags == ["a", "a_q"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [("GoodLocalOverride", "BadNoData"), ("No error", "Comm error"), ("192.0", "24.0")],
)
def test_spellings_of_a_flag(files, good, bad):
    assert_array_equal(files.read(long("quality", good, bad), step=600).values[:, 0], BLANKED)


@pytest.mark.parametrize("header", ["y,Quality,a,Quality.1", "Quality,y,Quality,a"])
def test_a_bare_heading_may_be_numbered_or_stand_before_its_tag(files, header):
    rows = [
        (600 * k, k % 3, "Good", k, "Bad" if flag else "Good") for k, flag in enumerate(FLAGGED)
    ]
    if header.startswith("Quality"):
        rows = [(t, p, y, q, a) for t, y, p, a, q in rows]
    plant = files.read(log(rows, f"time,{header}"), step=600)
    assert_array_equal(plant.values.T, [BLANKED])
    assert_array_equal(plant.target, np.arange(6) % 3)


def test_flags_of_no_known_tag_are_refused(files):
    with pytest.raises(InputError, match="Q7 says Good and Bad"):
        files.read(wide("Q7", "Good", "Bad"))


@pytest.mark.parametrize(("heading", "bad"), [("a_Q", "Bad"), ("a_qualifier", "Suspect")])
def test_a_flag_that_is_blank_when_good(files, heading, bad):
    plant = files.read(text := wide(heading, "", bad), step=600)
    assert_array_equal(plant.values.T, [BLANKED])
    assert_same(files.stream(text, **vars(plant.reading)), plant)


def test_a_long_forms_tag_that_is_bad_throughout(files):
    flags = {"a": "Good", "b": "Bad", "y": "Good"}
    rows = [(600 * k, tag, k, flag) for k in range(4) for tag, flag in flags.items()]
    assert files.read(log(rows, "time,tag,value,state")).tags == ["a"]


def test_a_model_remembers_a_column_that_holds_no_flags(files, tmp_path):
    table = plants.log(tags="ab")
    graded = table | {"Quality": np.random.default_rng(0).integers(185, 205, 600)}
    with pytest.raises(InputError, match=r"--good 'Quality=\*'"):
        files.read(wide("Quality", 195, 189))
    model, _ = plants.fit(tmp_path, graded, "--good", "Quality=*", "--learner", "linear")
    expected = plants.predict(model, table)["estimate"]
    assert_array_equal(plants.predict(model, graded, "--good", "0")["estimate"], expected)
