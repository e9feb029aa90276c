"""What Windows does differently: its shells, its pipes, and files that are open."""

import os
import sys
from pathlib import Path

import pytest

from bedlevel.app.commands import column, reproduce
from bedlevel.app.files.output import together, writing
from bedlevel.app.runtime.errors import InputError
from bedlevel.app.runtime.workers import Workers
from tests.app.fuzzing import SENSORS, STORED
from tests.app.program import finish, refusal, start, succeed

windows = pytest.mark.skipif(sys.platform != "win32", reason="other systems replace an open file")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_pattern_names_several_files():
    plant = STORED / "sensor-v1-default-plant.csv"
    header, *rows = plant.read_text("utf-8").splitlines(keepends=True)
    Path("[a]").mkdir()
    for name, some in ("log1.csv", rows[:50]), ("log2.csv", rows[50:]):
        Path("[a]", name).write_text("".join([header, *some]), "utf-8")
    predict = "sensor", "predict", SENSORS[0]
    assert succeed(*predict, "[a]/log*.csv") == succeed(*predict, plant)
    assert "also an input" in refusal(*predict, "[a]/log?.csv", "-o", "[a]/log2.csv")
    assert "no file matches other*.csv" in refusal(*predict, "other*.csv")


@pytest.mark.parametrize("args", [["--version"], ["column", "-n", 200]])
def test_a_closed_pipe_is_no_error(args):
    reading, writing = os.pipe()
    os.close(reading)
    result = finish(start(*args, stdout=writing))
    os.close(writing)
    assert (result.code, result.err) == (141, "")


@pytest.mark.slow
def test_more_jobs_than_windows_can_wait_for_at_once():
    with Workers(70) as workers:
        assert list(workers.map(abs, range(-70, 0))) == list(range(70, 0, -1))


@windows
@pytest.mark.parametrize(
    ("command", "held"), [("column -o out/a.csv", "a.csv"), ("reproduce probe -o out", "b.csv")]
)
def test_an_open_output_is_refused_before_the_work(command, held, monkeypatch):
    monkeypatch.setattr(column, "run", None)
    monkeypatch.setitem(reproduce.PAGES, "probe", None)
    Path("out").mkdir()
    with open(Path("out", held), "w"):
        assert f"out\\{held} is open in another program" in refusal(*command.split())


@windows
def test_an_open_file_keeps_a_whole_older_export():
    succeed("export", SENSORS[0], "-o", "c")
    before = contents()
    with open("c/outputs.txt"):
        assert "outputs.txt is open" in refusal("export", SENSORS[1], "-o", "c")
    assert contents() == before


@windows
def test_a_file_that_is_opened_during_the_work_keeps_all_the_older_ones():
    for name in "ab":
        Path(name).write_text("old")
    with open("b"), pytest.raises(InputError, match=r"^b is open"), together():
        for name in "ab":
            with writing(Path(name)) as stream:
                stream.write("new")
    assert contents() == {Path("a"): b"old", Path("b"): b"old"}
