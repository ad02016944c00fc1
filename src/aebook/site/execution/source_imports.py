"""Imports the book's code from source. A ``.pyc`` is validated only by source size and mtime."""

import os
import site
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import override

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[2]  # project.py is too slow to import here


def is_non_library_path(path: str, root: Path) -> bool:
    """Return whether ``path`` belongs to the book at ``root`` and not to a library or the system.

    A book and an environment can each contain the other, so the deepest enclosing one decides.
    """
    for prefix, is_project in _list_prefixes_with_project_flag(root):
        if (path + os.sep).startswith(prefix):
            return is_project
    return True


def is_project_file_in_root_or_package(path: str, root: Path) -> bool:
    """Return whether ``path`` is a project file inside ``root`` or inside this package."""
    return path.startswith((str(root), str(PACKAGE_DIRECTORY))) and is_non_library_path(path, root)


@cache
def _list_prefixes_with_project_flag(root: Path) -> list[tuple[str, bool]]:
    """Return the known directories, deepest first, each with whether it belongs to the book."""
    library_directories = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")]
    library_directories += [
        *site.getsitepackages(),
        site.getusersitepackages(),
        "/proc",
        "/sys",
        "/dev",
    ]
    is_project_by_directory = dict.fromkeys(library_directories, False) | {
        str(PACKAGE_DIRECTORY): True,
        str(root): True,
    }
    return [
        (path + os.sep, is_project_by_directory[path])
        for path in sorted(is_project_by_directory, key=len, reverse=True)
    ]


class SourceOnlyLoader(SourceFileLoader):
    """A loader that neither reads nor writes bytecode."""

    @override
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@dataclass
class SourceOnlyFinder:
    """A meta path finder that selects ``SourceOnlyLoader`` for this package and ``root``."""

    root: Path

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path, target)
        loader = spec and spec.loader
        if (
            spec
            and type(loader) is SourceFileLoader
            and is_project_file_in_root_or_package(loader.path, self.root)
        ):
            spec.loader = SourceOnlyLoader(fullname, loader.path)
        return spec


def install_source_only_import_finder(root: Path) -> None:
    """Make later imports from this package and the book at ``root`` ignore ``.pyc`` files."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), SourceOnlyFinder(root))
