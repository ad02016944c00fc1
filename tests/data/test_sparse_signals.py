import numpy as np
import pytest

from aebook.data import sparse_signals


def test_three_atoms_are_unit_vectors_120_degrees_apart():
    first_coordinates, second_coordinates = sparse_signals.THREE_ATOMS
    assert first_coordinates + 1j * second_coordinates == pytest.approx(
        np.exp(2j * np.pi * np.arange(3) / 3)
    )


def test_sample_dictionary_is_unit_norm_and_isotropic():
    atoms = sparse_signals.sample_unit_norm_atoms(3, 4000, np.random.default_rng(0))
    assert np.linalg.norm(atoms, axis=0) == pytest.approx(np.ones(4000))
    assert atoms.mean(axis=1) == pytest.approx(np.zeros(3), abs=0.04)  # four standard errors


@pytest.mark.parametrize("active_atom_count", [1, 2, 4])
def test_sample_sparse_mixtures_chooses_k_atoms_uniformly(active_atom_count):
    rng = np.random.default_rng(0)
    atoms = sparse_signals.sample_unit_norm_atoms(6, 4, rng)
    coefficients = np.linalg.lstsq(
        atoms, sparse_signals.sample_sparse_mixtures(atoms, 2000, active_atom_count, rng).T
    )[0]
    is_active = np.abs(coefficients) > 1e-9
    assert (is_active.sum(axis=0) == active_atom_count).all()
    assert is_active.mean(axis=1) == pytest.approx(
        [active_atom_count / 4] * 4, abs=0.045
    )  # four standard errors
    assert (coefficients[is_active].min(), coefficients[is_active].max()) == pytest.approx(
        (0.5, 1.5), abs=0.01
    )


@pytest.mark.parametrize("active_atom_count", [0, 4])
def test_sample_sparse_mixtures_rejects_atom_count_out_of_range(active_atom_count):
    with pytest.raises(ValueError, match="between 1 and the number of atoms, 3"):
        sparse_signals.sample_sparse_mixtures(
            sparse_signals.THREE_ATOMS, 5, active_atom_count, np.random.default_rng(0)
        )
