"""Seeded damage to each kind of input.

`python -m tests.app.fuzzing FIRST LAST [KIND ...]` tries a range of seeds and lists the faults.
"""

import io
import json
import random
import re
import signal
import sys
import tempfile
import traceback
import warnings
import zipfile
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr
from datetime import datetime
from functools import cache
from pathlib import Path
from threading import Timer
from unittest.mock import patch

from bedlevel.app.files.plant.plant import Reading
from bedlevel.app.files.plant.whole import read_plant
from bedlevel.app.files.source import Source
from bedlevel.app.probe.example import example_text
from bedlevel.app.probe.files.frames import read_cases, read_labelled
from bedlevel.app.probe.files.meshes import read_mesh
from bedlevel.app.probe.files.model_file import read_model
from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.runtime.errors import InputError
from tests.app.program import attempt

STORED = Path(__file__).parent / "stored"
PROBE_MODEL, FRAMES = STORED / "probe-v1.json", STORED / "probe-v1-frames.csv"
SENSORS = [STORED / f"sensor-v1-{recipe}.json" for recipe in ("default", "paper")]
PLANT = b"".join((STORED / "sensor-v1-paper-plant.csv").read_bytes().splitlines(True)[:25])
CASES = b"sigma0,sigma1,depth,width,z_1,z_3,z_4,z_6\n" + b"0.1,0.03,0.5,0.3,.01,.01,.01,.01\n" * 3
MESH_22 = b"""$MeshFormat\n2.2 0 8\n$EndMeshFormat
$PhysicalNames\n2\n2 1 "electrode_1"\n2 2 "electrode_2"\n$EndPhysicalNames
$Nodes\n5\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n5 1 1 1\n$EndNodes
$Elements\n4\n1 2 2 1 1 1 2 3\n2 2 2 2 2 2 3 5\n3 4 2 3 1 1 2 3 4\n4 4 2 3 1 2 3 4 5\n$EndElements
"""
MESH_41 = b"""$MeshFormat\n4.1 0 8\n$EndMeshFormat
$PhysicalNames\n2\n2 1 "electrode_1"\n2 2 "electrode_2"\n$EndPhysicalNames
$Entities\n0 0 2 1\n1 0 0 0 1 1 1 1 1 0\n2 0 0 0 1 1 1 1 2 0\n1 0 0 0 1 1 1 1 3 0\n$EndEntities
$Nodes\n1 5 1 5\n3 1 0 5\n1\n2\n3\n4\n5\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 1 1\n$EndNodes
$Elements\n3 4 1 4\n2 1 2 1\n1 1 2 3\n2 2 2 1\n2 2 3 5\n3 1 4 2\n3 1 2 3 4\n4 2 3 4 5\n$EndElements
"""
SPELLINGS = r"""0 -1 1 2 4 65 99 9999 0.5 -0 1e-320 1e-30 1e-11 1e11 9e14 1e300 1e999 nan -inf
" "" ' , ; # = [] [[]] {} [1,[2]] true "\u0000" (1) 1,234 1_0 ² ٣ % a y
time date tag value #N/A 24:00 25:61:61 0001-01-01 9999-12-31 2024-02-30 13/03/24
2024-03-13T00:00Z 0001-01-01T00:00+14:00 +99:99 1710288000 45364.5 PM Mar"""
WORDS = [*SPELLINGS.split(), "", *" \t\r\n\0\ufeff\u2028", "9" * 30, "9" * 5000, "[" * 2000]
VALUES = [None, True, 0, -1, 1, 2, 999, 10**9, 10**30, 10**400, 0.0, 1e-320, 1e-30, 1e30, 1e308]
VALUES += [-1e30, "", "y", "\ud800", "\n", [], [[]], [0], [[1.0]], {}]
SECONDS = 10  # of processor time, after which one input counts as a hang


def damaged(data, rng):
    """The bytes after a few changes to a word, a column, a line or a byte."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        word, place = rng.choice(WORDS).encode(), rng.randrange(len(data) + 1)
        lines = data.splitlines(True) or [b""]
        line, other = rng.randrange(len(lines)), rng.randrange(len(lines))
        words = list(re.finditer(rng.choice([rb"[\w.]+", rb"\d+", rb"[^,=\n]+"]), data))
        match rng.randrange(12):
            case 0:
                data = data[:place]
            case 1:
                data = data[:place] + rng.randbytes(1) + data[place + 1 :]
            case 2:
                data = data[:place] + word + data[place:]
            case 3:
                data = b"".join(lines[:line] + lines[rng.choice([line + 1, other]) :])
            case 4:
                data = b"".join(lines[:line] + lines[line:][::-1])
            case 5 if words:
                data = data.replace(rng.choice([b",", b".", rng.choice(words)[0]]), word[:30])
            case 6:
                column = rb"(?m)(?<=\n)((?:[^,\n]*,){%d})[^,\n]*" % rng.randrange(5)
                data = re.sub(column, lambda found, word=word: found[1] + word[:30], data)
            case _ if words:
                start, end = rng.choice(words).span()
                data = data[:start] + word + data[end:]
    return data


def damaged_model(path, rng):
    """Still JSON, with one value changed at any depth."""
    node = document = json.loads(path.read_bytes())
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or rng.random() < 0.12:
            break
        node = node[key]
    value = node[key]
    kin = [value[:1], value[1:], value * 2, [value], []] if isinstance(value, list) else VALUES
    node[key] = rng.choice(rng.choice([kin, VALUES]))
    return saved("model.json", json.dumps(document).encode())


def plant_form(rng):
    """The plant's log with one of several kinds of time, or with a line for each reading."""
    stamp = rb"(?m)^(\d+)-(\d+)-(\d+) (\d+):(\d+):00"
    spellings = [rb"\g<0>", rb"\3/\2/\1 \4:\5", rb"\1-\2-\3T\4:\5+01:00", rb"\3 Mar \1 \4:\5 AM"]
    spellings += [rb"171028\4\5", rb"45364.\4\5", rb"\4:\5"]
    header, *rows = (line.split(b",") for line in PLANT.splitlines())
    long = b"".join(b"%b,%b,%b,Good\n" % (r[0], header[k], r[k]) for r in rows for k in range(1, 5))
    return rng.choice(
        [
            *(re.sub(stamp, spelling, PLANT) for spelling in spellings),
            b"date," + PLANT.replace(b" ", b","),
            PLANT.replace(b",", b";").replace(b".", b","),
            re.sub(rb"(?m)^[^,\n]*,", b"", PLANT),
            b"time,tag,value,quality\n" + long,
        ]
    )


def saved(name, data):
    Path(name).write_bytes(data)
    return Path(name)


def command(*args, stdin=b""):
    with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))):
        result = attempt(*args)
    if result.code:
        assert result.code == 2, result.err
        raise InputError(result.err)


def probe_file(rng):
    text = re.sub(r" *#.*", "", example_text(rng.choice(["tee", "rod", "wall"])))
    read_probe(saved("probe.toml", damaged(text.encode(), rng)))


def cases(rng):
    read_cases(Source(saved("cases.csv", damaged(CASES, rng))), stored_probe())


def labelled(rng):
    data = FRAMES.read_bytes().replace(b"\n", b",0.5\n").replace(b"6,0.5", b"6,depth", 1)
    read_labelled(Source(saved("data.csv", damaged(data, rng))), stored_probe())


def frames(rng):
    data, options = damaged(FRAMES.read_bytes(), rng), rng.choice([[], ["--network-only"]])
    source = rng.choice(["-", saved("frames.csv", data)])
    command("estimate", PROBE_MODEL, source, *options, stdin=data)


def plant(rng):
    forms = [damaged(plant_form(rng), rng), *[plant_form(rng)] * (rng.random() < 0.2)]
    sources = [Source(saved(f"{k}.csv", data)) for k, data in enumerate(forms)]
    read_plant(sources, "y", Reading(rng.choice([None, None, 600.0])))


def prediction(rng):
    data = damaged(plant_form(rng), rng)
    source = rng.choice(["-", saved("plant.csv", data)])
    command("sensor", "predict", rng.choice(SENSORS), source, stdin=data)


def lab(rng):
    results = damaged(re.sub(rb"(?m),.*,", b",", rng.choice([PLANT, plant_form(rng)])), rng)
    files = rng.choice([("-", saved("lab.csv", results)), (saved("plant.csv", PLANT), "lab.csv")])
    command("sensor", "predict", SENSORS[1], files[0], "--lab", files[1], stdin=PLANT)


def workbook(rng):
    parts = dict(workbook_parts())
    name = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * len(parts)])
    parts[name] = damaged(parts[name], rng)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    data = damaged(packed.getvalue(), rng) if rng.random() < 0.3 else packed.getvalue()
    read_plant([Source(saved("plant.xlsx", data))], "y", Reading(None))


def mesh(rng):
    read_mesh(saved("body.msh", damaged(rng.choice([MESH_22, MESH_41]), rng)))


def probe_model(rng):
    command("estimate", damaged_model(PROBE_MODEL, rng), FRAMES)


def sensor_model(rng):
    command("sensor", "predict", damaged_model(rng.choice(SENSORS), rng), saved("plant.csv", PLANT))


def export(rng):
    model = damaged_model(rng.choice([PROBE_MODEL, *SENSORS]), rng)
    command("export", model, "-o", "c", "--arithmetic", rng.choice(["float", "table", "fixed"]))


@cache
def stored_probe():
    return read_model(PROBE_MODEL).probe


@cache
def workbook_parts():
    import openpyxl

    book, (header, *rows) = openpyxl.Workbook(), PLANT.decode().split("\n")[:9]
    book.active.append(header.split(","))
    for time, *cells in (row.split(",") for row in rows):
        book.active.append([datetime.fromisoformat(time), *(c and float(c) for c in cells)])
    book.save(packed := io.BytesIO())
    with zipfile.ZipFile(packed) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "docProps" not in name}


KINDS = [probe_file, cases, labelled, frames, plant, prediction, lab, workbook, mesh]
KINDS += [probe_model, sensor_model, export]


@contextmanager
def time_limit():
    """Interrupts a hang. Windows has no timer of processor time, so there the clock's counts."""
    with ExitStack() as stack:
        if hasattr(signal, "setitimer"):
            before = signal.signal(signal.SIGPROF, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGPROF, before)
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
        else:
            timer = Timer(3 * SECONDS, signal.raise_signal, [signal.SIGINT])
            timer.start()
            stack.callback(timer.cancel)
        yield


def accepts(kind, seed):
    """Whether the input is read or refused. Any other end raises, as do a warning and a hang."""
    with (
        time_limit(),
        warnings.catch_warnings(record=True) as caught,
        redirect_stderr(io.StringIO()),
    ):
        warnings.simplefilter("always")
        try:
            kind(random.Random(seed))
        except InputError:
            return False
        finally:
            assert not caught, f"{caught[0].filename}:{caught[0].lineno} {caught[0].message}"
    return True


if __name__ == "__main__":
    seeds = range(*map(int, sys.argv[1:3]))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for kind in (kind for kind in KINDS if kind.__name__ in (sys.argv[3:] or [kind.__name__])):
            faults, accepted = {}, 0
            for seed in seeds:
                try:
                    accepted += accepts(kind, seed)
                except BaseException as error:
                    places = traceback.extract_tb(error.__traceback__)
                    ours = [f"{Path(p.filename).name}:{p.lineno}" for p in places][-4:]
                    key = str(error)[:150] if isinstance(error, AssertionError) else ours[-1]
                    faults.setdefault(key, f"  seed {seed}: {error!r:.200} at {' '.join(ours)}")
            print(f"{kind.__name__}: {accepted} read", *faults.values(), sep="\n", flush=True)
