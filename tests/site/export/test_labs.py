"""The labs can be solved, explain common mistakes, and are graded by nbgrader itself."""

import csv
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pytest

from aebook.site.errors import BookError
from aebook.site.export import labs
from aebook.site.project import Project

PROJECT = Project(Path(__file__).parents[3])
LAB_PATH_BY_NAME = {lab_path.stem: lab_path for lab_path in labs.list_lab_sources(PROJECT)}

# For each lab: a fragment of its solution, an incorrect replacement, and the expected message.
MISTAKES_BY_LAB = {
    "1-autoencoder": [
        (".square().mean()", ".square().sum(dim=1).mean()", "mean SSE"),
        ("mean + (x - mean) @", "x @", "Subtract it before"),
        ("mean = training.mean(dim=0)", "mean = x.mean(dim=0)", "from `training` alone"),
        ("self.decoder(self.encoder(x))", "x + self.decoder(self.encoder(x))", "can copy"),
        ("*make_layers(m, 64), nn.Sigmoid()", "nn.Linear(m, 64)", "decoder is affine"),
        ("*make_layers(m, 64), nn.Sigmoid()", "*make_layers(m, 64)", "Which last layer"),
        ("optimiser.zero_grad()", "pass", "Gradients add up"),
        ("copy.deepcopy(model.state_dict())", "model.state_dict()", "deep copy"),
    ],
    "2-denoiser": [
        ("randn_like", "rand_like", "not rand"),
        ("x + sigma *", "x + sigma**2 *", "not the variance"),
        ("mse_loss(model(corrupt(x, sigma)), x)", "mse_loss(model(x), x)", "corrupted image"),
        (
            "mse_loss(model(corrupt(x, sigma)), x)",
            "mse_loss(model(y := corrupt(x, 1)), y)",
            "target",
        ),
        ("S + sigma**2", "S + sigma", "not its standard deviation"),
        ("correction=0", "correction=1", "not by n - 1"),
        ("(denoiser(y) - y)", "(y - denoiser(y))", "sign is wrong"),
    ],
    "3-vae": [
        ("(log_variance / 2).exp()", "log_variance.exp()", "its square root"),
        ("(log_variance / 2).exp()", "(log_variance / 2).exp().detach()", "reach both"),
        ("log_variance).sum(dim=1) / 2", "log_variance).mean(dim=1) / 2", "do not average"),
        (".square().sum(dim=1)\n", ".square().mean(dim=1)\n", "64 times too heavy"),
        ("variances > tau", "variances > 2 * tau", "tau = "),
    ],
    "4-sparse": [
        ("cosines.max(dim=1)", "cosines.abs().max(dim=1)", "points backwards"),
        ("directions.norm(dim=0)", "directions.norm(dim=1, keepdim=True)", "not each row"),
        ("z @ self.atoms().T", "z @ self.directions.T", "unit atom"),
        ("z.abs()", "z.square()", "make no entry zero"),
    ],
}


def render_validated_lab_notebook(lab, with_solutions):
    notebook = nbformat.reads(
        labs.render_lab_notebook_bytes(
            PROJECT, LAB_PATH_BY_NAME[lab], "0", with_solutions=with_solutions
        ),
        4,
    )
    nbformat.validate(notebook)
    return notebook


def get_answer_cells(notebook):
    return [cell for cell in notebook.cells if cell.metadata.nbgrader.solution]


def make_incorrect_lab_and_check_id(lab, correct_code, incorrect_code):
    notebook = render_validated_lab_notebook(lab, with_solutions=True)
    [cell] = [cell for cell in get_answer_cells(notebook) if correct_code in cell.source]
    cell.source = cell.source.replace(correct_code, incorrect_code)
    return notebook, cell.metadata.nbgrader.grade_id.replace("answer", "check")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lab", "correct_code", "incorrect_code", "expected_message"),
    [(lab, *mistake) for lab in LAB_PATH_BY_NAME for mistake in MISTAKES_BY_LAB[lab]],
)
def test_lab_check_explains_mistake(lab, correct_code, incorrect_code, expected_message):
    notebook, check_id = make_incorrect_lab_and_check_id(lab, correct_code, incorrect_code)
    namespace = {}
    for cell in notebook.cells:
        grade_id = cell.metadata.nbgrader.grade_id
        if grade_id == check_id:
            break
        if cell.cell_type == "code" and "plt.show" not in cell.source and grade_id != "check-train":
            exec(cell.source, namespace)
    with pytest.raises(AssertionError, match=expected_message):
        exec(cell.source, namespace)


@pytest.mark.parametrize("lab", LAB_PATH_BY_NAME)
def test_render_lab_removes_solutions(lab):
    student_text = "\n".join(
        cell.source for cell in render_validated_lab_notebook(lab, with_solutions=False).cells
    )
    assert "SOLUTION" not in student_text
    for cell in get_answer_cells(render_validated_lab_notebook(lab, with_solutions=True)):
        for solution in re.findall(r"(?s)BEGIN SOLUTION(.*?)###", cell.source):
            assert solution.strip() not in student_text


def test_render_lab_rejects_unbalanced_solution_delimiters(tmp_path):
    lab_path = tmp_path / "lab.md"
    lab_text = LAB_PATH_BY_NAME["3-vae"].read_text(encoding="utf-8")
    lab_path.write_bytes(lab_text.replace("\n", "\r\n").encode("utf-8-sig"))
    expected_notebook = labs.render_lab_notebook_bytes(
        PROJECT, LAB_PATH_BY_NAME["3-vae"], "0", with_solutions=False
    )
    assert (
        labs.render_lab_notebook_bytes(PROJECT, lab_path, "0", with_solutions=False)
        == expected_notebook
    )
    lab_path.write_text(lab_text.replace("### END", "## END", 1), encoding="utf-8")
    with pytest.raises(BookError, match=r"lab\.md, cell 4: "):
        labs.render_lab_notebook_bytes(PROJECT, lab_path, "0", with_solutions=False)


def test_write_instructor_notebooks_never_overwrites(tmp_path):
    *other_paths, last_path = labs.write_instructor_notebooks(PROJECT, "0", tmp_path)
    for path in other_paths:
        path.unlink()
    last_path.write_text("mine")
    with pytest.raises(BookError, match="exists, so nothing was written"):
        labs.write_instructor_notebooks(PROJECT, "0", tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*.ipynb")] == ["mine"]


@pytest.mark.slow
@pytest.mark.parametrize("lab", LAB_PATH_BY_NAME)
def test_nbgrader_grades_correct_incorrect_and_empty_submissions(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # for alembic

    def assert_python_module_succeeds(*command):
        result = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()

    assert_python_module_succeeds("aebook", "labs", "--out", ".")
    assert_python_module_succeeds("nbgrader", "generate_assignment", lab)
    released_notebook = nbformat.read(tmp_path / "release" / lab / f"{lab}.ipynb", 4)
    assert [cell.source for cell in get_answer_cells(released_notebook)] == [
        cell.source for cell in get_answer_cells(render_validated_lab_notebook(lab, False))
    ]

    # Submissions start from the site's notebook. The incorrect one also clears its failing check.
    incorrect_notebook, failing_check_id = make_incorrect_lab_and_check_id(
        lab, *MISTAKES_BY_LAB[lab][0][:2]
    )
    for student_id, submitted_notebook in {
        "right": render_validated_lab_notebook(lab, True),
        "wrong": incorrect_notebook,
        "empty": released_notebook,
    }.items():
        notebook = render_validated_lab_notebook(lab, with_solutions=False)
        for stub_cell, answer_cell in zip(
            get_answer_cells(notebook), get_answer_cells(submitted_notebook), strict=True
        ):
            stub_cell.source = answer_cell.source
        for cell in notebook.cells:
            if student_id == "wrong" and cell.metadata.nbgrader.grade_id == failing_check_id:
                cell.source = ""
        (submission_directory := tmp_path / "submitted" / student_id / lab).mkdir(parents=True)
        nbformat.write(notebook, submission_directory / f"{lab}.ipynb")
    assert_python_module_succeeds("nbgrader", "autograde", lab)
    assert_python_module_succeeds("nbgrader", "export")

    with (tmp_path / "grades.csv").open() as file:
        score_by_student = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    grading_metadata = [
        cell.metadata.nbgrader for cell in released_notebook.cells if cell.cell_type == "code"
    ]
    max_points_by_check = {
        check.grade_id: check.points for check in grading_metadata if check.grade
    }
    assert score_by_student["right"] == sum(max_points_by_check.values()) == 10
    assert (
        0
        == score_by_student["empty"]
        < score_by_student["wrong"]
        <= 10 - max_points_by_check[failing_check_id]
    )
    graded_notebook = nbformat.read(tmp_path / "autograded" / "right" / lab / f"{lab}.ipynb", 4)
    outputs = [output for cell in graded_notebook.cells for output in cell.get("outputs", [])]
    assert not [
        output
        for output in outputs
        if output.output_type == "error" or output.get("name") == "stderr"
    ]
