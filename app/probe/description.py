"""A probe, its process and its instrument, as a probe file describes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...fem import patterns
from ...fem.arrays import Floats, Ints
from ...fem.cases import named_ranges
from ...fem.converged import MAX_ELEMENTS, Problem
from ...fem.imported import Imported
from ...fem.mesh import Mesh
from ...fem.patterns import Channel, Pair
from ...fem.profile import DEPTH, PARAMETERS, packed, parameter_names, slab_means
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
DOUBT = 0.5  # By default, a tank is as likely to break its file as to keep to it.
PROCESS = (*PARAMETERS, "ratio", "contact_impedance", "steepness", "doubt", "upper")
UPPER_KEYS = ("height", "width", "ratio")
WIRING = ("injections", "pairs", "driven")
MEASUREMENT = ("current", "noise", "noise_floor", "gain_error", *WIRING, "channels")


@dataclass(frozen=True)
class Probe:
    """Pairs and channels count the built electrodes from 0; `numbers` holds what users call them.

    document  the probe file's sections, with the defaults filled in
    shape     None for an imported mesh that was not read, as in a model file
    ranges    as in `fem.cases`
    ratio     the range (2,) of σ1 / σ0, if the file gives it. The range of σ1 is then only a bound
    doubt     the share of frames in which the tank is expected to break the file
    listed    the channels, if the file lists them. `injections`, `pairs` and `driven` then say
              what they use; with `listed` replaced by None, those three make the channels
    path      the file that it was read from, if any
    """

    document: dict[str, dict[str, Any]]
    shape: geometry.AnyShape | None
    numbers: list[int]
    ranges: Floats
    ratio: Floats | None
    doubt: float
    steepness: float
    current: float
    noise: Noise
    injections: list[Pair]
    pairs: list[Pair] | None
    driven: bool
    listed: list[Channel] | None
    path: Path | None = None

    @cached_property
    def channels(self) -> Ints:
        if self.listed is not None:
            return np.array(self.listed, dtype=np.intp)
        electrodes = range(len(self.numbers))
        return patterns.channels(self.injections, electrodes, self.pairs, self.driven)

    @cached_property
    def instrument(self) -> Instrument:
        count = len(self.numbers)
        return Instrument(count, self.channels, self.current, self.noise, patterns.transfer)

    @cached_property
    def process(self) -> Process:
        ranges = named_ranges(widened(self.ranges))
        if self.ratio is not None:
            ranges["ratio"] = widened(self.ratio)
        return Process(ranges, partial(_mean_conductivity, self.steepness), self.doubt)

    @cached_property
    def channel_names(self) -> list[str]:
        shown = np.array(self.numbers)[self.channels[:, : 3 if self.pairs is None else 4]]
        return ["v_" + "_".join(map(str, row)) for row in shown.tolist()]

    @property
    def case_names(self) -> list[str]:
        return [*parameter_names(len(self.ranges) - 1), *self.impedance_names]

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
    # One long row of edges is quickest. Its odd slabs are the gaps, which may have no thickness.
    with np.errstate(invalid="ignore", divide="ignore"):
        return slab_means(packed(profiles), steepness, spans.ravel())[:, ::2]


def describe(document: dict[str, Any], load_mesh: Callable[[str], Mesh] | None = None) -> Probe:
    """Check a probe file's content. `load_mesh` reads the file that a `mesh` shape names."""
    document = lower_keys(document, ["tank", "probe", "process", "measurement"])
    tank = Section(document, "tank", ["radius", "depth", "conducting"])
    every_key = [key for keys in geometry.KEYS.values() for key in keys]
    kind = Section(document, "probe", ["shape", "electrodes", *every_key]).get("shape")
    if (kind := str(kind).lower().strip()) not in geometry.KEYS:
        raise InputError(f"probe.shape holds {kind!r}. {suggestion(kind, geometry.KEYS)}")
    probe = Section(document, "probe", ["shape", "electrodes", *geometry.KEYS[kind]])
    process = Section(document, "process", PROCESS)
    measurement = Section(document, "measurement", MEASUREMENT)

    ranges, ratio = _ranges(process)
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
    wiring = _wiring(measurement, known, numbers)
    if (doubt := process.number("doubt", "zero or more", DOUBT)) > 1:
        raise process.refuse("doubt", f"holds {doubt:g}. Give a share from 0 to 1.")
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
        ratio,
        doubt,
        process.number("steepness", default=7.0),
        measurement.number("current"),
        noise,
        *wiring,
    )
    if not len(result.channels):
        raise measurement.refuse(
            "driven", "is false, and every voltage touches a driven electrode. List other pairs."
        )
    return result


def _ranges(process: Section) -> tuple[Floats, Floats | None]:
    """A probe's `ranges` and `ratio`."""
    if "ratio" in process.values and "sigma1" in process.values:
        raise process.refuse("ratio", "takes the place of sigma1. Keep one of them.")
    if not process.values.keys() & {"ratio", "sigma1"}:
        raise process.refuse("sigma1", "is missing. Add it, or ratio, under [process].")
    ratio = np.array(process.range("ratio")) if "ratio" in process.values else None
    sigma0 = process.range("sigma0")
    sigma1 = process.range("sigma1") if ratio is None else list(ratio * sigma0)
    rows = [sigma0, sigma1, process.range("depth", "zero or more"), process.range("width")]
    if "upper" in process.values:
        rows += map(process.table("upper", UPPER_KEYS).range, UPPER_KEYS)
    return np.array([*rows, process.range("contact_impedance")]), ratio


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


def _wiring(
    measurement: Section, known: range, numbers: list[int]
) -> tuple[list[Pair], list[Pair] | None, bool, list[Channel] | None]:
    """A probe's `injections`, `pairs`, `driven` and `listed`."""

    def built(key: str, size: int) -> list[tuple[int, ...]]:
        rows = [list(row) for row in measurement.rows(key, known, size)]
        kept = [row for row in rows if set(row) <= set(numbers)]
        if not kept:
            raise measurement.refuse(key, "has no entry whose electrodes are all built. Add one.")
        if dropped := [row for row in rows if not set(row) <= set(numbers)]:
            warn(f"measurement.{key}: dropped {dropped}, for electrodes that are not built.")
        measurement.values[key] = kept
        return [tuple(map(numbers.index, row)) for row in kept]

    if "channels" in measurement.values:
        for key in (key for key in WIRING if key in measurement.values):
            raise measurement.refuse("channels", f"takes the place of {key}. Keep one of them.")
        listed = built("channels", 4)
        injections = list(dict.fromkeys((a, b) for a, b, _, _ in listed))
        read = list(dict.fromkeys((m, n) for _, _, m, n in listed))
        return injections, read, any(len(set(row)) < 4 for row in listed), listed
    measurement.values.setdefault("injections", default_injections(numbers))
    injections = [(a, b) for a, b in built("injections", 2)]
    pairs = [(m, n) for m, n in built("pairs", 2)] if "pairs" in measurement.values else None
    return injections, pairs, measurement.flag("driven", True), None
