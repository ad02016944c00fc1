"""Time scripts/install.py against pip, for the same packages and with empty caches."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIRST_IMPORTS = "import aebook.nets.estimator, jupyter_book.sphinx, matplotlib.figure, sympy"


def measure_total_command_seconds(commands: list[list], environment: dict[str, str]) -> float:
    """Return the total wall-clock seconds of ``commands``."""
    start_time = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start_time


def time_install_and_first_imports(installer: str) -> tuple[float, float]:
    """Return the seconds to install, and the seconds of the first imports after it."""
    with tempfile.TemporaryDirectory() as directory:
        venv_directory = Path(directory, "venv")
        python_path = venv_directory / "bin" / "python"
        environment = os.environ | {
            "PIP_CACHE_DIR": f"{directory}/pip",
            "UV_CACHE_DIR": f"{directory}/uv",
            "TORCH_INDEX": "",  # so that both install the same torch build
        }
        commands_by_installer = {
            "pip": [
                [sys.executable, "-m", "venv", venv_directory],
                [python_path, "-m", "pip", "install", "-c", "constraints.txt", "-e", "."],
            ],
            "script": [[sys.executable, "scripts/install.py", "--venv", venv_directory]],
        }
        install_seconds = measure_total_command_seconds(
            commands_by_installer[installer], environment
        )
        return install_seconds, measure_total_command_seconds(
            [[python_path, "-c", FIRST_IMPORTS]], environment
        )


def main() -> None:
    print("| Installer | Install, seconds | First imports, seconds |\n|---|--:|--:|")
    # The script runs before and after pip, so that drift in machine speed favours neither.
    for installer in ("script", "pip", "script"):
        install_seconds, import_seconds = time_install_and_first_imports(installer)
        print(f"| {installer} | {install_seconds:.0f} | {import_seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
