"""Experiments on gradient descent for the quadratic autoencoder, and on the noise floor.

A trajectory is an array of shape (steps + 1, 4) whose rows are the parameters (s, c, a, b).
Each ``bind_*_symbols`` function returns values for the symbols of the chapter's equations,
keyed by symbol name, for ``aebook.evidence.given``.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import solve_ivp

from aebook.data.points import TRAINING, noisy_parabola, on_parabola
from aebook.evidence import one_of, uniform
from aebook.nets import training
from aebook.nets.models import CurvedNetwork, Network
from aebook.theory import gradient_flow, losses, projection
from aebook.theory.arrays import Array
from aebook.theory.interpolation import fit_interpolating_autoencoder
from aebook.theory.parabola import Curved, descend, gradient, loss
from aebook.theory.serpentine import MAX_HEIGHT, MIN_HEIGHT, Serpentine

type Instance = dict[str, Any]

TRAINING_POINTS = TRAINING.astype(float)


def trace_quadratic_autoencoder_training(
    initial_parameters: Array, x: Array, learning_rate: float, step_count: int
) -> tuple[Array, Array]:
    """Run full-batch gradient descent in torch from ``initial_parameters``, shape (runs, 4).

    Return the parameters, shape (step_count + 1, runs, 4), and the losses, shape
    (step_count, runs).
    """
    network = CurvedNetwork(initial_parameters)
    parameter_history = [network.scab.tolist()]
    loss_history = training.train(
        network,
        x,
        steps=step_count,
        rate=learning_rate,
        objective=training.mse,
        optimiser=training.gradient_descent,
        schedule=training.constant,
        after_step=lambda _: parameter_history.append(network.scab.tolist()),
    )
    return np.array(parameter_history), loss_history


def trace_descent_per_learning_rate(
    initial_model: Curved, x: Array, learning_rates: Array, end_time: float
) -> list[Array]:
    """Return one trajectory for each learning rate h, of ``end_time / h`` steps."""
    return [
        np.array(descend(initial_model, x, learning_rate, round(end_time / learning_rate)))
        for learning_rate in learning_rates
    ]


def compute_trajectory_losses(trajectory: Array, x: Array) -> Array:
    """Return the loss on ``x`` at each row of ``trajectory``."""
    return np.array([loss(Curved(*parameters), x) for parameters in trajectory])


def compute_max_descent_lemma_violation(
    trajectory: Array, compute_loss: Callable[..., Array], learning_rate: float
) -> float:
    """Return the most by which a step fails to lower the loss by (h/2)‖∇L‖².

    The result is not positive if every step satisfies this sufficient-decrease condition.
    ``compute_loss`` takes one array for each parameter.
    """
    loss_changes = np.diff(compute_loss(*trajectory.T))
    squared_step_lengths = (np.diff(trajectory, axis=0) ** 2).sum(axis=1)
    return np.max(loss_changes + squared_step_lengths / (2 * learning_rate))


def compute_max_stable_learning_rates(encoder_scales: Array, x: Array) -> list[float]:
    """Return the largest stable learning rate at the minimum with each encoder scale s."""
    return [gradient_flow.compute_critical_learning_rate(s, x) for s in encoder_scales]


def descend_and_measure_distance_to_minimum(
    s: float, x: Array, learning_rate: float, perturbation_norm: float
) -> float:
    """Return the distance from the minimum with scale ``s`` after 200 steps of gradient descent.

    The run starts ``perturbation_norm`` from that minimum, along the Hessian's top eigenvector.
    """
    zero_loss_model = gradient_flow.make_zero_loss_model(s)
    hessian = gradient_flow.compute_hessian_at_minimum(s, x)
    top_eigenvector = np.linalg.eigh(hessian).eigenvectors[:, -1]
    perturbed_model = Curved(*(zero_loss_model + perturbation_norm * top_eigenvector))
    final_model = descend(perturbed_model, x, learning_rate, 200)[-1]
    return float(np.linalg.norm(np.subtract(final_model, zero_loss_model)))


def predict_steps_until_updates_round_off(
    updates: Array, parameters: Array, decay_factor: float
) -> float:
    """Return the number of steps until every update is lost to float64 rounding.

    Each step multiplies ``updates`` by ``decay_factor``. An update is lost once it is below half
    the floating-point spacing at the matching entry of ``parameters``.
    """
    rounding_thresholds = np.spacing(parameters) / 2
    return np.max(np.log(rounding_thresholds / np.abs(updates)) / np.log(decay_factor))


def find_last_step_changing_s_c_or_a(trajectory: Array) -> int:
    """Return the number of the last step that changed s, c or a."""
    has_changed = np.diff(trajectory[:, :3], axis=0).any(axis=1)
    return int(np.flatnonzero(has_changed)[-1]) + 1


def compute_noisy_and_clean_mse(x: Array, x_hat: Array) -> Array:
    """Return each point's MSE to the noisy input and to the clean point, shape (..., n, 2)."""
    clean_points = on_parabola(x[..., 0])
    return np.stack([losses.sse(target, x_hat) / 2 for target in (x, clean_points)], axis=-1)


class ErrorsRelativeToNoiseFloor(NamedTuple):
    """``compute_noisy_and_clean_mse`` of three encoders, divided by the noise floor."""

    networks: Array  #: shape (sigmas, seeds, n, 2)
    projection: Array  #: nearest-point projection, shape (sigmas, n, 2)
    t_only: Array  #: the code z = t, shape (sigmas, n, 2)


def measure_test_mse_over_noise_floor(
    network: Network, sigmas: Array, point_count: int, seed: int
) -> ErrorsRelativeToNoiseFloor:
    """Evaluate the networks and both baselines on the same new points at each noise level.

    ``network`` stacks its models by noise level first and by seed second.
    """
    x = np.array(
        [noisy_parabola(point_count, sigma, np.random.default_rng(seed)) for sigma in sigmas]
    )
    inputs_by_model = x.repeat(len(network.seeds) // len(sigmas), axis=0)
    network_errors = compute_noisy_and_clean_mse(
        inputs_by_model, network.reconstruct(inputs_by_model)
    ).reshape(len(sigmas), -1, point_count, 2)
    projected_points = np.array([projection.project_onto_parabola(points) for points in x])
    noise_floors = sigmas[:, None, None] ** 2 / 2
    return ErrorsRelativeToNoiseFloor(
        networks=network_errors / noise_floors[:, None],
        projection=compute_noisy_and_clean_mse(x, projected_points) / noise_floors,
        t_only=compute_noisy_and_clean_mse(x, on_parabola(x[..., 0])) / noise_floors,
    )


def broadcast_baseline_errors_over_seeds(
    errors: ErrorsRelativeToNoiseFloor,
) -> tuple[Array, Array, Array]:
    """Return the three arrays of ``errors``, each with shape (sigmas, 2, n, seeds).

    The baselines are repeated for each seed, so that they pair with the networks point by point.
    """
    seed_count = errors.networks.shape[1]
    projection_errors, t_only_errors = (
        baseline_errors.transpose(0, 2, 1)[..., None].repeat(seed_count, axis=-1)
        for baseline_errors in (errors.projection, errors.t_only)
    )
    return errors.networks.transpose(0, 3, 2, 1), projection_errors, t_only_errors


def measure_serpentine_mse(strip_count: int, x: Array) -> float:
    """Return the MSE on ``x`` of the serpentine with ``strip_count`` strips."""
    return losses.mse(x, Serpentine(int(strip_count)).reconstruct(x))


def measure_mse_per_strip_count(strip_counts: Array, point_sets: Sequence[Array]) -> Array:
    """Return each serpentine's MSE on each of ``point_sets``, shape (strip counts, point sets)."""
    mse_matrix = np.empty((len(strip_counts), len(point_sets)))
    for row_index, strip_count in enumerate(strip_counts):
        mse_matrix[row_index] = [measure_serpentine_mse(strip_count, x) for x in point_sets]
    return mse_matrix


def find_min_strip_count_for_mse(target_mse: float) -> int:
    """Return the fewest strips for which the serpentine's expected MSE is below ``target_mse``."""
    if not target_mse > 0:
        raise ValueError(f"target_mse must be positive; got target_mse={target_mse}")
    strip_count = 1
    while Serpentine(strip_count).mse >= target_mse:
        strip_count += 1
    return strip_count


def fit_interpolants_and_measure_mse(
    training_sets: Sequence[Array], x_test: Array
) -> tuple[list[float], list[float]]:
    """Fit a polynomial decoder to each training set, and return the training and test MSEs."""
    training_mse, test_mse = [], []
    for x in training_sets:
        interpolant = fit_interpolating_autoencoder(x)
        training_mse.append(losses.mse(x, interpolant.reconstruct(x)))
        test_mse.append(losses.mse(x_test, interpolant.reconstruct(x_test)))
    return training_mse, test_mse


def measure_half_quantisation_mse(quantiser_levels: Array) -> float:
    """Return half the MSE of rounding a fine grid on [−1, 1] to ``quantiser_levels``."""
    input_grid = np.linspace(-1, 1, 4001)[:, None]
    return ((input_grid - quantiser_levels) ** 2).min(axis=1).mean() / 2


def bind_gradient_and_velocity_symbols(partial_derivatives: Array) -> Instance:
    """Return L_s, ..., L_b and the velocities that gradient flow gives s, ..., b."""
    instance = {}
    for parameter_name, derivative in zip(Curved._fields, partial_derivatives, strict=True):
        instance[f"L_{parameter_name}"] = derivative
        instance[f"{parameter_name}_dot"] = -derivative
    return instance


def bind_quadratic_model_symbols(parameters: Array, x: Array) -> Instance:
    """Return a model's parameters, its loss function on ``x``, Q and the gradient."""
    model = Curved(*map(float, parameters))
    return {
        **model._asdict(),
        **bind_gradient_and_velocity_symbols(gradient(model, x)),
        "p": model,
        "p_dot": -gradient(model, x),
        "L": lambda s, c, a, b: loss(Curved(s, c, a, b), x),
        "Q": lambda s, c, a, b: gradient_flow.compute_conserved_quantity(Curved(s, c, a, b)),
    }


def bind_training_loss_bound_symbols(M: Array, rng: np.random.Generator) -> list[Instance]:
    """Return three random models on the five training points, and two that attain the bounds.

    ``M`` is the matrix of the loss as a quadratic form in the error coefficients, shape (3, 3).
    """
    eigenvalues, eigenvectors = np.linalg.eigh(M.astype(float))
    y_1, y_2, y_3 = 0.4 * eigenvectors[:, 0]
    mean_square = float(M[0, 0])
    parameters_and_tightness: list[tuple[Any, bool]] = [
        (random_parameters, False) for random_parameters in rng.normal(size=(3, 4))
    ]
    parameters_and_tightness.append(([0.8, 1 / 0.8, 0, mean_square], True))
    parameters_and_tightness.append(([0.7, (1 + y_1) / 0.7, (1 + y_2) / 0.7**2, y_3], True))

    instances = []
    for parameters, is_tight in parameters_and_tightness:
        t = rng.uniform(-1, 1)
        parabola_point = on_parabola(np.array([t]))
        e_1, e_2 = (Curved(*parameters).reconstruct(parabola_point) - parabola_point)[0]
        instance = bind_quadratic_model_symbols(parameters, TRAINING_POINTS)
        instance.update(t=t, e_1=e_1, e_2=e_2)
        instance.update(kappa=min(parameters[0] ** 2, 1), mu=eigenvalues[0], tight=is_tight)
        instances.append(instance)
    return instances


def bind_descent_step_symbols(training_sets: Array, rng: np.random.Generator) -> list[Instance]:
    """Return a random model for each training set, with Q before and after one random step."""
    instances = []
    for parameters, x in zip(rng.normal(size=(len(training_sets), 4)), training_sets, strict=True):
        h, k = rng.uniform(0.1, 0.8, 2)
        Q_0, Q_1 = map(
            gradient_flow.compute_conserved_quantity, descend(Curved(*parameters), x, h, 1)
        )
        instances.append(
            bind_quadratic_model_symbols(parameters, x) | {"h": h, "k": k, "Q_0": Q_0, "Q_1": Q_1}
        )
    return instances


def bind_zero_loss_model_symbols(model: Curved) -> Instance:
    """Return a model of zero loss, and Q as a function of s along the valley."""

    def compute_q_of_zero_loss_model(s: float) -> float:
        return gradient_flow.compute_conserved_quantity(gradient_flow.make_zero_loss_model(s))

    return {"p": model, "s": model.s, "Q": compute_q_of_zero_loss_model}


def bind_flow_endpoint_symbols(initial_parameters: Array, final_model: Curved) -> Instance:
    """Return the initial loss and Q of a flow on the training points, and its final s."""
    initial_model = Curved(*initial_parameters)
    return {
        "L": loss(initial_model, TRAINING_POINTS),
        "Q": gradient_flow.compute_conserved_quantity(initial_model),
        "s": final_model.s,
    }


def bind_descent_run_symbols(
    learning_rate: float, trajectory: Array, flow_final_s: float
) -> Instance:
    """Return a run's first two losses on the training points, and its final s beside the flow's."""
    L_0, L_1 = compute_trajectory_losses(trajectory[:2], TRAINING_POINTS)
    instance = bind_quadratic_model_symbols(trajectory[0], TRAINING_POINTS)
    instance.update(h=learning_rate, L_0=L_0, L_1=L_1, s_h=trajectory[-1, 0], s_0=flow_final_s)
    return instance


def bind_flow_drift_integral_symbols(initial_parameters: Array, end_time: float = 100) -> Instance:
    """Return the partial derivatives as functions of time along a flow, and their integral Λ."""
    flow_solution = solve_ivp(
        lambda _, parameters: -gradient(Curved(*parameters), TRAINING_POINTS),
        (0, end_time),
        initial_parameters,
        "DOP853",
        dense_output=True,
        rtol=1e-10,
        atol=1e-12,
    ).sol

    def compute_gradient_at_time(tau: float) -> Array:
        return gradient(Curved(*flow_solution(min(tau, end_time))), TRAINING_POINTS)

    _, drift_integral = gradient_flow.integrate_gradient_flow_and_drift(
        Curved(*initial_parameters), TRAINING_POINTS, end_time
    )
    instance: Instance = {"Lambda": drift_integral}
    for index, parameter_name in enumerate(Curved._fields):
        instance[f"L_{parameter_name}"] = lambda tau, index=index: compute_gradient_at_time(tau)[
            index
        ]
    return instance


def bind_unstable_step_symbols(
    s: float, valley_offset: float, error_axis: int | None = None
) -> Instance:
    """Return one step above the stability limit, from near the minimum with scale ``s``.

    The displacement δ is written in the Hessian's eigenbasis. Its component along the valley is
    ``valley_offset`` times its component along the top eigenvector. If ``error_axis`` is None, the
    step is a true gradient step. Otherwise it is the linearised step, plus the largest error that
    the proof allows along eigenvector ``error_axis``.
    """
    hessian = gradient_flow.compute_hessian_at_minimum(s, TRAINING_POINTS)
    eigenvalues, eigenvectors = np.linalg.eigh(hessian)
    h = 1.2 * gradient_flow.compute_critical_learning_rate(s, TRAINING_POINTS)
    growth_factors = 1 - h * eigenvalues
    rho = -growth_factors[-1]
    r = np.abs(growth_factors[:-1]).max()
    varepsilon = (rho - r) / 2
    displacement_size = 0.01
    delta = displacement_size * np.array([valley_offset, 0, 0, 1])
    if error_axis is None:
        minimiser_parameters = np.array(gradient_flow.make_zero_loss_model(s))
        next_model = descend(
            Curved(*(minimiser_parameters + eigenvectors @ delta)), TRAINING_POINTS, h, 1
        )[-1]
        next_delta = (next_model - minimiser_parameters) @ eigenvectors
    else:
        next_delta = growth_factors * delta + varepsilon * displacement_size * np.eye(4)[error_axis]
    return {
        "h": h,
        "lam_max": eigenvalues[-1],
        "rho": rho,
        "r": r,
        "varepsilon": varepsilon,
        "tight": error_axis is not None and valley_offset > 0,
        "delta_1": delta[-1],
        "delta_2": delta[:-1],
        "delta_1_prime": next_delta[-1],
        "delta_2_prime": next_delta[:-1],
    }


def bind_noisy_point_projection_symbols(
    sigma: float, seed: int, rng: np.random.Generator
) -> Instance:
    """Return the noisy point drawn from ``seed``, with the proof's F and its minimiser k₀."""
    x = noisy_parabola(1, sigma, np.random.default_rng(seed))
    # Repeat the draws of noisy_parabola to recover t and η.
    replay_rng = np.random.default_rng(seed)
    t, eta = replay_rng.uniform(-1, 1), replay_rng.standard_normal()

    def compute_scaled_squared_distance(k: float) -> float:
        return losses.sse(x, on_parabola(np.array([t + sigma * k])))[0] / sigma**2

    return {
        "x": x[0],
        "t": t,
        "eta": eta,
        "sigma": sigma,
        "k": rng.normal(),
        "k_0": (projection.project_onto_parabola(x)[0, 0] - t) / sigma,
        "F_sigma": compute_scaled_squared_distance,
        "F_0": compute_scaled_squared_distance,
    }


def bind_serpentine_mse_symbols(strip_count: int, rng: np.random.Generator) -> Instance:
    """Return a serpentine's MSE on points of random height, and their overshoots ω."""
    # Two Gauss–Legendre nodes in each strip give the exact mean of a quadratic.
    node_offsets = np.array([-1, 1]) / 3**0.5
    x_1 = (2 * np.arange(strip_count)[:, None] + 1 + node_offsets).ravel() / strip_count - 1
    x_2 = rng.normal(0.5, 1.2, 2 * strip_count)
    return {
        "K": strip_count,
        "omega": one_of(np.abs(x_2 - x_2.clip(MIN_HEIGHT, MAX_HEIGHT))),
        "MSE": measure_serpentine_mse(strip_count, np.column_stack([x_1, x_2])),
    }


def bind_interpolant_symbols(n: int, d: int, rng: np.random.Generator) -> Instance:
    """Return ``n`` random points in ``d`` dimensions, their codes and the polynomial decoder g."""
    x = rng.normal(size=(n, d))
    interpolant = fit_interpolating_autoencoder(x)
    return {
        "n": n,
        "x": x,
        "z_": interpolant.encode(x)[:, 0],
        "z": rng.normal(),
        "g": lambda z: interpolant.decode(np.array([[z]]))[0],
    }


def bind_quantisation_error_symbols(levels: Array, *, is_tight: bool) -> Instance:
    """Return the distribution of the error e₁ of rounding x₁ to ``levels``, and its tail T."""
    # On each side of a level, the error is uniform between zero and the distance to the cell edge.
    cell_edges = np.r_[-1, np.convolve(levels, [0.5, 0.5], "valid"), 1]
    edge_distances = np.r_[levels - cell_edges[:-1], cell_edges[1:] - levels]
    unit_uniform = uniform(0, 1, nodes=2)
    rounding_errors = np.outer(edge_distances, unit_uniform.values).ravel()
    error_probabilities = np.outer(edge_distances / 2, unit_uniform.weights).ravel()
    return {
        "N": len(levels),
        "e_1": one_of(rounding_errors, error_probabilities),
        "T": lambda r: (edge_distances - r).clip(0).sum() / 2,
        "tight": is_tight,
    }
