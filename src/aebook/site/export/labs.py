"""Converts each file of ``book/labs`` to an instructor's notebook and a student's notebook."""

import re
from pathlib import Path
from typing import Any

import nbformat
from myst_nb.core.read import read_myst_markdown_notebook
from sphinx.application import Sphinx

from aebook.site.errors import BookError
from aebook.site.export.notebooks import serialize_notebook
from aebook.site.project import Project
from aebook.site.sphinx_ext.state import get_book
from aebook.site.validation.snapshot import LABS_DIRECTORY

SOLUTION_PATTERN = re.compile(r"^( *)### BEGIN SOLUTION\n.*?### END SOLUTION$", re.M | re.S)
# nbgrader's default stubs, by which it recognises an unanswered cell.
SOLUTION_STUBS = {
    "code": r"\1# YOUR CODE HERE\n\1raise NotImplementedError()",
    "markdown": "YOUR ANSWER HERE",
}
LAB_NOTICE = """\
*From* {title}, *edition {edition}. Allow an hour. It needs PyTorch, scikit-learn and Matplotlib,
and no GPU. Fill each gap, then run the check below it: silence is a pass, and a failure says what
is wrong. Before you hand it in, restart the kernel and run every cell.*"""


def list_lab_sources(project: Project) -> list[Path]:
    return sorted((project.root / LABS_DIRECTORY).glob("*.md"))


def render_lab_notebook_bytes(
    project: Project, source: Path, edition: str, *, with_solutions: bool
) -> bytes:
    """Return the lab at ``source`` as a notebook with nbgrader's metadata."""
    cells = read_myst_markdown_notebook(source.read_text(encoding="utf-8-sig"), path=source).cells
    for index, cell in enumerate(cells):
        solution_count = len(SOLUTION_PATTERN.findall(cell.source))
        delimiter_count = len(re.findall("(?:BEGIN|END) SOLUTION", cell.source))
        is_answer = "answer" in cell.metadata
        if delimiter_count != 2 * solution_count or is_answer != (solution_count > 0):
            raise BookError(
                f"{source.name}, cell {index + 1}: each `answer` cell, and no other, must have "
                "its solutions between '### BEGIN SOLUTION' and '### END SOLUTION'."
            )
        if not with_solutions:
            cell.source = SOLUTION_PATTERN.sub(SOLUTION_STUBS[cell.cell_type], cell.source)
        cell.metadata = _make_nbgrader_metadata(cell.metadata, index)
    heading, _, body = cells[0].source.partition("\n")
    notice = LAB_NOTICE.format(title=project.config["title"], edition=edition)
    cells[0].source = f"{heading}\n\n{notice}\n{body}"
    return serialize_notebook(cells)


def _make_nbgrader_metadata(cell_options: dict[str, Any], cell_index: int) -> nbformat.NotebookNode:
    """Convert a cell's ``answer``, ``check`` and ``points`` options."""
    cell_role = next(
        (cell_role for cell_role in ("answer", "check") if cell_role in cell_options), "given"
    )
    metadata = {
        "grade_id": f"{cell_role}-{cell_options.get(cell_role, cell_index)}",
        "solution": cell_role == "answer",
        "locked": cell_role != "answer",
        "grade": "points" in cell_options,
        "task": False,
        "schema_version": 3,
    }
    if "points" in cell_options:
        metadata["points"] = cell_options["points"]
    return nbformat.from_dict({"nbgrader": metadata})


def write_instructor_notebooks(
    project: Project, edition: str, output_directory: Path
) -> list[Path]:
    """Write the solved labs in nbgrader's layout. If any target exists, write nothing."""
    notebook_by_path = {}
    for lab_path in list_lab_sources(project):
        path = output_directory / "source" / lab_path.stem / f"{lab_path.stem}.ipynb"
        if path.exists():
            raise BookError(f"{path} exists, so nothing was written. Choose another --out.")
        notebook_by_path[path] = render_lab_notebook_bytes(
            project, lab_path, edition, with_solutions=True
        )
    for path, notebook_bytes in notebook_by_path.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(notebook_bytes)
    return list(notebook_by_path)


def write_student_notebooks(app: Sphinx) -> None:
    book = get_book(app)
    for lab_path in list_lab_sources(book.project):
        path = Path(app.outdir, LABS_DIRECTORY, f"{lab_path.stem}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            render_lab_notebook_bytes(book.project, lab_path, book.edition, with_solutions=False)
        )
