"""Channels and their voltages."""

import numpy as np
import pytest

from bedlevel.fem import patterns


def test_default_channels_read_every_electrode_against_the_sink():
    rows = patterns.channels([(0, 2)], [0, 1, 2, 5])
    assert rows.tolist() == [[0, 2, 0, 2], [0, 2, 1, 2], [0, 2, 5, 2]]


def test_adjacent_protocol_has_208_channels_off_the_driven_electrodes():
    neighbours = [(k, (k + 1) % 16) for k in range(16)]
    assert len(patterns.channels(neighbours, range(16), neighbours)) == 16 * 16
    assert len(patterns.channels(neighbours, range(16), neighbours, driven=False)) == 16 * 13


def test_transfer_reads_a_chain_of_resistors():
    """Resistors of 1, 2 and 4 ohm join electrodes 0 to 3 in a row."""
    incidence = np.diff(np.eye(4), axis=0)
    resistance = np.linalg.pinv(incidence.T @ np.diag([1, 1 / 2, 1 / 4]) @ incidence)
    rows = np.array([[0, 3, 0, 3], [0, 3, 1, 2], [3, 0, 1, 2], [0, 1, 2, 3]])
    np.testing.assert_allclose(patterns.transfer(resistance, rows), [7, 2, -2, 0], atol=1e-12)


def test_a_voltage_near_zero_is_judged_against_its_frame():
    exact = np.array([[0, 10, -20], [5, 10, -20]])
    measured = exact + np.array([[0.01, 0, 0], [0, 0, 1]])
    assert patterns.relative_error(measured, exact) == pytest.approx([0.01, 0.05])
