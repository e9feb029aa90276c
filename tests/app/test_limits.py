"""Limits and bad arguments are refused at once, by name."""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from tests.app.fuzzing import CASES, FRAMES, MESH_22, MESH_41, PROBE_MODEL, SENSORS
from tests.app.program import SMALL_ROD, attempt, finish, refusal, slow, start

resource = pytest.importorskip("resource", reason="needs Linux's caps and /proc")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps and /proc")

ROOM, SECONDS = 300 << 20, 3  # to hold 100 million cells takes 800 MB
SHAPE = SMALL_ROD[SMALL_ROD.index("shape") : SMALL_ROD.index("[process]")]
WALL = "shape = 'wall'\nelectrode_width = 0.01\nelectrode_length = 0.01\nrings = [0.5]\ncount = "
TEE = f"""shape = 'tee'\nbar_width = 0.02\nelectrode_length = 1e-5\ncrossbar_depth = 1.0
crossbar_length = 0.8\nstem = {[k / 40 for k in range(1, 33)]}
crossbar = {[k / 50 for k in range(-16, 16)]}"""
MESH = "shape = 'mesh'\nfile = 'input'"
SIMULATE, FIT = "simulate p.toml -n 1", "sensor fit input --target y -o out"
CALIBRATE = "calibrate probe.json input --conductivity 1 -o out"


def cap():
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + ROOM
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def capped(command):
    """In a child with little memory and time. It is forked, to save the imports."""
    with ProcessPoolExecutor(1, get_context("fork"), cap) as child:
        return child.submit(attempt, *command.split()).result()


def wide(header, row, columns, rows):
    """A table with further, empty columns."""
    more = columns - header.count(b",") - 1
    return header + b"".join(b",t%d" % k for k in range(more)) + (b"\n" + row + b"," * more) * rows


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("probe.json").symlink_to(PROBE_MODEL)
    Path("sensor.json").symlink_to(SENSORS[0])
    Path("p.toml").write_text(SMALL_ROD)
    yield tmp_path
    Path("input").unlink(missing_ok=True)  # some are large


def huge_mesh(version):
    if version == 4:
        return MESH_41.replace(b"3 1 4 2\n", b"3 1 4 2000001\n")
    return MESH_22.replace(b"$Elements\n4\n", b"$Elements\n2000005\n" + b"1 4 0\n" * 2_000_001)


def long_table(header, row):
    """10,000 columns by 10,200 lines. Only the first are full, to spare the disk."""
    return wide(header, row, 10_000, 3) + (b"\n" + row) * 10_197


def far_apart():
    """A day of hourly rows, whose grid of milliseconds is too large."""
    return b"time,a,y\n" + b"".join(b"2024-03-13 %02d:00,%d,%d\n" % (k, k, k) for k in range(24))


# fmt: off
LIMITS = {
    "electrodes": (SIMULATE, WALL + "65", None, "the limit is 64"),
    "very many electrodes": (SIMULATE, WALL + "1e11", None, "the limit is 64"),
    "tiny electrodes": (SIMULATE, TEE.replace("1e-5", "1e-11"), None, "2,000,000 tetrahedra"),
    "mesh 2.2": (SIMULATE, MESH, lambda: huge_mesh(2), "2,000,000 tetrahedra"),
    "mesh 4.1": (SIMULATE, MESH, lambda: huge_mesh(4), "2,000,000 tetrahedra"),
    "plain mesh": (
        "forward p.toml input --direct", TEE,
        lambda: CASES[:25] + b"".join(b",z_%d" % k for k in range(1, 65)) + b"\n1" + b",1" * 67,
        "2,000,000 tetrahedra",
    ),
    "cases": ("simulate p.toml -n 1000001", SHAPE, None, "limit of 1,000,000"),
    "cases in a file": (
        "forward p.toml input", WALL + "2",
        lambda: CASES[:25] + b",z_1,z_2" + b"\n1,1,1,1,1,1" * 1_000_001, "1,000,000 cases",
    ),
    "columns": (FIT, SHAPE, lambda: wide(b"a,y", b"1,2", 10_001, 3), "10,000 columns"),
    "cells of frames": (
        CALIBRATE, SHAPE, lambda: long_table(*FRAMES.read_bytes().split()[:2]), "100,000,000 cells"
    ),
    "cells of a plant": (FIT, SHAPE, lambda: long_table(b"a,y", b"1,2"), "100,000,000 cells"),
    "cells of a grid": (FIT + " --step 1ms", SHAPE, far_apart, "100,000,000 cells"),
    "rules": (FIT + " --rules 257", SHAPE, None, "limit of 256"),
    "subsets": ("select p.toml -o out --search exhaustive", WALL + "64", None, "of 1,000,000"),
}
# fmt: on


@pytest.mark.parametrize("name", [slow(n) if n == "cases in a file" else n for n in LIMITS])
def test_limit_is_refused_under_caps(here, name):
    command, shape, content, words = LIMITS[name]
    if shape == MESH:
        pytest.importorskip("meshio")
    Path("p.toml").write_text(SMALL_ROD.replace(SHAPE, shape + "\n"))
    Path("input").write_bytes(content() if content else b"")
    result = capped(command)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1), result
    assert words in result.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("simulate /dev/zero -n 1", "too long for a probe file"),
        ("estimate /dev/zero p.toml", "is no model"),
        ("estimate probe.json /dev/zero", "not UTF-8 text"),
    ],
)
def test_endless_input_is_not_read_through(here, command, words):
    assert words in capped(command).err


# Each input exists but would be refused, so a message about the output shows what came first.
WRITERS = [
    "example tee",
    "forward bad bad",
    "simulate bad -n 1",
    "train bad",
    "estimate bad bad",
    "calibrate bad bad --conductivity 1",
    "select bad",
    "column",
    "sensor rank bad --target y",
    "sensor fit bad --target y",
    "sensor predict bad bad",
    "export bad",
    "reproduce probe",
]


@pytest.mark.parametrize("command", WRITERS)
def test_bad_path_is_refused_before_anything_is_read(here, command):
    Path("bad").touch()
    Path("folder").mkdir()
    words = command.split()
    unwritable = {"absent/x": "does not exist", "/proc/x": "nothing can be written"}
    folder, file = {"folder": "is a folder"}, {"p.toml": "is a file"}
    wrong = file if words[0] in ("select", "export", "reproduce") else folder
    for path, cause in (unwritable | wrong).items():
        assert cause in refusal(*words, "-o", path)
    if {"train", "select", "fit"} & set(words):
        for path, cause in (unwritable | folder | {"bad": "also an input"}).items():
            assert cause in refusal(*words, "-o", "out", "--report", path)
    if "bad" in words:
        missing = " absent".join(command.rsplit(" bad", 1)).split()
        assert "absent: No such file" in refusal(*missing, "-o", "out")
    assert "--nonsense" in refusal(*words, "-o", "out", "--nonsense")
    assert attempt(*words, "--help").out.startswith("usage: bedlevel")
    assert not Path("out").exists()


def test_report_may_not_replace_a_result_of_select(here):
    result = attempt("select", "p.toml", "-o", "out", "--report", "out/curve.csv")
    assert result.code == 2
    assert "two outputs" in result.err


@pytest.mark.parametrize(
    "command",
    [
        "estimate sensor.json p.toml",
        "calibrate sensor.json p.toml --conductivity 1 -o out",
        "sensor predict probe.json p.toml",
    ],
)
def test_wrong_kind_of_model(here, command):
    assert re.search(r"\.json: it is not a \w+ model", refusal(*command.split()))


@pytest.mark.parametrize("command", ["train --help", "train absent -o out"])
def test_help_and_a_bad_path_do_not_wait_for_numpy(here, command):
    imports = finish(start(*command.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})).err
    assert "bedlevel.app.commands.arguments" in imports
    assert "numpy" not in imports
