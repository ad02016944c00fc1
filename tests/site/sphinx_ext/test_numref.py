import re


def test_numref_resolves_numbered_targets_and_rejects_others(varied_book):
    listing_myst = "```{code-block} text\n:caption: Words.\n:name: words\n\nSome.\n```"
    varied_book.append(f"{listing_myst}\n\n(aside)=\nA paragraph has no number.", "book/blocks.md")
    varied_book.append(
        "{numref}`words`, {numref}`losses`, {numref}`fig-line` and "
        "{numref}`{name} ({number}) <blocks-theorem>`.",
        "book/other.md",
    )
    varied_book.run_successfully()
    reference_texts = re.findall(
        r'std-numref">([^<]*)', varied_book.read("_build/html/book/other.html")
    )
    assert reference_texts == ["Listing 2.1", "Table 2.1", "Fig. 2.1", "A theorem (2.1)"]
    varied_book.append("{numref}`aside`", "book/other.md")
    assert "aside" in varied_book.run_expecting_failure()
