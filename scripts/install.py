"""Create a virtual environment with aebook and the library versions of constraints.txt.

This script runs before anything is installed. It uses only the standard library, and only syntax
that older interpreters parse, so that it can report the required Python version.
"""

import argparse
import ast
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS = ["--constraint", "constraints.txt"]
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"
#: uv does not read pip's configuration, so each of these pip options is passed as a variable.
UV_VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "proxy": "ALL_PROXY",
}


def require_pinned_python_version() -> None:
    """Exit with a one-line message unless this interpreter matches .python-version."""
    required = (ROOT / ".python-version").read_text(encoding="utf-8-sig").strip()
    if platform.python_version_tuple()[:2] != tuple(required.split(".")):
        sys.exit(
            f"aebook needs Python {required}, but {sys.executable} is "
            f"{platform.python_version()}. Run `make PYTHON=python{required}`."
        )


def get_uv_environment(python: Path) -> dict:
    """Return environment variables that point uv at the indexes that pip is configured with."""
    output = subprocess.check_output([python, "-m", "pip", "config", "list"], text=True)
    pip_options = dict(line.split("=", 1) for line in output.splitlines())
    # pip takes a version from whichever index has it. Every version is pinned, so uv may too.
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match"}
    for section in ("global", "install", ":env:"):  # in increasing order of precedence
        for option, variable in UV_VARIABLES.items():
            if f"{section}.{option}" in pip_options:
                value = ast.literal_eval(pip_options[f"{section}.{option}"])
                separator = "," if option == "find-links" else " "
                variables[variable] = separator.join(value.split())
    return {**variables, **os.environ}


def try_install_cpu_torch(uv_install: list, environment: dict, index_url: str) -> bool:
    """Install the pinned torch from ``index_url`` alone, and return whether that succeeded."""
    environment = {
        **environment,
        "UV_DEFAULT_INDEX": index_url,
        "UV_HTTP_RETRIES": "0",
        "UV_HTTP_CONNECT_TIMEOUT": "5",
    }
    for variable in ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"):
        environment.pop(variable, None)
    command = [*uv_install, "--no-config", "--no-deps", "torch"]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True).returncode == 0


def install_project(venv_directory: Path, extras: list, torch_index: str) -> None:
    """Install the checkout in editable mode, with ``extras``, into ``venv_directory``."""
    python = venv_directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    venv_config = venv_directory / "pyvenv.cfg"
    version_line = f"version = {sys.version_info.major}.{sys.version_info.minor}."
    if not venv_config.exists():
        venv.create(venv_directory, with_pip=True, symlinks=os.name != "nt")
    elif version_line not in venv_config.read_text(encoding="utf-8"):
        sys.exit(f"{venv_directory} was created by another Python version. Delete it and retry.")

    pip_install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip_install, *CONSTRAINTS, "uv"], cwd=ROOT, check=True)
    uv_install = [python, "-m", "uv", "pip", "install", "--python", python, *CONSTRAINTS]
    environment = get_uv_environment(python)
    # On Linux, the default torch build depends on gigabytes of CUDA libraries.
    use_torch_index = torch_index and sys.platform == "linux"
    if use_torch_index and not try_install_cpu_torch(uv_install, environment, torch_index):
        print(f"No torch from {torch_index}; using the configured index.", flush=True)
    project = f".[{','.join(extras)}]" if extras else "."
    print(f"Installing aebook and its libraries in {venv_directory}", flush=True)
    command = [*uv_install, "--quiet", "--editable", project]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("extras", nargs="*", metavar="EXTRA", help="'test' or 'mutation'")
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="default: .venv")
    parser.add_argument(
        "--torch-index",
        default=os.environ.get("TORCH_INDEX", TORCH_CPU_INDEX),
        help="index to try first for torch on Linux, or '' for none; default: $TORCH_INDEX, "
        f"or {TORCH_CPU_INDEX}",
    )
    arguments = parser.parse_args()
    require_pinned_python_version()
    try:
        install_project(arguments.venv.absolute(), arguments.extras, arguments.torch_index)
    except subprocess.CalledProcessError as error:
        sys.exit(f"Installation failed with exit status {error.returncode}; the cause is above.")


if __name__ == "__main__":
    main()
