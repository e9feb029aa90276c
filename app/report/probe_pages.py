"""The reports of `train` and `select`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...fem.cases import split
from ...fem.profile import DEPTH, conductivity, named
from ..probe.answers import bounded
from ..probe.description import Probe
from ..probe.estimation import Estimator
from ..probe.model import Model
from ..probe.simulation import draw_cases
from .parts import Page, Panel, Part, listing, records, relabelled

Summary = Mapping[str, Any]

FIGURES = {
    "depth_rmse": "error of the bed level, RMS (m)",
    "depth_limit": "the least error that the voltages allow (m)",
    "network_depth_rmse": "error of the networks alone, as exported to C (m)",
    "network_interval_coverage": "share of the networks' 90 % intervals that hold the truth",
    "network_uniform_ok": "share of uniform tanks that the networks give a level",
    "interval_coverage": "share of 90 % intervals that hold the truth",
    "share_ok": "share of frames with the status ok",
    "upper_rmse": "error of the upper interface (m)",
    "width_rmse": "error of the transition's width (m)",
    "sigma0_rmse": "error of the upper conductivity (S/m)",
    "sigma1_rmse": "error of the lower conductivity (S/m)",
    "log_z_correlation": "correlation of ln(contact impedance) with the truth",
    "unseen_cases": "cases scored, none of them trained on",
    "discretisation_error": "estimated worst relative error of a simulated voltage",
}
CURVE = {
    "size": "number of electrodes",
    "electrodes": "which",
    "depth_rmse": "chosen (m)",
    "even_depth_rmse": "evenly spaced (m)",
    "spare_depth_rmse": "chosen, with one lost (m)",
    "search_error": "criterion in the search",
    "fresh_error": "criterion on fresh cases",
}
PROFILES = 3  # This many fit side by side.
SIMULATED = "The cases are simulated, with the probe file's ranges and noise."


def layout(probe: Probe, heading: str = "The probe", name: str = "") -> Part:
    """Each electrode's centre, seen from the side; a wall is unrolled."""
    shape = probe.problem.shape
    across = getattr(shape, "offsets", np.zeros(len(probe.numbers)))
    if hasattr(shape, "angles"):
        across = shape.angles * probe.document["tank"]["radius"]
    columns = {"electrode": probe.numbers, "across (m)": across, "depth (m)": shape.depths}
    panel = Panel("across (m)", ["depth (m)"], "depth (m)", "layout", names="electrode")
    return Part(heading, "Electrodes by their numbers.", records(columns), [panel], name)


def _probe_settings(probe: Probe) -> dict[str, Any]:
    return {
        f"{section}.{key}": f"{len(value)} listed"
        if key in ("injections", "pairs", "channels")
        else value
        for section, values in probe.document.items()
        for key, value in values.items()
    }


def _profiles(model: Model) -> Part:
    """What `estimate --profile` gives, on noisy frames of three cases from the model's table."""
    probe, rng = model.probe, np.random.default_rng(0)
    assert model.table
    profiles, impedances = split(draw_cases(probe, PROFILES, rng), len(probe.numbers))
    profiles[:, DEPTH] = np.quantile(probe.scored_depths, (np.arange(PROFILES) + 0.5) / PROFILES)
    resistances = model.table.resistances(probe.process, named(profiles), impedances)
    found = Estimator(model, profile=True)(probe.instrument.measure(resistances, rng))
    depths = model.table.contacts.spans.mean(axis=1)
    order = np.argsort(depths, kind="stable")
    bands = np.array([found.table(bounded(f"profile_{probe.numbers[k]}")) for k in order])
    columns, panels = {"depth (m)": depths[order]}, []
    for case, truth in enumerate(conductivity(profiles, probe.steepness, depths[order])):
        names = [f"{label}: case {case + 1}" for label in ("true", "estimated", "low", "high")]
        columns |= zip(names, [truth, *bands[:, case].T], strict=True)
        panels.append(Panel("depth (m)", names[:2], "σ (S/m)", "profile", band=names[2:]))
    text = "The conductivity at each electrode, with its 90 % band, from one noisy frame each."
    return Part("Profiles", text, records(columns), panels)


def training_page(model: Model, summary: Summary, settings: Summary) -> Page:
    probe = model.probe
    (low, high), reach = probe.scored_depths, summary["reach"]
    verdict = (
        f"On unseen cases the bed level is found to {summary['depth_rmse']:.3f} m (RMS), at depths"
        f" from {low:g} to {high:g} m. "
    )
    verdict += (
        f"The probe reaches from {reach[0]:.2f} to {reach[1]:.2f} m."
        if reach
        else "At no depth is that within a tenth of the range: do not rely on this probe."
    )
    bins = [
        {
            "true depth (m)": (row["from"] + row["to"]) / 2,
            "RMS error (m)": row["rmse"],
            "frames with no depth (%)": 100 * row["no_depth"],
        }
        for row in summary["error_by_depth"]
    ]
    panels = [Panel("true depth (m)", [name], name, "curve") for name in list(bins[0])[1:]]
    source = "The frames are your own." if "data" in settings else SIMULATED
    parts = [
        Part("Error against depth", source, bins, panels),
        *([_profiles(model)] if model.table else []),
        Part("Figures", records=listing(relabelled([summary], FIGURES)[0])),
        layout(probe),
    ]
    return Page("Bed-level probe: training", verdict, parts, {**settings, **_probe_settings(probe)})


def selection_page(probe: Probe, summary: Summary, settings: Summary) -> Page:
    curve, rows = summary["curve"], relabelled(summary["curve"], CURVE)
    best = min(curve, key=lambda row: row["depth_rmse"])
    enough = next(row for row in curve if row["depth_rmse"] <= 1.25 * best["depth_rmse"])
    verdict = f"The least error is {best['depth_rmse']:.3f} m, with {best['size']} electrodes."
    if enough is not best:
        verdict += f" {enough['size']} come within a quarter of that: {enough['depth_rmse']:.3f} m."
    if "tolerance" in settings:
        size, goal = summary["smallest_size"], f"the tolerance of {settings['tolerance']:g} m"
        met = f"{size} electrodes are the fewest that meet" if size else "No probe meets"
        verdict = f"{met} {goal}. {verdict}"
    errors = [name for name in rows[0] if name.endswith("(m)")]
    panel = Panel(CURVE["size"], errors, "RMS error of the bed level (m)", "curve", log=True)
    parts = [
        Part("Error against the number of electrodes", SIMULATED, rows, [panel]),
        Part("The best probe of each size", "The output folder has their probe files.", rows),
        layout(probe),
    ]
    return Page(
        "Bed-level probe: electrodes", verdict, parts, {**settings, **_probe_settings(probe)}
    )
