import pytest

from aebook.site.execution.executor import iter_cached_or_executed_results
from aebook.site.execution.runners import run_in_processes
from aebook.site.parsing.chapter import read_chapter
from aebook.site.project import Project


class ScratchChapter:
    """The page ``book/other`` of a tiny book, whose cells a test writes and executes."""

    def __init__(self, book):
        self.book = book
        self.was_cached = False

    def write_cells(self, *cell_sources):
        cells_myst = "".join(
            f"\n```{{code-cell}} ipython3\n{source}\n```\n" for source in cell_sources
        )
        self.book.write("book/other.md", f"(other)=\n# Other\n{cells_myst}")

    def execute_cells(self, runner=run_in_processes):
        project, log_messages = Project(self.book.root), []
        chapters = [read_chapter(project, "book/other")]
        [(_, result)] = iter_cached_or_executed_results(
            project, chapters, runner, project.cache_directory, log_messages.append
        )
        self.was_cached = log_messages[0].startswith("Executing 0")
        return result

    def get_stdout(self):
        """Execute the cells. Return the last cell's text, and whether it came from the cache."""
        result = self.execute_cells()
        assert not result.problems
        return result.outputs[-1][0]["text"].strip(), self.was_cached


@pytest.fixture
def chapter(tiny_book):
    return ScratchChapter(tiny_book)
