import pytest

from aebook.site.errors import BookError
from aebook.site.parsing.chapter import read_chapter
from aebook.site.project import Project


@pytest.fixture
def project(tiny_book):
    """A project with two pages that are both called ``intro``."""
    for subdirectory in ("vae", "conv"):
        tiny_book.write(
            f"book/{subdirectory}/intro.md", f"({subdirectory})=\n# On {subdirectory}\n"
        )
        tiny_book.append(f"- file: book/{subdirectory}/intro", "_toc.yml")
    return Project(tiny_book.root)


@pytest.mark.parametrize("page_name", ["vae/intro", "vae-intro", "book/vae/intro.md"])
def test_find_page_accepts_path_or_slug(project, page_name):
    assert project.resolve_page_name(page_name) == "book/vae/intro"


@pytest.mark.parametrize(
    ("page_name", "expected_choices"),
    [("intro", "vae-intro, conv-intro"), ("nothing", "tiny, other")],
)
def test_find_page_lists_choices_for_ambiguous_or_unknown_name(
    project, page_name, expected_choices
):
    with pytest.raises(BookError, match=f"Choose from: {expected_choices}"):
        project.resolve_page_name(page_name)


def test_pages_with_equal_basenames_have_distinct_stems(project):
    assert len({read_chapter(project, page_name).stem for page_name in project.pages}) == 5


def test_pages_rejects_duplicate_slugs(project, tiny_book):
    tiny_book.append("- file: book/vae-intro", "_toc.yml")
    with pytest.raises(BookError, match="would share anchors"):
        project.pages  # noqa: B018
