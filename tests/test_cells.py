"""The chapters' cells pass the linter, and every check describes what it compares."""

import ast
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from myst_nb.core.read import read_myst_markdown_notebook

ROOT = Path(__file__).parents[1]
CHECK_FUNCTIONS = {"agrees", "at_most", "close", "equal", "identical", "less", "less_on_average"}


@pytest.fixture(params=sorted((ROOT / "book").rglob("*.md")), ids=lambda path: path.stem)
def chapter_notebook(request):
    return read_myst_markdown_notebook(request.param.read_text(encoding="utf-8"))


def find_check_calls(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in CHECK_FUNCTIONS:
            yield node


def test_cells_pass_ruff(chapter_notebook):
    # E402: a cell imports a name where it teaches it. C408: dict(x=…) lists an equation's symbols.
    command = [sys.executable, "-m", "ruff", "check", "--ignore=E402,C408"]
    command.append("--stdin-filename=c.ipynb")
    notebook_json = nbformat.writes(chapter_notebook)
    result = subprocess.run(
        command, input=notebook_json, capture_output=True, encoding="utf-8", cwd=ROOT
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_check_call_has_a_description(chapter_notebook):
    undescribed_calls = []
    for cell in chapter_notebook.cells:
        if cell.cell_type != "code":
            continue
        for call in find_check_calls(cell.source):
            if "what" not in {keyword.arg for keyword in call.keywords}:
                undescribed_calls.append(ast.unparse(call))
    assert not undescribed_calls
