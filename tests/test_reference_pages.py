"""Cross-references work in print, and the glossary and the bibliography are consistent."""

import re
from pathlib import Path

import pybtex.database
import pytest

BOOK_DIRECTORY = Path(__file__).parents[1] / "book"
TEXT_BY_PAGE = {
    path.relative_to(BOOK_DIRECTORY): path.read_text(encoding="utf-8")
    for path in BOOK_DIRECTORY.rglob("*.md")
}
GLOSSARY_ENTRIES = re.findall(r"^(\S.*)\n((?:  .*\n)+)", TEXT_BY_PAGE[Path("glossary.md")], re.M)
PART_ONLY_LINK_PATTERN = re.compile(r"\{ref\}`\s*Parts?\s+[IVX\d]+\s*<")
NUMBERED_REFERENCE_PATTERN = re.compile(
    r"\bSee\s+(\{numref\}`\w+\s+%s|\{prf:ref\}`[\w-]+`|\{ref\}`ex-[\w-]+`)"
)


@pytest.fixture(scope="module")
def bibliography():
    # The parser raises on a duplicate key.
    return pybtex.database.parse_file(BOOK_DIRECTORY / "references.bib").entries


def test_link_text_is_never_only_a_part_number():
    assert PART_ONLY_LINK_PATTERN.search("as {ref}`Part\nIII <useful>` shows")
    assert not [page for page, text in TEXT_BY_PAGE.items() if PART_ONLY_LINK_PATTERN.search(text)]


def test_glossary_terms_are_sorted_and_unique():
    terms = [term.lower() for term, _ in GLOSSARY_ENTRIES]
    assert len(terms) > 40
    assert terms == sorted(set(terms))


def test_glossary_entries_have_numbered_reference():
    for term, definition in GLOSSARY_ENTRIES:
        assert NUMBERED_REFERENCE_PATTERN.search(definition), term


def test_bibliography_entries_are_cited_and_unique(bibliography):
    cite_role_contents = re.findall(r"\{cite[:\w]*\}`([^`]+)`", "\n".join(TEXT_BY_PAGE.values()))
    assert {
        citation_key.strip()
        for comma_separated_keys in cite_role_contents
        for citation_key in comma_separated_keys.split(",")
    } == set(bibliography)
    normalized_titles = [
        re.sub(r"\W", "", entry.fields["title"]).lower() for entry in bibliography.values()
    ]
    assert len(set(normalized_titles)) == len(normalized_titles)


def test_bibliography_entries_have_all_authors_volume_and_pages(bibliography):
    for citation_key, entry in bibliography.items():
        assert "others" not in map(str, entry.persons["author"]), citation_key
        if entry.type == "article":
            assert {"volume", "pages"} <= set(entry.fields), citation_key
