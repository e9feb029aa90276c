"""Figures, each with its target and whether it is met."""

from math import inf


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def figure(
    label: str, value: float, unit: str = "", least: float = -inf, most: float = inf
) -> None:
    """One line. `least` and `most` bound the target, in the value's unit; without them, none."""
    bounds = [f"{sign} {x:.3g}" for sign, x in ((">=", least), ("<=", most)) if abs(x) < inf]
    verdict = "met" if least <= value <= most else "MISSED"
    target = f"target {' and '.join(bounds)}: {verdict}" if bounds else ""
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    print(f"  {label:<52}{number:>9} {unit:<4}{target}".rstrip(), flush=True)
