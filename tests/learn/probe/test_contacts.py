"""Each electrode's own resistance, and its inverse."""

import numpy as np

from bedlevel.learn.probe.contacts import Contacts, diagonal_part, remove_diagonal


def test_diagonal_part_finds_resistors_in_series_with_the_electrodes():
    own = np.random.default_rng(0).uniform(1, 5, (2, 6))
    centre = np.eye(6) - 1 / 6
    resistances = np.array([centre @ np.diag(row) @ centre for row in own])
    np.testing.assert_allclose(diagonal_part(resistances), own)
    np.testing.assert_allclose(remove_diagonal(resistances, own), 0, atol=1e-12)


def test_a_straight_curve_is_a_spreading_resistance_and_z_over_the_area():
    areas, lengths = np.array([0.01, 0.02]), np.array([0.0, 1])
    contacts = Contacts(np.zeros((2, 2)), areas, lengths, 7 + lengths / areas[:, None])
    sigma, z = np.array([[0.1, 0.4]]), np.array([[0.03, 0.5]])
    own = contacts.own_resistances(sigma, z)
    np.testing.assert_allclose(own, 7 / sigma + z / areas)
    np.testing.assert_allclose(contacts.impedances(sigma, own), z)
