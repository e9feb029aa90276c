"""`forward` against NGSolve, on probes unlike the examples.

Every voltage is judged against its own size. With BENCH_FILES set, each probe's file, cases and
true resistance matrices stay in that folder.
"""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bedlevel.app.probe.simulation import FEW_CASES
from bedlevel.fem.arrays import Floats

from . import meshes
from .probes import Keys, imported, rod, wall, write_probe
from .report import figure, heading
from .timing import run_command
from .truth import true_resistance

ROD_CASES = 48
SOLID_CASES = 3


def probes() -> Iterator[tuple[Path, int]]:
    """Each probe's file, and the number of its electrodes."""
    thin, stout = (
        rod(0.012, 0.9, 0.01, [0.2, 0.35, 0.5, 0.65, 0.8]),
        rod(0.2, 2.6, 0.15, [0.4, 0.9, 1.4, 1.9, 2.5]),
    )
    middling = rod(0.04, 1.4, 0.05, [0.3, 0.55, 0.8, 1.05, 1.3])
    low, high, any_z = [0.001, 0.01], [1, 10], [1e-5, 10]
    upper = {"height": [0.2, 0.8], "width": [0.05, 0.4], "ratio": [1.05, 4]}
    rods = [
        write_probe("rod-thin", 0.3, 1, thin, contact_impedance=[1e-5, 1e-3]),
        write_probe(
            "rod-stout", 0.5, 3, stout, sigma0=high, sigma1=[0.2, 0.5], contact_impedance=[0.1, 10]
        ),
        write_probe(
            "rod-rising", 1, 1.5, middling, sigma0=low, sigma1=high, contact_impedance=any_z
        ),
        write_probe(
            "rod-falling", 1, 1.5, middling, sigma0=high, sigma1=low, contact_impedance=any_z
        ),
        write_probe(
            "rod-sharp", 1, 1.5, middling, width=[0.01, 0.05], contact_impedance=[1e-4, 0.1]
        ),
        write_probe(
            "rod-sharp-falling",
            1,
            1.5,
            middling,
            sigma0=high,
            sigma1=low,
            width=[0.01, 0.05],
            contact_impedance=any_z,
        ),
        write_probe(
            "rod-wide-tank",
            20,
            5,
            rod(0.06, 4.5, 0.04, [0.5, 1.5, 2.5, 3.5, 4.4]),
            contact_impedance=[1e-4, 0.1],
        ),
        write_probe("rod-steel", 0.4, 1.5, middling, True, contact_impedance=[1e-4, 0.1]),
        write_probe("rod-upper", 1, 1.5, middling, upper=upper, contact_impedance=[1e-4, 0.1]),
    ]
    yield from ((path, 5) for path in rods)
    tee = {
        "shape": "tee",
        "bar_width": 0.08,
        "electrode_length": 0.06,
        "crossbar_depth": 1.1,
        "crossbar_length": 0.8,
        "stem": [0.3, 0.7],
        "crossbar": [-0.3, 0.2],
    }
    process: Keys = {"sigma1": [0.2, 0.5], "contact_impedance": [1e-4, 0.1]}
    yield write_probe("tee-small", 0.6, 1.5, tee, **process), 4
    yield write_probe("tee-steel", 0.6, 1.5, tee, True, **process), 4
    yield (
        write_probe(
            "wall-two-rings",
            0.3,
            0.9,
            wall(4, 0.08, 0.05, [0.25, 0.6]),
            sigma0=[0.2, 0.5],
            contact_impedance=[1e-5, 0.01],
        ),
        8,
    )
    yield (
        write_probe(
            "trough",
            0.5,
            1,
            imported(meshes.trough()),
            sigma1=[0.2, 0.5],
            contact_impedance=[1e-4, 0.1],
        ),
        len(meshes.TROUGH_PATCHES),
    )


def profile_ranges(process: Keys) -> Keys:
    """The range of each of a profile's parameters, under the name of its column."""
    ranges = {key: process[key] for key in ("sigma0", "sigma1", "depth", "width")}
    return ranges | {f"upper_{key}": ends for key, ends in process.get("upper", {}).items()}


def draw_cases(document: Keys, electrodes: int) -> Floats:
    """Cases that favour the ends of the ranges. On a rod, every other interface crosses a ring."""
    process, probe, rng = document["process"], document["probe"], np.random.default_rng(1)
    count = ROD_CASES if probe["shape"] == "rod" else SOLID_CASES
    impedances = electrodes * [process["contact_impedance"]]
    low, high = np.array([*profile_ranges(process).values(), *impedances]).T
    cases = low * (high / low) ** rng.beta(0.5, 0.5, (count, len(low)))
    cases[:, 2] = rng.uniform(low[2], high[2], count)
    if probe["shape"] == "rod":
        offsets = probe["electrode_length"] * rng.uniform(-0.5, 0.5, count // 2)
        cases[::2, 2] = rng.choice(probe["rings"], count // 2) + offsets
    return np.asarray(cases.clip(low, high))


def forward(path: Path, cases: Floats, label: str) -> tuple[list[str], Floats, float]:
    """The channels' names, the frames (C, V) V and the printed error of one run of `forward`."""
    source, output = (path.with_suffix(f".{label}.{kind}.csv") for kind in ("cases", "frames"))
    names = list(profile_ranges(tomllib.loads(path.read_text())["process"]))
    names += [f"z_{k + 1}" for k in range(cases.shape[1] - len(names))]
    np.savetxt(source, cases, delimiter=",", header=",".join(names), comments="")
    summary = run_command("forward", path, source, "-o", output).summary
    table = np.genfromtxt(output, delimiter=",", names=True, ndmin=1)
    channels = [name for name in table.dtype.names if name.startswith("v_")]
    frames = np.column_stack([table[name] for name in channels])
    return channels, frames, summary["discretisation_error"]


def voltages(resistances: Floats, channels: list[str], current: float) -> Floats:
    """Column v_A_B_M is U_M - U_B, while the current enters at A and leaves at B."""
    a, b, m = np.array([name.split("_")[1:] for name in channels], dtype=int).T - 1
    r = resistances
    return np.asarray(current * (r[:, m, a] - r[:, m, b] - r[:, b, a] + r[:, b, b]))


def check(path: Path, electrodes: int) -> None:
    document = tomllib.loads(path.read_text())
    cases = draw_cases(document, electrodes)
    heading(f"{path.stem}, {len(cases)} cases")
    truth = [true_resistance(document, case) for case in cases]
    np.save(path.with_suffix(".npy"), truth)
    truth.append(true_resistance(document, cases[0], finer=True))

    starts = range(0, len(cases), FEW_CASES)
    runs = [forward(path, cases[k : k + FEW_CASES], f"from-{k + 1}") for k in starts]
    # Copies make `forward` take the reduced basis for every case, wherever its interface lies.
    channels, frames, printed = forward(path, np.tile(cases, (FEW_CASES + 1, 1)), "copies")
    exact, finer = np.split(
        voltages(np.array(truth), channels, document["measurement"]["current"]), [-1]
    )
    figure(
        "NGSolve's own change when refined", 100 * np.abs(finer / exact[0] - 1).max(), "%", most=0.1
    )
    routes = {
        "one by one": (np.vstack([run[1] for run in runs]), max(run[2] for run in runs)),
        "reduced basis": (frames[: len(cases)], printed),
    }
    for route, (frames, printed) in routes.items():
        errors = 100 * np.abs(frames / exact - 1)
        case, channel = np.unravel_index(errors.argmax(), errors.shape)
        worst = float(errors.max())
        figure(f"{route}: worst (case {case + 1}, {channels[channel]})", worst, "%", most=1)
        figure(f"{route}: median", float(np.median(errors)), "%", most=0.4)
        figure(f"{route}: printed estimate", 100 * printed, "%", worst / 3, worst * 3)


def main() -> None:
    for path, electrodes in probes():
        check(path, electrodes)
