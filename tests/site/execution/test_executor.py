import os

from aebook.site.execution import executor
from aebook.site.parsing.chapter import read_chapter
from aebook.site.project import Project


def test_execute_chapters_reruns_when_missing_file_appears(tiny_book, chapter):
    chapter.write_cells(
        "try:\n    print(open('../extra').read())\nexcept OSError:\n    print('none')"
    )
    assert chapter.get_stdout() == ("none", False)
    assert chapter.get_stdout() == ("none", True)
    tiny_book.write("extra", "here")
    assert chapter.get_stdout() == ("here", False)


def test_execute_chapters_does_not_cache_when_file_changes_during_run(tiny_book, chapter):
    for filename in ("data", "older"):
        tiny_book.write(filename, filename)
        os.utime(tiny_book.root / filename, (1e9, 1e9))
    # The subprocess simulates an author who replaces the file after the cell has read it.
    replace_file_script = (
        "import os; os.path.exists('../older') and os.replace('../older', '../data')"
    )
    subprocess_call = f"subprocess.run([sys.executable, '-S', '-c', {replace_file_script!r}])"
    chapter.write_cells(
        f"import subprocess, sys\ntext = open('../data').read()\n{subprocess_call}\nprint(text)"
    )
    assert chapter.get_stdout() == ("data", False)
    assert chapter.get_stdout() == ("older", False)


def test_sort_longest_first_starts_with_unrecorded_chapters(tiny_book, monkeypatch):
    project = Project(tiny_book.root)
    seconds_by_chapter = {"book/tiny": 30, "book/claims": 2}
    monkeypatch.setattr(executor, "load_record", lambda _: {"seconds": seconds_by_chapter})
    chapters = [read_chapter(project, name) for name in project.pages]
    sorted_chapters = executor._sort_slowest_chapters_first(project, chapters)
    assert [chapter.stem for chapter in sorted_chapters] == ["other", "tiny", "claims"]
