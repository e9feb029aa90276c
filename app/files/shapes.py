"""The shapes of a model's arrays, for those where broadcasting would hide a wrong one."""

from ...learn.anfis import Anfis
from ...learn.ensemble import Ensemble
from ...learn.mlp import Network
from ...learn.pca import Projection
from ...learn.probe.screen import Intervals, Screen
from ...learn.scaling import Scaler
from ...learn.sensor.process import Kernel

# A character for each axis: a digit is its size, and a letter is one size throughout the object.
SHAPES: dict[type, dict[str, str]] = {
    Anfis: {"centres": "RF", "widths": "RF", "consequents": "RI"},
    Intervals: {"keys": "B", "offsets": "2B"},
    Kernel: {"mixing": "FI", "centres": "MF", "weights": "M"},
    Network: {"hidden": "HI", "output": "OJ"},
    Projection: {"centre": "V", "matrix": "VF"},
    Scaler: {"centre": "K", "scale": "K"},
    Screen: {"units": "V", "directions": "GV", "sizes": "2"},
}


def misshapen(part: object) -> str | None:
    """The first of the object's fields that does not fit the others."""
    if isinstance(part, Ensemble):
        return (
            "members" if {len(m.output) for m in part.members} - {len(part.targets.scale)} else None
        )
    sizes = {"2": 2}
    for name, axes in SHAPES.get(type(part), {}).items():
        shape = getattr(part, name).shape
        if shape == (0,) and len(axes) > 1:  # JSON cannot give the width of no rows
            continue
        if len(shape) != len(axes) or shape != tuple(
            map(sizes.setdefault, axes, shape, strict=True)
        ):
            return name
    return None
