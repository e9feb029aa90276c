"""estimator.js, written from docs/estimator-format.md alone, answers as the program does."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.app.program import columns, save, slow, succeed

PORT = Path(__file__).with_name("estimator.js")
STORED = PORT.parents[1] / "app" / "stored"
MODELS = ["probe-v1", slow("probe-v2")]
# The page's tolerance is one unit in the last of the six printed digits.
TOLERANCE = 1e-5


@pytest.fixture(autouse=True)
def node():
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs node")


def agree(*arguments):
    """Compares every cell of the two programs' answers, and returns those of the port."""
    command = ["node", PORT, *map(str, arguments)]
    found = columns(subprocess.check_output(command, text=True))
    expected = columns(succeed("estimate", *arguments))
    assert list(found) == list(expected)
    for name, values in expected.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[name], values, rtol=TOLERANCE, err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], values, err_msg=name)
    return found


class Rig:
    """A stored model, and the frames that its probe would give with various faults."""

    def __init__(self, name):
        self.path = STORED / f"{name}.json"
        self.model = json.loads(self.path.read_text())
        table = columns((STORED / f"{name}-frames.csv").read_text())
        self.names = [name for name in table if name.startswith("v_")]
        self.frames = np.column_stack([table[name] for name in self.names])
        index = self.model["probe"]["probe"]["electrodes"].index
        self.wiring = np.array([[index(int(k)) for k in n.split("_")[1:]] for n in self.names])

    def volts(self, resistances, wiring):
        a, b, m = wiring.T
        ohms = resistances[m, a] - resistances[m, b] - resistances[b, a] + resistances[b, b]
        return self.model["probe"]["measurement"]["current"] * ohms

    def rewired(self, frame, order):
        """The frame with lead i on electrode order[i], by the symmetric matrix that fits it."""
        units = np.eye(16).reshape(16, 4, 4)
        units = units + units.transpose(0, 2, 1)
        design = np.column_stack([self.volts(unit, self.wiring) for unit in units])
        resistances = np.tensordot(np.linalg.lstsq(design, frame)[0], units, 1)
        return self.volts(resistances, np.array(order)[self.wiring])

    def contact(self, impedances):
        """The voltages that contact impedances, in ohm m², add to a frame."""
        areas = np.array(self.model["table"]["contacts"]["areas"])
        return self.volts(np.diag(impedances / areas), self.wiring)

    def uniform(self, sigma):
        return self.volts(np.array(self.model["uniform"]) / sigma, self.wiring) + self.contact(0.01)

    def touching(self, electrode):
        return (self.wiring == electrode).any(axis=1)

    def save(self, folder, frames):
        return save(folder / "frames.csv", dict(zip(self.names, np.transpose(frames), strict=True)))


def fifty_frames(rig):
    rng = np.random.default_rng(0)
    channel = np.arange(len(rig.names))

    def noisy(frame, noise):
        return frame * rng.normal(1, noise, len(frame))

    a, b, c, d = rig.frames[:4]
    sound = [a, b, c, d, *(noisy(frame, 0.004) for frame in (a, b, c, d))]
    loud = [noisy(frame, noise) for frame in (a, b) for noise in (0.008, 0.012)]
    loud += [noisy(c, 0.2), rng.permutation(d)]
    mixed = [(a + b) / 2, (b + c) / 2, 0.6 * c, 1.8 * d]
    missing = [np.where(channel == 4, np.nan, a), np.where(channel % 4 == 1, np.nan, b)]
    missing += [
        np.where(channel > 1, np.nan, c),
        np.where(channel > 0, 0, d),
        np.where(channel == 7, 1e20, d),
    ]
    wrong = [np.where(channel == 2, 1.5 * a, a), np.where(channel == 9, 0, b)]
    dead = [np.where(rig.touching(k), np.nan, frame) for k, frame in enumerate((a, b, c, d))]
    dead += [np.where(rig.touching(1), 1e-4, a), np.where(rig.touching(2), noisy(b, 0.3), b)]
    dirty = [c + rig.contact(np.array([0, 0, 1.0, 0])), d - rig.contact(0.5)]
    orders = [1, 0, 2, 3], [0, 2, 1, 3], [0, 3, 2, 1], [3, 1, 2, 0], [3, 2, 1, 0], [1, 2, 3, 0]
    swapped = [-a, rig.rewired(a, [3, 0, 1, 2]), *(rig.rewired(b, order) for order in orders)]
    units = [1000 * a, b / 1000, 30 * c]
    uniform = [noisy(rig.uniform(sigma), 0.005) for sigma in (0.015, 0.03, 0.045, 0.065, 0.1, 0.14)]
    return sound + loud + mixed + missing + wrong + dead + dirty + swapped + units + uniform


@pytest.mark.parametrize("name", MODELS)
def test_sound_and_faulty_frames(tmp_path, name):
    rig = Rig(name)
    found = agree(rig.path, rig.save(tmp_path, fifty_frames(rig)), "--profile")
    # The frames must reach the branches that they are meant to test.
    assert len(found["status"]) == 50
    assert set(found["status"]) == {"ok", "degraded", "no_interface", "rejected"}
    notes = " ".join(found["note"])
    for words in (
        "without v_",
        "without electrode",
        "have a value",
        "is dirty",
        "wrong sign",
        "seem to be swapped",
        "seem to be numbered",
        "too large",
        "too small",
        "above reach",
        "below reach",
        "impossible contact impedances",
    ):
        assert words in notes


@pytest.mark.parametrize("name", MODELS)
def test_dead_electrodes_that_read_zero(tmp_path, name):
    """Most voltages are 0, and so is their median. The line of empty cells is no frame."""
    rig = Rig(name)
    frames = [np.where(rig.touching(k), 0, rig.frames[k]) for k in range(4)]
    path = rig.save(tmp_path, [np.nan * frames[0], *frames])
    found = agree(rig.path, path)
    assert list(found["note"]) == [f"without electrode {number}" for number in (1, 3, 4, 6)]


@pytest.mark.parametrize("name", MODELS)
def test_window_with_a_drift_a_gap_and_a_jump(tmp_path, name):
    rig = Rig(name)
    a, b = rig.frames[:2]
    frames = np.array([*(a + 0.004 * k * (b - a) for k in range(7)), b, b, b])
    frames *= np.random.default_rng(1).normal(1, 0.003, frames.shape)
    frames[3, 5] = np.nan
    agree(rig.path, rig.save(tmp_path, frames), "--window", 4)


@pytest.mark.parametrize("name", ["probe-v1", "probe-v2"])
def test_optional_keys_and_gains(tmp_path, name):
    rig = Rig(name)
    process, gains = rig.model["probe"]["process"], np.array([0.98, 1.01, 1.03, 0.99])
    del process["sigma1"]
    process |= {"ratio": [0.15, 0.5], "width": 0.36, "doubt": 0.2}
    rig.model["probe"]["measurement"] |= {"noise_floor": 3e-4, "gain_error": 0.004}
    rig.model["gains"] = gains.tolist()
    (path := tmp_path / "model.json").write_text(json.dumps(rig.model))
    found = agree(path, rig.save(tmp_path, rig.frames[:4] * gains[rig.wiring[:, 2]]))
    assert "ok" in found["status"]


def test_listed_channels(tmp_path):
    """v_A_B_M is v_A_B_M_B, so the same frames under those names have the stored depths."""
    rig = Rig("probe-v1")
    rig.names = [f"{name}_{name.split('_')[2]}" for name in rig.names]
    measurement = rig.model["probe"]["measurement"]
    del measurement["injections"]
    measurement["channels"] = [list(map(int, name.split("_")[1:])) for name in rig.names]
    (path := tmp_path / "model.json").write_text(json.dumps(rig.model))
    found = agree(path, rig.save(tmp_path, rig.frames))
    stored = columns((STORED / "probe-v1-posterior.csv").read_text())
    np.testing.assert_allclose(found["depth"], stored["depth"], atol=0.01)  # They are sampled.
