import re
import subprocess
import sys
from dataclasses import replace
from html import unescape

import pytest

from aebook.course import worksheets
from aebook.course.problem_templates import PROBLEM_TEMPLATES
from aebook.course.worksheets import WorksheetError, write_worksheets_and_answer_key


def read_html_by_relative_path(directory):
    paths = directory.rglob("*.html")
    return {path.relative_to(directory).as_posix(): path.read_text("utf-8") for path in paths}


def write_and_read_worksheets(directory, *args):
    write_worksheets_and_answer_key(directory, *args)
    return read_html_by_relative_path(directory)


def test_write_worksheets_puts_solutions_and_seed_only_in_the_key(tmp_path):
    html_by_path = write_and_read_worksheets(tmp_path / "cours d'été", 3, 987654)
    key_sections = unescape(html_by_path.pop("key.html")).split("<section>")[1:]
    sheet_sections = unescape(html_by_path.pop("sheets.html")).split("<section>")[1:]
    assert sorted(html_by_path) == [
        f"sheets/sheet-000{student_number}.html" for student_number in (1, 2, 3)
    ]
    assert len(key_sections) == 3
    for student_number, answer_key_html in enumerate(key_sections, 1):
        sheet_html = unescape(html_by_path[f"sheets/sheet-000{student_number}.html"])
        assert sheet_sections[student_number - 1].removesuffix("</html>\n") in sheet_html
        assert "987654" in answer_key_html and "987654" not in sheet_html
        for template in PROBLEM_TEMPLATES:
            problem = template.generate_problem(987654, student_number)
            assert problem.question in sheet_html and problem.question in answer_key_html
            assert problem.solution in answer_key_html and problem.solution not in sheet_html


def test_write_worksheets_is_independent_of_class_size_and_chapters(tmp_path):
    html_by_path = write_and_read_worksheets(tmp_path / "first", 2, 5)
    assert write_and_read_worksheets(tmp_path / "repeat", 2, 5) == html_by_path
    other_seed_html_by_path = write_and_read_worksheets(tmp_path / "other", 2, 6)
    assert all(
        html_by_path[page_path] != other_seed_html_by_path[page_path] for page_path in html_by_path
    )
    page_path = "sheets/sheet-0002.html"
    problem_elements = re.findall(
        "(?s)<li>.*?</li>", write_and_read_worksheets(tmp_path / "larger", 3, 5, [4, 3])[page_path]
    )
    assert [re.search(r"Chapter (\d+)", problem_html)[1] for problem_html in problem_elements] == [
        "3",
        "3",
        "3",
        "4",
    ]
    assert all(problem_html in html_by_path[page_path] for problem_html in problem_elements)
    assert not all(
        problem_html in html_by_path["sheets/sheet-0001.html"] for problem_html in problem_elements
    )


def test_write_worksheets_escapes_html(tmp_path, monkeypatch):
    text_with_markup = "a <b & c"
    template = replace(
        PROBLEM_TEMPLATES[0],
        title=text_with_markup,
        question=text_with_markup,
        solution=text_with_markup,
    )
    monkeypatch.setattr(worksheets, "PROBLEM_TEMPLATES", [template])
    assert write_and_read_worksheets(tmp_path, 1, 0)["key.html"].count("a &lt;b &amp; c") == 3


@pytest.mark.parametrize("existing_path", ["key.html", "sheets.html", "sheets/sheet-0002.html"])
def test_write_worksheets_writes_nothing_if_any_file_exists(tmp_path, existing_path):
    (tmp_path / "sheets").mkdir()
    (tmp_path / existing_path).write_text("existing")
    with pytest.raises(WorksheetError, match="exists, so nothing was written"):
        write_worksheets_and_answer_key(tmp_path, 3, 0)
    assert read_html_by_relative_path(tmp_path) == {existing_path: "existing"}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((0, 0), "from 1 to 2000; got 0"),
        ((10**9, 0), "from 1 to 2000"),
        ((1, -1), "--seed must not be negative"),
        ((1, 0, [4, 8]), "no problems for chapter 8. Choose from: 1, 2, 3"),
    ],
)
def test_write_worksheets_rejects_invalid_arguments(tmp_path, args, message):
    with pytest.raises(WorksheetError, match=message):
        write_worksheets_and_answer_key(tmp_path / "out", *args)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_problems_command_matches_write_worksheets_and_refuses_to_overwrite(tmp_path):
    command = [sys.executable, "-m", "aebook", "problems", "--students", "2", "--seed", "7"]
    command += ["--chapters", "4", "21", "--out", "week 1"]
    first_run, second_run = (
        subprocess.run(command, cwd=tmp_path, capture_output=True) for _ in range(2)
    )
    assert (first_run.returncode, second_run.returncode) == (0, 1)
    assert b"key.html exists" in second_run.stderr
    assert read_html_by_relative_path(tmp_path / "week 1") == write_and_read_worksheets(
        tmp_path / "direct", 2, 7, [4, 21]
    )
