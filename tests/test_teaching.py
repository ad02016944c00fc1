"""The lecture plans and the adaptation recipe on the page for instructors."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TEACHING_PAGE_TEXT = (ROOT / "book/teaching.md").read_text(encoding="utf-8")
THEOREM_BLOCK_PATTERN = r"(?s)(:{3,})\{prf:(?:theorem|proposition|lemma|corollary)\}(.*?)\n\1\n"


def test_lecture_questions_link_only_to_exercises():
    lecture_plan_tables = re.findall(
        r"^\| \w+ \| Ask \|.*\n.*\n((?:\|.*\n)+)", TEACHING_PAGE_TEXT, re.M
    )
    questions = [
        row.split("|")[2] for plan_table in lecture_plan_tables for row in plan_table.splitlines()
    ]
    link_targets = re.findall(r"\{[a-z:]*ref\}`(.*?)`", "\n".join(questions))
    assert len(lecture_plan_tables) == 3 and len(link_targets) >= 15
    assert all(target.startswith("ex-") for target in link_targets)


@pytest.mark.built
def test_build_with_moved_point_reports_false_claims_but_no_theorem(tmp_path):
    for directory in ("src", "book"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    for filename in ("_config.yml", "pyproject.toml"):
        shutil.copy(ROOT / filename, tmp_path)
    instruction_match = re.search(
        r"change the positive {lit}`(.*?)`\s+to\s+{lit}`(.*?)`", TEACHING_PAGE_TEXT
    )
    old_value, new_value = instruction_match.groups()
    points_path = tmp_path / "src/aebook/data/points.py"
    points_source = points_path.read_text("utf-8")
    points_path.write_text(points_source.replace(f'"{old_value}"', f'"{new_value}"'), "utf-8")
    text_by_page = {path.stem: path.read_text("utf-8") for path in (tmp_path / "book").glob("*.md")}
    affected_pages = [
        page_name
        for page_name, text in text_by_page.items()
        if re.search("import .*TRAINING", text)
    ]
    toc_entries = "".join(f"- file: book/{page_name}\n" for page_name in affected_pages)
    (tmp_path / "_toc.yml").write_text(
        f"format: jb-book\nroot: book/claims\nchapters:\n{toc_entries}"
    )

    command = [sys.executable, "-m", "aebook", "build"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    assert "Traceback" not in result.stderr and "cell failed" not in result.stderr
    false_claims = {
        *re.findall(r"book/([\w-]+)\.md:\d+: the claim '(.*?)' is false", result.stderr)
    }
    assert ("pca", "best-line-is-level") in false_claims
    for page_name in affected_pages:
        for _, theorem_text in re.findall(THEOREM_BLOCK_PATTERN, text_by_page[page_name]):
            theorem_claims = {
                (page_name, claim) for claim in re.findall("{claim}`(.*?)`", theorem_text)
            }
            assert not theorem_claims & false_claims
