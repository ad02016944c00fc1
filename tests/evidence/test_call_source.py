from aebook.evidence import at_most

SLACK = 0.25


def test_get_call_source_handles_non_ascii_multiline_call_and_named_thresholds():
    größe = 0.125
    check = [größe, at_most(größe, 1 - SLACK,
                            tolerance=SLACK, what="a size against its bound")][1]  # fmt: skip
    assert check.source == "at_most(größe, 1 - SLACK, tolerance=SLACK)"
    assert check.thresholds == {"1 - SLACK": "0.75", "SLACK": "0.25"}
