"""scripts/install.py, against package indexes in temporary directories."""

import os
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
INSTALL_SCRIPT_GLOBALS = runpy.run_path(str(ROOT / "scripts" / "install.py"))
# A build backend that returns a prebuilt wheel, so that the test needs no real index.
PYPROJECT_SOURCE = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BUILD_BACKEND_SOURCE = """\
import shutil
def build_editable(directory, *args, **kwargs):
    shutil.copy("project/demo-1.0-py3-none-any.whl", directory)
    return "demo-1.0-py3-none-any.whl"
"""


def write_wheel_and_index_page(directory, name, version, requirements=(), files=None):
    directory.mkdir(parents=True)
    path = directory / f"{name}-{version}-py3-none-any.whl"
    metadata_lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata_lines += [f"Requires-Dist: {requirement}" for requirement in requirements]
    with zipfile.ZipFile(path, "w") as wheel_archive:
        dist_info_directory = f"{name}-{version}.dist-info"
        wheel_archive.writestr(f"{dist_info_directory}/METADATA", "\n".join(metadata_lines) + "\n")
        wheel_archive.writestr(
            f"{dist_info_directory}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
        )
        wheel_archive.writestr(f"{dist_info_directory}/RECORD", "")
        for file_name, text in (files or {}).items():
            wheel_archive.writestr(file_name, text)
    (directory / "index.html").write_text(f'<a href="{path.name}">{path.name}</a>')


@pytest.fixture
def stub_project_directory(tmp_path):
    """A minimal project that depends on torch, with a default index and a CPU index."""
    root = tmp_path / "mon projet été"
    (root / "scripts").mkdir(parents=True)
    for name in ("scripts/install.py", ".python-version"):
        shutil.copy(ROOT / name, root / name)
    (root / "pyproject.toml").write_text(PYPROJECT_SOURCE)
    (root / "backend.py").write_text(BUILD_BACKEND_SOURCE)
    (root / "constraints.txt").write_text("torch==2.0\n")
    write_wheel_and_index_page(root / "project", "demo", "1.0", ["torch"])
    write_wheel_and_index_page(tmp_path / "default" / "torch", "torch", "2.0")
    write_wheel_and_index_page(tmp_path / "cpu" / "torch", "torch", "2.0+cpu")
    uv_binary = find_uv_bin()
    uv_launcher_source = f"import os, sys; os.execv({uv_binary!r}, sys.argv)"
    write_wheel_and_index_page(
        tmp_path / "default" / "uv", "uv", "1.0", files={"uv.py": uv_launcher_source}
    )
    return root


def run_install_script(stub_project_directory, torch_index=""):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))
    }
    environment |= {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": (stub_project_directory.parent / "default").as_uri(),
        "UV_CACHE_DIR": str(stub_project_directory.parent / "cache"),
        "TORCH_INDEX": torch_index and (stub_project_directory.parent / torch_index).as_uri(),
    }
    command = [sys.executable, stub_project_directory / "scripts" / "install.py"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("torch_index", "expected_version"), [("cpu", "2.0+cpu"), ("missing", "2.0"), ("", "2.0")]
)
def test_install_prefers_cpu_torch_and_falls_back(
    stub_project_directory, torch_index, expected_version
):
    result = run_install_script(stub_project_directory, torch_index)
    assert result.returncode == 0, result.stderr
    installed_torch_directories = [
        path.name for path in stub_project_directory.glob(".venv/lib/*/site-packages/torch-*")
    ]
    assert installed_torch_directories == [f"torch-{expected_version}.dist-info"]
    assert ("using the configured index" in result.stdout) == (torch_index == "missing")


def test_install_reports_wrong_python_in_one_line(stub_project_directory):
    (stub_project_directory / ".python-version").write_text("3.99\r\n")
    result = run_install_script(stub_project_directory)
    [message] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "needs Python 3.99" in message
    assert not (stub_project_directory / ".venv").exists()


def test_install_rejects_venv_of_another_python(stub_project_directory):
    (stub_project_directory / ".venv").mkdir()
    (stub_project_directory / ".venv" / "pyvenv.cfg").write_text("version = 3.11.7\n")
    assert "another Python version" in run_install_script(stub_project_directory).stderr


def test_get_uv_environment_follows_pip_precedence(tmp_path, monkeypatch):
    pip_config_path = tmp_path / "pip.conf"
    pip_config_path.write_text(
        "[global]\nindex-url = file:///global\nfind-links =\n  /a\n  /b\n"
        "[install]\nindex-url = file:///install\nextra-index-url = file:///extra\n"
    )
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(pip_config_path))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "file:///one file:///two")
    environment = INSTALL_SCRIPT_GLOBALS["get_uv_environment"](sys.executable)
    assert environment["UV_DEFAULT_INDEX"] == "file:///install"
    assert environment["UV_INDEX"] == "file:///one file:///two"
    assert environment["UV_FIND_LINKS"] == "/a,/b"


def test_make_book_installs_no_test_tools():
    command = ["make", "--dry-run", "--always-make", "book"]
    make_output_lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    assert [line.split()[1:] for line in make_output_lines if "install.py" in line] == [
        ["scripts/install.py"]
    ]
