import re

import pytest

from aebook.site.sphinx_ext.assets import SCRIPTS, STATIC_DIRECTORY

EDITION_2_0_CONFIG = """\
    html_static_path: [book/_static]
    html_css_files: [book.css]
    templates_path: [book/_templates]
    html_sidebars: {"**": [contents.html]}
    html_js_files:
      - [book.js, {defer: defer}]
      - [evidence.js, {defer: defer}]
      - [explorable.js, {defer: defer}]
      - [figures.js, {defer: defer}]"""


@pytest.fixture
def book_with_edition_2_0_config(tiny_book):
    """The tiny book with a configuration that lists the theme's files itself."""
    tiny_book.edit("_config.yml", "site.extension]", "site.extension, aebook.site.theme]")
    tiny_book.append(EDITION_2_0_CONFIG, "_config.yml")
    return tiny_book


def test_register_assets_accepts_missing_legacy_directories(book_with_edition_2_0_config):
    book_with_edition_2_0_config.run_successfully()
    html = book_with_edition_2_0_config.read("_build/html/book/tiny.html")
    assert re.findall(r'src="\.\./_static/([\w.]+)', html) == SCRIPTS
    assert html.count("_static/book.css") == 1
    stylesheet = (book_with_edition_2_0_config.site / "_static/book.css").read_bytes()
    assert stylesheet == (STATIC_DIRECTORY / "book.css").read_bytes()


def test_register_assets_prefers_files_of_the_book(book_with_edition_2_0_config):
    book_with_edition_2_0_config.append("      - [extra.js, {defer: defer}]", "_config.yml")
    book_with_edition_2_0_config.write("book/_static/extra.js", "// An additional script.")
    book_with_edition_2_0_config.write("book/_static/book.css", "/* A replacement. */")
    book_with_edition_2_0_config.write("book/_templates/contents.html", "<p>Custom contents</p>")
    for paragraph in ["A cold build.", "An incremental build."]:
        book_with_edition_2_0_config.append(paragraph)
        book_with_edition_2_0_config.run_successfully()
        html = book_with_edition_2_0_config.read("_build/html/book/tiny.html")
        assert re.findall(r'src="\.\./_static/([\w.]+)', html) == [*SCRIPTS, "extra.js"]
        assert "Custom contents" in html
        assert (
            book_with_edition_2_0_config.read("_build/html/_static/book.css")
            == "/* A replacement. */"
        )
        assert (book_with_edition_2_0_config.site / "_static/extra.js").is_file()
