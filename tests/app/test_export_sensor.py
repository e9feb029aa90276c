"""A sensor's C code against `sensor predict`, row by row."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bedlevel.app.files.plant.plant import Reading
from bedlevel.app.sensor.choosing import ADDITIONS, MOST_TAGS, MOST_TERMS
from bedlevel.app.sensor.model import STATUS, SensorModel
from bedlevel.app.sensor.model_file import SENSOR_MODEL
from bedlevel.app.sensor.prediction import FLAGS
from bedlevel.learn.anfis import Anfis
from bedlevel.learn.mlp import Network
from bedlevel.learn.scaling import Scaler, fit_scaler
from bedlevel.learn.sensor.average import fit_members
from bedlevel.learn.sensor.band import Band
from bedlevel.learn.sensor.bias import Bias
from bedlevel.learn.sensor.conditioning import Channel
from bedlevel.learn.sensor.learners import Learners
from bedlevel.learn.sensor.process import Kernel
from bedlevel.learn.sensor.regressor import Regressor, Rules, weighted_sum
from bedlevel.learn.sensor.stream import Sensor
from bedlevel.learn.sensor.terms import Term
from bedlevel.learn.sensor.watch import Watch
from tests.app.avr import check_on_avr
from tests.app.exports import BOUNDS, STRICT, Export, each_arithmetic, tool
from tests.app.plants import drifting, part, predict, stamps
from tests.app.program import attempt, refusal, slow, summary

STORED = Path(__file__).parent / "stored"
ROWS, SHUTDOWN = 500, 300
TERMS = [Term(0, 2, 0), Term(0, 0, 8), Term(1, 0, 0), Term(2, 17, 3), Term(1, 5, 300)]
TERMS += [Term(2, 0, 0, total=True)]
KINDS = {  # the tags, the parts beside the linear one, and whether it is NARX
    "sum": (3, "network rules kernels", False),
    "linear": (3, "", False),
    "narx-anfis": (3, "rules", True),
    "narx-network": (3, "network", True),
    "no-inputs": (0, "", False),
    "narx-no-inputs": (0, "", True),
}
QUICK = "sum", "narx-no-inputs"  # They have every part. The stored sensors add NARX with inputs.


def plant(seed):
    """Tags with large offsets and small spreads."""
    rng = np.random.default_rng(seed)
    levels = {"a": (350, 0.3), "b": (1e9, 1), "c": (0, 1e-7), "y": (1e6, 0.01)}
    return {tag: level + spread * drifting(rng, ROWS) for tag, (level, spread) in levels.items()}


def made_up(kind, table):
    """A sensor with random weights, so that every part matters. It filters a and y."""
    (count, parts, narx), rng = KINDS[kind], np.random.default_rng(0)
    tags, terms = list("abc")[:count], TERMS if count else []
    *channels, target = (
        Channel(x.mean(), x.std(), 40, 7 if tag in "ay" else 1, 0.3, -2.5, 3)
        for tag in [*tags, "y"]
        for x in [table[tag]]
    )
    inputs = len(terms) + narx
    network = Network(rng.normal(size=(5, inputs + 1)), rng.normal(0, 0.3, (1, 6)))
    network.hidden[:2, : inputs // 2] = 0  # These neurons are exported as a group of their own.
    anfis = Anfis(rng.normal(size=(4, 2)), rng.uniform(0.2, 1, (4, 2)), rng.normal(0, 0.3, (4, 3)))
    regressor = Regressor(
        np.outer([-1.8, 2], np.ones(inputs)),
        rng.normal(0, 0.3, inputs + 1),
        network if "network" in parts else None,
        Rules(rng.normal(0, 0.5, (2, inputs + 1)), anfis) if "rules" in parts else None,
        [
            Kernel(rng.normal(0, 0.5, (f, inputs + 1)), rng.normal(size=(9, f)), rng.normal(size=9))
            for f in ((3, 11) if "kernels" in parts else ())
        ],
    )
    scaler = Scaler(rng.normal(0, 0.1, len(terms)), rng.uniform(0.7, 1.2, len(terms)))
    scaler.scale[-1:] *= 100  # The total grows large.
    bias = None if narx else Bias(0.1, 0.6, 0.9, 0.8, 0.05)
    band = Band(0.2, 0.5, 1.5, 0.95, 0.3, True, target.centre - 1.5 * target.scale, None)
    watches = [Watch(6, k, 0.2, 0.6, 4 * k) for k in range(count)]
    sensor = Sensor(channels, terms, scaler, regressor, target, 3, bias, band, watches)
    return SensorModel("y", tags, "default", Reading(600, 6000, None, ".", [-200.0]), sensor)


def roughened(table):
    """With holes, spikes, error codes, an excursion, a freeze, sparse results and a shutdown."""
    rng = np.random.default_rng(2)
    table["a"][20::37] += 2
    table["y"][25::41] += 0.09
    table["b"][100:130] += 6
    table["b"][77], table["a"][88], table["c"][99], table["y"][60:64] = 0, -200, -9999, 5
    table["a"][150], table["b"][380:420] = 9.9e37, table["b"][380]
    table["y"][330:336] = 1e6 + 0.2  # an analyser's code for a fault
    for tag, share in ("a", 0.1), ("b", 0.05), ("c", 0.05), ("y", 0.5):
        table[tag][(rng.random(ROWS) < share) | (np.arange(ROWS) < 2)] = np.nan
    table["y"][1], table["y"][200:260], table["a"][SHUTDOWN] = 1e6, np.nan, np.nan
    table["a"][SHUTDOWN + 1 : SHUTDOWN + 4] = 350, 350.1, 353  # a spike in a window of four
    table["y"][SHUTDOWN - 1] = 1e6  # it is still due at the shutdown
    return {"time": stamps(ROWS + 50)[np.r_[:SHUTDOWN, SHUTDOWN + 50 : ROWS + 50]], **table}


def saved(folder, model):
    SENSOR_MODEL.write(folder / "sensor.json", model)
    return folder / "sensor.json"


def compare(export, model, table, restarts=()):
    python, found = predict(model, table), export.run_table(table, restarts)
    bound = BOUNDS[export.arithmetic] * export.summary["target_spread"]
    for name in "estimate", "low", "high":
        np.testing.assert_allclose(found[name], python[name], rtol=0, atol=bound, err_msg=name)
    assert [STATUS[int(code)] for code in found["status"]] == python["status"].tolist()
    return set(python["status"])


@each_arithmetic
@pytest.mark.parametrize("kind", [kind if kind in QUICK else slow(kind) for kind in KINDS])
def test_every_kind_row_by_row(kind, arithmetic, tmp_path):
    model = saved(tmp_path, made_up(kind, plant(0)))
    export = Export(model, tmp_path / "c", arithmetic).build()
    seen = compare(export, model, roughened(plant(1)), [SHUTDOWN])
    assert seen == (set(STATUS) if KINDS[kind][0] else {"ok"})
    assert export.check_vectors() < 3 * export.summary["error_against_python"]
    tool("cc", *STRICT, "-O2", "-c", export.folder / "bedlevel.c", "-o", tmp_path / "o.o")


NOTES = """
#include <stdio.h>
#include "bedlevel.h"
#include "units.h"
int main(void)
{
    bedlevel_state state;
    bedlevel_real in[BEDLEVEL_INPUTS], out[BEDLEVEL_OUTPUTS];
    double value;
    bedlevel_start(&state);
    for (int k = 0; scanf("%lf", &value) == 1; k = (k + 1) % BEDLEVEL_INPUTS) {
        in[k] = bedlevel_input(k, value);
        if (k < BEDLEVEL_INPUTS - 1) continue;
        bedlevel_step(&state, in, out);
        printf("%d %d %d\\n", state.tags[0], state.tags[1], state.tags[2]);
    }
}
"""


@each_arithmetic
def test_the_state_names_the_tags_that_the_note_does(arithmetic, tmp_path):
    model, table = saved(tmp_path, made_up("linear", plant(0))), roughened(plant(1))
    del table["time"]
    folder, program = Export(model, tmp_path / "c", arithmetic).folder, tmp_path / "notes"
    (tmp_path / "notes.c").write_text(NOTES)
    sources = tmp_path / "notes.c", folder / "bedlevel.c"
    tool("cc", *STRICT, f"-I{folder}", *sources, "-lm", "-o", program)
    text = " ".join(map(str, np.column_stack(list(table.values())).ravel()))
    flags = np.loadtxt(tool(program, text=text).splitlines())
    assert set(flags.ravel()) == {0, *FLAGS}
    for row, note in zip(flags, predict(model, table)["note"], strict=True):
        named = {word: np.array(list("abc"))[row == flag] for flag, word in FLAGS.items()}
        assert note == "; ".join(f"{w}: {', '.join(t)}" for w, t in named.items() if len(t))


@each_arithmetic
def test_batches_a_dropped_correction_and_a_lab_that_stops(arithmetic, tmp_path):
    model, table = made_up("linear", plant(0)), plant(1)
    sensor = replace(model.sensor, band=replace(model.sensor.band, near=4, far=5, midway=3))
    model = saved(tmp_path, replace(model, sensor=sensor, reading=Reading(batch="lot")))
    table["lot"], table["y"][150:] = np.repeat([1, 2, 3], [40, 50, 410]), np.nan
    compare(Export(model, tmp_path / "c", arithmetic).build([]), model, table, [40, 90])


@each_arithmetic
@pytest.mark.parametrize("name", ["v1-default", "v1-paper", "v2-default"])
def test_fitted_sensors_pass_their_vectors(name, arithmetic, tmp_path):
    Export(STORED / f"sensor-{name}.json", tmp_path, arithmetic).build([]).check_vectors()


@pytest.mark.parametrize(("quantum", "scale"), [(0.1, 0.7), (0.25, 1.0)])
def test_ties_in_a_quantised_tag_fall_as_in_python(quantum, scale, tmp_path):
    """Steps of three quanta are at the filter's limit: to within the last bit, and then exactly."""
    steps = np.random.default_rng(0).choice([0] * 20 + [1, -1, 3, -3], ROWS)
    table = plant(0) | {"a": (350 + quantum * np.cumsum(steps)).round(2)}
    model = made_up("linear", table)
    model.sensor.channels[0] = Channel(350, scale, 40, 7, quantum / scale, -9, 9)
    model = saved(tmp_path, model)
    compare(Export(model, tmp_path / "c", "float").build([]), model, table)


@pytest.mark.parametrize("held", [False, True])
def test_repeats_of_a_held_target_are_no_results(held, tmp_path):
    model, table = made_up("linear", plant(0)), plant(1)
    model = saved(tmp_path, replace(model, reading=replace(model.reading, held_target=held)))
    table["y"] = np.repeat(table["y"][::10], 10)
    compare(Export(model, tmp_path / "c", "float").build([]), model, table)


def test_the_target_may_be_left_off(tmp_path):
    model, table = saved(tmp_path, made_up("sum", plant(0))), part(plant(1), slice(30))
    export = Export(model, tmp_path / "c", "float").build([])
    assert export.inputs == ["a", "b", "c", "y"]
    python = predict(model, table | {"y": np.full(30, np.nan)})["estimate"]
    lines = [f"{a},{b},{c}" for a, b, c in zip(table["a"], table["b"], table["c"], strict=True)]
    for end in "", ",", ",nan", ",Bad", ",inf":
        found = export.answer([line + end for line in lines])["estimate"]
        np.testing.assert_allclose(found, python, rtol=0, atol=1e-5)


@each_arithmetic
@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4"])
def test_on_a_cortex(cpu, arithmetic, tmp_path):
    export = Export(saved(tmp_path, made_up("sum", plant(0))), tmp_path / "c", arithmetic)
    export.on_cortex(cpu, "bedlevel_step", "bedlevel_start")


@each_arithmetic
@pytest.mark.parametrize("version", [slow(1), 2])
def test_on_an_avr(version, arithmetic, tmp_path):
    check_on_avr(Export(STORED / f"sensor-v{version}-default.json", tmp_path, arithmetic))


def test_names_reach_c_as_safe_text(tmp_path):
    tags = ['T */ "in" /* \\', "why??/", "two\r\nlines\u2028°C"]
    model = replace(made_up("linear", plant(0)), tags=tags, target="y\n#error\ud800")
    export = Export(saved(tmp_path, model), tmp_path / "c", "float")
    assert export.inputs == [*tags[:2], "two lines °C", "y #error?"]
    assert all(path.read_bytes().isascii() for path in export.folder.glob("*.[ch]"))
    export.build([]).check_vectors()


def test_a_model_that_fixed_point_cannot_hold(tmp_path):
    def scaled(factor):
        model = made_up("narx-anfis", plant(0))
        regressor = model.sensor.regressor
        rules = replace(regressor.rules, mixing=regressor.rules.mixing * factor)
        sensor = replace(model.sensor, regressor=replace(regressor, rules=rules))
        path = saved(tmp_path, replace(model, sensor=sensor))
        return "export", path, "-o", tmp_path / "c", "--arithmetic", "fixed"

    assert "--arithmetic table" in refusal(*scaled(1e9))
    assert not (tmp_path / "c").exists()
    assert "more than the usual tolerance" in attempt(*scaled(1e3)).err
    assert not attempt(*scaled(1)).err


def test_the_largest_default_sensor_fits_in_64_kb(tmp_path):
    """It has every member, and each addition of the search is a product of two further terms."""
    rng = np.random.default_rng(0)
    terms = [Term(k % MOST_TAGS, k // MOST_TAGS, 0) for k in range(MOST_TERMS)]
    x, direct = rng.normal(size=(200, MOST_TERMS)), list(range(MOST_TAGS + 2 * ADDITIONS))
    learners = Learners(x, np.tanh(x).sum(axis=1) / 5, np.arange(len(x)), terms)
    regressor = weighted_sum(
        [(0.1, m.regressor) for m in fit_members(learners, direct, None, 0, None)]
    )
    channel, bias = Channel(0, 1, 30, 7, 0.1, -3, 3), Bias(0.1, 0.6, 0.9, 0.8)
    sensor = Sensor([channel] * MOST_TAGS, terms, fit_scaler(x), regressor, channel, 1, bias)
    sensor = replace(sensor, watches=[Watch(6, 1, 0.2, 0.6, 4)] * MOST_TAGS)
    tags, path = [f"t{k}" for k in range(MOST_TAGS)], tmp_path / "m.json"
    SENSOR_MODEL.write(path, SensorModel("y", tags, "default", Reading(), sensor))
    found = summary("export", path, "-o", tmp_path / "c", "--arithmetic", "fixed")
    assert found["flash_bytes"] <= 64 * 1024
