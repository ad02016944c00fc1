import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from aebook.data.splits import Labelled, Split
from aebook.experiments import image_autoencoders
from aebook.nets.convolutional import build_convolutional_autoencoder
from aebook.nets.stack import Stack


def test_compute_strided_matrices_places_the_kernel_at_even_offsets():
    downsampling_matrix, upsampling_matrix = (
        image_autoencoders.compute_conv_and_transposed_matrices(np.array([1.0, 2, 3]))
    )
    assert_array_equal(downsampling_matrix[1], [0, 0, 1, 2, 3, 0, 0, 0, 0])
    assert_array_equal(upsampling_matrix, downsampling_matrix.T)


def test_count_kernel_overlaps_gives_a_checkerboard_for_kernel_size_three():
    overlap_counts = image_autoencoders.count_kernel_overlaps(kernel_size=3, stride=2)
    assert_array_equal(overlap_counts, np.tile([[4, 2], [2, 1]], (6, 6)))


def test_shift_images_rolls_each_row_to_the_right():
    x = np.arange(9)[None]
    assert_array_equal(
        image_autoencoders.shift_images_right_cyclically(x, 1), [[2, 0, 1, 5, 3, 4, 8, 6, 7]]
    )


def test_augment_with_shifts_applies_each_shift_equally_often():
    x = np.arange(9)[None].repeat(6, axis=0)
    assert_array_equal(
        image_autoencoders.shift_images_by_varied_offsets(x)[:, 0], [0, 0, 2, 2, 1, 1]
    )


def test_compute_mse_by_shift_uses_the_shifted_image_as_target():
    x = np.array([[1.0, 0, 0, 0]])
    assert_allclose(image_autoencoders.compute_mse_by_shift(lambda _: x, x, [0, 1]), [[0], [0.5]])


def test_wrap_for_rows_gives_the_same_codes_for_flattened_images():
    model = Stack(build_convolutional_autoencoder, range(2))
    x = np.random.default_rng(0).random((260, 784))
    expected_codes = model.codes(x.reshape(-1, 1, 28, 28)).reshape(2, 260, 49)
    assert_allclose(
        image_autoencoders.adapt_image_function_to_flat_rows(model.codes)(x),
        expected_codes,
        atol=1e-6,
    )


def test_count_parameters_counts_one_model_of_the_stack():
    model = Stack(build_convolutional_autoencoder, range(2))
    assert (
        image_autoencoders.count_parameters_per_seed(model) == 136 + 2064 + 145 + 160 + 2056 + 129
    )


@pytest.mark.slow
def test_measure_gap_errors_reaches_the_closed_form_minimum():
    squared_errors = image_autoencoders.train_and_measure_inpainting_errors(0.9, half_width=4)
    assert (
        abs(squared_errors.mean() - 0.398145)
        < 4 * squared_errors.std() / len(squared_errors) ** 0.5
    )


def test_compute_probe_errors_fits_one_probe_per_seed():
    y = np.arange(400) % 2
    x = np.column_stack([5 * y, 0 * y]) + np.random.default_rng(0).normal(0, 0.3, (400, 2))
    labelled_data = Labelled(Split(*np.split(x, [100, 200])), Split(*np.split(y, [100, 200])))
    probe_errors = image_autoencoders.fit_linear_probes_and_measure_errors(
        lambda rows: rows.T[..., None], labelled_data
    )
    informative_code_error, noise_code_error = probe_errors.mean(axis=1)
    assert informative_code_error == 0
    assert noise_code_error == pytest.approx(0.5, abs=0.15)
