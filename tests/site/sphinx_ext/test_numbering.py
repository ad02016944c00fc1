import re

import nbformat

EXTRA_SECTIONS = """\
(blocks-more)=
## More

(blocks-deeper)=
### Deeper

As {numref}`Section %s <blocks-more>` of {numref}`Chapter %s <blocks>` says.

:::{prf:definition} Late
:label: def-late

It comes last.
:::"""


def test_numbering_agrees_between_book_preview_and_notebook(varied_book):
    varied_book.append(EXTRA_SECTIONS, "book/blocks.md")
    for command, site_subdirectory in [("build", "html"), ("preview blocks", "preview/blocks")]:
        varied_book.run_successfully(f"aebook {command}")
        html = varied_book.read(f"_build/{site_subdirectory}/book/blocks.html")
        notebook = nbformat.reads(
            varied_book.read(f"_build/{site_subdirectory}/book/blocks.ipynb"), 4
        )
        notebook_text = "\n".join(cell.source for cell in notebook.cells)
        assert re.findall(r'"section-number">([\d.]*\d)', html)[:4] == ["2", "2.1", "2.2", "2.2.1"]
        assert "\n## 2.2 More" in notebook_text
        assert "\n### 2.2.1 Deeper" in notebook_text
        for expected_label in [
            "Section 2.2",
            "Chapter 2",
            "Theorem 2.1",
            "Definition 2.1",
            "Fig. 2.1",
        ]:
            assert expected_label in html
            assert expected_label in notebook_text
        assert "(2.1)" in html
