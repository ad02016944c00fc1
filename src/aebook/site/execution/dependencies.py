"""Tracks the files and directories that a chapter's cells read."""

import os
import sys
from pathlib import Path
from typing import Any

from aebook.site.execution.source_imports import (
    is_non_library_path,
    is_project_file_in_root_or_package,
)
from aebook.site.hashing import hash_path


class FileDependencyTracker:
    """Collects in ``hashes`` the hash of each path at its first access; ``None`` if missing."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.hashes: dict[str, str | None] = {}
        self._temporary_prefixes: tuple[str, ...] = ()  # directories that the cells created

    def record_first_access_hash(self, path: str) -> None:
        if "__pycache__" in path:
            return
        is_temporary = (path + os.sep).startswith(self._temporary_prefixes)
        if path not in self.hashes and not is_temporary and is_non_library_path(path, self.root):
            self.hashes[path] = None  # prevents recursion, since hash_path opens the file too
            self.hashes[path] = hash_path(path)

    def track_imported_module_files(self) -> None:
        """Track the source file of every imported module."""
        for module in list(sys.modules.values()):
            path = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(path, str):
                self.record_first_access_hash(path)

    def track_audited_file_access(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Track the path of each ``open`` and directory listing. Pass to ``sys.addaudithook``."""
        if event == "tempfile.mkdtemp":
            self._temporary_prefixes += (os.fsdecode(arguments[0]) + os.sep,)
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))  # noqa: PTH100
        if "importlib" in sys._getframe(1).f_globals.get("__name__", ""):
            if event != "open":
                return  # a module search; the module that it finds is tracked when opened
            if "__pycache__" in path and is_project_file_in_root_or_package(path, self.root):
                # A loader created by path bypasses SourceOnlyFinder. This makes it use the source.
                raise FileNotFoundError(path)
        self.record_first_access_hash(path)
