import pytest

from aebook.evidence.record.redirects import resolve_redirects


@pytest.mark.parametrize(
    ("recorded_redirects", "configured_redirects", "expected_redirects"),
    [
        pytest.param({"old": "new"}, {}, {"old": "new"}, id="carried"),
        pytest.param({"old": "gone"}, {"old": "new"}, {"old": "new"}, id="overridden"),
        pytest.param(
            {"a": "mid", "b": "mid"},
            {"mid": "new"},
            dict.fromkeys(["a", "b", "mid"], "new"),
            id="chain",
        ),
        pytest.param({"new": "old"}, {"old": "new"}, {"old": "new"}, id="moved back"),
    ],
)
def test_resolve_redirects_merges_and_is_idempotent(
    recorded_redirects, configured_redirects, expected_redirects
):
    assert (
        resolve_redirects(recorded_redirects, configured_redirects, anchors={"new"})
        == expected_redirects
    )
    assert (
        resolve_redirects(expected_redirects, configured_redirects, anchors={"new"})
        == expected_redirects
    )
    assert resolve_redirects(expected_redirects, {}, anchors={"new"}) == expected_redirects


def test_resolve_redirects_leaves_cycle_for_validation_to_report():
    assert resolve_redirects({"a": "b"}, {"b": "a"}, anchors={"new"}) == {"a": "a", "b": "b"}
