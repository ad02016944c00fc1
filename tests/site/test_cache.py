import pytest

from aebook.site.cache import Cache


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path / "cache", shared_key="shared")
    cache.store("entry", "key", [1, 2])
    return cache


def test_load_requires_same_name_key_and_shared_key(cache):
    assert Cache(cache.directory, "shared").load("entry", "key") == [1, 2]
    assert cache.load("other", "key") is None
    assert cache.load("entry", "other") is None
    assert Cache(cache.directory, "other").load("entry", "key") is None


def test_load_requires_same_environment(cache, monkeypatch):
    monkeypatch.setenv("MKL_CBWR", "a new value")
    assert Cache(cache.directory, "shared").load("entry", "key") is None


def test_load_ignores_truncated_file(cache):
    [path] = cache.directory.iterdir()
    path.write_bytes(path.read_bytes()[:-1])
    assert cache.load("entry", "key") is None


def test_get_or_compute_computes_only_on_miss(cache):
    assert cache.get_or_compute("entry", "key", pytest.fail) == [1, 2]
    assert cache.get_or_compute("entry", "new key", list) == []
    assert cache.get_or_compute("entry", "new key", pytest.fail) == []
