"""A bug injected into a copy of the package makes `aebook verify` fail and report its location."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.built


@pytest.fixture
def project_copy(tmp_path):
    for name in ["src", "book"]:
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ["_config.yml", "_toc.yml"]:
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def inject_bug(root, module_path, original_code, buggy_code):
    path = root / "src" / "aebook" / f"{module_path}.py"
    source = path.read_text(encoding="utf-8")
    assert original_code in source
    path.write_text(source.replace(original_code, buggy_code, 1), encoding="utf-8")


def assert_aebook_status_and_get_stderr(root, *arguments, expected_status):
    """Run the installed command, which must switch to the package in ``root``. Return stderr."""
    program = Path(sysconfig.get_path("scripts"), "aebook")
    result = subprocess.run([program, *arguments], cwd=root, capture_output=True, encoding="utf-8")
    assert result.returncode == expected_status, result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("module_path", "original_code", "buggy_code", "chapter_name", "claim_name"),
    [
        ("pca", "centred / len(x)", "centred / (len(x) - 1)", "pca", "covariance-divides-by-n"),
        ("parabola", " + 2 * e2 * a * z * t", "", "autoencoder", "gradient-by-s-adds-two-paths"),
    ],
)
def test_verify_names_claim_broken_by_theory_bug(
    project_copy, module_path, original_code, buggy_code, chapter_name, claim_name
):
    inject_bug(project_copy, f"theory/{module_path}", original_code, buggy_code)
    assert f"the claim '{claim_name}' is false" in assert_aebook_status_and_get_stderr(
        project_copy, "verify", chapter_name, expected_status=1
    )


def test_preview_lists_claims_broken_by_data_change(project_copy):
    inject_bug(project_copy, "data/points", '0, "1/2", 1]', '0, "2/5", 1]')
    problem_report, summary_heading, failed_claim_summary = assert_aebook_status_and_get_stderr(
        project_copy, "preview", "pca", expected_status=1
    ).partition("no longer hold:")
    assert summary_heading, problem_report
    assert "Not checked" not in problem_report
    assert all(
        line.startswith("  book/pca: ") for line in failed_claim_summary.strip("\n").splitlines()
    )
    # The teaching page says that only the claims about these specific points fail.
    assert "level-line-is-best-unless-tied" in problem_report
    assert "error-is-second-eigenvalue" not in problem_report


def test_verify_detects_check_that_cannot_fail(project_copy):
    inject_bug(
        project_copy,
        "evidence/checks",
        "max_error <= _validate_tolerance(tolerance)",
        "max_error >= 0",
    )
    assert "the claim 'checks-can-fail' is false" in assert_aebook_status_and_get_stderr(
        project_copy, "verify", "checking", expected_status=1
    )


# No claim detects these bugs. Each entry ends with the text expected in the report.
RECORD_ONLY_BUGS = [
    ("theory/affine_subspaces", ".mT + mean", ".mT", "read-out: frame"),
    (
        "figures/chapters/pca",
        'xlabel="step", ylabel=',
        'ylabel="step", xlabel=',
        "published 'step'",
    ),
    ("figures/chapters/pca", "codes.T,", "codes.T[::-1],", "points moved"),
    ("figures/style", 'PCA = "#d55e00"', 'PCA = "#0072b2"', "line: published '#d55e00"),
    ("figures/explorable", 'replace("-", "−")', 'replace("-", "")', "slider: published"),
    (
        "evidence/formatting",
        "tex for entry in formatted_entries",
        "tex for entry in formatted_entries[::-1]",
        "text changed",
    ),
    ("evidence/checks", '("=", "≠")', '("≠", "=")', "observed: "),
]


def test_verify_detects_figure_and_formatting_bugs(project_copy):
    assert_aebook_status_and_get_stderr(project_copy, "preview", "pca", expected_status=0)
    for module_path, original_code, buggy_code, _ in RECORD_ONLY_BUGS:
        inject_bug(project_copy, module_path, original_code, buggy_code)
    inject_bug(project_copy, "site/verification", "PER_FILE = ", "PER_FILE = 1000 + ")
    error_report = assert_aebook_status_and_get_stderr(
        project_copy,
        "verify",
        "pca",
        "--against",
        "_build/preview/pca/results.json",
        expected_status=1,
    )
    assert [
        expected_message
        for *_, expected_message in RECORD_ONLY_BUGS
        if expected_message not in error_report
    ] == []


def test_verify_site_detects_converter_bugs(tiny_book):
    shutil.copytree(ROOT / "src" / "aebook", tiny_book.root / "src" / "aebook")
    tiny_book.run_successfully("aebook build --out site")
    inject_bug(tiny_book.root, "site/parsing/tex", "state(tex,", 'state(tex.replace("=", "<"),')
    inject_bug(tiny_book.root, "site/export/markdown", "✓", "✗")
    error_report = tiny_book.run_expecting_failure("aebook verify --site site")
    assert "tiny.html: not what the sources give" in error_report
    assert "tiny.ipynb: not what the sources give" in error_report
