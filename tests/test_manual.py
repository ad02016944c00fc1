"""The examples and links in the API reference, the README and docs/ work as printed."""

import doctest
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from aebook.site.parsing import api

ROOT = Path(__file__).parents[1]
API_DIRECTIVES = re.findall(
    r"\{api\} (\S+)\n(:exports:)?", (ROOT / "book" / "api.md").read_text(encoding="utf-8")
)
API_ENTRIES = [
    entry
    for package, exports_option in API_DIRECTIVES
    for entry in api.walk_exported_entries(api.load_api_entries(package, bool(exports_option)))
    if entry.kind != "module"
]
CALLABLE_ENTRIES = [entry for entry in API_ENTRIES if entry.kind in ("class", "function")]
MANUAL_PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
]
REPOSITORY_PATH_PATTERN = re.compile(r"(src|tests|benchmarks|scripts|\.ci|\.github)/[a-z0-9_./-]*")


def parse_markdown_tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def list_inline_tokens(page):
    return [child for token in parse_markdown_tokens(page) for child in token.children or []]


def list_python_examples(page):
    return [token.content for token in parse_markdown_tokens(page) if token.info == "python"]


def list_relative_link_targets(page):
    """Return the relative targets of the links and HTML images on ``page``."""
    targets = re.findall(r'<img src="([^"]+)"', (ROOT / page).read_text(encoding="utf-8"))
    for token in list_inline_tokens(page):
        if token.type == "link_open":
            targets.append(token.attrs["href"])
    return [target for target in targets if "://" not in target]


def list_heading_anchors(page):
    """Return the anchor that GitHub generates for each heading on ``page``."""
    anchors = []
    for token, next_token in pairwise(parse_markdown_tokens(page)):
        if token.type == "heading_open":
            anchors.append(re.sub(r"[^\w -]", "", next_token.content.lower()).replace(" ", "-"))
    return anchors


def list_labelled_code_blocks(page):
    """Return ``(label, code)`` for each code block that follows a ``<!-- label -->`` comment."""
    blocks = []
    for token, next_token in pairwise(parse_markdown_tokens(page)):
        if token.type == "html_block" and next_token.type == "fence":
            label = token.content.strip().removeprefix("<!-- ").removesuffix(" -->")
            blocks.append((label, next_token.content))
    return blocks


def capture_aebook_stdout(arguments, directory):
    process = subprocess.run(
        [sys.executable, "-m", "aebook", *arguments],
        cwd=directory,
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def test_api_reference_has_at_most_91_callables():
    assert 0 < len(CALLABLE_ENTRIES) <= 91


def test_api_reference_describes_every_name_and_parameter():
    undocumented = [entry.anchor for entry in API_ENTRIES if not entry.text]
    for entry in API_ENTRIES:
        documented_fields = {member.name for member in entry.members if member.text}
        for name in entry.parameters:
            is_in_docstring = re.search(rf":param {name}:|``{name}``", entry.text)
            if name not in documented_fields and not is_in_docstring:
                undocumented.append(f"{entry.anchor}({name})")
    assert not undocumented


@pytest.mark.slow
@pytest.mark.parametrize("entry", CALLABLE_ENTRIES, ids=lambda entry: entry.anchor)
def test_api_entry_imports_and_passes_its_doctest(entry):
    exec("from {} import {}".format(*entry.anchor.rsplit(".", 1)), {})
    docstring_doctest = doctest.DocTestParser().get_doctest(entry.text, {}, entry.anchor, None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(docstring_doctest)
    assert results.attempted
    assert not results.failed


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in MANUAL_PAGES if list_python_examples(page)])
def test_manual_python_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code in list_python_examples(page):
        exec(compile(code, page, "exec"), namespace)
    assert namespace.keys() > {"__builtins__"}


@pytest.mark.parametrize("page", MANUAL_PAGES)
def test_manual_links_and_anchors_resolve(page):
    page_path = ROOT / page
    for target in list_relative_link_targets(page):
        relative_path, _, anchor = target.partition("#")
        target_path = page_path.parent / relative_path if relative_path else page_path
        assert target_path.exists(), target
        if anchor:
            assert anchor in list_heading_anchors(target_path), target


@pytest.mark.parametrize("page", MANUAL_PAGES)
def test_manual_repository_paths_exist(page):
    for token in list_inline_tokens(page):
        if token.type == "code_inline":
            for word in token.content.split():
                if REPOSITORY_PATH_PATTERN.fullmatch(word):
                    assert (ROOT / word).exists(), word


def test_readme_links_every_manual_page():
    assert set(MANUAL_PAGES) - set(list_relative_link_targets("README.md")) == {"README.md"}


@pytest.mark.built
def test_author_guide_book_records_builds_and_verifies(tmp_path):
    (tmp_path / "book").mkdir()
    output = ""
    for label, code in list_labelled_code_blocks("docs/author-guide.md"):
        if label == "commands":
            for command in code.splitlines():
                program, *arguments = shlex.split(command, comments=True)
                assert program == "aebook"
                output += capture_aebook_stdout(arguments, tmp_path)
        else:
            with (tmp_path / label.removeprefix("file: ")).open("a", encoding="utf-8") as file:
                file.write(f"{code}\n")

    assert "Recorded edition 1.0.0" in output
    assert re.search(r"Verified: .*1 figure, 1 value, 1 claim", output)
    html = (tmp_path / "_build/html/book/mean.html").read_text(encoding="utf-8")
    assert "The mean of the samples is 4.25." in re.sub(r"<[^>]+>", "", html)
    assert '<span class="release">1.0.0</span>' in html
    assert (tmp_path / "_build/html/_static/book.css").is_file()
