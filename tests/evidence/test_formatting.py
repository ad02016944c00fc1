from fractions import Fraction

import numpy as np
import pytest
import sympy
import torch
from hypothesis import given
from hypothesis import strategies as st

from aebook.evidence import PlusMinus
from aebook.evidence.formatting import format_value
from aebook.evidence.values import encode_value


@pytest.mark.parametrize(
    ("value", "format_spec", "expected_prose", "expected_tex", "expected_tolerance"),
    [
        (Fraction(7, 40), "", "7/40", r"\frac{7}{40}", 0),
        (Fraction(-2, 25), "", "−2/25", r"-\frac{2}{25}", 0),
        (sympy.Rational(1, 2), "", "1/2", r"\frac{1}{2}", 0),
        (Fraction(25, 64), "dec", "0.390625", "0.390625", 0),
        (Fraction(25, 512), ".4f", "0.0488", "0.0488", 0),
        (Fraction(1, 8), ".2f", "0.13", "0.13", 0),
        (np.int64(4000), "", "4,000", "4{,}000", 0),
        (0.05, "", "0.05", "0.05", 0),
        (1e-9, "", "$10^{-9}$", "10^{-9}", 0),
        (torch.tensor(-0.25), ".3f", "−0.250", "-0.250", 5e-4),
        (-1e-9, ".2f", "0.00", "0.00", 5e-3),
        (0.0150001, ".3g", "0.0150", "0.0150", 5e-5),
        (1234.5, ".2g", "1200", "1200", 50),
        (2.13e-30, ".1e", r"$2.1 \times 10^{-30}$", r"2.1 \times 10^{-30}", 5e-32),
        (0.8765, ".1%", "87.6%", r"87.6\%", 5e-4),
        (2e-30, "<1e-28", "below $10^{-28}$", "< 10^{-28}", "<1e-28"),
        (0.97, ">0.95", "above 0.95", "> 0.95", ">0.95"),
        ([1, -2], "", "(1, −2)", r"(1,\, -2)", [0, 0]),
        ([0.5, 1.0], ".1f list", "0.5, 1.0", r"0.5,\, 1.0", [0.05, 0.05]),
        ("a*b <i>", "", r"a\*b \<i\>", r"\text{a*b <i>}", 0),
    ],
)
def test_format_value_gives_prose_tex_and_tolerance(
    value, format_spec, expected_prose, expected_tex, expected_tolerance
):
    formatted_value = format_value(encode_value(value), format_spec)
    assert (formatted_value.prose, formatted_value.tex, formatted_value.tolerance) == (
        expected_prose,
        expected_tex,
        expected_tolerance,
    )


def test_format_value_handles_matrix_table_and_plus_minus():
    assert (
        format_value(encode_value(np.eye(2, dtype=int))).tex
        == r"\begin{bmatrix} 1 & 0 \\ 0 & 1 \end{bmatrix}"
    )
    encoded_table = encode_value({"Model": ["a|b"], "MSE": [PlusMinus(0.123, 0.01)]})
    assert format_value(encoded_table, ",.2f").prose.splitlines() == [
        "| Model | MSE |",
        "| :-- | --: |",
        "| a\\|b | 0.12\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}0.01 |",
    ]


@given(
    st.floats(-1e5, 1e5).filter(lambda x: abs(x) > 1e-4), st.integers(1, 6), st.sampled_from("fg")
)
def test_format_value_rounds_within_its_tolerance(value, digit_count, format_letter):
    formatted_value = format_value(value, f".{digit_count}{format_letter}")
    assert abs(Fraction(formatted_value.tex) - Fraction(value)) <= formatted_value.tolerance * (
        1 + 1e-12
    )


@pytest.mark.parametrize(
    ("value", "format_spec", "expected_message"),
    [
        (1 / 3, "", "needs a format"),
        (Fraction(1, 3), "dec", "no finite decimal"),
        (1e-20, "<1e-28", "bound <1e-28 is false"),
        (0.5, ">0.5", "is false"),
        (0.5, "4f", "no format"),
        (0.0, ".2e", "zero has no significant digits"),
        ({"a": [1], "b": [2]}, ",,", "one for each"),
    ],
)
def test_format_value_rejects_misleading_spec(value, format_spec, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        format_value(encode_value(value), format_spec)
