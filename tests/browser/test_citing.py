"""Citations, in the dialog and as typeset by BibTeX and LaTeX."""

import subprocess

import pybtex.database
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from .conftest import require_program

SPECIAL_CHARACTERS = 'R&D: `a_b {c ~ \\d % #e ^ <url> "f" $&` at $\\sigma_1$ the ✓'


def render_bibliography_text(bibtex_entries, directory):
    """Return the text of ``bibtex_entries`` in the ``plain`` style, without whitespace."""
    (directory / "all.bib").write_text("\n".join(bibtex_entries), encoding="utf-8")
    latex_body = r"\nocite{*}\bibliographystyle{plain}\bibliography{all}"
    (directory / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{url}}\begin{{document}}.{latex_body}\end{{document}}"
    )
    latex_command = [require_program("pdflatex"), "-interaction=nonstopmode", "paper"]
    for command in (
        latex_command,
        ["bibtex", "paper"],
        latex_command,
        ["pdftotext", "paper.pdf", "-"],
    ):
        result = subprocess.run(command, cwd=directory, capture_output=True, errors="replace")
        assert result.returncode == 0, result.stdout[-2000:]
    return "".join(result.stdout.split())


def test_citations_compile_into_one_bibliography(open_page, site, tmp_path):
    extract_script = """html => [...new DOMParser().parseFromString(html, "text/html")
        .querySelectorAll("a.cite")].map(({dataset}) =>
            dataset.bibtex.replaceAll("<url>", `https://example.org/${dataset.path}`))"""
    page = open_page((site / "book" / "citing.html").as_uri())
    bibtex_entries = {
        entry
        for path in site.glob("book/*.html")
        for entry in page.evaluate(extract_script, path.read_text("utf-8"))
    }
    assert len(bibtex_entries) > 300
    # BibTeX fails on a repeated key.
    assert "https://example.org/book/pca.html#thm-pca" in render_bibliography_text(
        sorted(bibtex_entries), tmp_path
    )


def test_citation_dialog_copies_by_keyboard(open_page, site_url):
    page = open_page(
        f"{site_url}/book/pca.html?from=mail", permissions=["clipboard-read", "clipboard-write"]
    )
    page.locator("#thm-pca a.cite").press("Enter")
    page.get_by_label("Copy: Citation").press("Enter")
    expect(page.get_by_label("Copied: Citation")).to_have_text("Copied")
    clipboard_text = page.evaluate("navigator.clipboard.readText()")
    assert page.inner_text("#thm-pca .caption-number").strip() in clipboard_text
    assert clipboard_text.endswith(f"{site_url}/book/pca.html#thm-pca")
    assert not Axe().run(page, context="#citation").response["violations"]
    page.keyboard.press("Escape")
    expect(page.locator("#citation")).to_be_hidden()


def test_citation_dialog_hides_local_path_and_survives_double_click(open_page, site):
    page = open_page((site / "book" / "pca.html").as_uri())
    page.dblclick("#pca-theorem > h2 a.cite")
    expect(page.locator("#citation")).to_be_visible()
    assert "section 4.2" in page.inner_text("#citation-plain")
    assert page.inner_text("#citation-link") == "book/pca.html#pca-theorem"
    assert not any(word in page.inner_text("#citation") for word in ("file:", str(site), "url"))
    assert pybtex.database.parse_string(page.inner_text("#citation-bibtex"), "bibtex").entries


def test_citation_and_saved_figure_use_edition_label(open_page, site, edition):
    page = open_page((site / "book" / "pca.html").as_uri())
    edition_labels = page.locator(".release")
    expect(edition_labels).to_have_text([edition, edition])
    # A rebuild updates only the label of an unchanged page.
    edition_labels.evaluate_all("labels => labels.forEach(label => label.textContent = '9.8.7')")
    page.click("#thm-pca a.cite")
    expect(page.locator("#citation-plain")).to_contain_text("edition 9.8.7.")
    expect(page.locator("#citation-bibtex")).to_contain_text("edition 9.8.7}")
    page.keyboard.press("Escape")
    page.click("#fig-turning-line .enlarge")
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert b", edition 9.8.7.<" in download.value.path().read_bytes()


def test_cite_control_of_citation_section_cites_whole_book(open_page, site):
    page = open_page((site / "book" / "citing.html").as_uri())
    page.click("#citing-book > h2 a.cite")
    assert page.inner_text("#citation-plain") == page.inner_text("#citing-book blockquote").strip()


def test_citation_keeps_base_url_year_and_special_characters(open_page, themed_book, tmp_path):
    themed_book.edit("_config.yml", 'baseurl: ""', 'baseurl: "https://example.org/a_book"')
    themed_book.append(f"(odd)=\n## {SPECIAL_CHARACTERS}")
    themed_book.run_successfully(env=themed_book.environment | {"SOURCE_DATE_EPOCH": "1000000000"})
    page = open_page((themed_book.site / "book" / "tiny.html").as_uri())
    page.click("#odd a.cite")
    expected_url, bibtex = (
        "https://example.org/a_book/book/tiny.html#odd",
        page.inner_text("#citation-bibtex"),
    )
    assert page.inner_text("#citation-link") == expected_url
    assert 'R&D: a_b {c ~ \\d % #e ^ <url> "f" $& at σ₁ the ✓. In ' in page.inner_text(
        "#citation-plain"
    )
    (entry,) = pybtex.database.parse_string(bibtex, "bibtex").entries.values()
    assert entry.fields["url"] == expected_url
    assert f'copyright: "{entry.fields["year"]}"' in themed_book.read("_config.yml")
    assert [str(author) for author in entry.persons["author"]] == ["{The aebook authors}"]
    assert entry.fields["title"].endswith(
        r"R\&D: a\_b \textbraceleft{}c \textasciitilde{} \textbackslash{}d \% \#e "
        r'\textasciicircum{} \textless{}url\textgreater{} "f" \$\& at '
        r"$\sigma$\textsubscript{1} the $\surd$}"
    )
    assert expected_url in render_bibliography_text([bibtex], tmp_path)
