from fractions import Fraction

import numpy as np
import pytest
import sympy
import torch
from hypothesis import given
from hypothesis import strategies as st

from aebook.data.points import HELD_OUT, TRAINING
from aebook.theory.arrays import exact
from aebook.theory.parabola import START, Curved, descend, gradient, loss

fraction_strategy = st.fractions(-3, 3, max_denominator=8)
model_strategy = st.builds(
    Curved, fraction_strategy, fraction_strategy, fraction_strategy, fraction_strategy
)
point_set_strategy = st.lists(
    st.tuples(fraction_strategy, fraction_strategy), min_size=1, max_size=4
).map(exact)


def compute_torch_loss(parameters, x):
    s, c, a, b = parameters
    x_1, x_2 = torch.tensor(x.astype(float)).T
    return ((c * s * x_1 - x_1) ** 2 + (a * (s * x_1) ** 2 + b - x_2) ** 2).mean() / 2


def make_leaf_tensor(model):
    return torch.tensor(np.array(model, dtype=float), requires_grad=True)


def test_encode_and_decode_match_worked_example():
    model = Curved(s=2, c=3, a=5, b=7)
    assert model.encode([[1, 9], [-2, 9]]).tolist() == [[2], [-4]]
    assert model.decode([[2], [-4]]).tolist() == [[6, 27], [-12, 87]]
    assert model.reconstruct([[1, 9]]).tolist() == [[6, 27]]


def test_loss_and_gradient_match_worked_example():
    assert loss(START, TRAINING) == Fraction(65187, 1250000)
    expected_gradient = exact(["-4793/15625", "-2/25", "-1846/15625", "-22/125"])
    assert gradient(START, TRAINING).tolist() == expected_gradient.tolist()


@pytest.mark.parametrize("parameter_name", Curved._fields)
def test_gradient_matches_sympy(parameter_name):
    model, x = Curved(*sympy.symbols("s c a b")), sympy.symarray("x", (2, 2))
    derivative = sympy.diff(loss(model, x), getattr(model, parameter_name))
    assert sympy.expand(getattr(Curved(*gradient(model, x)), parameter_name) - derivative) == 0


@given(model_strategy, point_set_strategy)
def test_loss_and_gradient_match_autograd(model, x):
    parameters = make_leaf_tensor(model)
    torch_loss = compute_torch_loss(parameters, x)
    torch_loss.backward()
    assert float(loss(model, x)) == pytest.approx(torch_loss.item())
    assert gradient(model, x).astype(float) == pytest.approx(parameters.grad.numpy(), abs=1e-9)


@given(model_strategy, point_set_strategy, fraction_strategy.filter(bool))
def test_rescaled_scales_code_and_keeps_reconstruction(model, x, code_scale):
    assert (model.rescaled(code_scale).encode(x) == code_scale * model.encode(x)).all()
    assert (model.rescaled(code_scale).reconstruct(x) == model.reconstruct(x)).all()


def test_rescaled_rejects_zero():
    with pytest.raises(ValueError, match=r"^k must not be zero: .* cannot be decoded$"):
        START.rescaled(0)


def test_descend_matches_torch_sgd():
    model_trajectory = descend(START, HELD_OUT, rate=0.3, steps=5)
    assert len(model_trajectory) == 6
    parameters = make_leaf_tensor(START)
    for model in model_trajectory:
        assert model == pytest.approx(parameters.tolist(), abs=1e-14)
        (torch_gradient,) = torch.autograd.grad(
            compute_torch_loss(parameters, HELD_OUT), parameters
        )
        parameters = parameters - 0.3 * torch_gradient


def test_descend_converges_to_parabola():
    model_trajectory = descend(START, TRAINING)
    final_model = model_trajectory[-1]
    assert len(model_trajectory) == 4001
    assert {type(parameter) for parameter in model_trajectory[0] + final_model} == {np.float64}
    assert final_model[:3] == pytest.approx((1.0611680391, 0.9423578200, 0.8880382610), abs=5e-11)
    assert abs(final_model.b) < 1e-14
    assert loss(final_model, HELD_OUT) < 1e-28
    assert final_model.encode(HELD_OUT)[-1, 0] == pytest.approx(0.7959, abs=5e-5)
    assert final_model.rescaled(2).encode(HELD_OUT)[-1, 0] == pytest.approx(1.5918, abs=5e-5)


@pytest.mark.parametrize("invalid_shape", [(2,), (4, 3), (0, 2), (3, 2, 2)])
@pytest.mark.parametrize("function_under_test", [Curved.encode, gradient, loss])
def test_parabola_functions_reject_other_dimensions(function_under_test, invalid_shape):
    with pytest.raises(ValueError) as exception_info:
        function_under_test(START, np.ones(invalid_shape))
    assert (
        str(exception_info.value)
        == f"expected one or more rows, of shape (n, 2); got shape {invalid_shape}"
    )


def test_decode_rejects_vector_codes():
    with pytest.raises(ValueError, match=r"\(n, 1\); got shape \(3, 2\)"):
        START.decode(np.ones((3, 2)))


def test_descend_rejects_nan():
    with pytest.raises(ValueError, match="row 1 holds NaN"):
        descend(START, [[0, 0], [1, np.nan]])
