"""``aebook problems``: a printable worksheet for each student, and an answer key."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from aebook.course.problem import ProblemTemplate
from aebook.course.problem_templates import PROBLEM_TEMPLATES

MAX_STUDENTS = 2000

_JINJA_ENVIRONMENT = Environment(
    loader=PackageLoader("aebook.course"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


class WorksheetError(Exception):
    """The worksheets cannot be written as requested."""


def select_templates_by_chapter(chapters: Sequence[int] = ()) -> list[ProblemTemplate]:
    """Return the problem templates of ``chapters``; by default, of all chapters."""
    available_chapters = sorted({template.chapter for template in PROBLEM_TEMPLATES})
    if unknown_chapters := sorted(set(chapters) - set(available_chapters)):
        raise WorksheetError(
            f"there are no problems for chapter {unknown_chapters[0]}. "
            f"Choose from: {', '.join(map(str, available_chapters))}"
        )
    selected_chapters = chapters or available_chapters
    return [template for template in PROBLEM_TEMPLATES if template.chapter in selected_chapters]


def write_worksheets_and_answer_key(
    output_directory: Path, student_count: int, seed: int, chapters: Sequence[int] = ()
) -> None:
    """Write ``key.html``, ``sheets.html`` and one file a student. Never overwrite a file."""
    if not 1 <= student_count <= MAX_STUDENTS:
        raise WorksheetError(f"--students must be from 1 to {MAX_STUDENTS}; got {student_count}")
    if seed < 0:
        raise WorksheetError(f"--seed must not be negative; got {seed}")
    templates, student_numbers = select_templates_by_chapter(chapters), range(1, student_count + 1)
    key_path, all_sheets_path = output_directory / "key.html", output_directory / "sheets.html"
    sheet_directory = output_directory / "sheets"
    sheet_paths = {
        student_number: sheet_directory / f"sheet-{student_number:04}.html"
        for student_number in student_numbers
    }
    for path in [key_path, all_sheets_path, *sheet_paths.values()]:
        if path.exists():
            raise WorksheetError(f"{path} exists, so nothing was written. Choose another --out.")

    problems_by_student = {
        student_number: [template.generate_problem(seed, student_number) for template in templates]
        for student_number in student_numbers
    }
    render_page = partial(
        _JINJA_ENVIRONMENT.get_template("worksheet.html.jinja").render, is_key=False
    )
    html_by_path = {
        key_path: render_page(
            title="Key", problems_by_student=problems_by_student, is_key=True, seed=seed
        ),
        all_sheets_path: render_page(title="Sheets", problems_by_student=problems_by_student),
    }
    for student_number, path in sheet_paths.items():
        html_by_path[path] = render_page(
            title=f"Sheet {student_number}",
            problems_by_student={student_number: problems_by_student[student_number]},
        )
    sheet_directory.mkdir(parents=True, exist_ok=True)
    for path, html in html_by_path.items():
        with path.open("xb") as file:
            file.write(html.encode())
