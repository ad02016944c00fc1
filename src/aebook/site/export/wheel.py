"""Builds the wheel that a published site offers, with the constraints of its record."""

import shutil
import tempfile
from pathlib import Path

from sphinx.application import Sphinx
lazy from hatchling.builders.wheel import WheelBuilder

from aebook.site.project import (
    BUNDLED_PROJECT_DIRECTORY,
    PACKAGE_DIRECTORY,
    Project,
    list_non_hidden_files,
)
from aebook.site.sphinx_ext.state import get_book, get_output_files_not_from_build
from aebook.site.validation.book import Book

CONSTRAINTS_FILENAME = "constraints.txt"
#: The files of the project's root directory that the wheel is built from.
ROOT_FILES = ["pyproject.toml", "README.md", "LICENSE", "LICENSE-TEXT", "_config.yml", "_toc.yml"]
ROOT_FILES.append(CONSTRAINTS_FILENAME)


def get_wheel_filename(edition: str) -> str:
    return f"aebook-{edition}-py3-none-any.whl"


def should_publish_wheel(book: Book) -> bool:
    """Return False for a draft, whose wheel would differ from the edition with its number."""
    return (
        bool(book.saved_record_if_matching) and (book.project.root / CONSTRAINTS_FILENAME).is_file()
    )


def build_wheel(project: Project, output_directory: Path) -> Path:
    """Stage the sources as in a checkout, so that an installed book builds the same wheel."""
    source_by_staged_path = {Path(filename): project.root / filename for filename in ROOT_FILES}
    for path in list_non_hidden_files(project.root / "book"):
        source_by_staged_path[path.relative_to(project.root)] = path
    for path in list_non_hidden_files(PACKAGE_DIRECTORY):
        if not path.is_relative_to(BUNDLED_PROJECT_DIRECTORY):
            source_by_staged_path["src" / path.relative_to(PACKAGE_DIRECTORY.parent)] = path
    with tempfile.TemporaryDirectory() as staging_directory:
        for relative_path, path in source_by_staged_path.items():
            (staging_directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, staging_directory / relative_path)
        builder = WheelBuilder(staging_directory)
        [wheel_path] = builder.build(directory=str(output_directory), versions=["standard"])
    return Path(wheel_path)


def write_or_remove_site_wheel(app: Sphinx) -> None:
    """Put the wheel and the constraints on the site, or remove them from a draft's site."""
    project, output_directory = get_book(app).project, Path(app.outdir)
    if should_publish_wheel(get_book(app)):
        build_wheel(project, output_directory)
        shutil.copyfile(project.root / CONSTRAINTS_FILENAME, app.outdir / CONSTRAINTS_FILENAME)
    else:
        filenames = {get_wheel_filename(project.edition), CONSTRAINTS_FILENAME}
        for filename in filenames - get_output_files_not_from_build(app):
            (output_directory / filename).unlink(missing_ok=True)
