"""``aebook build``: execute the chapters, run Sphinx in the workspace, and copy out the site."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock
lazy from jupyter_book.sphinx import build_sphinx

from aebook.site.cache import Cache
from aebook.site.deferred_imports import import_myst_nb
from aebook.site.errors import BookError
from aebook.site.execution.limits import set_thread_limit_env_variables
from aebook.site.execution.runners import run_in_processes, start_fork_server
from aebook.site.hashing import compute_hash, hash_environment
from aebook.site.output import collect_relative_file_paths, sync_site_to_output_directory
from aebook.site.project import (
    PACKAGE_DIRECTORY,
    Project,
    get_page_slug,
    list_non_hidden_files,
)
from aebook.site.validation.assembly import assemble_book
from aebook.site.validation.book import Book
lazy from aebook.site.extension import ASSEMBLED_BOOK

log_status = partial(print, flush=True)
SLOW_SPHINX_MODULES = ["jupyter_book.sphinx", "myst_nb.sphinx_ext", "sphinx_book_theme"]
WORKER_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    # Without these, glibc unmaps each large array and maps it again on the next training step.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


def execute_and_validate_book(
    project: Project, cache_directory: Path, only_page: str | None = None
) -> Book:
    """Execute the uncached chapters in parallel, and validate all pages or ``only_page``."""
    set_thread_limit_env_variables()
    os.environ.update(WORKER_ENVIRONMENT)
    if not only_page and not any(cache_directory.glob("*")):
        # In a cold build, import Sphinx while the fork server imports the chapters' libraries.
        start_fork_server(project)
        import_myst_nb()
        for module_name in SLOW_SPHINX_MODULES:
            import_module(module_name)
    return assemble_book(project, run_in_processes, cache_directory, log_status, only_page)


@contextmanager
def lock_and_execute_book(project: Project) -> Iterator[Book]:
    """Yield the validated book. Concurrent builds wait on a file lock in the workspace."""
    project.workspace.mkdir(parents=True, exist_ok=True)
    with FileLock(project.workspace / "lock"):
        yield execute_and_validate_book(project, project.cache_directory).require_valid()


def run_sphinx(book: Book, output_directory: Path, builder: str = "html", **overrides: Any) -> None:
    """Run Sphinx through Jupyter Book. Doctrees are written next to ``output_directory``."""
    import_myst_nb()
    root = book.project.root
    sphinx_settings = {"external_toc_path": str(root / "_toc.yml"), "latex_individualpages": False}
    with ASSEMBLED_BOOK.set(book):
        failure = build_sphinx(
            root,
            output_directory,
            noconfig=True,
            path_config=root / "_config.yml",
            confoverrides=sphinx_settings | overrides,
            builder=builder,
            quiet=True,
        )
    if isinstance(failure, KeyboardInterrupt):
        raise failure
    if failure:
        raise BookError("Sphinx reported the problems above, and any warning stops the build.")


def build_site(project: Project, output_directory: Path) -> Book:
    """Build the site into ``output_directory``, which is left unchanged if the build fails."""
    with lock_and_execute_book(project) as book:
        cache, sphinx_directory = Cache(project.cache_directory), project.workspace / "sphinx"
        inputs_hash = hash_inputs_shared_by_pages(book)
        # Reuse Sphinx's files only if they are unmodified since a successful run on these inputs.
        if cache.load("sphinx-files", inputs_hash) != _get_size_and_mtime_by_file(sphinx_directory):
            shutil.rmtree(sphinx_directory, ignore_errors=True)
        cache.store("sphinx-files", inputs_hash, None)
        log_status("Writing pages")
        run_sphinx(book, sphinx_directory / "html")
        cache.store("sphinx-files", inputs_hash, _get_size_and_mtime_by_file(sphinx_directory))
        sync_site_to_output_directory(sphinx_directory / "html", output_directory)
    return book


def build_single_page_preview(project: Project, page: str) -> Path:
    """Build a site that contains only ``page``, and return the path of its HTML file."""
    book = execute_and_validate_book(project, project.cache_directory, page).require_valid()
    sphinx_directory = project.workspace / "preview" / get_page_slug(page)
    shutil.rmtree(sphinx_directory, ignore_errors=True)
    sphinx_directory.mkdir(parents=True)
    toc_path = sphinx_directory / "_toc.yml"
    toc_path.write_text(f"root: {page}\n", encoding="utf-8")
    run_sphinx(
        book, sphinx_directory / "html", external_toc_path=str(toc_path), aebook_preview=True
    )
    output_directory = project.build_directory / "preview" / get_page_slug(page)
    sync_site_to_output_directory(sphinx_directory / "html", output_directory)
    return output_directory / f"{page}.html"


def hash_inputs_shared_by_pages(book: Book) -> str:
    """Hash every input that can change a page, other than the page's source file."""
    root = book.project.root
    input_paths = [
        root / "_config.yml",
        root / "_toc.yml",
        *list_non_hidden_files(PACKAGE_DIRECTORY),
    ]
    input_paths += [path for path in list_non_hidden_files(root / "book") if path.suffix != ".md"]
    outline_by_page = {name: page.outline for name, page in book.pages.items()}
    file_contents = map(Path.read_bytes, input_paths)
    return compute_hash(
        hash_environment(), book.project.edition, outline_by_page, input_paths, *file_contents
    )


def _get_size_and_mtime_by_file(directory: Path) -> dict[str, tuple[int, int]]:
    """Return the size and modification time of each file under ``directory``."""
    stat_by_filename = {
        name: (directory / name).stat() for name in collect_relative_file_paths(directory)
    }
    return {name: (stat.st_size, stat.st_mtime_ns) for name, stat in stat_by_filename.items()}
