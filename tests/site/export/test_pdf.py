"""The PDF matches the site, has no layout errors, and is never stale."""

import json
import os
import re
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import pytest

from aebook.site.errors import BookError
from aebook.site.export import tex_toolchain

ROOT = Path(__file__).parents[3]


@pytest.fixture
def require_pdf_toolchain():
    """Skips the test if TeX is missing, or fails it in CI."""
    skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
    try:
        tex_toolchain.require_toolchain()
    except BookError as error:
        skip_or_fail(str(error))
    if not shutil.which("pdftotext"):
        skip_or_fail("reading the PDF needs pdftotext, from Debian's poppler-utils")


def capture_command_stdout(*command):
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def extract_pdf_text(site):
    return capture_command_stdout("pdftotext", "-layout", site / "aebook.pdf", "-")


def extract_pdf_layout_xml(site):
    """Return XML with the bookmarks, and each text run's font and bounding box."""
    xml = capture_command_stdout(
        "pdftohtml", "-xml", "-i", "-stdout", "-zoom", "1", site / "aebook.pdf"
    )
    return ElementTree.fromstring(re.sub(r"[\0-\x08\x0b-\x1f]", "", xml))


def check_and_get_pdf_link_presence(book):
    has_link_values = {
        "aebook.pdf" in book.read(f"_build/html/book/{page_name}.html")
        for page_name in ("tiny", "claims")
    }
    assert has_link_values == {(book.site / "aebook.pdf").exists()}
    return has_link_values.pop()


def test_pdf_typesets_every_directive_with_site_numbers(varied_book, require_pdf_toolchain):
    varied_book.run_successfully("aebook pdf --out public")
    site_directory = varied_book.root / "public"
    pdf_text = " ".join(extract_pdf_text(site_directory).split())
    for expected_fragment in [
        f"Tiny & true Some authors Edition {version('aebook')} (unrecorded draft)",
        "Contents",
        "A third is 1/3",
        "six times seven is 42",
        "Chapter 2 Every block",
        "Theorem 2.1, (2.1), Fig. 2.1 and Exercise 2.1 concern codes.",
        "Euler [1770]",
        "Section 2.1 is after Chapter 1.",
        "Theorem 2.1 (Squares of",
        "> 0 (2.1)",
        "Proof. Two like signs multiply to a plus.",
        "Fig. 2.1. It rises from 0.4375.",
        "Table 2.1. Losses by size. Size Loss 1 0.625 2 0.875",
        "def get_section_number(",
        "Exercise 2.1 (Cubes) Is a cube positive? Solution (p. ",
        "Free to copy.",
        "Take care Signs matter.",
        "odd what is left when a number is not even",
        "(1.5, 2.5)",
        "code What the encoder writes.",
        "Leonhard Euler. Algebra.",
        "Numerical: Result: 0 < 0.4375.",
    ]:
        assert expected_fragment in pdf_text
    assert "bookkeeping =" not in pdf_text
    assert 'claim("positive"' not in pdf_text
    header_row, _, image_row = capture_command_stdout(
        "pdfimages", "-list", site_directory / "aebook.pdf"
    ).splitlines()
    assert image_row.split()[header_row.split().index("interp")] == "no"  # no smoothing

    layout_xml = extract_pdf_layout_xml(site_directory)
    page_by_bookmark = {
        bookmark_element.text: bookmark_element.get("page")
        for bookmark_element in layout_xml.iter("item")
    }
    assert [*page_by_bookmark][3:8] == [
        "Part I: First",
        "1 Other",
        "Part II: Second",
        "2 Every block",
        "2.1 A theorem",
    ]
    [(solution_page, exercise_page)] = re.findall(
        r"Solution \(p\. (\d+)\).* Solutions Exercise 2.1 \(p\. (\d+)\)", pdf_text
    )
    text_by_page_number = {
        page.split()[-1]: page
        for page in extract_pdf_text(site_directory).split("\f")
        if page.strip()
    }
    assert (
        "Only sometimes" in text_by_page_number[solution_page]
        and "Only sometimes" not in text_by_page_number[exercise_page]
    )
    assert "Is a cube positive?" in text_by_page_number[exercise_page]
    assert page_by_bookmark["Part II: Second"] == page_by_bookmark["2 Every block"]
    claim_links = {
        link.get("href") for link in layout_xml.iter("a") if "✓" in "".join(link.itertext())
    }
    assert {link.partition("#")[2] for link in claim_links} == {page_by_bookmark["Claims"]}
    assert 'href="../aebook.pdf"' in (site_directory / "book/tiny.html").read_text(encoding="utf-8")


def test_site_offers_only_current_pdf(tiny_book, require_pdf_toolchain):
    tiny_book.run_successfully()
    assert not check_and_get_pdf_link_presence(tiny_book)
    tiny_book.run_successfully("aebook pdf")
    assert check_and_get_pdf_link_presence(tiny_book)
    original_pdf = (tiny_book.site / "aebook.pdf").read_bytes()
    for filename, old_text, new_text in [
        ("book/other.md", "See", "Read"),
        ("book/rate.txt", "0.12341", "0.77777"),
        ("src/model.py", "(1, 3)", "(10, 31)"),
    ]:
        tiny_book.edit(filename, old_text, new_text)
        tiny_book.run_successfully()
        assert not check_and_get_pdf_link_presence(tiny_book)
        tiny_book.edit(filename, new_text, old_text)
    tiny_book.run_successfully()
    assert check_and_get_pdf_link_presence(tiny_book)

    tiny_book.write("_build/.aebook/pdf/book.pickle", "corrupt")
    tiny_book.run_successfully("jupyter-book build .")
    assert not check_and_get_pdf_link_presence(tiny_book)
    tiny_book.run_successfully("aebook pdf")
    assert (tiny_book.site / "aebook.pdf").read_bytes() == original_pdf


def test_pdf_reports_layout_errors_and_keeps_site(tiny_book, require_pdf_toolchain):
    overfull_line = tiny_book.append("$$\n" + "x + " * 60 + "x \\exempt{too wide to read}\n$$")
    glyph_line = tiny_book.append("A unicorn: 🦄.")
    unknown_macro_line = tiny_book.append(r"The site sets $a \lt b$, and TeX does not.")
    tiny_book.run_successfully()
    original_site_files = tiny_book.read_files()
    output = tiny_book.run_expecting_failure("aebook pdf")
    assert re.search(rf"book/tiny.md:{overfull_line}: this is \d+ pt too wide", output)
    assert f"book/tiny.md:{glyph_line}: the PDF's fonts have no 🦄" in output
    assert re.search(rf"book/tiny.md:{unknown_macro_line}: TeX stopped at '.*\\lt'", output)
    assert tiny_book.read_files() == original_site_files


def test_pdf_names_missing_packages_before_execution(tiny_book):
    tiny_book.environment["PATH"] = str(tiny_book.root)
    output = tiny_book.run_expecting_failure("aebook pdf")
    assert "Executing" not in output
    suggested_packages = output.partition("apt-get install --no-install-recommends")[2].split()
    assert {*suggested_packages, "poppler-utils"} == {
        *(ROOT / ".ci/tex-packages").read_text().split()
    }


def test_pdf_of_real_book_matches_site(tiny_book, require_pdf_toolchain, tmp_path):
    site_directory = tmp_path / "site"
    tiny_book.run_successfully(f"aebook pdf --out '{site_directory}'", cwd=ROOT, env=os.environ)
    pdf_text, layout_xml = extract_pdf_text(site_directory), extract_pdf_layout_xml(site_directory)

    # Only code may contain backslashes and dollar signs.
    is_code_by_font = {
        font.get("id"): "Mono" in font.get("family") for font in layout_xml.iter("fontspec")
    }
    for page in layout_xml.iter("page"):
        for text_run in page.iter("text"):
            run_text, left_edge = "".join(text_run.itertext()), float(text_run.get("left"))
            location = f"page {page.get('number')}: {run_text}"
            assert is_code_by_font[text_run.get("font")] or not re.search(
                r"\\[a-z]|\$|:::|\}`|\?\?", run_text
            ), location
            assert 75 < left_edge <= left_edge + float(text_run.get("width")) < 520, (
                location
            )  # margins are 85 points

    assert not re.search(r"(Section|Chapter)s? [.,)]", pdf_text)
    bookmark_titles = [item.text for item in layout_xml.iter("item")]
    for page_name, page_record in json.loads((site_directory / "results.json").read_bytes())[
        "chapters"
    ].items():
        html = (site_directory / f"{page_name}.html").read_text(encoding="utf-8")
        if title_match := re.search(r'<h1><span class="section-number">(\d+)\. </span>(\w+)', html):
            assert any(
                bookmark.startswith(f"{title_match[1]} {title_match[2]}")
                for bookmark in bookmark_titles
            )
        for caption_label in re.findall(r'class="caption-number">(.*?) <', html):
            assert re.search(rf"^\s*{re.escape(caption_label)}(\. | \(|$)", pdf_text, re.M), (
                caption_label
            )
        for equation_number in re.findall(r'class="number">(.*?)<', html):
            assert re.search(rf"  {re.escape(equation_number)}$", pdf_text, re.M), equation_number
        for value_entry in page_record["values"].values():
            for decimal_text in re.findall(r"\d+\.\d+", value_entry["shown"]):
                assert decimal_text in pdf_text, (page_name, value_entry["shown"])
        assert all(claim_name in pdf_text for claim_name in page_record["claims"]), page_name
