"""The code that runs in a kernel or worker before and after a chapter's cells."""

import json
import os
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

lazy from IPython.core.getipython import get_ipython

from aebook.site.execution.dependencies import FileDependencyTracker
from aebook.site.execution.source_imports import install_source_only_import_finder

_get_tracker = cache(FileDependencyTracker)


def wrap_in_dependency_tracking_cells(cell_sources: list[str], root: Path) -> list[str]:
    """Return ``cell_sources`` between a set-up cell and a cell that reports the files read."""
    import_expression = (
        f"__import__('importlib').import_module({__name__!r})"  # binds no name in the cells
    )
    first_cell = f"{import_expression}.set_up_process({str(root)!r})"
    return [first_cell, *cell_sources, f"{import_expression}.print_dependencies({str(root)!r})"]


def set_up_process(root: str) -> None:
    """Start output capture and dependency tracking for the project at ``root``."""
    # On a new machine this import logs a warning, which must not be attributed to a cell.
    import_module("matplotlib.font_manager")
    _forward_fd_output_to_sys_streams()
    install_source_only_import_finder(Path(root))
    tracker = _get_tracker(Path(root))
    tracker.track_imported_module_files()
    sys.addaudithook(tracker.track_audited_file_access)


def print_dependencies(root: str) -> None:
    """Print a JSON object with the hash of each path that the cells depend on."""
    tracker = _get_tracker(Path(root))
    tracker.track_imported_module_files()
    print(json.dumps(tracker.hashes))


def _forward_fd_output_to_sys_streams() -> None:
    """Forward what C code and subprocesses write to ``sys.stdout`` and ``sys.stderr``, per cell."""
    capture_file_by_stream = {
        name: tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        for name in ("stdout", "stderr")
    }
    for descriptor, capture_file in enumerate(capture_file_by_stream.values(), 1):
        os.dup2(capture_file.fileno(), descriptor)

    def drain_capture_files_to_streams(_: object) -> None:
        for stream_name, capture_file in capture_file_by_stream.items():
            capture_file.seek(0)
            getattr(sys, stream_name).write(capture_file.read().decode(errors="replace"))
            capture_file.seek(0)
            capture_file.truncate()

    shell: Any = get_ipython()
    shell.events.register("post_run_cell", drain_capture_files_to_streams)
