"""Write the pickles that tests/test_migration.py opens, using the code of aebook 1.0.0 and 2.0.1.

Run ``python tests/pickles/make_fixtures.py`` in a full clone. It extracts each release into a
temporary directory and reruns itself there. Beside the pickles it writes ``expected.npz``, with
each model's input, codes and reconstructions as that release computed them.
"""

import importlib
import io
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import joblib
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import aebook

FIXTURE_DIRECTORY = Path(__file__).resolve().parent
RELEASE_COMMITS = {"1.0.0": "12d2ec3", "2.0.1": "da75463"}
WINNER_NAMES = {"wide", "unrolled", "random", "beside PCA", "smooth"}


def sample_curve(seed, row_count=80):
    rng = np.random.default_rng(seed)
    t = rng.uniform(-1, 1, row_count)
    return np.c_[t, t**2, np.sin((1 + seed % 4) * t)] + 0.1 * rng.normal(size=(row_count, 3))


def fit_estimator(x, **options):
    return aebook.Autoencoder(1, **{"steps": 60, "progress": False} | options).fit(x)


def fit_estimator_per_winner_name():
    """Return a 2.0.1 estimator for each name that ``winner_`` can have, other than PCA."""
    estimators = {}
    for seed in range(200):
        estimator = fit_estimator(sample_curve(seed), random_state=seed)
        if estimator.winner_ in WINNER_NAMES:
            estimators.setdefault(estimator.winner_.lower().replace(" ", "_"), estimator)
        if len(estimators) == len(WINNER_NAMES):
            return estimators
    raise RuntimeError(f"only these candidates won: {list(estimators)}")


def fit_trained_linear_estimator():
    """Return a 1.0.0 estimator with ``linear=True`` that kept trained weights instead of PCA."""
    for seed in range(200):
        x = np.random.default_rng(seed).standard_t(3, size=(10, 3))
        estimator = fit_estimator(x, linear=True, steps=4, noise=1)
        if estimator.kept_step_:
            return estimator
    raise RuntimeError("every linear fit kept PCA")


def fit_models_by_file_name(release):
    """Return fitted models by file name."""
    x = sample_curve(0)
    if release == "1.0.0":
        estimators = {"wide": fit_estimator(x), "trained_linear": fit_trained_linear_estimator()}
    else:
        estimators = fit_estimator_per_winner_name()
    estimators["pca"] = fit_estimator(x, linear=True)
    models = {f"{name}.pkl": estimator for name, estimator in estimators.items()}
    models["denoiser.joblib"] = fit_estimator(x, noise=0.1)
    pipeline = make_pipeline(StandardScaler(), aebook.Autoencoder(1, steps=60, progress=False))
    for name in ("pipeline.pkl", "pipeline.joblib", "pipeline.joblib.z"):
        models[name] = pipeline.fit(x)
    fitting = importlib.import_module("aebook.nets.fitting")
    models["two_seeds.pkl"] = fitting.fit(x, 1, [0, 1], steps=60)
    report = aebook.compare(
        x, 1, x[:, 0] > 0, seeds=2, steps=60, progress=False, **get_compare_options(release)
    )
    models["scaled_model.pkl"] = report.models["autoencoder"]
    if release == "2.0.1":
        models["report.pkl"] = report
    models["mlp.pkl"] = importlib.import_module("aebook.nets.models").MLP(3, 1, [0], hidden=[4])
    return models


def get_compare_options(release):
    return {"splits": 1} if release == "2.0.1" else {}


def compute_codes_and_reconstructions(model, x):
    """Return the codes and the reconstructions of ``x``."""
    if hasattr(model, "models"):
        model = model.models["autoencoder"]
    if hasattr(model, "transform"):
        return model.transform(x), model.inverse_transform(model.transform(x))
    if hasattr(model, "codes"):
        return model.codes(x), model.reconstruct(x)
    return model.encode(x), model.reconstruct(x)


def write_fixtures(release):
    output_directory = FIXTURE_DIRECTORY / release
    output_directory.mkdir(exist_ok=True)
    expected = {"x": sample_curve(1000, 10)}
    for name, model in fit_models_by_file_name(release).items():
        if ".joblib" in name:
            joblib.dump(model, output_directory / name)  # the suffix .z selects zlib
        else:
            (output_directory / name).write_bytes(pickle.dumps(model))
        codes, reconstructions = compute_codes_and_reconstructions(model, expected["x"])
        expected[f"{name} codes"] = codes
        expected[f"{name} reconstructions"] = reconstructions
    np.savez(output_directory / "expected.npz", **expected)


def write_fixtures_with_release_source(release, commit):
    repository = FIXTURE_DIRECTORY.parents[1]
    archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=repository)
    with tempfile.TemporaryDirectory() as directory:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(directory)
        # The estimator stamps its pickles with the version in the package metadata.
        metadata = Path(directory, "src", f"aebook-{release}.dist-info", "METADATA")
        metadata.parent.mkdir()
        metadata.write_text(f"Metadata-Version: 2.1\nName: aebook\nVersion: {release}\n")
        environment = os.environ | {"PYTHONPATH": str(Path(directory, "src"))}
        subprocess.run([sys.executable, __file__, release], env=environment, check=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_fixtures(sys.argv[1])
    else:
        for release, commit in RELEASE_COMMITS.items():
            write_fixtures_with_release_source(release, commit)
