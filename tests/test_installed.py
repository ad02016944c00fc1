"""Installed outside the checkout, the package builds and verifies its bundled book."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SITE_DIRECTORY = ROOT / "_build" / "html"
pytestmark = pytest.mark.built


def capture_command_stdout(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_installed_wheel_works_from_any_directory_without_modification(tmp_path):
    install_directory, working_directory = tmp_path / "installé", tmp_path / "any folder"
    working_directory.mkdir()
    [wheel_path] = SITE_DIRECTORY.glob("*.whl")  # a draft has none: run `aebook record`
    for page_filename in ("install.html", "pca.ipynb"):
        assert wheel_path.name in (SITE_DIRECTORY / "book" / page_filename).read_text(
            encoding="utf-8"
        )
    assert (SITE_DIRECTORY / "constraints.txt").read_bytes() == (
        ROOT / "constraints.txt"
    ).read_bytes()
    capture_command_stdout(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        install_directory,
        wheel_path,
    )
    mtime_by_path = {path: path.stat().st_mtime_ns for path in install_directory.rglob("*")}

    environment = {
        **os.environ,
        "PYTHONPATH": str(install_directory),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    [executable] = [path for path in install_directory.glob("*/aebook*") if path.stem == "aebook"]
    output = capture_command_stdout(
        executable, "verify", "check-yourself", cwd=working_directory, env=environment
    )
    assert f"Using the installed book at {install_directory}" in output
    assert "Verified" in output
    capture_command_stdout(executable, "preview", "index", cwd=working_directory, env=environment)
    assert (working_directory / "_build/preview/index/book/index.html").is_file()
    rebuild_script = (
        "from aebook.site.export.wheel import *; "
        "build_wheel(Project(BUNDLED_PROJECT_DIRECTORY), Path.cwd())"
    )
    capture_command_stdout(
        sys.executable, "-c", rebuild_script, cwd=working_directory, env=environment
    )
    assert (working_directory / wheel_path.name).read_bytes() == wheel_path.read_bytes()
    assert {path: path.stat().st_mtime_ns for path in install_directory.rglob("*")} == mtime_by_path

    bundled_book_directory = install_directory / "aebook" / "_project" / "book"
    for source_path in (path for path in (ROOT / "book").rglob("*.*") if path.suffix != ".pyc"):
        assert (
            bundled_book_directory / source_path.relative_to(ROOT / "book")
        ).read_bytes() == source_path.read_bytes()
