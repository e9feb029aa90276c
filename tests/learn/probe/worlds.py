"""Point electrodes on a line in a half-space, whose resistances have a closed form.

Each pair sees the resistivity midway between them. That is no true layered solution, but it obeys
the scaling law and depends on the depth, which is all that the estimator relies on.
"""

from functools import cache

import numpy as np

from bedlevel.fem import cases, patterns, profile
from bedlevel.learn.noise import Noise
from bedlevel.learn.probe import prior
from bedlevel.learn.probe.bayes import Bayes
from bedlevel.learn.probe.contacts import fit_contacts, remove_diagonal
from bedlevel.learn.probe.instrument import Instrument
from bedlevel.learn.probe.table import tabulate_profiles, with_errors

DEPTHS, AREA, SPREADING = np.linspace(0.2, 1.0, 7), 0.005, 3.0
RANGES = np.array([[0.08, 0.15], [0.02, 0.05], [0.3, 0.9], [0.3, 0.6], [0.002, 0.1]])
CHANNELS = patterns.channels([(k, (k + 2) % 7) for k in range(7)], range(7))
INSTRUMENT = Instrument(7, CHANNELS, 0.002, Noise(0.01), patterns.transfer)


def local(profiles, spans):
    return profile.conductivity(profile.packed(profiles), 7, spans.mean(axis=1))


PROCESS = prior.Process(cases.named_ranges(RANGES), local, doubt=0.0)


def forward(profiles, impedances):
    middles, apart = np.add.outer(DEPTHS, DEPTHS) / 2, np.abs(np.subtract.outer(DEPTHS, DEPTHS))
    sigma = profile.conductivity(profile.packed(profiles), 7, middles.ravel()).reshape(-1, 7, 7)
    green = np.where(apart > 0, 1 / (4 * np.pi * apart + 1e-300), SPREADING)
    centre = np.eye(7) - 1 / 7
    return remove_diagonal(centre @ (green / sigma) @ centre, -impedances / AREA)


def drawn(count, seed):
    profiles, impedances = cases.split(cases.draw(RANGES, 7, count, np.random.default_rng(seed)), 7)
    return profile.named(profiles), impedances


@cache
def bayes():
    lengths, ones = np.geomspace(1e-5, 0.02, 5), np.ones(5)
    uniform = forward(dict.fromkeys(profile.PARAMETERS, ones), np.outer(lengths, np.ones(7)))
    contacts = fit_contacts(np.outer(DEPTHS, [1, 1]), np.full(7, AREA), lengths, uniform)
    checks = drawn(300, 0)
    noise = np.median(INSTRUMENT.deviation(INSTRUMENT.voltages(forward(*checks))), axis=0)
    box = prior.table_box(PROCESS.ranges, 1.2)
    table = tabulate_profiles(forward, INSTRUMENT, PROCESS, contacts, box, noise, 2e-4)
    table = with_errors(table, INSTRUMENT, PROCESS, *checks, forward(*checks))
    return Bayes(INSTRUMENT, PROCESS, table)
