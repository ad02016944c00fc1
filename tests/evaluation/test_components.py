import numpy as np
import pytest
from sklearn.decomposition import PCA

from aebook.data.clouds import cloud
from aebook.data.splits import split
from aebook.evaluation.components import (
    compute_pca_error_curve,
    interpolate_pca_component_count,
)
from aebook.theory import pca


def test_compute_pca_error_curve_matches_scikit_learn():
    x = split(cloud(50, 5, np.random.default_rng(1)))
    reference_pcas = [PCA(m).fit(x.training) for m in range(1, 6)]
    reconstructions = [
        x.training.mean(axis=0),
        *(
            reference_pca.inverse_transform(reference_pca.transform(x.test))
            for reference_pca in reference_pcas
        ),
    ]
    full_pca = pca.fit(x.training, 5)
    expected_errors = [np.square(x_hat - x.test).mean() for x_hat in reconstructions]
    assert compute_pca_error_curve(full_pca, x.test) == pytest.approx(expected_errors)
    assert full_pca.leading(2).reconstruct(x.test) == pytest.approx(reconstructions[2])
    with pytest.raises(ValueError, match="all 5 axes; got 2"):
        compute_pca_error_curve(full_pca.leading(2), x.test)


@pytest.mark.parametrize(
    ("target_error", "expected_count"), [(9, 0), (8, 0), (5, 0.75), (2, 2), (0, 3)]
)
def test_compute_equivalent_component_count_inverts_curve(target_error, expected_count):
    assert interpolate_pca_component_count(np.array([8, 4, 2, 0]), target_error) == expected_count
