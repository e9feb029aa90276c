"""The probe paper's Figures 3 to 10, and its claims."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...fem.profile import conductivity, packed
from ...learn.arrays import Floats, Named
from ..papers.probe_experiment import SIX, Runs, run_experiments
from ..probe.scoring import depth_rmse, scored
from ..runtime.workers import Workers
from .claims import Claim, judged
from .parts import Page, Panel, Part, records
from .probe_pages import layout

NAMES = {"paper": "the paper's recipe", "default": "our default", "six": "six electrodes"}
QUANTITIES = {
    "sigma0": "σ0 (S/m)",
    "sigma1": "σ1 (S/m)",
    "depth": "depth D (m)",
    "width": "width T (m)",
}
SHOWN = 7  # The paper's Figure 5 has this many profiles.
MOST_POINTS = 500  # More cases would only blacken the plot of the contact impedances.
SAME = 1.05  # Two depth errors on a few thousand cases can differ by this factor through chance.
CAVEAT = (
    "The paper gives no sizes, ranges or full pattern, so the probe is our own 18-electrode tee."
    " Compare trends, not digits or electrode numbers. Depth errors are RMS, down to the crossbar."
)


def probe_page(seed: int, quick: bool, workers: Workers) -> Page:
    runs = run_experiments(seed, quick, workers)
    caveat = (
        CAVEAT
        + " In this quick run, Figures 5 to 7 and 9 come from a quarter of the cases." * quick
    )
    verdict, claims = judged(_claims(runs), caveat)
    depths = np.linspace(0, runs.probe.tank_depth, 81)
    figure_4: dict[str, Any] = {"sigma0": 0.03, "sigma1": 0.06, "depth": 2.5, "width": 1.0}
    sigma = conductivity(packed(figure_4), 7, depths)
    parts = [
        claims,
        layout(runs.probe, "Figures 3 and 10. The probe and its numbering", "figures-3-and-10"),
        Part(
            "Figure 4. A transition",
            "σ0 = 0.03 S/m, σ1 = 0.06 S/m, D = 2.5 m, T = 1 m and a = 7.",
            records({"depth (m)": depths, "σ (S/m)": sigma}),
            [Panel("depth (m)", ["σ (S/m)"], "σ (S/m)", "profile")],
            "figure-4",
        ),
        _profiles(runs, ["paper", "default"], "Figure 5. True and estimated profiles", "figure-5"),
        _parameters(runs),
        _contacts(runs),
        _curves(runs),
        _profiles(runs, ["six"], "Figure 9. Profiles from the six electrodes of SBS", "figure-9"),
    ]
    return Page("The probe paper, reproduced", verdict, parts)


def _profiles(runs: Runs, kinds: list[str], heading: str, name: str) -> Part:
    depths, panels = np.linspace(0, runs.probe.tank_depth, 81), []
    columns, sources = {"depth (m)": depths}, {NAMES[k]: runs.estimates[k] for k in kinds}
    for case in range(SHOWN):
        curves = {
            f"{label}: case {case + 1} (S/m)": conductivity(
                packed(values)[case], runs.probe.steepness, depths
            )
            for label, values in {"true": runs.truth, **sources}.items()
        }
        columns |= curves
        panels.append(Panel("depth (m)", list(curves), "σ (S/m)", "profile", f"case {case + 1}"))
    text = "The first seven unseen cases. A missing curve is a frame with no interface in reach."
    return Part(heading, text, records(columns), panels, name)


def _parameters(runs: Runs) -> Part:
    columns, panels = {f"true {q}": runs.truth[k] for k, q in QUANTITIES.items()}, []
    for kind in "paper", "default":
        for k, quantity in QUANTITIES.items():
            columns[name := f"{NAMES[kind]}: {quantity}"] = runs.estimates[kind][k]
            panels.append(
                Panel(f"true {quantity}", [name], f"estimated {quantity}", "against", NAMES[kind])
            )
    heading = "Figure 6. Estimated against true parameters"
    return Part(heading, "", records(columns), panels, "figure-6")


def _contacts(runs: Runs) -> Part:
    true = "true log10 z (z in ohm m²)"
    sources = {NAMES[k]: runs.estimates[k] for k in ("paper", "default")}
    columns = {
        name: np.log10([values[z][:MOST_POINTS] for z in runs.probe.impedance_names]).ravel()
        for name, values in {true: runs.truth, **sources}.items()
    }
    panels = [Panel(true, [name], "estimated log10 z", "against", name) for name in sources]
    return Part("Figure 7. Contact impedances", "", records(columns), panels, "figure-7")


def _curves(runs: Runs) -> Part:
    size, columns = "number of electrodes", {}
    for name, curve in runs.curves.items():
        unit = " (m)" * (name == "default")
        columns[f"{name}, search data{unit}"] = list(curve.search.values())
        columns[f"{name}, fresh data{unit}"] = list(curve.fresh.values())
    panels = [
        Panel(size, list(columns)[:4], "MSE of four standardised outputs", "curve", NAMES["paper"]),
        Panel(size, list(columns)[4:], "expected depth error (m)", "curve", NAMES["default"]),
    ]
    table = records({size: list(runs.curves["SBS"].search), **columns})
    return Part("Figure 8. Error against the number of electrodes", "", table, panels, "figure-8")


def _claims(runs: Runs) -> list[Claim]:
    probe, truth, curves, six = runs.probe, runs.truth, runs.curves, runs.six_errors
    near, count = scored(probe, truth["depth"]), len(probe.numbers)
    estimates = [runs.estimates[kind] for kind in ("paper", "default")]

    def both(of: Callable[[Named], Floats]) -> list[float]:
        """Each recipe's correlation with the truth, in a quantity `of` the cases."""
        pairs = [np.array([of(truth), of(values)]) for values in estimates]
        return [float(np.corrcoef(*p[:, np.isfinite(p).all(axis=0)])[0, 1]) for p in pairs]

    def with_six(name: str) -> str:
        numbers = " ".join(str(probe.numbers[k]) for k in curves[name].subsets[SIX])
        return f"electrodes {numbers} give {six[name][0]:.3f} m, and all {six[name][1]:.3f} m."

    error = [depth_rmse(probe, values["depth"], truth["depth"]) for values in estimates]
    depth, width = both(lambda v: v["depth"]), both(lambda v: v["width"])
    within, below = both(lambda v: v["sigma1"][near]), both(lambda v: v["sigma1"][~near])
    contact = both(lambda v: np.log([v[z] for z in probe.impedance_names]).ravel())
    blind = [curve.optimism for curve in runs.blind]
    gain = {name: curve.fresh[count - 1] / curve.fresh[count] for name, curve in curves.items()}
    luck = [curve.fresh[count - 1] / curve.fresh[count] for curve in runs.blind]
    floating = curves["SBFS"].fresh[SIX] / curves["SBS"].fresh[SIX]
    return [
        Claim(
            "the depth",
            "The depth is estimated reliably.",
            [f"Error {e:.3f} m; correlation {r:.2f}." for e, r in zip(error, depth, strict=True)],
            depth[0] > 0.9,
        ),
        Claim(
            "the width",
            "The width is difficult to estimate.",
            [f"Correlation {r:.2f}." for r in width],
            width[0] < 0.8,
        ),
        Claim(
            "the lower conductivity",
            "So is σ1, when the transition lies below the probe.",
            [
                f"Correlation {b:.2f} there, {w:.2f} above."
                for b, w in zip(below, within, strict=True)
            ],
            below[0] < within[0],
        ),
        Claim(
            "contact impedances",
            "Contact impedances are learnt well enough to show dirt.",
            [f"Correlation of logarithms {r:.2f}." for r in contact],
            contact[0] > 0.7,
        ),
        Claim(
            "the gain from one electrode fewer",
            "Removing one electrode lowers the error on fresh data.",
            [
                f"It becomes {gain['SBS']:.3f} times as large. Removing a random one makes it"
                f" {min(luck):.3f} to {max(luck):.3f} times as large.",
                f"It becomes {gain['default']:.3f} times as large.",
            ],
            gain["SBS"] < min(1, *luck),
        ),
        Claim(
            "the search's optimism",
            "The error that guides the search is lower than that on fresh data.",
            [
                f"Fresh is {curves['SBFS'].optimism:.3f} times as large. With no search at all, it"
                f" is {min(blind):.3f} to {max(blind):.3f} times as large.",
                f"Fresh is {curves['default'].optimism:.3f} times as large.",
            ],
            curves["SBFS"].optimism > max(1, *blind),
        ),
        Claim(
            "the gain from SBFS",
            "The six electrodes of SBFS do better on fresh data than those of SBS.",
            [f"Its criterion is {floating:.3f} of SBS's.", ""],
            floating < 1,
        ),
        Claim(
            "the accuracy of six electrodes",
            "Selection simplifies the probe, here to six electrodes, with no loss of accuracy.",
            [f"SBS: {with_six('SBS')} SBFS: {with_six('SBFS')}", with_six("default")],
            any(six[name][0] <= SAME * six[name][1] for name in ("SBS", "SBFS")),
        ),
    ]
