import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

from aebook.theory import pca, shifts


def test_make_shift_matrix_shifts_by_one_pixel():
    assert_array_equal(shifts.make_cyclic_shift_matrix(4) @ [1, 2, 3, 4], [4, 1, 2, 3])
    assert_array_equal(shifts.enumerate_cyclic_shifts([1, 2, 3]), [[1, 2, 3], [3, 1, 2], [2, 3, 1]])
    assert_array_equal(shifts.make_box_signal(4, 3), [1, 1, 1, 0])


@pytest.mark.parametrize("d", [2, 7, 16])
def test_compute_fourier_variances_matches_power_spectrum(d):
    x = np.random.default_rng(d).standard_normal(d)
    S = pca.covariance(shifts.enumerate_cyclic_shifts(x))
    variances = shifts.compute_fourier_variances(S)
    assert_allclose(variances, abs(np.fft.fft(x - x.mean())) ** 2 / d, atol=1e-12)
    for frequency, variance in enumerate(variances):
        fourier_pair = shifts.make_cosine_and_sine_columns(d, frequency)
        assert_allclose(fourier_pair @ [1, 1j], d * np.fft.ifft(np.eye(d)[frequency]), atol=1e-12)
        assert_allclose(S @ fourier_pair, variance * fourier_pair, atol=1e-12)


@pytest.mark.parametrize(("box_width", "expected_residual_fraction"), [(1, 13 / 15), (4, 0.452622)])
def test_two_components_miss_most_variance_of_shifted_box(box_width, expected_residual_fraction):
    variances = np.sort(shifts.compute_box_signal_fourier_variances(16, box_width))[::-1]
    assert variances[2:].sum() / variances.sum() == pytest.approx(
        expected_residual_fraction, abs=5e-7
    )
    reference_variances = (
        PCA()
        .fit(shifts.enumerate_cyclic_shifts(shifts.make_box_signal(16, box_width)))
        .explained_variance_
    )
    assert_allclose(variances, reference_variances * 15 / 16, atol=1e-12)


@pytest.mark.parametrize("box_width", [0, 4])
def test_make_box_signal_rejects_invalid_width(box_width):
    with pytest.raises(ValueError, match=f"1 to 3 pixels wide; got {box_width}"):
        shifts.make_box_signal(4, box_width)
