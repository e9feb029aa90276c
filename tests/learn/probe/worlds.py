"""Point electrodes on a line in a half-space, whose resistances have a closed form.

Each pair sees the resistivity midway between them. That is no true layered solution, but it obeys
the scaling law and depends on the depth, which is all that the estimator relies on.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from bedlevel.fem import cases, patterns, profile
from bedlevel.learn.noise import Noise
from bedlevel.learn.probe import prior
from bedlevel.learn.probe.contacts import fit_contacts, remove_diagonal
from bedlevel.learn.probe.departures import departure_depths, hats
from bedlevel.learn.probe.instrument import Instrument
from bedlevel.learn.probe.table import tabulate_profiles, with_errors
from bedlevel.learn.probe.view import view_of

DEPTHS, AREA, SPREADING = np.linspace(0.2, 1.0, 7), 0.005, 3.0
RANGES = np.array([[0.08, 0.15], [0.02, 0.05], [0.3, 0.9], [0.3, 0.6], [0.002, 0.1]])
CHANNELS = patterns.channels([(k, (k + 2) % 7) for k in range(7)], range(7))
INSTRUMENT = Instrument(7, CHANNELS, 0.002, Noise(0.01), patterns.transfer)


def local(profiles, spans):
    return profile.conductivity(profile.packed(profiles), 7, spans.mean(axis=1))


PROCESS = prior.Process(cases.named_ranges(RANGES), local, doubt=0.0)
MIDDLES, APART = np.add.outer(DEPTHS, DEPTHS) / 2, np.abs(np.subtract.outer(DEPTHS, DEPTHS))
NODES = departure_depths(DEPTHS, RANGES[2], 1.2)


def liquid(resistivity):
    """R (..., 7, 7) for the resistivity (..., 7, 7) at the MIDDLES."""
    green, centre = (
        np.where(APART > 0, 1 / (4 * np.pi * APART + 1e-300), SPREADING),
        np.eye(7) - 1 / 7,
    )
    return centre @ (green * resistivity) @ centre


def resistivity(profiles):
    return 1 / profile.conductivity(profile.packed(profiles), 7, MIDDLES.ravel()).reshape(-1, 7, 7)


def forward(profiles, impedances, factors=1):
    """`factors` (7, 7) multiply the resistivity at the MIDDLES."""
    return remove_diagonal(liquid(resistivity(profiles) * factors), -impedances / AREA)


def respond(profiles, _):
    return liquid(resistivity(profiles)[:, None] * hats(NODES, MIDDLES))


def drawn(count, seed):
    profiles, impedances = cases.split(cases.draw(RANGES, 7, count, np.random.default_rng(seed)), 7)
    return profile.named(profiles), impedances


@cache
def view(doubt=0.0):
    process, lengths, ones = replace(PROCESS, doubt=doubt), np.geomspace(1e-5, 0.02, 5), np.ones(5)
    uniform = forward(dict.fromkeys(profile.PARAMETERS, ones), np.outer(lengths, np.ones(7)))
    contacts = fit_contacts(np.outer(DEPTHS, [1, 1]), np.full(7, AREA), lengths, uniform)
    checks = drawn(300, 0)
    noise = np.median(INSTRUMENT.deviation(INSTRUMENT.voltages(forward(*checks))), axis=0)
    box, responses = prior.table_box(process, 1.2), (NODES, respond) if doubt else None
    table = tabulate_profiles(forward, INSTRUMENT, process, contacts, box, noise, 2e-4, responses)
    table = with_errors(table, INSTRUMENT, process, *checks, forward(*checks))
    return view_of(INSTRUMENT, process, table, bands=True)
