import gzip
import hashlib
import lzma
import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits

from aebook.data import real
from aebook.data.fashion import recipe


def test_digits_match_scikit_learn():
    x, y = real.digits()
    actual_labelled_rows = np.column_stack([16 * np.concatenate(x), np.concatenate(y)])
    expected_labelled_rows = np.column_stack(load_digits(return_X_y=True))
    assert sorted(actual_labelled_rows.tolist()) == sorted(expected_labelled_rows.tolist())


def test_fashion_loads_expected_parts():
    x, y = real.fashion()
    assert [part.shape for part in x] == [(8000, 784), (2000, 784), (2000, 784)]
    for images, labels in zip(x, y, strict=True):
        assert (images.min(), images.max()) == (0, 1)
        assert len(labels) == len(images)
        assert set(labels) == set(range(len(real.FASHION_CLASSES)))
    assert y.training[:5].tolist() == [9, 0, 0, 3, 0]
    assert y.test[:5].tolist() == [9, 2, 1, 1, 6]


@pytest.mark.parametrize(
    "damaged_bytes", [b"not xz", lzma.compress(b"other rows")], ids=["cut", "other"]
)
def test_fashion_rejects_damaged_file(damaged_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(real, "FASHION_FILE", tmp_path / "subset.xz")
    real.FASHION_FILE.write_bytes(damaged_bytes)
    with pytest.raises(OSError, match="checksum"):
        real.fashion()


@pytest.mark.skipif(
    not (recipe.DEFAULT_SOURCE_DIRECTORY.is_dir() or os.environ.get("CI")),
    reason="needs Debian's dataset-fashion-mnist",
)
def test_build_subset_reproduces_shipped_file():
    assert hashlib.sha256(recipe.build_fashion_subset_bytes()).hexdigest() == real.FASHION_SHA256


def test_recipe_runs_as_command(tmp_path):
    for part_name, class_label in [("train", 1), ("t10k", 2)]:
        for file_kind, idx_bytes in [
            ("labels-idx1", bytes(8) + bytes([class_label])),
            ("images-idx3", bytes(16) + bytes([7, 8])),
        ]:
            (tmp_path / f"{part_name}-{file_kind}-ubyte.gz").write_bytes(gzip.compress(idx_bytes))
    command = [sys.executable, "-m", recipe.__name__, tmp_path / "out", "--source", tmp_path]
    stdout = subprocess.check_output(command, text=True)
    expected_bytes = bytes([1, 7, 8, 2, 7, 8])
    assert lzma.decompress((tmp_path / "out").read_bytes()) == expected_bytes
    assert stdout.strip() == hashlib.sha256(expected_bytes).hexdigest()
