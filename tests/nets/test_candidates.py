import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from aebook.nets.candidates import DeepAutoencoder, ResidualPCAAutoencoder, TrainingTask
from aebook.nets.preprocessing import fit_truncated_pca

X = np.random.default_rng(0).standard_normal((50, 4)) * [5, 3, 2, 1]
TRUNCATED_PCA = fit_truncated_pca(X, 2)
TRAINING_TASK = TrainingTask.from_pca(TRUNCATED_PCA, 2)


def test_training_task_unit_is_std_of_first_dropped_axis():
    assert TRAINING_TASK.unit == pytest.approx(PCA().fit_transform(X)[:, 2].std())


def test_residual_pca_autoencoder_is_pca_before_training():
    network = ResidualPCAAutoencoder(TRAINING_TASK.input_std, TRAINING_TASK.wiener_gain, 2, [0])
    assert_allclose(network.codes(TRUNCATED_PCA.encode(X))[0], PCA(2).fit_transform(X), atol=1e-12)


def test_select_variants_keeps_named_networks_in_order():
    network = DeepAutoencoder(TRAINING_TASK.input_std, TRAINING_TASK.wiener_gain, 2, seed=0)
    reduced_network = network.copy_with_variants(["smooth", "random"])
    assert_allclose(reduced_network.reconstruct(X), network.reconstruct(X)[[3, 1]], atol=1e-12)
