"""A probe, its process and its instrument, as a probe file describes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from ...fem import patterns
from ...fem.arrays import Floats, Ints
from ...fem.cases import named_ranges
from ...fem.converged import MAX_ELEMENTS, Problem
from ...fem.imported import Imported
from ...fem.mesh import Mesh
from ...fem.patterns import Pair
from ...fem.profile import DEPTH, PARAMETERS, packed, slab_means
from ...learn.arrays import Named
from ...learn.noise import Noise
from ...learn.probe.instrument import Instrument
from ...learn.probe.prior import Process, widened
from ..files.section import Section, lower_keys
from ..runtime.errors import InputError, suggestion, warn
from ..runtime.limits import MAX_ELECTRODES
from . import geometry

SMALL_PARTS = ("bar_width", "diameter", "electrode_length", "electrode_width")
FINEST = 1e-6  # With parts of this share of the tank's size, a mesh has a million tetrahedra.
RANGES = (*PARAMETERS, "contact_impedance")
MEASUREMENT = ("current", "noise", "noise_floor", "gain_error", "injections", "pairs", "driven")


@dataclass(frozen=True)
class Probe:
    """Pairs and channels count the built electrodes from 0; `numbers` holds what users call them.

    document  the probe file's sections, with the defaults filled in
    shape     None for an imported mesh that was not read, as in a model file
    ranges    as in `fem.cases`
    """

    document: dict[str, dict[str, Any]]
    shape: geometry.AnyShape | None
    numbers: list[int]
    ranges: Floats
    steepness: float
    current: float
    noise: Noise
    injections: list[Pair]
    pairs: list[Pair] | None
    driven: bool

    @cached_property
    def channels(self) -> Ints:
        electrodes = range(len(self.numbers))
        return patterns.channels(self.injections, electrodes, self.pairs, self.driven)

    @cached_property
    def instrument(self) -> Instrument:
        count = len(self.numbers)
        return Instrument(count, self.channels, self.current, self.noise, patterns.transfer)

    @cached_property
    def process(self) -> Process:
        ranges = named_ranges(widened(self.ranges))
        return Process(ranges, partial(_mean_conductivity, self.steepness))

    @cached_property
    def channel_names(self) -> list[str]:
        shown = np.array(self.numbers)[self.channels[:, : 3 if self.pairs is None else 4]]
        return ["v_" + "_".join(map(str, row)) for row in shown.tolist()]

    @property
    def case_names(self) -> list[str]:
        return [*PARAMETERS, *self.impedance_names]

    @property
    def impedance_names(self) -> list[str]:
        return [f"z_{number}" for number in self.numbers]

    @property
    def tank_depth(self) -> float:
        return float(self.document["tank"]["depth"])

    @property
    def problem(self) -> Problem:
        assert self.shape is not None
        return Problem(self.shape, self.steepness, self.channels)

    @property
    def scored_depths(self) -> tuple[float, float]:
        """Where depth errors count: the file's range, for a tee no deeper than its crossbar."""
        low, high = map(float, self.ranges[DEPTH])
        bar = self.document["probe"].get("crossbar_depth", high)
        return low, min(high, bar) if bar > low else high


def _mean_conductivity(steepness: float, profiles: Named, spans: Floats) -> Floats:
    return slab_means(packed(profiles)[:, None], steepness, spans)[..., 0]


def describe(document: dict[str, Any], load_mesh: Callable[[str], Mesh] | None = None) -> Probe:
    """Check a probe file's content. `load_mesh` reads the file that a `mesh` shape names."""
    document = lower_keys(document, ["tank", "probe", "process", "measurement"])
    tank = Section(document, "tank", ["radius", "depth", "conducting"])
    every_key = [key for keys in geometry.KEYS.values() for key in keys]
    kind = Section(document, "probe", ["shape", "electrodes", *every_key]).get("shape")
    if (kind := str(kind).lower().strip()) not in geometry.KEYS:
        raise InputError(f"probe.shape holds {kind!r}. {suggestion(kind, geometry.KEYS)}")
    probe = Section(document, "probe", ["shape", "electrodes", *geometry.KEYS[kind]])
    process = Section(document, "process", [*RANGES, "steepness"])
    measurement = Section(document, "measurement", MEASUREMENT)

    ranges = np.array(
        [process.range(k, "zero or more" if k == "depth" else "positive") for k in RANGES]
    )
    if tank.flag("conducting", False) and kind not in ("tee", "rod"):
        raise tank.refuse(
            "conducting",
            f"is true, but a {kind} probe needs an insulating tank. Use a tee or a rod.",
        )
    if not load_mesh and kind == "mesh":
        shape, known = None, range(1, MAX_ELECTRODES + 1)
    else:
        shape = _shape(kind, tank, probe, load_mesh)
        known = range(1, len(shape.depths) + 1)
    if ranges[DEPTH, 1] > tank.number("depth"):
        raise process.refuse("depth", "reaches below the tank's floor. Keep it within tank.depth.")
    listed = probe.numbers("electrodes") if "electrodes" in probe.values else known
    numbers = sorted({probe.electrode("electrodes", number, known) for number in listed})
    if len(numbers) < len(listed):
        raise probe.refuse("electrodes", "names an electrode twice. List each once.")
    geometry.check_count(len(numbers))

    probe.values |= {"shape": kind, "electrodes": numbers}
    measurement.values.setdefault("injections", default_injections(numbers))
    injections = _built_pairs(measurement, "injections", known, numbers)
    pairs = (
        _built_pairs(measurement, "pairs", known, numbers)
        if "pairs" in measurement.values
        else None
    )
    noise = Noise(
        measurement.number("noise", "zero or more"),
        measurement.number("noise_floor", "zero or more", 0.0),
        measurement.number("gain_error", "zero or more", 0.0),
    )
    for key, share in ("noise", noise.relative), ("gain_error", noise.gain):
        if share > 0.3:
            raise measurement.refuse(key, f"holds {share:g}. Give a share: 0.01 is 1 %.")
    result = Probe(
        {section.name: section.values for section in (tank, probe, process, measurement)},
        shape and geometry.keep_electrodes(shape, [number - 1 for number in numbers]),
        numbers,
        ranges,
        process.number("steepness", default=7.0),
        measurement.number("current"),
        noise,
        injections,
        pairs,
        measurement.flag("driven", True),
    )
    if not len(result.channels):
        raise measurement.refuse(
            "driven", "is false, and every voltage touches a driven electrode. List other pairs."
        )
    return result


def _shape(
    kind: str, tank: Section, probe: Section, load_mesh: Callable[[str], Mesh] | None
) -> geometry.AnyShape:
    if kind != "mesh" or not load_mesh:
        built = geometry.BUILDERS[kind](tank, probe)
        least = FINEST * max(tank.number("radius"), tank.number("depth"))
        for key in (key for key in SMALL_PARTS if probe.get(key, least) < least):
            raise probe.refuse(
                key,
                "is under a millionth of the tank, so the mesh could pass the limit of"
                f" {MAX_ELEMENTS:,} tetrahedra. Give all lengths in metres.",
            )
        return built
    shape = Imported(load_mesh(str(probe.get("file"))))
    if not np.isclose(shape.depth, tank.number("depth"), rtol=1e-3, atol=0):
        raise probe.refuse(
            "file",
            f"is {shape.depth:g} m high, but tank.depth is {tank.number('depth'):g} m."
            " The mesh must be in metres, with z pointing up.",
        )
    return shape


def default_injections(numbers: list[int]) -> list[list[int]]:
    """Neighbours, then the far pairs among the first, the middle and the last electrode."""
    first, middle, last = numbers[0], numbers[len(numbers) // 2], numbers[-1]
    pairs = dict.fromkeys([*pairwise(numbers), (first, last), (first, middle), (middle, last)])
    return [[a, b] for a, b in pairs if a != b]


def _built_pairs(section: Section, key: str, known: range, numbers: list[int]) -> list[Pair]:
    listed = section.pairs(key, known)
    built = [[a, b] for a, b in listed if a in numbers and b in numbers]
    if not built:
        raise section.refuse(key, "has no pair whose electrodes are both built. Add one.")
    if dropped := [list(pair) for pair in listed if list(pair) not in built]:
        warn(f"{section.name}.{key}: dropped {dropped}, for electrodes that are not built.")
    section.values[key] = built
    return [(numbers.index(a), numbers.index(b)) for a, b in built]
