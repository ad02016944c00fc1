"""Experiments on convolutional and masked autoencoders, and their exactly solvable cases."""

from collections.abc import Callable, Sequence
from math import isqrt

import numpy as np
import torch
from scipy.linalg import circulant, null_space
from torch import nn
from torch.nn import functional

from aebook.data.splits import Labelled, Split
from aebook.evaluation.errors import ReconstructFunction, apply_in_batches, mse_of
from aebook.evidence.equations.instances import Instance
from aebook.nets import probes
from aebook.nets.models import Linear, Network
from aebook.nets.training import train
from aebook.theory import pca, shifts
from aebook.theory.arrays import Array
from aebook.theory.masked_prediction import compute_leave_one_out_matrix_and_mses
from aebook.theory.patches import compute_coding_gain_in_decibels, make_ar1_covariance


def compute_projector_onto_equivariant_maps(d: int) -> Array:
    """Return the projector, shape (d², d²), onto the flattened matrices W with WT = TW."""
    T, identity = shifts.make_cyclic_shift_matrix(d), np.eye(d)
    null_space_basis = null_space(np.kron(identity, T.T) - np.kron(T, identity))
    return null_space_basis @ null_space_basis.T


def compute_projector_onto_convolutions(d: int) -> Array:
    """Return the projector, shape (d², d²), onto the span of the flattened shift matrices."""
    T = shifts.make_cyclic_shift_matrix(d)
    flattened_shift_powers = np.array([np.linalg.matrix_power(T, j).ravel() for j in range(d)])
    return flattened_shift_powers.T @ flattened_shift_powers / d


def bind_convolution_kernel_symbols(d: int, rng: np.random.Generator) -> Instance:
    """Return the symbols of a convolution with a random kernel of length ``d``."""
    kernel = rng.standard_normal(d)
    T = shifts.make_cyclic_shift_matrix(d)
    return {"d": d, "c": dict(enumerate(kernel)), "T": T, "W": circulant(kernel)}


def make_all_shifts_of_box_signal(d: int, width: int) -> Array:
    """Return all cyclic shifts, shape (d, d), of a box of ``width`` lit pixels."""
    return shifts.enumerate_cyclic_shifts(shifts.make_box_signal(d, width))


def bind_fourier_variance_symbols(x: Array, k: int, rng: np.random.Generator) -> Instance:
    """Return the symbols for the variance of ``x`` along a random sinusoid of frequency ``k``."""
    d, S = x.shape[1], pca.covariance(x)
    u = shifts.make_cosine_and_sine_columns(d, k) @ rng.standard_normal(2)
    variance = (x @ u).var() / (u @ u)
    return {"S": S, "u": u, "d": d, "k": k, "c": dict(enumerate(S[0])), "v_k": variance}


def compute_conv_and_transposed_matrices(kernel: Array) -> tuple[Array, Array]:
    """Return the matrices of PyTorch's convolution and transposed convolution with stride 2.

    ``kernel`` has length 3 and the signal has 9 pixels, so the shapes are (4, 9) and (9, 4).
    """
    kernel_tensor, identity = torch.tensor(kernel)[None, None], torch.eye(9).double()
    downsampling_matrix = functional.conv1d(identity[:, None], kernel_tensor, stride=2)[:, 0].T
    upsampling_matrix = functional.conv_transpose1d(
        identity[:4, None, :4], kernel_tensor, stride=2
    )[:, 0].T
    return downsampling_matrix.numpy(), upsampling_matrix.numpy()


def count_kernel_overlaps(kernel_size: int, stride: int) -> Array:
    """Return how many kernel copies cover 12 × 12 interior outputs of a transposed convolution."""
    all_ones_image, all_ones_kernel = (
        torch.ones(1, 1, 30, 30),
        torch.ones(1, 1, kernel_size, kernel_size),
    )
    return functional.conv_transpose2d(all_ones_image, all_ones_kernel, stride=stride)[
        0, 0, 8:20, 8:20
    ].numpy()


def bind_coding_gain_symbols(S: Array, axes: Array) -> Instance:
    """Return the symbols for the coding gain of the orthonormal ``axes`` under covariance ``S``."""
    return {
        "d": len(S),
        "v": np.diag(axes.T @ S @ axes),
        "G": compute_coding_gain_in_decibels(S, axes),
    }


def reshape_to_images(x: Array) -> Array:
    """Reshape rows, shape (n, d), to square one-channel images, shape (n, 1, side, side)."""
    side_length = isqrt(x.shape[1])
    return x.reshape(len(x), 1, side_length, side_length)


def adapt_image_function_to_flat_rows(
    image_function: Callable[[Array], Array],
) -> ReconstructFunction:
    """Wrap a stack's ``reconstruct`` or ``codes`` to map rows (n, d) to (seeds, n, features)."""

    def apply_to_batch(x: Array) -> Array:
        batch_output = image_function(reshape_to_images(x))
        return batch_output.reshape(*batch_output.shape[:2], -1)

    return lambda x: apply_in_batches(apply_to_batch, x, axis=1)


def shift_images_right_cyclically(x: Array, shift: int) -> Array:
    """Shift flattened images, shape (n, d), cyclically to the right by ``shift`` pixels."""
    return np.roll(reshape_to_images(x), shift, axis=-1).reshape(x.shape)


def shift_images_by_varied_offsets(x: Array) -> Array:
    """Return the images ``x`` with each horizontal shift applied to an equal fraction of them."""
    side_length = isqrt(x.shape[1])
    shifted_batches = [
        shift_images_right_cyclically(x[shift::side_length], shift)
        for shift in range(min(side_length, len(x)))
    ]
    return np.concatenate(shifted_batches)


def compute_mse_by_shift(
    reconstruct: ReconstructFunction, x: Array, pixel_shifts: Sequence[int]
) -> Array:
    """Return the MSE at each shift, shape (shifts, seeds). A seedless model has one column."""
    mse_per_shift = [
        mse_of(reconstruct, shift_images_right_cyclically(x, shift)) for shift in pixel_shifts
    ]
    return np.array([np.atleast_1d(seed_mse) for seed_mse in mse_per_shift])


def compute_equivariance_error(model: Network, x: Array, shift: int) -> float:
    """Return the largest change in the output when ``x`` is shifted and the output shifted back.

    The 28 × 28 images ``x`` are padded with zeros, so that no edge affects the compared region.
    """
    cropped_outputs = []
    for pixel_offset in (shift, 0):
        padding = [(0, 0), (0, 0), (0, 0), (28 + pixel_offset, 32 - pixel_offset)]
        padded_images = np.pad(reshape_to_images(x), padding)
        cropped_outputs.append(
            model.reconstruct(padded_images)[..., 20 + pixel_offset : 64 + pixel_offset]
        )
    return abs(cropped_outputs[0] - cropped_outputs[1]).max()


def count_parameters_per_seed(model: Network) -> int:
    """Return the number of parameters of ``model`` per seed."""
    return sum(parameter.numel() for parameter in model.parameters()) // len(model.seeds)


def compute_receptive_field_mask(encoder: nn.Module) -> Array:
    """Return the mask, shape (28, 28), of the pixels that affect the middle of a 7 × 7 code."""
    zero_image = torch.zeros(1, 1, 28, 28, dtype=torch.float64, requires_grad=True)
    (input_gradient,) = torch.autograd.grad(encoder.double()(zero_image)[0, 0, 3, 3], zero_image)
    return input_gradient[0, 0].numpy() != 0


def predict_each_column_from_others(x: Array) -> Array:
    """Return the least-squares prediction of each column of ``x`` from the other columns."""
    predicted_columns = []
    for column_index in range(x.shape[1]):
        other_columns = np.delete(x, column_index, axis=1)
        predicted_columns.append(
            other_columns @ np.linalg.lstsq(other_columns, x[:, column_index])[0]
        )
    return np.column_stack(predicted_columns)


def bind_leave_one_out_symbols(d: int, coordinate_index: int, rng: np.random.Generator) -> Instance:
    """Return the symbols for predicting random points' ``coordinate_index`` from the others."""
    S = pca.covariance(rng.standard_normal((9, d)))
    W, coordinate_mse = compute_leave_one_out_matrix_and_mses(S)
    perturbation = rng.standard_normal(d)
    perturbation[coordinate_index] = 0
    return {
        "S": S,
        "W": W,
        "j": coordinate_index + 1,
        "MSE": coordinate_mse[coordinate_index],
        "h": perturbation,
        "b": np.eye(d)[coordinate_index] - W[coordinate_index] + perturbation,
        "Delta": np.diag(1 / coordinate_mse),
    }


def solve_ar1_inpainting_weights_and_mse(rho: float, half_width: int) -> tuple[Array, float]:
    """Return the best linear weights and MSE for the middle of a gap in a 25-pixel AR(1) chain.

    The nearest visible pixel on each side is ``half_width`` steps from the middle.
    """
    chain_length, middle_index = 25, 12
    visible_and_middle_indices = [
        j for j in range(chain_length) if abs(j - middle_index) >= half_width or j == middle_index
    ]
    S = make_ar1_covariance(chain_length, rho)[
        np.ix_(visible_and_middle_indices, visible_and_middle_indices)
    ]
    W, pixel_mse = compute_leave_one_out_matrix_and_mses(S)
    middle_row_index = visible_and_middle_indices.index(middle_index)
    return W[middle_row_index], pixel_mse[middle_row_index]


def train_and_measure_inpainting_errors(
    rho: float, half_width: int, n: int = 4000, seed: int = 0
) -> Array:
    """Train a linear map to fill a gap in an AR(1) chain, and return its test errors, shape (n,).

    The squared errors are those of the middle pixel, which is ``half_width`` steps from the
    nearer of the two visible pixels on each side.
    """
    distances_to_middle = abs(np.arange(-half_width - 1, half_width + 2))
    d, is_visible = len(distances_to_middle), distances_to_middle >= half_width
    cholesky_factor = np.linalg.cholesky(make_ar1_covariance(d, rho))
    x_train, x_test = np.random.default_rng(seed).standard_normal((2, n, d)) @ cholesky_factor.T
    model, visibility_mask = Linear(d, d, [seed]), torch.as_tensor(is_visible)
    train(
        model,
        x_train,
        steps=250,
        rate=0.05,
        batch_size=256,
        corrupt=lambda batch, _: batch * visibility_mask,
    )
    return (model.reconstruct(x_test * is_visible)[0] - x_test)[:, d // 2] ** 2


def fit_linear_probes_and_measure_errors(encode: Callable[[Array], Array], data: Labelled) -> Array:
    """Fit a linear probe to each seed's codes, and return its 0/1 test losses, shape (seeds, n)."""
    y = data.y
    codes_per_split = [np.array(encode(x), ndmin=3) for x in data.x]
    zero_one_losses = []
    for z in map(Split, *codes_per_split, strict=True):
        probe = probes.fit(z.training, y.training, z.validation, y.validation)
        zero_one_losses.append(probe.losses(z.test, y.test))
    return np.array(zero_one_losses)
