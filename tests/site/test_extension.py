import pytest


@pytest.mark.parametrize("command", ["aebook build", "jupyter-book build ."])
def test_extension_reports_every_warning_then_fails(varied_book, command):
    # The broken plot gets no number, so its notebook cannot be exported either.
    varied_book.edit("book/blocks.md", "It rises from", "A first paragraph.\n\nIt rises from")
    varied_book.append("See {ref}`nowhere`.", "book/other.md")
    output = varied_book.run_expecting_failure(command)
    assert "the caption of fig-line must be one paragraph" in output
    assert "undefined label: 'nowhere'" in output
    assert "KeyError" not in output.replace("cannot export the notebook: KeyError", "")
