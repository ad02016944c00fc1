"""Times the build and verify commands on a copy of the book, and prints a Markdown table."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from aebook.site.export.wheel import ROOT_FILES
from aebook.site.project import Project

ROOT = Path(__file__).resolve().parents[1]

# When only the chapters' outputs are cached, this measures the validation stage alone.
VALIDATION_SCRIPT = """
import time
from pathlib import Path
from aebook.site import build, project

start_time = time.process_time()
with build.lock_and_execute_book(project.Project(Path.cwd())) as book:
    book.edition
print(f"Validation takes {time.process_time() - start_time:.1f} CPU seconds of a cold build.")
"""

# Each case is a description, a file, an edit to its text, and a run count (more for short builds).
EDIT_CASES = [
    ("a prose edit", "book/pca.md", lambda text: text + "\nOne sentence.\n", 5),
    ("an edit to the longest chapter", "book/descent.md", lambda text: text + "\nMore.\n", 5),
    (
        "an edit to a claim",
        "book/pca.md",
        lambda text: text.replace(".{claim}", " too.{claim}", 1),
        5,
    ),
    ("a new section", "book/pca.md", lambda text: text + "\n(pca-more)=\n## More\n", 1),
    ("an edit to `theory/sparse.py`", "src/aebook/theory/sparse.py", lambda text: text + "#\n", 1),
]


def start_installed_command(command: list[str], root: Path, **options: Any) -> psutil.Popen:
    program = Path(sysconfig.get_path("scripts"), command[0])
    environment = {**os.environ, "PYTHONPATH": str(root / "src")}
    return psutil.Popen([program, *command[1:]], cwd=root, env=environment, **options)


def time_command(command: str, root: Path, memory_samples: list[int] | None = None) -> float:
    """Return the wall-clock seconds of ``command``.

    If ``memory_samples`` is given, append the process tree's PSS in bytes to it every second.
    """
    start_time = time.perf_counter()
    process = start_installed_command(command.split(), root, stdout=subprocess.DEVNULL)
    while memory_samples is not None and process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            processes = [process, *process.children(recursive=True)]
            memory_samples.append(
                sum(tree_process.memory_full_info().pss for tree_process in processes)
            )
        time.sleep(1)
    if process.wait():
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start_time


def time_cold_build(command: str, root: Path) -> float:
    shutil.rmtree(root / "_build", ignore_errors=True)
    return time_command(command, root)


def print_build_timings_and_validate(root: Path) -> int:
    """Print the timings for the project copy at ``root``, and return an exit status."""
    # Run aebook before and after the baseline, so that drift in machine speed favours neither.
    first_build_seconds = time_cold_build("aebook build", root)
    baseline_seconds = time_cold_build("jupyter-book build .", root)
    second_build_seconds = time_cold_build("aebook build", root)

    def print_median_and_speedup_row(case_description: str, *run_seconds: float) -> None:
        median_seconds = median(run_seconds)
        speedup = baseline_seconds / median_seconds
        print(
            f"| {case_description} | {len(run_seconds)} | {median_seconds:.1f} | {speedup:.2f} |",
            flush=True,
        )

    print("| Case | Runs | Median seconds | Speed-up |\n|---|--:|--:|--:|")
    print_median_and_speedup_row("cold `jupyter-book build .`", baseline_seconds)
    print_median_and_speedup_row("cold `aebook build`", first_build_seconds, second_build_seconds)
    memory_samples: list[int] = []
    print_median_and_speedup_row(
        "`aebook verify`", time_command("aebook verify", root, memory_samples)
    )
    print_median_and_speedup_row("`aebook verify pca`", time_command("aebook verify pca", root))
    for case_description, edited_filename, edit_text, run_count in EDIT_CASES:
        path, run_seconds = root / edited_filename, []
        for _ in range(run_count):
            path.write_text(edit_text(path.read_text(encoding="utf-8")), encoding="utf-8")
            run_seconds.append(time_command("aebook build", root))
        print_median_and_speedup_row(f"`aebook build` after {case_description}", *run_seconds)
    print(f"\n`aebook verify` peaks at {max(memory_samples) / 1e9:.1f} GB.", flush=True)

    for path in Project(root).cache_directory.iterdir():
        if not path.name.endswith(".outputs.pickle"):
            path.unlink()
    return start_installed_command(["python", "-c", VALIDATION_SCRIPT], root).wait()


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        for name in ["book", "src"]:
            shutil.copytree(ROOT / name, root / name)
        for name in ROOT_FILES:
            shutil.copy(ROOT / name, root)
        sys.exit(print_build_timings_and_validate(root))


if __name__ == "__main__":
    main()
