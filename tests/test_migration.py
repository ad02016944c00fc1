"""tests/pickles/make_fixtures.py wrote the fixtures with the code of each release."""

import bz2
import gzip
import lzma
import pickle
import shutil
import warnings
import zlib
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose

import aebook

FIXTURE_DIRECTORY = Path(__file__).parent / "pickles"
FIXTURE_NAMES = sorted(
    pickle_path.relative_to(FIXTURE_DIRECTORY).as_posix()
    for pickle_path in FIXTURE_DIRECTORY.glob("*.*.*/*")
    if pickle_path.name != "expected.npz"
)


def copy_fixture(name, directory):
    return Path(shutil.copy(FIXTURE_DIRECTORY / name, directory))


def load_model(pickle_path):
    return (
        joblib.load(pickle_path)
        if ".joblib" in pickle_path.name
        else pickle.loads(pickle_path.read_bytes())
    )


def assert_outputs_match_recorded(model, fixture_name):
    release_version, filename = fixture_name.split("/")
    with np.load(FIXTURE_DIRECTORY / release_version / "expected.npz") as archive:
        expected_arrays = dict(archive)
    x = expected_arrays["x"]
    if hasattr(model, "models"):
        model = model.models["autoencoder"]
    if hasattr(model, "transform"):
        codes = model.transform(x)
        reconstructions = model.inverse_transform(codes)
    else:
        codes = model.codes(x) if hasattr(model, "codes") else model.encode(x)
        reconstructions = model.reconstruct(x)
    # The tolerance allows for rounding on another processor.
    assert_allclose(codes, expected_arrays[f"{filename} codes"], rtol=0, atol=1e-12)
    assert_allclose(
        reconstructions, expected_arrays[f"{filename} reconstructions"], rtol=0, atol=1e-12
    )


@pytest.mark.parametrize("fixture_name", FIXTURE_NAMES)
def test_migrate_pickle_preserves_codes_and_is_idempotent(fixture_name, tmp_path):
    pickle_path = copy_fixture(fixture_name, tmp_path)
    original_bytes = pickle_path.read_bytes()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*saved by aebook")
        backup_path = aebook.migrate_pickle(str(pickle_path))
        assert_outputs_match_recorded(load_model(pickle_path), fixture_name)
    if pickle_path.name == "mlp.pkl":  # names no renamed class
        assert backup_path is None
        assert pickle_path.read_bytes() == original_bytes
    else:
        assert backup_path.name == f"{pickle_path.name}.bak"
        assert backup_path.read_bytes() == original_bytes

    content_by_path = {file_path: file_path.read_bytes() for file_path in tmp_path.iterdir()}
    assert aebook.migrate_pickle(pickle_path) is None
    assert {
        file_path: file_path.read_bytes() for file_path in tmp_path.iterdir()
    } == content_by_path


@pytest.mark.parametrize(
    "winning_candidate", ["PCA", "wide", "unrolled", "random", "beside PCA", "smooth"]
)
def test_migrate_pickle_preserves_selected_candidate_name(winning_candidate, tmp_path):
    pickle_path = copy_fixture(f"2.0.1/{winning_candidate.lower().replace(' ', '_')}.pkl", tmp_path)
    aebook.migrate_pickle(pickle_path)
    assert load_model(pickle_path).winner_ == winning_candidate


@pytest.mark.parametrize("name", ["wide", "trained_linear"])
def test_migrate_pickle_covers_trained_networks_of_first_release(name, tmp_path):
    pickle_path = copy_fixture(f"1.0.0/{name}.pkl", tmp_path)
    aebook.migrate_pickle(pickle_path)
    assert load_model(pickle_path).kept_step_ > 0


def test_migrate_pickle_keeps_report_printable(tmp_path):
    pickle_path = copy_fixture("2.0.1/report.pkl", tmp_path)
    aebook.migrate_pickle(pickle_path)
    report = load_model(pickle_path)
    assert "Gaussian surrogate" in " ".join(str(report).split())
    assert report.trials[0].test_losses["PCA"].mean() == report.mse["PCA"][0]


@pytest.mark.parametrize(
    "compress",
    [
        zlib.compress,
        gzip.compress,
        bz2.compress,
        lzma.compress,
        partial(lzma.compress, format=lzma.FORMAT_ALONE),
    ],
    ids=["zlib", "gzip", "bz2", "xz", "lzma"],
)
def test_migrate_pickle_keeps_compression(compress, tmp_path):
    pickle_path = copy_fixture("2.0.1/pipeline.joblib", tmp_path)
    compressed_bytes = compress(pickle_path.read_bytes())
    pickle_path.write_bytes(compressed_bytes)
    aebook.migrate_pickle(pickle_path)
    assert pickle_path.read_bytes()[:2] == compressed_bytes[:2]
    assert_outputs_match_recorded(joblib.load(pickle_path), "2.0.1/pipeline.joblib")


def test_migrate_pickle_keeps_consecutive_pickles(tmp_path):
    pickle_path = copy_fixture("2.0.1/wide.pkl", tmp_path)
    pickle_path.write_bytes(
        pickle.dumps("header") + pickle_path.read_bytes() + pickle.dumps("footer")
    )
    aebook.migrate_pickle(pickle_path)
    with pickle_path.open("rb") as pickle_file:
        header, model, footer = (pickle.load(pickle_file) for _ in range(3))
    assert (header, footer) == ("header", "footer")
    assert_outputs_match_recorded(model, "2.0.1/wide.pkl")


@pytest.mark.parametrize("fixture_filename", ["wide.pkl", "pipeline.joblib", "pipeline.joblib.z"])
@pytest.mark.parametrize(
    "corrupt_bytes",
    [
        lambda pickle_bytes: b"",
        lambda pickle_bytes: pickle_bytes[: len(pickle_bytes) // 2],
        lambda pickle_bytes: b"a,b\n1,2\n",
    ],
    ids=["empty", "truncated", "text"],
)
def test_migrate_pickle_rejects_damaged_file(fixture_filename, corrupt_bytes, tmp_path):
    pickle_path = copy_fixture(f"2.0.1/{fixture_filename}", tmp_path)
    damaged_bytes = corrupt_bytes(pickle_path.read_bytes())
    pickle_path.write_bytes(damaged_bytes)
    with pytest.raises(ValueError, match=rf"{fixture_filename}: it is damaged.*unchanged"):
        aebook.migrate_pickle(pickle_path)
    assert pickle_path.read_bytes() == damaged_bytes
    assert list(tmp_path.iterdir()) == [pickle_path]


def test_migrate_pickle_names_missing_class(tmp_path):
    pickle_path = copy_fixture("2.0.1/pipeline.pkl", tmp_path)
    pickle_path.write_bytes(pickle_path.read_bytes().replace(b"StandardScaler", b"MyCustomScaler"))
    with pytest.raises(ValueError, match="MyCustomScaler, which cannot be imported"):
        aebook.migrate_pickle(pickle_path)


def test_migrate_pickle_does_not_overwrite_other_backup(tmp_path):
    pickle_path = copy_fixture("2.0.1/wide.pkl", tmp_path)
    (tmp_path / "wide.pkl.bak").write_bytes(b"another model")
    assert aebook.migrate_pickle(pickle_path).name == "wide.pkl.bak2"
    assert (tmp_path / "wide.pkl.bak").read_bytes() == b"another model"


def test_migrate_pickle_keeps_original_if_replacing_fails(tmp_path, monkeypatch):
    pickle_path = copy_fixture("2.0.1/wide.pkl", tmp_path)
    original_bytes, original_replace = pickle_path.read_bytes(), Path.replace

    def replace_unless_target_is_pickle(source, target):
        if target.name == pickle_path.name:
            raise OSError("disk full")
        return original_replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_unless_target_is_pickle)
        with pytest.raises(OSError, match="disk full"):
            aebook.migrate_pickle(pickle_path)
    assert pickle_path.read_bytes() == original_bytes
    aebook.migrate_pickle(pickle_path)
    assert sorted(file_path.name for file_path in tmp_path.iterdir()) == [
        "wide.pkl",
        "wide.pkl.bak",
    ]


def test_migrate_pickle_keeps_permissions_and_symbolic_link(tmp_path):
    pickle_path, symlink_path = copy_fixture("2.0.1/wide.pkl", tmp_path), tmp_path / "latest.pkl"
    pickle_path.chmod(0o600)
    original_mode = pickle_path.stat().st_mode
    symlink_path.symlink_to(pickle_path)
    backup_path = aebook.migrate_pickle(symlink_path)
    assert symlink_path.is_symlink()
    assert pickle_path.stat().st_mode == backup_path.stat().st_mode == original_mode
    assert_outputs_match_recorded(load_model(symlink_path), "2.0.1/wide.pkl")
