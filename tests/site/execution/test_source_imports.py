import os
import py_compile
import site
import sys
from pathlib import Path

import pytest

from aebook.site.execution.source_imports import is_non_library_path

LOAD_BY_PATH = """\
from importlib.util import module_from_spec, spec_from_file_location
spec = spec_from_file_location("local", "local.py")
local = module_from_spec(spec)
spec.loader.exec_module(local)"""


@pytest.mark.parametrize("import_code", ["import local", LOAD_BY_PATH], ids=["import", "by-path"])
def test_cells_ignore_stale_pyc(tiny_book, chapter, import_code):
    module_path = tiny_book.root / "book/local.py"
    module_path.write_text("x = 1")
    os.utime(module_path, (1e9, 1e9))
    py_compile.compile(module_path)
    module_path.write_text("x = 2")
    os.utime(module_path, (1e9, 1e9))
    chapter.write_cells(f"{import_code}\nprint(local.x)")
    assert chapter.get_stdout() == ("2", False)
    module_path.write_text("x = 3")
    assert chapter.get_stdout() == ("3", False)


def test_is_project_file_handles_nested_book_and_environment(tmp_path):
    site_packages_directory = site.getsitepackages()[-1]
    for root_candidate in (
        sys.prefix,
        f"{sys.prefix}/share/book",
        f"{site_packages_directory}/book",
        f"{sys.prefix}/..",
    ):
        book_root = Path(os.path.normpath(root_candidate))
        assert is_non_library_path(str(book_root / "book" / "data.csv"), book_root)
        assert not is_non_library_path(pytest.__file__, book_root)
    assert is_non_library_path(str(tmp_path / "data.csv"), book_root)
