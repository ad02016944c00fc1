from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from aebook.data.points import HELD_OUT, TRAINING
from aebook.theory import gradient_flow
from aebook.theory.parabola import LEARNING_RATE, START, Curved, descend, gradient, loss

X = TRAINING.astype(float)
CONVERGED_ENCODER_SCALE = 1.0611680391
fraction_strategy = st.fractions(-3, 3, max_denominator=20)


@given(fraction_strategy.filter(bool))
def test_make_zero_loss_model_has_zero_loss(encoder_scale):
    model = gradient_flow.make_zero_loss_model(encoder_scale)
    assert model.s == encoder_scale
    assert loss(model, HELD_OUT) == 0


@pytest.mark.parametrize("encoder_scale", [0, np.array([1.0, 0.0])])
def test_make_zero_loss_model_rejects_zero_scale(encoder_scale):
    with pytest.raises(ValueError, match=r"^with s = 0 every point has one code, .* be zero$"):
        gradient_flow.make_zero_loss_model(encoder_scale)


def test_compute_conserved_quantity_matches_worked_example():
    assert gradient_flow.compute_conserved_quantity(START) == Fraction(-67, 50)


@given(
    st.tuples(*[fraction_strategy] * 4),
    fraction_strategy,
    st.tuples(fraction_strategy, fraction_strategy),
)
def test_compute_step_drift_is_exact_on_any_data(parameters, learning_rate, extra_point):
    model, x = Curved(*parameters), np.vstack([TRAINING, extra_point])
    descent_model = Curved(*(np.array(model) - learning_rate * gradient(model, x)))
    assert gradient_flow.compute_conserved_quantity_step_drift(
        model, x, learning_rate
    ) == gradient_flow.compute_conserved_quantity(
        descent_model
    ) - gradient_flow.compute_conserved_quantity(model)


def test_compute_step_drift_accounts_for_descent_endpoint():
    model_trajectory = descend(START, X)
    total_drift = sum(
        gradient_flow.compute_conserved_quantity_step_drift(model, X, LEARNING_RATE)
        for model in model_trajectory[:-1]
    )
    assert total_drift == pytest.approx(0.0008154404, abs=1e-10)
    assert gradient_flow.predict_flow_endpoint(START).s == pytest.approx(1.0610843403, abs=1e-10)
    assert gradient_flow.predict_flow_endpoint(model_trajectory[-1]).s == pytest.approx(
        CONVERGED_ENCODER_SCALE, abs=1e-10
    )


@given(st.floats(0.01, 100), st.sampled_from([-1, 1]))
def test_predict_flow_endpoint_leaves_zero_loss_models_unchanged(scale_magnitude, scale_sign):
    assert gradient_flow.predict_flow_endpoint(
        gradient_flow.make_zero_loss_model(scale_sign * scale_magnitude)
    ).s == pytest.approx(scale_sign * scale_magnitude, rel=1e-10)


def test_predict_flow_endpoint_handles_tiny_scale():
    for encoder_scale in np.geomspace(1e-4, 1e-2, 21):
        assert gradient_flow.predict_flow_endpoint(
            gradient_flow.make_zero_loss_model(encoder_scale)
        ).s == pytest.approx(encoder_scale, rel=1e-7)


@settings(max_examples=8)
@given(st.tuples(*[st.floats(0.3, 1.3)] * 3), st.sampled_from([-1, 1]))
def test_integrate_flow_reaches_predicted_endpoint(parameter_magnitudes, scale_sign):
    initial_model = Curved(
        scale_sign * parameter_magnitudes[0],
        scale_sign * parameter_magnitudes[1],
        parameter_magnitudes[2],
        0.1,
    )
    assume(loss(initial_model, X) < 27 / 80)
    final_model, _ = gradient_flow.integrate_gradient_flow_and_drift(initial_model, X, 400)
    assert final_model == pytest.approx(
        gradient_flow.predict_flow_endpoint(initial_model), abs=1e-9
    )


def test_integrate_flow_matches_descent_with_small_steps():
    learning_rate = 1e-3
    descent_model = descend(START, X, learning_rate, 1000)[-1]
    flow_model, drift_integral = gradient_flow.integrate_gradient_flow_and_drift(START, TRAINING, 1)
    assert flow_model == pytest.approx(descent_model, abs=1e-4)
    conserved_quantity_change = gradient_flow.compute_conserved_quantity(
        descent_model
    ) - gradient_flow.compute_conserved_quantity(START)
    assert conserved_quantity_change == pytest.approx(learning_rate * drift_integral, rel=0.01)


@pytest.mark.parametrize("encoder_scale", [-2.0, 0.7, 1.5])
@pytest.mark.parametrize("x", [TRAINING, HELD_OUT[1:]])
def test_compute_hessian_at_minimum_matches_sympy(encoder_scale, x):
    symbolic_model = Curved(*sympy.symbols("s c a b"))
    symbolic_hessian = sympy.hessian(sympy.expand(loss(symbolic_model, x)), list(symbolic_model))
    expected_hessian = symbolic_hessian.subs(
        dict(zip(symbolic_model, gradient_flow.make_zero_loss_model(encoder_scale), strict=True))
    )
    assert gradient_flow.compute_hessian_at_minimum(encoder_scale, x) == pytest.approx(
        np.array(expected_hessian, dtype=float)
    )


def test_compute_critical_learning_rate_matches_worked_example():
    hessian_eigenvalues = np.linalg.eigvalsh(
        gradient_flow.compute_hessian_at_minimum(CONVERGED_ENCODER_SCALE, X)
    )
    assert hessian_eigenvalues == pytest.approx([0, 0.25036, 0.74964, 3.05565], abs=5e-6)
    assert gradient_flow.compute_critical_learning_rate(
        CONVERGED_ENCODER_SCALE, X
    ) == pytest.approx(0.654526, abs=5e-7)


@pytest.mark.parametrize(("learning_rate", "should_converge"), [(0.6, True), (0.7, False)])
def test_descend_converges_only_below_critical_rate(learning_rate, should_converge):
    assert (loss(descend(START, X, learning_rate, 300)[-1], X) < 1e-6) == should_converge


def test_integrate_flow_returns_float64_for_exact_start():
    final_model, drift_integral = gradient_flow.integrate_gradient_flow_and_drift(
        START, TRAINING, 0.1
    )
    assert {type(returned_value) for returned_value in (*final_model, drift_integral)} == {
        np.float64
    }
