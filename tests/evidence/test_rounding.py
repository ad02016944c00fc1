import pytest

from aebook.evidence.rounding import is_same_output_up_to_rounding


@pytest.mark.parametrize(
    ("old_output", "new_output", "is_same"),
    [
        ("error 0.175", "error 0.176", True),
        ("error 0.175", "error 0.177", False),
        ("error 0.175", "error -0.175", False),
        ("error 0.175", "loss 0.175", False),
        ("rate 0.1", "rate 0.2", False),
        ("175 rows", "176 rows", False),
        ("9.99e-04", "1.00e-03", True),
        ("1.00e-03", "1.00e-04", False),
        ("[ 0.5 -0. ]", "[0.5 0. ]", True),
        ("gap -0.000", "gap 0.000", True),
        ("0.11 0.22 0.33 0.44", "0.12 0.22 0.33 0.44", True),
        ("0.11 0.22 0.33 0.44", "0.12 0.23 0.34 0.45", False),
    ],
)
def test_is_same_output_allows_only_rounding(old_output, new_output, is_same):
    assert is_same_output_up_to_rounding(old_output, new_output) == is_same
