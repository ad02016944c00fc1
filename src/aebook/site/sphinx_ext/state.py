"""Per-application state, shared by the directives, transforms and event handlers."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sphinx.application import Sphinx

from aebook.site.validation.book import Book


@dataclass(frozen=True)
class BuildState:
    book: Book
    #: Files in the output directory that no build wrote. They must never be deleted.
    foreign_files: set[str]


BUILD_STATES = WeakKeyDictionary[Sphinx, BuildState]()


def get_book(app: Sphinx) -> Book:
    return BUILD_STATES[app].book


def get_output_files_not_from_build(app: Sphinx) -> set[str]:
    return BUILD_STATES[app].foreign_files
