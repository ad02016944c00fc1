import pytest

from aebook.site.errors import BookError
from aebook.site.output import validate_output_directory
from aebook.site.project import Project


@pytest.mark.parametrize("directory", [".", "book", "book/site", "src", "_build/.aebook/x"])
def test_validate_output_directory_rejects_source_directories(tiny_book, directory):
    with pytest.raises(BookError, match="among the book's sources"):
        validate_output_directory(Project(tiny_book.root), tiny_book.root / directory)
