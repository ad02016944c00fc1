import pytest

from aebook.evidence.record.diff import diff_records, is_within_tolerance


def test_diff_records_compares_format_1_on_every_value_and_claim(migrated_record, rebuilt_record):
    assert not list(diff_records(migrated_record, rebuilt_record))
    expected_difference_keys = set()
    for page_name, page in rebuilt_record["chapters"].items():
        for name, value_entry in page["values"].items():
            value_entry |= {"value": "987654321", "tolerance": 0}
            expected_difference_keys.add((page_name, "values", name))
        for name, claim in page["claims"].items():
            claim["checks"][-1]["holds"] = False
            expected_difference_keys.add((page_name, "claims", name))
    assert len(expected_difference_keys) > 900
    differences = diff_records(migrated_record, rebuilt_record)
    assert {
        (difference.page, difference.part, difference.key) for difference in differences
    } == expected_difference_keys


@pytest.mark.parametrize(
    "huge_value", [10**400, "1e999999999", float("inf")], ids=["int", "text", "inf"]
)
def test_is_within_tolerance_rejects_huge_value_without_expanding_it(huge_value):
    assert not any(is_within_tolerance(huge_value, 0.5, tolerance) for tolerance in (0, 0.05, "<1"))
