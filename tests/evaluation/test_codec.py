import io
from itertools import permutations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.stats import entropy

from aebook.evaluation.codec import ArithmeticCoder, compute_jpeg_bits_and_reconstruction


@pytest.mark.parametrize("seed", range(5))
def test_arithmetic_coder_round_trips_with_trailing_bits(seed):
    rng = np.random.default_rng(seed)
    column_stds = rng.lognormal(0, 2, 12).clip(max=50)
    coder = ArithmeticCoder(column_stds * rng.standard_normal((60, 12)))
    z = 2 * column_stds * rng.standard_normal((20, 12))  # some are outside the training range
    bit_strings = [coder.encode(code) for code in z]
    assert [len(bit_string) for bit_string in bit_strings] == coder.count_bits(z).tolist()
    for trailing_bits in ("", "0" * 9, "1" * 9):
        assert_array_equal(
            [coder.decode(bit_string + trailing_bits) for bit_string in bit_strings],
            coder.quantise(z),
        )


def test_arithmetic_coder_is_prefix_free():
    coder = ArithmeticCoder(np.random.default_rng(0).integers(0, [2, 3, 4], (30, 3)))
    bit_strings = [coder.encode(code) for code in product(range(2), range(3), range(4))]
    assert not any(
        bit_string.startswith(other_bit_string)
        for bit_string, other_bit_string in permutations(bit_strings, 2)
    )


def test_arithmetic_coder_is_within_two_bits_of_entropy():
    symbol_probabilities = [0.7, 0.2, 0.1]
    z = np.random.default_rng(0).choice(3, (5000, 20), p=symbol_probabilities)
    assert (
        1 < ArithmeticCoder(z).count_bits(z).mean() - 20 * entropy(symbol_probabilities, base=2) < 2
    )


def test_arithmetic_coder_quantises_to_centroid_or_unseen_integer():
    coder = ArithmeticCoder([[0.1, 5], [0.3, 5], [3.0, 5]])
    assert_allclose(coder.quantise([[-7, 0], [1.2, 9], [3.4, 5]]), [[0.2, 5], [1, 5], [3, 5]])


def test_arithmetic_coder_uses_one_bit_per_fair_symbol_plus_one():
    coder = ArithmeticCoder([[0] * 50, [1] * 50])
    assert coder.count_bits([[1] * 50]) == len(coder.encode([1] * 50)) == 51


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: ArithmeticCoder([[0, 0], [1, 1e9]]), "column 1 spans"),
        (lambda: ArithmeticCoder([[0], [np.nan]]), "row 1"),
        (lambda: ArithmeticCoder([[0], [1]]).encode([np.nan]), "finite codes"),
        (lambda: ArithmeticCoder([[0], [1]]).encode([0, 1]), "of size 1"),
        (lambda: ArithmeticCoder([[0], [1]]).decode("012"), "string of 0 and 1"),
    ],
)
def test_arithmetic_coder_rejects_invalid_input(invalid_call, message):
    with pytest.raises(ValueError, match=message):
        invalid_call()


def test_compress_with_jpeg_overhead_is_shared_between_images():
    images = np.random.default_rng(0).integers(0, 256, (2, 28, 28), dtype=np.uint8)
    jpeg_buffers = [io.BytesIO(), io.BytesIO()]
    for image, jpeg_buffer in zip(images, jpeg_buffers, strict=True):
        Image.fromarray(image).save(jpeg_buffer, "jpeg", quality=40)
    first_jpeg_bytes, second_jpeg_bytes = (jpeg_buffer.getvalue() for jpeg_buffer in jpeg_buffers)
    overhead_bits, payload_bits, decoded_image = compute_jpeg_bits_and_reconstruction(
        images[1] / 255, 40
    )
    assert overhead_bits + payload_bits == 8 * len(second_jpeg_bytes)
    spliced_jpeg_bytes = (
        first_jpeg_bytes[: overhead_bits // 8 - 2]
        + second_jpeg_bytes[-2 - payload_bits // 8 : -2]
        + first_jpeg_bytes[-2:]
    )
    assert_allclose(np.asarray(Image.open(io.BytesIO(spliced_jpeg_bytes))) / 255, decoded_image)
    assert second_jpeg_bytes.index(b"\xff\xda") + 10 == overhead_bits // 8 - 2
