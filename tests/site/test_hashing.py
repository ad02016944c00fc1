import hashlib

from aebook.site.hashing import compute_hash, hash_path


def test_compute_hash_of_bytes_is_sha256():
    assert compute_hash(b"abc") == hashlib.sha256(b"abc").hexdigest()


def test_compute_hash_separates_parts():
    assert compute_hash(b"ab", b"c") != compute_hash(b"a", b"bc")


def test_hash_path_covers_file_content_and_directory_entries(tmp_path):
    path, empty_hash = tmp_path / "file", hash_path(tmp_path)
    assert hash_path(path) is None
    (tmp_path / "__pycache__").mkdir()
    assert hash_path(tmp_path) == empty_hash
    path.write_bytes(b"abc")
    assert hash_path(path) == compute_hash(b"abc")
    assert hash_path(tmp_path) != empty_hash
