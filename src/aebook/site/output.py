"""Copies a built site to its output directory. A manifest lists the files that it may replace."""

import filecmp
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from aebook.site.errors import BookError
from aebook.site.project import Project

MANIFEST_NAME = ".aebook-files"


def collect_relative_file_paths(directory: Path) -> set[str]:
    """Return the relative POSIX paths of the files under ``directory``."""
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix() for path in paths}


def read_manifest(directory: Path) -> set[str]:
    """Return the relative paths of the files that previous builds wrote in ``directory``."""
    directory = directory.resolve()
    manifest_path = directory / MANIFEST_NAME
    filenames = (
        manifest_path.read_text(encoding="utf-8").splitlines() if manifest_path.is_file() else []
    )
    return {name for name in filenames if (directory / name).resolve().is_relative_to(directory)}


def write_manifest(directory: Path, names: Iterable[str]) -> None:
    lines = sorted({*names, MANIFEST_NAME})
    (directory / MANIFEST_NAME).write_text("\n".join(lines) + "\n", encoding="utf-8")


def validate_output_directory(project: Project, output_directory: Path) -> None:
    """Raise ``BookError`` if ``output_directory`` is a file or overlaps the project's sources."""
    root, resolved_output_directory = project.root.resolve(), output_directory.resolve()
    source_directories = [root / "book", root / "src", project.workspace.resolve()]
    if root in (resolved_output_directory, resolved_output_directory / "book") or any(
        map(resolved_output_directory.is_relative_to, source_directories)
    ):
        raise BookError(
            f"--out={resolved_output_directory} would write the site among the book's sources. "
            "Choose another directory, such as _build/html."
        )
    if resolved_output_directory.exists() and not resolved_output_directory.is_dir():
        raise BookError(f"--out={resolved_output_directory} is a file. Pass a directory.")


def sync_site_to_output_directory(source_directory: Path, target_directory: Path) -> None:
    """Update ``target_directory`` from ``source_directory``: stage all changes, then rename."""
    new_filenames, old_filenames = (
        collect_relative_file_paths(source_directory) - {MANIFEST_NAME},
        read_manifest(target_directory),
    )
    for filename in sorted(new_filenames - old_filenames):
        if (target_directory / filename).exists():
            raise BookError(
                f"{target_directory / filename} was not written by aebook, and the site would "
                "replace it. Move it, or choose another --out."
            )
    target_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target_directory, prefix=".aebook-") as staging_directory:
        staged_path_by_target: dict[Path, Path] = {}
        for index, filename in enumerate(new_filenames):
            path = target_directory / filename
            if not (
                path.is_file() and filecmp.cmp(source_directory / filename, path, shallow=False)
            ):
                path.parent.mkdir(parents=True, exist_ok=True)
                staged_path_by_target[path] = Path(staging_directory, str(index))
                shutil.copyfile(source_directory / filename, staged_path_by_target[path])
        with _ignore_interrupts():
            write_manifest(target_directory, old_filenames | new_filenames)
            for path, staged_path in staged_path_by_target.items():
                staged_path.replace(path)
            for filename in old_filenames - new_filenames - {MANIFEST_NAME}:
                (target_directory / filename).unlink(missing_ok=True)
            write_manifest(target_directory, new_filenames)


@contextmanager
def _ignore_interrupts() -> Iterator[None]:
    with ExitStack() as stack:
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            previous_handler = signal.signal(signal_number, signal.SIG_IGN)
            stack.callback(signal.signal, signal_number, previous_handler)
        yield
