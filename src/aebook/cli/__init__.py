"""The entry point of the ``aebook`` command."""

import gc
import io
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from aebook.cli.arguments import create_parser
from aebook.cli.commands import run_command
from aebook.site.errors import BookError
from aebook.site.execution.source_imports import install_source_only_import_finder
from aebook.site.project import Project


def main() -> int:
    """Run the command in ``sys.argv`` and return its exit status."""
    arguments = create_parser().parse_args()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # messages contain mathematical symbols
    gc.set_threshold(1_000_000)  # frequent collections would rescan Sphinx's large doctrees
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as on Ctrl-C

    try:
        project = Project.find(Path.cwd().resolve())
        if project.has_different_aebook_source:
            restart_with_package_from_directory(project.root / "src")
        if arguments.command in ("verify", "record"):
            install_source_only_import_finder(project.root)
        project_kind = "checkout" if project.is_checkout else "installed book"
        print(f"Using the {project_kind} at {project.root}", flush=True)
        run_command(arguments, project)
    except (BookError, OSError) as error:
        print(f"aebook: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("aebook: interrupted", file=sys.stderr)
        return 130
    finally:
        gc.freeze()  # skip the collection of the doctrees at exit, which takes a second
    return 0


def restart_with_package_from_directory(source_directory: Path) -> NoReturn:
    """Replace this process with one that imports ``aebook`` from ``source_directory``."""
    python_path = filter(None, [str(source_directory), os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(python_path)
    command = [sys.executable, "-P", "-m", "aebook", *sys.argv[1:]]
    if sys.platform == "win32":  # there, execv would return to the shell before the command ends
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
