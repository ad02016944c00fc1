"""An exported chapter renders and runs in plain Jupyter."""

import json
import re
from base64 import b64decode
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from aebook.evidence.cells import PAYLOAD_MIME_TYPE
from aebook.site.parsing import chapter
from aebook.site.project import Project

ROOT = Path(__file__).parents[3]
SITE_DIRECTORY = ROOT / "_build" / "html"
EXECUTABLE_PAGE_NAMES = [
    docname
    for docname in Project(ROOT).pages
    if re.search(r"^```\{code-cell\}", (ROOT / f"{docname}.md").read_text(encoding="utf-8"), re.M)
]

CODE_PATTERN = re.compile(r"^(```+).*?^\1|(?<!\})`[^`]+`", re.S | re.M)
MATH_PATTERN = re.compile(r"\$\$.+?\$\$|(?<!\\)\$.+?\$")
MYST_PATTERN = re.compile(
    r"\{[\w:-]+\}|:::|^[> ]*(:[\w-]*: |: |\(.*\)=|%)|\\[a-z]|(?<!\\)\$|\[\^", re.M
)


def join_markdown_cells(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def read_validated_notebook(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return notebook


def find_raw_markup(text):
    text = CODE_PATTERN.sub("code", text)
    placeholders = re.findall(r"\\(?:val|lit)\b", text)
    return placeholders + [match[0] for match in MYST_PATTERN.finditer(MATH_PATTERN.sub("x", text))]


@pytest.mark.parametrize("text", ["{ref}`a`", ":::", "> :label: a", "(a)=", r"$\val{a}$", "$a\nb$"])
def test_find_raw_markup_detects_myst(text):
    assert find_raw_markup(text)


@pytest.mark.built
@pytest.mark.parametrize("docname", EXECUTABLE_PAGE_NAMES)
def test_notebook_has_plain_markdown_and_same_numbering_as_site(docname):
    markdown = join_markdown_cells(read_validated_notebook(SITE_DIRECTORY / f"{docname}.ipynb"))
    html = (SITE_DIRECTORY / f"{docname}.html").read_text(encoding="utf-8")
    assert f'<a href="{Path(docname).name}.ipynb" download>' in html
    assert not find_raw_markup(markdown)
    assert "do not update" in markdown
    assert "colab" not in html  # no repository is configured
    site_caption_labels = re.findall(r'class="caption-number">(.*?) <', html)
    bold_labels = re.findall(r"^[> ]*\*\*(\S+ \d+(?:\.\d+)?)(?:\.?\*\*| \()", markdown, re.M)
    assert [label for label in bold_labels if label in site_caption_labels] == site_caption_labels
    assert re.findall(r"\\tag\{(.*?)\}", markdown) == re.findall(r'class="number">\((.*?)\)', html)


@pytest.mark.built
@pytest.mark.parametrize("docname", EXECUTABLE_PAGE_NAMES)
def test_notebook_has_chapter_code(docname):
    code_sources = [
        cell.source
        for cell in read_validated_notebook(SITE_DIRECTORY / f"{docname}.ipynb").cells
        if cell.cell_type == "code"
    ]
    code_sources = [source for source in code_sources if not re.search(r"^places\.", source, re.M)]
    assert code_sources == [
        cell.text for cell in chapter.read_chapter(Project(ROOT), docname).code_cells
    ]


# The build has run every chapter. These two show that a plain kernel does as well.
@pytest.mark.built
@pytest.mark.parametrize("docname", ["book/autoencoder", "book/pca"])
def test_notebook_runs_in_empty_directory(docname, tmp_path):
    notebook = read_validated_notebook(SITE_DIRECTORY / f"{docname}.ipynb")
    # With no kernel directories, "python3" is this interpreter.
    kernel_manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    NotebookClient(notebook, kernel_manager).execute(cwd=str(tmp_path), cleanup_kc=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    payloads = [output.get("data", {}).get(PAYLOAD_MIME_TYPE, {}) for output in outputs]
    holds_by_claim = {
        payload["claim"]: all(check["holds"] for check in payload["checks"])
        for payload in payloads
        if "claim" in payload
    }
    record = json.loads((SITE_DIRECTORY / "results.json").read_bytes())
    assert holds_by_claim == dict.fromkeys(record["chapters"][docname]["claims"], True)

    # Each figure appears once, above its caption, and a collapsed cell has no other output.
    visible_outputs_by_cell = {
        index: [
            output
            for output in cell.get("outputs", [])
            if {*output.get("data", "?")} - {PAYLOAD_MIME_TYPE}
        ]
        for index, cell in enumerate(notebook.cells)
        if cell.metadata.get("jupyter")
    }
    caption_indices = [
        index for index, cell in enumerate(notebook.cells) if cell.source.startswith("**Fig. ")
    ]
    assert [
        index + 1 for index in visible_outputs_by_cell for _ in visible_outputs_by_cell[index]
    ] == caption_indices
    assert all(
        "image/svg+xml" in visible_outputs_by_cell[index - 1][0].data for index in caption_indices
    )


def test_render_notebook_converts_every_directive(varied_book):
    varied_book.run_successfully()
    notebook = read_validated_notebook(varied_book.site / "book/blocks.ipynb")
    markdown = join_markdown_cells(notebook).replace("\N{NO-BREAK SPACE}", " ")
    assert not find_raw_markup(markdown)
    for expected_fragment in [
        "# 2. Every block\n",
        "Theorem 2.1, (2.1), Fig. 2.1 and Exercise 2.1 concern\ncodes. "
        "See *The result*, the other page and Euler \\[1770\\].",
        "> **Theorem 2.1 (Squares of $x$)**\n>\n> At $x = {0.4375}$ the square is positive. ✓\n",
        r"> $$\begin{aligned} x^2 &> 0 \end{aligned} \tag{2.1}$$",
        "<details>\n<summary>Proof</summary>\n\nTwo like signs multiply to a plus.\n\n</details>",
        "**Fig. 2.1.** It rises from 0.4375. ✓",
        "**Table 2.1.** Losses by size.\n\n| Size | Loss |",
        "```python\ndef get_section_number(",
        "> **Exercise 2.1 (Cubes)**",
        "Solution</summary>\n\nOnly sometimes.\n\n> **Take care**\n>\n> Signs matter.\n\n</",
        "**Odd**: Not even.",
        "```text\n(kept)=\n# Not a heading\n```",
    ]:
        assert expected_fragment in markdown
    assert "An aside" not in markdown
    _, code_cell, figure_cell = [cell for cell in notebook.cells if cell.cell_type == "code"]
    image_html = figure_cell.outputs[0].data["text/html"]
    encoded_svg = re.search(r'alt="A &quot;rising&quot; line." src=".*?base64,(.*?)">', image_html)[
        1
    ]
    site_svg = (varied_book.site / "_figures/fig-line.light.svg").read_bytes()
    assert b64decode(encoded_svg).endswith(
        site_svg[site_svg.index(b"viewBox") :]
    )  # the site omits the size
    assert code_cell.metadata.jupyter.source_hidden
    assert not (varied_book.site / "book/back.ipynb").exists()
    assert ".ipynb" not in varied_book.read("_build/html/book/back.html")


def test_render_notebook_links_references_with_base_url(tiny_book):
    tiny_book.write(
        "_config.yml", tiny_book.read("_config.yml") + "html: {baseurl: https://example.org/b}\n"
    )
    tiny_book.append("repository: {url: 'https://github.com/a/b.git'}", "_config.yml")
    tiny_book.run_successfully()
    html = tiny_book.read("_build/html/book/other.html")
    assert '"https://github.com/a/b/blob/main/book/other.md"' in html
    assert '"https://colab.research.google.com/github/a/b/blob/notebooks/book/other.ipynb"' in html
    markdown = join_markdown_cells(read_validated_notebook(tiny_book.site / "book/other.ipynb"))
    assert "See [The result](https://example.org/b/book/tiny.html#tiny-result)." in markdown


def test_notebook_is_updated_and_removed_with_its_chapter(tiny_book):
    tiny_book.run_successfully()
    tiny_book.edit("book/rate.txt", "0.12341", "0.77777")
    tiny_book.write("book/other.md", re.sub(r"(?s)```.*```", "", tiny_book.read("book/other.md")))
    tiny_book.run_successfully()
    assert "A third is 1/3, and $r = {0.778}$." in join_markdown_cells(
        read_validated_notebook(tiny_book.site / "book/tiny.ipynb")
    )
    assert not (tiny_book.site / "book/other.ipynb").exists()
