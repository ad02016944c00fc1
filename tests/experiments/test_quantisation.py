import numpy as np
from numpy.testing import assert_allclose
from scipy.fft import dctn

from aebook.data.real import digits
from aebook.experiments import quantisation
from aebook.experiments.quantisation import CodecResult, CompressionBenchmark


def test_minimise_product_objective_allocates_one_bit_only_at_low_tau():
    min_objectives = quantisation.compute_min_product_quantiser_objective(
        np.ones(1), np.array([0.1, 1]), [1, 2]
    )
    assert_allclose(min_objectives, [1 - 2 / np.pi + 0.2 * np.log(2), 1])


def test_measure_k_means_distortion_matches_the_one_bit_quantiser():
    distortion = quantisation.fit_k_means_and_measure_gaussian_sse(np.array([4.0]), K=2)
    assert_allclose(distortion, 4 * (1 - 2 / np.pi), rtol=0.05)


def test_make_block_dct_basis_matches_scipy_on_each_block():
    image = np.random.default_rng(0).random((6, 6))
    dct_coefficients = (image.ravel() @ quantisation.make_block_dct_basis(6, 3)).reshape(6, 6)
    assert_allclose(dct_coefficients[3:, :3], dctn(image[3:, :3], norm="ortho"))


def test_evaluate_transform_codec_matches_high_resolution_theory():
    x = 0.5 + 0.05 * np.random.default_rng(0).standard_normal((2, 20_000, 4))
    (codec_result,) = CompressionBenchmark(*x).measure_transform_codec_per_step_size(
        np.eye(4), [0.01]
    )
    assert_allclose(codec_result.mse, 0.01**2 / 12, rtol=0.05)
    assert_allclose(codec_result.bits, 4 * np.log2(5 * np.sqrt(2 * np.pi * np.e)) + 1.5, atol=0.1)


def test_evaluate_nearest_neighbour_codec_returns_the_nearest_training_image():
    x_train = np.random.default_rng(0).uniform(0.1, 0.9, (8, 4))
    benchmark = CompressionBenchmark(x_train, x_train[:3] + 0.01)
    assert_allclose(benchmark.measure_nearest_neighbour_bits_and_mse(), [3, 0.01**2])


def test_interpolate_bits_does_not_extrapolate():
    codec_results = [CodecResult(10, 0.4, None), CodecResult(40, 0.1, None)]
    interpolated_bits = quantisation.interpolate_bits_at_mse(
        codec_results, np.array([0.5, 0.2, 0.01])
    )
    assert_allclose(interpolated_bits, [np.nan, 20, np.nan])


def make_digit_compression_benchmark(test_image_count):
    x = digits().x
    return CompressionBenchmark(x.training[:200], x.test[:test_image_count])


def test_compare_codebooks_counts_dead_codewords_independently_of_test_images():
    results_on_8_images = make_digit_compression_benchmark(8).train_and_score_codebooks(
        [0], steps=3
    )
    results_on_30_images = make_digit_compression_benchmark(30).train_and_score_codebooks(
        [0], steps=3
    )
    for method, codebook_result in results_on_8_images.items():
        assert (
            0
            <= codebook_result.dead_counts
            == results_on_30_images[method].dead_counts
            < quantisation.CODEBOOK_SIZE
        )


def test_evaluate_learned_codec_decodes_independently_of_other_test_images():
    (result_on_8_images,) = make_digit_compression_benchmark(8).train_and_score_learned_codecs(
        [0.1], [0], steps=3
    )
    (result_on_30_images,) = make_digit_compression_benchmark(30).train_and_score_learned_codecs(
        [0.1], [0], steps=3
    )
    assert_allclose(result_on_8_images.images, result_on_30_images.images)
