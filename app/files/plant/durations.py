"""Lengths of time as people type them. The command line imports this, so it stays light."""

import re

UNITS = {
    name: seconds
    for seconds, names in {
        0.001: "ms msec millisecond milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "m min mins minute minutes",
        3600.0: "h hr hrs hour hours",
        86400.0: "d day days",
    }.items()
    for name in names.split()
}


def parse_step(text: str) -> float:
    """Seconds, from 600, 10min, 0.5 h or 00:10:00."""
    plain, seconds = text.strip().lower(), 0.0
    if match := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)", plain):
        seconds = 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3])
    elif match := re.fullmatch(r"(\d*\.?\d+|\d+,\d\d?) *([a-z]*)", plain):
        seconds = float(match[1].replace(",", ".")) * UNITS.get(match[2] or "s", 0)
    if not 0.001 <= seconds < 1e9:
        raise ValueError(f"{text} is not a time step. Write it as 600, 10min, 0.5h or 00:10:00")
    return round(seconds, 6)


def step_text(seconds: float) -> str:
    """In the largest unit that makes it a whole number."""
    unit = next((unit for unit in ("d", "h", "min") if seconds % UNITS[unit] == 0), "s")
    return f"{seconds / UNITS[unit]:g} {unit}"
