"""Gradient flow of the quadratic autoencoder, on noise-free points of the parabola.

The models of zero loss form a curve, the valley. A conserved quantity picks one point of it.
"""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from aebook.theory.arrays import Array, Number, as_points
from aebook.theory.parabola import Curved, gradient


def make_zero_loss_model(s: Number) -> Curved:
    """Return the model of zero loss whose encoder has the scale ``s``.

    >>> make_zero_loss_model(2.0)
    Curved(s=2.0, c=0.5, a=0.25, b=0.0)
    """
    if np.any(s == 0):
        raise ValueError("with s = 0 every point has one code, so the loss cannot be zero")
    return Curved(s, 1 / s, 1 / s**2, s - s)


def compute_conserved_quantity(model: Curved) -> Number:
    """Return Q = s² − c² − 2a², which is constant under gradient flow."""
    s, c, a, _ = model
    return s**2 - c**2 - 2 * a**2


def compute_conserved_quantity_step_drift(model: Curved, x: Array, learning_rate: Number) -> Number:
    """Return the exact change in Q over one gradient step on the points ``x``, shape (n, 2)."""
    return learning_rate**2 * compute_conserved_quantity(Curved(*gradient(model, x)))


def predict_flow_endpoint(initial_model: Curved) -> Curved:
    """Return the model of zero loss that has the same Q and sign of s as ``initial_model``.

    The flow ends there if the initial loss is below that of every constant output.

    >>> round(predict_flow_endpoint(Curved(1, 1, 1, 0.5)).s, 9)
    1.0
    """
    conserved_quantity = float(compute_conserved_quantity(initial_model))
    upper_bound = abs(conserved_quantity) + 2  # the cubic is negative at 0 and positive here
    s_squared = brentq(
        lambda w: w**3 - conserved_quantity * w**2 - w - 2, 0, upper_bound, xtol=1e-15, maxiter=3000
    )
    return make_zero_loss_model(float(np.sign(initial_model.s)) * s_squared**0.5)


def integrate_gradient_flow_and_drift(
    initial_model: Curved, x: Array, end_time: float
) -> tuple[Curved, float]:
    """Integrate gradient flow on ``x``, shape (n, 2), from ``initial_model`` up to ``end_time``.

    Returns the model, and the integral of L_s² − L_c² − 2L_a² on the way. To first order in h,
    gradient descent with step h changes Q by h times that integral.
    """
    x = as_points(x).astype(float)

    def compute_ode_state_derivative(_: float, ode_state: Array) -> Array:
        loss_gradient = gradient(Curved(*ode_state[:4]), x)
        return np.append(-loss_gradient, compute_conserved_quantity(Curved(*loss_gradient)))

    initial_state = np.array([*initial_model, 0], dtype=float)
    ode_solution = solve_ivp(
        compute_ode_state_derivative, (0, end_time), initial_state, "LSODA", rtol=1e-12, atol=1e-14
    )
    *final_parameters, drift_integral = ode_solution.y[:, -1]
    return Curved(*final_parameters), drift_integral


def compute_hessian_at_minimum(s: float, x: Array) -> Array:
    """Return the (4, 4) Hessian at ``make_zero_loss_model(s)``, for points on the parabola."""
    _, c, a, _ = make_zero_loss_model(s)
    t = as_points(x).astype(float)[:, 0]
    second_moment, fourth_moment = np.mean(t**2), np.mean(t**4)
    moment_matrix = np.array(
        [[second_moment, 0, 0], [0, fourth_moment, second_moment], [0, second_moment, 1]]
    )
    coefficient_jacobian = np.array([[c, s, 0, 0], [2 * a * s, 0, s**2, 0], [0, 0, 0, 1]])
    return coefficient_jacobian.T @ moment_matrix @ coefficient_jacobian


def compute_critical_learning_rate(s: float, x: Array) -> float:
    """Return the learning rate above which the minimum at scale ``s`` is unstable: 2/λ_max."""
    return 2 / np.linalg.eigvalsh(compute_hessian_at_minimum(s, x))[-1]
