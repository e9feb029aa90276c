"""A full disk, a closed pipe or a signal leaves no part of a file, no worker and no traceback."""

import io
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from bedlevel.app.commands import reproduce
from bedlevel.app.files.output import together, writing
from bedlevel.app.report.parts import Page, Part
from tests.app.fuzzing import FRAMES, PROBE_MODEL, SENSORS, STORED
from tests.app.program import ENTRY, SMALL_ROD, attempt, finish, refusal, slow, start, succeed

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")

PLANT = STORED / "sensor-v1-default-plant.csv"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """A working folder with an older output, where any temporary file would show too."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Path("out").write_text("old")


def contents():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def fails_on_a_full_disk(room, *args):
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    compiled, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        result = attempt(*args)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        sys.dont_write_bytecode = compiled
    assert result.code == 2
    assert contents() == before
    return result.err.splitlines()[-1]


def wait_until(condition, process):
    deadline = time.monotonic() + 60
    while True:
        with suppress(FileNotFoundError):
            if condition():
                return
        assert process.poll() is None and time.monotonic() < deadline, finish(process)
        time.sleep(0.002)


@pytest.mark.parametrize(
    "args",
    [
        ["column", "-n", 5],
        ["estimate", PROBE_MODEL, FRAMES],
        ["sensor", "predict", SENSORS[0], PLANT],
    ],
)
@pytest.mark.parametrize("linux", [True, False])
def test_full_disk_keeps_the_older_file(args, linux, monkeypatch):
    if not linux:
        monkeypatch.setattr(os, "O_TMPFILE", 0)  # as on a kernel that does not know it
    assert "out: File too large" in fails_on_a_full_disk(100, *args, "-o", "out")
    succeed(*args, "-o", "out")
    assert contents() == {"out": succeed(*args).encode()}


def test_example_keeps_an_edited_file():
    text, path = succeed("example", "rod"), Path("probe.toml")
    path.touch()
    for _ in range(2):
        succeed("example", "rod", "-o", path)
        assert path.read_text("utf-8") == text
    edited = text.encode() + "# at 20 °C".encode("cp1252")
    path.write_bytes(edited)
    assert "probe.toml differs from the example" in refusal("example", "rod", "-o", path)
    assert path.read_bytes() == edited


@pytest.mark.parametrize("model", [SENSORS[1], slow(PROBE_MODEL)], ids=["sensor", "probe"])
def test_full_disk_keeps_every_file_of_an_older_export(model):
    succeed("export", SENSORS[0], "-o", "c")
    assert "File too large" in fails_on_a_full_disk(1000, "export", model, "-o", "c")


@pytest.mark.parametrize("command", ["train", "select"])
def test_an_impossible_name_is_refused_before_anything_is_read(command):
    assert "too long" in refusal(command, "absent.toml", "-o", "n" * 300)


def test_full_disk_keeps_every_file_of_an_older_reproduction(monkeypatch):
    def page(seed, *_):
        return Page("title", "verdict", [Part("part", name="data", records=[{"seed": seed}])])

    monkeypatch.setitem(reproduce.PAGES, "probe", page)
    succeed("reproduce", "probe", "-o", "page")
    message = fails_on_a_full_disk(100, "reproduce", "probe", "-o", "page", "--seed", 1)
    assert "index.html: File too large" in message


def test_failed_report_keeps_the_older_model(monkeypatch):
    monkeypatch.setattr("bedlevel.app.report.html.lacking", lambda _: "No plots, for speed.")
    succeed("column", "-n", 200, "-o", "plant.csv")
    rows = [line.split(",") for line in Path("plant.csv").read_text().splitlines()]
    Path("plant.csv").write_text("".join(",".join(row[-3:]) + "\n" for row in rows))
    fit = "sensor fit plant.csv --target ethanol --learner linear -o out --report /dev/full"
    assert "/dev/full: No space left" in attempt(*fit.split()).err
    assert Path("out").read_text() == "old"


def test_signal_waits_until_all_files_are_in_place(monkeypatch):
    seen, replace = [], Path.replace
    before = signal.signal(signal.SIGTERM, lambda *_: seen.append(contents()))
    monkeypatch.setattr(Path, "replace", lambda *a: (replace(*a), signal.raise_signal(15)))
    try:
        with together():
            for name in "out", "more":
                with writing(Path(name)) as stream:
                    stream.write("new")
    finally:
        signal.signal(signal.SIGTERM, before)
    assert seen == [{"out": b"new", "more": b"new"}]


def test_a_new_file_obeys_the_umask_and_an_older_one_keeps_its_mode():
    Path("out").chmod(0o604)
    before = os.umask(0o027)
    try:
        for name in "out", "new":
            succeed("column", "-n", 5, "-o", name)
    finally:
        os.umask(before)
    assert [Path(name).stat().st_mode & 0o777 for name in ("out", "new")] == [0o604, 0o640]


@pytest.mark.parametrize("args", [["--help"], ["example", "tee"]])
def test_standard_output_that_is_full_or_closed(args):
    with open("/dev/full", "w") as full:
        result = finish(start(*args, stdout=full))
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "standard output: No space left" in result.err
    reading, writing = os.pipe()
    os.close(reading)
    result = finish(start(*args, stdout=writing))
    os.close(writing)
    assert (result.code, result.err) == (141, "")


def test_refusal_keeps_its_code_when_standard_error_is_full():
    with open("/dev/full", "w") as full:
        assert finish(start("nonsense", stderr=full)).code == 2


@pytest.mark.parametrize("number", [signal.SIGINT, slow(signal.SIGTERM), signal.SIGKILL])
@pytest.mark.parametrize("live", [False, True])
def test_signal_during_a_write(number, live):
    """A pipe that is named is read as a file is, but lets the test hold the command half-way."""
    header, *rows = FRAMES.read_text().splitlines(keepends=True)
    lines = [header, *(rows[:3] if live else ["," * header.count(",") + "1\n"] * 5000)]
    source = "-" if live else "/dev/stdin"
    args = "estimate", PROBE_MODEL, source, "--network-only", "--jobs", 1
    process = start(*args, "-o", "out", stdin=subprocess.PIPE)
    process.stdin.write("".join(lines))
    process.stdin.flush()

    def written():
        if live:
            return Path("out").read_text().count("\n") == len(lines)
        files = Path(f"/proc/{process.pid}/fd").iterdir()
        return any(f.readlink().is_relative_to(Path.cwd()) and f.stat().st_size for f in files)

    wait_until(written, process)
    process.send_signal(number)
    process.wait()
    result = finish(process)
    assert result.code == (130 if number == signal.SIGINT else -number)
    assert result.err.replace("estimating...\n", "") == "interrupted\n" * (number == signal.SIGINT)
    answers = succeed("estimate", PROBE_MODEL, FRAMES, "--network-only").splitlines(keepends=True)
    assert contents() == {"out": "".join(answers[:4]).encode() if live else b"old"}


def test_error_in_a_stream_keeps_its_answers_or_else_the_older_file(monkeypatch):
    def predict(text, *options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return attempt("sensor", "predict", SENSORS[0], "-", *options)

    assert predict("other,tags\n1,2\n", "-o", "out").code == 2
    assert contents() == {"out": b"old"}
    lines = PLANT.read_text().splitlines(keepends=True)
    second_header = lines[0].replace("\n", ",more\n")
    assert "second header" in predict("".join([*lines[:9], second_header]), "-o", "out").err
    assert contents() == {"out": predict("".join(lines[:9])).out.encode()}


def test_ctrl_c_during_the_imports():
    process = start("column", "-o", "out")
    wait_until(lambda: "numpy" in Path(f"/proc/{process.pid}/maps").read_text(), process)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert (result.code, result.err) == (130, "interrupted\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_to_all_while_the_workers_start(probe, number):
    process = start("train", probe, "-o", "out", "--jobs", 2)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    wait_until(lambda: len(children.read_text().split()) == 3, process)  # one tracks semaphores
    time.sleep(0.05)
    os.killpg(process.pid, number)
    result = finish(process)
    assert result.code in (130, -signal.SIGTERM)
    assert all(line.endswith(("...", "interrupted")) for line in result.err.splitlines()), result
    assert contents() == {"out": b"old"}


def test_failure_while_a_worker_is_sending_does_not_hang():
    script = """
import time
from bedlevel.app.runtime.workers import Workers
with Workers(2) as workers:
    next(workers.map(bytes, [20_000_000] * 20))
    time.sleep(0.005)
    raise SystemExit(7)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=ENTRY.parent, timeout=30).returncode == 7
    )


@pytest.mark.slow
def test_killed_search_leaves_only_its_journal_and_resumes():
    Path("p.toml").write_text(
        SMALL_ROD.replace("0.2, 0.36, 0.52, 0.68, 0.84, 1.0", "0.2, 0.6, 1.0")
    )
    select = "select", "p.toml", "--recipe", "paper", "-o"
    process, journal = start(*select, "killed", "--jobs", 2), Path("killed/checkpoint.jsonl")
    wait_until(lambda: journal.read_text().count("\n") > 1, process)
    process.kill()
    result = finish(process)
    assert result.code == -signal.SIGKILL
    assert all(line.endswith(("...", "left")) for line in result.err.splitlines()), result
    assert set(contents()) == {"out", "p.toml", "killed", str(journal)}
    done = journal.read_text()
    assert "afresh" not in attempt(*select, "killed").err
    assert journal.read_text().startswith(done)
    succeed(*select, "whole")
    assert Path("killed/curve.csv").read_text() == Path("whole/curve.csv").read_text()
