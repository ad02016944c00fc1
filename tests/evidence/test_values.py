import numpy as np
import pytest
import sympy

from aebook.evidence import PlusMinus, formula
from aebook.evidence.values import encode_value


def test_formula_tex_matches_its_expression():
    parsed_formula = formula("z*t + a**2")
    assert parsed_formula.tex == "z t + a^{2}"
    assert parsed_formula.expr.subs({"z": 2, "t": 3, "a": 4}) == 22
    assert formula("1/(6*Q**2)").tex == r"\frac{1}{6 Q^{2}}"


@pytest.mark.parametrize(
    "invalid_value",
    [
        float("nan"),
        [1.0, np.inf],
        sympy.nan,
        PlusMinus(1, np.nan),
        True,
        "nan",
        "0.50",
        None,
        [],
        {"a": [1], "b": [1, 2]},
    ],
)
def test_encode_value_rejects_invalid_value(invalid_value):
    with pytest.raises((TypeError, ValueError)):
        encode_value(invalid_value)
