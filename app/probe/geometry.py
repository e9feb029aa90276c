"""From the [tank] and [probe] sections of a probe file to a checked shape."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...fem.imported import Imported
from ...fem.shapes import Rod, Tee, Wall
from ..files.section import Section
from ..runtime.errors import InputError
from ..runtime.limits import MAX_ELECTRODES

AnyShape = Tee | Rod | Wall | Imported

KEYS = {
    "tee": [
        "bar_width",
        "electrode_length",
        "crossbar_depth",
        "crossbar_length",
        "stem",
        "crossbar",
    ],
    "rod": ["diameter", "length", "electrode_length", "rings"],
    "wall": ["count", "electrode_width", "electrode_length", "rings"],
    "mesh": ["file"],
}
ROUND_OFF = 1e-9  # m


def check_count(count: float) -> None:
    if not 2 <= count <= MAX_ELECTRODES:
        raise InputError(
            f"the probe has {count:g} electrodes. It needs 2, and the limit is {MAX_ELECTRODES}."
        )


def tee(tank: Section, probe: Section) -> Tee:
    radius, depth = tank.number("radius"), tank.number("depth")
    width, length = probe.number("bar_width"), probe.number("electrode_length")
    bar, span = probe.number("crossbar_depth"), probe.number("crossbar_length")
    stem, crossbar = probe.numbers("stem", "any"), probe.numbers("crossbar", "any")
    check_count(len(stem) + len(crossbar))
    if not width / 2 < bar <= depth - width / 2 + ROUND_OFF:
        raise probe.refuse("crossbar_depth", f"puts the bar outside the tank, {depth:g} m deep.")
    if not (width < span and np.hypot(span, width) < 2 * radius - ROUND_OFF):
        raise probe.refuse("crossbar_length", "must exceed bar_width, and fit inside the tank.")
    _check_row(probe, "stem", stem, length, (0, bar - width / 2 - 1e-3 * length), "stem")
    _check_row(probe, "crossbar", crossbar, length, (-span / 2, span / 2), "crossbar", len(stem))
    offsets, depths = [0.0] * len(stem) + crossbar, stem + [bar] * len(crossbar)
    metal = _conducting(tank, bar + width / 2 if crossbar else 0, length)
    return Tee(radius, depth, width, length, bar, span, np.array(offsets), np.array(depths), metal)


def rod(tank: Section, probe: Section) -> Rod:
    radius, depth = tank.number("radius"), tank.number("depth")
    diameter, tip = probe.number("diameter"), probe.number("length")
    length, rings = probe.number("electrode_length"), probe.numbers("rings", "any")
    check_count(len(rings))
    if diameter >= 2 * radius:
        raise probe.refuse("diameter", "fills the tank. Make it less than twice tank.radius.")
    if tip > depth:
        raise probe.refuse("length", f"puts the tip outside the tank, {depth:g} m deep.")
    _check_row(probe, "rings", rings, length, (0, tip), "rod")
    metal = _conducting(tank, max(rings) + length / 2, length)
    return Rod(radius, depth, diameter, tip, length, np.array(rings), metal)


def wall(tank: Section, probe: Section) -> Wall:
    radius, depth = tank.number("radius"), tank.number("depth")
    width, length = probe.number("electrode_width"), probe.number("electrode_length")
    count, rings = probe.number("count"), sorted(probe.numbers("rings", "any"))
    if count != int(count):
        raise probe.refuse("count", f"holds {count}. Give a whole number.")
    check_count(count * len(rings))
    if width * 1.001 > (pitch := 2 * np.pi * radius / count):
        raise probe.refuse(
            "electrode_width", f"makes neighbours overlap. Keep it below {pitch:.4g} m."
        )
    _check_row(probe, "rings", rings, length, (0, depth), "wall", stride=int(count))
    angles = np.tile((np.arange(count) + 0.5) * 2 * np.pi / count, len(rings))
    return Wall(radius, depth, width, length, angles, np.repeat(rings, int(count)))


BUILDERS: dict[str, Callable[[Section, Section], AnyShape]] = {"tee": tee, "rod": rod, "wall": wall}


def _conducting(tank: Section, lowest: float, length: float) -> bool:
    """Whether the tank is metal. Then the electrodes, which end at `lowest` m, must clear it."""
    conducting = tank.flag("conducting", False)
    if conducting and lowest > tank.number("depth") - 1e-3 * length:
        raise tank.refuse(
            "conducting", "is true, and an electrode touches the metal floor. Raise the probe."
        )
    return conducting


def _check_row(
    probe: Section,
    key: str,
    centres: list[float],
    length: float,
    room: tuple[float, float],
    carrier: str,
    before: int = 0,
    stride: int = 1,
) -> None:
    """Electrodes in a row must lie within `room` on their carrier, and apart."""
    numbers = before + 1 + stride * np.arange(len(centres))
    low, high = room[0] + length / 2, room[1] - length / 2
    for number, centre in zip(numbers, centres, strict=True):
        if not low - ROUND_OFF <= centre <= high + ROUND_OFF:
            raise probe.refuse(
                key,
                f"puts electrode {number}, at {centre:g} m, outside the tank or off the {carrier}."
                f" Keep its centre between {low:.4g} and {high:.4g} m.",
            )
    order = np.argsort(centres, kind="stable")
    for k in np.flatnonzero(np.diff(np.sort(centres)) < 1.001 * length):
        raise probe.refuse(
            key,
            f"makes electrodes {numbers[order[k]]} and {numbers[order[k + 1]]} touch or overlap."
            f" Keep their centres more than electrode_length, {length:g} m, apart.",
        )


def keep_electrodes(shape: AnyShape, kept: Sequence[int]) -> AnyShape:
    """The shape with only these electrodes, counted from 0 and rising. The rest insulates."""
    index = np.array(kept)
    match shape:
        case Tee():
            return replace(shape, offsets=shape.offsets[index], depths=shape.depths[index])
        case Rod():
            return replace(shape, depths=shape.depths[index])
        case Wall():
            return replace(shape, angles=shape.angles[index], depths=shape.depths[index])
        case Imported(mesh):
            built = np.isin(mesh.owner, index)
            owner = np.searchsorted(index, mesh.owner[built])
            return Imported(replace(mesh, faces=mesh.faces[built], owner=owner))
