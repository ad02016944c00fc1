from aebook.site.parsing.listings import get_source_code

MODULE_SOURCE = '''
def double(x):
    """Return twice ``x``.

    >>> double(1)
    2
    """
    return 2 * x
'''


def test_get_source_code_keeps_only_docstring_summary(tmp_path, monkeypatch):
    (tmp_path / "example.py").write_text(MODULE_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    expected_listing = 'def double(x):\n    """Return twice ``x``."""\n    return 2 * x'
    assert get_source_code("example.double") == expected_listing
