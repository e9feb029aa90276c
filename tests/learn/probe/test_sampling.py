"""The sampler's posterior and evidence."""

import numpy as np
import pytest

from bedlevel.learn.probe import posterior, sampling


def sampled(pieces, frame, mass, tilt):
    rows = np.vstack([np.eye(len(frame)), frame])
    chi = posterior.chi_square(pieces, rows @ rows.T)

    def density(cells, c, spare):
        logarithm = posterior.log_place_density(c) - chi(cells, c) / 2 + tilt(c)
        return logarithm, {"cell": cells, "c": c, "spare": spare}

    return sampling.importance_sample(posterior.fit_cells(chi), np.log(mass), density)


@pytest.mark.parametrize(("slope", "several_rounds"), [(0.5, False), (1.5, True)])
def test_sampler_gives_the_posterior_and_evidence_that_quadrature_does(slope, several_rounds):
    """The integral runs over s and ε themselves. The second cell needs twice the scale."""
    rng = np.random.default_rng(0)
    centre, mass = rng.normal(0, 4, 6), np.array([0.8, 0.2])
    pieces = np.array([np.vstack([centre, rng.normal(0, 0.3, (3, 6))]) / k for k in (1, 2)])
    frame = centre + rng.normal(0, 0.5, 6)

    def tilt(c):  # This stands for a prior that the mixture does not know.
        return slope * c[..., 1] / c[..., 0]

    axes = np.meshgrid(np.arange(0.3, 3.5, 0.05), *[np.arange(-6, 6.1, 0.75)] * 3)
    s, *epsilon = (axis.ravel() for axis in axes)
    grid = s[:, None] * np.column_stack([np.ones(len(s)), *epsilon])
    squares = ((grid @ pieces - frame) ** 2).sum(axis=2) + np.square(epsilon).sum(axis=0)
    exact = mass[:, None] * np.exp(tilt(grid) - squares / 2) * 0.05 * 0.75**3

    found, total = sampled(pieces, frame, mass, tilt), exact.sum()
    assert (len(found.weights) > sampling.ROUNDS[0]) == several_rounds
    assert found.log_evidence + 2 * np.log(2 * np.pi) == pytest.approx(np.log(total), abs=0.05)
    shares = np.bincount(found.draws["cell"], found.weights)
    np.testing.assert_allclose(shares, exact.sum(axis=1) / total, atol=0.03)
    means = found.weights @ found.draws["c"]
    np.testing.assert_allclose(means, exact.sum(axis=0) @ grid / total, atol=0.1)


def test_entries_that_change_no_voltage_leave_the_evidence_alone():
    """So a hypothesis with a second step can be weighed against one without."""
    rng = np.random.default_rng(0)
    piece = np.vstack([rng.normal(0, 40, 6), rng.normal(0, 1, (3, 6)), np.zeros((3, 6))])
    frame = 20 * piece[0] + rng.normal(size=6)
    short, long = (sampled(piece[None, :n], frame, np.ones(1), lambda _: 0) for n in (4, 7))
    assert long.log_evidence == pytest.approx(short.log_evidence, abs=0.01)
    assert long.weights @ long.draws["spare"] ** 2 == pytest.approx(1, abs=0.05)


def test_even_draws_follow_the_shares_to_within_one():
    shares = np.random.default_rng(0).dirichlet(np.ones(30))
    counts = np.bincount(sampling.evenly_drawn(shares, 100), minlength=30)
    assert np.abs(counts - 100 * shares).max() < 1
