"""The probe paper, step by step. This is what `--recipe paper` runs in `train` and `select`.

"Machine learning approach for locating phase interfaces using conductivity probes", 2011,
doi:10.1080/17415977.2011.565338. Sections (§) and equations are the paper's. "Ours" marks a step
that it does not have, and docs/equations.md gives the reasons.
"""

from functools import partial

import numpy as np

from ...fem.arrays import Floats, Ints
from ...fem.cases import draw, split
from ...fem.patterns import transfer
from ...fem.profile import DEPTH
from ...learn import mlp
from ...learn.ensemble import train_ensemble
from ...learn.probe.features import principal_features
from ...learn.wrapper import holdout_error
from ...select.search import sbfs, sbs
from ..probe import networks
from ..probe.description import Probe
from ..probe.designs import Design, as_listed
from ..probe.measured import split_measured, with_sound_intervals
from ..probe.model import Trained, network_model
from ..probe.networks import PRINCIPAL_COMPONENTS, Head, Labelled, Networks
from ..probe.scoring import depth_rmse, summarise
from ..probe.selection import Study, StudyOptions, tried
from ..probe.simulation import Solver, build_solver, error_summary
from ..runtime.workers import Workers

CASES = 10_000  # §5.1
CUTS = 0.4, 0.7  # §5.2: 4,000 cases train, 3,000 stop the training and 3,000 test.
SIZES, KEEP = range(6, 21), 7  # §5.2: the best 7 of 15 networks. Their hidden sizes are ours.
EPOCHS = 60  # Ours: early stopping nearly always ends the training sooner.
SEARCHES = sbs, sbfs  # §4.4: Algorithms 1 and 2. As in §5.4, the first is the default.


def train(
    probe: Probe, seed: int, workers: Workers, count: int = CASES, solver: Solver | None = None
) -> Trained:
    """§5.1 to §5.3: simulate, train the networks, and test them."""
    rng = np.random.default_rng(seed)
    solver = solver or reduced_basis(probe, workers)
    cases, resistances = simulate(probe, solver, count, rng)
    training, validation, test = divide(measure(probe, cases, resistances, rng))
    trained = train_networks(probe, training, validation, seed, workers)
    model = network_model(probe, "paper", trained, solver)
    return model, {"cases": count} | error_summary(solver.error) | summarise(model, test, workers)


def train_on_data(probe: Probe, data: Labelled, seed: int, workers: Workers) -> Trained:
    """§3: the same, with measured frames in the place of simulated ones."""
    parts, counts = split_measured(probe, data, CUTS, np.random.default_rng(seed))
    training, validation, test = parts
    trained = train_networks(probe, training, validation, seed, workers)
    model = network_model(probe, "paper", with_sound_intervals(trained, validation, test), None)
    return model, counts | summarise(model, test, workers)


def reduced_basis(probe: Probe, workers: Workers) -> Solver:
    """§2.1: the complete electrode model, (1) to (6), by finite elements.

    The paper's solve is `direct.solve` in fem/direct.py, and its profile (11) is `conductivity` in
    fem/profile.py. Ours: the same solve is extrapolated from three meshes (fem/converged.py), and
    sped up by reduced bases (fem/fast/).
    """
    return build_solver(probe.problem, probe.ranges, workers)


def simulate(
    probe: Probe, solver: Solver, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """§5.1: random profiles and contact impedances, and the forward problem of each."""
    cases = draw(probe.ranges, len(probe.numbers), count, rng, probe.ratio)
    return cases, solver.resistances(cases)


def measure(probe: Probe, cases: Floats, resistances: Floats, rng: np.random.Generator) -> Labelled:
    """§5.1: the voltages of every injection against its ground, with Gaussian noise."""
    voltages = probe.current * transfer(resistances, probe.channels)
    frames = probe.noise.add(voltages, probe.instrument.measured_at, rng)
    return Labelled(frames, *split(cases, len(probe.numbers)))


def divide(data: Labelled) -> list[Labelled]:
    """§5.2: the cases that train, that validate and that test."""
    count = len(data.frames)
    return [data.rows(r) for r in np.split(np.arange(count), [round(cut * count) for cut in CUTS])]


def train_profile(training: Labelled, validation: Labelled, seed: int, workers: Workers) -> Head:
    """§5.2: an ensemble that maps principal components of the voltages to σ0, σ1, D and T."""
    inputs = principal_features(training.frames, PRINCIPAL_COMPONENTS)  # §3.2: PCA
    known = training.known
    samples = [(inputs.apply(p.frames), p.profiles[:, known]) for p in (training, validation)]
    # §3.1, §3.2: tanh networks, (7) to (9), by Levenberg–Marquardt on (10) with early stopping.
    learn = partial(mlp.train, epochs=EPOCHS)
    ensemble = train_ensemble(learn, samples[0], samples[1], SIZES, KEEP, seed, workers)
    return Head(inputs, ensemble, known)


def train_networks(
    probe: Probe, training: Labelled, validation: Labelled, seed: int, workers: Workers
) -> Networks:
    profile = train_profile(training, validation, seed, workers.doing("training the networks"))
    # §5.3: a second ensemble estimates the contact impedances. Ours: three networks, on ln z.
    seen = training, validation
    contact = networks.train_contact_head(probe, profile.features, seen, seed, workers)
    # Ours: a screen rejects unfamiliar frames, and the validation errors give the intervals.
    screen = networks.input_screen(probe, training.frames, validation.frames)
    intervals = networks.depth_intervals(profile, validation)
    return Networks(
        [profile], contact, None, threshold=0.0, screen=screen, spread=None, intervals=intervals
    )


def study(
    probe: Probe, options: StudyOptions, workers: Workers, solver: Solver | None = None
) -> Study:
    """§4 and §5.4: the criteria with which `probe.selection.select_electrodes` runs the search."""
    rng, seed = np.random.default_rng(options.seed), options.seed
    solver = solver or reduced_basis(probe, workers)
    cases, resistances = simulate(probe, solver, CASES, rng)
    data = measure(probe, cases, resistances, rng)
    trained, validated = (round(cut * CASES) for cut in CUTS)
    training, validation, test = np.split(np.arange(CASES), [trained, validated])
    # §4.3: the search is guided by the holdout error, or by cross-validation.
    splits = [(training, validation)]
    if options.folds > 1:
        folds = np.array_split(np.arange(validated), options.folds)
        splits = [(np.delete(np.arange(validated), fold), fold) for fold in folds]
    guide = partial(wrapper, probe, data.rows(slice(validated)), splits, seed)
    # §5.4: the same networks are scored on fresh data, and each subset repeats §5.2.
    fresh = partial(wrapper, probe, data, [(learnt, test) for learnt, _ in splits], seed)
    trial = partial(tried, probe, cases[:, DEPTH], partial(depth_error, cases, resistances, seed))
    # §4.1: a subset keeps those injections and voltages that use only its own electrodes.
    return Study(partial(as_listed, probe), guide, fresh, trial, solver.error, retrained=True)


def wrapper(
    probe: Probe, data: Labelled, splits: list[tuple[Ints, Ints]], seed: int, design: Design
) -> float:
    """§4.3: E(S), the error (10) on unseen rows of a network that gets the subset's voltages.

    Ours: for speed it is one small network, where the paper wraps the learner itself.
    """
    frames = data.frames[:, np.isin(probe.channels, design.subset).all(axis=1)]
    errors = [
        holdout_error(frames, data.profiles, learnt, scored, PRINCIPAL_COMPONENTS, seed)
        for learnt, scored in splits
    ]
    return float(np.mean(errors))


def depth_error(cases: Floats, solved: Floats, seed: int, probe: Probe, design: Design) -> float:
    """§5.4: the depth error, m, of §5.2 repeated with the `probe` that a subset makes."""
    rng = np.random.default_rng([seed, 1])
    training, validation, test = divide(measure(probe, *design.restrict_cases(cases, solved), rng))
    head = train_profile(training, validation, seed, Workers(quiet=True))
    depths = head.predict(test.frames)[:, DEPTH].clip(0, probe.tank_depth)
    return depth_rmse(probe, depths, test.profiles[:, DEPTH])
