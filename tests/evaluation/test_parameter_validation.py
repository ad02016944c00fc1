import pytest

from aebook.evaluation.parameter_validation import check_table_and_code_size_limits


@pytest.mark.parametrize(
    "valid_arguments, invalid_arguments, message",
    [
        ((10, 5, 2), (9, 5, 2), "too few rows.* at least 10"),
        ((31, 50, 30), (30, 50, 30), "too few rows.* at least 31"),
        ((13, 12, 30), (12, 12, 30), "too few rows.* at least 13"),
        ((999, 999, 512), (999, 999, 513), "limit of 512"),
        ((4096, 5000, 2), (4097, 5000, 2), "limit of 4,096"),
        ((10, 5, 1), (10, 5, 0), "code_size must be an integer"),
    ],
)
def test_check_size_limits_enforces_boundaries(valid_arguments, invalid_arguments, message):
    check_table_and_code_size_limits(*valid_arguments)
    with pytest.raises(ValueError, match=message):
        check_table_and_code_size_limits(*invalid_arguments)
